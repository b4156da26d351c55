package traffic

import (
	"net/netip"
	"slices"

	"go4.org/netipx"

	"github.com/provider-neutron/provider-neutron/internal/rule"
)

// A Host is one end of a connection.
type Host struct {
	// Addresses are all those that it may use.
	Addresses Addresses
	// MemberOf has the ids of the groups and address groups that hold it.
	MemberOf []string
	// Filtered is false for a host that no security group guards.
	Filtered bool
	// Rules are those of all its groups.
	Rules []rule.Rule
}

// A Packet opens a connection.
type Packet struct {
	From, To netip.Addr
	// Service is one port, one ICMP code or one other protocol.
	Service Span
}

// Remote returns the packet's address at the far end, for a rule of that direction.
func (p Packet) Remote(d rule.Direction) netip.Addr {
	if d == rule.Ingress {
		return p.From
	}
	return p.To
}

// Family returns the packet's IP family.
func (p Packet) Family() rule.Family {
	return rule.FamilyOf(netip.PrefixFrom(p.From, 0))
}

// reach returns the addresses at which a rule's remote matches the host.
func (h Host) reach(r rule.Spec) (netip.Prefix, bool) {
	if p, ok := r.Remote.Prefix(); ok {
		return p, true
	}
	id, _ := r.Remote.Group() // It is the id of an address group too.
	return r.Family.Everything(), slices.Contains(h.MemberOf, id)
}

// Admits reports whether a rule lets a packet in from the peer, or out to it.
func Admits(r rule.Rule, d rule.Direction, peer Host, p Packet) bool {
	prefix, ok := peer.reach(r.Spec())
	return ok && r.Spec().Direction == d && prefix.Contains(p.Remote(d)) && SpanOf(r).Contains(p.Service)
}

// split divides the services of a span, at the peer's addresses of one family,
// into those that the host lets through and those that it stops.
func (h Host) split(d rule.Direction, f rule.Family, span Span, peer Host) (through, stopped Set) {
	asked := Product(peer.Addresses.In(f), span)
	if !h.Filtered {
		return asked, Set{}
	}
	allowed := h.gather(d, f, span, peer).Set()
	return asked.Intersect(allowed), asked.Subtract(allowed)
}

// gather returns what the host's rules allow the peer within a span.
func (h Host) gather(d rule.Direction, f rule.Family, span Span, peer Host) *Builder {
	b := &Builder{}
	for _, r := range h.Rules {
		s := r.Spec()
		if s.Direction != d || s.Family != f {
			continue
		}
		if part, ok := SpanOf(r).Intersect(span); ok {
			if prefix, ok := peer.reach(s); ok && len(peer.Addresses.window(netipx.RangeOfPrefix(prefix))) > 0 {
				b.Add(part, prefix)
			}
		}
	}
	return b
}

// Probe looks at every connection from one host to another in a family and a span.
// It returns a packet that passes both ends and one that does not, each nil if
// there is none.
func Probe(from, to Host, f rule.Family, span Span) (passes, fails *Packet) {
	sources, targets := from.Addresses.In(f), to.Addresses.In(f)
	if sources.IsEmpty() || targets.IsEmpty() {
		return nil, nil
	}
	out, keptIn := from.split(rule.Egress, f, span, to)
	in, keptOut := to.split(rule.Ingress, f, span, from)

	// The source's rules see only the target's address, and the other way round.
	for s, target := range out.All() {
		if both := in.Within(s); !both.IsEmpty() {
			passes = &Packet{both.slabs[0].addresses.First(), target.First(), both.slabs[0].span.Example()}
			break
		}
	}
	switch {
	case !keptOut.IsEmpty():
		fails = &Packet{keptOut.slabs[0].addresses.First(), targets.First(), keptOut.slabs[0].span.Example()}
	case !keptIn.IsEmpty():
		fails = &Packet{sources.First(), keptIn.slabs[0].addresses.First(), keptIn.slabs[0].span.Example()}
	}
	return passes, fails
}
