package reconciler

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/permit"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/status"
)

// An adapter stands between the managed reconciler and a kind's client, for one reconcile.
type adapter[T index.Managed] struct {
	scope *Scope
	// kind is nil if the object must not be applied, and held then says why.
	kind managed.TypedExternalClient[T]
	held status.Outcome
	// finishing is set if the kind's Update is to run in place of Create.
	finishing bool
}

// connect logs in, and makes the kind's client.
func connect[T index.Managed](o Options, k Kind, external External[T]) managed.TypedExternalConnectorFn[T] {
	return func(ctx context.Context, mg T) (managed.TypedExternalClient[T], error) {
		a := &adapter[T]{scope: newScope(ctx, o, mg), held: whyHeld(mg)}
		if k.Guarded {
			if err := a.scope.readLimits(ctx); err != nil {
				return nil, fail(mg, err)
			}
		}
		switch a.scope.noteRestore(); {
		case a.held.Reason == v1alpha1.ReasonRejected && k.Overrides && a.scope.State.Ready:
			a.scope.Altered = a.held
		case a.held.Reason != "":
			return a, nil
		}
		if err := a.scope.logIn(ctx); err != nil {
			return nil, fail(mg, err)
		}
		a.kind = external(a.scope, mg)
		return a, nil
	}
}

func (a *adapter[T]) Observe(ctx context.Context, mg T) (managed.ExternalObservation, error) {
	switch {
	case a.kind == nil && meta.WasDeleted(mg): // Nothing in the cloud is an unconfirmed object's to delete.
		return managed.ExternalObservation{ResourceExists: false}, nil
	case a.kind == nil:
		status.Set(mg, status.Ready(mg), a.held)
		return managed.ExternalObservation{ResourceExists: true, ResourceUpToDate: true}, cmp.Or(a.scope.Save(ctx), a.held.Err())
	}
	o, err := a.kind.Observe(ctx, mg)
	return a.translate(ctx, o, err)
}

// translate is the one place where the managed reconciler's contract is bent. A kind
// observes truthfully, and saves only before it postpones. This saves what it noted,
// and turns what the reconciler has no word for into what it acts on:
//
//	The kind says                      The reconciler hears  Because
//	queue.Postponed                    a Kubernetes 409      only that saves no status and records no event
//	an outcome that is a wait          exists, up to date    it would otherwise create, or set Synced to False
//	out of date, with no Update policy does not exist        only Create may then finish a new resource
func (a *adapter[T]) translate(ctx context.Context, o managed.ExternalObservation, err error) (managed.ExternalObservation, error) {
	s, mg := a.scope, a.scope.Object
	outcome, isOutcome := errors.AsType[status.Outcome](err)
	s.finalize = (err == nil || isOutcome && !outcome.Failed()) && !meta.WasDeleted(mg)
	switch {
	case errors.As(err, &s.Request.Postponed):
		return o, kerrors.NewConflict(schema.GroupResource{}, "", err)
	case isOutcome && !outcome.Failed():
		_ = status.Fail(mg, err)
		return managed.ExternalObservation{ResourceExists: true, ResourceUpToDate: true}, s.Save(ctx)
	case isOutcome:
		return o, cmp.Or(s.Save(ctx), fail(mg, err))
	case err != nil:
		return o, fail(mg, err)
	case meta.WasDeleted(mg) && !o.ResourceExists:
		return o, nil
	case meta.WasDeleted(mg), o.ResourceUpToDate, !o.ResourceExists && !permit.Allowed(mg, permit.Create):
		return o, fail(mg, s.Save(ctx))
	case !o.ResourceExists:
		if s.lapsed() {
			err = s.saveStatus(ctx)
		}
		// The reconciler saves the object before it calls Create, so these ride along.
		// Every write counts: Crossplane throttles a composite whose children write often.
		s.State.Write(mg)
		meta.AddFinalizer(mg, managed.FinalizerName)
		return o, err
	}
	a.finishing = !permit.Allowed(mg, permit.Update)
	o.ResourceExists = !a.finishing
	if s.Unreported() {
		return o, fail(mg, s.saveProgressIfSlow(ctx))
	}
	return o, fail(mg, s.SaveProgress(ctx))
}

func (a *adapter[T]) Create(ctx context.Context, mg T) (managed.ExternalCreation, error) {
	if a.finishing {
		_, err := a.Update(ctx, mg)
		return managed.ExternalCreation{}, err
	}
	// The reconciler saves annotations after Create, whether or not it failed.
	defer a.scope.State.Write(mg)
	return a.kind.Create(ctx, mg)
}

func (a *adapter[T]) Update(ctx context.Context, mg T) (managed.ExternalUpdate, error) {
	u, err := a.kind.Update(ctx, mg)
	a.scope.endProgress()
	return u, cmp.Or(err, a.saveLast(ctx))
}

func (a *adapter[T]) Delete(ctx context.Context, mg T) (managed.ExternalDelete, error) {
	d, err := a.kind.Delete(ctx, mg)
	return d, cmp.Or(err, a.saveLast(ctx))
}

// saveLast takes a conflict for no failure: the status is not saved either, and the
// next reconcile redoes both.
func (a *adapter[T]) saveLast(ctx context.Context) error {
	return resource.Ignore(kerrors.IsConflict, a.scope.Save(ctx))
}

func (a *adapter[T]) Disconnect(ctx context.Context) error {
	a.scope.endProgress()
	if a.scope.Request.Postponed.For == 0 {
		a.scope.Guardrails.Done(a.scope.Object, a.scope.Limits)
	}
	if a.kind == nil {
		return nil
	}
	a.scope.Request.Unfinished = a.scope.Object.GetCondition(v1alpha1.TypeSubResourcesReady).Reason == v1alpha1.ReasonApplying
	var err error
	if a.scope.Request.Gone && a.scope.Undo != nil {
		err = a.scope.Undo(ctx)
	}
	return errors.Join(err, a.kind.Disconnect(ctx))
}

// fail sets the conditions for an error. If a deletion fails for good, the error says how to release the object.
func fail(mg index.Managed, err error) error {
	transient := kerrors.IsConflict(err) || errors.Is(err, neutron.ErrUnavailable) || errors.Is(err, neutron.ErrUnanswered)
	if status.Fail(mg, err) != nil && meta.WasDeleted(mg) && !transient {
		return fmt.Errorf("%w. If this cannot be corrected, set spec.managementPolicies to [Observe], and the object goes without deleting anything in the cloud", err)
	}
	return err
}
