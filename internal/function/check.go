package function

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/policy"
)

func invalid(path, message string) policy.Finding {
	return policy.Finding{Severity: policy.Error, Path: path, Message: message}
}

// checkKeys reports children whose keys an earlier step has taken.
func checkKeys(req *fnv1.RunFunctionRequest, children []composedResource) policy.Findings {
	var findings policy.Findings
	for _, c := range children {
		if _, ok := req.GetDesired().GetResources()[c.key()]; ok {
			findings = append(findings, invalid("pipeline",
				fmt.Sprintf("an earlier pipeline step composes %q, a key that the policy needs for a %s: have that step use another", c.key(), c.kind.name)))
		}
	}
	return findings
}

// checkNetworks reports networks that stand for the policy's own groups. A flow
// would write only one of its sides, and the group would go with its tier.
func (c composer) checkNetworks() policy.Findings {
	byName, byID := map[string]string{}, map[string]string{}
	for _, t := range c.spec.Tiers {
		byName[c.groupName(string(t.Name))] = string(t.Name)
	}
	for s, o := range c.observed {
		if s.kind == groupKind {
			byName[o.GetName()], byID[groupID(o)] = s.tier, s.tier
		}
	}

	const format = "this is the group of the policy's own tier %q: remove network %q, and name the tier in its flows"
	var findings policy.Findings
	for i, n := range c.spec.Networks {
		at := fmt.Sprintf("spec.networks[%d].", i)
		if n.GroupRef != nil && byName[n.GroupRef.Name] != "" {
			findings = append(findings, invalid(at+"groupRef", fmt.Sprintf(format, byName[n.GroupRef.Name], n.Name)))
		}
		// Only a warning: whether a policy is valid must not depend on a status.
		if tier := byID[strings.ToLower(string(n.GroupID))]; n.GroupID != "" && tier != "" {
			findings = append(findings, policy.Finding{Severity: policy.Warning, Path: at + "groupID", Message: fmt.Sprintf(format, tier, n.Name)})
		}
	}
	return findings
}

// settleImport returns the import that a tier's SecurityGroup is to have. One that
// has its group takes no other import: the API server would refuse it, Crossplane
// would apply the rest of the edit, and the claim would hear nothing.
func (c composer) settleImport(g policy.Group) (*neutron.Import, policy.Findings) {
	sg, ok := c.observed[resourceKey{kind: groupKind, tier: g.Tier}].(*neutron.SecurityGroup)
	if !ok || g.Import == nil || groupID(sg) == "" {
		return g.Import, nil
	}
	if has := sg.Spec.ForProvider.Import; reflect.DeepEqual(has, g.Import) || matches(*g.Import, sg.Status.AtProvider) {
		return has, nil
	}
	return g.Import, policy.Findings{invalid(c.tierPath(g.Tier)+".import",
		fmt.Sprintf("tier %q already has group %s, and cannot change to another: leave import out, or import under a new tier name", g.Tier, groupID(sg)))}
}

// keptItsName reports whether a tier's group was imported with its own name, which it keeps once the import is removed.
func (c composer) keptItsName(g policy.Group) bool {
	sg, ok := c.observed[resourceKey{kind: groupKind, tier: g.Tier}].(*neutron.SecurityGroup)
	return ok && sg.Spec.ForProvider.Name == "" && meta.GetExternalName(sg) != "" && c.spec.Tiers[c.tierIndex(g.Tier)].GroupName == ""
}

func matches(i neutron.Import, g neutron.SecurityGroupObservation) bool {
	return (i.ID == "" || string(i.ID) == g.ID) && (i.Name == "" || i.Name == g.Name) &&
		!slices.ContainsFunc(i.Tags, func(t neutron.Tag) bool { return !slices.Contains(g.Tags, string(t)) })
}

func (c composer) tierPath(tier string) string {
	return fmt.Sprintf("spec.tiers[%d]", c.tierIndex(tier))
}

func (c composer) tierIndex(tier string) int {
	return slices.IndexFunc(c.spec.Tiers, func(t v1alpha1.Tier) bool { return string(t.Name) == tier })
}
