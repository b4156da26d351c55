package reconciler

import (
	"context"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	policy "github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/status"
	"github.com/provider-neutron/provider-neutron/internal/seal"
)

// WithoutAdditions returns an object less what was added to it by hand, which its policy
// reports. One that has no policy, or has lost something, stays whole for whyHeld to refuse.
func WithoutAdditions(o client.Object) client.Object {
	if opened, r := seal.Open(o); !r.Broken && metav1.GetControllerOfNoCopy(o) != nil {
		return opened
	}
	return o
}

// whyHeld returns why an object of the cache must not be applied, or no reason if it may be.
func whyHeld(o client.Object) status.Outcome {
	_, r := seal.Open(o)
	seenUID, gated := o.GetAnnotations()[policy.AnnotationSeenUID]
	composed := metav1.GetControllerOfNoCopy(o) != nil
	switch {
	case meta.WasDeleted(o):
	case !r.Intact() && !composed:
		return status.Is(v1alpha1.ReasonRejected, "spec.forProvider is not what a policy wrote, so nothing is applied: undo the edit, "+
			"or remove the annotation %s if no policy composes this object any more", seal.Annotation)
	case !r.Intact():
		return status.Is(v1alpha1.ReasonRejected, "spec.forProvider was changed by hand, so nothing is applied until its policy has put it back: "+
			"if this lasts, check that the policy is valid and not paused, or undo the change")
	case gated && composed && seenUID != string(o.GetUID()):
		// The function never sees an object that Crossplane has only brought back while its policy is being deleted.
		return status.Is(v1alpha1.ReasonApplying,
			"waiting for its policy to be reconciled again: if this lasts, check that the policy is not paused, and that the function runs")
	}
	return status.Outcome{}
}

// refreshSeal gives an object the seal of its stored version. After a conflict, the
// managed reconciler puts all the annotations of an older version on the newer.
func (s store) refreshSeal(ctx context.Context, o client.Object) {
	if _, sealed := o.GetAnnotations()[seal.Annotation]; !sealed {
		return
	}
	cached := emptyLike(o)
	if s.Get(ctx, client.ObjectKeyFromObject(o), cached, client.UnsafeDisableDeepCopy) != nil || cached.GetResourceVersion() != o.GetResourceVersion() {
		return
	}
	meta.RemoveAnnotations(o, seal.Annotation)
	if text, sealed := cached.GetAnnotations()[seal.Annotation]; sealed {
		meta.AddAnnotations(o, map[string]string{seal.Annotation: text})
	}
}
