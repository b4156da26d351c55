//go:build upgrade

package upgrade

import (
	"errors"
	"fmt"
	"testing"

	pkgv1 "github.com/crossplane/crossplane/apis/v2/pkg/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/proxy"
	"github.com/provider-neutron/provider-neutron/cluster/lab/tenant"
)

// A site is a tenant that has some examples, and ports for them.
type site struct {
	*tenant.Tenant

	name string
	// prepared is set if no rule and no port may change.
	prepared bool
	lab      *tenant.Lab
	kube     client.Client
	neutron  *proxy.Proxy
	network  string
	subnets  map[string]string
	// policy is nil for the site of the managed resources.
	policy *unstructured.Unstructured
	// objects are those that the user applied.
	objects []*unstructured.Unstructured
	before  snapshot
}

func newSite(t *testing.T, lab *tenant.Lab, name string, prepared bool) *site {
	t.Helper()
	s := &site{Tenant: lab.NewTenant(t), name: name, prepared: prepared, lab: lab, kube: lab.Kube, subnets: map[string]string{}}
	var err error
	s.neutron, err = proxy.Start(s.Project.NetworkURL)
	s.Must(err)
	t.Cleanup(s.neutron.Close)
	s.StoreLogin(s.Project.Cloud.Via(raw.Endpoints{NetworkURL: s.neutron.URL}))
	network, err := s.Project.CreateNetwork(t.Context(), "net")
	s.Must(err)
	s.network = network.ID
	return s
}

// homeSubnet is that of a port whose tier names none.
const homeSubnet = "10.0.0.0/24"

// boot makes a port with the default group.
func (s *site) boot(cidr string, tags []neutron.Tag) raw.Port {
	s.Helper()
	if s.subnets[cidr] == "" {
		subnet, err := s.Project.CreateSubnetWith(s.Context(), raw.Subnet{NetworkID: s.network, CIDR: cidr, Resolvers: []string{"192.0.2.53"}})
		s.Must(err)
		s.subnets[cidr] = subnet.ID
	}
	port, err := s.Project.CreatePort(s.Context(), raw.Port{NetworkID: s.network, FixedIPs: []raw.PortAddress{{SubnetID: s.subnets[cidr]}}})
	s.Must(err)
	var names []string
	for _, tag := range tags {
		names = append(names, string(tag))
	}
	if len(names) > 0 {
		s.Must(s.Project.SetPortTags(s.Context(), port.ID, names...))
	}
	return port
}

// setUpPolicy gives each tier a port, which the user attaches if the policy does not.
func (s *site) setUpPolicy(policy *unstructured.Unstructured) {
	s.Helper()
	s.policy, s.objects = policy, []*unstructured.Unstructured{policy}
	byHand := map[string]string{}
	for _, tier := range specOf(s.T, policy).Tiers {
		cidr := homeSubnet
		if len(tier.Subnets) > 0 {
			cidr = string(tier.Subnets[0])
		}
		if tier.AttachTo != nil {
			s.boot(cidr, tier.AttachTo.PortTags)
		} else {
			byHand[string(tier.Name)] = s.boot(cidr, nil).ID
		}
	}
	for _, tier := range s.RollOut(policy).Tiers {
		if port, ok := byHand[tier.Name]; ok {
			_, err := s.Project.SetPortGroups(s.Context(), port, tier.GroupID)
			s.Must(err)
		}
	}
}

// setUpComposition has the shop composed by an example's Composition.
func (s *site) setUpComposition(composition *unstructured.Unstructured) {
	s.Helper()
	functions := &unstructured.UnstructuredList{}
	functions.SetGroupVersionKind(pkgv1.FunctionGroupVersionKind)
	s.Must(s.kube.List(s.Context(), functions))
	spec := composition.Object["spec"].(map[string]any)
	spec["pipeline"].([]any)[0].(map[string]any)["functionRef"] = map[string]any{"name": functions.Items[0].GetName()}
	s.Apply(composition)

	file, field := tenant.ShopClaim, []string{"spec", "compositionRef", "name"}
	if spec["compositeTypeRef"].(map[string]any)["kind"] == v1alpha1.Kind {
		file, field = "shop/xr.yaml", []string{"spec", "crossplane", "compositionRef", "name"}
	}
	policy := s.Policy(file)
	s.Must(unstructured.SetNestedField(policy.Object, composition.GetName(), field...))
	s.setUpPolicy(policy)
}

// setUpResources applies managed resources, and waits until they are as Ready as they can be.
func (s *site) setUpResources(resources []*unstructured.Unstructured) {
	s.Helper()
	s.Must(s.Project.Grant(s.Context(), "manager")) // For the log.
	s.boot(homeSubnet, []neutron.Tag{"shop-web"})
	for _, o := range resources {
		if o.GetKind() == neutron.RBACPolicyKind {
			s.Must(unstructured.SetNestedField(o.Object, s.lab.Admin.ProjectID, "spec", "forProvider", "targetProjectID"))
		}
	}
	s.objects = resources
	s.Apply(resources...)
	s.Eventually("the managed resources", func() error {
		var errs []error
		for _, o := range s.stored() {
			// A lab resolves no names.
			if c := conditionsOf(o); c["Ready"] != "True" && (c["Synced"] == "" || !hasNames(o)) {
				errs = append(errs, fmt.Errorf("%s %s has the status %v", o.GetKind(), o.GetName(), o.Object["status"]))
			}
		}
		return errors.Join(errs...)
	})
}
