package policy

import (
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
)

// The longest lists. The schema's markers repeat them.
const (
	MaxTiers = 200
	maxFlows = 2000
	maxTests = 500
	// MaxNamed is for networks and for services.
	MaxNamed = 500
	// MaxPrefixes is for a network's cidrs and for its except.
	MaxPrefixes = 5000
	// MaxItems is for the lists of a flow, a service or a tier.
	MaxItems = 256
	// maxGuardrails is for exposure and for baseline.
	maxGuardrails = 100
)

// checkLimits reports lists that are too long, before any of them is read.
func (c *compiler) checkLimits(spec *v1alpha1.PolicySpec) {
	root := c.policy.root
	c.checkLimit(root, "tiers", len(spec.Tiers), MaxTiers)
	c.checkLimit(root, "flows", len(spec.Flows), maxFlows)
	c.checkDeclarations(root, spec.Networks, spec.Services)
	c.checkLimit(root, "tests", len(spec.Tests), maxTests)
	c.checkLimit(root, "keepGroups", len(spec.KeepGroups), maxKeepGroups)
	for i, f := range spec.Flows {
		c.checkFlowLimits(root, "flows", i, len(f.From), len(f.To), len(f.Services))
	}

	for _, p := range c.platforms {
		c.checkGuardrailLimits(p.root, p.GuardrailsSpec)
	}
}

func (c *compiler) checkGuardrailLimits(root *field.Path, g v1alpha1.GuardrailsSpec) {
	c.checkLimit(root, "exposure", len(g.Exposure), maxGuardrails)
	c.checkLimit(root, "baseline", len(g.Baseline), maxGuardrails)
	c.checkDeclarations(root, g.Networks, g.Services)
	for i, f := range g.Baseline {
		c.checkFlowLimits(root, "baseline", i, len(f.From), len(f.To), len(f.Services))
	}
	for i, e := range g.Exposure {
		at := root.Child("exposure").Index(i)
		c.checkLimit(at, "services", len(e.Services), MaxItems)
		c.checkLimit(at, "trusted", len(e.Trusted), MaxItems)
	}
}

func (c *compiler) checkLimit(parent *field.Path, name string, n, most int) {
	if n > most {
		c.errorf(parent.Child(name), "has %d items, and may have %d: merge some, or split the policy", n, most)
	}
}

func (c *compiler) checkDeclarations(root *field.Path, networks []v1alpha1.Network, services []v1alpha1.Service) {
	c.checkLimit(root, "networks", len(networks), MaxNamed)
	c.checkLimit(root, "services", len(services), MaxNamed)
	for i, n := range networks {
		at := root.Child("networks").Index(i)
		c.checkLimit(at, "cidrs", len(n.CIDRs), MaxPrefixes)
		c.checkLimit(at, "except", len(n.Except), MaxPrefixes)
	}
	for i, s := range services {
		c.checkLimit(root.Child("services").Index(i), "ports", len(s.Ports), MaxItems)
	}
}

func (c *compiler) checkFlowLimits(root *field.Path, list string, i, from, to, services int) {
	if max(from, to, services) > MaxItems {
		at := root.Child(list).Index(i)
		c.checkLimit(at, "from", from, MaxItems)
		c.checkLimit(at, "to", to, MaxItems)
		c.checkLimit(at, "services", services, MaxItems)
	}
}
