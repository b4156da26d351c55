// Package permit is the one place that says whether an object may write to the cloud.
package permit

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/state"
	"github.com/provider-neutron/provider-neutron/internal/plan"
)

// An Action is what a write amounts to for the resource.
type Action int

// The actions.
const (
	// Create makes a resource of which nothing exists.
	Create Action = iota
	// Finish completes a resource that the object began, and that has never been whole.
	Finish
	// Update changes a resource that has been whole, or was adopted.
	Update
	// Delete removes a resource.
	Delete
)

// Allowed reports whether an object's management policies allow an action. It
// ignores the pause annotation, under which an object is not reconciled at all.
func Allowed(mg index.Managed, a Action) bool {
	has := func(policy xpv2.ManagementAction) bool { return plan.Allows(mg.GetManagementPolicies(), policy) }
	switch a {
	case Create:
		return has(xpv2.ManagementActionCreate)
	case Finish:
		return has(xpv2.ManagementActionCreate) || has(xpv2.ManagementActionUpdate)
	case Update:
		return has(xpv2.ManagementActionUpdate)
	case Delete:
		return has(xpv2.ManagementActionDelete)
	}
	return false
}

// Change returns what a change amounts to for a resource that has an id.
func Change(s *state.State) Action {
	if s.Created && !s.Ready {
		return Finish
	}
	return Update
}

// ObserveOnly reports whether an object never writes. An empty list of policies
// is a pause, which is not the same: the object still owns its resource.
func ObserveOnly(mg index.Managed) bool {
	return len(mg.GetManagementPolicies()) > 0 && !Allowed(mg, Finish) && !Allowed(mg, Delete)
}

// Supported returns the valid management policies: the pause, "*", and Observe with any other
// actions. Crossplane's own list lacks some that suit an adopted group, such as all but Create.
func Supported() []sets.Set[xpv2.ManagementAction] {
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
