package rule

import (
	"iter"
	"slices"

	"go4.org/netipx"
)

// An Index finds, among many rules, one that may overlap another, without
// trying each. A node bounds the rules below it, so a search skips most of them.
// Nil is the empty index.
type Index struct {
	bounds      bounds
	left, right *Index
	// rule is set on a leaf.
	rule *Rule
}

// NewIndex returns an index of some rules.
func NewIndex(rules iter.Seq[Rule]) *Index {
	return grow(slices.SortedFunc(rules, Compare))
}

func grow(sorted []Rule) *Index {
	switch len(sorted) {
	case 0:
		return nil
	case 1:
		return &Index{bounds: boundsOf(sorted[0]), rule: &sorted[0]}
	}
	left, right := grow(sorted[:len(sorted)/2]), grow(sorted[len(sorted)/2:])
	return &Index{bounds: left.bounds.join(right.bounds), left: left, right: right}
}

// Find returns the first rule, in the order of Compare, that may overlap r.
func (t *Index) Find(r Rule) (Rule, bool) {
	for found := range t.All(r) {
		return found, true
	}
	return Rule{}, false
}

// All yields the rules that may overlap r, in the order of Compare.
func (t *Index) All(r Rule) iter.Seq[Rule] {
	return func(yield func(Rule) bool) {
		b := boundsOf(r)
		t.search(&r, &b, yield)
	}
}

// search reports whether to go on.
func (t *Index) search(r *Rule, b *bounds, yield func(Rule) bool) bool {
	switch {
	case t == nil || !t.bounds.meets(b):
		return true
	case t.rule != nil:
		return !MayOverlap(*t.rule, *r) || yield(*t.rule)
	}
	return t.left.search(r, b, yield) && t.right.search(r, b, yield)
}

// bounds hold all the traffic of some rules, and maybe more.
type bounds struct {
	// buckets number each protocol of ingress, and then each of egress.
	firstLane, lastLane int
	ports               PortRange
	addresses           netipx.IPRange
}

const protocols = 256

func boundsOf(r Rule) bounds {
	if !r.IsValid() {
		all := netipx.IPRangeFrom(IPv4.Everything().Addr(), netipx.PrefixLastIP(IPv6.Everything()))
		return bounds{lastLane: 2*protocols - 1, ports: AllPorts(), addresses: all}
	}
	s := r.Spec()
	prefix, ok := s.Remote.Prefix()
	if !ok {
		prefix = s.Family.Everything()
	}
	b := bounds{lastLane: protocols - 1, ports: s.Ports, addresses: netipx.RangeOfPrefix(prefix)}
	if s.Protocol > 0 {
		b.firstLane, b.lastLane = int(s.Protocol), int(s.Protocol)
	}
	if s.Direction == Egress {
		b.firstLane, b.lastLane = b.firstLane+protocols, b.lastLane+protocols
	}
	return b
}

func (b *bounds) join(c bounds) bounds {
	from, to := b.addresses.From(), b.addresses.To()
	if c.addresses.From().Less(from) {
		from = c.addresses.From()
	}
	if to.Less(c.addresses.To()) {
		to = c.addresses.To()
	}
	return bounds{
		firstLane: min(b.firstLane, c.firstLane), lastLane: max(b.lastLane, c.lastLane),
		ports:     PortRange{First: min(b.ports.First, c.ports.First), Last: max(b.ports.Last, c.ports.Last)},
		addresses: netipx.IPRangeFrom(from, to),
	}
}

// meets compares addresses itself, as IPRange.Overlaps refuses a range that spans both families.
func (b *bounds) meets(c *bounds) bool {
	return b.firstLane <= c.lastLane && c.firstLane <= b.lastLane && b.ports.Overlaps(c.ports) &&
		!b.addresses.To().Less(c.addresses.From()) && !c.addresses.To().Less(b.addresses.From())
}
