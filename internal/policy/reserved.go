package policy

import (
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
)

// refuseReserved reports each field that the schema has and the compiler does
// not act on. Passing over one could allow what its author meant to deny.
func (c *compiler) refuseReserved(root *field.Path, spec *v1alpha1.PolicySpec) {
	refuse := func(set bool, parent *field.Path, name, wayOut string) {
		if set {
			c.errorf(parent.Child(name), "not supported by this version: %s", wayOut)
		}
	}
	const (
		fullyManaged = "remove it, and the policy creates, updates and deletes its groups"
		byGroup      = "remove it, and the tier is matched by its group"
	)

	refuse(spec.ManagementPolicies != nil, root, "managementPolicies", fullyManaged)
	refuse(len(spec.Tests) > 0, root, "tests", "remove them")
	for i, t := range spec.Tiers {
		at := root.Child("tiers").Index(i)
		refuse(t.Stateful != nil && !*t.Stateful, at, "stateful", "remove it, and the group is stateful")
		refuse(t.Subnets != nil, at, "subnets", byGroup)
		refuse(t.MatchBy != "", at, "matchBy", byGroup)
		refuse(t.Import != nil, at, "import", "adopt the group with a SecurityGroup of your own")
		refuse(t.ManagementPolicies != nil, at, "managementPolicies", fullyManaged)
	}
	for i, f := range spec.Flows {
		at := root.Child("flows").Index(i)
		refuse(f.Action == v1alpha1.ActionDeny, at, "action", "what no flow allows is denied already, and a network's except leaves addresses out")
		refuse(f.Priority != nil, at, "priority", "remove it, since flows that allow need no order")
	}
}
