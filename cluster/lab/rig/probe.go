package rig

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/crossplane/crossplane-runtime/v2/pkg/controller"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/reconciler"
)

// A probe sees into one run of the provider: its queues, and what each of its
// watches has been told.
type probe struct {
	killed <-chan struct{}
	// starting counts the controllers and watches that are asked for and not yet there.
	starting atomic.Int64

	mu      sync.Mutex
	queues  map[string]*queue
	watches []*watch
}

func (p *probe) alive() bool {
	if p == nil {
		return false
	}
	select {
	case <-p.killed:
		return false
	default:
		return true
	}
}

func (p *probe) attach(o *reconciler.Options) {
	o.Gate = &probedGate{o.Gate, p}
	o.NewQueue = func(name string, backoff workqueue.TypedRateLimiter[reconcile.Request]) workqueue.TypedRateLimitingInterface[reconcile.Request] {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.queues[name] = newQueue(name, backoff)
		return p.queues[name]
	}
}

// parts returns the queues, by controller, and the watches, once all have started.
func (p *probe) parts() (map[string]*queue, []*watch, error) {
	if !p.alive() {
		return nil, nil, errors.New("the provider is not running")
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	// Each kind has a controller, and so have Secrets and guardrails.
	if want := len(index.ManagedKinds()) + len(index.ConfigKinds()) + 2; len(p.queues) != want {
		return nil, nil, fmt.Errorf("want %d controllers, got %d", want, len(p.queues))
	}
	for name, q := range p.queues {
		if _, _, started := q.work(); !started {
			return nil, nil, fmt.Errorf("the controller %s is still starting", name)
		}
	}
	if n := p.starting.Load(); n > 0 {
		return nil, nil, fmt.Errorf("%d watches are still starting", n)
	}
	return maps.Clone(p.queues), slices.Clone(p.watches), nil
}

type probedGate struct {
	controller.Gate

	probe *probe
}

func (g *probedGate) Register(fn func(), kinds ...schema.GroupVersionKind) {
	g.probe.starting.Add(1)
	g.Gate.Register(func() { fn(); g.probe.starting.Add(-1) }, kinds...)
}

func (p *probe) newCache(cfg *rest.Config, o cache.Options) (cache.Cache, error) {
	c, err := cache.New(cfg, o)
	return probedCache{c, p}, err
}

type probedCache struct {
	cache.Cache

	probe *probe
}

// GetInformer is called only by a watch, which then adds its handler.
func (c probedCache) GetInformer(ctx context.Context, o client.Object, opts ...cache.InformerGetOption) (cache.Informer, error) {
	kind, err := apiutil.GVKForObject(o, scheme.Scheme)
	if err != nil || kind.Kind == "CustomResourceDefinition" { // Those never change.
		return c.Cache.GetInformer(ctx, o, opts...)
	}
	c.probe.starting.Add(1)
	informer, err := c.Cache.GetInformer(ctx, o, opts...)
	if err != nil {
		c.probe.starting.Add(-1)
		return nil, err
	}
	return probedInformer{informer, c.probe, kind}, nil
}

type probedInformer struct {
	cache.Informer

	probe *probe
	kind  schema.GroupVersionKind
}

func (i probedInformer) AddEventHandlerWithOptions(h toolscache.ResourceEventHandler, o toolscache.HandlerOptions) (toolscache.ResourceEventHandlerRegistration, error) {
	w := &watch{next: h, kind: i.kind, objects: versions{}, latest: map[string]string{}}
	i.probe.mu.Lock()
	i.probe.watches = append(i.probe.watches, w)
	i.probe.mu.Unlock()
	i.probe.starting.Add(-1)
	return i.Informer.AddEventHandlerWithOptions(w, o)
}

// versions has the resource version of each object of a kind.
type versions map[client.ObjectKey]string

// A watch notes each change once its handler has queued all that follows from it.
type watch struct {
	next toolscache.ResourceEventHandler
	kind schema.GroupVersionKind

	mu      sync.Mutex
	objects versions
	// latest is by namespace, within which changes come in order.
	latest map[string]string
}

func (w *watch) OnAdd(o any, initial bool) { w.next.OnAdd(o, initial); w.note(o, true) }
func (w *watch) OnUpdate(old, o any)       { w.next.OnUpdate(old, o); w.note(o, true) }
func (w *watch) OnDelete(o any)            { w.next.OnDelete(o); w.note(o, false) }

func (w *watch) note(changed any, exists bool) {
	if missed, ok := changed.(toolscache.DeletedFinalStateUnknown); ok {
		changed = missed.Obj
	}
	o := changed.(client.Object)
	key, version := client.ObjectKeyFromObject(o), o.GetResourceVersion()
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.objects[key] = version; !exists {
		delete(w.objects, key)
	}
	if !atLeast(w.latest[key.Namespace], version) {
		w.latest[key.Namespace] = version
	}
}

func atLeast(version, floor string) bool {
	order, err := resourceversion.CompareResourceVersion(version, floor)
	return err == nil && order >= 0
}

func (w *watch) knows(want versions) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return maps.Equal(w.objects, want)
}

// saw reports whether the watch has come as far as a version of an object. No
// version stands for its end.
func (w *watch) saw(key client.ObjectKey, version string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if version == "" {
		return w.objects[key] == ""
	}
	return atLeast(w.latest[key.Namespace], version)
}
