package identity

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/permit"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/status"
)

// A CreateFunc makes a resource with its marker and no sub-resources. Its id must be
// saved before any of those can fail, and before another object can name it.
type CreateFunc[R Item] func(context.Context) (R, error)

// ObserveMissing ends an Observe that found nothing. spec is Applied if the resource can be
// created, and otherwise says why not.
func (r *Resource[R]) ObserveMissing(spec status.Outcome) (managed.ExternalObservation, error) {
	mg, missing := r.Object, managed.ExternalObservation{ResourceExists: false}
	switch named := index.ExternalID(mg); {
	case permit.ObserveOnly(mg) && named == "":
		return missing, status.Is(v1alpha1.ReasonNotFound, "there is nothing to observe: name the %s to adopt, or allow Create", r.Noun)
	case permit.ObserveOnly(mg):
		return missing, status.Is(v1alpha1.ReasonNotFound, "%s %s no longer exists", r.Noun, named)
	case !permit.Allowed(mg, permit.Create):
		status.Set(mg, false, status.Is(v1alpha1.ReasonDrifted, "the %s does not exist, and the management policies forbid creating it", r.Noun))
		return missing, nil
	case spec.Reason != v1alpha1.ReasonApplied:
		return missing, spec
	}
	status.Set(mg, false, status.Is(v1alpha1.ReasonApplying, "the %s is being created", r.Noun))

	// The create is counted here, as the object is saved between Observe and Create.
	if r.State.Created && !r.State.Ready && meta.ExternalCreateSucceededDuring(mg, r.RequestTimeout) {
		r.State.InFlight.Sent(r.Marker) // Only just made, so a lagging replica may yet show it.
	}
	r.State.InFlight.Sent(r.Marker)
	return missing, nil
}

// CreateOnce creates the resource that ObserveMissing missed, and sets the external name.
func (r *Resource[R]) CreateOnce(ctx context.Context, create CreateFunc[R]) error {
	old := index.ExternalID(r.Object)
	if err := r.send(ctx, create); err != nil {
		return status.Fail(r.Object, r.createFailure(err))
	}
	if permit.Allowed(r.Object, permit.Delete) {
		undo := func(ctx context.Context) error { return r.API(r.Conn).Delete(ctx, r.id()) }
		if r.objectVanished(ctx) {
			return cmp.Or(undo(ctx), errors.New("the object was deleted meanwhile"))
		}
		r.Undo = undo
	}
	r.Request.HoldStatus = r.Unreported()
	if old != "" {
		r.RecordChanges(fmt.Sprintf("Created %s %s in place of %s, which was deleted", r.Noun, r.id(), old))
	}
	return nil
}

// send sends a create that the saved state already counts as in flight.
func (r *Resource[R]) send(ctx context.Context, create CreateFunc[R]) error {
	created, err := create(ctx)
	if !errors.Is(err, neutron.ErrUnanswered) {
		r.State.InFlight.Resolved()
	}
	if err != nil {
		return err
	}
	r.Current = created
	r.recordCreated()
	r.State.Claimed = true
	return nil
}

// recordCreated records that this object made Current.
func (r *Resource[R]) recordCreated() {
	r.State.About(r.id()).SeenBy(r.Conn.Session)
	r.State.Created = true
	meta.SetExternalName(r.Object, r.id())
	if r.OnCreated != nil {
		r.OnCreated(r.Current)
	}
}

func (r *Resource[R]) createFailure(err error) error {
	switch err = fmt.Errorf("cannot create the %s: %w", r.Noun, err); {
	case errors.Is(err, neutron.ErrOverQuota):
		return status.Is(v1alpha1.ReasonQuotaExceeded, "%v: raise the project's quota", err)
	case neutron.Refused(err):
		return status.Rejected(err)
	}
	return err
}

// objectVanished reports whether the object is gone in spite of its finalizer. The API
// server lets a deletion that it has begun overtake a finalizer that is new.
func (r *Resource[R]) objectVanished(ctx context.Context) bool {
	live := r.Index.Object(index.KindOf(r.Object))
	err := r.Manager.GetAPIReader().Get(ctx, client.ObjectKeyFromObject(r.Object), live)
	return kerrors.IsNotFound(err) || err == nil && live.GetUID() != r.Object.GetUID()
}
