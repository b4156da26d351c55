package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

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

func (c *compiler) checkConfig(ref *v1alpha1.ProviderConfigReference, allowed []v1alpha1.ProviderConfigReference) {
	list := c.platform.root.Child("allowedProviderConfigs")
	if allowed != nil && len(allowed) == 0 {
		c.errorf(list, "the list is empty, so no policy could be applied: list a config, or leave the list out to allow all")
	}
	var names []string
	for i, a := range allowed {
		checkEnum(c, list.Index(i).Child("kind"), cmp.Or(a.Kind, `""`), neutron.ProviderConfigKind, neutron.ClusterProviderConfigKind)
		names = append(names, fmt.Sprintf("%s %q", a.Kind, a.Name))
	}
	if used := ProviderConfig(ref); len(allowed) > 0 && !slices.Contains(allowed, used) {
		c.errorf(c.policy.root.Child("providerConfigRef"), "the guardrails do not allow %s %q: use %s", used.Kind, used.Name, strings.Join(distinct(names), " or "))
	}
}

func (c *compiler) checkBudget(most *int32) {
	if most == nil || len(c.tiers) == 0 {
		return
	}
	if *most < 1 {
		c.errorf(c.platform.root.Child("maxRules"), "%d allows no policy: write 1 or more, or leave maxRules out", *most)
		return
	}
	total, hint := 0, ""
	for _, t := range c.tiers {
		if total += t.size; slices.ContainsFunc(t.group.Entries, Entry.Essential) {
			hint = "list fewer essentials, "
		}
	}
	if total > int(*most) {
		largest := slices.MaxFunc(c.tiers, func(a, b *tier) int { return cmp.Compare(a.size, b.size) })
		c.errorf(c.policy.root.Child("flows"), "the policy needs %d rules, %d of them in tier %q, and the guardrails allow %d: name fewer addresses and ports, %sor ask for a higher maxRules",
			total, largest.size, largest.group.Tier, *most, hint)
	}
}

// resolveBaseline returns the guardrails' flows, each with every tier at one end.
func (c *compiler) resolveBaseline(specs []v1alpha1.BaselineFlow, declared bool) []*flow {
	var flows []*flow
	seen := map[v1alpha1.Name]bool{}
	for i, spec := range specs {
		at, before := c.platform.root.Child("baseline").Index(i), c.errors
		c.checkName(at.Child("name"), spec.Name, seen)
		f := c.newFlow(at, baselinePrefix+string(spec.Name), spec.Action, spec.Priority)
		f.baseline = true

		how := reading{families: c.resolveFamilies(at.Child("ipFamilies"), spec.IPFamilies, c.familiesOf(f)), strict: true, deny: f.deny}
		switch {
		case (spec.From == nil) == (spec.To == nil):
			c.errorf(at, "%s needs exactly one of from and to, since every tier is at its other end", f)
		case spec.From != nil:
			f.ingress, f.to, f.from = true, &end{tiers: c.tiers}, c.resolveEnd(c.platform, at.Child("from"), f.String(), how, spec.From)
		default:
			f.egress, f.from, f.to = true, &end{tiers: c.tiers}, c.resolveEnd(c.platform, at.Child("to"), f.String(), how, spec.To)
		}
		services := c.resolveServices(c.platform, at.Child("services"), f.String(), spec.Services)
		if declared && !c.exhausted && c.errors == before {
			c.setServices(f, services)
			flows = append(flows, f)
		}
	}
	return flows
}
