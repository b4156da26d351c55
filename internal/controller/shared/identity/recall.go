package identity

import (
	"cmp"
	"context"
	"errors"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/composed"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/permit"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/status"
)

// findAgain takes back the resource that the object's policy had before its objects were lost or
// replaced. That is in use, and the new object's spec may lack rules that depend on its ports, so the
// object waits for its policy to confirm it. searched is the result of looking in the other ways.
func (r *Resource[R]) findAgain(ctx context.Context, searched error) error {
	imp := r.spec().Import
	outcome, _ := errors.AsType[status.Outcome](searched)
	switch {
	case searched == nil && r.Exists():
		if imp == nil || !r.owner().SamePolicy(r.Owner()) {
			return nil
		}
	// The takeover may have changed the name or the tags that an import looks for.
	case searched == nil, outcome.Reason == v1alpha1.ReasonNotFound && imp != nil && imp.ID == "":
		id, err := r.Recall(ctx)
		if id == "" {
			return cmp.Or(err, searched)
		}
		if err := r.read(ctx, id); err != nil {
			return err
		}
	default:
		return searched
	}
	if err := r.fence(); err != nil {
		return err
	}
	meta.SetExternalName(r.Object, r.id())
	r.State.About(r.id()).SeenBy(r.Conn.Session)
	r.State.Created, r.State.Listed = !r.owner().Imported, true
	composed.AskToConfirm(r.Object)
	return composed.Waiting
}

// fence returns a Conflict if the object would write to another installation's resource.
func (r *Resource[R]) fence() error {
	if o := r.owner(); r.Foreign(o) && !permit.ObserveOnly(r.Object) {
		r.State.Claimed = false
		return r.Fenced(o)
	}
	return nil
}
