package reconciler

import (
	"context"
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
)

// An agenda knows why each request in one controller's queue is there.
type agenda struct {
	poll time.Duration

	mu    sync.Mutex
	items map[reconcile.Request]item
}

// An item has been asked for by a watch, is due at a time, or both.
type item struct {
	asked  time.Time
	urgent bool

	due   time.Time
	timed Turn
}

func newAgenda(poll time.Duration) *agenda {
	return &agenda{poll: poll, items: map[reconcile.Request]item{}}
}

func (i item) turn(now time.Time) Turn {
	switch due := !i.due.IsZero() && !now.Before(i.due); {
	case i.asked.IsZero() && due:
		return i.timed
	case i.asked.IsZero(): // A retry trusts no earlier read.
		return Turn{Since: now}
	case due && i.timed.Since.After(i.asked):
		return Turn{Since: i.timed.Since, Routine: !i.urgent}
	}
	return Turn{Since: i.asked, Routine: !i.urgent}
}

func (a *agenda) change(req reconcile.Request, change func(*item)) {
	a.mu.Lock()
	defer a.mu.Unlock()
	i := a.items[req]
	change(&i)
	a.items[req] = i
}

func (a *agenda) isRoutine(req reconcile.Request) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.items[req].turn(time.Now()).Routine
}

func (a *agenda) take(req reconcile.Request) *Turn {
	a.mu.Lock()
	defer a.mu.Unlock()
	defer delete(a.items, req)
	return new(a.items[req].turn(time.Now()))
}

// around gives each pass its turn, and sets the time of the next.
func (a *agenda) around(next reconcile.Reconciler) reconcile.Reconciler {
	return reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
		turn := a.take(req)
		ctx = neutron.For(ctx, neutron.Party{Name: req.Namespace, Routine: turn.Routine})
		result, err := next.Reconcile(context.WithValue(ctx, turnKey{}, turn), req)
		if err != nil || result.RequeueAfter == 0 && turn.Again == 0 {
			return result, err
		}
		now := time.Now()
		due := now.Add(jitter(result.RequeueAfter))
		timed := Turn{Since: due, Routine: result.RequeueAfter == a.poll}
		switch {
		case turn.Again > 0:
			due, timed = now.Add(turn.Again), Turn{Since: turn.Since}
		case timed.Routine && turn.NextPoll != nil:
			due = turn.NextPoll(a.poll)
			timed.Since = due
		}
		a.change(req, func(i *item) { i.due, i.timed = due, timed })

		result = reconcile.Result{RequeueAfter: max(time.Until(due), 1), Priority: new(0)}
		if timed.Routine {
			result.Priority = new(handler.LowPriority)
		}
		return result, nil
	})
}

// A notingQueue tells an agenda of each request that a watch adds.
type notingQueue struct {
	priorityqueue.PriorityQueue[reconcile.Request]

	agenda *agenda
}

func (q notingQueue) Add(req reconcile.Request) { q.AddWithOpts(priorityqueue.AddOpts{}, req) }

func (q notingQueue) AddWithOpts(o priorityqueue.AddOpts, requests ...reconcile.Request) {
	if o.After == 0 && !o.RateLimited {
		// Watches give what they find at their start a low priority.
		urgent := o.Priority == nil || *o.Priority > handler.LowPriority
		for _, req := range requests {
			q.agenda.change(req, func(i *item) { i.asked, i.urgent = time.Now(), i.urgent || urgent })
		}
	}
	q.PriorityQueue.AddWithOpts(o, requests...)
}

// newQueue returns a controller's queue. Lanes get the one inside, since a request
// that they hand back has not been asked for again.
func (o Options) newQueue(a *agenda, l *lanes) NewQueue {
	return func(name string, backoff workqueue.TypedRateLimiter[reconcile.Request]) workqueue.TypedRateLimitingInterface[reconcile.Request] {
		var q priorityqueue.PriorityQueue[reconcile.Request]
		if o.NewQueue != nil {
			q = o.NewQueue(name, backoff).(priorityqueue.PriorityQueue[reconcile.Request])
		} else {
			q = priorityqueue.New(name, func(o *priorityqueue.Opts[reconcile.Request]) { o.RateLimiter = backoff })
		}
		l.serve(q)
		return notingQueue{q, a}
	}
}
