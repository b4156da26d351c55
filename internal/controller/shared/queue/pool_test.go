package queue

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

func requestIn(namespace string, n int) reconcile.Request {
	return reconcile.Request{NamespacedName: types.NamespacedName{Namespace: namespace, Name: fmt.Sprint(n)}}
}

func TestNamespacesTakeTurns(t *testing.T) {
	p := newPool(1)
	for i, namespace := range strings.Fields("a a a a b b c") {
		p.takeOrWait(requestIn(namespace, i))
	}
	var order []string
	for req, ok := requestIn("a", 0), true; ok; req, ok = p.release(req) {
		order = append(order, req.String())
	}
	if got, want := strings.Join(order, " "), "a/0 a/1 b/4 c/6 a/2 b/5 a/3"; got != want {
		t.Errorf("got the order %s, want %s", got, want)
	}
}

func TestAFreedSlotGoesToTheNamespaceThatHoldsFewest(t *testing.T) {
	p := newPool(8)
	for i := range 20 {
		if got, want := p.takeOrWait(requestIn("big", i)), i < 7; got != want {
			t.Fatalf("request %d of one namespace has a slot: %t", i, got)
		}
	}
	if !p.takeOrWait(requestIn("small", 0)) || p.takeOrWait(requestIn("small", 1)) {
		t.Fatal("want the last slot for another namespace, and no more")
	}
	if next, ok := p.release(requestIn("big", 0)); ok {
		t.Fatalf("want a slot kept back again, but %s has it", next)
	}
	if next, _ := p.release(requestIn("big", 1)); next != requestIn("small", 1) {
		t.Errorf("want small/1 next, got %s", next)
	}
}

func TestAPoolKeepsItsSizeAndLeavesNobodyWaitingForAFreeSlot(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for size := 1; size <= 8; size++ {
		p := newPool(size)
		var running, waiting []reconcile.Request
		for n := range 2000 {
			switch req, draw := requestIn(fmt.Sprint(r.IntN(5)), n), r.IntN(10); {
			case draw < 5 && p.takeOrWait(req):
				running = append(running, req)
			case draw < 5:
				waiting = append(waiting, req)
			case draw == 5 && len(waiting) > 0:
				p.withdraw(waiting[0])
				waiting = waiting[1:]
			case len(running) > 0:
				if next, ok := p.release(running[0]); ok {
					i := slices.Index(waiting, next)
					running, waiting = append(running, next), slices.Delete(waiting, i, i+1)
				}
				running = running[1:]
			}
			if len(running) > size || p.busy != len(running) || slices.ContainsFunc(waiting, func(w reconcile.Request) bool { return p.admits(w.Namespace) }) {
				t.Fatalf("size %d, step %d: %v run and %v wait", size, n, running, waiting)
			}
		}
	}
}
