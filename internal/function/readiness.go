package function

import (
	"cmp"
	"slices"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
)

// A phase is how far a child is. A worse phase is a greater one.
type phase int

const (
	applied phase = iota
	applying
	failed
)

// A state is a child's phase, and unless that is applied, the reason for it.
type state struct {
	phase   phase
	message string
}

// assess judges an observed group, which may be nil, against the wanted one.
// The observed group predates this run's output, so its conditions count only
// once it has the wanted spec and they describe its current generation.
func assess(want, got *neutron.SecurityGroup) state {
	switch {
	case got == nil:
		return state{applying, "waiting for the SecurityGroup to be created"}
	case got.DeletionTimestamp != nil:
		return state{applying, "the SecurityGroup is being deleted, and will be created again"}
	case !sameSpec(want.Spec, got.Spec):
		return state{applying, "waiting for the SecurityGroup to take the new spec"}
	}

	current := func(t xpv2.ConditionType) xpv2.Condition {
		if c := got.GetCondition(t); c.ObservedGeneration == got.Generation {
			return c
		}
		return xpv2.Condition{}
	}
	synced, rules := current(xpv2.TypeSynced), current(neutron.TypeSubResourcesReady)
	underWay := rules.Reason == neutron.ReasonApplying || rules.Reason == neutron.ReasonWaitingForReference

	switch {
	// Synced repeats this message behind the reconciler's own prefix.
	case rules.Status == corev1.ConditionFalse && !underWay, rules.Reason == neutron.ReasonUnreachable:
		return state{failed, cmp.Or(rules.Message, string(rules.Reason))}
	case synced.Status == corev1.ConditionFalse:
		return state{failed, cmp.Or(synced.Message, string(synced.Reason))}
	case rules.Status != corev1.ConditionTrue,
		current(xpv2.TypeReady).Status != corev1.ConditionTrue,
		current(neutron.TypeProgressing).Status == corev1.ConditionTrue:
		return state{applying, "waiting for the provider to apply the spec"}
	}
	return state{phase: applied}
}

// sameSpec compares the fields that this function sets. Rules are keyed by name,
// so server-side apply need not keep their order.
func sameSpec(a, b neutron.SecurityGroupSpec) bool {
	normal := func(s neutron.SecurityGroupSpec) neutron.SecurityGroupSpec {
		s = owned(s)
		s.ForProvider.Rules = slices.SortedFunc(slices.Values(s.ForProvider.Rules), func(a, b neutron.NamedRule) int {
			return cmp.Compare(a.Name, b.Name)
		})
		return s
	}
	return equality.Semantic.DeepEqual(normal(a), normal(b))
}
