// Package portattachment puts security groups on ports.
package portattachment

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/controller/portattachment/portwatch"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/cloud"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/pass"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/reconciler"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/state"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/status"
	"github.com/provider-neutron/provider-neutron/internal/plan/portplan"
)

type object = v1alpha1.PortAttachment

// Setup starts the controller once the kind has a CRD.
func Setup(o reconciler.Options) {
	locks := &pass.Locks{}
	watch := &portwatch.Watch{Interval: o.PortWatchInterval, Patience: o.PollInterval, Logger: o.Logger}
	watch.Active = func(ctx context.Context, name types.NamespacedName) bool {
		pa, _ := o.Index.Get(ctx, v1alpha1.PortAttachmentKind, name.Namespace, name.Name)
		return pa != nil && !meta.IsPaused(pa) && !unreachable(pa)
	}
	judges := func(ctx context.Context, sg client.Object) []reconcile.Request {
		return o.Index.Requests(ctx, v1alpha1.PortAttachmentKind, index.Judges(sg.GetNamespace(), sg.GetName()))
	}
	kind := reconciler.Kind{
		Name: v1alpha1.PortAttachmentKind, AwaitsReady: true, Source: watch,
		Forget: func(mg index.Managed) { watch.Leave(client.ObjectKeyFromObject(mg)) },
		Watch: func(c controller.Controller) {
			o.Watch(c, v1alpha1.SecurityGroupKind, judges, reconciler.OnUpdate(cameToRest))
		},
	}
	reconciler.Setup(o, kind, func(c *cloud.Conn) managed.TypedExternalClient[*object] {
		return &external{options: o, conn: c, locks: locks, watch: watch, unlock: func() {}}
	})
}

// An external lives for one reconcile, so what Observe learns, the rest can use.
type external struct {
	options reconciler.Options
	conn    *cloud.Conn
	locks   *pass.Locks
	watch   *portwatch.Watch
	unlock  func()

	pa      *object
	pass    *pass.Pass
	project string
	self    portplan.Attachment
	record  portplan.Record
	// policy and verdict are nil for a plain attachment.
	policy  *subject
	verdict *v1alpha1.Enforcement

	ports *neutron.Project
	fresh neutron.Freshness
	// world and plan are from the last read.
	world portplan.World
	plan  portplan.Plan
}

func (e *external) Observe(ctx context.Context, pa *object) (managed.ExternalObservation, error) {
	may, deleted := reconciler.May(pa), meta.WasDeleted(pa)
	if deleted && (!may.Delete || len(recordOf(pa).Holdings) == 0) {
		return managed.ExternalObservation{}, nil
	}
	if deleted {
		e.awaitSiblings(ctx, pa)
	}
	if err := e.begin(ctx, pa); err != nil {
		return managed.ExternalObservation{}, err
	}
	if err := e.read(ctx); err != nil {
		return managed.ExternalObservation{}, err
	}
	if deleted {
		return managed.ExternalObservation{ResourceExists: len(e.plan.Writes()) > 0 || e.awaitHeir() != nil}, nil
	}
	if err := e.judge(ctx); err != nil {
		return managed.ExternalObservation{}, err
	}
	writes := e.plan.Writes()

	if len(writes) > 0 && !slices.ContainsFunc(writes, func(s portplan.Step) bool { return s.Drift }) {
		e.pass.NotDrift()
	}
	outcome, working := e.report(), e.mayWrite() && e.writable()
	e.remember(working)
	if err := e.pass.Save(ctx); err != nil {
		return managed.ExternalObservation{}, err
	}
	// Without the Update policy, the work falls to Create.
	work := managed.ExternalObservation{ResourceExists: may.Update}
	switch {
	case working:
		return work, e.pass.SaveStatus(ctx)
	case !outcome.Failed():
		return reconciler.Idle(), nil
	case may.Update: // An error here would keep the object from getting its finalizer.
		return work, nil
	}
	return managed.ExternalObservation{}, status.Reported(outcome)
}

// begin takes the project's lock, so that what other attachments have recorded
// stays true until the reconcile ends.
func (e *external) begin(ctx context.Context, pa *object) error {
	e.pa, e.pass, e.world.Refused = pa, pass.Begin(e.options, e.conn, pa), map[string]error{}
	e.project = pass.Project(e.conn, pa.Spec.ForProvider.ProjectID)
	if e.project != e.conn.ProjectID && !e.conn.ActsFor(ctx, e.project) {
		return fmt.Errorf("cannot act in project %s: use an admin's credentials, or leave spec.forProvider.projectID out", e.project)
	}
	// A write that landed after its record had been pruned would never be undone.
	if doubt := &e.pass.State.Creates; doubt.Unanswered > 0 {
		reconciler.Sleep(ctx, min(time.Until(doubt.Last.Add(e.options.SettleTime)), e.options.SettleTime))
		if err := ctx.Err(); err != nil {
			return err
		}
		*doubt = state.Creates{}
	}
	unlock, err := e.locks.Lock(ctx, e.conn.Endpoint+" "+e.project)
	if err != nil {
		return err
	}
	e.unlock = unlock
	if e.self, e.record, err = e.attachment(ctx, pa); err != nil {
		return err
	}
	// After a restore, other attachments may be yet to come back.
	e.world.Doubt = e.record.UID != "" && e.record.UID != string(pa.UID) && time.Since(pa.CreationTimestamp.Time) < e.options.OwnerGracePeriod
	if !e.world.Doubt {
		e.record.UID = string(pa.UID)
	}
	if e.policy, err = e.subject(ctx); err != nil {
		return err
	}
	e.world.Dying, err = e.dying(ctx)
	return err
}

// mayWrite applies the management policies. Create covers the work until all has
// been in place once, and Update an attachment of which something is there.
func (e *external) mayWrite() bool {
	may, ready := reconciler.May(e.pa), e.pass.State.Ready
	if meta.WasDeleted(e.pa) {
		return may.Delete
	}
	return may.Create && !ready || may.Update && (ready || e.plan.Begun())
}

// remember puts the record on the object in memory: as it is, or ahead of the plan's writes.
func (e *external) remember(ahead bool) {
	if reconciler.ObserveOnly(e.pa) {
		return
	}
	if e.record.Holdings = e.plan.Holdings(); ahead {
		e.record.Holdings = e.plan.HoldingsAhead()
	}
	e.self.Holdings, e.self.Selection = e.record.Holdings, e.plan.Selection
	if meta.RemoveAnnotations(e.pa, portplan.Annotation, portplan.SelectionAnnotation); len(e.record.Holdings) > 0 {
		meta.AddAnnotations(e.pa, map[string]string{portplan.Annotation: e.record.String(), portplan.SelectionAnnotation: e.self.Selection.String()})
	}
}

// awaitHeir returns an error while the record holds what another attachment has
// yet to take over. If the object went now, nobody would ever undo it.
func (e *external) awaitHeir() error {
	for _, s := range e.plan.Steps {
		if s.Heir != "" {
			return fmt.Errorf("waiting for PortAttachment %s to take over %s at its next poll", s.Heir, s.Port)
		}
	}
	return nil
}

func (e *external) converge(ctx context.Context) error {
	err := e.apply(ctx)
	if err == nil {
		err = e.judge(ctx)
	}
	if err != nil {
		return cmp.Or(status.Fail(e.pa, err), e.pass.Finish(ctx))
	}
	outcome := e.report()
	e.remember(e.mayWrite())
	return cmp.Or(e.pass.Finish(ctx), outcome.Err())
}

func (e *external) Create(ctx context.Context, _ *object) (managed.ExternalCreation, error) {
	return managed.ExternalCreation{}, e.converge(ctx)
}

func (e *external) Update(ctx context.Context, _ *object) (managed.ExternalUpdate, error) {
	return managed.ExternalUpdate{}, e.converge(ctx)
}

func (e *external) Delete(ctx context.Context, pa *object) (managed.ExternalDelete, error) {
	err, message := e.converge(ctx), ""
	if err = cmp.Or(err, e.awaitHeir()); err != nil {
		message = err.Error()
	}
	status.Progress(pa, true, v1alpha1.ReasonDeleting, message)
	return managed.ExternalDelete{}, err
}

func (e *external) Disconnect(context.Context) error {
	if e.world.Cloud != nil {
		e.follow()
	}
	e.unlock()
	return nil
}
