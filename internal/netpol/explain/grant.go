package explain

import (
	"net/netip"
	"slices"

	"github.com/provider-neutron/provider-neutron/internal/policy"
	"github.com/provider-neutron/provider-neutron/internal/reach"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// A grant is an entry, for one of its spans.
type grant struct {
	*policy.Entry

	span traffic.ServiceRange
}

// names reports whether the grant's remote is a tier's group.
func (g grant) names(tier string) bool { return g.Peer.Remote == nil && g.Peer.Name == tier }

// mayHold reports whether the grant's remote may match a host of the tier.
func (g grant) mayHold(tier string) bool { return g.Peer.Name == "" || g.names(tier) }

// singlesOut reports whether the grant is for addresses that a tier's hosts may have, or may not.
func (g grant) singlesOut() bool {
	return slices.ContainsFunc(g.Prefixes, func(p netip.Prefix) bool {
		return p.Bits() > 0 && traffic.AddressesOf(p).Overlaps(traffic.Assignable)
	})
}

func grantsOf(g policy.Group, d rule.Direction, f rule.Family, within []traffic.ServiceRange) []grant {
	var out []grant
	for i, e := range g.Entries {
		if e.Direction != d || e.Family != "" && e.Family != f {
			continue
		}
		ports := e.Ports
		if len(ports) == 0 {
			ports = []rule.PortRange{rule.AllPorts()}
		}
		for _, p := range ports {
			for _, asked := range within {
				if span, ok := asked.Intersect(traffic.Service{Protocol: e.Protocol, Ports: p, ICMP: e.ICMP}.ServiceRange()); ok {
					out = append(out, grant{&g.Entries[i], span})
				}
			}
		}
	}
	return out
}

// mute returns a function that finds the addresses of a grant whose replies the tier's host stops.
func (s Survey) mute(m *policy.Model, h reach.Host, f rule.Family) func(grant) traffic.Addresses {
	ports := traffic.LinuxPorts()
	if s.Direction == rule.Egress {
		ports = m.ClientPorts(s.Tier)
	}
	return func(g grant) (stopped traffic.Addresses) {
		if g.Peer.Name == "" {
			return reach.Network{}.Unanswered(h, s.Direction, reach.Host{Addresses: traffic.AddressesOf(g.Prefixes...)}, f, g.span, ports)
		}
		for _, remote := range g.Remotes() {
			peer := reach.Host{Addresses: traffic.Everywhere(f), MemberOf: []rule.Remote{remote}}
			stopped = stopped.Union(reach.Network{}.Unanswered(h, s.Direction, peer, f, g.span, ports))
		}
		return stopped
	}
}
