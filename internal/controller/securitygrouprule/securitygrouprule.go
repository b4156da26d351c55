// Package securitygrouprule manages rules that are objects of their own.
package securitygrouprule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	xperrors "github.com/crossplane/crossplane-runtime/v2/pkg/errors"
	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/cloud"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/pass"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/reconciler"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/rulesync"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/status"
)

// quietWait is how long a new object waits for its group's id, or for its batch,
// before its status says so. With hundreds of objects, those writes would cost the
// API server more than the rules cost Neutron.
const quietWait = 30 * time.Second

type object = v1alpha1.SecurityGroupRule

// Setup starts the controller once the kind has a CRD.
func Setup(e *rulesync.Engine) {
	reconciler.Setup(e.Options, e.Kind(v1alpha1.SecurityGroupRuleKind),
		func(c *cloud.Conn) managed.TypedExternalClient[*object] { return &external{engine: e, conn: c} })
}

// An external lives for one reconcile, so what Observe learns, the rest can use.
type external struct {
	engine *rulesync.Engine
	conn   *cloud.Conn
	pass   *rulesync.Pass
	// moving is set while the rule is taken out of a group that is no longer its own.
	moving bool
}

func (e *external) Observe(ctx context.Context, r *object) (managed.ExternalObservation, error) {
	e.pass = e.engine.Begin(pass.Begin(e.engine.Options, e.conn, r))
	if meta.WasDeleted(r) {
		left, err := e.observeOldGroup(ctx, r)
		return managed.ExternalObservation{ResourceExists: left}, err
	}
	target, err := e.engine.Target(ctx, r)
	if err != nil {
		return managed.ExternalObservation{}, err
	}
	turn := reconciler.MetadataOf(ctx)
	quiet := time.Since(turn.Since) < quietWait
	switch {
	case target.Soon && quiet && len(r.Status.Conditions) == 0 && rulesync.Check(r) == nil:
		return managed.ExternalObservation{}, turn.Requeue(time.Second)
	case target.ID == "":
		return wait(r, target.Why)
	}
	switch waits, err := e.pass.JoinBatch(ctx, r, target.ID); {
	case err != nil:
		return managed.ExternalObservation{}, err
	case waits && quiet:
		return managed.ExternalObservation{}, turn.Requeue(turn.RequeueAfter)
	case waits:
		return wait(r, status.Is(v1alpha1.ReasonApplying, "the rule is about to be added, with any other new ones of its group"))
	}
	if e.pass.State.ID != target.ID && reconciler.May(r).Update {
		if e.moving, err = e.observeOldGroup(ctx, r); e.moving || err != nil {
			return managed.ExternalObservation{ResourceExists: true}, err
		}
	}

	g, err := e.pass.Read(ctx, target.ID)
	switch {
	case errors.Is(err, neutron.ErrNotFound):
		return wait(r, missing(r, target.ID))
	case err != nil:
		return managed.ExternalObservation{}, fmt.Errorf("cannot read the group: %w", err)
	}
	if err := e.plan(ctx, r, g); err != nil {
		return managed.ExternalObservation{}, err
	}
	return e.decide(ctx, r)
}

// plan starts a rule that is wholly gone afresh, unless both Create and Update
// are allowed: bringing it back is then the Create policy's to allow or forbid.
func (e *external) plan(ctx context.Context, r *object, g *neutron.Group) error {
	if err := e.pass.Plan(ctx, g, false); err != nil {
		return err
	}
	if may := reconciler.May(r); may.Create && may.Update {
		return nil
	}
	if report := e.pass.Report(); report.Present || report.Unwanted {
		return nil
	}
	e.pass.State.Ready = false
	return e.pass.Plan(ctx, e.pass.Group(), false)
}

// decide picks the method, and so the policy, that any work falls to: Create for
// a rule that has never been whole or is wholly gone, and Update for the rest.
func (e *external) decide(ctx context.Context, r *object) (managed.ExternalObservation, error) {
	report, may := e.report(r), reconciler.May(r)
	if err := e.pass.Save(ctx); err != nil {
		return managed.ExternalObservation{}, err
	}
	exists := report.Present || report.Unwanted
	switch {
	case !e.pass.Writes() && report.Failed():
		return managed.ExternalObservation{}, status.Reported(report.Outcome)
	case !e.pass.Writes():
		return managed.ExternalObservation{ResourceExists: exists, ResourceUpToDate: true}, nil
	case !report.Failed() && report.Reason != v1alpha1.ReasonApplying && !e.pass.LeadsBatch():
		return reconciler.Idle(), nil
	}
	return managed.ExternalObservation{ResourceExists: may.Update && (exists || e.pass.State.Ready)}, e.pass.SaveStatus(ctx)
}

func missing(r *object, id string) status.Outcome {
	if r.Spec.ForProvider.SecurityGroupID != "" {
		return status.Is(v1alpha1.ReasonNotFound, "the project has no group %s: check securityGroupID and providerConfigRef", id)
	}
	return status.Is(v1alpha1.ReasonWaitingForReference,
		"the project has no group %s: waiting for its SecurityGroup to replace it, unless the two objects use different projects", id)
}

// wait reports a rule that has no group to be in.
func wait(r *object, why status.Outcome) (managed.ExternalObservation, error) {
	state := v1alpha1.RulePending
	if err := rulesync.Check(r); err != nil {
		state, why = v1alpha1.RuleRejected, status.Rejected(err)
	}
	r.Status.AtProvider = v1alpha1.SecurityGroupRuleObservation{RuleStatus: v1alpha1.RuleStatus{State: state, Reason: why.Reason, Message: why.Message}}
	status.Set(r, false, why)
	return reconciler.Idle(), why.Err()
}

// observeOldGroup reports whether the object still has rules to take out of the
// group that it was last in. The state names it, so no SecurityGroup is needed.
func (e *external) observeOldGroup(ctx context.Context, r *object) (bool, error) {
	l := e.pass.State
	id := l.ID
	if id == "" { // The annotation may have been lost.
		target, err := e.engine.Target(ctx, r)
		if id = target.ID; err != nil || id == "" || !meta.WasDeleted(r) {
			return false, err
		}
	}
	read := e.pass.Read
	if meta.WasDeleted(r) { // A rule that landed after the object had gone would stay.
		read = e.pass.ReadLanded
	}
	g, err := read(ctx, id)
	switch {
	case errors.Is(err, neutron.ErrNotFound) && meta.WasDeleted(r):
		return false, xperrors.Wrap(l.TrustGone(e.conn.Session), "cannot find the group")
	case errors.Is(err, neutron.ErrNotFound), !neutron.IsID(id):
		return false, nil
	case err != nil:
		return false, fmt.Errorf("cannot read the group: %w", err)
	}
	if err := e.pass.Plan(ctx, g, true); err != nil {
		// A group that this object may not write to has nothing of its own to remove.
		return false, resource.Ignore(func(err error) bool { return errors.As(err, &status.Outcome{}) }, err)
	}
	return e.pass.Report().Unwanted, nil
}

// report sets the status from the last read.
func (e *external) report(r *object) rulesync.Report {
	report, l := e.pass.Report(), e.pass.State
	r.Status.AtProvider = v1alpha1.SecurityGroupRuleObservation{SecurityGroupID: l.ID, RuleStatus: report.Rules[0]}
	whole := report.Rules[0].State == v1alpha1.RuleApplied
	l.Ready = l.Ready || whole && !reconciler.ObserveOnly(r)
	status.Set(r, !e.moving && (whole || l.Ready), report.Outcome)
	return report
}

func (e *external) converge(ctx context.Context, r *object) error {
	err := e.pass.Apply(ctx)
	if e.pass.Unread() {
		return status.Fail(r, err)
	}
	report := e.report(r)
	return cmp.Or(report.Err(), err, e.pass.Finish(ctx))
}

func (e *external) Create(ctx context.Context, r *object) (managed.ExternalCreation, error) {
	return managed.ExternalCreation{}, e.converge(ctx, r)
}

func (e *external) Update(ctx context.Context, r *object) (managed.ExternalUpdate, error) {
	return managed.ExternalUpdate{}, e.converge(ctx, r)
}

func (e *external) Delete(ctx context.Context, r *object) (managed.ExternalDelete, error) {
	return managed.ExternalDelete{}, e.converge(ctx, r)
}

func (e *external) Disconnect(context.Context) error {
	e.pass.Close()
	return nil
}
