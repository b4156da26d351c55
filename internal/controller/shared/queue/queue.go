// Package queue decides when a reconcile runs. controller-runtime's priority queue puts
// edits before polls, and this adds fairness: each cloud has a pool of workers for its
// edits and one for its polls, so neither a hung cloud nor a large poll delays a revocation.
// Within a pool, namespaces take turns.
package queue

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

type (
	rateLimiter = workqueue.TypedRateLimiter[reconcile.Request]
	workQueue   = workqueue.TypedRateLimitingInterface[reconcile.Request]
)

// A Factory makes a controller's queue, which must be a priority queue.
type Factory = func(controller string, retries rateLimiter) workQueue

// Options are those of one controller.
type Options struct {
	Manager      manager.Manager
	PollInterval time.Duration
	// PoolSize is how many workers one pool may keep busy.
	PoolSize int
	Retries  rateLimiter
	// CloudOf names the cloud of a request's object, and says whether the object has
	// an edit that is yet to be looked at.
	CloudOf func(context.Context, reconcile.Request) (cloud string, edited bool)
	// Factory, if set, replaces the default queue.
	Factory Factory
	// Fatal stops the provider.
	Fatal func(error)
}

// Wrap returns the reconciler and the options with which to build a controller for r.
func Wrap(r reconcile.Reconciler, o Options) (reconcile.Reconciler, controller.Options) {
	s := newSchedule(o.PollInterval)
	p := newPools(s.around(r), o.PoolSize, func(ctx context.Context, req reconcile.Request) string {
		// An edit that came while nobody led does not wait for the first checks either.
		cloud, edited := o.CloudOf(ctx, req)
		if s.isResync(req) && !edited {
			return cloud + " resync"
		}
		return cloud
	})
	if o.Factory == nil {
		o.Factory = func(name string, retries rateLimiter) workQueue {
			return priorityqueue.New(name, func(o *priorityqueue.Opts[reconcile.Request]) { o.RateLimiter = retries })
		}
	}
	return p, controller.Options{
		MaxConcurrentReconciles: staffedPools * o.PoolSize,
		RateLimiter:             backoff{o.Retries, p},
		NewQueue: func(name string, retries rateLimiter) workQueue {
			q := o.Factory(name, retries).(priorityqueue.PriorityQueue[reconcile.Request])
			// Pools get the inner queue, since a request that they hand back has not been asked for again.
			p.serve(q)
			s.queue = q
			p.whenBusy(staffedPools*o.PoolSize, sync.OnceFunc(func() { go o.addOverflowWorkers(name, p, q) }))
			return scheduledQueue{q, s}
		},
	}
}

// backoff spreads retries out, so that resources that failed together do not
// retry together.
type backoff struct {
	rateLimiter

	pools *pools
}

func (b backoff) When(req reconcile.Request) time.Duration { return jitter(b.rateLimiter.When(req)) }

// Forget ignores a parked request, which looks like a success and is not one.
func (b backoff) Forget(req reconcile.Request) {
	if !b.pools.isParked(req) {
		b.rateLimiter.Forget(req)
	}
}

// jitter only shortens, so that an interval stays a promise.
func jitter(d time.Duration) time.Duration {
	return d - rand.N(max(d, 0)/5+1) //nolint:gosec // Nothing rests on it being unpredictable.
}
