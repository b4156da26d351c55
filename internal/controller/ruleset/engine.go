// Package ruleset keeps a group's rules in line with the objects that want them.
// The SecurityGroup and SecurityGroupRule controllers share it: each acts for
// its own object, knowing what all the others want.
package ruleset

import (
	"context"
	"fmt"
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"github.com/provider-neutron/provider-neutron/internal/controller/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/reconciler"
)

// An Engine is the state that passes share. It is safe for concurrent use.
type Engine struct {
	reconciler.Options

	store reconciler.Store

	mu       sync.Mutex
	memories map[types.UID]*memory
	locks    map[lockKey]*lock
	doubts   doubts
}

// A lockKey has the namespace so that no tenant can hold up another's group.
type lockKey struct{ namespace, groupID string }

type lock struct {
	held  chan struct{}
	users int
}

// NewEngine returns an engine for both controllers to use.
func NewEngine(o reconciler.Options) *Engine {
	return &Engine{
		Options: o, store: reconciler.Store{Client: o.Manager.GetClient()},
		memories: map[types.UID]*memory{}, locks: map[lockKey]*lock{},
	}
}

// Forget drops what is remembered about an object that is gone.
func (e *Engine) Forget(mg index.Managed) {
	e.mu.Lock()
	defer e.mu.Unlock()
	delete(e.memories, mg.GetUID())
	e.doubts.forget(mg)
	revocationsBlocked.Delete(objectLabels(mg))
}

// takeMemory lends a pass its object's memory, which putMemory takes back.
func (e *Engine) takeMemory(uid types.UID) *memory {
	e.mu.Lock()
	defer e.mu.Unlock()
	m, ok := e.memories[uid]
	if !ok {
		return newMemory()
	}
	delete(e.memories, uid)
	return m
}

func (e *Engine) putMemory(uid types.UID, m *memory) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !m.empty() {
		e.memories[uid] = m
	}
}

// lock serialises passes over one group, from their read to their last write.
func (e *Engine) lock(ctx context.Context, key lockKey) (unlock func(), err error) {
	e.mu.Lock()
	l, ok := e.locks[key]
	if !ok {
		l = &lock{held: make(chan struct{}, 1)}
		e.locks[key] = l
	}
	l.users++
	e.mu.Unlock()

	leave := func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		if l.users--; l.users == 0 {
			delete(e.locks, key)
		}
	}
	select {
	case l.held <- struct{}{}:
		return func() { <-l.held; leave() }, nil
	case <-ctx.Done():
		leave()
		return nil, fmt.Errorf("cannot wait for other work on the group: %w", ctx.Err())
	}
}
