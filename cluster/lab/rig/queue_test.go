package rig

import (
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

func TestAQueueAccountsForEveryPass(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := newQueue("", workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](time.Minute, time.Minute))
		defer q.ShutDown()
		var req reconcile.Request
		want := func(step string, wantBusy bool, wantRetries int) {
			t.Helper()
			if busy, retries, _ := q.work(); len(busy) > 0 != wantBusy || len(retries) != wantRetries {
				t.Errorf("%s: want busy=%t and %d retries, got %v and %v", step, wantBusy, wantRetries, busy, retries)
			}
		}
		get := func(step string, after time.Duration) {
			t.Helper()
			start := time.Now()
			if q.Get(); time.Since(start) != after {
				t.Errorf("%s: want a pass after %s, got one after %s", step, after, time.Since(start))
			}
			want(step, true, 0)
		}

		q.Add(req)
		want("queued", true, 0)
		get("running", 0)
		q.Add(req)
		q.AddAfter(req, time.Hour)
		q.Done(req)
		want("asked for during a pass", true, 0)
		get("the pass that follows", 0)
		q.AddRateLimited(req)
		q.Done(req)
		want("failed", false, 1)
		get("the retry", slowestRetry)
		q.AddAfter(req, time.Hour)
		q.Done(req)
		want("waiting for a poll", false, 0)
		q.PriorityQueue.Add(req) // As one that comes out twice.
		get("the poll", time.Hour)
	})
}
