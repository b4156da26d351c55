// Package index finds the provider's objects in the cache by what they refer to.
package index

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	upjet "github.com/crossplane/upjet/v2/apis/configuration/v1alpha1"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	guardrailsv1 "github.com/provider-neutron/provider-neutron/apis/guardrails/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
)

// Managed is any of the provider's managed resources.
type Managed interface {
	resource.ModernManaged
	GetReconciliationPolicy() *upjet.ReconciliationPolicy
	ManagedStatus() *xpv2.ManagedResourceStatus
	References() []v1alpha1.KindReference
}

// Identified is a managed resource whose external name is a Neutron id.
type Identified interface {
	Managed
	Identity() v1alpha1.Identity
}

// Config is a ProviderConfig or a ClusterProviderConfig.
type Config interface {
	resource.ProviderConfig
	Settings() v1alpha1.CloudSettings
	SecretRef() xpv2.SecretKeySelector
	Admits(namespace string) bool
	ConfigStatus() *v1alpha1.ProviderConfigStatus
}

// ManagedKinds returns the kinds that use a config.
func ManagedKinds() []string { return kindsThatAre[Managed]() }

// ConfigKinds returns the kinds of config.
func ConfigKinds() []string { return kindsThatAre[Config]() }

func kindsThatAre[T client.Object]() []string {
	var names []string
	for _, k := range v1alpha1.Kinds() {
		if _, ok := k.Object.(T); ok {
			names = append(names, k.Name)
		}
	}
	return names
}

const field = "keys"

// An Index is safe for concurrent use. Under safe-start a kind may have no CRD
// yet, and then it has no objects.
type Index struct {
	cache  cache.Cache
	scheme *runtime.Scheme

	mu      sync.Mutex
	indexed map[string]bool
}

// New returns an index of the cache.
func New(c cache.Cache, s *runtime.Scheme) *Index {
	return &Index{cache: c, scheme: s, indexed: map[string]bool{}}
}

// Object returns an empty object of one of the provider's kinds.
func (x *Index) Object(kind string) client.Object {
	return resource.MustCreateObject(v1alpha1.GroupVersion.WithKind(kind), x.scheme).(client.Object)
}

// Find returns the objects of a kind that have any of the keys, in order of
// namespace and name. They are the cache's own, and must not be changed.
func Find[T client.Object](ctx context.Context, x *Index, kind string, keys ...Key) ([]T, error) {
	if served, err := x.prepare(ctx, kind); !served {
		return nil, err
	}
	var found []T
	for _, key := range keys {
		list := resource.MustCreateObject(v1alpha1.GroupVersion.WithKind(kind+"List"), x.scheme).(client.ObjectList)
		if err := x.cache.List(ctx, list, client.MatchingFields{field: string(key)}, client.UnsafeDisableDeepCopy); err != nil {
			return nil, fmt.Errorf("cannot list %ss: %w", kind, err)
		}
		if err := apimeta.EachListItem(list, func(o runtime.Object) error {
			found = append(found, o.(T))
			return nil
		}); err != nil {
			return nil, fmt.Errorf("cannot list %ss: %w", kind, err)
		}
	}
	slices.SortFunc(found, func(a, b T) int {
		return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	})
	return slices.CompactFunc(found, func(a, b T) bool { return a.GetUID() == b.GetUID() }), nil
}

// Get returns a managed resource, or nil if there is none. It must not be changed.
func (x *Index) Get(ctx context.Context, kind, namespace, name string) (Managed, error) {
	if served, err := x.prepare(ctx, kind); !served {
		return nil, err
	}
	mg := x.Object(kind).(Managed)
	if err := x.cache.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, mg, client.UnsafeDisableDeepCopy); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return mg, nil
}

// InUse reports whether whoever refers to a resource relies on it already.
type InUse func(id string) bool

// Always is the InUse of a caller that starts nothing new.
func Always(string) bool { return true }

// IDOf returns an object's Neutron id, or "" if it has none or does not exist. One that is being
// deleted keeps its id only for those who use it: its resource may be gone, and another may follow.
func (x *Index) IDOf(ctx context.Context, kind, namespace, name string, inUse InUse) (string, error) {
	mg, err := x.Get(ctx, kind, namespace, name)
	if mg == nil || !neutron.IsID(ExternalID(mg)) || mg.GetDeletionTimestamp() != nil && !inUse(ExternalID(mg)) {
		return "", err
	}
	return ExternalID(mg), nil
}

// Requests returns a request for each object that Find returns. It is for
// watches, which cannot fail: what they miss, the next poll finds.
func (x *Index) Requests(ctx context.Context, kind string, keys ...Key) []reconcile.Request {
	found, _ := Find[client.Object](ctx, x, kind, keys...)
	requests := make([]reconcile.Request, len(found))
	for i, o := range found {
		requests[i].NamespacedName = client.ObjectKeyFromObject(o)
	}
	return requests
}

// Installation returns the id of this installation of the provider, which is the UID of its
// CRD for SecurityGroups. That lasts through upgrades, and no backup carries it to another cluster.
func (x *Index) Installation(ctx context.Context) (string, error) {
	crd, err := x.crd(ctx, v1alpha1.SecurityGroupKind)
	return string(crd.UID), err
}

// crd returns an empty one for a kind that has none.
func (x *Index) crd(ctx context.Context, kind string) (*extv1.CustomResourceDefinition, error) {
	crd := &extv1.CustomResourceDefinition{}
	plural, _ := apimeta.UnsafeGuessKindToResource(v1alpha1.GroupVersion.WithKind(kind))
	if kind == guardrailsv1.Kind { // It is a plural already.
		plural.Resource = guardrailsv1.Resource
	}
	return crd, client.IgnoreNotFound(x.cache.Get(ctx, client.ObjectKey{Name: plural.GroupResource().String()}, crd, client.UnsafeDisableDeepCopy))
}

// Warm starts to fill the cache with each kind that has a CRD.
func (x *Index) Warm(ctx context.Context) error {
	for _, kind := range slices.Concat(ConfigKinds(), ManagedKinds(), []string{guardrailsv1.Kind}) {
		if _, err := x.prepare(ctx, kind); err != nil {
			return err
		}
	}
	return nil
}

// prepare indexes a kind once it has a CRD. It asks the cache and not the gate,
// which opens kind by kind: a kind that has objects must never pass for absent.
func (x *Index) prepare(ctx context.Context, kind string) (bool, error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.indexed[kind] {
		return true, nil
	}
	if crd, err := x.crd(ctx, kind); err != nil || !apihelpers.IsCRDConditionTrue(crd, extv1.Established) {
		return false, err
	}
	if err := x.cache.IndexField(ctx, x.Object(kind), field, keysOf); err != nil {
		return false, fmt.Errorf("cannot index %ss: %w", kind, err)
	}
	x.indexed[kind] = true
	return true, nil
}
