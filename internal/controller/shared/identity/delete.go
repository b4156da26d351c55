package identity

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/status"
)

// lateCreate is how many times longer than a bulk of rules a create is given to
// land after all. Once the object has gone, nothing would find what it made.
const lateCreate = 8

// FindToDelete is Find and CheckOwner for a deleted object. What is another object's,
// or another project's, is not this one's to delete, and leaves Current nil.
func (r *Resource[R]) FindToDelete(ctx context.Context) error {
	err := r.Find(ctx)
	if err == nil && r.Exists() {
		err = r.CheckOwner(ctx)
	}
	// A policy that named the wrong project may have imported somebody else's group there.
	if isOutcome(err) || r.State.Found || r.Moved && !r.State.Created {
		var none R
		r.Current, err = none, resource.Ignore(isOutcome, err)
	}
	if err == nil {
		status.Progress(r.Object, true, v1alpha1.ReasonDeleting, "")
	}
	return err
}

func isOutcome(err error) bool { return errors.As(err, &status.Outcome{}) }

// Remains reports whether there is, or may yet be, anything to delete.
func (r *Resource[R]) Remains() bool { return r.Exists() || r.hasLeftovers() || r.createInFlight() }

func (r *Resource[R]) createInFlight() bool {
	return r.State.InFlight.Left(lateCreate*r.SettleTime) > 0
}

func (r *Resource[R]) hasLeftovers() bool { return len(r.duplicates) > 0 || r.State.Replaced != "" }

// Delete deletes the resource and its leftovers. It leaves sub-resources alone: they
// go with the resource, and while something keeps that alive it still needs them.
func (r *Resource[R]) Delete(ctx context.Context) error {
	err := r.DeleteLeftovers(ctx)
	switch {
	case r.Exists():
		err = cmp.Or(err, r.API(r.Conn).Delete(ctx, r.id()))
	case err == nil && r.createInFlight():
		err = fmt.Errorf("waiting briefly, since a request to create the %s got no answer and may yet make one", r.Noun)
	}
	if err != nil {
		status.Progress(r.Object, true, v1alpha1.ReasonDeleting, err.Error())
	}
	return err
}

// DeleteLeftovers deletes the duplicates, and the resource that Current replaced.
func (r *Resource[R]) DeleteLeftovers(ctx context.Context) error {
	for ; len(r.duplicates) > 0; r.duplicates = r.duplicates[1:] {
		if err := r.deleteUnowned(ctx, r.duplicates[0]); err != nil {
			return err
		}
		r.State.InFlight.Resolved()
		r.RecordChanges(fmt.Sprintf("Deleted %s %s, made by a request that landed after its retry", r.Noun, r.duplicates[0]))
	}
	if r.State.Replaced == "" {
		return nil
	}
	// It stays until the successor's id is saved.
	if err := r.Save(ctx); err != nil {
		return err
	}
	if err := r.deleteUnowned(ctx, r.State.Replaced); err != nil {
		return err
	}
	r.State.Replaced = ""
	return nil
}

// deleteUnowned trusts no id from an annotation: it must be of the object's own project.
func (r *Resource[R]) deleteUnowned(ctx context.Context, id string) error {
	if owned, err := r.ownedElsewhere(ctx, id); owned || err != nil {
		return err
	}
	switch project, err := r.projectOf(ctx, r.Conn, id); {
	case errors.Is(err, neutron.ErrNotFound), err == nil && project != r.project():
		return nil
	case err != nil:
		return fmt.Errorf("cannot read %s %s: %w", r.Noun, id, err)
	}
	return r.API(r.Conn).Delete(ctx, id)
}
