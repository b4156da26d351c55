// Package ruleset keeps a group's rules in line with the objects that want them.
// The SecurityGroup and SecurityGroupRule controllers share it: each acts for
// its own object, knowing what all the others want.
package ruleset

import (
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/pass"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/reconciler"
)

// An Engine is the state that passes share. It is safe for concurrent use.
type Engine struct {
	reconciler.Options

	locks   pass.Locks
	doubts  doubts
	names   *names
	batches batches

	mu       sync.Mutex
	memories map[types.UID]*memory
}

// NewEngine returns an engine for both controllers to use.
func NewEngine(o reconciler.Options) *Engine {
	return &Engine{Options: o, names: newNames(o.DNS, o.Index), memories: map[types.UID]*memory{}}
}

// Kind returns how to run a kind whose objects want rules.
func (e *Engine) Kind(name string) reconciler.Kind {
	return reconciler.Kind{Name: name, Forget: e.forget, Source: e.names.source(name)}
}

// forget drops what is remembered about an object that is gone.
func (e *Engine) forget(mg index.Managed) {
	e.mu.Lock()
	defer e.mu.Unlock()
	delete(e.memories, mg.GetUID())
	e.doubts.forget(mg)
	e.names.forget(mg)
	e.batches.forget(mg.GetUID())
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
