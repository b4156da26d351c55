package reconciler

import (
	"context"
	"slices"
	"sync"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// lanes lets each cloud keep only so many workers busy, so that one that hangs
// cannot starve the others. A request that finds its lane full gives its worker
// back, and is queued again when its turn comes.
type lanes struct {
	next   reconcile.Reconciler
	laneOf func(context.Context, reconcile.Request) string
	width  int

	mu      sync.Mutex
	queue   workqueue.TypedInterface[reconcile.Request]
	busy    map[string]int
	waiting map[string][]reconcile.Request
	parked  map[reconcile.Request]ticket
	// taken counts the places of all lanes. When it reaches crowd, crowded is called.
	taken, crowd int
	crowded      func()
}

// A ticket says where a request waits, and whether a place is being kept for it.
type ticket struct {
	lane    string
	granted bool
}

func newLanes(next reconcile.Reconciler, width int, laneOf func(context.Context, reconcile.Request) string) *lanes {
	return &lanes{
		next: next, laneOf: laneOf, width: width,
		busy: map[string]int{}, waiting: map[string][]reconcile.Request{}, parked: map[reconcile.Request]ticket{},
	}
}

// serve gives the lanes their controller's queue.
func (l *lanes) serve(q workqueue.TypedInterface[reconcile.Request]) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.queue = q
}

// whenBusy has fn called, which must not block, whenever so many places are taken.
func (l *lanes) whenBusy(places int, fn func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.crowd, l.crowded = places, fn
}

func (l *lanes) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	lane := l.laneOf(ctx, req)
	if !l.enter(req, lane) {
		return reconcile.Result{}, nil
	}
	defer l.leave(lane)
	return l.next.Reconcile(ctx, req)
}

func (l *lanes) enter(req reconcile.Request, lane string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	was, parked := l.parked[req]
	if parked && was.lane == lane && !was.granted {
		return false
	}
	delete(l.parked, req)
	// A resource that has moved to another cloud must not wait for the old one.
	switch {
	case was.granted && was.lane == lane:
		return true
	case was.granted:
		l.passOn(was.lane)
	case parked:
		l.waiting[was.lane] = slices.DeleteFunc(l.waiting[was.lane], func(r reconcile.Request) bool { return r == req })
	}
	if l.busy[lane] < l.width {
		l.busy[lane]++
		if l.taken++; l.taken == l.crowd {
			l.crowded()
		}
		return true
	}
	l.parked[req], l.waiting[lane] = ticket{lane: lane}, append(l.waiting[lane], req)
	return false
}

func (l *lanes) leave(lane string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.passOn(lane)
}

// passOn hands a place straight to the request that has waited longest.
func (l *lanes) passOn(lane string) {
	if waiting := l.waiting[lane]; len(waiting) > 0 {
		l.parked[waiting[0]], l.waiting[lane] = ticket{lane: lane, granted: true}, waiting[1:]
		l.queue.Add(waiting[0])
		return
	}
	l.taken--
	if l.busy[lane]--; l.busy[lane] == 0 {
		delete(l.busy, lane)
		delete(l.waiting, lane)
	}
}

func (l *lanes) isParked(req reconcile.Request) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	_, parked := l.parked[req]
	return parked
}
