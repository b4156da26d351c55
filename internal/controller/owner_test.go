package controller_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	policy "github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/proxy"
	"github.com/provider-neutron/provider-neutron/cluster/lab/rig"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/reconciler"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
)

// tierOf returns a handle on the group of the tier web, as the function composes it.
func tierOf(r *rig.Rig, name, policyName string) *rig.Object {
	return r.Group(name).Metadata(fmt.Sprintf("annotations: {%s: CloudNetworkPolicy/%s}, labels: {%s: web}", policy.AnnotationPolicy, policyName, policy.LabelTier))
}

// confirmed does the function's part for an object that waits for it, and returns an error until it has settled.
func confirmed(o *rig.Object) error {
	if mg := o.Get(); mg.GetAnnotations()[policy.AnnotationSeenUID] == policy.NotSeen {
		o.Patch(fmt.Sprintf("metadata: {annotations: {%s: %q}}", policy.AnnotationSeenUID, mg.GetUID()))
	}
	return o.Check(rig.Settled)
}

func ownerOf(o *rig.Object) secgroup.Owner { return secgroup.OwnerOf(o.InCloud().Tags) }

// Each round creates a group, loses its object, and takes it over from another installation.
func TestAMishapAtEveryWriteOfOwnerTagsHeals(t *testing.T) {
	t.Parallel()
	for name, m := range mishaps() {
		t.Run(name, func(t *testing.T) {
			r := rig.New(t)
			r.Apply(`{kind: ProviderConfig, metadata: {name: default}, spec: {credentials: {secretRef: {name: openstack, key: clouds.yaml}}, takeOverFrom: [old]}}`)
			everyRequest(t, 8, func(n int64) bool {
				web := tierOf(r, fmt.Sprint("web-", n), "shop")
				apply, settled := func() { web.Apply("tags: [mine]", rig.Rules(ssh)) }, func() error { return confirmed(web) }
				create := strike(r, m, n, apply, settled)
				before, owner := web.InCloud(), ownerOf(web)
				if owner.Installation == "" || owner.Namespace != r.Namespace || owner.Tier != "web" || owner.Imported || before.Description != "" {
					t.Fatalf("request %d: got %+v", n, before)
				}
				web.Vanish()
				owner.Installation = "old"
				r.Must(r.Project.SetGroupTags(t.Context(), before.ID, append(owner.Tags(), "mine")...))
				takeOver := strike(r, m, n, apply, settled)
				if after := r.Groups(); len(after) != 1 || after[0].ID != before.ID || !slices.Equal(slices.Sorted(slices.Values(after[0].Tags)), slices.Sorted(slices.Values(before.Tags))) {
					t.Fatalf("request %d: want only %+v, got %+v", n, before, after)
				}
				web.Holds(rig.In(22, office)).Delete().AwaitGone()
				awaitGroups(r, 0)
				return cmp.Or(create, takeOver)
			})
		})
	}
}

func TestAGroupThatIsLostBeforeItHasOwnerTagsIsFoundAgain(t *testing.T) {
	r := rig.New(t)
	r.Neutron.Before(func(req proxy.Request) proxy.Action {
		if strings.HasSuffix(req.Path, "/tags") {
			return proxy.Drop()
		}
		return nil
	})
	web := tierOf(r, "web", "shop").Apply(rig.Rules(ssh)).Await("Synced=False")
	r.Stop()
	web.Vanish()
	r.Neutron.Before(nil)
	r.Start()
	web.Apply(rig.Rules(ssh)).Await(rig.Settled)
	awaitGroups(r, 1)
}

func TestAGroupOfFormatV1GetsItsOwnerTagsAndNoOtherWrite(t *testing.T) {
	r := rig.New(t)
	old := r.HandGroup("legacy", rig.RawTCP(22, office))
	for name, forProvider := range map[string]string{"created": "tags: [mine]", "imported": "import: {id: " + old.ID + "}"} {
		r.Group(name).Apply(forProvider, rig.Rules(ssh)).Await(rig.Settled)
		r.AwaitQuiet()
		r.Neutron.Reset()
		g := tierOf(r, name, name).Apply(forProvider, rig.Rules(ssh))
		r.AwaitQuiet()
		if writes := r.Neutron.Writes(); len(writes) != 1 || ownerOf(g.Await(rig.Settled)).Imported != (name == "imported") || ownerOf(g).Policy != "CloudNetworkPolicy/"+name {
			t.Errorf("%s: want one write, of the owner tags; got %v and %+v", name, writes, g.InCloud())
		}
	}
	if got := r.Group("created").AtProvider().Tags; !slices.Equal(got, []string{"mine"}) {
		t.Errorf("want the status to have only the user's tags, got %q", got)
	}
	if got := r.Group("imported").InCloud().Name; got != "legacy" {
		t.Errorf("want the imported group to keep its name, got %q", got)
	}
	for _, e := range r.Events() {
		if e.Reason == "DriftMended" {
			t.Errorf("the migration counts as drift: %s", e.Message)
		}
	}
}

func TestOwnerTagsTellNamespacesApartAtDifferentURLs(t *testing.T) {
	r := rig.New(t, rig.Stopped())
	other := r.Neighbour()
	other.SetCloud(r.Project.Cloud)
	r.Start()
	web := tierOf(r, "web", "shop").Apply(rig.Rules(ssh)).Await(rig.Settled)
	other.Group("mine").Adopting(web.ID()).Apply(rig.Rules(rig.TCP("http", "80", lan))).Await("SubResourcesReady=False/Conflict", r.Namespace+"/web").Delete().AwaitGone()
	other.NoWrites()
}

func TestARestoredObjectWritesAndDeletesNothingUntilItIsConfirmed(t *testing.T) {
	r := rig.New(t)
	web := tierOf(r, "web", "shop").Apply(rig.Rules(ssh)).Await(rig.Settled)
	backup := web.Get()
	web.Apply(rig.Rules(rig.TCP("http", "80", lan))).Await(rig.Settled).Vanish()
	r.AwaitQuiet()
	r.Neutron.Reset()
	restore := func() {
		copied := backup.DeepCopyObject().(*v1alpha1.SecurityGroup)
		copied.UID, copied.ResourceVersion = "", ""
		r.Must(r.Kube.Create(t.Context(), copied))
	}
	restore()
	web.Await("Ready=False", "waiting for its policy").Delete().AwaitGone()

	t.Log("The garbage collector may be quicker than the provider.")
	r.Stop()
	restore()
	web.Delete()
	r.Start()
	web.AwaitGone()
	r.NoWrites()

	restore()
	r.Await(func() error { return confirmed(web) })
	web.Holds(rig.In(22, office)).Delete().AwaitGone()
	awaitGroups(r, 0)
}

func TestAShareThatWasOnlyFoundIsLeftBehind(t *testing.T) {
	r := rig.New(t)
	web := r.HandGroup("web")
	share := func(to string) *rig.Object {
		return r.Object(v1alpha1.RBACPolicyKind, "share").Apply("securityGroupID: "+web.ID, "targetProjectID: "+to)
	}
	r.Must(r.Project.Neutron(t.Context(), "POST", "/rbac-policies",
		raw.Object{"rbac_policy": raw.Object{"object_type": "security_group", "object_id": web.ID, "action": "access_as_shared", "target_tenant": partnerA}}, nil))
	for _, targets := range [][]string{{partnerA}, {partnerA, partnerB}, {partnerB, partnerA}} {
		for _, to := range targets {
			share(to).Await(rig.Settled)
		}
		share(targets[len(targets)-1]).Delete().AwaitGone()
		if got := sharesOf(t, r); !slices.Equal(got, []string{web.ID + " " + partnerA}) {
			t.Fatalf("after %v: want only the share that was there, got %q", targets, got)
		}
	}
}

func TestADeletedGroupOnAPortIsOfferedToItsPolicy(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		delay             time.Duration
		untagged, offered bool
	}{
		"AfterTheDelay": {delay: 2 * time.Second, offered: true},
		"NotBefore":     {delay: time.Hour},
		"NotIfUntagged": {untagged: true},
	} {
		t.Run(name, func(t *testing.T) {
			r := rig.New(t, rig.Tune(func(s *reconciler.Settings) { s.TakeBackDelay = tc.delay }))
			web := tierOf(r, "web", "shop").Apply(rig.Rules(ssh)).Await(rig.Settled)
			r.AwaitQuiet()
			r.HandPort("vm-1", web.ID())
			if tc.untagged {
				r.Must(r.Project.SetGroupTags(t.Context(), web.ID(), "mine"))
			}
			const offered = "SubResourcesReady=False/DeletionBlocked"
			if web.Delete().Await("Ready=False/Deleting Progressing=True/Deleting Synced=False"); tc.offered {
				web.Await(offered)
			} else if web.Check(offered) == nil {
				t.Error("want no offer")
			}
			web.Holds(rig.In(22, office))
		})
	}
}
