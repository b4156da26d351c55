package function

import (
	"slices"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/plan"
	"github.com/provider-neutron/provider-neutron/internal/policy"
)

// explain puts the provider's reason and the flows before its message about a
// failed composed resource, as in "QuotaExceeded in flow public: ...".
func explain(ch composedResource, got object, message string) string {
	parts := current(got, neutron.TypeSubResourcesReady)
	if parts.Status != corev1.ConditionFalse || underWay(parts) {
		return message
	}
	// The provider would advise an import, which a policy has only for groups.
	if ch.kind == logKind && parts.Reason == neutron.ReasonNotFound && !plan.Allows(ch.want.GetManagementPolicies(), xpv2.ManagementActionCreate) {
		message = "the tier has no log, and its managementPolicies forbid creating one: allow Create, or leave logging out"
	}
	cause := string(parts.Reason)
	if sg, ok := got.(*neutron.SecurityGroup); ok {
		if flows := blamedFlows(ch.group, sg); len(flows) > 0 {
			cause += " in " + nameAll("flow", flows)
		}
	}
	return cause + ": " + message
}

func underWay(parts xpv2.Condition) bool {
	return parts.Reason == neutron.ReasonWaitingForReference || parts.Reason == neutron.ReasonApplying || parts.Reason == neutron.ReasonMoving
}

// blamedFlows returns the flows of the entries that were refused, have drifted or block a
// revocation. An entry's name will not do: it may be shortened, or stand for several.
func blamedFlows(g policy.Group, sg *neutron.SecurityGroup) []string {
	blamed := map[string]bool{}
	for _, r := range sg.Status.AtProvider.Rules {
		blamed[r.Name] = r.State == neutron.RuleRejected || r.Reason == neutron.ReasonDrifted || r.BlocksRevocation
	}
	var flows []string
	for _, e := range g.Entries {
		if blamed[e.Name] {
			flows = append(flows, e.Flows...)
		}
	}
	slices.Sort(flows)
	return slices.Compact(flows)
}

// describePolicies says what is not done for a group that is in place.
func describePolicies(policies xpv2.ManagementPolicies) string {
	switch update, remove := plan.Allows(policies, xpv2.ManagementActionUpdate), plan.Allows(policies, xpv2.ManagementActionDelete); {
	case !update && !remove:
		return "managementPolicies lack Update and Delete, so drift is only reported, and the group outlives its tier"
	case !update:
		return "managementPolicies lack Update, so drift is only reported"
	case !remove:
		return "managementPolicies lack Delete, so the group outlives its tier"
	}
	return ""
}
