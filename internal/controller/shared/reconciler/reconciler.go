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
	"github.com/crossplane/upjet/v2/pkg/reconciler/reconciliationpolicy"
	"k8s.io/apimachinery/pkg/util/sets"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/cloud"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/status"
)

const (
	// requestsPerPass bounds a reconcile: it may wait for another's, and each phase of
	// its own may end with a request that times out.
	requestsPerPass = 10
	firstRetry      = time.Second
	slowestRetry    = time.Minute
)

// A Kind is what sets one kind of managed resource apart.
type Kind struct {
	Name string
	// AwaitsReady is for a kind that needs what it refers to to be Ready, where
	// others need only its id.
	AwaitsReady bool
	// Forget, if set, drops what is kept in memory about a resource that is gone.
	Forget func(index.Managed)
	// Source, if set, asks for reconciles that no change of an object explains.
	Source source.Source
	// Watch, if set, adds the watches that only this kind needs.
	Watch func(controller.Controller)
}

// An External returns the client for one reconcile. Its Disconnect is always called.
type External[T index.Managed] func(*cloud.Conn) managed.TypedExternalClient[T]

// Idle is the observation that ends a reconcile with Synced True.
func Idle() managed.ExternalObservation {
	return managed.ExternalObservation{ResourceExists: true, ResourceUpToDate: true}
}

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
		managed.WithTypedExternalConnector(connector[T]{cloud: o.Connector, external: external}),
		managed.WithManagementPolicies(),
		managed.WithReconcilerSupportedManagementPolicies(supportedPolicies()),
		// Neutron picks the id. Observe finds a group whose id was never saved, so a
		// create in doubt needs neither a person nor a wait.
		managed.WithInitializers(),
		managed.WithDeterministicExternalName(true),
		managed.WithCreationGracePeriod(0),
		managed.WithFinalizer(reconciliationpolicy.NewFinalizer(
			resource.NewAPIFinalizer(mgr.GetClient(), managed.FinalizerName),
			reconciliationpolicy.WithFinalizerRateLimiter(retries))),
		managed.WithTimeout(max(requestsPerPass*o.RequestTimeout, time.Minute)),
		managed.WithPollInterval(o.PollInterval),
		managed.WithMinPollInterval(min(firstRetry, o.PollInterval)),
		managed.WithPollIntervalHook(nextPoll),
		managed.WithLogger(o.Logger.WithValues("controller", name)),
		managed.WithRecorder(o.Recorder),
		managed.WithMetricRecorder(o.Metrics))
	r = reconciliationpolicy.NewReconciler(r, o.Manager, gvk,
		reconciliationpolicy.WithRateLimiter(retries), reconciliationpolicy.WithSource(o.retryPolicy))
	a := newSchedule(o.PollInterval)
	l := newPools(a.around(draining(r, o.DrainTimeout)), o.ReconcilesPerCloud, func(ctx context.Context, req reconcile.Request) string {
		mg := o.Index.Object(k.Name).(index.Managed)
		if o.Manager.GetClient().Get(ctx, req.NamespacedName, mg, client.UnsafeDisableDeepCopy) != nil {
			return ""
		}
		// An edit never waits for polls, nor for the first checks if it came while nobody led.
		if a.isResync(req) && mg.ManagedStatus().ObservedGeneration == mg.GetGeneration() && !meta.WasDeleted(mg) {
			return o.Connector.Host(ctx, mg) + " routine"
		}
		return o.Connector.Host(ctx, mg)
	})

	forget := predicate.Funcs{DeleteFunc: func(e event.DeleteEvent) bool {
		mg := e.Object.(index.Managed)
		if status.CountBlocked(mg, 0); k.Forget != nil {
			k.Forget(mg)
		}
		return true
	}}
	b := ctrl.NewControllerManagedBy(o.Manager)
	if k.Source != nil {
		b = b.WatchesRawSource(k.Source)
	}
	c, err := b.
		Named(name).
		For(o.Index.Object(k.Name), builder.WithPredicates(forget, OnUpdate(desireChanged))).
		WithOptions(o.workers(name, l, backoff{retries, l}, o.newQueue(a, l))).
		Build(l)
	if err != nil {
		return fmt.Errorf("cannot start the %s controller: %w", k.Name, err)
	}
	if k.Watch != nil {
		k.Watch(c)
	}
	// A kind watches itself too, to take over when a conflicting object goes.
	for kind := range sets.New(v1alpha1.SecurityGroupKind, v1alpha1.AddressGroupKind, k.Name) {
		o.Watch(c, kind, finding(o.Index, k.Name, dependents), OnUpdate(k.referentChanged))
	}
	for _, kind := range index.ConfigKinds() {
		users := func(cfg index.Config) []index.Key { return []index.Key{index.UsesConfig(cfg)} }
		o.Watch(c, kind, finding(o.Index, k.Name, users), OnUpdate(loginChanged))
	}
	return nil
}

// draining lets a reconcile outlive a shutdown for a while, so that the next leader
// does not start with requests in doubt.
func draining(r reconcile.Reconciler, timeout time.Duration) reconcile.Reconciler {
	if timeout == 0 {
		return r
	}
	return reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
		if ctx.Err() != nil {
			return reconcile.Result{}, nil // The next leader reconciles everything.
		}
		pass, cancel := context.WithCancel(context.WithoutCancel(ctx))
		defer cancel()
		defer context.AfterFunc(ctx, func() { time.AfterFunc(timeout, cancel) })()
		return r.Reconcile(pass, req)
	})
}

// nextPoll comes back at once for a reconcile that ran out of time.
func nextPoll(mg resource.Managed, interval time.Duration) time.Duration {
	if mg.GetCondition(v1alpha1.TypeSubResourcesReady).Reason == v1alpha1.ReasonApplying {
		interval = min(interval, firstRetry)
	}
	return interval
}
