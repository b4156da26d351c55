package reconciler

import (
	"fmt"
	"sync"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

const (
	// busyLanes is how many can be busy or hung at once before others have to wait.
	// A cloud has two.
	busyLanes = 32
	// staffedLanes is how many have workers from the start. One cloud cannot fill them.
	staffedLanes = 3
)

// workers returns the options of a kind's controller. Its workers are too few for
// many clouds, since even an idle one holds a stack: when all are busy at once, a
// second controller brings the rest to the same queue.
func (o Options) workers(name string, l *pools, retries backoff, newQueue NewQueue) controller.Options {
	return controller.Options{
		MaxConcurrentReconciles: staffedLanes * l.width,
		RateLimiter:             retries,
		NewQueue: func(_ string, limiter workqueue.TypedRateLimiter[reconcile.Request]) workqueue.TypedRateLimitingInterface[reconcile.Request] {
			q := newQueue(name, limiter).(priorityqueue.PriorityQueue[reconcile.Request])
			l.whenBusy(staffedLanes*l.width, sync.OnceFunc(func() { go o.callReserve(name, l, q) }))
			return q
		},
	}
}

func (o Options) callReserve(name string, l *pools, q priorityqueue.PriorityQueue[reconcile.Request]) {
	_, err := controller.New(name+"/reserve", o.Manager, controller.Options{
		Reconciler:              l,
		MaxConcurrentReconciles: (busyLanes - staffedLanes) * l.width,
		NewQueue: func(string, workqueue.TypedRateLimiter[reconcile.Request]) workqueue.TypedRateLimitingInterface[reconcile.Request] {
			return borrowedQueue{q}
		},
	})
	if err != nil {
		o.Fatal(fmt.Errorf("cannot add workers to the controller %s: %w", name, err))
	}
}

// A borrowedQueue is left for its own controller to shut down.
type borrowedQueue struct {
	priorityqueue.PriorityQueue[reconcile.Request]
}

func (borrowedQueue) ShutDown() {}
