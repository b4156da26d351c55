package reconciler

import (
	"context"
	"errors"
	"fmt"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-neutron/provider-neutron/internal/seal"
)

// WithoutAdditions returns an object less what was added to it by hand, which its policy
// reports. One that has no policy, or has lost something, stays whole for checkSeal to refuse.
func WithoutAdditions(o client.Object) client.Object {
	if opened, r := seal.Open(o); !r.Broken && metav1.GetControllerOfNoCopy(o) != nil {
		return opened
	}
	return o
}

// checkSeal returns why an object of the cache must not be applied, if it must not.
func checkSeal(o client.Object) error {
	switch _, r := seal.Open(o); {
	case r.Intact() || meta.WasDeleted(o):
		return nil
	case metav1.GetControllerOfNoCopy(o) == nil:
		return fmt.Errorf("spec.forProvider is not what a policy wrote, so nothing is applied: undo the edit, "+
			"or remove the annotation %s if no policy composes this object any more", seal.Annotation)
	}
	return errors.New("spec.forProvider was changed by hand, so nothing is applied until its policy has put it back: " +
		"if this lasts, check that the policy is valid and not paused, or undo the change")
}

// refreshSeal gives an object the seal of its stored version. After a conflict, the
// managed reconciler puts all the annotations of an older version on the newer.
func (s Store) refreshSeal(ctx context.Context, o client.Object) {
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
