//go:build bench

package claims

import (
	"fmt"
	"os"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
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
	config  *rest.Config
	neutron *proxy.Proxy
	admin   *raw.Client
}

func newTeam(t *testing.T) *team {
	t.Helper()
	lab, err := tenant.Connect(t.Context(), "../../..")
	if err != nil {
		t.Fatalf("%v\nThis needs a lab with the packages installed: run `make bench-claims`.", err)
	}
	tm := &team{Tenant: lab.NewTenant(t), admin: lab.Admin}
	tm.config, err = clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	tm.Must(err)
	tm.config.QPS = -1
	tm.kube, err = client.NewWithWatch(tm.config, client.Options{})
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

// shops returns so many, each at revision 1.
func (t *team) shops(n int) []*unstructured.Unstructured {
	t.Helper()
	shops := make([]*unstructured.Unstructured, n)
	for i := range shops {
		shops[i] = t.shop(fmt.Sprint("shop", i), "1")
	}
	return shops
}

// removeAll deletes claims or policies, and waits until the journal has seen them go.
func (t *team) removeAll(j *journal, claims ...*unstructured.Unstructured) {
	t.Helper()
	seen, left := len(j.since(0)), map[string]bool{}
	for _, claim := range claims {
		left[claim.GetName()] = true
		t.Must(t.kube.Delete(t.Context(), claim, client.PropagationPolicy(metav1.DeletePropagationForeground)))
	}
	if len(left) > 0 {
		j.await(t, "the claims to go", seen, func(w write) bool {
			if w.deleted {
				delete(left, w.after.GetName())
			}
			return len(left) == 0
		})
	}
}

// awaitQuiet waits until the API server gets no write for two seconds.
func (t *team) awaitQuiet() {
	t.Helper()
	t.Eventually("the API server to be idle", func() error {
		if used := t.usageFor(2 * time.Second); used.writes > 0 {
			return fmt.Errorf("it got %.0f writes in two seconds", used.writes)
		}
		return nil
	})
}
