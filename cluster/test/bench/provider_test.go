//go:build bench

package bench

import (
	"fmt"
	"sync"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/cluster/lab/standalone"
)

const (
	namespace = metav1.NamespaceDefault
	// quickPoll spares a minute's wait for an idle poll.
	quickPoll = 6 * time.Second
)

// A plane is a cluster with one replica of the provider, for one trial.
type plane struct {
	*trial
	*standalone.Cluster

	provider *standalone.Replica
	// total is as of the last count.
	total kubeCost
}

func newPlane(tr *trial) *plane {
	p := &plane{trial: tr, Cluster: standalone.NewCluster(tr.t, tr.program)}
	p.AddLogin(namespace, tr.cloud().YAML("bench"))
	p.start()
	p.await("the config to be Ready", func() bool {
		var cfg v1alpha1.ProviderConfig
		tr.must(p.Kube.Get(tr.t.Context(), client.ObjectKey{Namespace: namespace, Name: standalone.ConfigName}, &cfg))
		return cfg.GetCondition(xpv2.TypeReady).Status == corev1.ConditionTrue
	})
	p.warm()
	p.kubeCount()
	return p
}

func (p *plane) apply(u *unstructured.Unstructured) {
	p.must(p.Kube.Apply(p.t.Context(), client.ApplyConfigurationFromUnstructured(u), client.FieldOwner("bench")))
}

// start runs the provider with its defaults, less the lease: renewing that is a
// write, though of no poll.
func (p *plane) start(env ...string) {
	if p.provider != nil {
		p.provider.Stop()
	}
	p.provider = p.Start("provider", append(env, "LEADER_ELECTION=false")...)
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

// awaitQuiet waits for half a second in which no pass runs.
func (p *plane) awaitQuiet() {
	last := -1.0
	p.await("the provider to rest", func() bool {
		m, before := p.provider.Metrics(), last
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
	p.must(p.Kube.List(p.t.Context(), &list, client.InNamespace(namespace)))
	m, before := p.provider.Metrics(), p.total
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

// profile starts CPU profiles, if they were asked for, and returns the wait for them.
func (p *plane) profile() (wait func()) {
	var saving sync.WaitGroup
	if *profiled > 0 {
		cpu := fmt.Sprintf("profile?seconds=%.0f", profiled.Seconds())
		saving.Go(func() { p.provider.SaveProfile("provider", cpu) })
		saving.Go(func() { p.SaveProfile("kube-apiserver", cpu) })
	}
	return saving.Wait
}
