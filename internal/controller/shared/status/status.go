// Package status sets the conditions that all managed resources share.
package status

import (
	"errors"
	"fmt"

	"github.com/crossplane/crossplane-runtime/v2/pkg/conditions"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
)

// An Outcome is how a resource's rules stand: a reason of SubResourcesReady and
// its message. Returned as an error, it decides the conditions; see Fail.
type Outcome struct { //nolint:errname // Only some outcomes are errors.
	Reason  xpv2.ConditionReason
	Message string
	// Blocked counts the unwanted rules, addresses or groups that stay in force.
	Blocked int
}

func (o Outcome) Error() string { return o.Message }

// Is returns an outcome with a formatted message.
func Is(reason xpv2.ConditionReason, format string, args ...any) Outcome {
	return Outcome{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// Rejected is the outcome for a spec that the provider or the cloud refuses.
func Rejected(why error) Outcome { return Is(v1alpha1.ReasonRejected, "%v", why) }

// Checked is the outcome of checking a spec: Rejected for an error, and otherwise Applied.
func Checked(err error) Outcome {
	if err != nil {
		return Rejected(err)
	}
	return Outcome{Reason: v1alpha1.ReasonApplied}
}

// StillInForce is the outcome while some unwanted rules, addresses or resources stay in force.
func StillInForce(count int, format string, args ...any) Outcome {
	return Outcome{Reason: v1alpha1.ReasonRevocationBlocked, Message: fmt.Sprintf(format, args...), Blocked: count}
}

// Waiting is the outcome while a reference cannot be resolved.
func Waiting(kind, name string) Outcome {
	return Is(v1alpha1.ReasonWaitingForReference, "waiting for %s %q to exist and have an id", kind, name)
}

// Failed reports whether the outcome needs somebody's help, and so makes Synced False.
func (o Outcome) Failed() bool {
	switch o.Reason {
	case v1alpha1.ReasonApplied, v1alpha1.ReasonApplying, v1alpha1.ReasonWaitingForReference, v1alpha1.ReasonDrifted, v1alpha1.ReasonMoving:
		return false
	default:
		return true
	}
}

// AtRest reports whether there is nothing to write, and nothing to try again.
func (o Outcome) AtRest() bool { return !o.Failed() && o.Reason != v1alpha1.ReasonApplying }

// Err returns the outcome as an error if it is a failure, and otherwise nil.
func (o Outcome) Err() error {
	if o.Failed() {
		return o
	}
	return nil
}

// Set sets Ready, Progressing and SubResourcesReady for the current generation.
func Set(mg index.Managed, ready bool, o Outcome) {
	sub := condition(v1alpha1.TypeSubResourcesReady, corev1.ConditionFalse, o.Reason, o.Message)
	progressing := condition(v1alpha1.TypeProgressing, corev1.ConditionFalse, o.Reason, "")
	notReady := xpv2.Creating()
	switch o.Reason {
	case v1alpha1.ReasonApplied:
		sub.Status, progressing.Reason = corev1.ConditionTrue, v1alpha1.ReasonSettled
	case v1alpha1.ReasonApplying, v1alpha1.ReasonWaitingForReference, v1alpha1.ReasonMoving:
		progressing.Status = corev1.ConditionTrue
	case v1alpha1.ReasonDrifted, v1alpha1.ReasonConflict, v1alpha1.ReasonNotFound:
		notReady = xpv2.Unavailable()
	default:
	}
	if mark(mg, notReady.WithMessage(o.Message), progressing, sub); ready {
		mark(mg, xpv2.Available())
	}
	if o.Reason != v1alpha1.ReasonApplying || o.Blocked > 0 { // The count must not dip during each retry.
		countBlocked(mg.GetUID(), o.Blocked)
	}
}

// SetParts sets SubResourcesReady to False, and leaves the other conditions to a deletion.
func SetParts(mg index.Managed, o Outcome) {
	mark(mg, condition(v1alpha1.TypeSubResourcesReady, corev1.ConditionFalse, o.Reason, o.Message))
}

// Progress overrides Progressing, for work that is not about rules.
func Progress(mg index.Managed, moving bool, reason xpv2.ConditionReason, message string) {
	c := condition(v1alpha1.TypeProgressing, corev1.ConditionFalse, reason, message)
	if moving {
		c.Status = corev1.ConditionTrue
	}
	mark(mg, c)
}

// Fail sets the conditions for a reconcile that learnt nothing about the rules, and
// returns err. An Outcome means that there is no group to use. Any other error
// means that the cloud could not be read, which says nothing about Ready.
func Fail(mg index.Managed, err error) error {
	var o Outcome
	switch {
	case err == nil || kerrors.IsConflict(err) || errors.As(err, &reportedError{}):
	case errors.As(err, &o):
		Set(mg, false, o)
	default:
		mark(mg,
			condition(v1alpha1.TypeProgressing, corev1.ConditionTrue, v1alpha1.ReasonUnreachable, ""),
			condition(v1alpha1.TypeSubResourcesReady, corev1.ConditionUnknown, v1alpha1.ReasonUnreachable, err.Error()))
		if ready := mg.GetCondition(xpv2.TypeReady); ready.Status == corev1.ConditionUnknown || ready.Reason == xpv2.ReasonUnavailable {
			mark(mg, xpv2.Unavailable())
		}
	}
	return err
}

type reportedError struct{ error }

func (e reportedError) Unwrap() error { return e.error }

// Reported returns an outcome whose conditions are set already, as an error for Fail to
// leave alone. It returns nil for an outcome that is no failure.
func Reported(o Outcome) error {
	if !o.Failed() {
		return nil
	}
	return reportedError{o}
}

// Synced sets Synced ahead of the managed reconciler, which waits for a reconcile to end.
func Synced(mg index.Managed) { mark(mg, xpv2.ReconcileSuccess()) }

// Settled reports whether the last reconcile found the current spec fully in place,
// so that any difference now is the cloud's doing.
func Settled(mg index.Managed) bool {
	c := mg.GetCondition(v1alpha1.TypeProgressing)
	return c.Reason == v1alpha1.ReasonSettled && c.ObservedGeneration == mg.GetGeneration()
}

// Ready reports whether the status says Ready.
func Ready(mg index.Managed) bool {
	return mg.GetCondition(xpv2.TypeReady).Status == corev1.ConditionTrue
}

// Applied reports whether the status says that all rules or addresses are in place.
func Applied(mg index.Managed) bool {
	return mg.GetCondition(v1alpha1.TypeSubResourcesReady).Status == corev1.ConditionTrue
}

func condition(t xpv2.ConditionType, s corev1.ConditionStatus, r xpv2.ConditionReason, message string) xpv2.Condition {
	return xpv2.Condition{Type: t, Status: s, Reason: r, Message: message, LastTransitionTime: metav1.Now()}
}

func mark(mg index.Managed, c ...xpv2.Condition) {
	conditions.ObservedGenerationPropagationManager{}.For(mg).MarkConditions(c...)
	mg.ManagedStatus().SetObservedGeneration(mg.GetGeneration())
}
