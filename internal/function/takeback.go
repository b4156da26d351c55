package function

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
)

// takeBack lets the deleted object of a wanted tier go without its group, which ports keep alive. Kubernetes
// cannot undo a deletion, so the group would never take an edit again. The next object finds it by its owner tags.
func (c composer) takeBack(children []composedResource) error {
	// If the attachment is going too, so may the namespace be, and no next object could be created.
	if a := attachmentIn(c.observed); a == nil || a.DeletionTimestamp != nil {
		return nil
	}
	for i, each := range children {
		got := c.observed[each.resourceKey]
		if each.group.Tier != "" && got != nil && got.GetDeletionTimestamp() != nil &&
			got.GetCondition(neutron.TypeSubResourcesReady).Reason == neutron.ReasonDeletionBlocked {
			each.want.SetManagementPolicies(xpv2.ManagementPolicies{xpv2.ManagementActionObserve})
			children[i].desired = nil
		}
	}
	return render(children)
}
