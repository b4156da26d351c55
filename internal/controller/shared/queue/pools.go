package queue

import (
	"context"
	"slices"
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

	mu      sync.Mutex
	queue   workqueue.TypedInterface[reconcile.Request]
	busy    map[string]int
	waiting map[string][]reconcile.Request
	parked  map[reconcile.Request]slot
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
		busy: map[string]int{}, waiting: map[string][]reconcile.Request{}, parked: map[reconcile.Request]slot{},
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
	pool := p.poolOf(ctx, req)
	if !p.enter(req, pool) {
		return reconcile.Result{}, nil
	}
	defer p.leave(pool)
	return p.next.Reconcile(ctx, req)
}

func (p *pools) enter(req reconcile.Request, pool string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	was, parked := p.parked[req]
	if parked && was.pool == pool && !was.granted {
		return false
	}
	delete(p.parked, req)
	// A resource that has moved to another cloud must not wait for the old one.
	switch {
	case was.granted && was.pool == pool:
		return true
	case was.granted:
		p.passOn(was.pool)
	case parked:
		p.waiting[was.pool] = slices.DeleteFunc(p.waiting[was.pool], func(r reconcile.Request) bool { return r == req })
	}
	if p.busy[pool] < p.size {
		p.busy[pool]++
		if p.taken++; p.taken == p.limit {
			p.atLimit()
		}
		return true
	}
	p.parked[req], p.waiting[pool] = slot{pool: pool}, append(p.waiting[pool], req)
	return false
}

func (p *pools) leave(pool string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.passOn(pool)
}

// passOn hands a slot straight to the request that has waited longest.
func (p *pools) passOn(pool string) {
	if waiting := p.waiting[pool]; len(waiting) > 0 {
		p.parked[waiting[0]], p.waiting[pool] = slot{pool: pool, granted: true}, waiting[1:]
		p.queue.Add(waiting[0])
		return
	}
	p.taken--
	if p.busy[pool]--; p.busy[pool] == 0 {
		delete(p.busy, pool)
		delete(p.waiting, pool)
	}
}

func (p *pools) isParked(req reconcile.Request) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	_, parked := p.parked[req]
	return parked
}
