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
//  7. holds them against the policy's tests and the guardrails (guardrails.go, exposure.go);
//  8. writes what must hold on the real ports (portpolicy.go).
package policy

import (
	"maps"
	"slices"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/guardrail"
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
	// Restrictions say what the guardrails change, but for their blocks.
	Restrictions []v1alpha1.Restriction

	// Model answers questions about the rules. It is nil if they could not be
	// written, but not for a failed test or a broken guardrail. Unlike Groups, it
	// has the blocks taken out, as the provider will.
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
	// ambiguous has, for a name that several ClusterGuardrails declare, two of them.
	ambiguous map[declaration][2]string
}

func newScope(root *field.Path) *scope {
	return &scope{
		root:  root,
		tiers: map[string]*tier{}, networks: map[string]*network{}, services: map[string]*namedService{}, ends: map[string]*end{},
	}
}

// A compiler holds the state of one compilation.
type compiler struct {
	reporter
	meter
	Env
	name string
	// denies is false while the policy is judged without the baselines' Denies.
	denies bool

	families  families
	policies  xpv2.ManagementPolicies
	policy    *scope
	platforms []platform
	// tiers are sorted by name.
	tiers []*tier
	// peers are the networks that are not made of cidrs, by what they are made of.
	peers        map[string]*peer
	conflicts    []conflict
	exposures    []guardrail.Exposure
	restrictions []v1alpha1.Restriction
	// spare is room that each side and tier uses in turn, and keeps no part of.
	spare struct {
		grants  []grant
		entries []Entry
	}
}

// An Env is all that a policy is compiled in. The zero value has no guardrails, and nothing in it has expired.
type Env struct {
	Namespace  string
	Guardrails []Guardrails
	// Subnets are those of the tiers' ports, whose DHCP servers and resolvers the essentials then
	// reach. They change no entry but an essential's, and the verdict of no test. They can break a guardrail.
	Subnets []neutron.SubnetObservation
	Now     time.Time
}

// Compile returns the groups of the policy with the given name. It relies on neither the
// policy nor the guardrails having passed any validation or defaulting.
func Compile(name string, spec *v1alpha1.PolicySpec, env Env) Result {
	result := newCompiler(name, env, true).compile(spec)
	if !env.denies() {
		return result
	}
	// Tests and advice are about what the author wrote, so a new Deny fails no test and brings no warning.
	findings := newCompiler(name, env, false).compile(spec).Findings
	if result.Model != nil { // A flow that is needless without the Denies may be needed under them.
		warned := sets.New[string]()
		for _, f := range result.Findings {
			warned.Insert(f.Path)
		}
		findings = slices.DeleteFunc(findings, func(f Finding) bool { return f.Severity == Warning && !warned.Has(f.Path) })
	}
	for _, f := range result.Findings.Of(Error) {
		if !slices.Contains(findings, f) {
			findings = append(findings, f)
		}
	}
	if result.Findings = findings; len(findings.Of(Error)) > 0 {
		result.Groups, result.Attachment = nil, nil
	}
	return result
}

func newCompiler(name string, env Env, denies bool) *compiler {
	c := &compiler{Env: env, name: name, denies: denies, policy: newScope(field.NewPath("spec")), peers: map[string]*peer{}}
	for _, g := range env.Guardrails {
		c.platforms = append(c.platforms, platform{newScope(g.Path()), g})
	}
	return c
}

func (c *compiler) compile(spec *v1alpha1.PolicySpec) Result {
	if c.checkLimits(spec); c.errors > 0 {
		return Result{Findings: c.findings}
	}
	c.declare(spec)
	// A faulty declaration stands for less than was meant, which would make the
	// flows that use it look empty.
	declared := c.errors == 0
	baseline, flows := c.resolveBaselines(declared), c.resolveFlows(spec.Flows, declared)
	c.resolveExposures()
	c.write(append(c.binding(baseline), flows...))
	exact := c.errors == 0

	attachment := c.resolveAttachment(spec)
	c.resolveEssentials(spec, attachment)
	model := newModel(c, attachment, nil) // No block fails a test.
	tests := c.resolveTests(model, spec.Tests)
	if exact {
		c.writeFixed()
		tests = c.runTests(tests)
		c.followSubnets(c.Subnets)
		for _, t := range c.tiers {
			c.checkSize(t)
		}
	}
	if c.denies {
		c.checkGuardrails(spec, attachment, baseline)
	}
	if !exact {
		return Result{Findings: c.findings}
	}
	attachment.policy = c.portPolicy(tests)
	c.advise(spec, flows, attachment)
	result := Result{Findings: c.findings, Restrictions: c.restrictions, Model: newModel(c, attachment, c.Blocks())}
	if c.errors == 0 {
		result.Groups, result.Attachment = model.Groups(), attachment
	}
	result.Model.networks = c.visibleNetworks(spec)
	return result
}

// declare fills the scopes.
func (c *compiler) declare(spec *v1alpha1.PolicySpec) {
	c.families = c.resolveFamilies(c.policy.root.Child("ipFamilies"), spec.IPFamilies, families{rule.IPv4})
	c.declareTiers(c.name, spec)
	c.tiers = slices.SortedFunc(maps.Values(c.policy.tiers), compareTiers)
	for _, p := range c.platforms {
		c.declareNetworks(p.scope, p.prefix(), p.Networks)
		c.declareServices(p.scope, p.Services)
	}
	c.declareNetworks(c.policy, "", spec.Networks)
	c.declareServices(c.policy, spec.Services)
	c.share()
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
			s.rules = c.mergeByExpiry(s, s.grants, t.unmerged)
		}
		if c.exhausted {
			return
		}
		c.writeEntries(t)
		c.checkSize(t)
	}
	c.reportConflicts()
}
