//go:build soak

package soak

import (
	"fmt"
	"maps"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/sim"
	"github.com/provider-neutron/provider-neutron/cluster/lab/standalone"
)

const namespace = metav1.NamespaceDefault

// A world is a cluster with one replica of the provider, and a simulated cloud behind proxies.
type world struct {
	*standalone.Cluster
	proxies

	t        *testing.T
	cloud    *sim.Cloud
	project  *raw.Project
	provider atomic.Pointer[standalone.Replica]
	tally    tally
}

func newWorld(t *testing.T) *world {
	t.Helper()
	w := &world{t: t}
	w.startCloud()
	w.Cluster = standalone.NewCluster(t, standalone.Build(t))
	w.AddLogin(namespace, w.project.CloudsYAML(w.endpoints()))
	w.start()
	return w
}

func (w *world) startCloud() {
	ctx := w.t.Context()
	w.cloud = sim.New()
	server := httptest.NewServer(w.cloud)
	w.t.Cleanup(server.Close)
	admin, err := raw.Login(ctx, w.cloud.CloudsYAML(server.URL), "admin")
	w.must(err)
	w.project, err = admin.NewProject(ctx)
	w.must(err)
	w.proxies = startProxies(w.t, admin)
}

func (w *world) start() {
	w.provider.Store(w.Start("provider", "GODEBUG=memprofilerate=16384", "REQUEST_TIMEOUT=10s",
		"POLL_INTERVAL="+pollInterval.String(), "OWNER_GRACE_PERIOD="+pollInterval.String()))
}

// restartIfKilled fails the test if the provider ended in any other way.
func (w *world) restartIfKilled() bool {
	p := w.provider.Load()
	if !p.Exited() {
		return false
	}
	if err := p.Wait(); err == nil || !strings.Contains(err.Error(), "signal: "+syscall.SIGKILL.String()) {
		w.t.Fatalf("the provider ended by itself: %v", err)
	}
	w.start()
	return true
}

// expireTokens ends every token, and gets the test a new one.
func (w *world) expireTokens() {
	w.cloud.ExpireTokens()
	var err error
	w.project.Client, err = w.project.Cloud.Login(w.t.Context())
	w.must(err)
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) await(check func() error) {
	w.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(stepInterval) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			w.t.Fatalf("gave up waiting, after %v: %v%s", &w.tally, err, w.provider.Load().Tail())
		}
	}
}

// A tally counts what happened, by name. Goroutines may share it.
type tally struct {
	mu     sync.Mutex
	counts map[string]int
}

func (t *tally) add(what string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.counts == nil {
		t.counts = map[string]int{}
	}
	t.counts[what]++
}

func (t *tally) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	var parts []string
	for _, what := range slices.Sorted(maps.Keys(t.counts)) {
		parts = append(parts, fmt.Sprintf("%s %d", what, t.counts[what]))
	}
	return strings.Join(parts, ", ")
}
