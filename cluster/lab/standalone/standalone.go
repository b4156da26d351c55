// Package standalone runs the provider's real program against an API server of its
// own, with no Crossplane. Unlike in a rig, a kill is then real and the memory is
// the provider's alone, which is what benchmarks and the soak test need.
package standalone

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/cluster/lab/proc"
	"github.com/provider-neutron/provider-neutron/cluster/lab/rig"
	"github.com/provider-neutron/provider-neutron/cluster/lab/scrape"
)

// ConfigName names the ProviderConfig of each namespace.
const ConfigName = "default"

// Build makes the provider's program, stripped as in its package, and returns its path.
func Build(t *testing.T) string {
	t.Helper()
	const source = "github.com/provider-neutron/provider-neutron/cmd/provider"
	program := filepath.Join(t.TempDir(), "provider")
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-ldflags", "-s -w", "-o", program, source).CombinedOutput(); err != nil {
		t.Fatalf("cannot build the provider: %v\n%s", err, out)
	}
	return program
}

// A Cluster is an API server and replicas of the provider, which end with the test.
// Its methods end the test on failure. Logs and profiles are the test's artifacts.
type Cluster struct {
	Kube client.WithWatch
	// APIServer is for its metrics and profiles.
	APIServer scrape.Server
	EtcdURL   string

	t                   *testing.T
	procs               *proc.Group
	program, kubeconfig string
}

// NewCluster starts the API server. Start the cloud first, so that it stops last.
func NewCluster(t *testing.T, program string) *Cluster {
	t.Helper()
	log.SetLogger(logr.Discard())
	c := &Cluster{t: t, procs: proc.NewGroup(t.ArtifactDir()), program: program, kubeconfig: filepath.Join(t.TempDir(), "kubeconfig")}
	server, err := rig.StartAPIServer("KUBEBUILDER_ASSETS")
	c.must(err)
	t.Cleanup(func() {
		c.procs.Stop()
		c.must(server.Stop())
	})
	c.must(os.WriteFile(c.kubeconfig, server.KubeConfig, 0o600))
	c.Kube, err = client.NewWithWatch(server.Config, client.Options{})
	c.must(err)
	c.APIServer.URL, c.EtcdURL = server.Config.Host, server.ControlPlane.Etcd.URL.String()
	c.APIServer.Client, err = rest.HTTPClientFor(server.Config)
	c.must(err)
	return c
}

// AddLogin makes a namespace if need be, and gives it a ProviderConfig for a cloud.
func (c *Cluster) AddLogin(namespace string, cloudsYAML []byte) {
	c.t.Helper()
	const secret, key = "openstack", "clouds.yaml"
	ctx := c.t.Context()
	c.must(client.IgnoreAlreadyExists(c.Kube.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}})))
	c.must(c.Kube.Create(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: secret}, Data: map[string][]byte{key: cloudsYAML}}))
	c.must(c.Kube.Create(ctx, manifest(v1alpha1.ProviderConfigKind, namespace, ConfigName,
		Object{"credentials": Object{"secretRef": Object{"name": secret, "key": key}}})))
}

func (c *Cluster) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

// An Object is a piece of a manifest.
type Object = map[string]any

// Resource returns a managed resource that uses its namespace's login.
func Resource(kind, namespace, name string, forProvider Object) *unstructured.Unstructured {
	return manifest(kind, namespace, name, Object{
		"forProvider": forProvider, "providerConfigRef": Object{"kind": v1alpha1.ProviderConfigKind, "name": ConfigName},
	})
}

func manifest(kind, namespace, name string, spec Object) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: Object{
		"apiVersion": v1alpha1.GroupVersion.String(), "kind": kind, "metadata": Object{"namespace": namespace, "name": name}, "spec": spec,
	}}
}
