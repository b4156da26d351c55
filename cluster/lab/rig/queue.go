package rig

import (
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// slowestRetry caps the back-off. A test would otherwise wait for up to a minute,
// by how many passes happened to fail before it corrected the fault.
const slowestRetry = 2 * time.Second

// A queue is a controller's work queue that can say what it holds.
type queue struct {
	priorityqueue.PriorityQueue[reconcile.Request]

	backoff workqueue.TypedRateLimiter[reconcile.Request]
	managed bool

	mu      sync.Mutex
	served  bool
	waiting map[reconcile.Request]due
	running sets.Set[reconcile.Request]
}

// A due is when a request is next to run, and whether that is a retry.
type due struct {
	at    time.Time
	retry bool
}

func newQueue(controller string, backoff workqueue.TypedRateLimiter[reconcile.Request]) *queue {
	return &queue{
		PriorityQueue: priorityqueue.New("", func(o *priorityqueue.Opts[reconcile.Request]) { o.RateLimiter = backoff }),
		backoff:       backoff, managed: strings.HasPrefix(controller, "managed/"), waiting: map[reconcile.Request]due{}, running: sets.New[reconcile.Request](),
	}
}

func (q *queue) Add(req reconcile.Request) { q.AddWithOpts(priorityqueue.AddOpts{}, req) }

func (q *queue) AddAfter(req reconcile.Request, d time.Duration) {
	q.AddWithOpts(priorityqueue.AddOpts{After: d}, req)
}

func (q *queue) AddRateLimited(req reconcile.Request) {
	q.AddWithOpts(priorityqueue.AddOpts{RateLimited: true}, req)
}

func (q *queue) AddWithOpts(o priorityqueue.AddOpts, requests ...reconcile.Request) {
	for _, req := range requests {
		after := o.After
		if o.RateLimited {
			after = min(q.backoff.When(req), slowestRetry)
		}
		// Of a managed resource's timed requests, only polls have a low priority.
		postponed := q.managed && o.After > 0 && o.Priority != nil && *o.Priority > handler.LowPriority
		next := due{at: time.Now().Add(after), retry: o.RateLimited || postponed}
		q.mu.Lock()
		if was, ok := q.waiting[req]; !ok || next.at.Before(was.at) {
			q.waiting[req] = next
		}
		q.PriorityQueue.AddWithOpts(priorityqueue.AddOpts{After: after, Priority: o.Priority}, req)
		q.mu.Unlock()
	}
}

func (q *queue) Get() (reconcile.Request, bool) {
	req, _, shutdown := q.GetWithPriority()
	return req, shutdown
}

func (q *queue) GetWithPriority() (reconcile.Request, int, bool) {
	q.mu.Lock()
	q.served = true
	q.mu.Unlock()
	for {
		req, priority, shutdown := q.PriorityQueue.GetWithPriority()
		if shutdown || q.begin(req, priority) {
			return req, priority, shutdown
		}
	}
}

// begin starts a reconcile only if one is due. A request that is added just as it is
// handed out comes out twice, though the first reconcile answers both.
func (q *queue) begin(req reconcile.Request, priority int) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	next, ok := q.waiting[req]
	left := time.Until(next.at)
	if ok && left <= 0 {
		delete(q.waiting, req)
		q.running.Insert(req)
		return true
	}
	if ok {
		q.PriorityQueue.AddWithOpts(priorityqueue.AddOpts{After: left, Priority: &priority}, req)
	}
	q.PriorityQueue.Done(req)
	return false
}

func (q *queue) Done(req reconcile.Request) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.running.Delete(req)
	q.PriorityQueue.Done(req)
}

// work returns the requests that are running or due, and those that wait for a
// retry. Until a worker has asked for one, the controller is still starting.
func (q *queue) work() (busy, retries []reconcile.Request, started bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	busy = q.running.UnsortedList()
	for req, next := range q.waiting {
		if time.Until(next.at) <= 0 {
			busy = append(busy, req)
		} else if next.retry {
			retries = append(retries, req)
		}
	}
	return busy, retries, q.served
}
