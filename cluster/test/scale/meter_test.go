//go:build scale

package scale

import (
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/cluster/lab/sim"
	"github.com/provider-neutron/provider-neutron/cluster/lab/standalone"
)

// A meter counts the provider's requests to Neutron. A proxy would keep each body,
// and cost as much processor time as the cloud.
type meter struct {
	next http.Handler

	mu    sync.Mutex
	tally tally
	read  map[string]bool
}

// A tally is what the provider has asked of Neutron since the meter's last reset.
type tally struct {
	reads, writes int
	// groups is how many different ones were read by id.
	groups int
	// wholeLists are lists of resources that named no id, name, description or tag.
	wholeLists int
	// largest is the size of the largest answer.
	largest int
}

type sizingWriter struct {
	http.ResponseWriter

	size int
}

func (w *sizingWriter) Write(b []byte) (int, error) {
	w.size += len(b)
	return w.ResponseWriter.Write(b)
}

func (m *meter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	answer := &sizingWriter{ResponseWriter: w}
	m.next.ServeHTTP(answer, r)
	if !strings.HasPrefix(r.UserAgent(), "provider-neutron/") || !strings.HasPrefix(r.URL.Path, sim.NetworkPath) {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.tally.largest = max(m.tally.largest, answer.size)
	if r.Method != http.MethodGet {
		m.tally.writes++
		return
	}
	m.tally.reads++
	query := r.URL.Query()
	ids := query["id"]
	if dir, last := path.Split(r.URL.Path); strings.HasSuffix(dir, "/security-groups/") {
		ids = []string{last}
	} else if last != "extensions" && !slices.ContainsFunc([]string{"id", "name", "description", "tags"}, query.Has) {
		m.tally.wholeLists++
	}
	for _, id := range ids {
		m.read[id] = true
	}
	m.tally.groups = len(m.read)
}

func (m *meter) reset() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.tally, m.read = tally{}, map[string]bool{}
}

func (m *meter) count() tally {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.tally
}

const cpuMetric = "process_cpu_seconds_total"

// cpuSeconds is a replica's processor time since its start.
func cpuSeconds(r *standalone.Replica) float64 { return r.Metrics().Sum(cpuMetric) }

// verified checks that a new leader has read so many groups, and that as many of
// its passes have ended well, and so have set the time of a poll.
func (w *world) verified(leader *standalone.Replica, groups int) func() error {
	controller := managed.ControllerName(v1alpha1.GroupVersion.WithKind(v1alpha1.SecurityGroupKind).GroupKind().String())
	return func() error {
		if read := w.cloud.count().groups; read < groups {
			return fmt.Errorf("%d groups of %d have been read", read, groups)
		}
		if passes := int(leader.Metrics().Sum("controller_runtime_reconcile_total", "controller="+controller, "result=requeue_after")); passes < groups {
			return fmt.Errorf("%d passes of %d have ended", passes, groups)
		}
		return nil
	}
}

// kubeUsage is what the API server has done since it started.
type kubeUsage struct {
	// writes are requests about the provider's kinds and Secrets, even if they changed nothing.
	writes, events int
	cpu            float64
}

func (w *world) kubeUsage() kubeUsage {
	m, err := w.APIServer.Metrics(w.t.Context())
	w.must(err)
	writes := func(label string) (n int) {
		for _, verb := range []string{"POST", "PUT", "PATCH", "APPLY", "DELETE"} {
			n += int(m.Sum("apiserver_request_total", label, "verb="+verb))
		}
		return n
	}
	return kubeUsage{writes("group="+v1alpha1.Group) + writes("resource=secrets"), writes("resource=events"), m.Sum(cpuMetric)}
}

func (u kubeUsage) since(before kubeUsage) kubeUsage {
	return kubeUsage{u.writes - before.writes, u.events - before.events, u.cpu - before.cpu}
}
