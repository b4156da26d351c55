//go:build soak

package soak

import (
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/provider-neutron/provider-neutron/cluster/lab/proxy"
)

const (
	// One request in so many meets a fault.
	readFaultEvery, writeFaultEvery = 40, 12
	// latest is the longest that a request is held up on its way.
	latest = 3 * time.Second
)

// faults spoil some of the provider's requests.
type faults struct {
	// killAtNextWrite kills the provider once the cloud has carried out a write,
	// and before the provider hears of it.
	killAtNextWrite atomic.Bool

	w   *world
	mu  sync.Mutex
	rng *rand.Rand
}

func injectFaults(w *world, rng *rand.Rand) *faults {
	f := &faults{w: w, rng: rng}
	w.neutron.Before(f.choose)
	w.keystone.Before(f.choose)
	w.neutron.After(func(req proxy.Request) {
		if req.IsWrite() && f.killAtNextWrite.CompareAndSwap(true, false) {
			w.tally.add("kills")
			w.provider.Load().Kill()
		}
	})
	return f
}

// stop ends the faults, and lets late requests land.
func (f *faults) stop() {
	f.w.neutron.Before(nil)
	f.w.keystone.Before(nil)
	time.Sleep(latest)
}

func (f *faults) choose(req proxy.Request) proxy.Action {
	f.mu.Lock()
	defer f.mu.Unlock()
	kind, every := "requests: read", readFaultEvery
	if req.IsWrite() {
		kind, every = "requests: write", writeFaultEvery
	}
	f.w.tally.add(kind)
	if f.rng.IntN(every) != 0 {
		return proxy.Pass()
	}

	release := make(chan struct{})
	time.AfterFunc(time.Duration(f.rng.Int64N(int64(latest))), func() { close(release) })
	fault := pick(f.rng, []struct {
		name   string
		action proxy.Action
	}{
		{"5xx", proxy.Respond(http.StatusInternalServerError, nil, `{"NeutronError": {"type": "HTTPInternalServerError", "message": "Request Failed"}}`)},
		{"5xx", proxy.Respond(http.StatusServiceUnavailable, http.Header{"Content-Type": {"text/html"}}, "<h1>503 Service Unavailable</h1>")},
		{"429", proxy.Respond(http.StatusTooManyRequests, http.Header{"Retry-After": {"1"}}, "")},
		{"dropped", proxy.Drop()},
		{"reply lost", proxy.LoseReply()},
		{"reply cut", proxy.CutBody()},
		{"late", proxy.DeliverLate(release)},
	})
	f.w.tally.add("faults: " + fault.name)
	return fault.action
}

func pick[T any](rng *rand.Rand, from []T) T { return from[rng.IntN(len(from))] }
