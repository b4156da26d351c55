package function

import (
	"fmt"
	"slices"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/crossplane/function-sdk-go/response"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/plan"
	"github.com/provider-neutron/provider-neutron/internal/policy"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
)

// The provider resolves each tierRef, so that a withdrawn export holds though the policy that names
// it is invalid. The function shares the groups that it asks for, and passes on what it reports.

// reported returns what the provider last said of the policy, or nil.
func (c composer) reported() *neutron.PortPolicyObservation {
	if a := attachmentIn(c.observed); a != nil {
		return a.Status.AtProvider.Policy
	}
	return nil
}

// shares returns an RBACPolicy for each project that names one of the groups.
func (c composer) shares(groups []policy.Group) []composedResource {
	var wanted []neutron.Share
	if r := c.reported(); r != nil {
		wanted = r.Shares
	} else { // A restore has lost the status.
		for s := range c.observed {
			if s.kind == shareKind {
				wanted = append(wanted, neutron.Share{Tier: s.tier, ProjectID: s.project})
			}
		}
	}
	var shares []composedResource
	for _, s := range sortedBy(wanted, func(s neutron.Share) string { return s.Tier + " " + s.ProjectID }) {
		if !slices.ContainsFunc(groups, func(g policy.Group) bool {
			return g.Tier == s.Tier && (plan.Allows(g.ManagementPolicies, xpv2.ManagementActionCreate) || plan.Allows(g.ManagementPolicies, xpv2.ManagementActionUpdate))
		}) {
			continue
		}
		// It must end with the export, even if the group outlives its tier.
		shares = append(shares, c.composedResource(resourceKey{shareKind, s.Tier, s.ProjectID}, xpv2.ManagementPolicies{xpv2.ManagementActionAll},
			&neutron.RBACPolicy{Spec: neutron.RBACPolicySpec{ForProvider: neutron.RBACPolicyParameters{
				SecurityGroupRef: &neutron.Reference{Name: c.groupName(s.Tier)}, TargetProjectID: s.ProjectID,
			}}}))
	}
	return shares
}

// describeReferences returns a sentence for each reference that has less than its effect, in either direction.
func describeReferences(s v1alpha1.PolicyStatus) []string {
	var texts []string
	for _, r := range s.References {
		if r.State != neutron.ReferenceResolved {
			texts = append(texts, r.Message)
		}
	}
	for state, why := range map[neutron.ReferenceState]string{neutron.ReferenceNoSuchTier: "which the policy does not have", neutron.ReferenceNotExported: "which is not exported there"} {
		cut := slices.DeleteFunc(slices.Clone(s.Dependents), func(d neutron.Dependent) bool { return d.State != state })
		if len(cut) > 0 {
			texts = append(texts, textfmt.Each(cut, func(d neutron.Dependent) string {
				return fmt.Sprintf("%s %s/%s gets nothing from tier %s, %s", d.Kind, d.Namespace, d.Name, d.Tier, why)
			}))
		}
	}
	slices.Sort(texts)
	return texts
}

// setReferences sets ReferencesResolved. Crossplane removes no condition, so a policy that has it keeps it.
func (c composer) setReferences(rsp *fnv1.RunFunctionResponse, references []neutron.ReferenceStatus) {
	broken := slices.DeleteFunc(slices.Clone(references), func(r neutron.ReferenceStatus) bool { return r.State == neutron.ReferenceResolved })
	switch {
	case len(broken) > 0:
		response.ConditionFalse(rsp, v1alpha1.TypeReferencesResolved, string(broken[0].State)).
			WithMessage(textfmt.Each(broken, func(r neutron.ReferenceStatus) string { return r.Message })).TargetCompositeAndClaim()
	case len(references) > 0 || c.reported() != nil && c.xr.Status.GetCondition(v1alpha1.TypeReferencesResolved).Reason != "":
		response.ConditionTrue(rsp, v1alpha1.TypeReferencesResolved, string(neutron.ReferenceResolved)).TargetCompositeAndClaim()
	}
}
