package policy

import (
	"math"
	"net/netip"
	"slices"

	"github.com/provider-neutron/provider-neutron/internal/rule"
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
// Each has the rank of its flow, so that a Deny binds it as it would the flow.
func (c *compiler) addReplies(t *tier) {
	replies := map[*side][]clause{}
	for s := range t.eachSide() {
		ports := clientPorts
		if s.direction == rule.Egress {
			ports = t.ephemeralPorts
		}
		replies[t.side(s.direction.Opposite(), s.family)] = s.replies(ports)
	}
	for s, clauses := range replies {
		s.clauses = append(s.clauses, clauses...)
		slices.SortStableFunc(s.clauses, func(a, b clause) int { return compareRank(a.flow, b.flow) })
	}
}

// replies returns the clauses that the opposite side needs.
func (s *side) replies(ports rule.PortRange) []clause {
	type key struct {
		flow *flow
		span traffic.Span
	}
	var order []key
	prefixes, named := map[key][]netip.Prefix{}, map[key][]*peer{}
	for _, g := range s.grants {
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
	clauses := make([]clause, len(order))
	for i, k := range order {
		far := newPeers(s.family, traffic.AddressesOf(prefixes[k]...), named[k])
		clauses[i] = clause{flow: k.flow, spans: []traffic.Span{k.span}, peers: &far, reply: true}
	}
	return clauses
}

// replySpans also answers the protocols that the grant's flow lists beside "any".
func (g grant) replySpans(f rule.Family, ports rule.PortRange) []traffic.Span {
	spans := replySpans(g.span, f, ports)
	if g.span != traffic.Any() {
		return spans
	}
	for _, s := range g.flows[0].services {
		if s.family == f {
			spans = append(spans, replySpans(s.span, f, ports)...)
		}
	}
	return traffic.Merge(spans)
}

// replySpans returns the services of the replies to a span. Those to "any" are
// only TCP's, UDP's and ping's, or the tier would be as open one way as the other.
func replySpans(span traffic.Span, f rule.Family, ports rule.PortRange) []traffic.Span {
	icmp, request, reply := rule.ICMPv4, uint8(8), uint8(0)
	if f == rule.IPv6 {
		icmp, request, reply = rule.ICMPv6, 128, 129
	}
	var out []traffic.Span
	if span.Overlaps(traffic.Service{Protocol: icmp, ICMP: rule.ICMPType(request)}.Span()) {
		out = append(out, traffic.Service{Protocol: icmp, ICMP: rule.ICMPType(reply)}.Span())
	}
	switch s, _ := span.Service(); {
	case s.Protocol == rule.AnyProtocol:
		out = append(out, traffic.Service{Protocol: rule.TCP, Ports: ports}.Span(), traffic.Service{Protocol: rule.UDP, Ports: ports}.Span())
	case !s.Protocol.IsICMP():
		out = append(out, traffic.Service{Protocol: s.Protocol, Ports: ports}.Span())
	}
	return out
}
