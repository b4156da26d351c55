// Package pass is what one reconcile of any kind needs beside the cloud: its
// state, its events, and a say in who else manages the same thing.
package pass

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/event"
	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	kerrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/cloud"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/reconciler"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/state"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/status"
)

// Reasons of the events that name a change.
const (
	reasonChanged event.Reason = "Changed"
	reasonMended  event.Reason = "DriftMended"
)

// A Pass is one reconcile of one object.
type Pass struct {
	reconciler.Options

	Conn   *cloud.Conn
	Object index.Managed
	// State is the object's, with this reconcile's changes. Save stores it.
	State *state.State

	saved map[string]string
	// drift is whether the spec was fully in place when the reconcile began.
	drift bool
	// fresh is whether the status has yet to speak of this generation.
	fresh bool
	// inPlace is whether the stored status says that all rules or other parts are.
	inPlace bool
}

// Begin starts a reconcile, before anything has changed the object.
func Begin(o reconciler.Options, conn *cloud.Conn, mg index.Managed) *Pass {
	return &Pass{
		Options: o, Conn: conn, Object: mg, State: state.Read(mg), saved: maps.Clone(mg.GetAnnotations()),
		drift: status.Settled(mg), fresh: mg.ManagedStatus().ObservedGeneration != mg.GetGeneration(), inPlace: status.InPlace(mg),
	}
}

// Writes reports whether an object with an external name may change its resource.
// Create covers a new resource until it is first whole.
func Writes(mg index.Managed, l *state.State) bool {
	may := reconciler.May(mg)
	return !meta.WasDeleted(mg) && (may.Update || may.Create && l.Created && !l.Ready)
}

// Project returns the project that a spec's projectID stands for.
func Project(conn *cloud.Conn, id v1alpha1.ProjectID) string {
	return cmp.Or(string(id), conn.ProjectID)
}

// Save stores the state, and any other annotation that the reconcile has set. What a
// write relies on must be saved before it.
func (p *Pass) Save(ctx context.Context) error {
	if p.State.Write(p.Object); maps.Equal(p.saved, p.Object.GetAnnotations()) {
		return nil
	}
	if err := p.store().Update(ctx, p.Object); err != nil {
		return fmt.Errorf("cannot save annotations: %w", err)
	}
	p.saved = maps.Clone(p.Object.GetAnnotations())
	return nil
}

// Finish is the Save that ends a reconcile. A conflict is no failure then: the status
// is not saved either, and the next reconcile redoes both.
func (p *Pass) Finish(ctx context.Context) error {
	return resource.Ignore(kerrors.IsConflict, p.Save(ctx))
}

// SaveStatus shows the status before work that may be slow. A retry of failed work
// does not, or the conditions would flap. No part is ever written while the stored
// status says that all are in place: after a crash, the next leader goes by it.
func (p *Pass) SaveStatus(ctx context.Context) error {
	if lapsed := p.inPlace && !status.InPlace(p.Object); !p.fresh && !p.drift && !lapsed {
		return nil
	}
	status.Synced(p.Object)
	if err := p.store().Status().Update(ctx, p.Object); err != nil {
		return fmt.Errorf("cannot save status: %w", err)
	}
	return nil
}

func (p *Pass) store() reconciler.Store { return reconciler.Store{Client: p.Manager.GetClient()} }

// RecordChanges records one event that names the changes, if there are any.
func (p *Pass) RecordChanges(changes ...string) {
	if len(changes) == 0 {
		return
	}
	reason := reasonChanged
	if p.drift {
		reason = reasonMended
		status.CountDrift(p.Object)
	}
	p.Recorder.Event(p.Object, event.Normal(reason, strings.Join(changes, ". ")))
}

// NotDrift says that this reconcile's changes are no drift, though the spec is as it was.
func (p *Pass) NotDrift() { p.drift, p.fresh = false, p.fresh || p.drift }
