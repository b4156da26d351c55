package rig

import (
	"errors"
	"fmt"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
)

// AwaitQuiet waits for Quiet. A condition says only that one reconcile has ended, and
// another often follows. So call this before counting requests, and before a
// change by hand that only a later reconcile is to see.
func (r *Rig) AwaitQuiet() {
	r.t.Helper()
	r.Await(r.Quiet)
}

// Quiet returns an error unless every watch has handled all that the API server
// holds, and no reconcile is running, due, or waiting for a retry.
//
// It leaves out what never ends: polls, refreshes of DNS names, and the retries
// of an object that reports a failure or is being deleted. Events may still be
// on their way.
func (r *Rig) Quiet() error {
	r.t.Helper()
	queues, watches, err := r.provider.running().parts()
	if err != nil {
		return err
	}
	// With no write in flight now, and none by the end, the lists in between hold.
	writes := r.KubeWrites()
	if err := r.idle(queues); err != nil {
		return err
	}
	stored := map[schema.GroupVersionKind]versions{}
	for _, w := range watches {
		if stored[w.kind] == nil {
			stored[w.kind] = r.stored(w.kind)
		}
		if !w.knows(stored[w.kind]) {
			return fmt.Errorf("a watch of %ss is behind", w.kind.Kind)
		}
	}
	if err := r.idle(queues); err != nil {
		return err
	}
	if r.KubeWrites() != writes {
		return errors.New("the provider is still writing to the API server")
	}
	return nil
}

func (r *Rig) idle(queues map[string]*queue) error {
	for name, q := range queues {
		busy, retries, _ := q.work()
		if len(busy) > 0 {
			return fmt.Errorf("%s has a pass running or due for %v", name, busy)
		}
		for _, req := range retries {
			if !r.stuck(name, req.NamespacedName) {
				return fmt.Errorf("%s is to retry %v", name, req)
			}
		}
	}
	return nil
}

// stuck reports whether a controller's object may go on retrying for ever.
func (r *Rig) stuck(controller string, key client.ObjectKey) bool {
	for _, kind := range index.ManagedKinds() {
		if managed.ControllerName(v1alpha1.GroupVersion.WithKind(kind).GroupKind().String()) != controller {
			continue
		}
		mg := r.Object(kind, key.Name).empty()
		return r.Kube.Get(r.t.Context(), key, mg) == nil && (meta.WasDeleted(mg) || mg.GetCondition(xpv2.TypeSynced).Status == corev1.ConditionFalse)
	}
	return false
}

// stored lists the objects of a kind that the provider is to see.
func (r *Rig) stored(kind schema.GroupVersionKind) versions {
	r.t.Helper()
	var scopes []client.ListOption
	for _, ns := range r.provider.namespaces {
		scopes = append(scopes, client.InNamespace(ns))
	}
	if clusterScoped(kind.Kind) {
		scopes = []client.ListOption{client.MatchingLabels{ownerLabel: r.provider.namespaces[0]}}
	}
	found := versions{}
	for _, scope := range scopes {
		list := &metav1.PartialObjectMetadataList{}
		list.SetGroupVersionKind(kind)
		r.Must(r.Kube.List(r.t.Context(), list, scope))
		for _, o := range list.Items {
			found[client.ObjectKeyFromObject(&o)] = o.ResourceVersion
		}
	}
	return found
}

// awaitSeen waits for a running provider to know what the test knows: a version of
// an object or, with none, that it is gone. Each kind has its own watch, so the
// test's next step could otherwise overtake this one.
func (r *Rig) awaitSeen(kind string, key client.ObjectKey, version string) {
	r.t.Helper()
	r.Await(func() error {
		p := r.provider.running()
		if !p.alive() {
			return nil
		}
		_, watches, err := p.parts()
		for _, w := range watches {
			if w.kind.Kind == kind && !w.saw(key, version) {
				return fmt.Errorf("the provider has not seen version %q of %s %s", version, kind, key)
			}
		}
		return err
	})
}
