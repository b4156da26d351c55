package plan

import (
	"iter"
	"slices"

	"go4.org/netipx"

	"github.com/provider-neutron/provider-neutron/internal/rule"
)

// An overlapTree finds, among many rules, one that may overlap another, without
// trying each. A node bounds the rules below it, so a search skips most of them.
// Nil is the empty tree.
type overlapTree struct {
	bounds      bounds
	left, right *overlapTree
	// rule is set on a leaf.
	rule *rule.Rule
}

func newOverlapTree(rules iter.Seq[rule.Rule]) *overlapTree {
	return grow(slices.SortedFunc(rules, rule.Compare))
}

func grow(sorted []rule.Rule) *overlapTree {
	switch len(sorted) {
	case 0:
		return nil
	case 1:
		return &overlapTree{bounds: boundsOf(sorted[0]), rule: &sorted[0]}
	}
	left, right := grow(sorted[:len(sorted)/2]), grow(sorted[len(sorted)/2:])
	return &overlapTree{bounds: left.bounds.join(right.bounds), left: left, right: right}
}

// find returns the first rule, in the order of rule.Compare, that may overlap r.
func (t *overlapTree) find(r rule.Rule) (rule.Rule, bool) {
	b := boundsOf(r)
	if found := t.search(&r, &b); found != nil {
		return *found, true
	}
	return rule.Rule{}, false
}

func (t *overlapTree) search(r *rule.Rule, b *bounds) *rule.Rule {
	switch {
	case t == nil || !t.bounds.meets(b):
		return nil
	case t.rule != nil && rule.MayOverlap(*t.rule, *r):
		return t.rule
	}
	if found := t.left.search(r, b); found != nil {
		return found
	}
	return t.right.search(r, b)
}

// bounds hold all the traffic of some rules, and maybe more.
type bounds struct {
	// lanes number each protocol of ingress, and then each of egress.
	firstLane, lastLane int
	ports               rule.PortRange
	addresses           netipx.IPRange
}

const protocols = 256

func boundsOf(r rule.Rule) bounds {
	if !r.IsValid() {
		all := netipx.IPRangeFrom(rule.IPv4.Everything().Addr(), netipx.PrefixLastIP(rule.IPv6.Everything()))
		return bounds{lastLane: 2*protocols - 1, ports: rule.AllPorts(), addresses: all}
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
	if s.Direction == rule.Egress {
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
		ports:     rule.PortRange{First: min(b.ports.First, c.ports.First), Last: max(b.ports.Last, c.ports.Last)},
		addresses: netipx.IPRangeFrom(from, to),
	}
}

// meets compares addresses itself, as IPRange.Overlaps refuses a range that spans both families.
func (b *bounds) meets(c *bounds) bool {
	return b.firstLane <= c.lastLane && c.firstLane <= b.lastLane && b.ports.Overlaps(c.ports) &&
		!b.addresses.To().Less(c.addresses.From()) && !c.addresses.To().Less(b.addresses.From())
}
