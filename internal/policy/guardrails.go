package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"

	guardrailsv1 "github.com/provider-neutron/provider-neutron/apis/guardrails/v1alpha1"
	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
)

// ProviderConfig returns the config that a policy uses.
func ProviderConfig(ref *v1alpha1.ProviderConfigReference) v1alpha1.ProviderConfigReference {
	if ref == nil {
		return v1alpha1.ProviderConfigReference{Kind: neutron.ClusterProviderConfigKind, Name: "default"}
	}
	return *ref
}

// Guardrails are a ClusterGuardrails, or with no name the input of a Composition's step.
type Guardrails struct {
	Name string
	guardrailsv1.ClusterGuardrailsSpec
}

// FromInput returns the guardrails of a step's input, which may be nil.
func FromInput(input *v1alpha1.Guardrails) []Guardrails {
	if input == nil {
		return nil
	}
	return []Guardrails{{ClusterGuardrailsSpec: guardrailsv1.ClusterGuardrailsSpec{GuardrailsSpec: input.GuardrailsSpec}}}
}

// GuardrailsPath starts the path of each finding about any guardrails.
const GuardrailsPath = "guardrails"

// Path starts that of each finding about these guardrails.
func (g Guardrails) Path() *field.Path {
	if g.Name == "" {
		return field.NewPath(GuardrailsPath)
	}
	return field.NewPath(GuardrailsPath).Key(g.Name).Child("spec")
}

// prefix starts the names of their flows and networks.
func (g Guardrails) prefix() string {
	if g.Name == "" {
		return baselinePrefix
	}
	return baselinePrefix + g.Name + "."
}

// qualify returns the name by which messages know one of their limits or blocks.
func (g Guardrails) qualify(name v1alpha1.Name) string {
	return strings.TrimPrefix(g.Name+"/"+string(name), "/")
}

// subject names them in a sentence.
func (g Guardrails) subject() string {
	if g.Name == "" {
		return "the guardrails"
	}
	return guardrailsv1.Kind + " " + g.Name
}

// IsBaseline reports whether the name of a flow, of an entry or of a rule's marker is a baseline's.
func IsBaseline(name string) bool { return strings.HasPrefix(name, baselinePrefix) }

// Wrote reports whether the name of a flow or of an entry is that of one of their baseline's.
func (g Guardrails) Wrote(name string) bool {
	return slices.ContainsFunc(g.Baseline, func(f v1alpha1.BaselineFlow) bool {
		rest, ok := strings.CutPrefix(name, g.prefix()+string(f.Name))
		return ok && (rest == "" || rest[0] == '.' || rest[0] == '_')
	})
}

// A platform is some guardrails, and what their names stand for.
type platform struct {
	*scope
	Guardrails
}

// denies reports whether some baseline has a Deny.
func (e Env) denies() bool {
	return slices.ContainsFunc(e.Guardrails, func(g Guardrails) bool {
		return slices.ContainsFunc(g.Baseline, func(f v1alpha1.BaselineFlow) bool { return f.Action == v1alpha1.ActionDeny })
	})
}

func (e Env) hasBaseline() bool {
	return slices.ContainsFunc(e.Guardrails, func(g Guardrails) bool { return len(g.Baseline) > 0 })
}

// digests returns those of the ClusterGuardrails, by name.
func (e Env) digests() (digests map[string]string) {
	for _, g := range e.Guardrails {
		if digest := g.Digest(); g.Name != "" && digest != "" {
			digests = labels.Merge(digests, map[string]string{g.Name: digest})
		}
	}
	return digests
}

// maxRestrictions bounds a status.
const maxRestrictions = 50

func (c *compiler) restrict(reason v1alpha1.RestrictionReason, format string, args ...any) {
	if len(c.restrictions) >= maxRestrictions {
		return
	}
	if r := (v1alpha1.Restriction{Reason: reason, Message: fmt.Sprintf(format, args...)}); !slices.Contains(c.restrictions, r) {
		c.restrictions = append(c.restrictions, r)
	}
}

// breaks reports a guardrail that some tiers break. If they are only observed, refusing the
// policy would close nothing, and would keep anyone from importing what there is to mend.
func (c *compiler) breaks(tiers []*tier, at *field.Path, format string, args ...any) {
	if slices.ContainsFunc(tiers, func(t *tier) bool { return !t.observed() }) {
		c.errorf(at, format, args...)
		return
	}
	c.restrict(v1alpha1.RestrictionBroken, format, args...)
}

// checkGuardrails holds the written rules against them.
func (c *compiler) checkGuardrails(spec *v1alpha1.PolicySpec, a *Attachment, baseline []*flow) {
	for _, p := range c.platforms {
		c.checkConfig(p, spec.ProviderConfigRef)
		c.checkMode(p, a)
	}
	c.checkExposure()
	for _, p := range c.platforms {
		c.checkBudget(p)
	}
	c.reportBaseline(baseline)
}

func (c *compiler) checkConfig(p platform, ref *v1alpha1.ProviderConfigReference) {
	list, allowed := p.root.Child("allowedProviderConfigs"), p.AllowedProviderConfigs
	if allowed != nil && len(allowed) == 0 {
		c.errorf(list, "the list is empty, so no policy could be applied: list a config, or leave the list out to allow all")
	}
	var names []string
	for i, a := range allowed {
		checkEnum(c, list.Index(i).Child("kind"), cmp.Or(a.Kind, `""`), neutron.ProviderConfigKind, neutron.ClusterProviderConfigKind)
		names = append(names, fmt.Sprintf("%s %q", a.Kind, a.Name))
	}
	if used := ProviderConfig(ref); len(allowed) > 0 && !slices.Contains(allowed, used) {
		c.breaks(c.tiers, c.policy.root.Child("providerConfigRef"), "%s do not allow %s %q: use %s", p.subject(), used.Kind, used.Name, strings.Join(distinct(names), " or "))
	}
}

func (c *compiler) checkMode(p platform, a *Attachment) {
	list := p.root.Child("attachmentModes")
	checkCount(c, list, p.AttachmentModes, MaxItems)
	var names []string
	for i, mode := range p.AttachmentModes {
		checkEnum(c, list.Index(i), cmp.Or(mode, `""`), neutron.ReplaceDefault, neutron.Exclusive, neutron.Additive)
		names = append(names, string(mode))
	}
	if len(names) > 0 && len(a.Targets) > 0 && !slices.Contains(p.AttachmentModes, a.Mode) {
		c.breaks([]*tier{c.policy.tiers[a.Targets[0].Tier]}, c.policy.root.Child("attachmentMode"), "%s do not allow %s: write %s", p.subject(), a.Mode, strings.Join(distinct(names), " or "))
	}
}

func (c *compiler) checkBudget(p platform) {
	most := p.MaxRules
	if most == nil || len(c.tiers) == 0 {
		return
	}
	if *most < 1 {
		c.errorf(p.root.Child("maxRules"), "%d allows no policy: write 1 or more, or leave maxRules out", *most)
		return
	}
	total, hint := 0, ""
	for _, t := range c.tiers {
		if total += t.size; slices.ContainsFunc(t.group.Entries, Entry.Essential) {
			hint = "list fewer essentials, "
		}
		for _, e := range t.group.Expired {
			total -= e.size()
		}
	}
	if total > int(*most) {
		largest := slices.MaxFunc(c.tiers, func(a, b *tier) int { return cmp.Compare(a.size, b.size) })
		c.breaks(c.tiers, c.policy.root.Child("flows"), "the policy needs %d rules, %d of them in tier %q, and %s allow %d: name fewer addresses and ports, %sor ask for a higher maxRules",
			total, largest.size, largest.group.Tier, p.subject(), *most, hint)
	}
}
