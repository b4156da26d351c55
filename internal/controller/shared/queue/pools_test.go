package queue

import (
	"context"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// A road has pools of width one. Its reconciles nest, so that one is under way for
// as long as its function runs.
type road struct {
	*pools

	t      *testing.T
	pool   string
	during func()
	ran    []string
}

func request(name string) reconcile.Request {
	return reconcile.Request{NamespacedName: types.NamespacedName{Name: name}}
}

func newRoad(t *testing.T) *road {
	t.Helper()
	r := &road{t: t}
	r.pools = newPools(reconcile.Func(func(_ context.Context, req reconcile.Request) (reconcile.Result, error) {
		r.ran = append(r.ran, req.Name)
		if r.during != nil {
			r.during()
		}
		return reconcile.Result{}, nil
	}), 1, func(context.Context, reconcile.Request) string { return r.pool })
	q := workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[reconcile.Request]())
	t.Cleanup(q.ShutDown)
	r.serve(q)
	return r
}

func (r *road) run(name, pool string, during func()) {
	r.pool, r.during = pool, during
	if _, err := r.Reconcile(r.t.Context(), request(name)); err != nil {
		r.t.Fatal(err)
	}
}

// drain runs all that is queued, in one pool.
func (r *road) drain(pool string) {
	for r.queue.Len() > 0 {
		req, _ := r.queue.Get()
		r.run(req.Name, pool, nil)
		r.queue.Done(req)
	}
}

func (r *road) want(order ...string) {
	r.t.Helper()
	if diff := cmp.Diff(order, r.ran); diff != "" {
		r.t.Errorf("the order of reconciles (-want +got):\n%s", diff)
	}
	if len(r.byName)+len(r.parked)+r.taken > 0 {
		r.t.Errorf("want nothing kept, got %v, %v and %d slots", r.byName, r.parked, r.taken)
	}
}

func TestAFullPoolHoldsUpOnlyItsOwnAndServesThemInTurn(t *testing.T) {
	r := newRoad(t)
	r.run("first", "hung", func() {
		r.run("second", "hung", nil)
		r.run("third", "hung", nil)
		r.run("second", "hung", nil)
		r.run("other", "well", nil)
	})
	r.run("latecomer", "hung", nil)
	r.drain("hung")
	r.want("first", "other", "second", "third", "latecomer")
}

func TestAWaitingRequestFollowsItsResourceToAnotherCloud(t *testing.T) {
	r := newRoad(t)
	r.run("first", "hung", func() {
		r.run("moved", "hung", nil)
		r.run("moved", "well", nil)
		r.ran = append(r.ran, "first ends")
	})
	r.drain("hung")
	r.want("first", "moved", "first ends")
}

func TestAPlaceThatIsNoLongerNeededGoesToTheNext(t *testing.T) {
	r := newRoad(t)
	r.run("first", "hung", func() {
		r.run("moved", "hung", nil)
		r.run("next", "hung", nil)
	})
	req, _ := r.queue.Get()
	r.run(req.Name, "well", nil)
	r.drain("hung")
	r.want("first", "moved", "next")
}

func TestAPanicFreesItsPlace(t *testing.T) {
	r := newRoad(t)
	func() {
		defer func() { _ = recover() }()
		r.run("first", "a", func() { panic("bug") })
	}()
	r.run("second", "a", nil)
	r.want("first", "second")
}

func TestWaitingDoesNotResetTheBackoff(t *testing.T) {
	r, req := newRoad(t), request("failing")
	b := backoff{workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](time.Second, time.Hour), r.pools}
	b.When(req)
	r.run("first", "a", func() {
		r.run(req.Name, "a", nil)
		b.Forget(req)
	})
	if got := b.When(req); got <= time.Second {
		t.Errorf("want a longer delay than the first, got %s", got)
	}
	r.drain("a")
	if b.Forget(req); b.NumRequeues(req) != 0 {
		t.Error("want a real reconcile to reset the back-off")
	}
}

func TestRetriesComeUpToAFifthEarlyAndNeverLate(t *testing.T) {
	b := backoff{rateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](10*time.Second, 10*time.Second)}
	seen := map[time.Duration]bool{}
	for range 1000 {
		d := b.When(request("a"))
		if seen[d.Truncate(time.Second)] = true; d < 8*time.Second || d > 10*time.Second {
			t.Fatalf("want 8s to 10s, got %s", d)
		}
	}
	if !seen[8*time.Second] || !seen[9*time.Second] {
		t.Errorf("want the whole range used, got %v", seen)
	}
	for _, d := range []time.Duration{0, 1, -time.Second} {
		if got := jitter(d); got != d {
			t.Errorf("jitter(%s) is %s", d, got)
		}
	}
}
