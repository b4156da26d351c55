package controller_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	policy "github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/rig"
)

const (
	observeOnly = "managementPolicies: [Observe]"
	notFound    = "Ready=False Progressing=False SubResourcesReady=False/NotFound Synced=False"
)

func TestImportFindsExactlyOneGroupOfItsOwnProject(t *testing.T) {
	r := rig.New(t, rig.Stopped())
	other := r.Neighbour()
	r.Start()
	tagged := func(in *rig.Rig, name string, tags ...string) string {
		g := in.HandGroup(name)
		r.Must(in.Project.SetGroupTags(t.Context(), g.ID, tags...))
		return g.ID
	}
	lower, upper := tagged(r, "web", "prod", "a,b"), tagged(r, "Web", "Prod")
	twinA, twinB := tagged(r, "twin", "blue", "x"), tagged(r, "twin", "green", "x")
	theirs := tagged(other, "theirs", "prod")

	for name, c := range map[string]struct{ query, want string }{
		"id":            {"id: " + strings.ToUpper(twinB), twinB},
		"name":          {"name: web", lower},
		"name-case":     {"name: Web", upper},
		"tag-case":      {"tags: [Prod]", upper},
		"tag-comma":     {"tags: ['a,b']", lower},
		"name-and-tags": {"name: twin, tags: [x, blue]", twinA},
	} {
		if got := r.Group(name).Spec(observeOnly).Apply("import: {" + c.query + "}").Await(rig.Settled).ID(); got != c.want {
			t.Errorf("import {%s}: want %s, got %s", c.query, c.want, got)
		}
	}
	for name, c := range map[string]struct {
		query string
		words []string
	}{
		"ambiguous":  {"name: twin", []string{twinA, twinB}},
		"wrong-case": {"name: WEB", []string{"no group"}},
		"their-name": {"name: theirs", []string{"no group"}},
		"their-id":   {"id: " + theirs, []string{"no group"}},
	} {
		r.Group(name).Apply("import: {"+c.query+"}").Await(notFound, c.words...)
	}

	r.Group("ambiguous").Apply("name: twin, tags: [green, x], import: {id: " + twinB + "}").Await(rig.Settled)
	r.Group("wrong-case").Delete().AwaitGone()
	r.NoWrites()
}

func TestAGroupIsNeverAdoptedByNameAlone(t *testing.T) {
	r := rig.New(t)
	theirs := r.HandGroup("web", rig.RawTCP(23, lan))
	if r.Group("web").Apply().Await(rig.Settled).ID() == theirs.ID {
		t.Error("adopted a group for its name")
	}
}

func TestAnExternalNameThatFindsNothingCreatesNothing(t *testing.T) {
	r := rig.New(t)
	web := r.Group("web").Adopting("11111111-2222-3333-4444-555555555555").Apply().Await(notFound, "remove it to create a new group")
	r.Group("nameless").Spec(observeOnly).Apply().Await(notFound, "nothing to observe")
	r.NoWrites()
	web.Metadata().Apply().Await(rig.Settled)
}

func TestObserveOnlyReportsWhatIsThere(t *testing.T) {
	r := rig.New(t)
	g := r.HandGroup("legacy", rig.RawTCP(22, office), raw.Rule{Direction: "ingress", Protocol: new("icmp"), PortMin: new(0)})
	view := r.Group("view").Spec(observeOnly).Adopting(g.ID).Apply().Await(rig.Settled)
	at := view.AtProvider()
	if at.Name != "legacy" || at.ProjectID != r.Project.ProjectID || *at.RuleCount != 2 || len(at.ObservedRules) != 2 {
		t.Fatalf("got %+v", at)
	}
	for _, o := range at.ObservedRules {
		if o.Protocol == "icmp" && (o.PortRangeMin == nil || *o.PortRangeMin != 0 || o.PortRangeMax != nil) {
			t.Errorf("want ICMP type 0 with any code, got %+v", o)
		}
	}

	// With rules, it previews what managing the group would change.
	view.Apply(rig.Rules(ssh, rig.TCP("http", "80", lan))).Await("Ready=True SubResourcesReady=False/Drifted Synced=True", `"http"`, "icmp/0")
	if got := len(view.AtProvider().ObservedRules); got != 2 {
		t.Errorf("want both rules listed still, got %d", got)
	}

	r.Must(r.Project.DeleteGroup(t.Context(), g.ID))
	view.Reconcile().Await(notFound, "no longer exists").Delete().AwaitGone()
	r.NoWrites()
}

func TestAnAdoptedGroupIsEmptiedOnlyWhenToldTo(t *testing.T) {
	r := rig.New(t)
	// One rule is a predecessor's, and the other was made by hand.
	old := r.Group("old").Spec("managementPolicies: [Observe, Create, Update]").Apply("name: web", rig.Rules(ssh)).Await(rig.Settled)
	id := old.ID()
	old.Delete().AwaitGone()
	r.HandRule(id, rig.RawTCP(23, lan))
	r.Neutron.Reset()

	web := r.Group("web").Adopting(id).Apply().Await(rig.Settled).Reconcile()
	if r.NoWrites(); len(web.AtProvider().ObservedRules) != 2 {
		t.Errorf("want both rules listed, got %+v", web.AtProvider().ObservedRules)
	}
	web.Apply(rig.Rules(ssh, rig.TCP("telnet", "23", lan))).Await(rig.Settled)
	r.NoWrites()

	// Dropping the last rules revokes them, and nobody else's.
	r.Stop()
	r.HandRule(id, rig.RawTCP(24, lan))
	web.Apply()
	r.Start()
	web.Await(rig.Settled).Holds(rig.In(24, lan))
	web.Apply("unmanagedRules: Delete").Await(rig.Settled).Holds()
}

func TestTheProjectsDefaultGroupIsManagedButNeverRenamedOrDeleted(t *testing.T) {
	r := rig.New(t)
	base := r.Group("base").Apply("import: {name: default}", rig.Rules(ssh)).Await(rig.Settled).Holds(rig.In(22, office))
	if name := base.InCloud().Name; name != "default" {
		t.Errorf("renamed to %q", name)
	}
	r.Neutron.Reset()
	base.Delete().AwaitGone()
	r.NoWrites()
}

// policies yields each way to allow Create, Update and Delete. LateInitialize
// changes nothing, since the provider never writes to a spec.
func policies(yield func(actions string) bool) {
	for _, actions := range []string{
		"'*'", "Observe", "Observe, LateInitialize", "Observe, Create", "Observe, Update", "Observe, Delete",
		"Observe, Create, Update", "Observe, Create, Delete", "Observe, Update, Delete", "Observe, Create, Update, Delete",
	} {
		if !yield(actions) {
			return
		}
	}
}

func allows(actions, action string) bool {
	return actions == "'*'" || strings.Contains(actions, action)
}

// either returns a if ok, and otherwise b.
func either[T any](ok bool, a, b T) T {
	if ok {
		return a
	}
	return b
}

func TestEveryManagementPolicyOfAGroup(t *testing.T) {
	r := rig.New(t)
	for actions := range policies {
		spec := "managementPolicies: [" + actions + "]"
		web := r.Group("web").Spec(spec).Apply("description: new, tags: [a]", rig.Rules(ssh))
		if allows(actions, "Create") {
			if g := web.Await(rig.Settled).Holds(rig.In(22, office)).InCloud(); g.Description != "new" || len(g.Tags) != 1 {
				t.Errorf("[%s]: want the group created whole, got %+v", actions, g)
			}
		} else {
			web.Await("Ready=False Progressing=False")
			awaitGroups(r, 0)
			web.Adopting(r.HandGroup("web", rig.RawTCP(22, office)).ID)
		}

		update := allows(actions, "Update")
		web.Apply(rig.Rules(rig.TCP("http", "80", lan))).
			Await(either(update, rig.Settled, "Ready=True Progressing=False SubResourcesReady=False/Drifted Synced=True")).
			Holds(either(update, rig.In(80, lan), rig.In(22, office)))

		web.Delete().AwaitGone()
		left := r.Groups()
		if want := either(allows(actions, "Delete"), 0, 1); len(left) != want {
			t.Fatalf("[%s]: want %d groups after deletion, got %+v", actions, want, left)
		}
		for _, g := range left {
			r.Must(r.Project.DeleteGroup(t.Context(), g.ID))
		}
	}
}

func TestEveryManagementPolicyOfARuleObject(t *testing.T) {
	r := rig.New(t)
	web := r.Group("web").Apply("unmanagedRules: Report").Await(rig.Settled)
	empty := func() {
		for _, left := range web.InCloud().Rules {
			r.Must(r.Project.DeleteRule(t.Context(), left.ID))
		}
	}
	for i, actions := range slices.Collect(policies) {
		rule := r.Rule(fmt.Sprint("http-", i)).Spec("managementPolicies: ["+actions+"]").Apply(inWeb, fromLAN("80"))
		for range 2 { // The second time, it has been deleted by hand.
			if !allows(actions, "Create") {
				rule.Await("Ready=False SubResourcesReady=False/Drifted")
				r.HandRule(web.Holds().ID(), rig.RawTCP(80, lan))
				rule.Reconcile()
			}
			rule.Await(rig.Settled)
			web.Holds(rig.In(80, lan))
			empty()
			rule.Reconcile()
		}
		if !allows(actions, "Create") {
			r.HandRule(web.ID(), rig.RawTCP(80, lan))
		}
		rule.Reconcile().Await(rig.Settled)

		update := allows(actions, "Update")
		rule.Apply(inWeb, fromLAN("81")).Await(either(update, rig.Settled, "SubResourcesReady=False/Drifted"))
		kept := []string{either(update, rig.In(81, lan), rig.In(80, lan))}
		web.Holds(kept...)

		rule.Delete().AwaitGone()
		web.Holds(either(allows(actions, "Delete"), nil, kept)...)
		empty()
	}
}

func TestAPausedGroupIsLeftAloneAndKeepsItsClaim(t *testing.T) {
	r := rig.New(t)
	web := r.Group("web").Apply(rig.Rules(ssh)).Await(rig.Settled)
	r.Neutron.Reset()
	web.Spec("managementPolicies: []").Apply(rig.Rules(rig.TCP("http", "80", lan))).Await("Synced=False/ReconcilePaused")
	r.Group("second").Adopting(web.ID()).Apply().Await("SubResourcesReady=False/Conflict").Delete().AwaitGone()
	r.NoWrites()
	web.Spec().Apply(rig.Rules(rig.TCP("http", "80", lan))).Await(rig.Settled).Holds(rig.In(80, lan))
}

func TestAComposedObjectWaitsUntilTheFunctionHasSeenIt(t *testing.T) {
	const owner = "ownerReferences: [{apiVersion: example.org/v1, kind: Policy, name: shop, uid: shop, controller: true}]"
	seen := func(uid string) string { return fmt.Sprintf("annotations: {%s: %q}", policy.AnnotationSeenUID, uid) }
	r := rig.New(t)
	web := r.Group("web").Spec("managementPolicies: [Observe, Create, Update]").Metadata(owner, seen("none")).Apply(rig.Rules(ssh))
	web.Await("Ready=False SubResourcesReady=False/Applying Synced=True", "waiting for its policy")
	r.Group("revived").Metadata(owner, seen("that-of-an-earlier-one")).Apply().Await("Ready=False Synced=True", "waiting for its policy").Delete().AwaitGone()
	r.NoWrites()

	web.Metadata(owner, seen(string(web.Get().GetUID()))).Apply(rig.Rules(ssh)).Await(rig.Settled)
	// The message gives the way out for a copy that has no policy.
	r.Group("copy").Metadata(seen("none")).Apply().Await("Ready=False", "remove its annotation").Metadata().Apply().Await(rig.Settled)
}
