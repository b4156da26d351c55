package controller_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/cluster/lab/proxy"
	"github.com/provider-neutron/provider-neutron/cluster/lab/rig"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/reconciler"
)

// The poll is an hour in these tests, so only a watch explains their progress.

func fromGroup(name string, port int) string {
	return fmt.Sprintf("{name: from-%s, %s}", name, rig.AllowTCP(strconv.Itoa(port), "groupRef: {name: "+name+"}"))
}

func TestGroupsMayNameThemselvesAndEachOther(t *testing.T) {
	r := rig.New(t)
	a := r.Group("a").Apply(rig.Rules(fromGroup("a", 1), fromGroup("b", 2)))
	b := r.Group("b").Apply(rig.Rules(fromGroup("a", 3))).Await(rig.Settled)
	a.Await(rig.Settled).Holds(rig.In(1, "group:"+a.ID()), rig.In(2, "group:"+b.ID()))
	b.Holds(rig.In(3, "group:"+a.ID()))

	r.Group("c").Apply(rig.Rules("{name: by-id, " + rig.AllowTCP("4", "groupID: "+strings.ToUpper(a.ID())) + "}")).
		Await(rig.Settled).Holds(rig.In(4, "group:"+a.ID()))
	if a.Get().GetGeneration() != 1 {
		t.Error("the provider wrote to the spec")
	}
}

func TestARecreatedPeerIsPickedUpAtOnce(t *testing.T) {
	r := rig.New(t)
	db := r.Group("db").Apply().Await(rig.Settled)
	web := r.Group("web").Apply(rig.Rules(fromGroup("db", 80))).Await(rig.Settled)
	rule := r.Rule("more").Apply(inWeb, rig.AllowTCP("81", "groupRef: {name: db}")).Await(rig.Settled)

	r.AwaitQuiet()
	old := db.ID()
	r.Must(r.Project.DeleteGroup(t.Context(), old))
	db.Reconcile().Await(rig.Settled).AwaitEvent("DriftMended", old)
	web.AwaitRules(rig.In(80, "group:"+db.ID()), rig.In(81, "group:"+db.ID())).Await(rig.Settled)
	rule.Await(rig.Settled)
}

func TestAMissingPeerNeverWidensItsRule(t *testing.T) {
	r := rig.New(t)
	db := r.Group("db").Apply().Await(rig.Settled)
	web := r.Group("web").Apply(rig.Rules(ssh, fromGroup("db", 80))).Await(rig.Settled)

	db.Delete().AwaitGone()
	web.Await("Ready=True SubResourcesReady=False/WaitingForReference Synced=True", `"db"`).Holds(rig.In(22, office))

	db.Apply().Await(rig.Settled)
	web.Await(rig.Settled).Holds(rig.In(22, office), rig.In(80, "group:"+db.ID()))
}

func TestOnlyThoseWhoUseItReferToAGroupThatIsBeingDeleted(t *testing.T) {
	r := rig.New(t)
	db := r.Group("db").Apply().Await(rig.Settled)
	web := r.Group("web").Apply(rig.Rules(fromGroup("db", 80))).Await(rig.Settled)
	r.HandPort("vm-1", db.ID())
	db.Delete().Await("Synced=False")

	const waiting = "SubResourcesReady=False/WaitingForReference Synced=True"
	web.Apply(rig.Rules(fromGroup("db", 81))).Await(rig.Settled).Holds(rig.In(81, "group:"+db.ID()))
	r.Group("new").Apply(rig.Rules(fromGroup("db", 80))).Await(waiting).Holds()
	r.Object("RBACPolicy", "share").Apply("securityGroupRef: {name: db}", "targetProjectID: "+r.Project.ProjectID).Await(waiting)
}

func TestARuleIsKeptUntilThePeerThatReplacesItExists(t *testing.T) {
	r := rig.New(t)
	web := r.Group("web").Apply(rig.Rules(ssh, rig.TCP("http", "80", lan))).Await(rig.Settled)
	web.Apply(rig.Rules(fromGroup("bastion", 22))).Await("SubResourcesReady=False/RevocationBlocked Synced=False", `"ssh"`, `SecurityGroup "bastion"`)
	web.Holds(rig.In(22, office))

	bastion := r.Group("bastion").Apply().Await(rig.Settled)
	web.Await(rig.Settled).Holds(rig.In(22, "group:"+bastion.ID()))
}

func TestARuleObjectAppliedBeforeItsGroup(t *testing.T) {
	r := rig.New(t)
	byName := r.Rule("by-name").Apply(inWeb, rig.AllowTCP("80", "self: true"))
	byLabel := r.Rule("by-label").Apply("securityGroupSelector: {matchLabels: {tier: web}}", rig.AllowTCP("81", "self: true"))
	for _, rule := range []*rig.Object{byName, byLabel} {
		rule.Await("Ready=False Progressing=True SubResourcesReady=False/WaitingForReference Synced=True")
	}

	web := r.Group("web").Metadata("labels: {tier: web}").Apply().Await(rig.Settled)
	byName.Await(rig.Settled)
	byLabel.Await(rig.Settled)
	web.Holds(rig.In(80, "group:"+web.ID()), rig.In(81, "group:"+web.ID()))
}

func TestASelectorPicksExactlyOneGroupAndFollowsIt(t *testing.T) {
	r := rig.New(t)
	const label, selector = "labels: {tier: web}", "securityGroupSelector: {matchLabels: {tier: web}}"
	blue := r.Group("blue").Metadata(label).Apply("unmanagedRules: Report").Await(rig.Settled)
	first := r.Rule("first").Apply(selectsWeb, rig.AllowTCP("80", "cidrs: ["+lan+"]")).Await(rig.Settled)

	green := r.Group("green").Metadata(label).Apply().Await(rig.Settled)
	second := r.Rule("second").Apply(selectsWeb, rig.AllowTCP("81", "cidrs: ["+lan+"]"))
	second.Await("Ready=False SubResourcesReady=False/NotFound Synced=False", "blue", "green")
	first.Reconcile().Await(rig.Settled)
	blue.Holds(rig.In(80, lan))

	blue.Metadata().Apply("unmanagedRules: Report")
	green.AwaitRules(rig.In(80, lan), rig.In(81, lan))
	blue.Holds()
	first.Await(rig.Settled)
}

func TestARuleObjectThatLosesItsGroupSaysWhatIsStillInForce(t *testing.T) {
	r := rig.New(t)
	web := r.Group("web").Metadata("labels: {tier: web}").Apply().Await(rig.Settled)
	rule := r.Rule("http").Apply(selectsWeb, fromLAN("80")).Await(rig.Settled)

	web.Metadata().Apply()
	rule.Await("Ready=False SubResourcesReady=False/WaitingForReference", "stays in force", web.ID())
	if at := rule.Get().(*v1alpha1.SecurityGroupRule).Status.AtProvider; at.SecurityGroupID != web.ID() || len(at.IDs) != 1 {
		t.Errorf("want the group and the rule's id in the status, got %+v", at)
	}

	rule.Apply(selectsWeb, fromLAN("81")).Await("SubResourcesReady=False/RevocationBlocked Synced=False", "tcp/80", "securityGroupSelector")
	web.Holds(rig.In(80, lan))

	web.Metadata("labels: {tier: web}").Apply()
	rule.Await(rig.Settled)
	web.Holds(rig.In(81, lan))
}

const selectsWeb = "securityGroupSelector: {matchLabels: {tier: web}}"

func TestARuleObjectThatMayNotMoveStaysWhereItCanBeRevoked(t *testing.T) {
	r := rig.New(t)
	old := r.Group("old").Metadata("labels: {tier: web}").Apply("unmanagedRules: Report").Await(rig.Settled)
	rule := r.Rule("http").Spec("managementPolicies: [Observe, Create, Delete]").Apply(selectsWeb, fromLAN("80")).Await(rig.Settled)

	next := r.Group("next").Metadata("labels: {tier: web}").Apply().Await(rig.Settled)
	old.Metadata().Apply("unmanagedRules: Report")
	rule.Await("SubResourcesReady=False/Drifted", "stays in force", old.ID()).Delete().AwaitGone()
	old.Holds()
	next.Holds()
}

func TestARuleObjectThatMovesRevokesARuleThatLandsLate(t *testing.T) {
	r := rig.New(t, rig.Tune(func(s *reconciler.Settings) { s.SettleTime = 3 * time.Second }))
	old := r.Group("old").Metadata("labels: {tier: web}").Apply("unmanagedRules: Report").Await(rig.Settled)
	next := r.Group("next").Apply().Await(rig.Settled)
	release := make(chan struct{})
	r.Neutron.Before(proxy.Once(rig.AddsRules, proxy.DeliverLate(release)))
	rule := r.Rule("http").Apply(selectsWeb, fromLAN("80")).Await("Synced=False")

	next.Metadata("labels: {tier: web}").Apply()
	old.Metadata().Apply("unmanagedRules: Report")
	landed := time.After(1500 * time.Millisecond)
	time.AfterFunc(time.Second, func() { close(release) })
	rule.Await(rig.Settled)
	<-landed
	old.Holds()
	next.Holds(rig.In(80, lan))
}
