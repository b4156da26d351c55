package reconciler

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/plan"
)

// Allowed is what a resource's management policies let it do in the cloud.
type Allowed struct{ Create, Update, Delete bool }

// May reads a resource's management policies. It ignores the pause annotation.
func May(mg index.Managed) Allowed {
	has := func(a xpv2.ManagementAction) bool { return plan.Allows(mg.GetManagementPolicies(), a) }
	return Allowed{Create: has(xpv2.ManagementActionCreate), Update: has(xpv2.ManagementActionUpdate), Delete: has(xpv2.ManagementActionDelete)}
}

// supportedPolicies is the pause, "*", and Observe with any of the other actions.
// Crossplane's own list lacks some that suit an adopted group, such as all but Create.
func supportedPolicies() []sets.Set[xpv2.ManagementAction] {
	supported := []sets.Set[xpv2.ManagementAction]{sets.New(xpv2.ManagementActionObserve)}
	for _, action := range []xpv2.ManagementAction{
		xpv2.ManagementActionCreate, xpv2.ManagementActionUpdate, xpv2.ManagementActionDelete, xpv2.ManagementActionLateInitialize,
	} {
		for _, without := range supported {
			supported = append(supported, without.Clone().Insert(action))
		}
	}
	return append(supported, sets.New(xpv2.ManagementActionAll), sets.New[xpv2.ManagementAction]())
}

// ObserveOnly reports whether a resource never writes. An empty list of policies
// is a pause, which is not the same: the resource keeps its claim on its group.
func ObserveOnly(mg index.Managed) bool {
	return May(mg) == Allowed{} && len(mg.GetManagementPolicies()) > 0
}
