package controller_test

import (
	"net/http"
	"testing"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/proxy"
	"github.com/provider-neutron/provider-neutron/cluster/lab/rig"
)

// These tests follow the table in docs/reference/conditions.md, row by row.

// hold keeps the first matching request waiting until release is called.
func hold(r *rig.Rig, match func(proxy.Request) bool) (release func()) {
	gate := make(chan struct{})
	r.Neutron.Before(proxy.Once(match, proxy.Hold(gate)))
	return func() { close(gate) }
}

func isPut(req proxy.Request) bool { return req.Method == http.MethodPut }

var ssh = rig.TCP("ssh", "22", office)

func TestConditionsOfANewGroupWithRulesPending(t *testing.T) {
	r := rig.New(t)
	release := hold(r, rig.AddsRules)
	web := r.Group("web").Apply(rig.Rules(ssh))
	web.Await("Ready=False Progressing=True SubResourcesReady=False/Applying Synced=True")
	release()
	web.Await(rig.Settled).Holds(rig.In(22, office))
}

func TestConditionsOfANewGroupWaitingForAPeer(t *testing.T) {
	r := rig.New(t)
	web := r.Group("web").Apply(rig.Rules(ssh, fromGroup("db", 80)))
	web.Await("Ready=False Progressing=True SubResourcesReady=False/WaitingForReference Synced=True", `SecurityGroup "db"`)
	web.Holds(rig.In(22, office))
	wantStates(t, web, v1alpha1.RuleApplied, v1alpha1.RulePending)
	wantReason(t, web, 0, "", false)
	wantReason(t, web, 1, v1alpha1.ReasonWaitingForReference, false)

	web.Apply(rig.Rules("{name: login, "+rig.AllowTCP("22", "groupRef: {name: db}")+"}", fromGroup("db", 80))).Await("SubResourcesReady=False/RevocationBlocked")
	wantReason(t, web, 0, v1alpha1.ReasonWaitingForReference, true)
	wantReason(t, web, 1, v1alpha1.ReasonWaitingForReference, false)
}

func TestARuleThatOnlyNeutronRefusesLeavesANewGroupNotReady(t *testing.T) {
	r := rig.New(t)
	const nobody = "11111111-2222-3333-4444-555555555555"
	web := r.Group("web").Apply("tags: [a]", rig.Rules(ssh, "{name: lost, "+rig.AllowTCP("80", "groupID: "+nobody)+"}"))
	web.Await("Ready=False Progressing=False SubResourcesReady=False/Rejected Synced=False", `"lost"`, nobody+" does not exist")
	web.Holds(rig.In(22, office))
	wantStates(t, web, v1alpha1.RuleApplied, v1alpha1.RuleRejected)
	if groups := r.Groups(); len(groups) != 1 || len(groups[0].Tags) != 1 {
		t.Errorf("want one group, tagged in spite of the refused rule; got %+v", groups)
	}
}

func TestConditionsWhileTagsOrDescriptionChange(t *testing.T) {
	r := rig.New(t)
	web := r.Group("web").Apply(rig.Rules(ssh)).Await(rig.Settled)
	for _, edit := range []string{"tags: [a]", "tags: [a], description: new"} {
		release := hold(r, isPut)
		web.Apply(edit, rig.Rules(ssh)).Await("Ready=True Progressing=True/Updating SubResourcesReady=True Synced=True")
		release()
		web.Await(rig.Settled)
	}
}

func TestConditionsWhileRulesChange(t *testing.T) {
	r := rig.New(t)
	web := r.Group("web").Apply(rig.Rules(ssh)).Await(rig.Settled)
	release := hold(r, rig.AddsRules)
	web.Apply(rig.Rules(ssh, rig.TCP("http", "80", lan))).Await("Ready=True Progressing=True SubResourcesReady=False/Applying Synced=True", `"http"`)
	release()
	web.Await(rig.Settled)
}

// After a crash, only the status tells that a bulk may be in flight.
func TestConditionsWhileDriftIsMendedBesideARefusedAttribute(t *testing.T) {
	r := rig.New(t)
	web := r.Group("web").Apply(rig.Rules(ssh)).Await(rig.Settled)
	gate := make(chan struct{})
	r.Neutron.Before(func(req proxy.Request) proxy.Action {
		switch {
		case isPut(req):
			return proxy.Respond(http.StatusBadRequest, nil, `{"NeutronError": {"type": "BadRequest", "message": "No"}}`)
		case rig.AddsRules(req):
			return proxy.Hold(gate)
		}
		return nil
	})
	const refused = "Ready=True Progressing=False/UpdateFailed SubResourcesReady=True Synced=False"
	web.Apply("description: new", rig.Rules(ssh)).Await(refused)

	r.Must(r.Project.DeleteRule(t.Context(), web.InCloud().Rules[0].ID))
	web.Await("Ready=True Progressing=True SubResourcesReady=False/Applying", `"ssh"`)
	close(gate)
	web.Await(refused).Holds(rig.In(22, office))
}

func TestConditionsWhenALaterRuleIsRefused(t *testing.T) {
	r := rig.New(t)
	web := r.Group("web").Apply(rig.Rules(ssh)).Await(rig.Settled)
	r.Refuse("xp:bad")
	web.Apply(rig.Rules(ssh, rig.TCP("bad", "80", lan)))
	web.Await("Ready=True Progressing=False SubResourcesReady=False/Rejected Synced=False", `"bad"`, rig.Refusal)

	web.Apply(rig.Rules(rig.TCP("bad", `"22-23"`, office)))
	web.Await("Ready=True Progressing=False SubResourcesReady=False/RevocationBlocked Synced=False", `"ssh"`, `"bad"`, rig.Refusal)
	wantReason(t, web, 0, v1alpha1.ReasonRejected, true)

	web.Apply(rig.Rules(rig.TCP("good", "80", lan))).Await(rig.Settled).Holds(rig.In(80, lan))
}

// leaveRoom sets the project's quota to what it uses, and so many rules more.
func leaveRoom(t *testing.T, r *rig.Rig, rules int) {
	t.Helper()
	q, err := r.Admin.GetQuota(t.Context(), r.Project.ProjectID)
	r.Must(err)
	r.Must(r.Admin.SetQuota(t.Context(), r.Project.ProjectID, raw.Quota{Rules: new(q.Rules.Used + rules)}))
}

func TestConditionsWhenTheQuotaIsFull(t *testing.T) {
	r := rig.New(t, rig.Poll(time.Second))
	web := r.Group("web").Apply(rig.Rules(ssh)).Await(rig.Settled)
	leaveRoom(t, r, 1)
	web.Apply(rig.Rules(ssh, rig.TCP("http", "80, 81, 82", lan)))
	web.Await("Ready=True Progressing=False SubResourcesReady=False/QuotaExceeded Synced=False", `"http"`, "raise the project's quota")
	wantReason(t, web, 1, v1alpha1.ReasonQuotaExceeded, false)
	web.Holds(rig.In(22, office), rig.In(80, lan))

	db := r.Group("db").Apply().Await("Ready=False Progressing=False SubResourcesReady=False/QuotaExceeded Synced=False")

	r.Must(r.Admin.LiftQuota(t.Context(), r.Project.ProjectID))
	web.Await(rig.Settled).Holds(rig.In(22, office), rig.In(80, lan), rig.In(81, lan), rig.In(82, lan))
	db.Await(rig.Settled)
}

func TestConditionsOfDriftThatMayNotBeMended(t *testing.T) {
	r := rig.New(t, rig.Poll(time.Second))
	web := r.Group("web").Spec("managementPolicies: [Observe, Create, Delete]").Apply(rig.Rules(ssh)).Await(rig.Settled)
	r.Neutron.Reset()
	extra := r.HandRule(web.ID(), rig.RawTCP(23, lan))
	web.Await("Ready=True Progressing=False SubResourcesReady=False/Drifted Synced=True", extra.ID)
	web.Reconcile().Holds(rig.In(22, office), rig.In(23, lan))
	web.Apply(rig.Rules(ssh, rig.TCP("http", "80", lan))).Await("SubResourcesReady=False/Drifted", `"http"`)
	wantReason(t, web, 1, v1alpha1.ReasonDrifted, false)
	r.NoWrites()
}

func TestConditionsWhenTheCloudIsUnreachable(t *testing.T) {
	r := rig.New(t)
	web := r.Group("web").Apply(rig.Rules(ssh)).Await(rig.Settled)
	r.Neutron.Before(func(proxy.Request) proxy.Action { return proxy.Drop() })
	web.Reconcile().Await("Ready=True Progressing=True SubResourcesReady=Unknown Synced=False")

	web.Apply(rig.Rules(rig.TCP("http", "80", lan))).Await("Progressing=True SubResourcesReady=Unknown Synced=False")
	if mg := web.Get(); mg.GetCondition(xpv2.TypeReady).Status != corev1.ConditionTrue || mg.GetCondition(xpv2.TypeReady).ObservedGeneration == mg.GetGeneration() {
		t.Errorf("want Ready as it was, for the generation before; got %+v", mg.GetCondition(xpv2.TypeReady))
	}
	db := r.Group("db").Apply().Await("Ready=False Progressing=True SubResourcesReady=Unknown Synced=False")

	r.Neutron.Before(nil)
	web.Await(rig.Settled).Holds(rig.In(80, lan))
	db.Await(rig.Settled)
}

func TestARefusedAttributeIsNotARefusedRule(t *testing.T) {
	r := rig.New(t)
	web := r.Group("web").Apply(rig.Rules(ssh)).Await(rig.Settled)
	port := r.HandPort("vm", web.ID())
	web.Apply("stateful: false, description: new", rig.Rules(ssh, rig.TCP("http", "80", lan)))
	web.Await("Ready=True Progressing=False/UpdateFailed SubResourcesReady=True Synced=False", "stateful", port.ID)
	if g := web.Holds(rig.In(22, office), rig.In(80, lan)).InCloud(); g.Description != "new" {
		t.Errorf("want the description changed all the same, got %q", g.Description)
	}

	web.Apply("description: 🔥", rig.Rules(ssh)).Await("Ready=True Progressing=False/UpdateFailed SubResourcesReady=True Synced=False", "emoji")
	web.Apply(rig.Rules(ssh)).Await(rig.Settled)
}

func wantStates(t *testing.T, group *rig.Object, want ...v1alpha1.RuleState) {
	t.Helper()
	got := group.AtProvider().Rules
	if len(got) != len(want) {
		t.Fatalf("want %d entries in the status, got %+v", len(want), got)
	}
	for i, entry := range got {
		if entry.State != want[i] || entry.State != v1alpha1.RuleApplied && entry.Message == "" {
			t.Errorf("entry %q: want %s, with a message unless applied; got %+v", entry.Name, want[i], entry)
		}
	}
}

func wantReason(t *testing.T, group *rig.Object, entry int, reason xpv2.ConditionReason, blocks bool) {
	t.Helper()
	if got := group.AtProvider().Rules[entry]; got.Reason != reason || got.BlocksRevocation != blocks {
		t.Errorf("want the reason %q and blocksRevocation %t, got %+v", reason, blocks, got)
	}
}
