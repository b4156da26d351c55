package function

import (
	"cmp"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"google.golang.org/protobuf/types/known/structpb"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/plan"
)

// acknowledge names an object's policy for the provider, and confirms the object if it waits for that
// and is fit to be applied. got is nil if it is new.
//
// The provider asks for a restored object, and for one that has found its group again. One that
// could leak what it creates waits from the start: a reconcile of Crossplane's can outlast a
// foreground deletion and bring the deleted objects back, and no run sees those.
func (xr *composite) acknowledge(desired *structpb.Struct, want, got object, fit bool) {
	// A held object keeps the name that it has, in case the composite has lost its claimRef.
	annotate(desired, v1alpha1.AnnotationPolicy, cmp.Or(want.GetAnnotations()[v1alpha1.AnnotationPolicy], xr.policyID()))
	// Crossplane would copy a metadata.uid into resourceRefs, whose schema has no such field.
	seen, gated := v1alpha1.NotSeen, mayLeak(want)
	if got != nil {
		_, asked := got.GetAnnotations()[v1alpha1.AnnotationSeenUID]
		if gated = gated || asked; fit || !unconfirmed(got) {
			seen = string(got.GetUID())
		}
	}
	if gated {
		annotate(desired, v1alpha1.AnnotationSeenUID, seen)
	}
}

func mayLeak(o object) bool {
	if a, ok := o.(*neutron.PortAttachment); ok && len(a.Spec.ForProvider.Targets) == 0 {
		return false
	}
	policies := o.GetManagementPolicies()
	return plan.Allows(policies, xpv2.ManagementActionCreate) && !plan.Allows(policies, xpv2.ManagementActionDelete)
}

func unconfirmed(o object) bool {
	seen, asked := o.GetAnnotations()[v1alpha1.AnnotationSeenUID]
	return asked && seen != string(o.GetUID())
}

// compiledOnItsPorts reports whether an object's wanted spec has all that its ports need. A group
// in use would lose its rules for DNS and DHCP, if it were applied before their subnets are known.
func (c composer) compiledOnItsPorts(s resourceKey) bool {
	id, a := c.groupInUse(s), attachmentIn(c.observed)
	return id == "" || a != nil && a.Status.AtProvider.Policy != nil && slices.Contains(a.Status.AtProvider.Policy.UnconfirmedGroupIDs, id)
}

// heldSpecIsWhole is the same for the spec that an object has.
func (c composer) heldSpecIsWhole(s resourceKey) bool {
	return c.groupInUse(s) == "" || c.observed[s].GetAnnotations()[v1alpha1.AnnotationSubnets] != ""
}

// groupInUse returns the id of the group that an observed SecurityGroup has, or "".
func (c composer) groupInUse(s resourceKey) string {
	if o := c.observed[s]; o != nil && s.kind == groupKind {
		return meta.GetExternalName(o)
	}
	return ""
}
