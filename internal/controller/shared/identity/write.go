package identity

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/reconciler"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/status"
)

// Create makes only the resource. Its id must be saved before any of its parts
// can fail, and before another object can name it.
func (e *external[T]) Create(ctx context.Context, mg T) (managed.ExternalCreation, error) {
	if e.id != "" {
		return managed.ExternalCreation{}, e.converge(ctx)
	}
	// The reconciler saves annotations after Create, whether or not it failed.
	defer e.pass.State.Write(mg)
	old := index.ExternalID(mg)
	if err := e.create(ctx); err != nil {
		return managed.ExternalCreation{}, status.Fail(mg, e.createFailure(err))
	}
	if reconciler.May(mg).Delete && e.vanished(ctx) {
		return managed.ExternalCreation{}, cmp.Or(e.driver.Delete(ctx, e.id), errors.New("the object was deleted meanwhile"))
	}
	if old != "" {
		e.pass.RecordChanges(fmt.Sprintf("Created %s %s in place of %s, which was deleted", e.kind.Noun, e.id, old))
	}
	return managed.ExternalCreation{}, nil
}

// create sends a request that the saved state already counts.
func (e *external[T]) create(ctx context.Context) error {
	id, err := e.driver.Create(ctx)
	if !errors.Is(err, neutron.ErrUnanswered) {
		e.pass.State.Creates.Settled()
	}
	if err != nil {
		return err
	}
	e.own(id)
	e.id, e.pass.State.Claimed = id, true
	return nil
}

func (e *external[T]) createFailure(err error) error {
	switch err = fmt.Errorf("cannot create the %s: %w", e.kind.Noun, err); {
	case errors.Is(err, neutron.ErrOverQuota):
		return status.Is(v1alpha1.ReasonQuotaExceeded, "%v: raise the project's quota", err)
	case neutron.Refused(err):
		return status.Rejected(err)
	}
	return err
}

// vanished reports whether the object is gone in spite of its finalizer. The API
// server lets a deletion that it has begun overtake a finalizer that is new.
func (e *external[T]) vanished(ctx context.Context) bool {
	live := e.options.Index.Object(e.kind.Name)
	err := e.options.Manager.GetAPIReader().Get(ctx, client.ObjectKeyFromObject(e.mg), live)
	return kerrors.IsNotFound(err) || err == nil && live.GetUID() != e.mg.GetUID()
}

func (e *external[T]) Update(ctx context.Context, _ T) (managed.ExternalUpdate, error) {
	return managed.ExternalUpdate{}, e.converge(ctx)
}

// converge puts parts first: a slow or refused field must not delay a revocation.
func (e *external[T]) converge(ctx context.Context) error {
	errParts := e.driver.ApplyParts(ctx)
	r := e.driver.Report()
	if r.Unread {
		return status.Fail(e.mg, errParts)
	}
	errAttributes := e.applyAttributes(ctx, r)
	errLeftovers := e.deleteLeftovers(ctx)
	r = e.report(cmp.Or(errAttributes, errLeftovers))
	// A driver counts its own parts, and clears the count.
	if r.Parts.Reason == v1alpha1.ReasonRevocationBlocked && (r.IfRefused != "" || e.pass.State.Replaced != "") {
		status.CountBlocked(e.mg, 1)
	}
	return cmp.Or(r.Parts.Err(), errParts, errAttributes, errLeftovers, e.pass.Finish(ctx))
}

var errIgnored = errors.New("the cloud accepted the change, and holds something else")

func (e *external[T]) applyAttributes(ctx context.Context, r Report) error {
	if len(r.Attributes) == 0 {
		return nil
	}
	// The first description only takes the marker's place, which is no news.
	news := e.pass.State.Ready
	var err error
	if r.Replace {
		err = e.replace(ctx)
	}
	if err == nil {
		err = e.driver.ApplyAttributes(ctx)
	}
	if left := e.driver.Report().Attributes; len(left) > 0 {
		return fmt.Errorf("cannot set the %s's %s: %w", e.kind.Noun, strings.Join(left, ", "), cmp.Or(err, errIgnored))
	}
	if news {
		e.pass.RecordChanges(fmt.Sprintf("Set the %s's %s", e.kind.Noun, strings.Join(r.Attributes, ", ")))
	}
	return err
}
