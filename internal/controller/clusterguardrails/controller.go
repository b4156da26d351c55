// Package clusterguardrails reports whether each ClusterGuardrails is in force. It writes nothing
// to a cloud: the function and the other controllers apply them, and this reads back what they did.
package clusterguardrails

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"time"

	xperrors "github.com/crossplane/crossplane-runtime/v2/pkg/errors"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	guardrailsv1 "github.com/provider-neutron/provider-neutron/apis/guardrails/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/limits"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/reconciler"
	"github.com/provider-neutron/provider-neutron/internal/guardrail"
)

const (
	workers = 4
	// After an audit comes a rest of so many times its length, and of at least shortestRest,
	// so that a busy cluster does not keep Neutron listing.
	restFactor, shortestRest = 10, 500 * time.Millisecond
	// Each write of the status has Crossplane compose every policy again. So one that only changes
	// the counts waits this long for each policy.
	restPerPolicy = 500 * time.Millisecond
)

// Setup starts the controller once the kind has a CRD.
func Setup(o reconciler.Options) {
	o.WhenServed(func() error {
		return xperrors.Wrapf(start(o), "cannot start the %s controller", guardrailsv1.Kind)
	}, append(index.ConfigKinds(), guardrailsv1.Kind)...)
}

type auditor struct {
	reconciler.Options

	// paces has a *pace by name.
	paces sync.Map
}

// A pace is when one object was last worked on.
type pace struct {
	// version changes with the spec, and as blocks expire. since is when it last did.
	version string
	since   time.Time
	// rested is the earliest time of the next audit.
	rested, written time.Time
}

func start(o reconciler.Options) error {
	all := func(ctx context.Context, _ client.Object) []reconcile.Request {
		return o.Index.Requests(ctx, guardrailsv1.Kind, index.All)
	}
	c, err := ctrl.NewControllerManagedBy(o.Manager).
		Named("guardrails").
		For(&guardrailsv1.ClusterGuardrails{}, builder.WithPredicates(predicate.Or(predicate.GenerationChangedPredicate{}, predicate.AnnotationChangedPredicate{}))).
		WatchesRawSource(source.Func(func(ctx context.Context, q workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
			wake := func() {
				for _, req := range all(ctx, nil) {
					q.Add(req)
				}
			}
			o.Guardrails.OnDone(func(index.Managed) { wake() })
			o.Guardrails.OnRelabel(func(string) { wake() })
			return nil
		})).
		WithOptions(controller.Options{MaxConcurrentReconciles: workers, NewQueue: o.NewQueue}).
		Build(xperrors.WithSilentRequeueOnConflict(&auditor{Options: o}))
	if err != nil {
		return err
	}
	for _, kind := range boundKinds {
		o.Watch(c, kind, all, reconciler.OnUpdate(mayChangeGaps))
	}
	return nil
}

func mayChangeGaps(before, after index.Managed) bool {
	differs := func(t xpv2.ConditionType) bool {
		was, is := before.GetCondition(t), after.GetCondition(t)
		return was.Reason != is.Reason || is.Status == corev1.ConditionFalse && was.Message != is.Message
	}
	if was, ok := before.(*v1alpha1.PortAttachment); ok {
		return was.Generation != after.GetGeneration() || !reflect.DeepEqual(violationsOf(was), violationsOf(after.(*v1alpha1.PortAttachment)))
	}
	return differs(v1alpha1.TypeSubResourcesReady) || differs(xpv2.TypeSynced)
}

func (a *auditor) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	stored := &guardrailsv1.ClusterGuardrails{}
	if err := a.Manager.GetClient().Get(ctx, req.NamespacedName, stored); err != nil {
		if kerrors.IsNotFound(err) {
			a.paces.Delete(req.Name)
		}
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	all, err := a.Guardrails.All(ctx)
	i := slices.IndexFunc(all, func(g limits.Resolved) bool { return g.Name == req.Name && g.Generation == stored.Generation })
	if err != nil || i < 0 {
		return reconcile.Result{}, err // A newer version brings its own request.
	}
	g, now := all[i], time.Now()
	active := guardrail.Join(now, g.Limits)
	known, _ := a.paces.LoadOrStore(req.Name, &pace{})
	p := known.(*pace)
	if version := fmt.Sprint(stored.UID, stored.Generation, len(active.Blocks)); version != p.version {
		*p = pace{version: version, since: now}
	}
	next := a.PollInterval
	if at := active.Blocks.NextExpiry(); !at.IsZero() {
		next = max(min(next, at.Sub(now)), 1)
	}
	if now.Before(p.rested) {
		return reconcile.Result{RequeueAfter: min(next, p.rested.Sub(now))}, nil
	}

	r, err := a.review(ctx, g, active, now.Sub(p.since) < a.PollInterval)
	if err != nil || ctx.Err() != nil { // A shutdown says nothing about the guardrails.
		return reconcile.Result{}, err
	}
	p.rested = time.Now().Add(min(max(restFactor*time.Since(now), shortestRest), a.PollInterval))
	if r.applying || errors.Is(r.unreadable, limits.ErrForbidden) {
		next = min(next, time.Until(p.rested)+time.Second)
	}
	wait, err := a.write(ctx, stored, r.status(stored, now), p)
	if wait > 0 {
		next = min(next, wait)
	}
	return reconcile.Result{RequeueAfter: next}, err
}

// write saves a status that has news, or returns how long it is to wait.
func (a *auditor) write(ctx context.Context, stored *guardrailsv1.ClusterGuardrails, s guardrailsv1.ClusterGuardrailsStatus, p *pace) (time.Duration, error) {
	if equality.Semantic.DeepEqual(stored.Status, s) {
		return 0, nil
	}
	was, is := stored.Status.GetCondition(guardrailsv1.TypeEnforced), s.GetCondition(guardrailsv1.TypeEnforced)
	urgent := was.Status != is.Status || was.Reason != is.Reason || was.ObservedGeneration != is.ObservedGeneration || len(stored.Status.ExpiredBlocks) != len(s.ExpiredBlocks)
	if wait := time.Until(p.written.Add(time.Duration(s.Policies) * restPerPolicy)); !urgent && wait > 0 {
		return wait, nil
	}
	stored.Status, p.written = s, time.Now()
	return 0, client.IgnoreNotFound(a.Manager.GetClient().Status().Update(ctx, stored))
}
