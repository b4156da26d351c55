// Package composed answers what the provider must know of an object that a policy composes.
//
// Such an object is only a copy of what its policy wants. A restored one may be out of date,
// or belong to a composite that is gone, whereupon the garbage collector deletes it. So it
// neither writes nor deletes anything in the cloud until the function has confirmed it.
package composed

import (
	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	policy "github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/state"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/status"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
)

// Owner returns an object's policy and tier, with no installation. It is the zero value for
// an object that has no policy.
func Owner(o metav1.Object) secgroup.Owner {
	name := o.GetAnnotations()[policy.AnnotationPolicy]
	if name == "" {
		return secgroup.Owner{}
	}
	return secgroup.Owner{Namespace: o.GetNamespace(), Policy: name, Tier: o.GetLabels()[policy.LabelTier]}
}

// HasPolicy reports whether a policy composes an object. One of format v1 does not name its policy.
func HasPolicy(o metav1.Object) bool {
	var group string
	if ref := metav1.GetControllerOfNoCopy(o); ref != nil {
		group = schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).Group
	}
	return Owner(o).Policy != "" || group == policy.Group || group == policy.LegacyGroup ||
		o.GetLabels()[policy.LabelTier] != "" && o.GetAnnotations()["crossplane.io/composition-resource-name"] != ""
}

// Restored reports whether a policy's object has a state that another copy of it wrote.
func Restored(mg index.Managed) bool {
	if !HasPolicy(mg) || mg.GetAnnotations()[state.Annotation] == "" {
		return false
	}
	if uid := state.Read(mg).UID; uid != "" {
		return uid != mg.GetUID()
	}
	// Format v1 has no UID. Its restored objects have no status, unless they were applied over
	// ones that had been confirmed.
	_, gated := mg.GetAnnotations()[policy.AnnotationSeenUID]
	return gated || mg.GetCondition(v1alpha1.TypeSubResourcesReady).Reason == ""
}

// Unconfirmed reports whether an object must wait for its policy.
func Unconfirmed(mg index.Managed) bool {
	seen, gated := mg.GetAnnotations()[policy.AnnotationSeenUID]
	return gated && seen != string(mg.GetUID()) || Restored(mg)
}

// Waiting is the outcome for an unconfirmed object.
var Waiting = status.Is(v1alpha1.ReasonApplying, //nolint:errname // It is no failure.
	"waiting for its policy to be reconciled again: if this lasts, check that the policy exists, is valid and is not paused. "+
		"If no policy composes this object any more, remove its annotation %s", policy.AnnotationSeenUID)

// AskToConfirm makes an object unconfirmed, in memory.
func AskToConfirm(o metav1.Object) {
	meta.AddAnnotations(o, map[string]string{policy.AnnotationSeenUID: policy.NotSeen})
}

// Supersedes reports whether an object takes another's place: it is of the same policy, and of
// a newer composite. Crossplane makes one for a claim that has lost its resourceRef.
func Supersedes(newer, older index.Managed) bool {
	return Owner(newer).SamePolicy(Owner(older)) && !meta.HaveSameController(newer, older) &&
		newer.GetCreationTimestamp().After(older.GetCreationTimestamp().Time) && !Unconfirmed(newer)
}
