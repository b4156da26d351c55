// Package rulesync keeps a group's rules in line with the objects that want them.
// The SecurityGroup and SecurityGroupRule controllers share it: each acts for
// its own object, knowing what all the others want.
package rulesync

import (
	"sync"

	"k8s.io/apimachinery/pkg/types"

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

	mu       sync.Mutex
	backoffs map[types.UID]*backoff
}

// NewEngine returns an engine for both controllers to use.
func NewEngine(o reconciler.Options) *Engine {
	return &Engine{Options: o, inFlight: inFlight{window: o.SettleTime}, names: newNames(o.DNS, o.Index), backoffs: map[types.UID]*backoff{}}
}

// Kind returns how to run a kind whose objects want rules.
func (e *Engine) Kind(name string) reconciler.Kind {
	return reconciler.Kind{Name: name, Forget: e.forget, Source: e.names.source(name)}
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
