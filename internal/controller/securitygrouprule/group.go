package securitygrouprule

import (
	"context"
	"errors"
	"fmt"
	"time"

	xperrors "github.com/crossplane/crossplane-runtime/v2/pkg/errors"
	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/permit"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/queue"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/rulesync"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/status"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
)

// awaitGroup returns the id of the rule's group, once that has one and the rule's batch is due.
func (e *external) awaitGroup(ctx context.Context, r *v1alpha1.SecurityGroupRule) (string, error) {
	target, err := e.engine.Target(ctx, r)
	quiet := time.Since(e.Request.Since) < quietWait
	switch {
	case err != nil:
		return "", err
	case target.Soon && quiet && len(r.Status.Conditions) == 0 && rulesync.Check(r) == nil:
		return "", queue.Postponed{For: time.Second}
	case target.ID == "":
		return "", e.reportNoGroup(ctx, r, target.Why)
	}
	switch wait, err := e.rules.JoinBatch(ctx, r, target.ID); {
	case err != nil || wait == 0:
		return target.ID, err
	case quiet:
		return "", queue.Postponed{For: wait}
	}
	return "", waiting(r, status.Is(v1alpha1.ReasonApplying, "the rule is about to be added, with any other new ones of its group"))
}

// reportNoGroup returns the outcome for a rule whose spec leads to no group. Whatever it
// has in its last group stays in force, and the status must say so.
func (e *external) reportNoGroup(ctx context.Context, r *v1alpha1.SecurityGroupRule, why status.Outcome) error {
	old, err := e.planOldGroup(ctx, r, rulesync.Inspect)
	switch {
	case err != nil:
		return err
	case len(old.Unwanted) > 0 && !old.Invalid:
		why = status.StillInForce(len(old.Unwanted), "%s stays in force in group %s until this object has a group again, or is deleted: %s",
			textfmt.Summarize(old.Unwanted), e.State.ID, why.Message)
	case old.Present:
		why.Message += fmt.Sprintf(". Meanwhile the rule stays in force in group %s", e.State.ID)
	default:
		return waiting(r, why)
	}
	why = waiting(r, why)
	r.Status.AtProvider.SecurityGroupID, r.Status.AtProvider.IDs = e.State.ID, old.Rules[0].IDs
	return why
}

// leaveOldGroup plans to take the rule out of the group that it was in before its spec led to
// another. If the management policies forbid that, it stays there, where a deletion will find it.
func (e *external) leaveOldGroup(ctx context.Context, r *v1alpha1.SecurityGroupRule) error {
	if permit.Allowed(r, permit.Update) {
		old, err := e.planOldGroup(ctx, r, rulesync.Remove)
		e.moving = len(old.Unwanted) > 0
		return err
	}
	old, err := e.planOldGroup(ctx, r, rulesync.Inspect)
	if err != nil || permit.ObserveOnly(r) || !old.Present && len(old.Unwanted) == 0 {
		return err
	}
	r.Status.AtProvider.SecurityGroupID, r.Status.AtProvider.RuleStatus = e.State.ID, old.Rules[0]
	return status.Is(v1alpha1.ReasonDrifted, "the rule stays in force in group %s, as the management policies forbid moving it to its new group: allow Update", e.State.ID)
}

// waiting sets status.atProvider for a rule that has no group to work on, and returns the outcome.
func waiting(r *v1alpha1.SecurityGroupRule, why status.Outcome) status.Outcome {
	state := v1alpha1.RulePending
	if err := rulesync.Check(r); err != nil {
		state, why = v1alpha1.RuleRejected, status.Rejected(err)
	}
	r.Status.AtProvider = v1alpha1.SecurityGroupRuleObservation{RuleStatus: v1alpha1.RuleStatus{State: state, Reason: why.Reason, Message: why.Message}}
	return why
}

func missing(r *v1alpha1.SecurityGroupRule, id string) status.Outcome {
	if r.Spec.ForProvider.SecurityGroupID != "" {
		return status.Is(v1alpha1.ReasonNotFound, "the project has no group %s: check securityGroupID and providerConfigRef", id)
	}
	return status.Is(v1alpha1.ReasonWaitingForReference,
		"the project has no group %s: waiting for its SecurityGroup to replace it, unless the two objects use different projects", id)
}

// planOldGroup plans in the group that the object was last in. The state names it, so no
// SecurityGroup is needed. The report is empty if there is no such group.
func (e *external) planOldGroup(ctx context.Context, r *v1alpha1.SecurityGroupRule, intent rulesync.Intent) (rulesync.Report, error) {
	id, deleted := e.State.ID, meta.WasDeleted(r)
	if id == "" && deleted { // The annotation may have been lost.
		target, err := e.engine.Target(ctx, r)
		if err != nil {
			return rulesync.Report{}, err
		}
		id = target.ID
	}
	if !neutron.IsID(id) {
		return rulesync.Report{}, nil
	}
	switch _, err := e.rules.ReadTo(ctx, id, intent); {
	case errors.Is(err, neutron.ErrNotFound) && deleted:
		return rulesync.Report{}, xperrors.Wrap(e.State.TrustGone(e.Conn.Session), "cannot find the group")
	case errors.Is(err, neutron.ErrNotFound):
		return rulesync.Report{}, nil
	case err != nil:
		return rulesync.Report{}, fmt.Errorf("cannot read the group: %w", err)
	}
	if err := e.rules.PlanRule(ctx, intent); err != nil {
		// A group that never admitted this object has nothing of its own.
		return rulesync.Report{}, resource.Ignore(func(err error) bool { return errors.As(err, &status.Outcome{}) }, err)
	}
	return e.rules.Report(), nil
}
