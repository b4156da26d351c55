package cli

import (
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
)

func groupModel(g *neutron.Group) *secgroup.Group {
	out := &secgroup.Group{ID: g.ID, Name: g.Name, Description: g.Description, ProjectID: g.ProjectID, Tags: g.Tags, Stateless: !g.IsStateful()}
	for _, r := range g.Rules {
		out.Rules = append(out.Rules, secgroup.Rule{ID: r.ID, Meaning: r.Meaning(), Description: r.Description, Prefixed: r.RemoteIPPrefix != ""})
	}
	return out
}

func portModel(p neutron.Port) secgroup.Port {
	out := secgroup.Port{
		ID: p.ID, Name: p.Name, DeviceID: p.DeviceID, DeviceOwner: p.DeviceOwner, Tags: p.Tags, Groups: sets.New(p.SecurityGroups...),
		Pairs: neutron.Prefixes(p.AddressPairs), Unsecured: p.Unsecured(), Down: p.AdminStateUp != nil && !*p.AdminStateUp,
	}
	for _, a := range neutron.Prefixes(p.FixedIPs) {
		out.FixedIPs = append(out.FixedIPs, secgroup.FixedIP{Address: a.Addr()})
	}
	return out
}
