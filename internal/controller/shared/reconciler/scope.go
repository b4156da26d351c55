package reconciler

import (
	"context"
	"fmt"
	"maps"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/cloud"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/limits"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/queue"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/state"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/status"
)

// A Scope is what one reconcile of one object works with.
type Scope struct {
	Options

	Conn    *cloud.Conn
	Object  index.Managed
	Request *queue.Metadata
	// State is the object's, with this reconcile's changes. Save stores it.
	State *state.State
	// Limits are those of the namespace, for a kind that is Guarded.
	Limits limits.Bound
	// Altered is why nothing of the spec may be applied, for a kind that Overrides.
	Altered error
	// Moved is set if the object's policy has gone to another project or region. Conn is then the old login.
	Moved bool
	// Installation tells this cluster's provider from another's.
	Installation string
	// Undo, if set, deletes what Create made. It runs if the object is gone before the id is saved.
	Undo func(context.Context) error

	savedAnnotations map[string]string
	// wasSettled is whether the spec was fully in place when the reconcile began.
	wasSettled bool
	// edited is whether the status has yet to speak of this generation.
	edited bool
	// finalize is set once the managed reconciler is sure to add its finalizer, which may then share a write.
	finalize bool
	// cancelProgress, if set, ends saveProgressIfSlow.
	cancelProgress func()
	// unreported is whether the object has no stored status.
	unreported bool
	// wasApplied is whether the stored status says that all rules or addresses are in place.
	wasApplied bool
}

func newScope(ctx context.Context, o Options, mg index.Managed) *Scope {
	return &Scope{
		Options: o, Object: mg, Request: queue.MetadataOf(ctx), State: state.Read(mg), savedAnnotations: maps.Clone(mg.GetAnnotations()),
		wasSettled: status.Settled(mg), edited: mg.ManagedStatus().ObservedGeneration != mg.GetGeneration(), wasApplied: status.Applied(mg),
		unreported: len(mg.ManagedStatus().Conditions) == 0,
	}
}

// Resolve returns the Neutron id that a spec gives, directly or by a reference. While
// a reference has no id, that is "" and the outcome says so. Otherwise the outcome is Applied.
func (s *Scope) Resolve(ctx context.Context, kind string, ref *v1alpha1.Reference, id v1alpha1.ID) (string, status.Outcome, error) {
	applied := status.Outcome{Reason: v1alpha1.ReasonApplied}
	if ref == nil {
		return strings.ToLower(string(id)), applied, nil
	}
	resolved, err := s.Index.IDOf(ctx, kind, s.Object.GetNamespace(), ref.Name, func(string) bool {
		return index.ExternalID(s.Object) != "" || meta.WasDeleted(s.Object)
	})
	if resolved == "" {
		return "", status.Waiting(kind, ref.Name), err
	}
	return resolved, applied, nil
}

// Save stores the state, and any other annotation that the reconcile has set. It follows
// Observe and Update by itself, so call it only when a write relies on what is saved.
func (s *Scope) Save(ctx context.Context) error {
	if s.State.Write(s.Object); maps.Equal(s.savedAnnotations, s.Object.GetAnnotations()) {
		return nil
	}
	s.endProgress()
	if s.finalize {
		meta.AddFinalizer(s.Object, managed.FinalizerName)
	}
	if err := (store{s.Manager.GetClient()}).Update(ctx, s.Object); err != nil {
		return fmt.Errorf("cannot save annotations: %w", err)
	}
	s.savedAnnotations = maps.Clone(s.Object.GetAnnotations())
	return nil
}
