package reconciler

import (
	"context"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/composed"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/status"
	"github.com/provider-neutron/provider-neutron/internal/seal"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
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
func whyHeld(o index.Managed) status.Outcome {
	_, r := seal.Open(o)
	switch {
	case composed.Unconfirmed(o):
		return composed.Waiting
	case meta.WasDeleted(o):
	case !r.Intact() && metav1.GetControllerOfNoCopy(o) == nil:
		return status.Is(v1alpha1.ReasonRejected, "spec.forProvider is not what a policy wrote, so nothing is applied: undo the edit, "+
			"or remove the annotation %s if no policy composes this object any more", seal.Annotation)
	case !r.Intact():
		return status.Is(v1alpha1.ReasonRejected, "spec.forProvider was changed by hand, so nothing is applied until its policy has put it back: "+
			"if this lasts, check that the policy is valid and not paused, or undo the change")
	}
	return status.Outcome{}
}

// noteRestore starts the state of a policy's object over as this copy's own, and asks the policy to
// confirm a restored one.
func (s *Scope) noteRestore() {
	if composed.Restored(s.Object) {
		composed.AskToConfirm(s.Object)
		s.State.Searched = false
	}
	if composed.HasPolicy(s.Object) {
		s.State.UID = s.Object.GetUID()
	}
}

// Owner returns the object's policy and tier, or the zero value if it has none.
func (s *Scope) Owner() secgroup.Owner {
	o := composed.Owner(s.Object)
	if o.Policy != "" {
		o.Installation = s.Installation
	}
	return o
}

// Foreign reports whether a group belongs to another installation, which the config does not take over.
func (s *Scope) Foreign(o secgroup.Owner) bool {
	from := s.Conn.Settings.TakeOverFrom
	// Two clusters may share one config in Git. The one that it names is the one to give way.
	takesOver := slices.Contains(from, o.Installation) && !slices.Contains(from, s.Installation)
	return o.Policy != "" && o.Installation != s.Installation && !takesOver
}

// Fenced is the outcome for an object whose group is Foreign.
func (s *Scope) Fenced(o secgroup.Owner) status.Outcome {
	config := s.Object.GetProviderConfigReference()
	return status.Is(v1alpha1.ReasonConflict, "the groups of %s in namespace %s belong to another cluster, so nothing is written. "+
		"If this cluster replaces that one, set spec.takeOverFrom: [%s] on %s %s. If both are to run, each needs a policy of its own name",
		strings.Replace(o.Policy, "/", " ", 1), o.Namespace, o.Installation, config.Kind, config.Name)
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
