package rollout

import (
	"slices"
	"strings"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

// These tests are about what the provider does beyond the world's model of it.

func TestAFoundGroupLeavesItsPortsOnlyAsItIsDeleted(t *testing.T) {
	for seed := range 10 {
		w := newWorld(t).want(fields("web=t0 app=t1 web>app:80")).settle(seeded(seed))
		w.groups["app"].Status.AtProvider.ID = "imported"
		w.attachment.Status.AtProvider.AdoptedGroupIDs = []string{"imported"}
		w.check = func() {
			named := slices.ContainsFunc(w.attachment.Spec.ForProvider.Targets, func(t neutron.AttachmentTarget) bool { return TierOf(t.Name) == "app" })
			if w.groups["app"] != nil && !named {
				t.Fatalf("seed %d: no target names the old group, so the attachment forgets it and never takes it off", seed)
			}
		}
		if w.want(fields("web=t0 api=t1 web>api:80")).settle(seeded(seed)); w.rules["app"] != nil || len(w.step.Holds) > 0 {
			t.Fatalf("seed %d: the old group stays: %v", seed, w.step.Holds)
		}
	}
}

func TestAStatelessTierKeepsItsRepliesUntilItsPortsMove(t *testing.T) {
	before := strings.Replace(fields("app=t1 10.0.0.0>app:80,tcp/22"), "name: app", "name: app, stateful: false", 1)
	w := newWorld(t).want(before).settle(seeded(0))
	w.refuse = func(tier string, _ rule.Rule) bool { return tier == "api" }
	w.want(fields("api=t1 10.0.0.0>api:80")).settle(seeded(0))
	var got []string
	for r := range w.rules["app"] {
		got = append(got, r.String())
	}
	slices.Sort(got)
	if want := []string{"egress tcp/1024-65535 to 10.0.0.0/32", "ingress tcp/80 from 10.0.0.0/32"}; !slices.Equal(want, got) {
		t.Errorf("the old group has %q, want %q", got, want)
	}
}

func TestADeletedPortStallsNothing(t *testing.T) {
	// Port 9 does not exist.
	for name, tc := range map[string]struct{ before, after string }{
		"OtherTier": {"web=0,9 db=2 10.0.0.0/24>db:22", "web=0,9 db=2 10.0.0.0/24>web:22"},
		"Rename":    {"web=0 app=1,9 web>app:80", "web=0 api=1,9 web>api:80"},
	} {
		for seed := range 20 {
			if w, cut := cuts(t, seeded(seed), ordered, fields(tc.before), fields(tc.after)); len(cut)+len(w.step.Holds) > 0 {
				t.Fatalf("%s, seed %d: cut %v, and holds %v", name, seed, cut, w.step.Holds)
			}
		}
	}
}

// report gives a group a reason for its present spec, and all of its entries a state.
func report(sg *neutron.SecurityGroup, reason xpv2.ConditionReason, state neutron.RuleState) {
	c := sg.GetCondition(neutron.TypeSubResourcesReady)
	c.Reason = reason
	sg.SetConditions(c)
	for i := range sg.Status.AtProvider.Rules {
		sg.Status.AtProvider.Rules[i].State = state
	}
}

func TestARuleThatWasNeverMadeIsNotHeld(t *testing.T) {
	for _, tc := range []struct {
		reason xpv2.ConditionReason
		state  neutron.RuleState
		held   bool
	}{
		{neutron.ReasonWaitingForReference, neutron.RulePending, false},
		{neutron.ReasonQuotaExceeded, neutron.RulePending, false},
		{neutron.ReasonQuotaExceeded, neutron.RuleRejected, false},
		// It may be landing now, or be all that holds an older rule in place.
		{neutron.ReasonApplying, neutron.RulePending, true},
		{neutron.ReasonRevocationBlocked, neutron.RulePending, true},
	} {
		w := newWorld(t).want(fields("app=t1 10.0.0.0/24>app:22")).settle(seeded(0))
		report(w.groups["app"], tc.reason, tc.state)
		w.want(fields("api=t1 10.0.0.0>api:22")).compose()
		if held := len(w.step.Rules["app"]) > 0; held != tc.held {
			t.Errorf("a %s entry under %s is held: %t, want %t", tc.state, tc.reason, held, tc.held)
		}
	}
}

func TestAGroupInConflictVouchesForNoRule(t *testing.T) {
	w := newWorld(t).want(fields("base=odd db=t1 10.0.0.0>base,db:22")).settle(seeded(0))
	// The provider leaves the entries' states as an earlier spec had them.
	report(w.groups["db"], neutron.ReasonConflict, neutron.RuleApplied)
	if w.want(fields("base=odd db=t1 10.0.0.0>db:22")).compose(); len(w.step.Rules["base"]) == 0 {
		t.Error("the old rule goes, though nobody has seen its successor")
	}
}
