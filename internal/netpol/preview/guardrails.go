package preview

import (
	"slices"
	"strings"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/plan/ruleplan"
	"github.com/provider-neutron/provider-neutron/internal/policy"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// spellOutRemainders returns a group with a rule for each prefix of the address groups that the provider
// made for blocks, which is how a policy is compiled. Those are the ones that the policy does not name.
func (p *planner) spellOutRemainders(g *secgroup.Group) *secgroup.Group {
	if p.cloud == nil || !p.policy.LeftOut && len(p.policy.Model.Env().Blocks()) == 0 {
		return g
	}
	spelt := *g
	spelt.Rules = nil
	for i, f := range foundIn(g) {
		id, ok := f.Rule.Spec().Remote.AddressGroup()
		if !ok || f.Marker == "" || f.Marker.OfObject() || p.cloud.AddressGroups[id] == nil || policy.IsBaseline(string(f.Marker)) && p.policy.LeftOut ||
			slices.ContainsFunc(p.policy.Spec.Networks, func(n v1alpha1.Network) bool { return strings.EqualFold(string(n.AddressGroupID), id) }) {
			spelt.Rules = append(spelt.Rules, g.Rules[i])
			continue
		}
		say(&p.Notes, "The provider keeps what blocks leave of a prefix in an address group. Steps and quota are counted as if each piece were a rule.")
		for _, prefix := range p.cloud.AddressGroups[id] {
			piece := g.Rules[i]
			if piece.Meaning = f.Rule.WithRemote(rule.FromPrefix(prefix)); rule.FamilyOf(prefix) == f.Rule.Spec().Family {
				spelt.Rules = append(spelt.Rules, piece)
			}
		}
	}
	return &spelt
}

// assumeGuardrails keeps guardrails that were left out from looking like changes. It returns the found rules
// without a baseline's, and has the entries want what is left of a rule in the place of that rule.
func (p *planner) assumeGuardrails(tier string, entries []ruleplan.Entry, found []ruleplan.Found) []ruleplan.Found {
	isBaseline := func(f ruleplan.Found) bool { return policy.IsBaseline(string(f.Marker)) }
	switch {
	case p.cloud == nil:
		return found
	case !p.policy.LeftOut && len(p.policy.Model.Env().Guardrails) == 0 && slices.ContainsFunc(found, isBaseline):
		say(&p.Notes, "Guardrails were left out, though the groups have rules of a baseline. Pass them with --guardrails, as from kubectl get clusterguardrails -o yaml.")
	case !p.policy.LeftOut:
		return found
	}
	wanted, has := map[rule.Rule]bool{}, map[rule.Rule]bool{}
	for _, e := range entries {
		for _, r := range e.Rules {
			wanted[r] = true
		}
	}
	for _, f := range found {
		has[f.Rule] = true
	}
	for i := 0; len(p.policy.Status.Restrictions) > 0 && i < len(entries); i++ {
		var rules []rule.Rule
		for _, r := range entries[i].Rules {
			before := len(rules)
			for _, f := range found {
				if !has[r] && !wanted[f.Rule] && f.Marker != "" && !f.Marker.OfObject() && !isBaseline(f) && within(f.Rule, r) {
					rules = append(rules, f.Rule)
				}
			}
			if len(rules) == before {
				rules = append(rules, r)
			} else {
				say(&p.Unknown, "Guardrails restrict tier %s, so its rules that allow less than the policy are taken to be right.", tier)
			}
		}
		entries[i].Rules = rules
	}
	return slices.DeleteFunc(found, func(f ruleplan.Found) bool { return isBaseline(f) && !wanted[f.Rule] })
}

// within reports whether one rule allows only what another does.
func within(part, whole rule.Rule) bool {
	a, b := part.Spec(), whole.Spec()
	inner, isPrefix := a.Remote.Prefix()
	outer, _ := b.Remote.Prefix()
	return a.Direction == b.Direction && a.Family == b.Family && traffic.SpanOf(whole).Contains(traffic.SpanOf(part)) &&
		(a.Remote == b.Remote || isPrefix && outer.Bits() <= inner.Bits() && outer.Contains(inner.Addr()))
}
