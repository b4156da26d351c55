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

// A schedule knows why each request in one controller's queue is there.
type schedule struct {
	poll time.Duration

	mu    sync.Mutex
	items map[reconcile.Request]item
}

// An item has been asked for by a watch, is due at a time, or both.
type item struct {
	asked  time.Time
	urgent bool

	due   time.Time
	timed Metadata
}

func newSchedule(poll time.Duration) *schedule {
	return &schedule{poll: poll, items: map[reconcile.Request]item{}}
}

func (i item) metadata(now time.Time) Metadata {
	switch due := !i.due.IsZero() && !now.Before(i.due); {
	case i.asked.IsZero() && due:
		return i.timed
	case i.asked.IsZero(): // A retry trusts no earlier read.
		return Metadata{Since: now}
	case due && i.timed.Since.After(i.asked):
		return Metadata{Since: i.timed.Since, Resync: !i.urgent}
	}
	return Metadata{Since: i.asked, Resync: !i.urgent}
}

func (a *schedule) change(req reconcile.Request, change func(*item)) {
	a.mu.Lock()
	defer a.mu.Unlock()
	i := a.items[req]
	change(&i)
	a.items[req] = i
}

func (a *schedule) isResync(req reconcile.Request) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.items[req].metadata(time.Now()).Resync
}

func (a *schedule) take(req reconcile.Request) *Metadata {
	a.mu.Lock()
	defer a.mu.Unlock()
	defer delete(a.items, req)
	return new(a.items[req].metadata(time.Now()))
}

// around gives each reconcile its md, and sets the time of the next.
func (a *schedule) around(next reconcile.Reconciler) reconcile.Reconciler {
	return reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
		md := a.take(req)
		ctx = neutron.For(ctx, neutron.Party{Name: req.Namespace, Resync: md.Resync})
		result, err := next.Reconcile(context.WithValue(ctx, metadataKey{}, md), req)
		if err != nil || result.RequeueAfter == 0 && md.RequeueAfter == 0 {
			return result, err
		}
		now := time.Now()
		due := now.Add(jitter(result.RequeueAfter))
		timed := Metadata{Since: due, Resync: result.RequeueAfter == a.poll}
		switch {
		case md.RequeueAfter > 0:
			due, timed = now.Add(md.RequeueAfter), Metadata{Since: md.Since}
		case timed.Resync && md.NextPoll != nil:
			due = md.NextPoll(a.poll)
			timed.Since = due
		}
		a.change(req, func(i *item) { i.due, i.timed = due, timed })

		result = reconcile.Result{RequeueAfter: max(time.Until(due), 1), Priority: new(0)}
		if timed.Resync {
			result.Priority = new(handler.LowPriority)
		}
		return result, nil
	})
}

// A scheduledQueue tells a schedule of each request that a watch adds.
type scheduledQueue struct {
	priorityqueue.PriorityQueue[reconcile.Request]

	schedule *schedule
}

func (q scheduledQueue) Add(req reconcile.Request) { q.AddWithOpts(priorityqueue.AddOpts{}, req) }

func (q scheduledQueue) AddWithOpts(o priorityqueue.AddOpts, requests ...reconcile.Request) {
	if o.After == 0 && !o.RateLimited {
		// Watches give what they find at their start a low priority.
		urgent := o.Priority == nil || *o.Priority > handler.LowPriority
		for _, req := range requests {
			q.schedule.change(req, func(i *item) { i.asked, i.urgent = time.Now(), i.urgent || urgent })
		}
	}
	q.PriorityQueue.AddWithOpts(o, requests...)
}

// newQueue returns a controller's queue. Pools get the one inside, since a request
// that they hand back has not been asked for again.
func (o Options) newQueue(a *schedule, l *pools) NewQueue {
	return func(name string, backoff workqueue.TypedRateLimiter[reconcile.Request]) workqueue.TypedRateLimitingInterface[reconcile.Request] {
		var q priorityqueue.PriorityQueue[reconcile.Request]
		if o.NewQueue != nil {
			q = o.NewQueue(name, backoff).(priorityqueue.PriorityQueue[reconcile.Request])
		} else {
			q = priorityqueue.New(name, func(o *priorityqueue.Opts[reconcile.Request]) { o.RateLimiter = backoff })
		}
		l.serve(q)
		return scheduledQueue{q, a}
	}
}
