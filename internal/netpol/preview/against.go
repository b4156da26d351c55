package preview

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/plan"
	"github.com/provider-neutron/provider-neutron/internal/plan/ruleplan"
	"github.com/provider-neutron/provider-neutron/internal/policy"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
)

// Against compares a policy with a cloud.
func Against(cloud *Cloud, next *Policy) (Report, error) {
	p, err := planAgainst(cloud, next)
	if err != nil {
		return Report{}, err
	}
	p.compareTraffic(newSymbols(next))
	return p.Report, nil
}

// planAgainst works out the steps.
func planAgainst(cloud *Cloud, next *Policy) (*planner, error) {
	p, err := locate(cloud, next)
	if err != nil {
		return nil, err
	}
	deletes := next.Spec.ManagementPolicies == nil || plan.Allows(xpv2.ManagementPolicies(next.Spec.ManagementPolicies), xpv2.ManagementActionDelete)
	if deletes && len(next.Status.Tiers) == 0 {
		p.findRemoved()
	}
	p.noteUnmanaged(next.Groups)
	listed := map[string]bool{}
	for _, t := range next.Status.Tiers {
		listed[t.Name] = t.Rules > 0
	}
	for _, g := range next.Groups {
		if err := p.converge(g, history{adopted: g.Import != nil, listed: listed[g.Tier]}); err != nil {
			return nil, err
		}
		p.compareLogs(g)
		p.noteWithdrawals(g)
	}
	p.portSteps(next)
	is := byTier(next.Groups)
	for _, tier := range slices.Sorted(maps.Keys(p.found)) {
		if _, stays := is[tier]; !stays {
			p.remove(tier, deletes)
			say(&p.Unknown, "Whether the group of tier %s is deleted is up to that tier, which is planned as if it had the policy's managementPolicies. To be sure, plan from the old file.", tier)
		}
	}
	return p, nil
}

// locate finds each tier's group.
func locate(cloud *Cloud, next *Policy) (*planner, error) {
	p := newPlanner(next)
	p.cloud = cloud
	recorded := map[string]string{}
	for _, t := range next.Status.Tiers {
		recorded[t.Name] = t.GroupID
		if g := cloud.group(t.GroupID); g != nil {
			p.found[t.Name] = g
			p.identify(t.Name, g.ID)
		}
	}
	for _, want := range next.Groups {
		g, err := p.find(want, recorded[want.Tier], len(recorded) > 0)
		switch {
		case err != nil:
			return nil, fmt.Errorf("tier %q: %w", want.Tier, err)
		case g == nil:
			p.identify(want.Tier, unresolvedTier+want.Tier)
		case p.tiers[g.ID] != "" && p.tiers[g.ID] != want.Tier:
			return nil, fmt.Errorf("tiers %q and %q both come to group %s, which can serve only one: remove a tier, or import another group", p.tiers[g.ID], want.Tier, g.ID)
		default:
			p.found[want.Tier] = g
			p.identify(want.Tier, g.ID)
		}
	}
	return p, nil
}

// findRemoved finds by their owner tags the groups of the tiers that a file no longer has.
func (p *planner) findRemoved() {
	for _, g := range p.cloud.matching(neutron.Import{}) {
		tier := secgroup.OwnerOf(g.Tags).Tier
		if own := p.cloud.ownedBy(p.owner, tier); p.ids[tier] == "" && !p.isTier(g.ID) && len(own) == 1 && own[0] == g {
			p.found[tier] = g
			p.identify(tier, g.ID)
		}
	}
}

// find returns nil for a tier whose group the provider would create. Its id is
// that of the policy's status, if there is one.
func (p *planner) find(want policy.Group, id string, hasStatus bool) (*secgroup.Group, error) {
	g, own := p.cloud.group(id), p.cloud.ownedBy(p.owner, want.Tier)
	if want.Import != nil {
		return p.findImport(want.Import, g, own)
	}
	if g != nil {
		return g, nil
	}
	if id != "" {
		say(&p.Notes, "The status gives tier %s the group %s, which this project does not have. If this is the right cloud, the provider makes another.", want.Tier, id)
	}
	if len(own) > 1 {
		return nil, fmt.Errorf("%d namespaces or clusters have a group for it: %s: plan from the output of kubectl get -o yaml, whose status has the id", len(own), idsOf(own))
	} else if len(own) == 1 {
		return own[0], nil
	}
	namesakes := p.cloud.matching(neutron.Import{Name: want.Name})
	switch {
	case len(namesakes) == 0:
		return nil, nil //nolint:nilnil // No group is an answer.
	case hasStatus:
	case len(namesakes) > 1:
		return nil, fmt.Errorf("%d groups are named %q: %s: plan from the output of kubectl get -o yaml, whose status has the id, or set import.id",
			len(namesakes), want.Name, idsOf(namesakes))
	case secgroup.OwnerOf(namesakes[0].Tags).Policy == "" && madeByProvider(namesakes[0], want):
		return namesakes[0], nil
	}
	say(&p.Notes, "The provider adopts no group by its name, so tier %s gets a second %q beside %s. To adopt that one, set the tier's import.id.",
		want.Tier, want.Name, idsOf(namesakes))
	return nil, nil //nolint:nilnil // No group is an answer.
}

func (p *planner) findImport(i *neutron.Import, has *secgroup.Group, own []*secgroup.Group) (*secgroup.Group, error) {
	found := p.cloud.matching(*i)
	switch {
	// The provider may have changed the name or the tags by which it found the group.
	case has != nil && (i.ID == "" || string(i.ID) == has.ID):
		return has, nil
	case has != nil:
		return nil, fmt.Errorf("it already has group %s, and cannot change to another: leave import out, or import under a new tier name", has.ID)
	case len(found) == 0 && i.ID == "" && len(own) == 1:
		return own[0], nil
	case len(found) == 0:
		return nil, fmt.Errorf("no group has %s, case included: correct import, or remove it to create a new group", importText(i))
	case len(found) > 1:
		return nil, fmt.Errorf("import matches %d groups: %s: import one by its id", len(found), idsOf(found))
	}
	return found[0], nil
}

func idsOf(groups []*secgroup.Group) string {
	return textfmt.Each(groups, func(g *secgroup.Group) string { return g.ID })
}

// madeByProvider is for a group with no owner tags. It reports whether that has a rule with the marker of an entry, or
// else just what the provider leaves of a tier that needs no such rule.
func madeByProvider(g *secgroup.Group, want policy.Group) bool {
	if hasEntries(g) {
		return true
	}
	rules, err := want.Rules()
	defaults := defaultRules()
	return err == nil && g.Description == want.Description && len(rules) == len(g.Rules) && !slices.ContainsFunc(foundIn(g), func(f ruleplan.Found) bool {
		return !slices.Contains(rules, f.Rule) || !slices.Contains(defaults, f.Rule)
	})
}

func (p *planner) compareLogs(want policy.Group) {
	if err := p.cloud.LogsErr; err != nil && want.Logging != "" {
		say(&p.Unknown, "Cannot tell whether tier %s has its log: %v.", want.Tier, strings.TrimSuffix(err.Error(), "."))
		return
	}
	var has Log
	for _, l := range p.cloud.Logs {
		// The provider names a log after its group, or its tier.
		if g := p.found[want.Tier]; g != nil && l.GroupID == g.ID && (l.Name == g.Name || l.Name == want.Name) && (has.ID == "" || strings.EqualFold(string(l.Event), string(want.Logging))) {
			has = l
		}
	}
	p.logSteps(want.Tier, has.ID, has.Event, want.Logging)
}
