package explain

import (
	"net/netip"
	"slices"

	"github.com/provider-neutron/provider-neutron/internal/policy"
	"github.com/provider-neutron/provider-neutron/internal/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// A grant is an entry, for one of its spans.
type grant struct {
	*policy.Entry

	span traffic.Span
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

func grantsOf(g policy.Group, d rule.Direction, f rule.Family, within []traffic.Span) []grant {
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
				if span, ok := asked.Intersect(traffic.Service{Protocol: e.Protocol, Ports: p, ICMP: e.ICMP}.Span()); ok {
					out = append(out, grant{&g.Entries[i], span})
				}
			}
		}
	}
	return out
}

// mute returns a function that finds the addresses of a grant whose replies the group stops.
func (s Survey) mute(m *policy.Model, g policy.Group, f rule.Family) func(grant) traffic.Addresses {
	if !g.Stateless {
		return func(grant) traffic.Addresses { return traffic.Addresses{} }
	}
	back, ports := grantsOf(g, s.Direction.Opposite(), f, []traffic.Span{traffic.Any()}), traffic.LinuxPorts()
	if s.Direction == rule.Egress {
		ports = m.ClientPorts(g.Tier)
	}
	return func(g grant) traffic.Addresses { return unanswered(g, back, f, ports) }
}

// unanswered returns the addresses of a grant to which some reply is stopped. back
// are the tier's grants in the other direction.
func unanswered(g grant, back []grant, f rule.Family, ports rule.PortRange) traffic.Addresses {
	addresses := traffic.AddressesOf(g.Prefixes...)
	if g.Peer.Name != "" {
		addresses = traffic.Everywhere(f)
	}
	var allowed traffic.Builder
	for _, b := range back {
		for _, p := range b.Prefixes {
			allowed.Add(b.span, p)
		}
		if b.Peer.Name != "" && b.Peer.Name == g.Peer.Name {
			allowed.Add(b.span, f.Everything())
		}
	}
	return traffic.Product(addresses, traffic.Merge(traffic.NeededReplies(g.span, f, ports))...).Subtract(allowed.Set()).Addresses()
}
