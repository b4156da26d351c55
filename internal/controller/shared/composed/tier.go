package composed

import (
	"context"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/state"
)

// A Tier is what a reference stands for.
type Tier struct {
	// Group is nil unless the tier is exported to the namespace that asks.
	Group *v1alpha1.SecurityGroup
	// Exists must not be told to that namespace.
	Exists bool
	// Ambiguous is set if a claim and a namespaced policy of one name both export such a tier.
	Ambiguous bool
}

// FindTier resolves a reference that is in a namespace.
func FindTier(ctx context.Context, x *index.Index, ref v1alpha1.TierReference, namespace string) (Tier, error) {
	ref = ref.In(namespace)
	groups, err := index.Find[*v1alpha1.SecurityGroup](ctx, x, v1alpha1.SecurityGroupKind, index.OfPolicy(ref))
	groups = slices.DeleteFunc(groups, func(sg *v1alpha1.SecurityGroup) bool { return index.TierOf(sg) != ref || meta.WasDeleted(sg) })
	t := Tier{Exists: len(groups) > 0}
	for _, sg := range groups {
		if !sg.Spec.ForProvider.ExportTo.Admits(ref.Namespace, namespace) {
			continue
		}
		t.Ambiguous = t.Ambiguous || t.Group != nil && Owner(t.Group).Policy != Owner(sg).Policy
		// A replaced claim has two objects for a while.
		if t.Group == nil || state.Read(sg).Owns(index.ExternalID(sg)) {
			t.Group = sg
		}
	}
	return t, err
}
