package policy

import (
	"slices"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// usage is what came of a flow.
type usage struct {
	// used is true for an Allow that some rule needs, and a Deny that blocks some Allow.
	used bool
	// coveredBy allows some of the same.
	coveredBy *flow
	// outlived is true if rules that last longer allow some of its traffic, and ends if it has a rule of its own.
	outlived, ends bool
	in, out        outcome
	// cuts names the flows that a baseline Deny takes traffic from.
	cuts []string
}

// An outcome is what came of an Allow in one direction.
type outcome struct {
	granted bool
	cutBy   *flow
}

func (u *usage) direction(d rule.Direction) *outcome {
	if d == rule.Ingress {
		return &u.in
	}
	return &u.out
}

// advise warns of what is valid, and probably not what its author meant.
func (c *compiler) advise(spec *v1alpha1.PolicySpec, flows []*flow, a *Attachment) {
	for _, f := range flows {
		if !c.past(f.expires) {
			c.adviseOnFlow(f)
		}
	}
	for _, n := range spec.Networks {
		if declared := c.policy.networks[string(n.Name)]; !declared.used {
			c.warnf(declared.at, "no flow or test names network %q: use it, or remove it", n.Name)
		}
	}
	for _, s := range spec.Services {
		if declared := c.policy.services[string(s.Name)]; !declared.used {
			c.warnf(declared.at, "no flow or test names service %q: use it, or remove it", s.Name)
		}
	}
	needs := c.needs(a)
	for _, t := range c.tiers {
		if c.adviseOnTier(t); t.mayWrite() && !t.open {
			c.adviseOnEgress(t, needs)
		}
	}
}

func (c *compiler) adviseOnFlow(f *flow) {
	shadowed := func(o outcome) bool { return !o.granted && o.cutBy != nil && !o.cutBy.baseline }
	switch {
	case f.deny && !f.used:
		// One that cuts no rule still guards the real ports against their other groups.
		if by := c.allowedFirstBy(f); by != nil && !by.baseline {
			c.warnf(f.at, "%s is shadowed, since %s ranks before it and allows the traffic: give it a lower priority, or remove it", f, by)
		}
	case shadowed(f.in):
		c.warnf(f.at, "%s is shadowed and lets nothing in, since %s denies it first: give it a lower priority, or remove it", f, f.in.cutBy)
	case shadowed(f.out):
		c.warnf(f.at, "%s is shadowed and lets nothing out, since %s denies it first: give it a lower priority, or remove it", f, f.out.cutBy)
	case f.outlived && !f.ends && !c.hasBaseline():
		c.warnf(f.at.Child("expiresAt"), "the traffic of %s will not end then, since a flow that lasts longer allows it too: narrow that flow, or remove this one", f)
	case !f.used && f.coveredBy != nil && !f.coveredBy.baseline:
		c.warnf(f.at, "%s is shadowed and writes no rule, since %s allows its traffic too: remove it, or narrow the other", f, f.coveredBy)
	}
}

// allowedFirstBy returns an Allow that ranks before a Deny and has all its traffic on one side.
func (c *compiler) allowedFirstBy(f *flow) *flow {
	for _, b := range f.bindings() {
		for _, family := range bothFamilies() {
			spans, far := *f.spans.in(family), b.far.peers.in(family)
			// One tier is enough for a hint, and keeps this linear.
			for _, cl := range b.tiers[0].side(b.direction, family).clauses {
				if compareRank(cl.flow, f) >= 0 || !c.spend(f.at, min(len(cl.spans), len(spans))) {
					break
				}
				if !cl.flow.deny && cl.flow.expires.IsZero() && traffic.Overlap(cl.spans, spans) &&
					c.spend(f.at, len(spans)+len(cl.spans)+len(far.named)+far.addresses.Size()) && containsAll(cl.spans, spans) && cl.holdsAll(far) {
					return cl.flow
				}
			}
		}
	}
	return nil
}

// holdsAll reports whether there are some peers, and the clause has each.
func (cl *clause) holdsAll(ps *peers) bool {
	return len(ps.each()) > 0 && ps.addresses.Within(cl.addresses) &&
		!slices.ContainsFunc(ps.named, func(p *peer) bool { return !cl.holds(p) })
}
