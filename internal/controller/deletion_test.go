package controller_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/cluster/lab/proxy"
	"github.com/provider-neutron/provider-neutron/cluster/lab/rig"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/reconciler"
)

func TestAGroupInUseKeepsItsRulesAndNamesItsPorts(t *testing.T) {
	r := rig.New(t)
	web := r.Group("web").Apply(rig.Rules(ssh)).Await(rig.Settled)
	port := r.HandPort("vm-1", web.ID())
	r.HandPort("unrelated")

	web.Delete().Await("Ready=False/Deleting Progressing=True/Deleting Synced=False", `these ports: `+port.ID+` "vm-1"`).Holds(rig.In(22, office))
	r.Must(r.Project.DeletePort(t.Context(), port.ID))
	web.AwaitGone()
	awaitGroups(r, 0)
}

func TestDeletingAGroupNeverStrandsItsRuleObjects(t *testing.T) {
	r := rig.New(t)
	web := r.Group("web").Apply().Await(rig.Settled)
	byRef := r.Rule("by-ref").Apply(inWeb, fromLAN("80")).Await(rig.Settled)
	waits := r.Rule("waits").Apply(inWeb, fromLAN("81")).Await(rig.Settled)
	byID := r.Rule("by-id").Apply("securityGroupID: "+web.ID(), fromLAN("82")).Await(rig.Settled)

	web.Delete().AwaitGone()
	awaitGroups(r, 0)
	byRef.Await("Ready=False SubResourcesReady=False/WaitingForReference").Delete().AwaitGone()
	byID.Await("Ready=False SubResourcesReady=False/NotFound").Delete().AwaitGone()

	waits.Await("Ready=False SubResourcesReady=False/WaitingForReference")
	web.Apply().Await(rig.Settled)
	waits.Await(rig.Settled)
	web.Holds(rig.In(81, lan))
}

func TestARuleObjectIsRevokedAfterItsGroupsObjectIsOrphaned(t *testing.T) {
	r := rig.New(t)
	web := r.Group("web").Spec("managementPolicies: [Observe, Create, Update]").Apply(rig.Rules(ssh)).Await(rig.Settled)
	rule := r.Rule("http").Apply(inWeb, fromLAN("80")).Await(rig.Settled)
	web.Delete().AwaitGone()
	rule.Delete().AwaitGone()
	if got := r.Groups(); len(got) != 1 || len(got[0].Rules) != 1 || got[0].Rules[0].String() != rig.In(22, office) {
		t.Errorf("want the group left with its inline rule, got %+v", got)
	}
}

func TestCreatingAndAtOnceDeletingLeavesNothing(t *testing.T) {
	// So long that any needless wait for a create in doubt would fail the test.
	r := rig.New(t, rig.Tune(func(s *reconciler.Settings) { s.SettleTime = time.Hour }))
	r.Group("warm").Apply().Await(rig.Settled).Delete().AwaitGone()
	for i := range 8 {
		web := r.Group(fmt.Sprint("web-", i)).Apply(rig.Rules(ssh))
		time.Sleep(time.Duration(i*i) * 4 * time.Millisecond) // Another moment of its life each time.
		web.Delete().AwaitGone()
	}
	r.Group("last").Apply().Await(rig.Settled).Delete().AwaitGone()
	awaitGroups(r, 0)
}

func TestADeletionThatRacesARefusedCreateDoesNotWait(t *testing.T) {
	r := rig.New(t, rig.Tune(func(s *reconciler.Settings) { s.SettleTime = time.Hour }))
	var sent atomic.Bool
	deleted := make(chan struct{})
	r.Neutron.Before(func(req proxy.Request) proxy.Action {
		if !createsGroup(req) {
			return nil
		}
		sent.Store(true)
		select {
		case <-deleted:
		case <-t.Context().Done():
		}
		return proxy.Respond(http.StatusBadRequest, nil, `{"NeutronError": {"type": "BadRequest", "message": "no"}}`)
	})
	web := r.Group("web").Apply()
	awaitFlag(r, &sent, "a create")
	web.Delete()
	close(deleted)
	web.AwaitGone()
}

func TestAnObjectThatVanishesDuringItsCreateLeavesNothing(t *testing.T) {
	r := rig.New(t)
	release := hold(r, createsGroup)
	web := r.Group("web").Apply()
	awaitWrites(r, 1)
	web.Vanish()
	release()
	awaitWrites(r, 2)
	awaitGroups(r, 0)
}

func TestAnObjectThatVanishesBeforeItsIDIsSavedLeavesNothing(t *testing.T) {
	r := rig.New(t)
	var saving atomic.Bool
	gone := make(chan struct{})
	r.BeforeKubeWrite(func(req *http.Request) {
		if strings.HasSuffix(req.URL.Path, "/securitygroups/web") && slices.ContainsFunc(r.Neutron.Requests(), createsGroup) {
			saving.Store(true)
			select {
			case <-gone:
			case <-t.Context().Done():
			}
		}
	})
	web := r.Group("web").Apply()
	awaitFlag(r, &saving, "the save of the id")
	awaitGroups(r, 1)
	web.Vanish()
	close(gone)
	awaitGroups(r, 0)
}

func TestTheConfigAndItsSecretOutliveTheirUsers(t *testing.T) {
	r := rig.New(t)
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: r.Namespace, Name: "openstack"}}
	config := &v1alpha1.ProviderConfig{ObjectMeta: metav1.ObjectMeta{Namespace: r.Namespace, Name: "default"}}
	read := func(o client.Object) error { return r.Kube.Get(t.Context(), client.ObjectKeyFromObject(o), o) }

	r.Group("web").Apply().Await(rig.Settled).Delete().AwaitGone()
	r.Await(func() error {
		unused := &corev1.Secret{ObjectMeta: secret.ObjectMeta}
		if r.Must(read(unused)); len(unused.Finalizers) > 0 {
			return fmt.Errorf("an unused Secret is held by %v", unused.Finalizers)
		}
		return nil
	})

	web := r.Group("web").Apply(rig.Rules(ssh)).Await(rig.Settled)
	rule := r.Rule("http").Apply(inWeb, fromLAN("80")).Await(rig.Settled)
	r.AwaitQuiet()
	r.Must(errors.Join(r.Kube.Delete(t.Context(), secret), r.Kube.Delete(t.Context(), config)))
	r.Await(func() error {
		r.Must(read(config))
		if c := config.GetCondition("Terminating"); !strings.Contains(c.Message, r.Namespace+"/web") || config.Status.Users != 2 {
			return fmt.Errorf("want the config to name its 2 users, got %+v", config.Status)
		}
		return nil
	})

	r.Start() // With no credentials in memory.
	web.Delete().AwaitGone()
	r.Must(errors.Join(read(secret), read(config)))
	rule.Delete().AwaitGone()
	awaitGroups(r, 0)
	r.Await(func() error {
		if errSecret, errConfig := read(secret), read(config); !kerrors.IsNotFound(errSecret) || !kerrors.IsNotFound(errConfig) {
			return fmt.Errorf("want both gone, got the finalizers %v and %v", secret.Finalizers, config.Finalizers)
		}
		return nil
	})
}

func TestAnotherFinalizerDelaysDeletionOnlyUntilItGoes(t *testing.T) {
	r := rig.New(t)
	web := r.Group("web").Metadata("finalizers: [example.org/backup]").Apply().Await(rig.Settled)
	r.Neutron.Reset()
	web.Delete()
	r.Await(func() error { return passes(r, 2) })
	r.NoWrites()
	web.Metadata().Apply().AwaitGone()
	awaitGroups(r, 0)
}

func TestA404FromAnotherProjectIsNotGone(t *testing.T) {
	r := rig.New(t, rig.Stopped())
	other := r.Neighbour()
	r.Start()
	web := r.Group("web").Apply(rig.Rules(ssh)).Await(rig.Settled)
	rule := r.Rule("http").Apply(inWeb, fromLAN("80")).Await(rig.Settled)
	r.Neutron.Reset()

	r.SetCloud(other.Project.Cloud)
	r.Await(func() error {
		return web.Reconcile().Check("Ready=True Synced=False", "last seen from project "+r.Project.ProjectID)
	})
	rule.Delete().Await("Synced=False", "last seen from project", "managementPolicies")
	web.Delete().Await("Synced=False", "last seen from project", "managementPolicies")
	r.NoWrites()

	r.SetCloud(r.Project.Cloud)
	web.AwaitGone()
	rule.AwaitGone()
	awaitGroups(r, 0)
}

func TestAnAdminsRuleObjectIsRevokedInAnotherProjectAfterItsGroupsObjectHasGone(t *testing.T) {
	r := rig.New(t, rig.Stopped())
	r.SetCloud(r.AdminCloud)
	r.Start()
	g := r.HandGroup("theirs")
	web := r.Group("web").Spec(observeOnly).Adopting(g.ID).Apply("projectID: " + r.Project.ProjectID).Await(rig.Settled)
	rule := r.Rule("http").Apply(inWeb, fromLAN("80")).Await(rig.Settled)

	web.Delete().AwaitGone()
	rule.Delete().AwaitGone()
	if got := r.Groups(); len(got) != 1 || len(got[0].Rules) != 0 {
		t.Errorf("want the group left with no rule, got %+v", got)
	}
}
