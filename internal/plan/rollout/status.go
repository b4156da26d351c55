package rollout

import (
	"slices"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
)

type object interface {
	GetGeneration() int64
	GetCondition(t xpv2.ConditionType) xpv2.Condition
}

// judged returns the reason of SubResourcesReady, if the status comes from a read of
// Neutron under the present spec.
func judged(o object) (xpv2.ConditionReason, bool) {
	c := o.GetCondition(neutron.TypeSubResourcesReady)
	read := c.Status != corev1.ConditionUnknown && c.Reason != neutron.ReasonNotFound
	return c.Reason, read && c.ObservedGeneration == o.GetGeneration()
}

// ready reports whether an attachment would put the group on a port.
func (t *tier) ready() bool {
	return t.Found != nil && t.Found.GetCondition(xpv2.TypeReady).Status == corev1.ConditionTrue
}

// failing reports whether the group needs somebody's help.
func (t *tier) failing() bool {
	if t.Found == nil {
		return false
	}
	reason, _ := judged(t.Found)
	return slices.Contains([]xpv2.ConditionReason{
		neutron.ReasonRejected, neutron.ReasonQuotaExceeded, neutron.ReasonConflict, neutron.ReasonNotFound, neutron.ReasonDrifted,
	}, reason) || slices.ContainsFunc(t.Found.Status.AtProvider.Rules, func(r neutron.NamedRuleStatus) bool { return r.State == neutron.RuleRejected })
}

// states returns how the group's entries stand, by name. It is empty if nobody knows.
func (t *tier) states() map[string]neutron.RuleStatus {
	if t.Found == nil {
		return nil
	}
	// A group in Conflict is not read, and keeps the states of an earlier spec.
	if reason, ok := judged(t.Found); !ok || reason == neutron.ReasonConflict {
		return nil
	}
	states := map[string]neutron.RuleStatus{}
	for _, r := range t.Found.Status.AtProvider.Rules {
		states[r.Name] = r.RuleStatus
	}
	return states
}

// neverMade reports whether a found entry has no rule in Neutron and holds none in place.
// To keep it would only have the provider create what the edit removes.
func (t *tier) neverMade(s neutron.RuleStatus) bool {
	if s.State == neutron.RulePending && len(s.IDs) == 0 {
		reason, _ := judged(t.Found)
		return reason != neutron.ReasonApplying && reason != neutron.ReasonRevocationBlocked
	}
	return s.State == neutron.RuleRejected && len(s.IDs) == 0
}

// onlyRefused reports whether an attachment has done all that it can, and left no port
// with a group that it should lose.
func onlyRefused(a *neutron.PortAttachment) bool {
	reason, _ := judged(a)
	return reason == neutron.ReasonRejected && gaveUp(a)
}

// gaveUp reports whether an attachment has failed after making its writes. A refusal alone
// may hide writes that are yet to come.
func gaveUp(a *neutron.PortAttachment) bool {
	_, ok := judged(a)
	synced := a.GetCondition(xpv2.TypeSynced)
	return ok && synced.Status == corev1.ConditionFalse && synced.ObservedGeneration == a.Generation
}
