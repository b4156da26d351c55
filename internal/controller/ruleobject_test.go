package controller_test

import (
	"testing"
	"time"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/cluster/lab/rig"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/reconciler"
)

const inWeb = "securityGroupRef: {name: web}"

func fromLAN(ports string) string { return rig.AllowTCP(ports, "cidrs: ["+lan+"]") }

func TestARuleObjectLivesBesideInlineRulesWithNoFight(t *testing.T) {
	r := rig.New(t)
	web := r.Group("web").Apply(rig.Rules(ssh)).Await(rig.Settled)
	byRef := r.Rule("by-ref").Apply(inWeb, "description: Web", fromLAN("80, 443")).Await(rig.Settled)
	byID := r.Rule("by-id").Apply("securityGroupID: "+web.ID(), fromLAN("8080")).Await(rig.Settled)

	r.Neutron.Reset()
	for _, o := range []*rig.Object{web, byRef, byID, web} {
		o.Reconcile().Await(rig.Settled)
	}
	r.NoWrites()
	web.Holds(rig.In(22, office), rig.In(80, lan), rig.In(443, lan), rig.In(8080, lan))
	if got := web.AtProvider().ObservedRules; len(got) != 0 {
		t.Errorf("want no unmanaged rule, got %+v", got)
	}
	at := byRef.Get().(*v1alpha1.SecurityGroupRule).Status.AtProvider
	rule, err := r.Project.GetRule(t.Context(), at.IDs[0])
	r.Must(err)
	if len(at.IDs) != 2 || at.SecurityGroupID != web.ID() || *rule.Description != "Web [xp:"+r.Namespace+"/by-ref]" {
		t.Errorf("got the status %+v and the description %q", at, *rule.Description)
	}

	byRef.Delete().AwaitGone()
	web.Holds(rig.In(22, office), rig.In(8080, lan))
}

func TestARuleObjectInAGroupThatNoObjectManages(t *testing.T) {
	r := rig.New(t, rig.Poll(time.Second))
	g := r.HandGroup("theirs", rig.RawTCP(23, lan))
	view := r.Group("view").Spec("managementPolicies: [Observe]").Adopting(g.ID).Apply().Await(rig.Settled)
	rule := r.Rule("http").Apply("securityGroupID: "+g.ID, fromLAN("80")).Await(rig.Settled)
	view.Holds(rig.In(23, lan), rig.In(80, lan))

	r.Must(r.Project.DeleteRule(t.Context(), rule.Get().(*v1alpha1.SecurityGroupRule).Status.AtProvider.IDs[0]))
	view.AwaitRules(rig.In(23, lan), rig.In(80, lan))
	rule.AwaitEvent("DriftMended", "tcp/80")

	rule.Delete().AwaitGone()
	view.Holds(rig.In(23, lan))
}

func TestEditingARuleObjectMakesBeforeItBreaks(t *testing.T) {
	r := rig.New(t)
	web := r.Group("web").Apply().Await(rig.Settled)
	rule := r.Rule("http").Apply(inWeb, fromLAN("80, 23")).Await(rig.Settled)

	r.Refuse(`"port_range_max":81`)
	rule.Apply(inWeb, fromLAN("'80-81'")).Await("Ready=True SubResourcesReady=False/RevocationBlocked Synced=False", "tcp/80 ", "tcp/80-81")
	web.Reconcile().Await(rig.Settled).Holds(rig.In(80, lan))

	r.Neutron.Reset()
	rule.Apply(inWeb, fromLAN("'80-82'")).Await(rig.Settled)
	web.Holds("ingress IPv4 tcp 80-82 " + lan)
	wantWrites(t, r, "POST", "DELETE")
}

func TestARefusedRuleObjectIsNotReady(t *testing.T) {
	r := rig.New(t)
	web := r.Group("web").Apply().Await(rig.Settled)
	r.Refuse("/bad]")
	rule := r.Rule("bad").Apply(inWeb, fromLAN("80"))
	rule.Await("Ready=False Progressing=False SubResourcesReady=False/Rejected Synced=False", rig.Refusal)
	web.Reconcile().Await(rig.Settled)
	rule.Delete().AwaitGone()
}

func TestARevocationWaitsForAnotherOwnersOverlappingRule(t *testing.T) {
	r := rig.New(t)
	web := r.Group("web").Apply(rig.Rules(rig.TCP("http", "80", lan))).Await(rig.Settled)
	r.Refuse("/wider]")
	rule := r.Rule("wider").Apply(inWeb, fromLAN("'80-81'")).Await("SubResourcesReady=False/Rejected")
	web.Apply().Await("SubResourcesReady=False/RevocationBlocked", `"http"`, "/wider").Holds(rig.In(80, lan))

	r.Neutron.Before(nil)
	rule.Reconcile()
	web.Await(rig.Settled).Holds("ingress IPv4 tcp 80-81 " + lan)
}

func TestARuleGoesWithItsLastOwner(t *testing.T) {
	t.Parallel()
	for _, order := range [][]string{{"inline", "a", "b"}, {"b", "a", "inline"}, {"a", "inline", "b"}} {
		t.Run(order[0]+"First", func(t *testing.T) {
			r := rig.New(t)
			const report = "unmanagedRules: Report"
			web := r.Group("web").Apply(report).Await(rig.Settled)
			r.Rule("a").Apply(inWeb, fromLAN("80")).Await(rig.Settled)
			r.Neutron.Reset()
			r.Rule("b").Apply(inWeb, fromLAN("80")).Await(rig.Settled)
			web.Apply(report, rig.Rules(rig.TCP("http", "80", lan))).Await(rig.Settled)

			for _, owner := range order {
				r.NoWrites()
				if owner == "inline" {
					web.Apply(report).Await(rig.Settled)
					continue
				}
				r.Rule(owner).Delete().AwaitGone()
			}
			web.Holds()
		})
	}
}

func TestAPausedOrObserveOnlyRuleObjectProtectsItsRuleAndNeverCreatesIt(t *testing.T) {
	r := rig.New(t)
	web := r.Group("web").Apply().Await(rig.Settled)
	paused := r.Rule("paused").Apply(inWeb, fromLAN("80")).Await(rig.Settled)
	paused.Metadata("annotations: {crossplane.io/paused: 'true'}").Apply(inWeb, fromLAN("81")).Await("Synced=False/ReconcilePaused")
	watching := r.Rule("watching").Spec("managementPolicies: [Observe]").Apply(inWeb, fromLAN("90"))
	watching.Await("Ready=False SubResourcesReady=False/Drifted Synced=False")
	web.Reconcile().Await(rig.Settled).Holds(rig.In(80, lan))

	r.HandRule(web.ID(), rig.RawTCP(90, lan))
	watching.Reconcile().Await(rig.Settled)
	web.Reconcile().Holds(rig.In(80, lan), rig.In(90, lan))

	r.Neutron.Reset()
	watching.Delete().AwaitGone()
	r.NoWrites()
}

func TestTheRuleOfAMissingObjectHasAGracePeriod(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		grace     time.Duration
		unmanaged string
		want      []string
	}{
		"During":           {time.Hour, "Delete", []string{rig.In(80, lan)}},
		"After":            {time.Nanosecond, "Delete", nil},
		"AfterUnderReport": {time.Nanosecond, "Report", []string{rig.In(80, lan)}},
	} {
		t.Run(name, func(t *testing.T) {
			r := rig.New(t, rig.Tune(func(s *reconciler.Settings) { s.OwnerGracePeriod = c.grace }))
			web := r.Group("web").Apply("unmanagedRules: " + c.unmanaged).Await(rig.Settled)
			r.AwaitQuiet()
			r.Rule("http").Spec("managementPolicies: [Observe, Create, Update]").Apply(inWeb, fromLAN("80")).Await(rig.Settled).Delete().AwaitGone()
			web.Holds(rig.In(80, lan)).Reconcile().Reconcile().Await(rig.Settled).Holds(c.want...)
			if got := web.AtProvider().ObservedRules; len(got) != len(c.want) {
				t.Errorf("want %d rules listed, got %+v", len(c.want), got)
			}
		})
	}
}

func TestASecondObjectForOneGroupWritesNothing(t *testing.T) {
	r := rig.New(t)
	// Older than the manager, which must not help it.
	second := r.Group("second").Spec("managementPolicies: [Observe]").Apply()
	time.Sleep(time.Second)
	web := r.Group("web").Apply(rig.Rules(ssh)).Await(rig.Settled)
	r.Neutron.Reset()

	second.Spec().Adopting(web.ID()).Apply(rig.Rules(rig.TCP("http", "80", lan)))
	second.Await("Ready=False Progressing=False SubResourcesReady=False/Conflict Synced=False", r.Namespace+"/web")
	web.Reconcile().Await(rig.Settled)
	second.Delete().AwaitGone()
	r.NoWrites()

	nextOwner := r.Group("heir").Adopting(web.ID()).Apply(rig.Rules(rig.TCP("http", "80", lan))).Await("SubResourcesReady=False/Conflict")
	web.Spec("managementPolicies: [Observe]").Apply()
	nextOwner.Await(rig.Settled).Holds(rig.In(80, lan))
}

func TestAnAdminNeverTakesAnotherProjectsGroupByName(t *testing.T) {
	r := rig.New(t, rig.Stopped())
	other := r.Neighbour()
	theirs := other.HandGroup("web", rig.RawTCP(23, lan))
	r.SetCloud(r.AdminCloud)
	r.Start()

	web := r.Group("web").Apply("projectID: "+r.Project.ProjectID, rig.Rules(ssh)).Await(rig.Settled).Holds(rig.In(22, office))
	rule := r.Rule("http").Apply(inWeb, fromLAN("80")).Await(rig.Settled)
	for _, made := range web.InCloud().Rules {
		if made.ProjectID != r.Project.ProjectID {
			t.Errorf("the group's project could not delete %+v", made)
		}
	}
	r.Group("by-id").Adopting(theirs.ID).Apply().Await("Ready=False SubResourcesReady=False/NotFound", "belongs to project "+other.Project.ProjectID)
	r.Rule("by-id").Apply("securityGroupID: "+theirs.ID, fromLAN("80")).Await("Ready=False SubResourcesReady=False/NotFound")

	rule.Delete().AwaitGone()
	web.Delete().AwaitGone()
	if got := other.Groups(); len(got) != 1 || got[0].ID != theirs.ID || len(got[0].Rules) != 1 {
		t.Errorf("the other project's group changed: %+v", got)
	}
}
