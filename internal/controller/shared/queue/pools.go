package queue

import (
	"context"
	"sync"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// pools lets each cloud keep only so many workers busy, so that one that hangs
// cannot starve the others. A request that finds its pool full gives its worker
// back, and is queued again when its turn comes.
type pools struct {
	next   reconcile.Reconciler
	poolOf func(context.Context, reconcile.Request) string
	size   int

	mu     sync.Mutex
	queue  workqueue.TypedInterface[reconcile.Request]
	byName map[string]*pool
	parked map[reconcile.Request]slot
	// taken counts the slots of all pools. When it reaches limit, atLimit is called.
	taken, limit int
	atLimit      func()
}

// A slot says in which pool a request waits, and whether its turn has come.
type slot struct {
	pool    string
	granted bool
}

func newPools(next reconcile.Reconciler, size int, poolOf func(context.Context, reconcile.Request) string) *pools {
	return &pools{
		next: next, poolOf: poolOf, size: size,
		byName: map[string]*pool{}, parked: map[reconcile.Request]slot{},
	}
}

// serve gives the pools their controller's queue.
func (p *pools) serve(q workqueue.TypedInterface[reconcile.Request]) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.queue = q
}

// whenBusy has fn called, which must not block, whenever so many slots are taken.
func (p *pools) whenBusy(slots int, fn func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.limit, p.atLimit = slots, fn
}

func (p *pools) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	name := p.poolOf(ctx, req)
	if !p.enter(req, name) {
		return reconcile.Result{}, nil
	}
	defer p.leave(req, name)
	return p.next.Reconcile(ctx, req)
}

func (p *pools) enter(req reconcile.Request, name string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	was, parked := p.parked[req]
	if parked && was.pool == name && !was.granted {
		return false
	}
	delete(p.parked, req)
	// A resource that has moved to another cloud must not wait for the old one.
	switch {
	case was.granted && was.pool == name:
		return true
	case was.granted:
		p.passOn(req, was.pool)
	case parked:
		p.byName[was.pool].withdraw(req)
	}
	if p.byName[name] == nil {
		p.byName[name] = newPool(p.size)
	}
	if !p.byName[name].takeOrWait(req) {
		p.parked[req] = slot{pool: name}
		return false
	}
	if p.taken++; p.taken == p.limit {
		p.atLimit()
	}
	return true
}

func (p *pools) leave(req reconcile.Request, name string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.passOn(req, name)
}

// passOn hands a request's slot straight to the one whose turn it is.
func (p *pools) passOn(req reconcile.Request, name string) {
	if next, ok := p.byName[name].release(req); ok {
		p.parked[next] = slot{pool: name, granted: true}
		p.queue.Add(next)
		return
	}
	if p.taken--; p.byName[name].busy == 0 {
		delete(p.byName, name)
	}
}

func (p *pools) isParked(req reconcile.Request) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	_, parked := p.parked[req]
	return parked
}
