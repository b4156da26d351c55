package function

import (
	"fmt"
	"maps"
	"slices"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/crossplane/function-sdk-go/response"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/policy"
)

// apply answers a valid policy. It leaves the composite's readiness for
// Crossplane to derive, so that the resources of other steps count too.
func apply(rsp *fnv1.RunFunctionResponse, xr *composite, spec *v1alpha1.PolicySpec, children []child, warnings policy.Findings) error {
	status := v1alpha1.PolicyStatus{AppliedSpecHash: xr.Status.AppliedSpecHash}
	worst := applied
	for _, c := range children {
		ready := fnv1.Ready_READY_FALSE
		if c.state.phase == applied {
			ready = fnv1.Ready_READY_TRUE
		}
		setResource(rsp, keyOf(c.tier), &fnv1.Resource{Resource: c.desired, Ready: ready})

		tier := v1alpha1.TierStatus{Name: c.tier, Rules: c.rules, Ready: c.state.phase == applied}
		if c.observed != nil {
			tier.GroupID = c.observed.Status.AtProvider.ID
		}
		status.Tiers = append(status.Tiers, tier)
		worst = max(worst, c.state.phase)
	}

	valid := response.ConditionTrue(rsp, v1alpha1.TypePolicyValid, v1alpha1.ReasonCompiled).TargetCompositeAndClaim()
	if len(warnings) > 0 {
		valid.WithMessage(describeFindings(warnings))
	}
	if worst != applied {
		reason := v1alpha1.ReasonApplying
		if worst == failed {
			reason = v1alpha1.ReasonGroupFailed
		}
		response.ConditionFalse(rsp, v1alpha1.TypePolicyApplied, reason).WithMessage(describeChildren(children, worst)).TargetCompositeAndClaim()
		return setStatus(rsp, status)
	}

	response.ConditionTrue(rsp, v1alpha1.TypePolicyApplied, v1alpha1.ReasonApplied).TargetCompositeAndClaim()
	var err error
	if status.AppliedSpecHash, err = hash(spec); err != nil {
		return err
	}
	return setStatus(rsp, status)
}

// hold answers an invalid policy with the groups as they are. Leaving them out
// would delete them, and a fatal result would never reach the claim.
func hold(rsp *fnv1.RunFunctionResponse, xr *composite, observed map[string]*neutron.SecurityGroup, errs policy.Findings) error {
	rules := map[string]int{}
	for _, t := range xr.Status.Tiers {
		rules[t.Name] = t.Rules
	}
	status := v1alpha1.PolicyStatus{AppliedSpecHash: xr.Status.AppliedSpecHash}
	for _, tier := range slices.Sorted(maps.Keys(observed)) {
		desired, err := manifest(tier, observed[tier])
		if err != nil {
			return err
		}
		// Each unready resource would cost an event on every run. The
		// composite's own readiness, set below, overrides these.
		setResource(rsp, keyOf(tier), &fnv1.Resource{Resource: desired, Ready: fnv1.Ready_READY_TRUE})
		status.Tiers = append(status.Tiers, v1alpha1.TierStatus{Name: tier, GroupID: observed[tier].Status.AtProvider.ID, Rules: rules[tier]})
	}
	desiredComposite(rsp).Ready = fnv1.Ready_READY_FALSE

	causes := describeFindings(errs)
	response.ConditionFalse(rsp, v1alpha1.TypePolicyValid, v1alpha1.ReasonInvalid).WithMessage(causes).TargetCompositeAndClaim()
	response.ConditionFalse(rsp, v1alpha1.TypePolicyApplied, v1alpha1.ReasonInvalid).
		WithMessage("no group is changed until the spec is valid: see the PolicyValid condition").TargetCompositeAndClaim()
	return setStatus(rsp, status)
}

func desiredState(rsp *fnv1.RunFunctionResponse) *fnv1.State {
	if rsp.GetDesired() == nil {
		rsp.Desired = &fnv1.State{}
	}
	return rsp.GetDesired()
}

func desiredComposite(rsp *fnv1.RunFunctionResponse) *fnv1.Resource {
	state := desiredState(rsp)
	if state.GetComposite() == nil {
		state.Composite = &fnv1.Resource{}
	}
	return state.GetComposite()
}

func setResource(rsp *fnv1.RunFunctionResponse, key string, r *fnv1.Resource) {
	state := desiredState(rsp)
	if state.GetResources() == nil {
		state.Resources = map[string]*fnv1.Resource{}
	}
	state.Resources[key] = r
}

// setStatus adds this function's fields to those that earlier steps set.
func setStatus(rsp *fnv1.RunFunctionResponse, status v1alpha1.PolicyStatus) error {
	ours, err := encode(status)
	if err != nil {
		return fmt.Errorf("cannot encode the status: %w", err)
	}
	xr := desiredComposite(rsp)
	if xr.GetResource().GetFields() == nil {
		xr.Resource = &structpb.Struct{Fields: map[string]*structpb.Value{}}
	}
	merged := &structpb.Struct{}
	proto.Merge(merged, xr.GetResource().GetFields()["status"].GetStructValue())
	proto.Merge(merged, ours)
	xr.Resource.Fields["status"] = structpb.NewStructValue(merged)
	return nil
}
