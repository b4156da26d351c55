package controller_test

import (
	"fmt"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/rig"
)

func TestDriftIsMendedByThePollAndNamed(t *testing.T) {
	r := rig.New(t, rig.Poll(time.Second))
	web := r.Group("web").Apply("tags: [a]", rig.Rules(ssh)).Await(rig.Settled)
	id := web.ID()

	added := r.HandRule(id, rig.RawTCP(23, "0.0.0.0/0"))
	web.AwaitRules(rig.In(22, office)).Await(rig.Settled).AwaitEvent("DriftMended", "Revoked", added.ID, "tcp/23")

	r.Must(r.Project.DeleteRule(t.Context(), web.InCloud().Rules[0].ID))
	web.AwaitRules(rig.In(22, office)).Await(rig.Settled).AwaitEvent("DriftMended", "Added", `"ssh"`)

	r.Must(r.Project.SetGroupTags(t.Context(), id, "b"))
	web.AwaitEvent("DriftMended", "tags")
	web.Await(rig.Settled)
	_, err := r.Project.UpdateGroup(t.Context(), id, raw.GroupUpdate{Name: new("renamed")})
	r.Must(err)
	web.AwaitEvent("DriftMended", "name")
	if g := web.Await(rig.Settled).InCloud(); g.Name != "web" || len(g.Tags) != 1 || g.Tags[0] != "a" {
		t.Errorf("want the name and tags put back, got %+v", g)
	}

	r.Must(r.Project.DeleteGroup(t.Context(), id))
	web.AwaitEvent("DriftMended", id)
	r.Await(func() error { return hasNewID(web, id) })
	web.Await(rig.Settled).Holds(rig.In(22, office))
}

func TestOnePassMendsAllDriftEvenWhileARuleIsRefused(t *testing.T) {
	r := rig.New(t)
	r.Refuse("xp:bad")
	web := r.Group("web").Apply(rig.Rules(ssh, rig.TCP("bad", "80", lan))).Await("SubResourcesReady=False/Rejected")
	r.Stop()
	// The count of rules stays the same, so only their content tells.
	r.Must(r.Project.DeleteRule(t.Context(), web.InCloud().Rules[0].ID))
	r.HandRule(web.ID(), rig.RawTCP(22, "0.0.0.0/0"))
	r.Start()
	web.Reconcile().Holds(rig.In(22, office)).Await("Ready=False SubResourcesReady=False/Rejected")
}

func TestReportListsAndLeavesOthersRulesButRevokesItsOwn(t *testing.T) {
	r := rig.New(t)
	const report = "unmanagedRules: Report"
	web := r.Group("web").Apply(report, rig.Rules(ssh)).Await(rig.Settled)
	foreign := r.HandRule(web.ID(), rig.RawTCP(23, lan))
	r.HandRule(web.ID(), rig.RawTCP(80, lan))

	web.Apply(report, rig.Rules(ssh, rig.TCP("adopted", "80", lan))).Await(rig.Settled, foreign.ID)
	if got := web.AtProvider().ObservedRules; len(got) != 1 || got[0].ID != foreign.ID || *got[0].PortRangeMin != 23 || got[0].RemoteIPPrefix != lan {
		t.Errorf("want only the foreign rule listed, got %+v", got)
	}

	// Ownership must not rest on memory or on status.
	r.Stop()
	mg := web.Get()
	r.Must(r.Kube.Status().Patch(t.Context(), mg, client.RawPatch(types.MergePatchType, []byte(`{"status": null}`))))
	web.Apply(report)
	r.Start()
	web.Await(rig.Settled).Holds(rig.In(23, lan))

	web.Apply("unmanagedRules: Delete").Await(rig.Settled).Holds()
}

func TestARuleThatCannotBeRevokedIsReported(t *testing.T) {
	r := rig.New(t)
	web := r.Group("web").Apply(rig.Rules(ssh)).Await(rig.Settled)
	rule := rig.RawTCP(23, lan)
	rule.GroupID = web.ID()
	rule, err := r.Admin.CreateRule(t.Context(), rule)
	r.Must(err)

	web.Apply(rig.Rules(rig.TCP("http", "80", lan))).Await("Ready=True SubResourcesReady=False/RevocationBlocked Synced=False", rule.ID, "admin")
	web.Holds(rig.In(80, lan), rig.In(23, lan))

	r.Must(r.Admin.DeleteRule(t.Context(), rule.ID))
	web.Await(rig.Settled)
}

func hasNewID(group *rig.Object, old string) error {
	if id := group.AtProvider().ID; id == old || id == "" {
		return fmt.Errorf("want a group in place of %s, got %q", old, id)
	}
	return nil
}
