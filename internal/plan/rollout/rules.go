package rollout

import (
	"reflect"
	"slices"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/plan/ruleplan"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

// A place is one Neutron rule of an entry.
type place struct {
	entry string
	rule  rule.Rule
}

// expand returns the Neutron rules of a tier's entries. A peer tier's id is the name of
// its object, and a DNS name is a placeholder.
func (t *tier) expand(entries []neutron.NamedRule) ([]place, error) {
	peers := ruleplan.Peers{Self: t.object, ByName: map[string]string{}, Tiers: map[neutron.TierReference]ruleplan.Referent{}, AddressGroupsEnforced: true}
	sources := make([]ruleplan.Source, len(entries))
	for i, e := range entries {
		sources[i] = ruleplan.Source{Marker: ruleplan.Marker(e.Name), Rule: e.Rule}
		if ref := e.Remote.GroupRef; ref != nil {
			peers.ByName[ref.Name] = ref.Name
		}
		if ref := e.Remote.TierRef; ref != nil {
			peers.Tiers[*ref] = ruleplan.Referent{ID: ref.String()}
		}
	}
	expanded, err := ruleplan.Expand(sources, peers)
	var places []place
	for _, e := range expanded {
		for _, r := range e.Rules {
			places = append(places, place{string(e.Marker), r})
		}
	}
	return places, err
}

// places returns the rules of a group, which may be nil. An entry that cannot be read has none.
// Callers share the list.
func (t *tier) places(sg *neutron.SecurityGroup) []place {
	places, known := t.expanded[sg]
	if !known && sg != nil {
		places, _ = t.expand(sg.Spec.ForProvider.Rules)
		t.expanded[sg] = places
	}
	return places
}

func (t *tier) wantedRules() map[rule.Rule]bool {
	wanted := map[rule.Rule]bool{}
	for _, at := range t.places(t.Wanted) {
		wanted[at.rule] = true
	}
	return wanted
}

// dropped returns the found entries that the wanted spec does not have word for word.
func (t *tier) dropped() []neutron.NamedRule {
	found := t.Found.Spec.ForProvider.Rules
	if t.Wanted == nil {
		return found
	}
	wanted := t.Wanted.Spec.ForProvider.Rules
	if reflect.DeepEqual(found, wanted) {
		return nil
	}
	byName := make(map[string]neutron.Rule, len(wanted))
	for _, e := range wanted {
		byName[e.Name] = e.Rule
	}
	return slices.DeleteFunc(slices.Clone(found), func(e neutron.NamedRule) bool { return reflect.DeepEqual(e.Rule, byName[e.Name]) })
}

// inPlace tells which of a group's found rules Neutron has.
func inPlace(found []place, states map[string]neutron.RuleStatus) map[rule.Rule]bool {
	in := map[rule.Rule]bool{}
	for _, at := range found {
		in[at.rule] = in[at.rule] || states[at.entry].State == neutron.RuleApplied
	}
	return in
}
