package policy

import (
	"cmp"
	"math"
	"net/netip"
	"slices"

	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// A rule cannot match a source port, so a reply is known only by the port that the
// connection came from.
var (
	// ownPorts cover the defaults of Linux and Windows, and few services.
	ownPorts = rule.PortRange{First: 32768, Last: math.MaxUint16}
	// clientPorts are those of anyone else, who may be behind NAT.
	clientPorts = rule.UnprivilegedPorts()
)

// addReplies gives a stateless tier a clause for the replies to what it grants.
func (c *compiler) addReplies(t *tier) {
	replies := map[*side][]clause{}
	for s := range t.eachSide() {
		ports := clientPorts
		if s.direction == rule.Egress {
			ports = t.ephemeralPorts
		}
		replies[t.side(s.direction.Opposite(), s.family)] = s.replies(s.grants, ports)
	}
	for s, clauses := range replies {
		s.clauses = append(s.clauses, clauses...)
		slices.SortStableFunc(s.clauses, compareClauses)
	}
}

// compareClauses gives replies the rank of their flow, so that a Deny binds them as
// it would the flow. But those to the baseline come after all of the baseline: the
// policy picks their ports, and could open with them what a baseline Deny closes.
func compareClauses(a, b clause) int {
	return cmp.Or(
		trueFirst(a.flow.baseline && !a.reply, b.flow.baseline && !b.reply),
		compareRank(a.flow, b.flow),
	)
}

// replies returns the clauses that the opposite side needs for some of its grants.
func (s *side) replies(grants []grant, ports rule.PortRange) []clause {
	type key struct {
		flow *flow
		span traffic.ServiceRange
	}
	var order []key
	prefixes, named := map[key][]netip.Prefix{}, map[key][]*peer{}
	for _, g := range grants {
		for _, span := range g.replySpans(s.family, ports) {
			k := key{g.flows[0], span}
			if prefixes[k] == nil && named[k] == nil {
				order = append(order, k)
			}
			if g.peer == nil {
				prefixes[k] = append(prefixes[k], g.prefix)
			} else {
				named[k] = append(named[k], g.peer)
			}
		}
	}
	virtual := map[*flow]traffic.Addresses{}
	for _, cl := range s.clauses {
		if !cl.virtual.IsEmpty() {
			virtual[cl.flow] = cl.virtual
		}
	}
	clauses := make([]clause, len(order))
	for i, k := range order {
		far := newPeers(s.family, traffic.AddressesOf(prefixes[k]...), named[k])
		far.virtual = virtual[k.flow]
		clauses[i] = clause{flow: k.flow, spans: []traffic.ServiceRange{k.span}, peers: &far, reply: true}
	}
	return clauses
}

// replySpans also answers the protocols that the grant's flow lists beside "any". To
// answer all of "any" would leave the tier as open one way as the other.
func (g grant) replySpans(f rule.Family, ports rule.PortRange) []traffic.ServiceRange {
	spans := traffic.Replies(g.span, f, ports)
	if g.span != traffic.Any() {
		return spans
	}
	for _, s := range g.flows[0].services {
		if s.family == f {
			spans = append(spans, traffic.Replies(s.span, f, ports)...)
		}
	}
	return traffic.Merge(spans)
}
