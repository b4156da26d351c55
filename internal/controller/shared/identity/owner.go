package identity

import (
	"context"
	"errors"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/cloud"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/ownership"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/permit"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/status"
)

// CheckOwner checks that Current is this object's to manage or to observe, and records that.
func (r *Resource[R]) CheckOwner(ctx context.Context) error {
	id := r.id()
	// An admin sees every project's resources, and a member those that are shared.
	if project := r.Current.Metadata().ProjectID; project != r.project() {
		return status.Is(v1alpha1.ReasonNotFound, "%s %s belongs to project %s, not to %s: use that project's credentials, or set spec.forProvider.projectID",
			r.Noun, id, project, r.project())
	}
	if err := r.fence(); err != nil {
		return err
	}
	manages := !permit.ObserveOnly(r.Object)
	if manages {
		if err := r.conflict(ctx, id); err != nil {
			return err
		}
	}
	if index.ExternalID(r.Object) != id {
		meta.SetExternalName(r.Object, id)
	}
	r.State.About(id).SeenBy(r.Conn.Session)
	r.State.Claimed = r.State.Claimed || manages
	return nil
}

// conflict returns a Conflict if another object owns a resource, or may.
func (r *Resource[R]) conflict(ctx context.Context, id string) error {
	candidates, err := ownership.Candidates(ctx, r.Scope, index.KindOf(r.Object), id)
	if err != nil {
		return err
	}
	if next := ownership.Successor(r.Object, candidates); next != nil {
		r.State.Claimed = false
		return status.Is(v1alpha1.ReasonConflict, "%s %s has passed to %s, of a newer composite of the same policy", r.Noun, id, ownership.Owner{Object: next})
	}
	owner := ownership.Find(ctx, r.Scope, ownership.Question{
		ID: id, Candidates: candidates, ProjectOf: r.projectOf, Established: r.State.Owns(id), Namespace: r.owner().Namespace,
	})
	switch {
	case owner.Unverified:
		return ownership.Unchecked(owner, r.Noun+" "+id)
	case owner.Object.GetUID() == r.Object.GetUID():
		return nil
	case r.State.Owns(id):
		r.State.Claimed = false
	}
	return status.Is(v1alpha1.ReasonConflict, "%s already manages %s %s: delete one of the two objects, or set managementPolicies: [Observe] on one", owner, r.Noun, id)
}

// ownedElsewhere reports whether another object has a resource for its own. An observer
// does not keep a replaced resource from being deleted.
func (r *Resource[R]) ownedElsewhere(ctx context.Context, id string) (bool, error) {
	others, err := ownership.Candidates(ctx, r.Scope, index.KindOf(r.Object), id)
	others = slices.DeleteFunc(others, func(o index.Identified) bool { return o.GetUID() == r.Object.GetUID() })
	nearby := slices.ContainsFunc(others, func(o index.Identified) bool { return o.GetNamespace() == r.Object.GetNamespace() })
	if err != nil || nearby && id != r.State.Replaced {
		return true, err
	}
	owner := ownership.Find(ctx, r.Scope, ownership.Question{ID: id, Candidates: others, ProjectOf: r.projectOf})
	if owner.Unverified {
		return true, errors.New(ownership.Unchecked(owner, r.Noun+" "+id).Message)
	}
	return owner.Object != nil, nil
}

func (r *Resource[R]) projectOf(ctx context.Context, conn *cloud.Conn, id string) (string, error) {
	got, err := r.API(conn).Get(ctx, id)
	if err != nil {
		return "", err
	}
	return got.Metadata().ProjectID, nil
}
