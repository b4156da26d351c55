package function

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/types/known/structpb"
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
				UnmanagedRules: p.UnmanagedRules, UpdateStrategy: p.UpdateStrategy,
				Rules: sortedBy(p.Rules, func(r neutron.NamedRule) string { return r.Name }),
			}
		})

	attachmentKind = typed(kind{name: neutron.PortAttachmentKind, key: "port-attachment", failure: v1alpha1.ReasonAttachmentFailed},
		func(from, to *neutron.PortAttachment) {
			p := from.Spec.ForProvider
			to.Spec.ForProvider = neutron.PortAttachmentParameters{
				Mode: p.Mode, Targets: sortedBy(p.Targets, func(t neutron.AttachmentTarget) string { return t.Name }),
			}
		})

	logKind = typed(kind{name: neutron.SecurityGroupLogKind, key: "log-", perTier: true, failure: v1alpha1.ReasonLogFailed},
		func(from, to *neutron.SecurityGroupLog) {
			p := from.Spec.ForProvider
			to.Spec.ForProvider = neutron.SecurityGroupLogParameters{Name: p.Name, SecurityGroupRef: p.SecurityGroupRef, Event: p.Event}
		})
)

// typed completes a kind whose objects are of the type P.
func typed[T any, P interface {
	*T
	object
}](k kind, copyParameters func(from, to P)) *kind {
	k.empty = func() object { return P(new(T)) }
	k.parameters = func(from object) object {
		to := P(new(T))
		copyParameters(from.(P), to) //nolint:forcetypeassert // A slot holds only objects of its kind.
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

// A slot is the place of one object among a policy's composed resources.
type slot struct {
	kind *kind
	// tier is empty for an object that serves the whole policy.
	tier string
}

func (s slot) key() string { return s.kind.key + s.tier }

// slotOf returns the slot of a composed resource, if it may be this function's.
func slotOf(key string, r *structpb.Struct) (slot, bool) {
	if !strings.HasPrefix(r.GetFields()["apiVersion"].GetStringValue(), neutron.Group+"/") {
		return slot{}, false
	}
	for _, k := range []*kind{groupKind, attachmentKind, logKind} {
		tier, ok := strings.CutPrefix(key, k.key)
		if ok && k.perTier == (tier != "") && r.GetFields()["kind"].GetStringValue() == k.name {
			return slot{k, tier}, true
		}
	}
	return slot{}, false
}

// readChildren returns the objects that this step composed before.
func readChildren(req *fnv1.RunFunctionRequest) (map[slot]object, error) {
	children := map[slot]object{}
	for key, r := range req.GetObserved().GetResources() {
		s, ours := slotOf(key, r.GetResource())
		if _, fromEarlierStep := req.GetDesired().GetResources()[key]; !ours || fromEarlierStep {
			continue
		}
		o := s.kind.empty()
		if err := decode(r.GetResource(), &o); err != nil {
			return nil, fmt.Errorf("cannot read composed resource %q: %w", key, err)
		}
		children[s] = o
	}
	return children, nil
}

// manifest returns what Crossplane is to apply of an object.
func (s slot) manifest(o object) (*structpb.Struct, error) {
	out := s.kind.owned(o)
	out.GetObjectKind().SetGroupVersionKind(neutron.GroupVersion.WithKind(s.kind.name))
	out.SetName(o.GetName())
	out.SetNamespace(o.GetNamespace())
	if s.kind.perTier {
		out.SetLabels(map[string]string{v1alpha1.LabelTier: s.tier})
	}
	m, err := encode(out)
	if err != nil {
		return nil, fmt.Errorf("cannot encode composed resource %q: %w", s.key(), err)
	}
	return m, nil
}
