package reconciler

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/composed"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/state"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/status"
)

// Watch makes a controller watch one of the provider's kinds, once that has a CRD.
func (o Options) Watch(c controller.Controller, kind string, requests handler.MapFunc, p ...predicate.Predicate) {
	o.WhenServed(func() error {
		return c.Watch(source.Kind(o.Manager.GetCache(), o.Index.Object(kind), handler.EnqueueRequestsFromMapFunc(requests), p...))
	}, kind)
}

// watchDependencies wakes a kind's objects when their configs or the objects that they name change.
func (o Options) watchDependencies(c controller.Controller, k Kind) {
	for _, other := range v1alpha1.Kinds() {
		switch affected := finding(o.Index, k.Name, dependents); {
		case other.Name == k.Name: // An object takes over when a conflicting one goes.
			o.Watch(c, other.Name, exceptItself(affected), OnUpdate(k.referentChanged))
		case other.Referenced:
			o.Watch(c, other.Name, affected, OnUpdate(k.referentChanged))
		}
	}
	for _, kind := range index.ConfigKinds() {
		users := func(cfg index.Config) []index.Key { return []index.Key{index.UsesConfig(cfg)} }
		o.Watch(c, kind, finding(o.Index, k.Name, users), OnUpdate(loginChanged))
	}
}

// finding maps an object to the objects of a kind that have any of its keys.
func finding[T client.Object](x *index.Index, kind string, keys func(T) []index.Key) handler.MapFunc {
	return func(ctx context.Context, o client.Object) []reconcile.Request {
		return x.Requests(ctx, kind, keys(o.(T))...)
	}
}

// exceptItself leaves out the object that changed. The controller's own watch tells it, and
// a second request that came a moment later would cost a second reconcile and its read.
func exceptItself(requests handler.MapFunc) handler.MapFunc {
	return func(ctx context.Context, o client.Object) []reconcile.Request {
		return slices.DeleteFunc(requests(ctx, o), func(req reconcile.Request) bool { return req.NamespacedName == client.ObjectKeyFromObject(o) })
	}
}

// OnUpdate passes creations, deletions, and the updates that changed says matter.
func OnUpdate[T client.Object](changed func(before, after T) bool) predicate.Predicate {
	return predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool { return changed(e.ObjectOld.(T), e.ObjectNew.(T)) }}
}

// desireChanged is resource.DesiredStateChanged, less the provider's own
// annotations: a reconcile that writes them has no need of another. A backup's are news, though.
func desireChanged(before, after index.Managed) bool {
	desired := func(o client.Object) map[string]string {
		a := maps.Clone(o.GetAnnotations())
		maps.DeleteFunc(a, func(key, _ string) bool { return strings.HasPrefix(key, state.Prefix) })
		delete(a, meta.AnnotationKeyExternalCreatePending)
		delete(a, meta.AnnotationKeyExternalCreateFailed)
		return a
	}
	// The reconciler holds a deletion back until other finalizers have gone.
	released := meta.WasDeleted(after) && len(after.GetFinalizers()) < len(before.GetFinalizers())
	return before.GetGeneration() != after.GetGeneration() || released || composed.Unconfirmed(before) != composed.Unconfirmed(after) ||
		!maps.Equal(before.GetLabels(), after.GetLabels()) || !maps.Equal(desired(before), desired(after))
}

// dependents finds the objects that an object's coming, going or new id affects.
func dependents(mg index.Managed) []index.Key {
	keys := []index.Key{index.RefersTo(index.KindOf(mg), mg.GetNamespace(), mg.GetName()), index.HasID(index.ExternalID(mg))}
	if index.KindOf(mg) == v1alpha1.SecurityGroupKind {
		keys = append(keys, index.SelectsGroup(mg.GetNamespace()), index.NamesPolicy(index.TierOf(mg)))
	}
	return keys
}

// referentChanged reports whether references to an object may now resolve differently.
func (k Kind) referentChanged(before, after index.Managed) bool {
	return meta.GetExternalName(before) != meta.GetExternalName(after) || !slices.Equal(before.GetManagementPolicies(), after.GetManagementPolicies()) ||
		!maps.Equal(before.GetLabels(), after.GetLabels()) || composed.Unconfirmed(before) != composed.Unconfirmed(after) ||
		exportChanged(before, after) || k.AwaitsReady && status.Ready(before) != status.Ready(after)
}

// exportChanged reports whether a tierRef may now stand for a group or cease to.
func exportChanged(before, after index.Managed) bool {
	was, ok := before.(*v1alpha1.SecurityGroup)
	if !ok {
		return false
	}
	is := after.(*v1alpha1.SecurityGroup)
	return !slices.Equal(was.Spec.ForProvider.ExportTo, is.Spec.ForProvider.ExportTo) || index.TierOf(was) != index.TierOf(is) ||
		index.TierOf(is).Policy != "" && meta.WasDeleted(was) != meta.WasDeleted(is)
}

// loginChanged reports whether a config's users may now fare differently. Its
// first login is no news: they have waited for the same one.
func loginChanged(before, after index.Config) bool {
	was, is := before.GetCondition(xpv2.TypeReady), after.GetCondition(xpv2.TypeReady)
	return before.GetGeneration() != after.GetGeneration() || was.Reason != "" && !was.Equal(is)
}
