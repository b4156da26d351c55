package function

import (
	"cmp"
	"fmt"
	"slices"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/crossplane/function-sdk-go/response"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"
	corev1 "k8s.io/api/core/v1"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/policy"
)

// apply answers a valid policy. It leaves the composite's readiness for
// Crossplane to derive, so that the resources of other steps count too.
func (c composer) apply(rsp *fnv1.RunFunctionResponse, out composition) error {
	xr := c.xr
	status := c.newStatus(out.result.Restrictions)
	status.Tiers = out.tiers
	// No composed resource is unready for these.
	if len(out.subnetErrors) > 0 || slices.ContainsFunc(out.children, func(each composedResource) bool { return each.withheld }) {
		desiredComposite(rsp).Ready = fnv1.Ready_READY_FALSE
	}
	for i, each := range out.children {
		if each.withheld {
			continue
		}
		ready := fnv1.Ready_READY_FALSE
		// A group goes by its tier's status, since Crossplane writes each new list of the unready.
		// The attachment stands for the ports.
		if each.phase == applied && (i >= len(out.tiers) || out.tiers[i].Ready) && (each.kind != attachmentKind || out.enforced.proven()) {
			ready = fnv1.Ready_READY_TRUE
		}
		desired, err := c.sealed(each)
		if err != nil {
			return err
		}
		xr.acknowledge(desired, each.want, c.observed[each.resourceKey], c.compiledOnItsPorts(each.resourceKey))
		setResource(rsp, each.key(), &fnv1.Resource{Resource: desired, Ready: ready})
	}

	done, set := out.reason == v1alpha1.ReasonApplied, response.ConditionFalse
	if done {
		set, out.message = response.ConditionTrue, describeLimits(out.message, status)
	}
	if progress := set(rsp, v1alpha1.TypePolicyApplied, out.reason).TargetCompositeAndClaim(); out.message != "" {
		progress.WithMessage(out.message)
	}
	setEnforced(rsp, out.enforced)
	c.setReferences(rsp, status.References)
	if !done || !out.enforced.proven() {
		return setStatus(rsp, status)
	}
	// Crossplane copies a claim's annotations and its spec in one write, so the
	// revision is never newer than the spec that was judged.
	status.AppliedRevision = xr.Annotations[v1alpha1.AnnotationRevision]
	var err error
	if status.AppliedSpecHash, err = hash(c.spec); err != nil {
		return err
	}
	return setStatus(rsp, status)
}

func setValid(rsp *fnv1.RunFunctionResponse, warnings policy.Findings) {
	valid := response.ConditionTrue(rsp, v1alpha1.TypePolicyValid, v1alpha1.ReasonCompiled).TargetCompositeAndClaim()
	if len(warnings) > 0 {
		valid.WithMessage(describeFindings(warnings))
	}
}

// refuse answers an invalid policy. faults are the platform's, and errs the policy's.
func (c composer) refuse(rsp *fnv1.RunFunctionResponse, faults, errs policy.Findings) error {
	all := slices.Concat(faults, errs)
	reason, causes, culprit := v1alpha1.ReasonInvalid, describeFindings(all), "spec"
	switch {
	case slices.ContainsFunc(faults, inCluster):
		reason, causes, culprit = v1alpha1.ReasonInvalidGuardrails, "a ClusterGuardrails is at fault, so ask its owner to fix it: "+causes, "ClusterGuardrails"
	case len(faults) > 0:
		reason, causes, culprit = v1alpha1.ReasonInvalidComposition, "the Composition is at fault, so ask its owner to fix it: "+causes, "Composition"
	}
	response.ConditionFalse(rsp, v1alpha1.TypePolicyValid, reason).WithMessage(causes).TargetCompositeAndClaim()
	until := "the " + culprit + " is valid"
	return c.hold(rsp, reason, describeRefusal(all, until), until)
}

// hold answers with the children as they are, until something happens. Leaving them out
// would delete them, and a fatal result would never reach the claim.
func (c composer) hold(rsp *fnv1.RunFunctionResponse, reason, cause, until string) error {
	xr, observed := c.xr, held(c.observed, c.edits)
	rules := map[string]int{}
	for _, t := range xr.Status.Tiers {
		rules[t.Name] = t.Rules
	}
	status := c.newStatus(nil)
	for s, o := range observed {
		desired, err := s.manifest(o)
		if err != nil {
			return err
		}
		xr.acknowledge(desired, o, o, reason != v1alpha1.ReasonSuperseded && c.heldSpecIsWhole(s))
		keepSeal(desired, o)
		// Each unready resource would cost an event on every run. The
		// composite's own readiness, set below, overrides these.
		setResource(rsp, s.key(), &fnv1.Resource{Resource: desired, Ready: fnv1.Ready_READY_TRUE})
		if s.kind == groupKind {
			status.Tiers = append(status.Tiers, v1alpha1.TierStatus{Name: s.tier, GroupID: groupID(o), Rules: rules[s.tier]})
		}
	}
	slices.SortFunc(status.Tiers, func(a, b v1alpha1.TierStatus) int { return cmp.Compare(a.Name, b.Name) })
	desiredComposite(rsp).Ready = fnv1.Ready_READY_FALSE
	response.ConditionFalse(rsp, v1alpha1.TypePolicyApplied, reason).WithMessage(describeStall(cause, kept(observed, until))).TargetCompositeAndClaim()
	setEnforced(rsp, enforcementInForce(xr, observed, cause))
	c.setReferences(rsp, status.References)
	return setStatus(rsp, status)
}

func setEnforced(rsp *fnv1.RunFunctionResponse, e enforcement) {
	set := response.ConditionUnknown
	switch e.status { //nolint:exhaustive // Any other is Unknown.
	case corev1.ConditionTrue:
		set = response.ConditionTrue
	case corev1.ConditionFalse:
		set = response.ConditionFalse
	}
	if c := set(rsp, v1alpha1.TypePolicyEnforced, e.reason).TargetCompositeAndClaim(); e.message != "" {
		c.WithMessage(e.message)
	}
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
