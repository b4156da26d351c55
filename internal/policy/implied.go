package policy

import (
	"maps"
	"slices"

	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// writeFixed adds the implied rules whose addresses are the same in every cloud.
func (c *compiler) writeFixed() {
	for _, t := range c.tiers {
		for _, e := range t.essentials {
			c.allowEssential(t, e, essentials[e].fixed)
		}
		c.allowAdvertisements(t)
		c.writeImplied(t)
	}
}

// imply adds a clause of addresses to a side, and returns what the Denies before it leave.
func (c *compiler) imply(s *side, cl clause) []grant {
	if cl.addresses.IsEmpty() {
		return nil
	}
	i := len(s.clauses)
	for i > 0 && compareClauses(s.clauses[i-1], cl) > 0 {
		i--
	}
	s.clauses = slices.Insert(s.clauses, i, cl)
	var denies []int
	for d := range i {
		if s.clauses[d].flow.deny {
			denies = append(denies, d)
		}
	}
	before := len(s.grants)
	c.allow(s, &s.clauses[i], denies)
	granted := s.grants[before:]
	for _, g := range granted {
		if c.spend(cl.flow.at, len(s.rules)) && !covers(s.rules, g, s.family) {
			s.implied = append(s.implied, g)
		}
	}
	return granted
}

// covers reports whether some rules allow all of a grant, for as long as it lasts.
func covers(rules []grant, g grant, f rule.Family) bool {
	asked := g.prefix
	if g.peer != nil {
		asked = f.Everything()
	}
	var b traffic.Builder
	for _, r := range rules {
		switch part, ok := r.span.Intersect(g.span); {
		case !ok, !outlasts(r.expires(), g.expires()):
		case r.peer == nil && r.prefix.Overlaps(asked):
			b.Add(part, r.prefix)
		case r.peer != nil && r.peer == g.peer:
			b.Add(part, asked)
		}
	}
	return traffic.Product(traffic.AddressesOf(asked), g.span).Subtract(b.Set()).IsEmpty()
}

// writeImplied puts a tier's implied rules into its group, beside the written ones.
func (c *compiler) writeImplied(t *tier) {
	var entries []Entry
	for s := range t.eachSide() {
		entries = s.appendEntries(entries, c.mergeByExpiry(s, s.implied, false))
	}
	if len(entries) > 0 {
		c.setEntries(t, t.appendNamed(slices.Clone(t.written), entries, maps.Clone(t.parts)))
	}
}
