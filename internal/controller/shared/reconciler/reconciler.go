// Package reconciler runs a kind on crossplane-runtime's managed reconciler, in
// the way that all of the provider's kinds share.
package reconciler

import (
	"context"
	"fmt"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	upjet "github.com/crossplane/upjet/v2/apis/configuration/v1alpha1"
	"github.com/crossplane/upjet/v2/pkg/reconciler/reconciliationpolicy"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/permit"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/queue"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/status"
)

const (
	// requestsPerReconcile bounds a reconcile: each of its phases
	// may end with a request that times out.
	requestsPerReconcile = 10
	firstRetry           = time.Second
	slowestRetry         = time.Minute
)

// A Kind is what sets one kind of managed resource apart.
type Kind struct {
	Name string
	// AwaitsReady is for a kind that needs what it refers to to be Ready, where
	// others need only its id.
	AwaitsReady bool
	// Guarded is for a kind that ClusterGuardrails bind.
	Guarded bool
	// Overrides is for a kind that applies blocks and expiry even while Scope.Altered is set.
	Overrides bool
	// Forget, if set, drops what is kept in memory about a resource that is gone.
	Forget func(index.Managed)
	// Source, if set, asks for reconciles that no change of an object explains.
	Source source.Source
	// Watch, if set, adds the watches that only this kind needs.
	Watch func(controller.Controller)
}

// An External returns a kind's client for one reconcile of one object. Its Disconnect is
// always called. Observe may also return a queue.Postponed or a status.Outcome: see translate.
type External[T index.Managed] func(*Scope, T) managed.TypedExternalClient[T]

// Setup starts a kind's controller once the kind has a CRD.
func Setup[T index.Managed](o Options, k Kind, external External[T]) {
	o.WhenServed(func() error { return start(o, k, external) }, append(index.ConfigKinds(), k.Name)...)
}

func start[T index.Managed](o Options, k Kind, external External[T]) error {
	gvk := v1alpha1.GroupVersion.WithKind(k.Name)
	name := managed.ControllerName(gvk.GroupKind().String())
	mgr := withStore{o.Manager}
	// A resource that keeps failing must still have its drift corrected within a poll.
	retries := reconciliationpolicy.NewExponentialFailureRateLimiter(min(firstRetry, o.PollInterval), min(slowestRetry, o.PollInterval))

	var r reconcile.Reconciler = managed.NewReconciler(mgr, resource.ManagedKind(gvk),
		managed.WithTypedExternalConnector(connect(o, k, external)),
		managed.WithManagementPolicies(),
		managed.WithReconcilerSupportedManagementPolicies(permit.Supported()),
		// Neutron picks the id. Observe finds a group whose id was never saved, so an
		// unanswered create needs neither a person nor a wait.
		managed.WithInitializers(),
		managed.WithDeterministicExternalName(true),
		managed.WithCreationGracePeriod(0),
		managed.WithFinalizer(reconciliationpolicy.NewFinalizer(
			resource.NewAPIFinalizer(mgr.GetClient(), managed.FinalizerName),
			reconciliationpolicy.WithFinalizerRateLimiter(retries))),
		managed.WithTimeout(max(requestsPerReconcile*o.RequestTimeout, time.Minute)),
		managed.WithPollInterval(o.PollInterval),
		managed.WithMinPollInterval(min(firstRetry, o.PollInterval)),
		managed.WithLogger(o.Logger.WithValues("controller", name)),
		managed.WithRecorder(terse{o.Recorder}),
		managed.WithMetricRecorder(o.Metrics))
	r = reconciliationpolicy.NewReconciler(r, o.Manager, gvk,
		reconciliationpolicy.WithRateLimiter(retries), reconciliationpolicy.WithSource(o.retryPolicy))
	r, options := queue.Wrap(draining(r, o.DrainTimeout), queue.Options{
		Manager: o.Manager, PollInterval: o.PollInterval, PoolSize: o.ReconcilesPerCloud, Retries: retries, Factory: o.NewQueue, Fatal: o.Fatal,
		CloudOf: func(ctx context.Context, req reconcile.Request) (string, bool) {
			mg := o.Index.Object(k.Name).(index.Managed)
			if o.Manager.GetClient().Get(ctx, req.NamespacedName, mg, client.UnsafeDisableDeepCopy) != nil {
				return "", true
			}
			return o.Connector.Host(ctx, mg), mg.ManagedStatus().ObservedGeneration != mg.GetGeneration() || meta.WasDeleted(mg)
		},
	})

	forget := predicate.Funcs{DeleteFunc: func(e event.DeleteEvent) bool {
		mg := e.Object.(index.Managed)
		o.Guardrails.Forget(mg)
		if status.Forget(mg.GetUID()); k.Forget != nil {
			k.Forget(mg)
		}
		return true
	}}
	b := ctrl.NewControllerManagedBy(o.Manager)
	if k.Source != nil {
		b = b.WatchesRawSource(k.Source)
	}
	c, err := b.Named(name).For(o.Index.Object(k.Name), builder.WithPredicates(forget, OnUpdate(desireChanged))).WithOptions(options).Build(r)
	if err != nil {
		return fmt.Errorf("cannot start the %s controller: %w", k.Name, err)
	}
	if k.Watch != nil {
		k.Watch(c)
	}
	o.watchDependencies(c, k)
	return o.watchGuardrails(c, k)
}

// retryPolicy returns a resource's own policy, or else its config's.
func (o Options) retryPolicy(ctx context.Context, _ client.Client, r resource.Managed) (*upjet.ReconciliationPolicy, error) {
	mg := r.(index.Managed)
	policy := mg.GetReconciliationPolicy()
	// An error here would end the reconcile before it could report the missing config.
	if cfg, err := o.Connector.Config(ctx, mg); err == nil && policy == nil {
		policy = cfg.Settings().ReconciliationPolicy
	}
	return policy, nil
}

// draining lets a reconcile outlive a shutdown for a while, so that the next leader
// does not start with writes in flight.
func draining(r reconcile.Reconciler, timeout time.Duration) reconcile.Reconciler {
	if timeout == 0 {
		return r
	}
	return reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
		if ctx.Err() != nil {
			return reconcile.Result{}, nil // The next leader reconciles everything.
		}
		drain, cancel := context.WithCancel(context.WithoutCancel(ctx))
		defer cancel()
		defer context.AfterFunc(ctx, func() { time.AfterFunc(timeout, cancel) })()
		return r.Reconcile(drain, req)
	})
}
