package reconciler

import (
	"context"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	guardrailsv1 "github.com/provider-neutron/provider-neutron/apis/guardrails/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/limits"
)

// readLimits fails the reconcile if the guardrails cannot be read, unless all that it can do is delete.
func (s *Scope) readLimits(ctx context.Context) (err error) {
	if s.Limits, err = s.Guardrails.For(ctx, s.Object.GetNamespace()); err != nil && !meta.WasDeleted(s.Object) {
		return err
	}
	if s.Guardrails.Begin(s.Object, s.Limits) {
		s.wasSettled = false // What new limits change is no drift.
	}
	s.Request.WakeAt(s.Limits.Blocks.NextExpiry())
	return nil
}

// watchGuardrails wakes a kind's objects when their limits change.
func (o Options) watchGuardrails(c controller.Controller, k Kind) error {
	if !k.Guarded {
		return nil
	}
	o.Watch(c, guardrailsv1.Kind, func(ctx context.Context, _ client.Object) []reconcile.Request {
		return o.stale(ctx, k.Name, index.All)
	}, predicate.GenerationChangedPredicate{})
	return c.Watch(source.Func(func(ctx context.Context, q workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
		o.Guardrails.OnRelabel(func(namespace string) {
			for _, req := range o.stale(ctx, k.Name, index.InNamespace(namespace)) {
				q.Add(req)
			}
		})
		return nil
	}))
}

// stale returns the objects whose last reconcile went by other limits. What an error hides, the next poll finds.
func (o Options) stale(ctx context.Context, kind string, among index.Key) []reconcile.Request {
	objects, _ := index.Find[index.Managed](ctx, o.Index, kind, among)
	var requests []reconcile.Request
	var bound limits.Bound
	var err error
	for i, mg := range objects {
		if i == 0 || mg.GetNamespace() != objects[i-1].GetNamespace() {
			bound, err = o.Guardrails.For(ctx, mg.GetNamespace())
		}
		if err != nil || o.Guardrails.Stale(mg, bound) || mg.GetCondition(v1alpha1.TypeSubResourcesReady).Reason == v1alpha1.ReasonUnreachable {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(mg)})
		}
	}
	return requests
}
