package clusterguardrails

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	guardrailsv1 "github.com/provider-neutron/provider-neutron/apis/guardrails/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/limits"
	"github.com/provider-neutron/provider-neutron/internal/guardrail"
	"github.com/provider-neutron/provider-neutron/internal/policy"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
)

// A review is what was found of one ClusterGuardrails.
type review struct {
	limits.Resolved

	// unreadable is why the namespaces that it binds are not known.
	unreadable error
	// applying is set if the cloud was not read, since the provider has yet to write to it.
	applying         bool
	policies, groups int
	gaps             []guardrailsv1.Gap
}

// review leaves the cloud alone while it is patient and some object has yet to come under the limits.
func (a *auditor) review(ctx context.Context, g limits.Resolved, active guardrail.Limits, patient bool) (review, error) {
	r := review{Resolved: g}
	if g.NeedsLabels() {
		if r.unreadable = a.Guardrails.ReadsNamespaces(ctx); errors.Is(r.unreadable, limits.ErrForbidden) {
			return r, nil
		}
	}
	b, err := a.bound(ctx, g)
	if err != nil {
		return r, err
	}
	r.policies, r.groups = len(b.policies), b.countGroups()
	if r.applying = patient && !active.IsEmpty() && b.behind; r.applying {
		return r, nil
	}
	r.gaps = append(a.cloudGaps(ctx, b, active), b.policyGaps(g.Guardrails)...)
	return r, nil
}

// maxGaps bounds a status.
const maxGaps = 20

func (r review) status(stored *guardrailsv1.ClusterGuardrails, now time.Time) guardrailsv1.ClusterGuardrailsStatus {
	s := guardrailsv1.ClusterGuardrailsStatus{
		ConditionedStatus: *stored.Status.ConditionedStatus.DeepCopy(),
		Policies:          r.policies, Groups: r.groups, GapCount: len(r.gaps), Gaps: r.gaps[:min(len(r.gaps), maxGaps)],
	}
	for i, b := range r.Limits.Blocks {
		if b.Expired(now) {
			s.ExpiredBlocks = append(s.ExpiredBlocks, string(r.Block[i].Name))
		}
	}
	c := xpv2.Condition{Type: guardrailsv1.TypeEnforced, Status: corev1.ConditionFalse, ObservedGeneration: r.Generation, LastTransitionTime: metav1.NewTime(now)}
	switch faults := r.Findings.Of(policy.Error); {
	case len(faults) > 0:
		c.Reason, c.Message = guardrailsv1.ReasonInvalid, r.describe(faults)+". Its sound blocks and limits on exposure apply, and the policies that it binds take no edit"
	case r.unreadable != nil:
		c.Reason, c.Message = guardrailsv1.ReasonNamespacesUnreadable, r.unreadable.Error()+". Until then, nothing is changed in a namespace that it may bind"
	case r.applying:
		c.Reason, c.Message = xpv2.ConditionReason(guardrailsv1.GapApplying), "the provider is changing the groups"
	case len(r.gaps) > 0:
		first := r.gaps[0]
		c.Reason, c.Message = xpv2.ConditionReason(first.Reason), fmt.Sprintf("%s %s/%s: %s", first.Kind, first.Namespace, first.Name, first.Message)
		if len(r.gaps) > 1 {
			c.Message += fmt.Sprintf(" (and %d more, in status.gaps)", len(r.gaps)-1)
		}
	default:
		c.Status, c.Reason, c.Message = corev1.ConditionTrue, guardrailsv1.ReasonEnforced, r.describe(r.Findings)
	}
	if was := s.GetCondition(c.Type); was.Status == c.Status {
		c.LastTransitionTime = was.LastTransitionTime
	}
	s.Conditions = []xpv2.Condition{c}
	return s
}

func (r review) describe(findings policy.Findings) string {
	return textfmt.Each(findings, func(f policy.Finding) string { return "spec" + strings.TrimPrefix(f.String(), r.Path().String()) })
}
