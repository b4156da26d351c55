// Package policy compiles a network policy into security groups, their logs and
// their attachment to ports. It does no I/O, and its output does not depend on the
// order of any list in its input.
//
// A side is the rules of one tier in one direction and one IP family. Compile
//
//  1. resolves each name and literal, and reports all that is wrong with them;
//  2. hands each flow, in order of rank, to the sides that it binds (side.go);
//  3. takes each Deny out of the flows after it (subtract.go), and reports where
//     Neutron cannot follow (conflict.go);
//  4. does so again for a stateless tier, with its replies (reply.go);
//  5. merges what is left into few rules (merge.go, unmerged.go) and names them (entry_name.go);
//  6. adds the rules that no flow spells out (implied.go, essentials.go, virtual.go);
//  7. holds them against the policy's tests and the guardrails;
//  8. writes what must hold on the real ports (portpolicy.go).
package policy

import (
	"maps"
	"slices"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/util/validation/field"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

// A Result is a compiled policy.
type Result struct {
	// Groups has one group for each tier, sorted by tier. It is empty if any
	// finding is an error: part of a policy must never be applied.
	Groups []Group

	// Attachment puts the groups on ports, and says what must hold there. It is nil
	// only if a finding is an error.
	Attachment *Attachment

	// Findings are the errors and warnings, all of them at once.
	Findings Findings

	// Model answers questions about the rules. It is nil if they could not be
	// written, but not for a failed test or a broken guardrail.
	Model *Model
}

// A scope is what names stand for. The guardrails have their own, so that a
// policy cannot redefine a service that they guard.
type scope struct {
	root     *field.Path
	tiers    map[string]*tier
	networks map[string]*network
	services map[string]*namedService
	// ends remembers lists of endpoints, since many flows repeat one.
	ends map[string]*end
}

func newScope(root string) *scope {
	return &scope{
		root:  field.NewPath(root),
		tiers: map[string]*tier{}, networks: map[string]*network{}, services: map[string]*namedService{}, ends: map[string]*end{},
	}
}

// A compiler holds the state of one compilation.
type compiler struct {
	reporter
	meter

	families families
	policies xpv2.ManagementPolicies
	policy   *scope
	platform *scope
	// tiers are sorted by name.
	tiers []*tier
	// peers are the networks that are not made of cidrs, by what they are made of.
	peers     map[string]*peer
	conflicts []conflict
	// spare is room that each side and tier uses in turn, and keeps no part of.
	spare struct {
		grants  []grant
		entries []Entry
	}
}

// Compile returns the groups of the policy with the given name. The guardrails may
// be nil. It relies on neither having passed any validation or defaulting.
func Compile(name string, spec *v1alpha1.PolicySpec, guardrails *v1alpha1.Guardrails) Result {
	return CompileOn(name, spec, guardrails, nil)
}

// CompileOn is Compile with the subnets of the tiers' ports, whose DHCP servers and
// resolvers the essentials then reach. Subnets change no entry but an essential's, and
// the verdict of no test. They can break a guardrail.
func CompileOn(name string, spec *v1alpha1.PolicySpec, guardrails *v1alpha1.Guardrails, subnets []neutron.SubnetObservation) Result {
	if guardrails == nil {
		guardrails = &v1alpha1.Guardrails{}
	}
	c := &compiler{policy: newScope("spec"), platform: newScope("guardrails"), peers: map[string]*peer{}}
	root := c.policy.root
	if c.checkLimits(spec, guardrails); c.errors > 0 {
		return Result{Findings: c.findings}
	}

	c.families = c.resolveFamilies(root.Child("ipFamilies"), spec.IPFamilies, families{rule.IPv4})
	c.declareTiers(name, spec)
	c.tiers = slices.SortedFunc(maps.Values(c.policy.tiers), compareTiers)
	c.declareNetworks(c.platform, baselinePrefix, guardrails.Networks)
	c.declareServices(c.platform, guardrails.Services)
	c.declareNetworks(c.policy, "", spec.Networks)
	c.declareServices(c.policy, spec.Services)
	// A faulty declaration stands for less than was meant, which would make the
	// flows that use it look empty.
	declared := c.errors == 0
	flows := slices.Concat(c.resolveBaseline(guardrails.Baseline, declared), c.resolveFlows(spec.Flows, declared))
	limits := c.resolveExposure(guardrails.Exposure)
	c.write(flows)
	exact := c.errors == 0

	attachment := c.resolveAttachment(spec)
	c.resolveEssentials(spec, attachment)
	c.checkConfig(spec.ProviderConfigRef, guardrails.AllowedProviderConfigs)
	model := newModel(c, attachment)
	tests := c.resolveTests(model, spec.Tests)
	if exact {
		c.writeFixed()
		c.runTests(tests)
		c.followSubnets(subnets)
		for _, t := range c.tiers {
			c.checkSize(t)
		}
	}
	c.checkExposure(limits)
	c.checkBudget(guardrails.MaxRules)
	if !exact {
		return Result{Findings: c.findings}
	}
	attachment.policy = c.portPolicy(tests)
	c.advise(spec, flows, attachment)
	if c.errors > 0 {
		return Result{Findings: c.findings, Model: model}
	}
	return Result{Groups: model.Groups(), Attachment: attachment, Findings: c.findings, Model: model}
}

// write gives each tier its rules.
func (c *compiler) write(flows []*flow) {
	c.distribute(flows)
	for _, t := range c.tiers {
		c.subtractAll(t)
		if t.answers {
			c.addReplies(t)
			c.subtractAll(t)
		}
	}
	if c.exhausted {
		return
	}
	for _, t := range c.tiers {
		for s := range t.eachSide() {
			if t.unmerged {
				s.rules = dropRepeats(s.grants)
				continue
			}
			s.rules = merge(s.grants, func(n int) bool { return c.spend(t.at, n) })
		}
		if c.exhausted {
			return
		}
		c.writeEntries(t)
		c.checkSize(t)
	}
	c.reportConflicts()
}
