package policy

import (
	"maps"
	"slices"
	"time"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// The provider revokes an entry when it expires, with no help from the compiler. So nothing that
// lasts longer may depend on it: it is merged with no such rule, covers none, and is no exception
// to a Deny. Then a policy compiles to the same entries at any time.

// resolveExpiry needs the flow's action.
func (c *compiler) resolveExpiry(f *flow, spec v1alpha1.Flow) {
	if spec.ExpiresAt == nil {
		return
	}
	if f.deny {
		c.errorf(f.at.Child("expiresAt"), "%s is a Deny, and only access ends by itself: remove expiresAt, and remove the flow when it is over", f)
	}
	f.expires = spec.ExpiresAt.UTC().Truncate(time.Second)
}

// past reports whether an expiry has come.
func (e Env) past(expires time.Time) bool { return !expires.IsZero() && !e.Now.Before(expires) }

func (g grant) expires() time.Time { return g.flows[0].expires }

// outlasts reports whether what expires at one time is there for as long as what does at another.
func outlasts(a, b time.Time) bool { return a.IsZero() || !b.IsZero() && !a.Before(b) }

// mergeByExpiry merges the grants that end together, and drops those that longer ones cover.
func (c *compiler) mergeByExpiry(s *side, grants []grant, unmerged bool) []grant {
	reduce := func(grants []grant) []grant {
		if unmerged {
			return dropRepeats(grants)
		}
		return merge(grants, func(n int) bool { return c.spend(s.tier.at, n) })
	}
	if !slices.ContainsFunc(grants, func(g grant) bool { return !g.expires().IsZero() }) {
		return reduce(grants)
	}
	byExpiry := map[time.Time][]grant{}
	for _, g := range grants {
		byExpiry[g.expires()] = append(byExpiry[g.expires()], g)
	}
	rules := reduce(byExpiry[time.Time{}])
	delete(byExpiry, time.Time{})
	for _, at := range slices.Backward(slices.SortedFunc(maps.Keys(byExpiry), time.Time.Compare)) {
		longer := rules
		for _, g := range reduce(byExpiry[at]) {
			if c.spend(s.tier.at, len(longer)) && !covers(longer, g, s.family) {
				rules = append(rules, g)
				for _, f := range g.flows {
					f.ends = true
				}
			} else {
				g.flows[0].outlived = true
			}
		}
	}
	return rules
}

// firstExpiry returns when the next entry ends that a test may rely on, and whether one has ended.
func (c *compiler) firstExpiry(t test) (next time.Time, ended bool) {
	for _, tier := range slices.Concat(t.from.tiers, t.to.tiers) {
		for s := range tier.eachSide() {
			for _, g := range s.rules {
				switch at := g.expires(); {
				case at.IsZero(), !traffic.Overlap(*t.spans.in(s.family), []traffic.ServiceRange{g.span}):
				case c.past(at):
					ended = true
				case outlasts(next, at):
					next = at
				}
			}
		}
	}
	return next, ended
}
