//go:build bench

package claims

import (
	"os"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/proxy"
	"github.com/provider-neutron/provider-neutron/cluster/lab/tenant"
)

// A team is a tenant whose project the provider reaches through a proxy.
type team struct {
	*tenant.Tenant

	// kube has no timeout, which would cut a watch.
	kube    client.WithWatch
	neutron *proxy.Proxy
}

func newTeam(t *testing.T) *team {
	t.Helper()
	lab, err := tenant.Connect(t.Context(), "../../..")
	if err != nil {
		t.Fatalf("%v\nThis needs a lab with the packages installed: run `make bench-claims`.", err)
	}
	tm := &team{Tenant: lab.NewTenant(t)}
	config, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	tm.Must(err)
	config.QPS = -1
	tm.kube, err = client.NewWithWatch(config, client.Options{})
	tm.Must(err)
	tm.neutron, err = proxy.Start(tm.Project.NetworkURL)
	tm.Must(err)
	t.Cleanup(tm.neutron.Close)
	tm.StoreLogin(tm.Project.Cloud.Via(raw.Endpoints{NetworkURL: tm.neutron.URL}))
	return tm
}

// shop returns the example claim under a name, for the team's project.
func (t *team) shop(name, revision string) *unstructured.Unstructured {
	t.Helper()
	claim := t.Policy(tenant.ShopClaim)
	claim.SetName(name)
	claim.SetAnnotations(map[string]string{v1alpha1.AnnotationRevision: revision})
	return claim
}
