package identity

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/status"
)

// lateCreate is how many times longer than a bulk of rules a create is given to
// land after all. Once the object has gone, nothing would find what it made.
const lateCreate = 8

// observeDeleted reports whether there is, or may yet be, anything to delete.
func (e *external[T]) observeDeleted(ctx context.Context) (bool, error) {
	err := e.find(ctx)
	if err == nil && e.id != "" {
		err = e.admit(ctx)
	}
	// What is another object's, or another project's, is not this one's to delete.
	if errors.As(err, &status.Outcome{}) || err == nil && e.id != "" && e.driver.Permanent() {
		e.id, err = "", nil
	}
	if err != nil {
		return false, err
	}
	status.Progress(e.mg, true, v1alpha1.ReasonDeleting, "")
	return e.id != "" || e.hasLeftovers() || e.createInDoubt(), e.pass.Save(ctx)
}

func (e *external[T]) createInDoubt() bool {
	return e.pass.State.Creates.Within(lateCreate * e.options.SettleTime)
}

func (e *external[T]) hasLeftovers() bool {
	return len(e.duplicates) > 0 || e.pass.State.Replaced != ""
}

// Delete leaves the parts alone. They go with the resource, and while something
// keeps that alive it still needs them.
func (e *external[T]) Delete(ctx context.Context, mg T) (managed.ExternalDelete, error) {
	err := e.deleteLeftovers(ctx)
	switch {
	case e.id != "":
		err = cmp.Or(err, e.driver.Delete(ctx, e.id))
	case err == nil && e.createInDoubt():
		err = fmt.Errorf("waiting briefly, since a request to create the %s got no answer and may yet make one", e.kind.Noun)
	}
	if err != nil {
		status.Progress(mg, true, v1alpha1.ReasonDeleting, err.Error())
	}
	return managed.ExternalDelete{}, cmp.Or(err, e.pass.Finish(ctx))
}

// deleteLeftovers deletes the duplicates, and the resource that this one replaced.
func (e *external[T]) deleteLeftovers(ctx context.Context) error {
	l := e.pass.State
	for ; len(e.duplicates) > 0; e.duplicates = e.duplicates[1:] {
		if err := e.deleteUnclaimed(ctx, e.duplicates[0]); err != nil {
			return err
		}
		l.Creates.Settled()
		e.pass.RecordChanges(fmt.Sprintf("Deleted %s %s, made by a request that landed after its retry", e.kind.Noun, e.duplicates[0]))
	}
	if l.Replaced != "" {
		// It stays until the successor's id is saved.
		if err := e.pass.Save(ctx); err != nil {
			return err
		}
		if err := e.deleteUnclaimed(ctx, l.Replaced); err != nil {
			return err
		}
		l.Replaced = ""
	}
	return nil
}

// deleteUnclaimed trusts no id from an annotation: it must be of the object's own project.
func (e *external[T]) deleteUnclaimed(ctx context.Context, id string) error {
	if claimed, err := e.claimedElsewhere(ctx, id); claimed || err != nil {
		return err
	}
	switch owner, err := e.kind.Owner(ctx, e.conn, id); {
	case errors.Is(err, neutron.ErrNotFound), err == nil && owner != e.project():
		return nil
	case err != nil:
		return fmt.Errorf("cannot read %s %s: %w", e.kind.Noun, id, err)
	}
	return e.driver.Delete(ctx, id)
}
