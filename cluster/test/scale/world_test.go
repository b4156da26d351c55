//go:build scale

package scale

import (
	"fmt"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/sim"
	"github.com/provider-neutron/provider-neutron/cluster/lab/standalone"
)

// A world is a cluster and a simulated cloud.
type world struct {
	*standalone.Cluster

	t     *testing.T
	cloud *meter
	admin *raw.Client
}

// A tenant is a namespace with a project and a login of its own.
type tenant struct {
	namespace string
	project   *raw.Project
}

func newWorld(t *testing.T, program string) *world {
	t.Helper()
	cloud := sim.New()
	w := &world{t: t, cloud: &meter{next: cloud, read: map[string]bool{}}}
	server := httptest.NewServer(w.cloud)
	t.Cleanup(server.Close)
	var err error
	w.admin, err = raw.Login(t.Context(), cloud.CloudsYAML(server.URL), "admin")
	w.must(err)

	// These reach only etcd and the API server, which compete with the provider for
	// the processor. Between two compactions, 10,000 new groups fill the usual 2 GiB.
	t.Setenv("GOGC", "300")
	t.Setenv("ETCD_QUOTA_BACKEND_BYTES", fmt.Sprint(8<<30))
	w.Cluster = standalone.NewCluster(t, program)
	return w
}

func (w *world) newTenant(namespace string) tenant {
	project, err := w.admin.NewProject(w.t.Context())
	w.must(err)
	w.AddLogin(namespace, project.CloudsYAML(raw.Endpoints{}))
	return tenant{namespace, project}
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

// await checks at an interval, which is the precision of whatever it times.
func (w *world) await(interval time.Duration, check func() error) {
	w.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(interval) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			w.t.Fatalf("gave up waiting: %v", err)
		}
	}
}

// within reports a time, and fails if it is over its target.
func (w *world) within(what string, took, target time.Duration) {
	w.t.Helper()
	if w.t.Logf("%s: %.1f s", what, took.Seconds()); took > target {
		w.t.Errorf("%s: want at most %v", what, target)
	}
}
