package importer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/plan/ruleplan"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

const anywhere, metadata = "anywhere", "metadata"

// A draft is a policy on its way.
type draft struct {
	spec v1alpha1.PolicySpec
	// tiers are in the order of spec.Tiers.
	tiers []*tier
	byID  map[string]*tier
	// outside has the networks that stand for groups and address groups, by remote.
	outside map[rule.Remote]string
	// names are those of tiers and networks.
	names namer
	// remarks has the descriptions of each flow's rules.
	remarks map[v1alpha1.Name][]string
	notes   []string
}

// A tier is a group, and those of its rules that a policy can say.
type tier struct {
	name, id string
	// rules have their descriptions.
	rules map[rule.Rule]string
}

func newDraft(s Source, policy string) *draft {
	d := &draft{
		byID: map[string]*tier{}, outside: map[rule.Remote]string{}, remarks: map[v1alpha1.Name][]string{},
		names: namer{anywhere: true, metadata: true}, notes: slices.Clone(s.Notes),
	}
	groups := slices.SortedStableFunc(slices.Values(s.Groups), func(a, b Group) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID)) })
	for _, g := range groups {
		name := cmp.Or(strings.TrimPrefix(slug(g.Name), policy+"-"), "group")
		t := &tier{name: d.names.take(name), id: g.ID, rules: map[rule.Rule]string{}}
		d.tiers, d.byID[g.ID] = append(d.tiers, t), t
		d.spec.Tiers = append(d.spec.Tiers, d.admit(t, g))
	}
	for _, t := range d.tiers {
		for _, r := range t.sorted() {
			d.declare(r.Spec().Remote, s.Others)
		}
	}
	return d
}

// admit gives a tier its rules and returns its settings.
func (d *draft) admit(t *tier, g Group) v1alpha1.Tier {
	var notes []string
	notef := func(format string, args ...any) {
		notes = append(notes, fmt.Sprintf("group %q: ", cmp.Or(g.Name, g.ID))+fmt.Sprintf(format, args...))
	}
	spec := v1alpha1.Tier{Name: v1alpha1.Name(t.name), GroupName: g.Name, Description: g.Description, Import: &neutron.Import{ID: neutron.ID(g.ID)}}
	if g.IsDefault() || g.ID == "" { // Only so can a tier have the name that Neutron reserves.
		spec.GroupName, spec.Import = "", &neutron.Import{Name: g.Name}
	}
	for _, tag := range distinct(secgroup.UserTags(g.Tags)) {
		spec.Tags = append(spec.Tags, neutron.Tag(tag))
	}
	if g.Stateless {
		spec.Stateful, spec.ReplyRules = new(false), new(false)
	}
	if g.Incomplete {
		spec.UnmanagedRules = neutron.UnmanagedRulesReport
	}
	for _, doubt := range g.Doubts {
		notef("%s", doubt)
	}
	for _, r := range g.Rules {
		text, marker := ruleplan.SplitDescription(r.Description)
		if marker != "" {
			notef("this provider wrote some of its rules: let their policy or objects go before the takeover")
		}
		if why := inexpressible(r.Meaning); why != "" {
			notef("rule %s %s, so it is left out, and unmanagedRules: Report keeps it in Neutron", r.ID, why)
			spec.UnmanagedRules = neutron.UnmanagedRulesReport
			continue
		}
		if id, ok := r.Meaning.Spec().Remote.AddressGroup(); ok {
			notef("its rules for address group %s need addressGroupsEnforced on the provider config; without it, unmanagedRules: Report keeps them", id)
			spec.UnmanagedRules = neutron.UnmanagedRulesReport
		}
		t.rules[r.Meaning] = max(t.rules[r.Meaning], text)
	}
	d.notes = append(d.notes, distinct(notes)...)
	return spec
}

// inexpressible says why no flow stands for a rule, if none does.
func inexpressible(r rule.Rule) string {
	prefix, _ := r.Spec().Remote.Prefix()
	switch {
	case !r.IsValid():
		return "cannot be read"
	case r.Spec().Protocol == 0:
		return fmt.Sprintf("(%s) has protocol 0, which backends read differently", r)
	case r.Spec().Protocol.PortsIgnored() && r.Spec().Ports != rule.AllPorts():
		return fmt.Sprintf("(%s) has ports that OVN and Open vSwitch ignore, opening all of %s", r, r.Spec().Protocol)
	case prefix.Addr().Is4In6():
		return fmt.Sprintf("(%s) has an IPv4-mapped prefix, which matches no packet", r)
	}
	return ""
}

// declare makes a network of a remote that is neither addresses nor a tier.
func (d *draft) declare(r rule.Remote, others map[string]string) {
	if _, ok := r.Prefix(); ok || d.outside[r] != "" || d.tierOf(r) != nil {
		return
	}
	var n v1alpha1.Network
	if id, ok := r.Group(); ok {
		d.outside[r], n.GroupID = d.names.take(cmp.Or(slug(others[id]), slug(fmt.Sprintf("group-%.8s", id)))), neutron.ID(id)
	} else {
		id, _ := r.AddressGroup()
		d.outside[r], n.AddressGroupID = d.names.take(slug(fmt.Sprintf("addresses-%.8s", id))), neutron.ID(id)
	}
	n.Name = v1alpha1.Name(d.outside[r])
	d.spec.Networks = append(d.spec.Networks, n)
}

func (d *draft) tierOf(r rule.Remote) *tier {
	if id, ok := r.Group(); ok {
		return d.byID[id]
	}
	return nil
}

func (t *tier) has(r rule.Rule) bool {
	_, ok := t.rules[r]
	return ok
}

func (t *tier) sorted() []rule.Rule { return slices.SortedFunc(maps.Keys(t.rules), rule.Compare) }

// isOpen reports whether egress: Open says all of the tier's egress in some families.
func (t *tier) isOpen(in families) bool {
	for _, f := range in.list() {
		if !t.has(rule.OpenEgress(f)) {
			return false
		}
	}
	for r := range t.rules {
		if s := r.Spec(); s.Direction == rule.Egress && in.has(s.Family) && r != rule.OpenEgress(s.Family) {
			return false
		}
	}
	return true
}
