package controller_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/proxy"
	"github.com/provider-neutron/provider-neutron/cluster/lab/rig"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/reconciler"
)

func TestAttachmentLife(t *testing.T) {
	r := withPorts(t, rig.New(t))
	const server = "0b1f6c2e-5d3a-4e7b-9c8d-1a2b3c4d5e6f"
	def := r.defaultGroup()
	one, two, nic := r.port(raw.Port{}), r.portWith(), r.port(raw.Port{DeviceID: server, DeviceOwner: "compute:nova", Groups: []string{}})
	byServer := "{name: vm, groupRefs: [{name: web}], serverIDs: [" + strings.ToUpper(server) + "]}"

	// The attachment comes first, and its group is slow to be whole.
	release := hold(r.Rig, rig.AddsRules)
	pa := r.attachment("shop").Apply(portTargets(refOnPorts("web", one), byServer))
	web := r.Group("web").Apply(rig.Rules(ssh)).Await("SubResourcesReady=False/Applying")
	r.Await(func() error { return either(web.ID() == "", fmt.Errorf("%s has no id", web.Name), nil) })
	pa.Reconcile().Await("Ready=False Progressing=True SubResourcesReady=False/WaitingForReference Synced=True", `SecurityGroup "web"`)
	r.wroteSoFar()
	release()
	pa.Await(rig.Settled, `the group "default"`)
	r.wrote(one, nic)
	r.carries(one, def, web.ID())
	r.carries(nic, web.ID())
	if diff := cmp.Diff([]v1alpha1.TargetStatus{
		{Name: "web", State: v1alpha1.RuleApplied, Reason: v1alpha1.ReasonApplied, PortCount: 1, PortIDs: []string{one}, ForeignGroupIDs: []string{def}},
		{Name: "vm", State: v1alpha1.RuleApplied, Reason: v1alpha1.ReasonApplied, PortCount: 1, PortIDs: []string{nic}},
	}, targetsOf(pa)); diff != "" {
		t.Errorf("the targets (-want +got):\n%s", diff)
	}

	t.Log("an add and a remove together; then a rule edit, which writes no port")
	pa.Apply(portTargets(refOnPorts("web", one, two))).Await(rig.Settled).AwaitEvent("Changed", two, "remove group "+web.ID())
	web.Apply(rig.Rules(rig.TCP("http", "80", lan))).Await(rig.Settled)
	pa.Reconcile()
	r.wrote(two, nic)
	r.carries(nic)

	t.Log("a renamed group: the old one stays until the new one can come, and then goes with no help")
	old := web.ID()
	web.Delete()
	pa.Apply(portTargets(refOnPorts("front", one, two))).Await("Ready=True SubResourcesReady=False/RevocationBlocked Synced=False", old, `"front"`)
	r.wrote()
	front := r.Group("front").Apply()
	pa.Await(rig.Settled)
	r.wrote(one, two)
	r.carries(one, def, front.ID())
	web.AwaitGone()

	t.Log("drift, and a writer that gets between the read and the write")
	r.AwaitQuiet()
	r.setGroups(two)
	var once sync.Once
	r.Neutron.Before(func(req proxy.Request) proxy.Action {
		if writesAPort(req) {
			once.Do(func() { _, _ = r.Project.SetPortGroups(context.Background(), two, def) })
		}
		return nil
	})
	pa.Reconcile().Await(rig.Settled).AwaitEvent("DriftMended", two)
	r.wrote(two, two)
	r.carries(two, def, front.ID())

	t.Log("a restore, with the attachment back first; a port that has gone; deletion with the group")
	r.restore(pa, front)
	r.wrote()
	r.Must(r.Project.DeletePort(t.Context(), two))
	front.Delete()
	pa.Delete().AwaitGone()
	front.AwaitGone()
	r.wrote(one)
	r.carries(one, def)
}

func TestAttachmentPicksUpTaggedPortsAndIdles(t *testing.T) {
	r := withPorts(t, rig.New(t, rig.Poll(500*time.Millisecond)))
	web, db := r.plainGroup("web"), r.plainGroup("db")
	none := raw.Port{Groups: []string{}}
	r.port(none, "shop")
	r.port(none, "shop", "WEB-tier")
	r.port(raw.Port{DeviceOwner: "network:dhcp", Groups: []string{}}, "shop", "web-tier")
	pa := r.attachment("shop").Apply(portTargets(
		"{name: web, groupIDs: ["+web+"], portTags: [shop, web-tier]}", "{name: db, groupIDs: ["+db+"], portTags: [db]}")).Await(rig.Settled)

	port := r.port(none, "shop", "web-tier")
	r.Await(func() error { return r.differs(port, web) })
	pa.AwaitEvent("Changed", port, "add group "+web)
	r.wrote(port)
	r.Must(r.Project.SetPortTags(t.Context(), port, "db"))
	pa.AwaitEvent("Changed", "add group "+db, "remove group "+web)
	r.wrote(port)
	r.carries(port, db)

	pa.Await(rig.Settled)
	wantIdlePolls(r.Rig, 3)
}

func TestAttachmentAdoptsTakesAndGivesBack(t *testing.T) {
	r := withPorts(t, rig.New(t))
	def, web, doomed := r.defaultGroup(), r.plainGroup("web"), r.plainGroup("doomed")
	had, lacked := r.portWith(def, web), r.portWith(def, doomed)

	pa := r.attachment("shop").Apply(portTargets(idOnPorts("web", web, had))).Await(rig.Settled)
	pa.Delete().AwaitGone()
	r.wrote()

	both := idOnPorts("web", web, had, lacked)
	pa.Apply(exclusiveMode, portTargets(both, refOnPorts("late", lacked))).Await("Ready=False SubResourcesReady=False/WaitingForReference")
	r.carries(had, web)
	r.carries(lacked, def, doomed, web)
	pa.Apply(exclusiveMode, portTargets(both)).Await(rig.Settled)
	r.carries(lacked, web)
	r.Must(r.Project.DeleteGroup(t.Context(), doomed))
	r.Neutron.Reset()

	pa.Apply(exclusiveMode, portTargets(idOnPorts("web", web, had))).Await(rig.Settled)
	r.wrote(lacked)
	r.carries(lacked, def)
	pa.Apply(portTargets(idOnPorts("web", web, had))).Await(rig.Settled)
	r.carries(had, def, web)
	pa.Apply(exclusiveMode, portTargets(both)).Await(rig.Settled)

	t.Log("to another project's login the ports are missing, which is not gone")
	r.SetCloud(r.AdminCloud)
	r.Await(func() error { return pa.Reconcile().Check("Synced=False", "last seen from project") })
	pa.Delete().Await("Synced=False", "last seen from project")
	r.Neutron.Reset()
	r.SetCloud(r.Project.Cloud)
	pa.AwaitGone()
	r.wrote(had, lacked)
	r.carries(had, def, web)
	r.carries(lacked, def)

	t.Log("a group that was there before comes off if its own deletion waits for that")
	group := r.Group("web").Adopting(web).Apply().Await(rig.Settled)
	pa.Apply(portTargets(refOnPorts("web", had))).Await(rig.Settled)
	group.Delete().Await("Synced=False", had)
	pa.Apply().Await(rig.Settled)
	group.AwaitGone()
	r.carries(had, def)
}

func TestAttachmentsShareAPort(t *testing.T) {
	base := rig.New(t, rig.Stopped())
	r, n := withPorts(t, base), portRig{Rig: base.Neighbour(), t: t}
	r.Start()
	def, web, ops, old := r.defaultGroup(), r.plainGroup("web"), r.plainGroup("ops"), r.plainGroup("old")
	port := r.portWith(def, old)

	first := r.attachment("first").Apply(portTargets(idOnPorts("web", web, port), idOnPorts("old", old, port))).Await(rig.Settled)
	strict := r.attachment("strict").Apply(exclusiveMode, portTargets(idOnPorts("web", web, port))).Await(rig.Settled, "/first")
	r.wrote(port, port)
	r.restore(strict, first)
	r.wrote()
	r.carries(port, web, old)

	t.Log("the pair outlives the attachment that added it")
	first.Patch("spec: {forProvider: {" + portTargets(idOnPorts("old", old, port)) + "}}").Await(rig.Settled)
	strict.Reconcile()
	r.wrote()

	t.Log("another namespace has a say only with a login for the project")
	r.setGroups(port, web, old, ops)
	stranger := n.attachment("ops").Apply(exclusiveMode, portTargets(idOnPorts("ops", ops, port))).Await("SubResourcesReady=False/Rejected", "no port")
	strict.Reconcile()
	r.carries(port, web, old)
	n.SetSecret("openstack", map[string][]byte{"clouds.yaml": r.Project.CloudsYAML(r.Via())})
	r.Await(func() error {
		return stranger.Reconcile().Check("SubResourcesReady=False/Conflict", "/strict", "keepGroups")
	})
	r.wroteSoFar(port)

	t.Log("and only if the namespace that holds the port lets it in")
	strict.Apply(exclusiveMode, "keepGroups: [{namespace: "+n.Namespace+"}]", portTargets(idOnPorts("web", web, port))).Await(rig.Settled)
	stranger.Await(rig.Settled)
	r.wrote(port)
	for _, o := range []*rig.Object{strict, first, stranger} {
		o.Reconcile().Await(rig.Settled)
	}
	r.wrote()
	r.carries(port, web, old, ops)

	t.Log("the last Exclusive gives back what the first took")
	strict.Delete().AwaitGone()
	r.carries(port, old, ops)
	stranger.Delete().AwaitGone()
	first.Delete().AwaitGone()
	r.carries(port, def, old, ops)
}

func TestAttachmentFailsOnlyTheTargetAtFault(t *testing.T) {
	r := withPorts(t, rig.New(t, rig.Poll(2*time.Second))) // It caps the back-off.
	const nothing = "00000000-0000-4000-8000-000000000000"
	web := r.plainGroup("web")
	stateless, err := r.Project.CreateGroup(t.Context(), raw.Group{Name: "fast", Stateful: new(false)})
	r.Must(err)
	good, open := r.portWith(), r.port(raw.Port{PortSecurity: new(false)})
	mixed, dhcp := r.portWith(stateless.ID), r.port(raw.Port{DeviceOwner: "network:dhcp", Groups: []string{}})

	pa := r.attachment("shop").Apply(portTargets(
		idOnPorts("missing", web, nothing), idOnPorts("open", web, open), idOnPorts("mixed", web, mixed), idOnPorts("dhcp", web, dhcp),
		idOnPorts("no-group", nothing, good), idOnPorts("good", web, good),
	)).Await("Ready=False Progressing=False SubResourcesReady=False/Rejected Synced=False").Reconcile().Reconcile()
	r.wrote(good)
	for i, words := range []string{"no port " + nothing, open + " has no port security", mixed + " cannot mix stateful", "network:dhcp", "no group " + nothing, ""} {
		if got := targetsOf(pa)[i]; got.State != either(words == "", v1alpha1.RuleApplied, v1alpha1.RuleRejected) || !strings.Contains(got.Message, words) {
			t.Errorf("want a target that says %q, got %+v", words, got)
		}
	}

	rival := r.attachment("rival").Apply(exclusiveMode, portTargets(idOnPorts("fast", stateless.ID, good)))
	rival.Await("SubResourcesReady=False/Conflict Synced=False", good, "/shop").Delete().AwaitGone()
	r.wrote()

	t.Log("one write swaps a stateless group for a stateful one; a port that refuses holds back no other")
	answer := func(status int, body string) {
		r.Neutron.Before(func(req proxy.Request) proxy.Action {
			return either(writesAPort(req) && strings.HasSuffix(req.Path, good), proxy.Respond(status, nil, body), nil)
		})
	}
	answer(http.StatusForbidden, `{"NeutronError": {"type": "PolicyNotAuthorized", "message": "not this port"}}`)
	pa.Apply(exclusiveMode, portTargets(idOnPorts("mixed", web, mixed))).Await("SubResourcesReady=False/RevocationBlocked Synced=False", good, "not this port")
	r.carries(mixed, web)
	answer(http.StatusOK, fmt.Sprintf(`{"port": {"id": %q, "security_groups": []}}`, good))
	pa.Await("SubResourcesReady=False/RevocationBlocked", "holds other groups")
	r.Neutron.Before(nil)
	pa.Delete().AwaitGone()
	r.carries(mixed, stateless.ID)
	r.carries(good)
}

func TestAttachmentPolicies(t *testing.T) {
	r := withPorts(t, rig.New(t))
	a, b := r.plainGroup("a"), r.plainGroup("b")
	port := r.portWith()
	const drifted = "Progressing=False SubResourcesReady=False/Drifted Synced=True"
	i := 0
	for actions := range policies {
		i++
		t.Log(actions)
		create, update := allows(actions, "Create"), allows(actions, "Update")
		pa := r.attachment(fmt.Sprint("pa-", i)).Spec("managementPolicies: [" + actions + "]")
		pa.Apply(portTargets(idOnPorts("t", a, port))).Await(either(create, rig.Settled, "Ready=False "+drifted))
		want := either(create, []string{a}, nil)
		r.carries(port, want...)

		pa.Apply(portTargets(idOnPorts("t", b, port))).Await(either(create && update, rig.Settled, drifted))
		want = either(create && update, []string{b}, want)
		r.carries(port, want...)

		pa.Delete().AwaitGone()
		want = either(allows(actions, "Delete"), nil, want)
		if r.carries(port, want...); len(want) > 0 {
			r.setGroups(port)
		}
	}
}

func TestAttachmentHealsAfterAMishapAtEveryRequest(t *testing.T) {
	t.Parallel()
	for name, m := range mishaps() {
		t.Run(name, func(t *testing.T) {
			r := withPorts(t, rig.New(t))
			def, a, b := r.defaultGroup(), r.plainGroup("a"), r.plainGroup("b")
			port := r.portWith(def)
			everyRequest(t, 4, func(n int64) bool {
				pa := r.attachment(fmt.Sprint("pa-", n))
				settled := func() error { return pa.Check(rig.Settled) }
				create := strike(r.Rig, m, n, func() { pa.Apply(exclusiveMode, portTargets(idOnPorts("t", a, port))) }, settled)
				r.carries(port, a)
				move := strike(r.Rig, m, n, func() { pa.Apply(exclusiveMode, portTargets(idOnPorts("t", b, port))) }, settled)
				r.carries(port, b)
				remove := strike(r.Rig, m, n, func() { pa.Delete() }, pa.Gone)
				r.carries(port, def)
				return create || move || remove
			})
		})
	}
}

func TestAttachmentUndoesAWriteThatLandsAfterItsDeletion(t *testing.T) {
	r := withPorts(t, rig.New(t, rig.Tune(func(s *reconciler.Settings) { s.SettleTime = 10 * time.Second })))
	port, release := r.portWith(), make(chan struct{})
	r.Neutron.Before(proxy.Once(writesAPort, proxy.DeliverLate(release)))
	pa := r.attachment("shop").Apply(portTargets(idOnPorts("t", r.plainGroup("a"), port))).Await("Synced=False").Delete()
	time.AfterFunc(500*time.Millisecond, func() { close(release) })
	pa.AwaitGone()
	r.wrote(port, port)
	r.carries(port)
}
