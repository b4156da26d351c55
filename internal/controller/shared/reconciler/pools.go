package reconciler

import (
	"context"
	"slices"
	"sync"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// pools lets each cloud keep only so many workers busy, so that one that hangs
// cannot starve the others. A request that finds its pool full gives its worker
// back, and is queued again when its md comes.
type pools struct {
	next   reconcile.Reconciler
	poolOf func(context.Context, reconcile.Request) string
	width  int

	mu      sync.Mutex
	queue   workqueue.TypedInterface[reconcile.Request]
	busy    map[string]int
	waiting map[string][]reconcile.Request
	parked  map[reconcile.Request]slot
	// taken counts the places of all pools. When it reaches crowd, crowded is called.
	taken, crowd int
	crowded      func()
}

// A slot says where a request waits, and whether a place is being kept for it.
type slot struct {
	pool    string
	granted bool
}

func newPools(next reconcile.Reconciler, width int, poolOf func(context.Context, reconcile.Request) string) *pools {
	return &pools{
		next: next, poolOf: poolOf, width: width,
		busy: map[string]int{}, waiting: map[string][]reconcile.Request{}, parked: map[reconcile.Request]slot{},
	}
}

// serve gives the pools their controller's queue.
func (l *pools) serve(q workqueue.TypedInterface[reconcile.Request]) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.queue = q
}

// whenBusy has fn called, which must not block, whenever so many places are taken.
func (l *pools) whenBusy(places int, fn func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.crowd, l.crowded = places, fn
}

func (l *pools) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	pool := l.poolOf(ctx, req)
	if !l.enter(req, pool) {
		return reconcile.Result{}, nil
	}
	defer l.leave(pool)
	return l.next.Reconcile(ctx, req)
}

func (l *pools) enter(req reconcile.Request, pool string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	was, parked := l.parked[req]
	if parked && was.pool == pool && !was.granted {
		return false
	}
	delete(l.parked, req)
	// A resource that has moved to another cloud must not wait for the old one.
	switch {
	case was.granted && was.pool == pool:
		return true
	case was.granted:
		l.passOn(was.pool)
	case parked:
		l.waiting[was.pool] = slices.DeleteFunc(l.waiting[was.pool], func(r reconcile.Request) bool { return r == req })
	}
	if l.busy[pool] < l.width {
		l.busy[pool]++
		if l.taken++; l.taken == l.crowd {
			l.crowded()
		}
		return true
	}
	l.parked[req], l.waiting[pool] = slot{pool: pool}, append(l.waiting[pool], req)
	return false
}

func (l *pools) leave(pool string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.passOn(pool)
}

// passOn hands a place straight to the request that has waited longest.
func (l *pools) passOn(pool string) {
	if waiting := l.waiting[pool]; len(waiting) > 0 {
		l.parked[waiting[0]], l.waiting[pool] = slot{pool: pool, granted: true}, waiting[1:]
		l.queue.Add(waiting[0])
		return
	}
	l.taken--
	if l.busy[pool]--; l.busy[pool] == 0 {
		delete(l.busy, pool)
		delete(l.waiting, pool)
	}
}

func (l *pools) isParked(req reconcile.Request) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	_, parked := l.parked[req]
	return parked
}
