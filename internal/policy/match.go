package policy

import (
	"slices"

	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// A Match is the flow that decides on a packet at one end. The zero value is none.
type Match struct {
	Flow string
	Deny bool
	// Network is set if the flow matches only when the far end is in that network, which has no addresses here.
	Network string
	// ByName is set if that is one of DNS names.
	ByName bool
}

// Match returns the flow for a packet at a host of some tiers, whose far end is in some others.
func (m *Model) Match(tiers []string, d rule.Direction, farTiers []string, p traffic.Packet) (found Match) {
	far := &host{}
	for _, name := range farTiers {
		far.peers = append(far.peers, m.scope.tiers[name].peer)
	}
	for _, name := range tiers {
		s := m.scope.tiers[name].side(d, p.Family())
		switch cl := s.firstMatch(func(f *flow) bool { return f.deny || m.allows(f) }, far, p); {
		case cl != nil && !cl.flow.deny:
			return Match{Flow: cl.flow.name}
		case cl != nil:
			found = Match{Flow: cl.flow.name, Deny: true}
		case found.Flow == "":
			found = m.matchNetwork(s, p)
		}
	}
	return found
}

func (m *Model) matchNetwork(s *side, p traffic.Packet) Match {
	for _, cl := range s.clauses {
		i := slices.IndexFunc(cl.named, func(n *peer) bool { return n.tier == nil })
		if i >= 0 && m.allows(cl.flow) && !cl.reply && traffic.Overlap(cl.spans, []traffic.ServiceRange{p.Service}) {
			return Match{Flow: cl.flow.name, Network: cl.named[i].Name, ByName: cl.named[i].fqdns() != nil}
		}
	}
	return Match{}
}

// A Width is the addresses and the services that a flow names.
type Width struct {
	Addresses traffic.Addresses
	Services  []traffic.ServiceRange
}

// Widths returns that of each Allow which is in force, by its name.
func (m *Model) Widths() map[string]Width {
	widths := map[string]Width{}
	for _, t := range m.tiers {
		for s := range t.eachSide() {
			for _, cl := range s.clauses {
				if w := widths[cl.flow.name]; m.allows(cl.flow) && !cl.reply {
					widths[cl.flow.name] = Width{w.Addresses.Union(cl.addresses), traffic.Merge(append(w.Services, cl.spans...))}
				}
			}
		}
	}
	return widths
}
