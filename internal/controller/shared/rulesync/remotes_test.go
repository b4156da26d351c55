package rulesync

import (
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/plan/ruleplan"
)

func fromAddressGroup(t *testing.T, enforced bool) ruleplan.Entry {
	t.Helper()
	out, err := ruleplan.Expand([]ruleplan.Source{{Marker: "staff", Rule: v1alpha1.Rule{
		Direction: "ingress", Protocol: intstr.FromString("tcp"), Remote: v1alpha1.Remote{AddressGroupID: peerID},
		Ports: []intstr.IntOrString{intstr.FromInt(1), intstr.FromInt(2), intstr.FromInt(3)},
	}}}, ruleplan.Peers{AddressGroupsEnforced: enforced})
	if err != nil {
		t.Fatal(err)
	}
	return out[0]
}

func TestACloudWithoutAddressGroupsRefusesThemAtOnce(t *testing.T) {
	b := newBench(t, "", "80 81")
	b.state.Actor.Entries = append(b.state.Actor.Entries, fromAddressGroup(t, true))
	b.fail = func(_ string, rules []neutron.Rule) error {
		if slices.ContainsFunc(rules, func(r neutron.Rule) bool { return r.RemoteAddressGroupID != "" }) {
			return fault(neutron.ErrRefused, "Unrecognized attribute(s) 'remote_address_group_id'")
		}
		return nil
	}
	b.expect("one answer names them all", "POST5 POST2 GET")
}

func TestAnUnenforcedRuleIsNeverAppliedAndReplacesNothing(t *testing.T) {
	cases := map[string]struct {
		description string
		adopted     bool
		mode        ruleplan.Mode
		left        int
	}{
		"MarkedIsRevoked":       {description: "[xp:staff]", left: 1},
		"AdoptedIsRevoked":      {adopted: true, left: 1},
		"AStrangersIsHeld":      {left: 4},
		"AnObserverOnlyReports": {description: "[xp:staff]", mode: ruleplan.ReadOnly, left: 4},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, "2", "")
			old := b.rules[0].ID
			b.state.Actor.Entries, b.state.Actor.Mode = []ruleplan.Entry{fromAddressGroup(t, false)}, tc.mode
			for _, r := range fromAddressGroup(t, true).Rules {
				if id := b.put(neutron.Rule{Fields: r.Fields(), Description: tc.description}); tc.adopted {
					b.state.Actor.Record.Adopted.Add(id)
				}
			}
			w := plannedEdit(b.fakeCloud, timing{now: b.now, poll: poll, phase: b.phase}, b.backoff, b.group(), b.state)
			if tc.mode == ruleplan.Active {
				if err := w.apply(t.Context()); err != nil {
					t.Fatal(err)
				}
			}
			s := w.survey()
			if s.rules[0].State != v1alpha1.RuleRejected || w.outcome(s).Reason == v1alpha1.ReasonApplied || len(b.rules) != tc.left || b.rules[0].ID != old {
				t.Errorf("want a rejected entry, and %d rules with the old one, got %+v, %v and %v", tc.left, s.rules[0], w.outcome(s), b.rules)
			}
		})
	}
}
