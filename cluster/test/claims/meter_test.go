//go:build bench

package claims

import (
	"fmt"
	"slices"
	"time"

	pkgv1beta1 "github.com/crossplane/crossplane/apis/v2/pkg/v1beta1"
	"github.com/prometheus/procfs"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"

	"github.com/provider-neutron/provider-neutron/cluster/lab"
	"github.com/provider-neutron/provider-neutron/cluster/lab/node"
	"github.com/provider-neutron/provider-neutron/cluster/lab/scrape"
)

// A usage is what the lab has done since it started, or in some time.
type usage struct {
	// writes are requests to the API server, whether or not they changed anything. They
	// include events, and leave out leases.
	writes, events float64
	runs           float64
	// The rest are seconds of processor time.
	apiServer, provider, function float64
}

func (t *team) usage() usage {
	t.Helper()
	kube, err := rest.HTTPClientFor(t.config)
	t.Must(err)
	api, err := scrape.Server{URL: t.config.Host, Client: kube}.Metrics(t.Context())
	t.Must(err)
	writes := func(labels ...string) (n float64) {
		for _, verb := range []string{"POST", "PUT", "PATCH", "APPLY", "DELETE"} {
			n += api.Sum("apiserver_request_total", append(labels, "verb="+verb)...)
		}
		return n
	}
	function, err := scrape.Get(t.Context(), t.pod("function").Addresses["metrics"])
	t.Must(err)
	return usage{
		writes: writes() - writes("resource=leases"), events: writes("resource=events"), runs: function.Sum("function_network_policy_runs_total"),
		apiServer: api.Sum("process_cpu_seconds_total"), provider: t.cpu("provider"), function: t.cpu("function"),
	}
}

// since returns what was used after an earlier reading, for each of n.
func (u usage) since(before usage, n int) usage {
	each := func(now, then float64) float64 { return (now - then) / float64(n) }
	return usage{
		each(u.writes, before.writes), each(u.events, before.events), each(u.runs, before.runs),
		each(u.apiServer, before.apiServer), each(u.provider, before.provider), each(u.function, before.function),
	}
}

func (u usage) String() string {
	return fmt.Sprintf("%.1f write requests (%.1f events), %.1f function runs; CPU seconds: API server %.2f, provider %.2f, function %.2f",
		u.writes, u.events, u.runs, u.apiServer, u.provider, u.function)
}

// usageFor returns what the lab uses in the time to come.
func (t *team) usageFor(d time.Duration) usage {
	t.Helper()
	before := t.usage()
	time.Sleep(d)
	return t.usage().since(before, 1)
}

func (t *team) pod(role string) node.Record {
	t.Helper()
	l, err := lab.Current()
	t.Must(err)
	pods, err := l.Pods()
	t.Must(err)
	i := slices.IndexFunc(pods, func(p node.Record) bool { return p.Role == role })
	if i < 0 {
		t.Fatalf("the lab runs no %s", role)
	}
	return pods[i]
}

// cpu asks the kernel, since a pod of the lab has no /proc for its own metrics.
func (t *team) cpu(role string) float64 {
	t.Helper()
	p, err := procfs.NewProc(t.pod(role).PID)
	t.Must(err)
	stat, err := p.Stat()
	t.Must(err)
	return stat.CPUTime()
}

// checkMemory prints the most that the provider and the function have held, which must be within the example's limits.
func (t *team) checkMemory() {
	t.Helper()
	configs := t.Example("platform/runtime.yaml")
	for i, role := range []string{"provider", "function"} {
		var config pkgv1beta1.DeploymentRuntimeConfig
		t.Must(runtime.DefaultUnstructuredConverter.FromUnstructured(configs[i].Object, &config))
		limit := config.Spec.DeploymentTemplate.Spec.Template.Spec.Containers[0].Resources.Limits.Memory()
		memory, err := scrape.MemoryOf(t.pod(role).PID)
		t.Must(err)
		if fmt.Printf("The %s: at most %.0f MB resident, of %s\n", role, memory.PeakMB, limit); memory.PeakMB*1e6 > limit.AsApproximateFloat64() {
			t.Errorf("the %s would have been killed", role)
		}
	}
}

// target prints a figure against the most that it should be.
func target(what string, got, most float64) {
	verdict := "met"
	if got > most {
		verdict = "MISSED"
	}
	fmt.Printf("%s: %.4g, against a target of %g: %s\n", what, got, most, verdict)
}
