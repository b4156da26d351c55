package clusterguardrails

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	guardrailsv1 "github.com/provider-neutron/provider-neutron/apis/guardrails/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/composed"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/limits"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/permit"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/state"
	"github.com/provider-neutron/provider-neutron/internal/policy"
)

// boundKinds are those that guardrails bind.
var boundKinds = []string{v1alpha1.SecurityGroupKind, v1alpha1.SecurityGroupRuleKind, v1alpha1.AddressGroupKind, v1alpha1.PortAttachmentKind}

// bound are the objects of the namespaces that some guardrails bind.
type bound struct {
	groups   []*v1alpha1.SecurityGroup
	rules    []*v1alpha1.SecurityGroupRule
	policies []*v1alpha1.PortAttachment
	// busy has those that the provider is still at work on. behind is set if new limits are the cause.
	busy   sets.Set[index.Managed]
	behind bool
}

func (a *auditor) bound(ctx context.Context, g limits.Resolved) (*bound, error) {
	b := &bound{busy: sets.New[index.Managed]()}
	namespaces := map[string]*limits.Bound{}
	for _, kind := range boundKinds {
		objects, err := index.Find[index.Managed](ctx, a.Index, kind, index.All)
		if err != nil {
			return nil, err
		}
		for _, mg := range objects {
			within, known := namespaces[mg.GetNamespace()]
			if !known {
				if within, err = a.limitsIn(ctx, g, mg.GetNamespace()); err != nil {
					return nil, err
				}
				namespaces[mg.GetNamespace()] = within
			}
			if within != nil {
				b.add(mg, a.Guardrails.Pending(mg, *within))
			}
		}
	}
	return b, nil
}

// limitsIn returns all that binds a namespace, or nil if these guardrails do not.
func (a *auditor) limitsIn(ctx context.Context, g limits.Resolved, namespace string) (*limits.Bound, error) {
	if binds, err := a.Guardrails.Binds(ctx, g, namespace); !binds {
		return nil, err
	}
	all, _ := a.Guardrails.For(ctx, namespace) // If other guardrails are at fault, the objects say so.
	return &all, nil
}

func (b *bound) add(mg index.Managed, pending bool) {
	switch mg := mg.(type) {
	case *v1alpha1.SecurityGroup:
		b.groups = append(b.groups, mg)
	case *v1alpha1.SecurityGroupRule:
		b.rules = append(b.rules, mg)
	case *v1alpha1.PortAttachment:
		if mg.Spec.ForProvider.Policy != nil && !meta.WasDeleted(mg) {
			b.policies = append(b.policies, mg)
		}
		return
	}
	// What has only just been created has no status yet.
	reason := mg.GetCondition(v1alpha1.TypeSubResourcesReady).Reason
	applying := (reason == v1alpha1.ReasonApplying || reason == "" && state.Read(mg).Created) &&
		mg.GetCondition(xpv2.TypeSynced).Status != corev1.ConditionFalse && !composed.Unconfirmed(mg)
	if pending || applying {
		b.busy.Insert(mg)
	}
	b.behind = b.behind || pending && state.Read(mg).Ready
}

func (b *bound) countGroups() int {
	ids := sets.New[string]()
	for _, sg := range b.groups {
		ids.Insert(index.ExternalID(sg))
	}
	for _, r := range b.rules {
		ids.Insert(state.Read(r).ID)
	}
	return ids.Delete("").Len()
}

// gapIn returns a gap that names an object's policy, if it has one.
func gapIn(mg index.Managed, reason guardrailsv1.GapReason, format string, args ...any) guardrailsv1.Gap {
	gap := guardrailsv1.Gap{Reason: reason, Namespace: mg.GetNamespace(), Kind: index.KindOf(mg), Name: mg.GetName(), Message: fmt.Sprintf(format, args...)}
	if kind, name, ok := strings.Cut(composed.Owner(mg).Policy, "/"); ok {
		gap.Kind, gap.Name = kind, name
	}
	return gap
}

func paused(mg index.Managed) bool { return meta.IsPaused(mg) || len(mg.GetManagementPolicies()) == 0 }

func violationsOf(pa *v1alpha1.PortAttachment) []v1alpha1.Violation {
	if p := pa.Status.AtProvider.Policy; p != nil && p.Enforcement != nil {
		return p.Enforcement.Violations
	}
	return nil
}

// policyGaps returns those in what only the function applies, such as the baseline.
func (b *bound) policyGaps(g policy.Guardrails) []guardrailsv1.Gap {
	var gaps []guardrailsv1.Gap
	for _, pa := range b.policies {
		violations := violationsOf(pa)
		switch i := slices.IndexFunc(violations, func(v v1alpha1.Violation) bool { return g.Wrote(v.Flow) }); {
		case g.Digest() != "" && pa.Spec.ForProvider.Policy.Guardrails[g.Name] != g.Digest():
			gaps = append(gaps, gapIn(pa, guardrailsv1.GapPolicy, "it has not been composed under the present spec: if this lasts, see whether it is invalid or paused"))
		case i >= 0:
			reason := guardrailsv1.GapForeignGroup
			if slices.ContainsFunc(b.groups, func(sg *v1alpha1.SecurityGroup) bool { return index.ExternalID(sg) == violations[i].GroupID }) {
				reason = guardrailsv1.GapFailed
			}
			gaps = append(gaps, gapIn(pa, reason, "%s", violations[i].Message))
		}
	}
	for i := 0; len(g.Baseline) > 0 && i < len(b.groups); i++ {
		if gap, ok := baselineGap(g, b.groups[i]); ok {
			gaps = append(gaps, gap)
		}
	}
	return gaps
}

// ruleGaps has the gap that a missing rule makes, by its reason.
var ruleGaps = map[xpv2.ConditionReason]guardrailsv1.GapReason{
	v1alpha1.ReasonQuotaExceeded: guardrailsv1.GapQuota, v1alpha1.ReasonRejected: guardrailsv1.GapFailed, v1alpha1.ReasonDrifted: guardrailsv1.GapObserved,
	v1alpha1.ReasonNotExported: guardrailsv1.GapReference, v1alpha1.ReasonWaitingForReference: guardrailsv1.GapApplying, v1alpha1.ReasonApplying: guardrailsv1.GapApplying,
}

// baselineGap returns why a tier's group lacks a rule of the baseline, if it does.
func baselineGap(g policy.Guardrails, sg *v1alpha1.SecurityGroup) (guardrailsv1.Gap, bool) {
	tier := index.TierOf(sg)
	switch {
	case tier.Policy == "":
		return guardrailsv1.Gap{}, false
	case permit.ObserveOnly(sg):
		return gapIn(sg, guardrailsv1.GapObserved, "tier %s is only observed, so it gets no baseline: its policy's status.restrictions says what it breaks", tier.Tier), true
	case paused(sg) && sg.GetCondition(v1alpha1.TypeSubResourcesReady).ObservedGeneration != sg.Generation:
		return gapIn(sg, guardrailsv1.GapPaused, "SecurityGroup %s is paused, so tier %s may lack the baseline: let it be reconciled", sg.Name, tier.Tier), true
	}
	for _, r := range sg.Status.AtProvider.Rules {
		reason, lasts := ruleGaps[r.Reason]
		// A new group is on no port yet.
		if lasts && g.Wrote(r.Name) && (reason != guardrailsv1.GapApplying || state.Read(sg).Ready) {
			return gapIn(sg, reason, "tier %s lacks rule %q: %s", tier.Tier, r.Name, r.Message), true
		}
	}
	return guardrailsv1.Gap{}, false
}
