//go:build bench

package bench

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/lab/proc"
	"github.com/provider-neutron/provider-neutron/internal/lab/rig"
	"github.com/provider-neutron/provider-neutron/internal/lab/scrape"
)

const (
	namespace = metav1.NamespaceDefault
	// quickPoll spares a minute's wait for an idle poll.
	quickPoll = 6 * time.Second
)

// A plane is an API server and the provider's program, for one trial.
type plane struct {
	*trial

	kube                       client.WithWatch
	api                        *rest.Config
	kubeconfig, metrics, pprof string
	provider                   *proc.Process
	// total is as of the last count.
	total kubeCost
}

func newPlane(tr *trial) *plane {
	if *providerPath == "" {
		tr.t.Fatal("-provider must be set, as it is under make bench")
	}
	env, err := rig.StartAPIServer("KUBEBUILDER_ASSETS")
	tr.must(err)
	tr.t.Cleanup(func() {
		tr.procs.Stop()
		tr.must(env.Stop())
	})
	var metrics, pprof int
	tr.must(proc.FreePorts(&metrics, &pprof))
	p := &plane{trial: tr, api: env.Config, kubeconfig: filepath.Join(tr.t.TempDir(), "kubeconfig"), metrics: proc.Loopback(metrics), pprof: proc.Loopback(pprof)}
	tr.must(os.WriteFile(p.kubeconfig, env.KubeConfig, 0o600))
	p.kube, err = client.NewWithWatch(env.Config, client.Options{})
	tr.must(err)

	tr.must(p.kube.Create(tr.t.Context(), &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "openstack"},
		Data:       map[string][]byte{"clouds.yaml": tr.cloud().YAML("bench")},
	}))
	p.apply(manifest(v1alpha1.ProviderConfigKind, "default", object{"credentials": object{"secretRef": object{"name": "openstack", "key": "clouds.yaml"}}}))
	p.start()
	p.await("the config to be Ready", func() bool {
		var cfg v1alpha1.ProviderConfig
		tr.must(p.kube.Get(tr.t.Context(), client.ObjectKey{Namespace: namespace, Name: "default"}, &cfg))
		return cfg.GetCondition(xpv2.TypeReady).Status == corev1.ConditionTrue
	})
	p.warm()
	p.kubeCount()
	return p
}

func manifest(kind, name string, spec object) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: object{
		"apiVersion": v1alpha1.GroupVersion.String(), "kind": kind, "metadata": object{"namespace": namespace, "name": name}, "spec": spec,
	}}
}

func (p *plane) apply(u *unstructured.Unstructured) {
	p.must(p.kube.Apply(p.t.Context(), client.ApplyConfigurationFromUnstructured(u), client.FieldOwner("bench")))
}

// start runs the provider with its defaults, less the lease: renewing that is a
// write, though of no poll.
func (p *plane) start(env ...string) {
	if p.provider != nil {
		p.provider.Stop()
	}
	var err error
	p.provider, err = p.procs.Serve(p.t.Context(), proc.Command{Name: "provider", Path: *providerPath, CleanEnv: true, Env: append(env,
		"KUBECONFIG="+p.kubeconfig, "METRICS_ADDRESS="+p.metrics, "PPROF_ADDRESS="+p.pprof, "HEALTH_ADDRESS=0", "LEADER_ELECTION=false",
	)}, proc.HTTP("http://"+p.metrics+"/metrics"))
	p.must(err)
	p.total.writes = 0
}

func (p *plane) await(what string, done func() bool) {
	p.t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(20 * time.Millisecond) {
		if p.provider.Exited() || time.Now().After(deadline) {
			p.t.Fatalf("gave up waiting for %s%s", what, p.provider.Tail())
		}
	}
}

func (p *plane) scrape() scrape.Metrics {
	m, err := scrape.Get(p.t.Context(), p.metrics)
	p.must(err)
	return m
}

// awaitQuiet waits for half a second in which no pass runs.
func (p *plane) awaitQuiet() {
	last := -1.0
	p.await("the provider to rest", func() bool {
		m, before := p.scrape(), last
		if last = m.Sum("controller_runtime_reconcile_total"); last == before && m.Sum("controller_runtime_active_workers") == 0 {
			return true
		}
		time.Sleep(500 * time.Millisecond)
		return false
	})
}

// kubeCount returns what the API server has had to take since the last count.
func (p *plane) kubeCount() *kubeCost {
	p.awaitQuiet()
	var list corev1.EventList
	p.must(p.kube.List(p.t.Context(), &list, client.InNamespace(namespace)))
	m, before := p.scrape(), p.total
	p.total = kubeCost{writes: int(m.Sum("rest_client_requests_total") - m.Sum("rest_client_requests_total", "method=GET"))}
	for _, e := range list.Items {
		p.total.events += max(1, int(e.Count))
	}
	return &kubeCost{writes: p.total.writes - before.writes, events: p.total.events - before.events}
}

func (p *plane) count() cost {
	kube := p.kubeCount()
	c := p.trial.count()
	c.kube = kube
	return c
}

// poll restarts the provider with a short interval, lets it check everything, and
// counts the poll that follows.
func (p *plane) poll(interval time.Duration) *cost {
	asked := func() bool { return len(p.neutron.Requests()) > 0 }
	p.start("POLL_INTERVAL=" + interval.String())
	p.await("the first check", asked)
	p.count()
	p.await("a poll", asked)
	// A request that comes apart from the others is part of the poll too.
	time.Sleep(interval * 3 / 4)
	return new(p.count())
}

// profile saves CPU profiles with the trial's logs, if they were asked for.
func (p *plane) profile() error {
	if *profiled == 0 {
		return nil
	}
	api, err := rest.HTTPClientFor(p.api)
	if err != nil {
		return err
	}
	own := make(chan error, 1)
	go func() { own <- p.saveProfile(http.DefaultClient, "http://"+p.pprof, "provider.pprof") }()
	return errors.Join(p.saveProfile(api, strings.TrimSuffix(p.api.Host, "/"), "kube-apiserver.pprof"), <-own)
}

func (p *plane) saveProfile(c *http.Client, server, name string) error {
	url := fmt.Sprintf("%s/debug/pprof/profile?seconds=%.0f", server, profiled.Seconds())
	req, err := http.NewRequestWithContext(p.t.Context(), http.MethodGet, url, http.NoBody)
	if err != nil {
		return err
	}
	resp, err := c.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(p.t.ArtifactDir(), name), data, 0o600)
}
