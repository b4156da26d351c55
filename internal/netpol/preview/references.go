package preview

import (
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/policy"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

// other returns the policy that a reference names, if it came with this one.
func (p *planner) other(ref neutron.TierReference) *policy.Model {
	if i := slices.IndexFunc(p.policy.Others, func(m *policy.Model) bool { return m.Ref(ref.Tier) == ref }); i >= 0 {
		return p.policy.Others[i]
	}
	return nil
}

// knows reports whether a remote is a tier of a policy that came with this one.
func (p *planner) knows(r rule.Remote) bool {
	name, ok := r.TierRef()
	return ok && slices.ContainsFunc(p.policy.Others, func(m *policy.Model) bool { return strings.HasPrefix(name, m.Ref("").String()) })
}

// resolveTier returns the rules for a tierRef as the provider will have them, as far as that can be told.
func (p *planner) resolveTier(ref neutron.TierReference, rules []rule.Rule) []rule.Rule {
	if other := p.other(ref); other != nil && !other.Exports(ref.Tier, p.policy.Model) {
		return nil
	}
	if p.cloud == nil {
		return rules
	}
	var ids []string
	for id, g := range p.cloud.Groups {
		o := secgroup.OwnerOf(g.Tags)
		if _, name, _ := strings.Cut(o.Policy, "/"); name == ref.Policy && o.Tier == ref.Tier && (ref.Namespace == "" || o.Namespace == ref.Namespace) {
			ids = append(ids, id)
		}
	}
	for i := 0; len(ids) == 1 && i < len(rules); i++ {
		rules[i] = rules[i].WithRemote(rule.FromGroup(ids[0]))
	}
	return rules
}

// noteDependents names those who lose a tier: all that name it, or only those that still may not.
func (p *planner) noteDependents(tier, fate string, still func(namespace string) bool) {
	names := sets.New[string]()
	add := func(namespace, name string) {
		if still == nil || !still(namespace) {
			names.Insert(strings.TrimPrefix(namespace+"/"+name, "/"))
		}
	}
	ref := neutron.TierReference{Namespace: p.policy.Namespace, Policy: p.policy.Name, Tier: tier}
	known := map[string]bool{}
	for _, m := range p.policy.Others {
		other := m.Ref("")
		if known[other.Namespace+"/"+other.Policy] = true; m.Names(ref) {
			add(other.Namespace, other.Policy)
		}
	}
	// A policy that came with this one may already name another tier.
	addUnknown := func(namespace, name string) {
		if !known[namespace+"/"+name] {
			add(namespace, name)
		}
	}
	for _, d := range p.dependents {
		if d.Tier == tier && d.State == neutron.ReferenceResolved {
			addUnknown(d.Namespace, d.Name)
		}
	}
	// A rule in the cloud may name the group by its id, which needs no export.
	if g := p.found[tier]; g != nil && p.cloud != nil && still == nil {
		for _, user := range p.usersOf(g.ID) {
			if o := secgroup.OwnerOf(user.Tags); o.Policy != "" {
				addUnknown(o.Namespace, o.Policy[strings.Index(o.Policy, "/")+1:])
			} else {
				names.Insert("group " + user.String())
			}
		}
		if projects := p.cloud.Shares[g.ID]; len(projects) > 0 {
			say(&p.Effects, "Tier %s goes, and its group is shared with project %s, whose rules for it go too.", tier, strings.Join(sorted(projects), ", "))
		}
	}
	if len(names) > 0 {
		say(&p.Effects, "Tier %s %s, so these lose their traffic with it: %s. Have them change their references first.", tier, fate, strings.Join(sets.List(names), ", "))
	}
}

// usersOf returns the groups outside the policy that have a rule for one.
func (p *planner) usersOf(id string) []*secgroup.Group {
	return slices.DeleteFunc(slices.Collect(maps.Values(p.cloud.Groups)), func(g *secgroup.Group) bool {
		return p.isTier(g.ID) || !slices.ContainsFunc(g.Rules, func(r secgroup.Rule) bool { return r.Meaning.Spec().Remote == rule.FromGroup(id) })
	})
}

// noteWithdrawals names those that a tier is no longer exported to.
func (p *planner) noteWithdrawals(g policy.Group) {
	p.noteDependents(g.Tier, "is no longer exported to them", func(namespace string) bool { return g.ExportTo.Admits(p.policy.Namespace, namespace) })
}

// compareExpiries tells of the flows that are to end at another time, which changes no rule now.
func (p *planner) compareExpiries(old, next *v1alpha1.PolicySpec) {
	ends := func(f v1alpha1.Flow) string {
		if f.ExpiresAt == nil {
			return "never ends"
		}
		return "ends at " + f.ExpiresAt.UTC().Format(time.RFC3339)
	}
	for _, f := range next.Flows {
		switch i := slices.IndexFunc(old.Flows, func(o v1alpha1.Flow) bool { return o.Name == f.Name }); {
		case i >= 0 && ends(old.Flows[i]) != ends(f):
			say(&p.Effects, "Flow %s now %s. In the old policy it %s.", f.Name, ends(f), ends(old.Flows[i]))
		case i < 0 && f.ExpiresAt != nil:
			say(&p.Notes, "Flow %s %s.", f.Name, ends(f))
		}
	}
}
