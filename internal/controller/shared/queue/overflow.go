package queue

import (
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

const (
	// maxPools is how many can be busy or hung at once before others have to wait.
	maxPools = 32
	// staffedPools is how many have workers from the start. One cloud has two, so it cannot fill them.
	staffedPools = 3
)

// addOverflowWorkers starts a second controller on the same queue. controller-runtime
// cannot add workers later, and starting them all would keep some 1,400 idle stacks in a
// provider that is already at its target for memory.
func (o Options) addOverflowWorkers(name string, p *pools, q priorityqueue.PriorityQueue[reconcile.Request]) {
	_, err := controller.New(name+"/reserve", o.Manager, controller.Options{
		Reconciler:              p,
		MaxConcurrentReconciles: (maxPools - staffedPools) * o.PoolSize,
		NewQueue:                func(string, rateLimiter) workQueue { return borrowedQueue{q} },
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
