//go:build soak

package soak

import (
	"fmt"
	"maps"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/internal/lab/proc"
	"github.com/provider-neutron/provider-neutron/internal/lab/proxy"
	"github.com/provider-neutron/provider-neutron/internal/lab/rig"
	"github.com/provider-neutron/provider-neutron/internal/lab/sim"
)

const namespace = metav1.NamespaceDefault

// A world is an API server, a simulated cloud behind proxies, and the provider.
// That is a process of its own, so a kill is real and its memory is its own.
type world struct {
	t    *testing.T
	kube client.Client

	cloud             *sim.Cloud
	project           *raw.Project
	neutron, keystone *proxy.Proxy

	procs    *proc.Group
	command  proc.Command
	metrics  string
	pprof    string
	provider atomic.Pointer[proc.Process]

	tally tally
}

func newWorld(t *testing.T) *world {
	t.Helper()
	log.SetLogger(logr.Discard())
	w, dir := &world{t: t}, t.TempDir()
	program, kubeconfig := filepath.Join(dir, "provider"), filepath.Join(dir, "kubeconfig")
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-o", program, "../../cmd/provider").CombinedOutput(); err != nil {
		t.Fatalf("cannot build the provider: %v\n%s", err, out)
	}

	env, err := rig.StartAPIServer("KUBEBUILDER_ASSETS")
	w.must(err)
	t.Cleanup(func() { w.must(env.Stop()) })
	w.must(os.WriteFile(kubeconfig, env.KubeConfig, 0o600))
	w.kube, err = client.New(env.Config, client.Options{})
	w.must(err)
	w.startCloud()

	var metrics, pprof int
	w.must(proc.FreePorts(&metrics, &pprof))
	w.metrics, w.pprof = proc.Loopback(metrics), proc.Loopback(pprof)
	w.procs = proc.NewGroup(t.ArtifactDir())
	t.Cleanup(w.procs.Stop)
	w.command = proc.Command{Name: "provider", Path: program, CleanEnv: true, Env: []string{
		"KUBECONFIG=" + kubeconfig, "METRICS_ADDRESS=" + w.metrics, "HEALTH_ADDRESS=0", "POD_NAME=soak",
		"PPROF_ADDRESS=" + w.pprof, "GODEBUG=memprofilerate=16384",
		"POLL_INTERVAL=" + pollInterval.String(), "OWNER_GRACE_PERIOD=" + pollInterval.String(), "REQUEST_TIMEOUT=10s",
	}}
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
	w.neutron, err = proxy.Start(admin.NetworkURL)
	w.must(err)
	w.t.Cleanup(w.neutron.Close)
	w.keystone, err = proxy.Start(admin.AuthURL)
	w.must(err)
	w.t.Cleanup(w.keystone.Close)

	w.must(w.kube.Create(ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "openstack"},
		Data:       map[string][]byte{"clouds.yaml": w.project.CloudsYAML(raw.Endpoints{AuthURL: w.keystone.URL, NetworkURL: w.neutron.URL})},
	}))
	w.must(w.kube.Create(ctx, manifest(v1alpha1.ProviderConfigKind, "default",
		object{"credentials": object{"secretRef": object{"name": "openstack", "key": "clouds.yaml"}}})))
}

func (w *world) start() {
	p, err := w.procs.Start(w.command)
	w.must(err)
	w.provider.Store(p)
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
