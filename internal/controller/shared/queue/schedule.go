package queue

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
	// queue is set before the first reconcile.
	queue workqueue.TypedDelayingInterface[reconcile.Request]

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

func (s *schedule) change(req reconcile.Request, change func(*item)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := s.items[req]
	change(&i)
	s.items[req] = i
}

func (s *schedule) isResync(req reconcile.Request) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.items[req].metadata(time.Now()).Resync
}

func (s *schedule) take(req reconcile.Request) *Metadata {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer delete(s.items, req)
	return new(s.items[req].metadata(time.Now()))
}

// retryUnfinished is how soon a reconcile that ran out of time goes on.
const retryUnfinished = time.Second

// around gives each reconcile its metadata, and sets the time of the next.
func (s *schedule) around(next reconcile.Reconciler) reconcile.Reconciler {
	return reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
		md := s.take(req)
		ctx = neutron.For(ctx, neutron.Party{Name: req.Namespace, Resync: md.Resync})
		result, err := next.Reconcile(context.WithValue(ctx, metadataKey{}, md), req)
		if err == nil && md.Resting && result.RequeueAfter == 0 {
			result.RequeueAfter = s.poll
		}
		if err != nil || result.RequeueAfter == 0 && md.Postponed.For == 0 {
			if !md.deadline.IsZero() { // A retry may be later.
				s.queue.AddAfter(req, max(time.Until(md.deadline), 1))
			}
			return result, err
		}
		due, timed := s.next(md, result.RequeueAfter)
		s.change(req, func(i *item) { i.due, i.timed = due, timed })
		result = reconcile.Result{RequeueAfter: max(time.Until(due), 1), Priority: new(0)}
		if timed.Resync {
			result.Priority = new(handler.LowPriority)
		}
		return result, nil
	})
}

// next returns when the reconcile after md's is due, and why. interval is the object's poll interval.
func (s *schedule) next(md *Metadata, interval time.Duration) (time.Time, Metadata) {
	now := time.Now()
	due := now.Add(jitter(interval))
	switch {
	case md.Postponed.For > 0 && md.Postponed.Fresh:
		due = now.Add(md.Postponed.For)
		return due, Metadata{Since: due}
	case md.Postponed.For > 0:
		return now.Add(md.Postponed.For), Metadata{Since: md.Since, Resync: md.Resync}
	case md.Unfinished:
		due = now.Add(jitter(min(interval, retryUnfinished)))
	case md.NextPoll != nil && interval == s.poll: // An interval of its own keeps an object from the shared poll.
		due = md.NextPoll(interval)
	}
	if !md.deadline.IsZero() && md.deadline.Before(due) {
		return md.deadline, Metadata{Since: md.deadline}
	}
	return due, Metadata{Since: due, Resync: !md.Unfinished}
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
