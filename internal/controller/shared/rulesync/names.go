package rulesync

import (
	"context"
	"sync"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/provider-neutron/provider-neutron/internal/clients/dns"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/state"
	"github.com/provider-neutron/provider-neutron/internal/plan/ruleplan"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/fqdn"
)

// AddressesAnnotation holds the addresses that an object's DNS names stand for.
const AddressesAnnotation = state.Prefix + "addresses"

// names follows the DNS names of all objects, and asks for a reconcile when one changes.
type names struct {
	resolver *dns.Resolver
	index    *index.Index

	mu        sync.Mutex
	kinds     map[string]running
	followers map[types.UID]*dns.Follower
}

// running is a controller that has started.
type running struct {
	life  context.Context
	queue workqueue.TypedInterface[reconcile.Request]
}

func newNames(s dns.Settings, x *index.Index) *names {
	return &names{resolver: dns.NewResolver(s), index: x, kinds: map[string]running{}, followers: map[types.UID]*dns.Follower{}}
}

// source is how names learns of a kind's queue, before that kind's first reconcile.
func (n *names) source(kind string) source.Source {
	return source.Func(func(life context.Context, q workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.kinds[kind] = running{life: life, queue: q}
		return nil
	})
}

// follow returns what an object's names stand for now.
func (n *names) follow(mg index.Managed) fqdn.Cache {
	questions := ruleplan.Questions(sourcesOf(mg))
	if len(questions) == 0 || meta.WasDeleted(mg) {
		n.forget(mg)
		return savedAddresses(mg)
	}
	n.mu.Lock()
	kind, f := n.kinds[index.KindOf(mg)], n.followers[mg.GetUID()]
	if f == nil {
		request := reconcile.Request{NamespacedName: client.ObjectKeyFromObject(mg)}
		f = n.resolver.NewFollower(savedAddresses(mg), func() { kind.queue.Add(request) })
		n.followers[mg.GetUID()] = f
	}
	n.mu.Unlock()
	cache := f.Follow(kind.life, questions)
	// An object that has vanished during this reconcile was forgotten too early.
	if cached, err := n.index.Get(kind.life, index.KindOf(mg), mg.GetNamespace(), mg.GetName()); err == nil && (cached == nil || cached.GetUID() != mg.GetUID()) {
		f.Stop()
		n.forget(mg)
	}
	return cache
}

func (n *names) forget(mg index.Managed) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if f := n.followers[mg.GetUID()]; f != nil {
		f.Stop()
		delete(n.followers, mg.GetUID())
	}
}

// savedAddresses returns the addresses that an object last relied on.
func savedAddresses(mg index.Managed) fqdn.Cache {
	return fqdn.Load(mg.GetAnnotations()[AddressesAnnotation], ruleplan.Questions(sourcesOf(mg)))
}

// saveAddresses puts a cache on the object in memory, and reports whether that changed it.
func saveAddresses(mg index.Managed, b fqdn.Cache) bool {
	text := b.Save()
	switch text {
	case mg.GetAnnotations()[AddressesAnnotation]:
		return false
	case "":
		meta.RemoveAnnotations(mg, AddressesAnnotation)
	default:
		meta.AddAnnotations(mg, map[string]string{AddressesAnnotation: text})
	}
	return true
}
