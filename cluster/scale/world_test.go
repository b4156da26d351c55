//go:build scale

package scale

import (
	"fmt"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/internal/lab/proc"
	"github.com/provider-neutron/provider-neutron/internal/lab/rig"
	"github.com/provider-neutron/provider-neutron/internal/lab/sim"
)

// A world is an API server, a simulated cloud, and replicas of the provider.
type world struct {
	t         *testing.T
	kube      client.Client
	apiServer *discovery.DiscoveryClient
	etcd      *url.URL

	cloud *meter
	admin *raw.Client

	procs               *proc.Group
	program, kubeconfig string
}

// A tenant is a namespace with a project and a login of its own.
type tenant struct {
	namespace string
	project   *raw.Project
}

func newWorld(t *testing.T, program string) *world {
	t.Helper()
	w := &world{t: t, program: program, kubeconfig: filepath.Join(t.TempDir(), "kubeconfig")}
	// These reach only etcd and the API server, which compete with the provider for
	// the processor. Between two compactions, 10,000 new groups fill the usual 2 GiB.
	t.Setenv("GOGC", "300")
	t.Setenv("ETCD_QUOTA_BACKEND_BYTES", fmt.Sprint(8<<30))
	env, err := rig.StartAPIServer("KUBEBUILDER_ASSETS")
	w.must(err)
	w.etcd = env.ControlPlane.Etcd.URL
	env.ControlPlane.APIServer.StopTimeout = time.Minute
	t.Cleanup(func() { w.must(env.Stop()) })
	w.must(os.WriteFile(w.kubeconfig, env.KubeConfig, 0o600))
	w.kube, err = client.New(env.Config, client.Options{})
	w.must(err)
	w.apiServer, err = discovery.NewDiscoveryClientForConfig(env.Config)
	w.must(err)

	cloud := sim.New()
	w.cloud = &meter{next: cloud, read: map[string]bool{}}
	server := httptest.NewServer(w.cloud)
	t.Cleanup(server.Close)
	w.admin, err = raw.Login(t.Context(), cloud.CloudsYAML(server.URL), "admin")
	w.must(err)

	w.procs = proc.NewGroup(t.ArtifactDir())
	t.Cleanup(w.procs.Stop)
	return w
}

func (w *world) newTenant(namespace string) tenant {
	ctx := w.t.Context()
	project, err := w.admin.NewProject(ctx)
	w.must(err)
	w.must(w.kube.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}))
	w.must(w.kube.Create(ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "openstack"},
		Data:       map[string][]byte{"clouds.yaml": project.CloudsYAML(raw.Endpoints{})},
	}))
	w.must(w.kube.Create(ctx, manifest(v1alpha1.ProviderConfigKind, namespace, "default",
		object{"credentials": object{"secretRef": object{"name": "openstack", "key": "clouds.yaml"}}})))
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
