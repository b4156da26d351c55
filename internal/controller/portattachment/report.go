package portattachment

import (
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/permit"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/status"
	"github.com/provider-neutron/provider-neutron/internal/plan/portplan"
)

// maxListed bounds a target's lists, to keep a status inside etcd's limit on an object's size.
const maxListed = 32

// steadyFor is how long a new attachment may keep news of mere progress back.
const steadyFor = 30 * time.Second

var states = map[portplan.State]struct {
	reason xpv2.ConditionReason
	target v1alpha1.RuleState
}{
	portplan.Applied:  {v1alpha1.ReasonApplied, v1alpha1.RuleApplied},
	portplan.Waiting:  {v1alpha1.ReasonWaitingForReference, v1alpha1.RulePending},
	portplan.Applying: {v1alpha1.ReasonApplying, v1alpha1.RulePending},
	portplan.Rejected: {v1alpha1.ReasonRejected, v1alpha1.RuleRejected},
	portplan.Held:     {v1alpha1.ReasonReleaseHeld, v1alpha1.RulePending},
	portplan.Blocked:  {v1alpha1.ReasonRevocationBlocked, v1alpha1.RulePending},
	portplan.Conflict: {v1alpha1.ReasonConflict, v1alpha1.RuleRejected},
}

// report sets the status from the last read.
func (e *external) report() status.Outcome {
	r, last := e.plan.Report(), e.pa.Status.AtProvider
	e.pa.Status.AtProvider = v1alpha1.PortAttachmentObservation{PortCount: new(e.plan.Selected()), AdoptedGroupIDs: sets.List(e.plan.Adopted())}
	if e.policy != nil {
		e.pa.Status.AtProvider.Policy = &v1alpha1.PortPolicyObservation{
			Subnets: e.policy.Subnets(e.world.Cloud), UnconfirmedGroupIDs: e.policy.unconfirmed, Enforcement: e.verdict,
			References: e.policy.CheckReferences(e.world.Cloud), Dependents: e.policy.dependents, Shares: e.policy.shares,
		}
	}
	for _, t := range r.Targets {
		e.pa.Status.AtProvider.Targets = append(e.pa.Status.AtProvider.Targets, v1alpha1.TargetStatus{
			Name: t.Name, State: states[t.State].target, Reason: states[t.State].reason, Message: t.Message(),
			PortCount: len(t.PortIDs), PortIDs: first(t.PortIDs), ForeignGroupIDs: first(sets.List(t.Foreign)),
		})
	}

	outcome := status.Outcome{Reason: states[r.State].reason, Message: r.Message()}
	switch {
	case r.State == portplan.Applied:
		outcome.Message = r.Remarks
		e.State.Ready = e.State.Ready || !permit.ObserveOnly(e.pa)
	case r.State != portplan.Conflict && len(e.plan.Writes()) > 0 && !e.mayWrite():
		outcome = status.Is(v1alpha1.ReasonDrifted, "the management policies forbid changing the ports: %s", outcome.Message)
	}
	if r.State == portplan.Waiting && e.onlyProgressed(last) {
		e.pa.Status.AtProvider.Targets, outcome.Message = last.Targets, e.pa.GetCondition(v1alpha1.TypeSubResourcesReady).Message
		e.Request.WakeAt(e.pa.CreationTimestamp.Add(steadyFor))
	}
	outcome.Blocked = r.BlockedPairs
	status.Set(e.pa, e.State.Ready || r.State == portplan.Applied, outcome)
	return outcome
}

// onlyProgressed reports whether a new policy's attachment that still waits has no news but which groups are
// now Ready. A status for each of those would have Crossplane apply all the groups again.
func (e *external) onlyProgressed(last v1alpha1.PortAttachmentObservation) bool {
	c, now := e.pa.GetCondition(v1alpha1.TypeSubResourcesReady), e.pa.Status.AtProvider
	last.Targets = now.Targets
	return e.policy != nil && !e.State.Ready && time.Since(e.pa.CreationTimestamp.Time) < steadyFor &&
		c.Reason == v1alpha1.ReasonWaitingForReference && c.ObservedGeneration == e.pa.Generation && equality.Semantic.DeepEqual(last, now)
}

func first(ids []string) []string { return ids[:min(len(ids), maxListed)] }
