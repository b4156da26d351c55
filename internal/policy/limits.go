package policy

import (
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
)

// The longest lists. The schema's markers repeat them.
const (
	maxTiers    = 200
	maxFlows    = 2000
	maxNamed    = 500
	maxTests    = 500
	maxPrefixes = 5000
	maxItems    = 256
)

// checkLimits reports lists that are too long, before any of them is read.
func (c *compiler) checkLimits(spec *v1alpha1.PolicySpec) {
	check := func(parent *field.Path, name string, n, most int) {
		if n > most {
			c.errorf(parent.Child(name), "has %d items, and may have %d: merge some, or split the policy", n, most)
		}
	}
	root := c.policy.root
	check(root, "tiers", len(spec.Tiers), maxTiers)
	check(root, "flows", len(spec.Flows), maxFlows)
	check(root, "networks", len(spec.Networks), maxNamed)
	check(root, "services", len(spec.Services), maxNamed)
	check(root, "tests", len(spec.Tests), maxTests)
	for i, n := range spec.Networks {
		at := root.Child("networks").Index(i)
		check(at, "cidrs", len(n.CIDRs), maxPrefixes)
		check(at, "except", len(n.Except), maxPrefixes)
	}
	for i, s := range spec.Services {
		check(root.Child("services").Index(i), "ports", len(s.Ports), maxItems)
	}
	for i, f := range spec.Flows {
		if max(len(f.From), len(f.To), len(f.Services)) > maxItems {
			at := root.Child("flows").Index(i)
			check(at, "from", len(f.From), maxItems)
			check(at, "to", len(f.To), maxItems)
			check(at, "services", len(f.Services), maxItems)
		}
	}
}

// A meter bounds the work on one policy. It counts steps and not time, so that a
// policy is refused on every machine or on none. A step is one address range in a
// subtraction.
type meter struct {
	spent     int
	exhausted bool
}

const (
	maxSteps = 8_000_000
	// stepsPerRule is the cost of a rule before merging. So there are at most 500,000.
	stepsPerRule = 16
)

// spend asks for steps before they are taken. It reports the first refusal, at
// the field that asked.
func (c *compiler) spend(at *field.Path, steps int) bool {
	if c.spent += steps; c.spent > maxSteps && !c.exhausted {
		c.exhausted = true
		c.errorf(at, "the policy grows too large here to compile: name fewer tiers, addresses or ports in one flow, "+
			"deny fewer scattered addresses (each can cut a prefix into 32 rules, or 128 in IPv6), or split the policy")
	}
	return !c.exhausted
}
