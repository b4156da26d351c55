// Package securitygrouprule manages rules that are objects of their own.
package securitygrouprule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/permit"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/reconciler"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/rulesync"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/status"
)

// quietWait is how long a new object waits for its group's id, or for its batch,
// before its status says so. With hundreds of objects, those writes would cost the
// API server more than the rules cost Neutron.
const quietWait = 30 * time.Second

// Setup starts the controller once the kind has a CRD.
func Setup(engine *rulesync.Engine) {
	reconciler.Setup(engine.Options, engine.Kind(v1alpha1.SecurityGroupRuleKind),
		func(s *reconciler.Scope, _ *v1alpha1.SecurityGroupRule) managed.TypedExternalClient[*v1alpha1.SecurityGroupRule] {
			return &external{Scope: s, engine: engine, rules: engine.Begin(s)}
		})
}

// An external lives for one reconcile, so what Observe learns, the rest can use.
type external struct {
	*reconciler.Scope

	engine *rulesync.Engine
	rules  *rulesync.Edit
	// moving is set while the rule is taken out of a group that is no longer its own.
	moving bool
	// gone is set once a deleted object has no rule left.
	gone bool
}

func (e *external) Observe(ctx context.Context, r *v1alpha1.SecurityGroupRule) (managed.ExternalObservation, error) {
	if meta.WasDeleted(r) {
		old, err := e.planOldGroup(ctx, r, rulesync.Remove)
		e.gone = len(old.Unwanted) == 0
		return managed.ExternalObservation{ResourceExists: !e.gone || e.rules.HasRemainders()}, err
	}
	groupID, err := e.awaitGroup(ctx, r)
	if err != nil {
		return managed.ExternalObservation{}, err
	}
	if e.State.ID != groupID {
		if err := e.leaveOldGroup(ctx, r); err != nil {
			return managed.ExternalObservation{}, err
		}
		if e.moving {
			return managed.ExternalObservation{ResourceExists: true, Diff: e.setStatus(r).Message}, nil
		}
	}
	if err := e.plan(ctx, r, groupID); err != nil {
		return managed.ExternalObservation{}, err
	}

	report := e.setStatus(r)
	exists := report.Present || len(report.Unwanted) > 0
	switch {
	case !e.rules.Writes():
		return managed.ExternalObservation{ResourceExists: exists, ResourceUpToDate: true}, status.Reported(report.Outcome)
	case report.AtRest() && !e.rules.LeadsBatch():
		return managed.ExternalObservation{ResourceExists: true, ResourceUpToDate: true}, nil
	}
	return managed.ExternalObservation{ResourceExists: exists || e.State.Ready, Diff: report.Message}, e.rules.AwaitInFlight(ctx)
}

// Create adds the rule. One object stands for any number of Neutron rules, which cannot be
// edited, so Update and Delete too only add and revoke what Observe has planned.
func (e *external) Create(ctx context.Context, r *v1alpha1.SecurityGroupRule) (managed.ExternalCreation, error) {
	return managed.ExternalCreation{}, e.apply(ctx, r)
}

func (e *external) Update(ctx context.Context, r *v1alpha1.SecurityGroupRule) (managed.ExternalUpdate, error) {
	return managed.ExternalUpdate{}, e.apply(ctx, r)
}

func (e *external) Delete(ctx context.Context, r *v1alpha1.SecurityGroupRule) (managed.ExternalDelete, error) {
	if e.gone {
		return managed.ExternalDelete{}, e.rules.DeleteRemainders(ctx)
	}
	return managed.ExternalDelete{}, e.apply(ctx, r)
}

func (e *external) Disconnect(context.Context) error {
	e.rules.Close()
	return nil
}

func (e *external) plan(ctx context.Context, r *v1alpha1.SecurityGroupRule, groupID string) error {
	switch _, err := e.rules.Read(ctx, groupID); {
	case errors.Is(err, neutron.ErrNotFound):
		return waiting(r, missing(r, groupID))
	case err != nil:
		return fmt.Errorf("cannot read the group: %w", err)
	}
	if err := e.rules.PlanRule(ctx, rulesync.Sync); err != nil || permit.Allowed(r, permit.Create) && permit.Allowed(r, permit.Update) {
		return err
	}
	// To bring back a rule that is wholly gone is for the Create policy to allow or forbid.
	if report := e.rules.Report(); report.Present || len(report.Unwanted) > 0 {
		return nil
	}
	e.State.Ready = false
	return e.rules.PlanRule(ctx, rulesync.Sync)
}

func (e *external) apply(ctx context.Context, r *v1alpha1.SecurityGroupRule) error {
	err := e.rules.Apply(ctx)
	if e.rules.Unread() {
		return status.Fail(r, err)
	}
	return cmp.Or(e.setStatus(r).Err(), err)
}

// setStatus sets the status from the last read.
func (e *external) setStatus(r *v1alpha1.SecurityGroupRule) rulesync.Report {
	report := e.rules.Report()
	r.Status.AtProvider = v1alpha1.SecurityGroupRuleObservation{SecurityGroupID: e.State.ID, RuleStatus: report.Rules[0]}
	whole := report.Rules[0].State == v1alpha1.RuleApplied
	e.State.Ready = e.State.Ready || whole && !permit.ObserveOnly(r)
	status.Set(r, !e.moving && (whole || e.State.Ready), report.Outcome)
	return report
}
