package function

import (
	"slices"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
)

// The provider judges the ports, and says which generations it judged. A verdict is current
// if those are the observed objects', and fresh if these also have the wanted specs.
//
//	verdict          the policy is          PolicyEnforced
//	fresh            anything               the verdict
//	current, False   failed or stalled      the verdict
//	any other        failed or stalled      False stays, and True becomes Unknown
//	any other        being applied          as it was

// An enforcement is PolicyEnforced.
type enforcement struct {
	status          corev1.ConditionStatus
	reason, message string
	// fresh is set if it is a verdict about the wanted specs.
	fresh bool
}

// proven reports whether the wanted policy holds on its ports.
func (e enforcement) proven() bool { return e.fresh && e.status == corev1.ConditionTrue }

// enforcement returns the condition of a valid policy. trouble says why it has failed or
// stalled, and is empty if it has not.
func (c composer) enforcement(children []composedResource, trouble string) enforcement {
	verdict, ok := currentVerdict(c.observed, trouble != "")
	verdict.fresh = ok && !slices.ContainsFunc(children, func(each composedResource) bool {
		got := c.observed[each.resourceKey]
		return (each.kind == groupKind || each.kind == attachmentKind) && (each.interim || got == nil || !each.kind.same(each.want, got))
	})
	if verdict.fresh || ok && trouble != "" && verdict.status == corev1.ConditionFalse {
		return verdict
	}
	return c.xr.unjudged(trouble)
}

// enforcementInForce returns the condition of a policy that is held, so that an earlier spec stays in force.
func enforcementInForce(xr *composite, observed map[resourceKey]object, trouble string) enforcement {
	verdict, ok := currentVerdict(observed, true)
	switch {
	case !ok:
		return xr.unjudged(trouble)
	case verdict.status == corev1.ConditionTrue:
		verdict.message = "what is in force holds on its ports, but it is not the present spec: see " + v1alpha1.TypePolicyApplied
	}
	return verdict
}

// unjudged returns the condition for when there is no verdict to show.
func (xr *composite) unjudged(trouble string) enforcement {
	last := xr.Status.GetCondition(v1alpha1.TypePolicyEnforced)
	switch {
	case last.Status == corev1.ConditionFalse:
		return enforcement{status: last.Status, reason: string(last.Reason), message: last.Message}
	case trouble != "":
		return enforcement{status: corev1.ConditionUnknown, reason: v1alpha1.ReasonNotChecked, message: "the ports cannot be checked: " + trouble}
	case last.Status == corev1.ConditionTrue:
		return enforcement{status: last.Status, reason: string(last.Reason)}
	}
	return enforcement{status: corev1.ConditionUnknown, reason: v1alpha1.ReasonNotChecked, message: "the ports are checked once the policy is applied"}
}

// currentVerdict returns the provider's verdict, if it is about the objects as they are. stuck
// is set if nothing can be expected of a wait.
func currentVerdict(observed map[resourceKey]object, stuck bool) (enforcement, bool) {
	a := attachmentIn(observed)
	if a == nil || a.Spec.ForProvider.Policy == nil || a.Status.AtProvider.Policy == nil || !watched(a) {
		return enforcement{}, false
	}
	found := a.Status.AtProvider.Policy.Enforcement
	if found == nil || found.ObservedGeneration != a.Generation {
		return enforcement{}, false
	}
	holds := len(found.Violations) == 0
	for _, t := range a.Spec.ForProvider.Policy.Tiers {
		sg := observed[resourceKey{kind: groupKind, tier: t.Name}]
		generation, judged := found.GroupGenerations[t.GroupRef.Name]
		// A violation stands though some other tier has no group.
		if (judged || holds) && (sg == nil || generation != sg.GetGeneration() || sg.GetDeletionTimestamp() != nil || unreachable(sg)) {
			return enforcement{}, false
		}
	}
	if holds {
		// The provider leaves its last verdict while a port waits, with the groups that it came with.
		return enforcement{status: corev1.ConditionTrue, reason: v1alpha1.ReasonEnforced}, !stuck || !portsWait(a)
	}
	messages := make([]string, len(found.Violations))
	for i, v := range found.Violations {
		messages[i] = v.Message
	}
	return enforcement{status: corev1.ConditionFalse, reason: string(found.Violations[0].Reason), message: join(messages)}, true
}

// watched reports whether the provider goes on reading an attachment's ports.
func watched(a *neutron.PortAttachment) bool {
	return a.DeletionTimestamp == nil && !unreachable(a) && a.GetCondition(xpv2.TypeSynced).Reason != xpv2.ReasonReconcilePaused
}

func unreachable(o object) bool {
	return o.GetCondition(neutron.TypeSubResourcesReady).Reason == neutron.ReasonUnreachable
}

func portsWait(a *neutron.PortAttachment) bool {
	return slices.ContainsFunc(a.Status.AtProvider.Targets, func(t neutron.TargetStatus) bool { return t.Reason == neutron.ReasonWaitingForReference })
}

// attachmentIn returns the observed attachment, or nil.
func attachmentIn(observed map[resourceKey]object) *neutron.PortAttachment {
	a, _ := observed[resourceKey{kind: attachmentKind}].(*neutron.PortAttachment)
	return a
}
