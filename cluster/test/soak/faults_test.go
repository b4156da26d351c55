//go:build soak

package soak

import (
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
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

	proxies

	tally *tally
	mu    sync.Mutex
	rng   *rand.Rand
}

// proxies stand between the provider and the cloud.
type proxies struct{ neutron, keystone *proxy.Proxy }

func startProxies(t *testing.T, cloud *raw.Client) proxies {
	t.Helper()
	start := func(target string) *proxy.Proxy {
		p, err := proxy.Start(target)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(p.Close)
		return p
	}
	return proxies{start(cloud.NetworkURL), start(cloud.AuthURL)}
}

func (p proxies) endpoints() raw.Endpoints {
	return raw.Endpoints{AuthURL: p.keystone.URL, NetworkURL: p.neutron.URL}
}

func injectFaults(p proxies, counts *tally, rng *rand.Rand, kill func()) *faults {
	f := &faults{proxies: p, tally: counts, rng: rng}
	p.neutron.Before(f.choose)
	p.keystone.Before(f.choose)
	p.neutron.After(func(req proxy.Request) {
		if req.IsWrite() && f.killAtNextWrite.CompareAndSwap(true, false) {
			counts.add("kills")
			kill()
		}
	})
	return f
}

// stop ends the faults, and lets late requests land.
func (f *faults) stop() {
	f.neutron.Before(nil)
	f.keystone.Before(nil)
	f.killAtNextWrite.Store(false)
	time.Sleep(latest)
}

func (f *faults) choose(req proxy.Request) proxy.Action {
	f.mu.Lock()
	defer f.mu.Unlock()
	kind, every := "requests: read", readFaultEvery
	if req.IsWrite() {
		kind, every = "requests: write", writeFaultEvery
	}
	f.tally.add(kind)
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
	f.tally.add("faults: " + fault.name)
	return fault.action
}

func pick[T any](rng *rand.Rand, from []T) T { return from[rng.IntN(len(from))] }
