package preview

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/plan"
	"github.com/provider-neutron/provider-neutron/internal/plan/ruleplan"
	"github.com/provider-neutron/provider-neutron/internal/policy"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
)

// Between compares two versions of a policy, and takes the old one to be wholly in
// place. Nil is a policy that does not exist; one of the two must.
func Between(old, next *Policy) (Report, error) {
	p := newPlanner(cmp.Or(next, old))
	if old != nil && next != nil {
		p.compareHomes(old, next)
		p.dependents = slices.Concat(old.Status.Dependents, next.Status.Dependents)
		if old.LeftOut && !next.LeftOut {
			p.Notes = append(p.Notes, old.Notes[0])
		}
	}
	none := &Policy{Spec: &v1alpha1.PolicySpec{}}
	old, next = cmp.Or(old, none), cmp.Or(next, none)
	for _, g := range slices.Concat(old.Groups, next.Groups) {
		p.identify(g.Tier, unresolvedTier+g.Tier)
	}
	// The old groups are as the old policies made them.
	planned := p.policy
	p.policy = old
	for _, g := range old.Groups {
		if err := p.assumeGroup(g); err != nil {
			return Report{}, err
		}
	}
	p.policy = planned
	p.compareExpiries(old.Spec, next.Spec)
	p.noteUnmanaged(next.Groups)

	was, is := byTier(old.Groups), byTier(next.Groups)
	for _, g := range next.Groups {
		before, existed := was[g.Tier]
		if existed {
			p.compareSettings(before, g)
		} else if g.Import != nil {
			p.adoptUnseen(g, old.Groups)
		}
		if err := p.converge(g, history{adopted: before.Import != nil || !existed && g.Import != nil, listed: len(before.Entries) > 0}); err != nil {
			return Report{}, err
		}
		p.logSteps(g.Tier, "", before.Logging, g.Logging)
	}
	p.compareSubnetServers(old, next)
	renamed := p.renames(old, next)
	p.compareAttachments(old, next, renamed)
	for _, g := range old.Groups {
		if _, stays := is[g.Tier]; !stays {
			p.removeOld(g)
		}
	}
	// The hosts of a renamed tier are the same, so they are compared with themselves.
	for from, to := range renamed {
		p.before[to], p.tiers[p.ids[from]] = p.before[from], to
		delete(p.before, from)
		delete(p.after, from)
	}
	p.compareTraffic(newSymbols(next, old))
	return p.Report, nil
}

// removeOld plans the end of a tier that only the old version has.
func (p *planner) removeOld(g policy.Group) {
	deletes := plan.Allows(g.ManagementPolicies, xpv2.ManagementActionDelete)
	if deletes {
		p.logSteps(g.Tier, "", g.Logging, "")
	}
	if p.remove(g.Tier, deletes) && KeepsOthers(g) {
		say(&p.Unknown, "The group of tier %s may have rules that the policy does not list. They go with it, and so does their traffic.", g.Tier)
	}
}

func byTier(groups []policy.Group) map[string]policy.Group {
	out := map[string]policy.Group{}
	for _, g := range groups {
		out[g.Tier] = g
	}
	return out
}

// assumeGroup makes up the group that the provider has made of a tier.
func (p *planner) assumeGroup(g policy.Group) error {
	entries, err := p.expand(g)
	made := &secgroup.Group{ID: p.ids[g.Tier], Name: GroupName(g), Description: g.Description, Tags: sorted(g.Tags), Stateless: g.Stateless}
	for _, w := range ruleplan.Make(ruleplan.State{Actor: ruleplan.Owner{Entries: entries}}).Add {
		made.Rules = append(made.Rules, secgroup.Rule{ID: fmt.Sprint(unresolvedRule, len(made.Rules)), Meaning: w.Rule, Description: w.Entry.Marker.Describe(w.Entry.Description)})
	}
	p.found[g.Tier] = made
	p.rules.used += len(made.Rules)
	return err
}

// adoptUnseen plans as if an imported group were empty.
func (p *planner) adoptUnseen(g policy.Group, old []policy.Group) {
	p.found[g.Tier] = &secgroup.Group{ID: p.ids[g.Tier], Name: GroupName(g), Stateless: g.Stateless}
	p.step(AdoptGroup, g.Tier, "", "adopt the group with %s", importText(g.Import))
	say(&p.Unknown, "Tier %s imports a group, which is planned as if it were empty. To see what it has and would lose, plan against the cloud.", g.Tier)
	for _, o := range old {
		if reflect.DeepEqual(o.Import, g.Import) && plan.Allows(o.ManagementPolicies, xpv2.ManagementActionDelete) {
			say(&p.Effects, "Tier %s imports the group of tier %s, whose removal deletes it. First apply managementPolicies without Delete to tier %[2]s.", g.Tier, o.Tier)
		}
	}
}

func importText(i *neutron.Import) string {
	var parts []string
	if i.ID != "" {
		parts = append(parts, "id "+string(i.ID))
	}
	if i.Name != "" {
		parts = append(parts, fmt.Sprintf("name %q", i.Name))
	}
	if len(i.Tags) > 0 {
		parts = append(parts, fmt.Sprintf("tags %q", i.Tags))
	}
	return strings.Join(parts, " and ")
}

func (p *planner) compareHomes(old, next *Policy) {
	if old.Kind != next.Kind {
		say(&p.Unknown, "A %s is another object than a %s, and gets new groups unless its tiers import the old ones. This plan takes the groups to be the same.", next.Kind, old.Kind)
	}
	// Crossplane fills in the Composition, so a file that names none is no change to what kubectl prints.
	if next.Composition != "" && next.Composition != old.Composition {
		say(&p.Unknown, "The policy now names Composition %q, whose guardrails may add or take away traffic. This plan takes them to be the same as before.", next.Composition)
	}
	if from, to := policy.ProviderConfig(old.Spec.ProviderConfigRef), policy.ProviderConfig(next.Spec.ProviderConfigRef); from != to {
		say(&p.Unknown, "The policy moves from %s %q to %s %q. This plan takes both to be for the same project.", from.Kind, from.Name, to.Kind, to.Name)
	}
}

func (p *planner) compareSettings(old, next policy.Group) {
	set := func(field, from, to string) {
		if from != to {
			p.step(Configure, next.Tier, "", "change %s from %s to %s", field, from, to)
		}
	}
	from, to := cmp.Or(old.UnmanagedRules, neutron.UnmanagedRulesDelete), cmp.Or(next.UnmanagedRules, neutron.UnmanagedRulesDelete)
	set("managementPolicies", fmt.Sprint(old.ManagementPolicies), fmt.Sprint(next.ManagementPolicies))
	set("unmanagedRules", string(from), string(to))
	set("updateStrategy", string(cmp.Or(old.UpdateStrategy, neutron.MakeBeforeBreak)), string(cmp.Or(next.UpdateStrategy, neutron.MakeBeforeBreak)))

	if !slices.Equal(old.ExportTo, next.ExportTo) {
		set("exportTo", fmt.Sprint(old.ExportTo), fmt.Sprint(next.ExportTo))
		p.noteWithdrawals(next)
	}
	if !plan.Allows(old.ManagementPolicies, xpv2.ManagementActionUpdate) && plan.Allows(next.ManagementPolicies, xpv2.ManagementActionUpdate) ||
		KeepsOthers(old) && !KeepsOthers(next) {
		say(&p.Unknown, "The provider takes full charge of tier %s, whose group may differ from the old policy. To see what that changes, plan against the cloud.", next.Tier)
	}
	if next.Import != nil && !reflect.DeepEqual(old.Import, next.Import) {
		say(&p.Unknown, "Tier %s has a group already. Unless that has %s, the policy is refused.", next.Tier, importText(next.Import))
	}
}

// KeepsOthers reports whether a tier's group keeps rules that the policy does not list.
// One that is adopted does so too while its tier says nothing of rules.
func KeepsOthers(g policy.Group) bool {
	return g.UnmanagedRules == neutron.UnmanagedRulesReport || g.Import != nil && len(g.Entries) == 0 && g.UnmanagedRules == ""
}

// GroupName returns a group's name in Neutron. The compiler gives the default group none.
func GroupName(g policy.Group) string { return cmp.Or(g.Name, secgroup.DefaultName) }
