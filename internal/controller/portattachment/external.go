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
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/controller/portattachment/portwatch"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/permit"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/queue"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/reconciler"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/state"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/status"
	"github.com/provider-neutron/provider-neutron/internal/plan/portplan"
)

// Setup starts the controller once the kind has a CRD.
func Setup(o reconciler.Options) {
	locks, left := &queue.Locks{}, bequests{cache.NewExpiring(), o.OwnerGracePeriod}
	watch := &portwatch.Watch{Interval: o.PortWatchInterval, Patience: o.PollInterval, Logger: o.Logger}
	watch.Active = func(ctx context.Context, name types.NamespacedName) bool {
		pa, _ := o.Index.Get(ctx, v1alpha1.PortAttachmentKind, name.Namespace, name.Name)
		return pa != nil && !meta.IsPaused(pa) && !unreachable(pa)
	}
	judges := func(ctx context.Context, sg client.Object) []reconcile.Request {
		return o.Index.Requests(ctx, v1alpha1.PortAttachmentKind, index.Judges(sg.GetNamespace(), sg.GetName()))
	}
	kind := reconciler.Kind{
		Name: v1alpha1.PortAttachmentKind, AwaitsReady: true, Guarded: true, Source: watch,
		Forget: func(mg index.Managed) {
			watch.Leave(client.ObjectKeyFromObject(mg))
			left.leave(mg.(*v1alpha1.PortAttachment))
		},
		Watch: func(c controller.Controller) {
			o.Watch(c, v1alpha1.SecurityGroupKind, judges, reconciler.OnUpdate(cameToRest))
			watchReferences(o, c)
			o.WhenServed(func() error {
				return c.Watch(source.Func(func(ctx context.Context, q workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
					o.Guardrails.OnDone(func(mg index.Managed) {
						for _, req := range judges(ctx, mg) {
							q.Add(req)
						}
					})
					return nil
				}))
			}, v1alpha1.SecurityGroupKind)
		},
	}
	reconciler.Setup(o, kind, func(s *reconciler.Scope, pa *v1alpha1.PortAttachment) managed.TypedExternalClient[*v1alpha1.PortAttachment] {
		return &external{Scope: s, pa: pa, project: s.Conn.Project(pa.Spec.ForProvider.ProjectID), locks: locks, watch: watch, bequests: left, unlock: func() {}}
	})
}

// An external lives for one reconcile, so what Observe learns, the rest can use.
type external struct {
	*reconciler.Scope

	locks    *queue.Locks
	watch    *portwatch.Watch
	bequests bequests
	unlock   func()

	pa      *v1alpha1.PortAttachment
	project string
	self    portplan.Attachment
	record  portplan.Record
	// policy and verdict are nil for a plain attachment.
	policy  *subject
	verdict *v1alpha1.Enforcement

	ports *neutron.Project
	fresh neutron.Freshness
	// serversSince is the oldest list of servers that will do.
	serversSince time.Time
	// world and plan are from the last read.
	world portplan.World
	plan  portplan.Plan
}

func (e *external) Observe(ctx context.Context, pa *v1alpha1.PortAttachment) (managed.ExternalObservation, error) {
	deleted := meta.WasDeleted(pa)
	if deleted && len(recordOf(pa).PortRecords) == 0 {
		return managed.ExternalObservation{ResourceExists: false}, nil
	}
	if e.Moved && !deleted {
		return managed.ExternalObservation{}, e.Moving()
	}
	if err := e.begin(ctx); err != nil {
		return managed.ExternalObservation{}, err
	}
	if err := e.read(ctx); err != nil {
		return managed.ExternalObservation{}, err
	}
	if deleted {
		return managed.ExternalObservation{ResourceExists: e.fence() == nil && (len(e.plan.Writes()) > 0 || e.awaitNextOwner() != nil)}, nil
	}
	if err := e.fence(); err != nil {
		return managed.ExternalObservation{}, err
	}
	if err := e.recoverRecords(ctx); err != nil {
		return managed.ExternalObservation{}, err
	}
	if err := e.judge(ctx); err != nil {
		return managed.ExternalObservation{}, err
	}
	if writes := e.plan.Writes(); len(writes) > 0 && !slices.ContainsFunc(writes, func(s portplan.Step) bool { return s.Drift }) {
		e.NotDrift()
	}

	// An attachment is no resource of Neutron's, so there is none to be missing.
	outcome, working := e.report(), e.mayWrite() && e.writable()
	e.remember(working)
	// With Update allowed, that reports a failure: an error here would keep the object from getting its finalizer.
	if working || outcome.Failed() && permit.Allowed(pa, permit.Update) {
		return managed.ExternalObservation{ResourceExists: true, Diff: outcome.Message}, nil
	}
	return managed.ExternalObservation{ResourceExists: true, ResourceUpToDate: true}, status.Reported(outcome)
}

// Create is Update: both write the ports that differ.
func (e *external) Create(ctx context.Context, _ *v1alpha1.PortAttachment) (managed.ExternalCreation, error) {
	return managed.ExternalCreation{}, e.converge(ctx)
}

func (e *external) Update(ctx context.Context, _ *v1alpha1.PortAttachment) (managed.ExternalUpdate, error) {
	return managed.ExternalUpdate{}, e.converge(ctx)
}

// Delete undoes the attachment's writes: a deleted one has no targets.
func (e *external) Delete(ctx context.Context, pa *v1alpha1.PortAttachment) (managed.ExternalDelete, error) {
	err, message := e.converge(ctx), ""
	if err = cmp.Or(err, e.awaitNextOwner()); err != nil {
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

// begin takes the project's lock, so that what other attachments have recorded
// stays true until the reconcile ends.
func (e *external) begin(ctx context.Context) error {
	pa := e.pa
	if meta.WasDeleted(pa) {
		if err := e.awaitSiblings(ctx, pa); err != nil {
			return err
		}
	}
	// A write that landed after its record had been pruned would never be undone.
	if left := e.State.InFlight.Left(e.SettleTime); left > 0 {
		return queue.Postponed{For: left, Fresh: true}
	}
	e.State.InFlight = state.InFlight{}
	unlock, err := e.locks.Lock(ctx, e.Conn.Endpoint+" "+e.project)
	if err != nil {
		return err
	}
	e.unlock, e.world.Refused = unlock, map[string]error{}
	if e.project != e.Conn.ProjectID {
		if acts, err := e.Conn.ActsFor(ctx, e.project); !acts {
			return cmp.Or(err, fmt.Errorf("cannot act in project %s: use an admin's credentials, or leave spec.forProvider.projectID out", e.project))
		}
	}
	if e.self, e.record, err = e.attachment(ctx, pa); err != nil {
		return err
	}
	// After a restore, other attachments may be yet to come back.
	e.world.PeersMissing = e.record.UID != "" && e.record.UID != string(pa.UID) && time.Since(pa.CreationTimestamp.Time) < e.OwnerGracePeriod
	if !e.world.PeersMissing {
		e.record.UID = string(pa.UID)
	}
	if e.policy, err = e.subject(ctx); err != nil {
		return err
	}
	e.world.Dying, err = e.dying(ctx)
	return err
}

func (e *external) mayWrite() bool {
	if meta.WasDeleted(e.pa) {
		return permit.Allowed(e.pa, permit.Delete)
	}
	return permit.Allowed(e.pa, action(e.State.Ready, e.plan.Begun()))
}

// remember puts the record on the object in memory: as it is, or ahead of the plan's writes.
func (e *external) remember(ahead bool) {
	if permit.ObserveOnly(e.pa) {
		return
	}
	if e.record.PortRecords = e.plan.PortRecords(); ahead {
		e.record.PortRecords = e.plan.PortRecordsAhead()
	}
	e.self.PortRecords, e.self.Selection = e.record.PortRecords, e.plan.Selection
	if meta.RemoveAnnotations(e.pa, portplan.Annotation, portplan.SelectionAnnotation); len(e.record.PortRecords) > 0 {
		meta.AddAnnotations(e.pa, map[string]string{portplan.Annotation: e.record.String(), portplan.SelectionAnnotation: e.self.Selection.String()})
	}
}

// awaitNextOwner returns an error while the record holds what another attachment has
// yet to take over. If the object went now, nobody would ever undo it.
func (e *external) awaitNextOwner() error {
	for _, s := range e.plan.Steps {
		if s.NextOwner != "" {
			return fmt.Errorf("waiting for PortAttachment %s to take over %s at its next poll", s.NextOwner, s.Port)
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
		return status.Fail(e.pa, err)
	}
	outcome := e.report()
	e.remember(e.mayWrite())
	return outcome.Err()
}
