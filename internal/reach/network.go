// Package reach is the one model of who reaches whom: hosts, the rules of their groups,
// and what the remotes of those rules hold. A network comes from a compiled policy or from
// a cloud. It does no I/O.
package reach

import (
	"iter"
	"net/netip"
	"slices"

	"github.com/provider-neutron/provider-neutron/internal/secgroup"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// A Host is one end of a connection, or several that have the same groups.
type Host struct {
	// Addresses are all those that it may use.
	Addresses traffic.Addresses
	// Unlocated is set if it is at one of them, and nobody knows which. A prefix then
	// matches it only if that is a whole family.
	Unlocated bool
	// MemberOf are the remotes that hold it, wherever it is.
	MemberOf []rule.Remote
	// Filtered is false for a host that no security group guards.
	Filtered bool
	Groups   []*secgroup.Group
}

// Stateless reports whether the host's replies need rules.
func (h Host) Stateless() bool {
	return h.Filtered && slices.ContainsFunc(h.Groups, func(g *secgroup.Group) bool { return g.Stateless })
}

// A Network says what rules mean. In the zero value they mean what they say, and a
// remote holds just the hosts that are MemberOf it.
type Network struct {
	// Members are the addresses that a group or an address group holds.
	Members map[rule.Remote]traffic.Addresses
	// read, if set, returns a rule as some backend takes it.
	read func(rule.Rule) rule.Rule
}

// Read returns what a rule means here. That is the zero value if it matches nothing.
func (n Network) Read(r rule.Rule) rule.Rule {
	if n.read == nil || !r.IsValid() {
		return r
	}
	return n.read(r)
}

// A Match is a rule that lets a packet through, and its group.
type Match struct {
	Group *secgroup.Group
	Rule  secgroup.Rule
}

// ByGroup reports whether the rule is for the members of a group.
func (m Match) ByGroup() bool {
	_, ok := m.Rule.Meaning.Spec().Remote.Group()
	return ok
}

// rules yields a host's rules in one direction and one family, each with what it means here.
func (n Network) rules(h Host, d rule.Direction, f rule.Family) iter.Seq2[Match, rule.Rule] {
	return func(yield func(Match, rule.Rule) bool) {
		for _, g := range h.Groups {
			for _, r := range g.Rules {
				meaning := r.Meaning
				if s := meaning.Spec(); s.Direction != d || s.Family != f {
					continue
				}
				if meaning = n.Read(meaning); meaning.IsValid() && !yield(Match{g, r}, meaning) {
					return
				}
			}
		}
	}
}

// prefix returns the prefix in which a rule's remote matches a host, if it is one.
func (h Host) prefix(s rule.Spec) (netip.Prefix, bool) {
	if p, ok := s.Remote.Prefix(); ok {
		return p, !h.Unlocated || p.Bits() == 0
	}
	return s.Family.Everything(), slices.Contains(h.MemberOf, s.Remote)
}

// members returns the addresses at which a group or an address group matches a host.
func (n Network) members(s rule.Spec, h Host) traffic.Addresses {
	if h.Unlocated {
		return traffic.Addresses{}
	}
	return n.Members[s.Remote].In(s.Family)
}

// Allows returns the services of a span, at each of the peer's addresses, that a host lets
// in from it or out to it. The peer's own rules have no say.
func (n Network) Allows(h Host, d rule.Direction, peer Host, f rule.Family, span traffic.ServiceRange) traffic.Set {
	asked := traffic.Product(peer.Addresses.In(f), span)
	if !h.Filtered || asked.IsEmpty() {
		return asked
	}
	byPrefix, byMembers := n.gather(h, d, peer, f, span)
	return asked.Intersect(byPrefix.Set().Union(byMembers))
}

// gather returns what a host's rules allow the peer within a span.
func (n Network) gather(h Host, d rule.Direction, peer Host, f rule.Family, span traffic.ServiceRange) (byPrefix *traffic.Builder, byMembers traffic.Set) {
	byPrefix = &traffic.Builder{}
	for _, r := range n.rules(h, d, f) {
		part, ok := traffic.SpanOf(r).Intersect(span)
		if !ok {
			continue
		}
		if p, ok := peer.prefix(r.Spec()); ok {
			if peer.Addresses.OverlapsPrefix(p) {
				byPrefix.Add(part, p)
			}
		} else if members := n.members(r.Spec(), peer); members.Overlaps(peer.Addresses) {
			byMembers = byMembers.Union(traffic.Product(members, part))
		}
	}
	return byPrefix, byMembers
}

// cost is about how many address ranges Allows handles. It reads each rule once.
func (n Network) cost(h Host, d rule.Direction, peer Host, f rule.Family, span traffic.ServiceRange) int {
	if !h.Filtered {
		return 0
	}
	byPrefix, byMembers := n.gather(h, d, peer, f, span)
	return byPrefix.IntersectCost(peer.Addresses) + byMembers.Size()
}

// Admits returns the first rule of a host that lets a packet in from the peer, or out to it.
func (n Network) Admits(h Host, d rule.Direction, peer Host, p traffic.Packet) (Match, bool) {
	for m, r := range n.rules(h, d, p.Family()) {
		if !traffic.SpanOf(r).Contains(p.Service) {
			continue
		}
		if prefix, ok := peer.prefix(r.Spec()); ok && prefix.Contains(p.Remote(d)) || n.members(r.Spec(), peer).Contains(p.Remote(d)) {
			return m, true
		}
	}
	return Match{}, false
}

// Probe looks at every connection from one host to another in a family and a span. It
// returns a packet that passes both ends and one that does not, each nil if there is none.
func (n Network) Probe(from, to Host, f rule.Family, span traffic.ServiceRange) (passes, fails *traffic.Packet) {
	sources, targets := from.Addresses.In(f), to.Addresses.In(f)
	if sources.IsEmpty() || targets.IsEmpty() {
		return nil, nil
	}
	// The source's rules see only the target's address, and the other way round.
	out, in := n.Allows(from, rule.Egress, to, f, span), n.Allows(to, rule.Ingress, from, f, span)
	for c := range Meet(out, in) {
		passes = new(c.Example())
		break
	}
	for service, stopped := range traffic.Product(sources, span).Subtract(in).All() {
		return passes, new(Connections{stopped, targets, service}.Example())
	}
	for service, stopped := range traffic.Product(targets, span).Subtract(out).All() {
		return passes, new(Connections{sources, stopped, service}.Example())
	}
	return passes, nil
}

// Passing returns the services of a span that pass both ends, between some of two hosts' addresses.
func (n Network) Passing(from, to Host, f rule.Family, span traffic.ServiceRange) []traffic.ServiceRange {
	var spans []traffic.ServiceRange
	for c := range Meet(n.Allows(from, rule.Egress, to, f, span), n.Allows(to, rule.Ingress, from, f, span)) {
		spans = append(spans, c.Services)
	}
	return traffic.Merge(spans)
}

// Connections are some services, from any of some addresses to any of others.
type Connections struct {
	From, To traffic.Addresses
	Services traffic.ServiceRange
}

// Example returns one of them.
func (c Connections) Example() traffic.Packet {
	return traffic.Packet{From: c.From.First(), To: c.To.First(), Service: c.Services.Example()}
}

// Meet yields the connections that a source lets out and a target lets in, in order of service.
func Meet(out, in traffic.Set) iter.Seq[Connections] {
	return func(yield func(Connections) bool) {
		for span, targets := range out.All() {
			for both, sources := range in.Within(span).All() {
				if !yield(Connections{sources, targets, both}) {
					return
				}
			}
		}
	}
}
