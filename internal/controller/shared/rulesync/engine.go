// Package rulesync keeps a group's rules in line with the objects that want them.
// The SecurityGroup and SecurityGroupRule controllers share it: each acts for
// its own object, knowing what all the others want.
package rulesync

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/queue"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/reconciler"
)

// An Engine is the state that reconciles share. It is safe for concurrent use.
type Engine struct {
	reconciler.Options

	locks    queue.Locks
	inFlight inFlight
	names    *names
	batches  batches
	// remainders has those that were last found as they should be.
	remainders *cache.Expiring

	mu       sync.Mutex
	backoffs map[types.UID]*backoff
}

// NewEngine returns an engine for both controllers to use.
func NewEngine(o reconciler.Options) *Engine {
	return &Engine{Options: o, inFlight: inFlight{window: o.SettleTime}, names: newNames(o.DNS, o.Index), backoffs: map[types.UID]*backoff{}, remainders: cache.NewExpiring()}
}

// Kind returns how to run a kind whose objects want rules.
func (e *Engine) Kind(name string) reconciler.Kind {
	awaitsShare := func(ctx context.Context, share client.Object) []reconcile.Request {
		return e.Index.Requests(ctx, name, index.NamesPolicy(index.TierOf(share)))
	}
	return reconciler.Kind{Name: name, Guarded: true, Forget: e.forget, Source: e.names.source(name), Watch: func(c controller.Controller) {
		e.Watch(c, v1alpha1.RBACPolicyKind, awaitsShare, reconciler.OnUpdate(func(before, after index.Managed) bool { return index.ExternalID(before) != index.ExternalID(after) }))
	}}
}

// forget drops what is remembered about an object that is gone.
func (e *Engine) forget(mg index.Managed) {
	e.mu.Lock()
	defer e.mu.Unlock()
	delete(e.backoffs, mg.GetUID())
	e.inFlight.forget(mg)
	e.names.forget(mg)
	e.batches.forget(mg.GetUID())
}

// takeBackoff lends a reconcile its object's backoff, which putBackoff takes back.
func (e *Engine) takeBackoff(uid types.UID) *backoff {
	e.mu.Lock()
	defer e.mu.Unlock()
	m, ok := e.backoffs[uid]
	if !ok {
		return newBackoff()
	}
	delete(e.backoffs, uid)
	return m
}

func (e *Engine) putBackoff(uid types.UID, m *backoff) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !m.empty() {
		e.backoffs[uid] = m
	}
}
