package neutron

import (
	"net/netip"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/provider-neutron/provider-neutron/internal/secgroup"
)

// Model returns the group as the pure packages know it.
func (g *Group) Model() *secgroup.Group {
	m := &secgroup.Group{
		ID: g.ID, Name: g.Name, Description: g.Description, ProjectID: g.ProjectID, Tags: g.Tags, Stateless: !g.IsStateful(),
		Rules: make([]secgroup.Rule, len(g.Rules)), Created: timestamp(g.CreatedAt),
	}
	for i, r := range g.Rules {
		m.Rules[i] = secgroup.Rule{ID: r.ID, Meaning: r.Meaning(), Description: r.Description, Prefixed: r.RemoteIPPrefix != ""}
	}
	return m
}

// Model returns the port as the pure packages know it. Only Project fills in a subport's server.
func (p *Port) Model() secgroup.Port {
	m := secgroup.Port{
		ID: p.ID, Name: p.Name, ProjectID: p.ProjectID, NetworkID: p.NetworkID, MAC: p.MAC, DeviceID: p.DeviceID, DeviceOwner: p.DeviceOwner,
		Tags: slices.Sorted(slices.Values(p.Tags)), Groups: sets.New(p.SecurityGroups...), Pairs: Prefixes(p.AddressPairs),
		Unsecured: p.Unsecured(), Untaggable: p.Tags == nil, VNICType: p.VNICType, Revision: p.Revision,
		Down: p.AdminStateUp != nil && !*p.AdminStateUp, Idle: p.Status == "DOWN", Created: timestamp(p.CreatedAt),
	}
	for _, ip := range p.FixedIPs {
		if a, err := netip.ParseAddr(ip.IP); err == nil {
			m.FixedIPs = append(m.FixedIPs, secgroup.FixedIP{Address: a, SubnetID: ip.SubnetID})
		}
	}
	slices.SortFunc(m.FixedIPs, func(a, b secgroup.FixedIP) int { return a.Address.Compare(b.Address) })
	slices.SortFunc(m.Pairs, netip.Prefix.Compare)
	return m
}

// timestamp returns the zero value for one that is missing or odd, which must not hide its resource.
func timestamp(text string) time.Time {
	t, _ := time.Parse(time.RFC3339, text)
	return t
}
