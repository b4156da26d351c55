package function

import (
	"cmp"
	"slices"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
)

// An object is a managed resource that this function composes.
type object interface {
	metav1.Object
	runtime.Object

	GetCondition(t xpv2.ConditionType) xpv2.Condition
	GetProviderConfigReference() *xpv2.ProviderConfigReference
	SetProviderConfigReference(r *xpv2.ProviderConfigReference)
	GetManagementPolicies() xpv2.ManagementPolicies
	SetManagementPolicies(p xpv2.ManagementPolicies)
}

// A kind is what sets one sort of object apart.
type kind struct {
	name string
	// key is the key of the composed resource, or its start if each tier has one.
	// Crossplane knows a resource by its key, so a change would delete them all.
	key     string
	perTier bool
	// failure is the reason of PolicyApplied when such an object fails.
	failure string

	empty func() object
	// parameters returns a new object with just the fields of forProvider that this
	// function sets. The rest belong to defaults, to other steps and to people.
	// Keyed lists are sorted, since server-side apply need not keep their order.
	parameters func(object) object
}

var (
	groupKind = typed(kind{name: neutron.SecurityGroupKind, key: "tier-", perTier: true, failure: v1alpha1.ReasonGroupFailed},
		func(from, to *neutron.SecurityGroup) {
			p := from.Spec.ForProvider
			to.Spec.ForProvider = neutron.SecurityGroupParameters{
				Name: p.Name, Description: p.Description, Tags: p.Tags, Stateful: p.Stateful, Import: p.Import,
				UnmanagedRules: p.UnmanagedRules, UpdateStrategy: p.UpdateStrategy, ExportTo: sortedBy(p.ExportTo, func(name string) string { return name }),
				Rules: sortedBy(p.Rules, func(r neutron.NamedRule) string { return r.Name }),
			}
		})

	attachmentKind = typed(kind{name: neutron.PortAttachmentKind, key: "port-attachment", failure: v1alpha1.ReasonAttachmentFailed},
		func(from, to *neutron.PortAttachment) {
			p := from.Spec.ForProvider
			to.Spec.ForProvider = neutron.PortAttachmentParameters{
				Mode: p.Mode, Targets: sortedBy(p.Targets, func(t neutron.AttachmentTarget) string { return t.Name }),
				KeepGroups: p.KeepGroups, Policy: p.Policy,
			}
		})

	logKind = typed(kind{name: neutron.SecurityGroupLogKind, key: "log-", perTier: true, failure: v1alpha1.ReasonLogFailed},
		func(from, to *neutron.SecurityGroupLog) {
			p := from.Spec.ForProvider
			to.Spec.ForProvider = neutron.SecurityGroupLogParameters{Name: p.Name, SecurityGroupRef: p.SecurityGroupRef, Event: p.Event}
		})
	shareKind = typed(kind{name: neutron.RBACPolicyKind, key: "share-", perTier: true, failure: v1alpha1.ReasonShareFailed},
		func(from, to *neutron.RBACPolicy) {
			p := from.Spec.ForProvider
			to.Spec.ForProvider = neutron.RBACPolicyParameters{SecurityGroupRef: p.SecurityGroupRef, TargetProjectID: p.TargetProjectID}
		})
)

var kinds = []*kind{groupKind, attachmentKind, logKind, shareKind}

// typed completes a kind whose objects are of the type P.
func typed[T any, P interface {
	*T
	object
}](k kind, copyParameters func(from, to P)) *kind {
	k.empty = func() object { return P(new(T)) }
	k.parameters = func(from object) object {
		to := P(new(T))
		copyParameters(from.(P), to) //nolint:forcetypeassert // A key holds only objects of its kind.
		return to
	}
	return &k
}

// sortedBy returns the list itself if it is in order, and otherwise a sorted copy.
func sortedBy[T any](list []T, key func(T) string) []T {
	compare := func(a, b T) int { return cmp.Compare(key(a), key(b)) }
	if slices.IsSortedFunc(list, compare) {
		return list
	}
	return slices.SortedFunc(slices.Values(list), compare)
}

// owned returns a new object with just the fields of o's spec that this function sets.
func (k *kind) owned(o object) object {
	out := k.parameters(o)
	out.SetProviderConfigReference(o.GetProviderConfigReference())
	out.SetManagementPolicies(o.GetManagementPolicies())
	return out
}
