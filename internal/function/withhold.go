package function

import (
	"slices"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/plan"
	"github.com/provider-neutron/provider-neutron/internal/plan/rollout"
)

// withhold marks the children that would do harm if they were composed in this run.
func (c composer) withhold(children []composedResource) {
	i := slices.IndexFunc(children, func(each composedResource) bool { return each.kind == attachmentKind })
	wanted, found := children[i].want.(*neutron.PortAttachment), attachmentIn(c.observed) //nolint:forcetypeassert // A key holds only objects of its kind.

	// Without Delete, groups stay on the ports after the last attachTo. Emptying the
	// attachment would take them off, so it is dropped, and the next run composes another.
	if found != nil && len(found.Spec.ForProvider.Targets) > 0 && len(wanted.Spec.ForProvider.Targets) == 0 &&
		!plan.Allows(found.GetManagementPolicies(), xpv2.ManagementActionDelete) {
		children[i].withheld = true
		delete(c.observed, children[i].resourceKey)
	}

	// An imported group is in use. Adopted with no subnets, it would lose its rules for DNS and DHCP.
	for i, each := range children {
		sg, ok := each.want.(*neutron.SecurityGroup)
		if ok && c.observed[each.resourceKey] == nil && sg.Spec.ForProvider.Import != nil && plan.Allows(sg.GetManagementPolicies(), xpv2.ManagementActionUpdate) {
			children[i].withheld = rollout.AwaitsSubnets(wanted, found, each.tier) &&
				slices.ContainsFunc(wanted.Spec.ForProvider.Targets, func(t neutron.AttachmentTarget) bool { return t.Name == each.tier })
		}
	}
}
