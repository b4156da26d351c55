package policy

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/guardrail"
)

// Check returns the findings that the guardrails would give any policy, and those of their blocks.
func (g Guardrails) Check() Findings {
	_, findings := g.Limits()
	return findings
}

// Limits returns what the guardrails ask of every group, as far as they are sound, and Check's findings.
func (g Guardrails) Limits() (guardrail.Limits, Findings) {
	c := g.compileAlone()
	if _, err := metav1.LabelSelectorAsSelector(g.NamespaceSelector); err != nil {
		c.errorf(g.Path().Child("namespaceSelector"), "%v", err)
	}
	limits := guardrail.Limits{Blocks: c.resolveBlocks(g), Exposures: c.exposures}
	for _, t := range c.tiers {
		for _, e := range t.group.Entries {
			rules, _ := e.Rules() // One that fails exempts nothing.
			limits.Baseline = append(limits.Baseline, rules...)
		}
	}
	return limits, slices.DeleteFunc(c.findings, func(f Finding) bool { return !f.InGuardrails() })
}

// compileAlone compiles a tier that has nothing but the baseline.
func (g Guardrails) compileAlone() *compiler {
	c := newCompiler("", Env{Guardrails: []Guardrails{g}}, true)
	c.compile(&v1alpha1.PolicySpec{IPFamilies: []v1alpha1.IPFamily{v1alpha1.IPv4, v1alpha1.IPv6}, Tiers: []v1alpha1.Tier{{Name: "any"}}})
	return c
}

// Denied returns the baseline's Denies as limits that allow none of their addresses.
func (g Guardrails) Denied() []guardrail.Exposure {
	var limits []guardrail.Exposure
	for _, t := range g.compileAlone().tiers {
		for s := range t.eachSide() {
			for _, cl := range s.clauses {
				if cl.flow.deny && !cl.reply {
					limits = append(limits, guardrail.Exposure{Name: cl.flow.name, Direction: s.direction, Family: s.family, Spans: cl.spans, Counted: cl.addresses})
				}
			}
		}
	}
	return limits
}

// InGuardrails reports whether the finding is about a field of some guardrails.
func (f Finding) InGuardrails() bool { return strings.HasPrefix(f.Path, GuardrailsPath) }

// resolveBlocks keeps the sound addresses of a block that has a fault.
func (c *compiler) resolveBlocks(g Guardrails) guardrail.Blocks {
	var blocks guardrail.Blocks
	seen := map[v1alpha1.Name]bool{}
	for i, spec := range g.Block {
		at := g.Path().Child("block").Index(i)
		c.checkName(at.Child("name"), spec.Name, seen)
		b := guardrail.Block{Name: g.qualify(spec.Name), Description: spec.Description, Addresses: c.resolvePrefixes(at.Child("cidrs"), spec.CIDRs)}
		if spec.ExpiresAt != nil {
			b.ExpiresAt = spec.ExpiresAt.Time
		}
		blocks = append(blocks, b)
	}
	return blocks
}

// Blocks returns those that are in force. A fault in one is no fault of a policy's.
func (e Env) Blocks() guardrail.Blocks {
	var all guardrail.Limits
	for _, g := range e.Guardrails {
		all.Blocks = append(all.Blocks, new(compiler).resolveBlocks(g)...)
	}
	return guardrail.Join(e.Now, all).Blocks
}

// Limits returns what the ClusterGuardrails ask of every group now.
func (e Env) Limits() guardrail.Limits {
	var all []guardrail.Limits
	for _, g := range e.Guardrails {
		if g.Name != "" {
			limits, _ := g.Limits()
			all = append(all, limits)
		}
	}
	return guardrail.Join(e.Now, all...)
}
