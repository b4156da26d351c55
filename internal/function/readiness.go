package function

import (
	"cmp"
	"reflect"
	"slices"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/plan/rollout"
)

// A phase is how far a composed resource is. A worse phase is a greater one.
type phase int

const (
	applied phase = iota
	applying
	failed
)

// A state is a composed resource's phase, and what the user should know of it.
type state struct {
	phase   phase
	reports []report
	// blocked is set if something that should be closed is open, and external if the composed resource
	// waits for what a network names.
	blocked, external bool
}

// A report is something to say about one tier, or with no tier about the whole policy.
type report struct{ tier, message string }

// assessAll gives each composed resource its state.
func (c composer) assessAll(children []composedResource) {
	for i := range children {
		children[i].state = c.assess(children[i], true)
	}
	// A hand-over is no failure, unless the group that it waits for may never come.
	if slices.ContainsFunc(children, func(each composedResource) bool { return each.kind == groupKind && each.phase == failed }) {
		for i := range children {
			if children[i].phase == applying {
				children[i].state = c.assess(children[i], false)
			}
		}
	}
}

// assess judges the object in a composed resource's key against the wanted one.
func (c composer) assess(ch composedResource, patient bool) state {
	got := c.observed[ch.resourceKey]
	p, message := c.judge(ch.kind, ch.want, got, patient)
	// A provider that is older than the function would apply it.
	if added := c.describeAdditions(ch); added != "" && p != failed {
		return state{phase: failed, reports: ch.reportOnTiers(added)}
	}
	if p == applied && ch.interim {
		// What it waits for has a report of its own.
		return state{phase: applying}
	}
	reports := reportTargets(p, got)
	if len(reports) == 0 && message != "" {
		reports = ch.reportOnTiers(message)
	}
	if p == failed {
		for i := range reports {
			reports[i].message = explain(ch, got, reports[i].message)
		}
	}
	if note := describePolicies(ch.want.GetManagementPolicies()); p == applied && ch.kind == groupKind && note != "" {
		reports = append(reports, report{ch.tier, note})
	}
	s := state{phase: p, reports: reports}
	if got != nil {
		s.blocked = p == failed && current(got, neutron.TypeSubResourcesReady).Reason == neutron.ReasonRevocationBlocked
		s.external = p == applying && c.awaitsNetwork(got)
	}
	return s
}

// reportOnTiers says one thing of each tier that a composed resource serves.
func (ch composedResource) reportOnTiers(message string) []report {
	a, ok := ch.want.(*neutron.PortAttachment)
	if !ok {
		return []report{{ch.tier, message}}
	}
	var reports []report
	for _, t := range a.Spec.ForProvider.Targets {
		reports = append(reports, report{rollout.TierOf(t.Name), message})
	}
	if len(reports) == 0 {
		return []report{{message: message}}
	}
	return reports
}

// judge returns the phase of an observed object, which may be nil, and what there
// is to say of it. The object predates this run's output, so its
// conditions count only once it has the wanted spec.
func (c composer) judge(k *kind, want, got object, patient bool) (phase, string) {
	switch {
	case got == nil:
		return applying, "waiting for the " + k.name + " to be created"
	case got.GetDeletionTimestamp() != nil:
		message := "the " + k.name + " is being deleted, and will be created again"
		if c := got.GetCondition(neutron.TypeProgressing); c.Reason == neutron.ReasonDeleting && c.Message != "" {
			message += ": " + c.Message
		}
		return applying, message
	case !k.same(want, got):
		return applying, "waiting for the " + k.name + " to take the new spec"
	case patient && c.handingOver(got):
		return applying, "waiting for the provider to apply the " + k.name
	}

	synced, parts := current(got, xpv2.TypeSynced), current(got, neutron.TypeSubResourcesReady)

	switch {
	// Synced repeats this message behind the reconciler's own prefix.
	case parts.Status == corev1.ConditionFalse && !underWay(parts), parts.Reason == neutron.ReasonUnreachable:
		return failed, cmp.Or(parts.Message, string(parts.Reason))
	case synced.Status == corev1.ConditionFalse:
		return failed, cmp.Or(synced.Message, string(synced.Reason))
	// Unlike a tier's group, what a network names may never come.
	case c.awaitsNetwork(got):
		return applying, parts.Message
	case parts.Status != corev1.ConditionTrue,
		current(got, xpv2.TypeReady).Status != corev1.ConditionTrue,
		current(got, neutron.TypeProgressing).Status == corev1.ConditionTrue:
		return applying, "waiting for the provider to apply the " + k.name
	case k == groupKind: // A look-up may be failing, or others' rules be left in place.
		return applied, parts.Message
	}
	return applied, ""
}

// same reports whether two objects agree in all that this function sets.
func (k *kind) same(a, b object) bool { return same(k.owned(a), k.owned(b)) }

// same takes an empty list for none. The plain comparison is much the quicker, and mostly enough.
func same(a, b object) bool { return reflect.DeepEqual(a, b) || equality.Semantic.DeepEqual(a, b) }

// handingOver reports whether an object keeps what it should lose only until a new
// tier's group is there, as it does whenever a tier is renamed.
func (c composer) handingOver(o object) bool {
	parts := current(o, neutron.TypeSubResourcesReady)
	if parts.Reason != neutron.ReasonRevocationBlocked {
		return false
	}
	if a, ok := o.(*neutron.PortAttachment); ok {
		targets := a.Status.AtProvider.Targets
		return slices.ContainsFunc(targets, func(t neutron.TargetStatus) bool { return t.State == neutron.RulePending }) && !slices.ContainsFunc(targets, needsHelp)
	}
	blockers := rulesWhere(o, func(r neutron.RuleStatus) bool { return r.BlocksRevocation })
	return len(blockers) > 0 && !slices.ContainsFunc(blockers, func(r observedRule) bool {
		return r.status.Reason != neutron.ReasonWaitingForReference || !c.isTier(r.remote)
	})
}

// current returns a condition if it describes the object's current generation.
func current(o object, t xpv2.ConditionType) xpv2.Condition {
	if c := o.GetCondition(t); c.ObservedGeneration == o.GetGeneration() {
		return c
	}
	return xpv2.Condition{}
}

// needsHelp reports whether no wait will put a target in place.
func needsHelp(t neutron.TargetStatus) bool {
	return t.State == neutron.RuleRejected || t.Reason == neutron.ReasonReleaseHeld || t.Reason == neutron.ReasonConflict
}

// reportTargets returns what an attachment in the given phase says of single
// tiers. What it says of those in place names no port and no count, so that ports
// come and go with no write to the composite.
func reportTargets(p phase, o object) []report {
	a, ok := o.(*neutron.PortAttachment)
	if !ok || p == applying {
		return nil
	}
	// While the cloud cannot be read, the targets are those of an earlier pass. And
	// only the condition tells of a group that a port should have lost.
	if c := current(a, neutron.TypeSubResourcesReady); p == failed && (c.Status != corev1.ConditionFalse || c.Reason == neutron.ReasonRevocationBlocked) {
		return nil
	}
	var reports []report
	for _, t := range sortedBy(a.Status.AtProvider.Targets, func(t neutron.TargetStatus) string { return t.Name }) {
		switch {
		case p == failed:
			if needsHelp(t) {
				reports = append(reports, report{rollout.TierOf(t.Name), t.Message})
			}
		case len(t.PortIDs) == 0:
			reports = append(reports, report{t.Name, "attachTo selects no port yet"})
		}
	}
	return reports
}
