package enforce

import (
	"maps"
	"net/netip"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
)

// Subnets returns those of the ports of the tiers that follow subnets, in order of id.
func (p Policy) Subnets(c *secgroup.Cloud) []v1alpha1.SubnetObservation {
	tiers := map[string]sets.Set[string]{}
	for _, m := range p.members(c) {
		for _, i := range m.tiers {
			for j := 0; p.Tiers[i].FollowsSubnets && j < len(m.FixedIPs); j++ {
				id := m.FixedIPs[j].SubnetID
				tiers[id] = tiers[id].Union(sets.New(p.Tiers[i].Name))
			}
		}
	}
	var out []v1alpha1.SubnetObservation
	for _, id := range slices.Sorted(maps.Keys(tiers)) {
		o := v1alpha1.SubnetObservation{ID: id, Tiers: sets.List(tiers[id])}
		if s, ok := c.Subnets[id]; ok {
			servers, agents := dhcpServers(c, s)
			o.CIDR, o.Resolvers, o.DHCPServers, o.DHCPAgents = s.Prefix.String(), spell(s.Resolvers), spell(servers), spell(agents)
		}
		out = append(out, o)
	}
	return out
}

// ServesDHCP reports whether a port is one of Neutron's that Subnets looks at.
func ServesDHCP(p secgroup.Port) bool {
	return p.DeviceOwner == "network:dhcp" || p.DeviceOwner == "network:distributed"
}

// dhcpServers returns the addresses that a subnet's leases come from, and those of them that
// are DHCP agents'. OVN answers as the gateway, or as its metadata port where there is none.
func dhcpServers(c *secgroup.Cloud, s secgroup.Subnet) (servers, agents []netip.Addr) {
	if !s.DHCP {
		return nil, nil
	}
	if s.Gateway.IsValid() {
		servers = append(servers, s.Gateway)
	}
	for _, p := range c.Ports {
		for _, ip := range p.FixedIPs {
			switch ovn := p.DeviceOwner != "network:dhcp" || strings.HasPrefix(p.DeviceID, "ovnmeta-"); {
			case ip.SubnetID != s.ID || !ServesDHCP(p):
			case !ovn:
				servers, agents = append(servers, ip.Address), append(agents, ip.Address)
			case !s.Gateway.IsValid():
				servers = append(servers, ip.Address)
			}
		}
	}
	// DHCPv6 renews by multicast.
	if !s.Prefix.Addr().Is4() {
		servers = nil
	}
	return servers, agents
}

func spell(addresses []netip.Addr) []string {
	var out []string
	for _, a := range slices.Compact(slices.SortedFunc(slices.Values(addresses), netip.Addr.Compare)) {
		out = append(out, a.String())
	}
	return out
}
