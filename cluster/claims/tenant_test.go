//go:build bench

package claims

import (
	"net/url"
	"os"
	"testing"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/internal/lab/proxy"
)

// configName is what the examples call the Secret, the ProviderConfig and the cloud.
const configName = "openstack"

// A tenant is a namespace, and a project that the provider reaches through a proxy.
// Both stay until the lab stops.
type tenant struct {
	*testing.T

	kube    client.WithWatch
	project *raw.Project
	neutron *proxy.Proxy
}

func newTenant(t *testing.T) *tenant {
	t.Helper()
	if os.Getenv("LAB_NAME") == "" {
		t.Fatal("this needs a lab with the packages installed: run `make bench-claims`")
	}
	log.SetLogger(logr.Discard())
	tn := &tenant{T: t}
	config, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	tn.must(err)
	config.QPS = -1
	tn.kube, err = client.NewWithWatch(config, client.Options{})
	tn.must(err)
	admin, err := raw.LoginFromEnv(t.Context(), "admin")
	tn.must(err)
	tn.project, err = admin.NewProject(t.Context())
	tn.must(err)
	tn.must(admin.LiftQuota(t.Context(), tn.project.ProjectID))
	tn.neutron, err = proxy.Start(tn.project.NetworkURL)
	tn.must(err)
	t.Cleanup(tn.neutron.Close)

	tn.must(tn.kube.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: tn.project.Name}}))
	secret := tn.example("provider/secret.yaml")
	tn.set(secret, string(tn.project.Cloud.Via(raw.Endpoints{NetworkURL: tn.neutron.URL}).YAML(configName)), "stringData", "clouds.yaml")
	tn.apply(secret)
	tn.apply(tn.example("provider/providerconfig.yaml"))
	return tn
}

func (t *tenant) must(err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// example reads an object of examples/ into the tenant's namespace.
func (t *tenant) example(path string) *unstructured.Unstructured {
	t.Helper()
	content, err := os.ReadFile("../../examples/" + path)
	t.must(err)
	o := &unstructured.Unstructured{}
	t.must(yaml.Unmarshal(content, o))
	o.SetNamespace(t.project.Name)
	return o
}

// shop returns the example claim under a name, for the tenant's project.
func (t *tenant) shop(name, revision string) *unstructured.Unstructured {
	t.Helper()
	claim := t.example("shop/claim.yaml")
	claim.SetName(name)
	claim.SetAnnotations(map[string]string{v1alpha1.AnnotationRevision: revision})
	t.set(claim, neutron.ProviderConfigKind, "spec", "providerConfigRef", "kind")
	t.set(claim, configName, "spec", "providerConfigRef", "name")
	return claim
}

func (t *tenant) set(o *unstructured.Unstructured, value string, path ...string) {
	t.Helper()
	t.must(unstructured.SetNestedField(o.Object, value, path...))
}

func (t *tenant) apply(o *unstructured.Unstructured) {
	t.Helper()
	t.must(t.kube.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(o.DeepCopy()), client.FieldOwner("bench")))
}

// rules returns the rules that Neutron has for the named groups, or else for all, by name.
func (t *tenant) rules(names ...string) map[string][]raw.Rule {
	t.Helper()
	groups, err := t.project.ListGroups(t.Context(), url.Values{"project_id": {t.project.ProjectID}, "name": names})
	t.must(err)
	rules := map[string][]raw.Rule{}
	for _, g := range groups {
		rules[g.Name] = append(rules[g.Name], g.Rules...)
	}
	return rules
}
