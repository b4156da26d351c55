package preview

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/plan/ruleplan"
	"github.com/provider-neutron/provider-neutron/internal/policy"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
)

// A history is what the provider remembers of a group.
type history struct {
	// adopted is false for a group that it created.
	adopted bool
	// listed is whether the tier has had rules.
	listed bool
}

// converge adds the steps that bring one tier's group to what the policy wants.
func (p *planner) converge(want policy.Group, h history) error {
	entries, err := p.expand(want)
	if err != nil {
		return err
	}
	handsOff := h.adopted && len(entries) == 0 && want.UnmanagedRules == ""
	state := ruleplan.State{
		Actor:       ruleplan.Owner{Entries: entries, IgnoresMarkers: handsOff && !h.listed, AddressGroupsEnforced: true},
		Prune:       want.UnmanagedRules != neutron.UnmanagedRulesReport && !handsOff,
		RevokeFirst: want.UpdateStrategy == neutron.RevokeFirst,
	}
	g, existing := p.found[want.Tier], 0
	if g != nil {
		g = p.spellOutRemainders(g)
		p.before[want.Tier], existing = g.Rules, len(g.Rules)
	} else {
		g = p.create(want, &state.Actor.Record)
	}
	state.Found = foundIn(g)
	for i := 0; p.cloud != nil && i < len(entries); i++ {
		p.assumeRules(want.Tier, &entries[i], state.Found)
	}
	state.Found = p.assumeGuardrails(want.Tier, entries, state.Found)
	for _, f := range state.Found {
		// Only the rule objects of the group's own namespace have a say in it.
		if f.Marker.OfObject() && p.Namespace != "" && !inNamespace(f.Marker, p.Namespace) {
			state.GraceOver.Add(f.ID)
		}
	}

	// A group turns stateful before its rules change, and stateless after.
	if g.Stateless && !want.Stateless {
		state.StillStateless = !p.setStateful(want, g)
	}
	made := ruleplan.Make(state)
	p.ruleSteps(want.Tier, g, made)
	p.attributeSteps(want, g)
	if want.Stateless && !made.Empty() {
		say(&p.Notes, "Tier %s is stateless. Its rules for replies let new connections through too, so they count as traffic.", want.Tier)
	}

	afterAdding := len(g.Rules) - len(made.Before) + len(made.Add) - existing
	p.rules.add(max(len(g.Rules)-existing, afterAdding), afterAdding-len(made.After))
	return nil
}

func inNamespace(m ruleplan.Marker, namespace string) bool {
	// A long marker keeps only the start of its namespace.
	start, name, _ := strings.Cut(string(m), "/")
	return start == namespace || strings.Contains(name, "~") && strings.HasPrefix(namespace, start)
}

// create returns a new group, with the rules that Neutron gives one by default.
func (p *planner) create(want policy.Group, record *ruleplan.Record) *secgroup.Group {
	g := &secgroup.Group{ID: p.ids[want.Tier], Name: want.Name, Stateless: want.Stateless}
	rules, start := defaultRules(), "Neutron's open egress"
	if c := p.cloud; c != nil && c.Template != nil && !sets.New(c.Template...).Equal(sets.New(rules...)) {
		rules, start = c.Template, textfmt.Count(len(c.Template), "rule")+" from the cloud's template"
	}
	for i, r := range rules {
		if s := r.Spec(); s.Remote == rule.FromGroup("PARENT") { // A template's word for the group itself.
			s.Remote = rule.FromGroup(g.ID)
			r, _ = rule.New(s)
		}
		g.Rules = append(g.Rules, secgroup.Rule{ID: fmt.Sprint(unresolvedRule, i), Meaning: r})
		record.Defaults.Add(g.Rules[i].ID)
	}
	kind := "group"
	if want.Stateless {
		kind = "stateless group"
	}
	p.step(CreateGroup, want.Tier, "", "create %s %q, which starts with %s", kind, g.Name, start)
	p.groups.add(1, 1)
	return g
}

func defaultRules() []rule.Rule {
	return []rule.Rule{rule.OpenEgress(rule.IPv4), rule.OpenEgress(rule.IPv6)}
}

func (p *planner) ruleSteps(tier string, g *secgroup.Group, made ruleplan.Plan) {
	gone := map[string]bool{}
	revoke := func(rules []ruleplan.Found) {
		for _, f := range rules {
			gone[f.ID] = true
			p.ruleStep(RevokeRule, tier, f.ID, f.Rule, "revoke", "")
			p.doubt(tier, f.Rule)
		}
	}
	revoke(made.Before)
	for _, w := range made.Add {
		p.after[tier] = append(p.after[tier], secgroup.Rule{Meaning: w.Rule})
		p.ruleStep(AddRule, tier, "", w.Rule, "add", w.Entry.Description)
		p.doubt(tier, w.Rule)
		if _, ok := w.Rule.Spec().Remote.AddressGroup(); ok {
			say(&p.Notes, "The provider refuses a rule with an address group, unless its config has addressGroupsEnforced: true.")
		}
	}
	revoke(made.After)
	for _, h := range made.Held {
		p.ruleStep(HoldRule, tier, h.Found.ID, h.Found.Rule, "keep", "it may carry replies until the group is stateful")
	}
	for _, f := range g.Rules {
		if !gone[f.ID] {
			p.after[tier] = append(p.after[tier], f)
		}
	}
	p.noteKept(tier, made, gone)
}

// doubt says what is not known of a rule that comes or goes.
func (p *planner) doubt(tier string, r rule.Rule) {
	switch name := r.Spec().Remote; {
	case !r.IsValid() || r.Spec().Protocol == 0:
		say(&p.Unknown, "Tier %s loses a rule whose meaning cannot be told, or depends on the cloud's backend.", tier)
	case name.Unresolved() && p.cloud == nil && !p.knows(name):
		say(&p.Unknown, "Only the provider can resolve %s: other rules of tier %s may cover it, and it may take more rules or fewer.", name, tier)
	}
}

// noteKept tells of the rules that the policy does not want, and that stay.
func (p *planner) noteKept(tier string, made ruleplan.Plan, gone map[string]bool) {
	var objects []string
	others := 0
	for _, f := range made.Unmanaged {
		switch {
		case gone[f.ID] || slices.ContainsFunc(made.Held, func(h ruleplan.Hold) bool { return h.Found.ID == f.ID }):
		case f.Marker.OfObject():
			objects = append(objects, string(f.Marker))
		default:
			others++
		}
	}
	if slices.Sort(objects); len(objects) > 0 {
		say(&p.Notes, "Tier %s keeps %s of SecurityGroupRule objects, for as long as those exist: %s.", tier, textfmt.Count(len(objects), "rule"), textfmt.Summarize(slices.Compact(objects)))
	}
	if others > 0 {
		say(&p.Notes, "Tier %s keeps %s that the policy does not list, except any that an earlier version listed. With unmanagedRules: Delete none would stay.", tier, textfmt.Count(others, "rule"))
	}
}

func (p *planner) attributeSteps(want policy.Group, g *secgroup.Group) {
	if tags := sorted(want.Tags); !slices.Equal(tags, sorted(secgroup.UserTags(g.Tags))) {
		p.step(UpdateGroup, want.Tier, g.ID, "set tags to %q", tags)
	}
	var texts []string
	if want.Name != g.Name && want.Name != "" && !want.KeepsName && g.Name != secgroup.DefaultName {
		texts = append(texts, fmt.Sprintf("name to %q", want.Name))
	}
	if want.Description != g.Description {
		texts = append(texts, fmt.Sprintf("description to %q", want.Description))
	}
	if len(texts) > 0 {
		p.step(UpdateGroup, want.Tier, g.ID, "set %s", strings.Join(texts, " and "))
	}
	if want.Stateless && !g.Stateless {
		p.setStateful(want, g)
	}
}

func sorted[T ~string](list []T) []string {
	out := make([]string, len(list))
	for i, item := range list {
		out[i] = string(item)
	}
	slices.Sort(out)
	return out
}

// setStateful reports whether Neutron can be expected to accept the change.
func (p *planner) setStateful(want policy.Group, g *secgroup.Group) bool {
	p.step(UpdateGroup, want.Tier, g.ID, "set stateful to %t", !want.Stateless)
	effect := "stateful: replies pass with no rule of their own"
	if want.Stateless {
		effect = "stateless: replies pass only by its rules, and those let new connections through too"
	}
	ports := len(p.cloud.carriers(g.ID))
	switch {
	case ports > 0:
		effect += ". Neutron will refuse that until the group is off its " + textfmt.Count(ports, "port")
	case p.cloud == nil:
		effect += ". Neutron refuses that while a port has the group"
	}
	say(&p.Effects, "Tier %s turns %s.", want.Tier, effect)
	return ports == 0
}

// remove adds the step for a tier that has left the policy, and reports whether its group goes.
func (p *planner) remove(tier string, deletes bool) bool {
	g := p.found[tier]
	p.before[tier] = g.Rules
	p.noteDependents(tier, "goes", nil)
	if !deletes || g.Name == secgroup.DefaultName {
		why := "managementPolicies lack Delete"
		if g.Name == secgroup.DefaultName {
			why = "it belongs to the project"
		}
		p.after[tier] = p.before[tier]
		p.step(LeaveGroup, tier, g.ID, "leave group %q and its %s behind, as %s", g.Name, textfmt.Count(len(g.Rules), "rule"), why)
		return false
	}
	p.step(DeleteGroup, tier, g.ID, "delete group %q and its %s, once no port has it", g.Name, textfmt.Count(len(g.Rules), "rule"))
	p.deleted.Insert(g.ID)
	p.rules.add(0, -len(g.Rules))
	p.groups.add(0, -1)
	return true
}

// logSteps replaces a log, since Neutron cannot change its event. An empty event is no log.
func (p *planner) logSteps(tier, id string, from, to neutron.LogEvent) {
	if strings.EqualFold(string(from), string(to)) {
		return
	}
	if to != "" {
		p.step(CreateLog, tier, "", "create a log of event %s", to)
		say(&p.Notes, "By default Neutron lets only admins create and see logs.")
	}
	if from != "" {
		p.step(DeleteLog, tier, id, "delete the log of event %s", from)
	}
}
