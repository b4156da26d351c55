package enforce

import (
	"fmt"
	"iter"
	"slices"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/policy"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// A flow is a PolicyFlow, resolved.
type flow struct {
	v1alpha1.PolicyFlow

	spans []traffic.ServiceRange
	// tiers and elsewhere are among its peers, and addresses are the rest.
	tiers     []int
	elsewhere []*population
	addresses traffic.Addresses
}

func (c *checker) resolveFlow(spec v1alpha1.PolicyFlow) *flow {
	f := &flow{PolicyFlow: spec, spans: policy.LiteralSpans(spec.Services)[rule.Family(spec.Ethertype)]}
	var all []traffic.Addresses
	for _, name := range spec.Peers {
		p := c.peer(name)
		all, f.elsewhere = append(all, p.addresses), append(f.elsewhere, p.elsewhere)
		if p.tier < 0 {
			continue
		}
		f.tiers, all = append(f.tiers, p.tier), append(all, c.tiers[p.tier].virtual)
		// An Allow may have been written as rules for the tier's subnets.
		if !f.Deny {
			all = append(all, c.tiers[p.tier].subnets)
		}
	}
	f.addresses = traffic.UnionOf(all...).In(rule.Family(spec.Ethertype))
	return f
}

// covers returns the traffic with a population that the flow speaks of.
func (f *flow) covers(far *population) traffic.Set {
	all := far.Addresses.In(rule.Family(f.Ethertype))
	switch {
	case slices.Contains(f.elsewhere, far) || slices.ContainsFunc(far.tiers, func(i int) bool { return slices.Contains(f.tiers, i) }):
		return traffic.Product(all, f.spans...)
	case far.Unlocated && !f.addresses.Equal(all):
		return traffic.Set{}
	}
	return traffic.Product(all.Intersect(f.addresses), f.spans...)
}

// denies yields a violation for each Deny flow that some connection gets past.
func (c *checker) denies(yield func(v1alpha1.Violation) bool) {
	flows := make([]*flow, len(c.Flows))
	for i, spec := range c.Flows {
		flows[i] = c.resolveFlow(spec)
	}
	failed, everyone := map[string]bool{}, slices.Concat(c.populations, c.unlocatedPeers())
	for _, near := range c.populations {
		for _, s := range sides {
			binding := c.binding(flows, near, s)
			for i := 0; len(binding) > 0 && i < len(everyone); i++ {
				for name, x := range c.bypasses(near, s, everyone[i], binding, failed) {
					v := c.blame(v1alpha1.ViolationDeny, fmt.Sprintf("flow %q does not hold", name), x)
					if v.Flow = name; !yield(v) {
						return
					}
				}
			}
		}
	}
}

// binding returns the flows that bind one side of a population, in order of rank.
func (c *checker) binding(flows []*flow, near *population, s side) []*flow {
	return slices.DeleteFunc(slices.Clone(flows), func(f *flow) bool {
		return (side{rule.Direction(f.Direction), rule.Family(f.Ethertype)}) != s ||
			!slices.ContainsFunc(near.tiers, func(i int) bool { return slices.Contains(f.Tiers, c.tiers[i].name) })
	})
}

// bypasses yields each Deny that is not yet known to fail, with a connection between two
// populations that it denies, and that no earlier flow allows.
func (c *checker) bypasses(near *population, s side, far *population, flows []*flow, failed map[string]bool) iter.Seq2[string, connection] {
	return func(yield func(string, connection) bool) {
		var allowed traffic.Set
		for _, f := range flows {
			if !f.Deny {
				allowed = allowed.Union(f.covers(far))
				continue
			}
			denied := f.covers(far).Subtract(allowed)
			for i := 0; !denied.IsEmpty() && !failed[f.Name] && i < len(near.classes); i++ {
				cl := near.classes[i]
				x, ok := c.connect(cl, cl.Addresses, s, far, denied.Intersect(c.opens(cl, s, far)))
				if failed[f.Name] = ok; ok && !yield(f.Name, x) {
					return
				}
			}
		}
	}
}
