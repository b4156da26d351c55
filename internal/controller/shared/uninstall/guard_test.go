package uninstall

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// A cluster lists its objects one to a page.
type cluster struct {
	client.Reader

	// owners has, by kind, the apiVersion of each object's controller, or "" for none.
	owners map[string][]string
	err    error
}

func (c cluster) List(_ context.Context, list client.ObjectList, opts ...client.ListOption) error {
	page := list.(*metav1.PartialObjectMetadataList)
	owners := c.owners[strings.TrimSuffix(page.Kind, "List")]
	i, err := strconv.Atoi(cmp.Or(new(client.ListOptions).ApplyOptions(opts).Continue, "0"))
	if err != nil || len(owners) == 0 {
		return cmp.Or(err, c.err)
	}
	page.Items = make([]metav1.PartialObjectMetadata, 1)
	if owners[i] != "" {
		page.Items[0].OwnerReferences = []metav1.OwnerReference{{APIVersion: owners[i], Controller: new(true)}}
	}
	if i+1 < len(owners) {
		page.Continue = strconv.Itoa(i + 1)
	}
	return nil
}

func TestHandle(t *testing.T) {
	const (
		claim, xr     = "policy.neutron.crossplane.io/v1alpha1", "policy.neutron.m.crossplane.io/v1alpha1"
		claimXRD      = "compositeresourcedefinitions/xcloudnetworkpolicies.policy.neutron.crossplane.io"
		namespacedXRD = "compositeresourcedefinitions/cloudnetworkpolicies.policy.neutron.m.crossplane.io"
	)
	having := func(kind string, owners ...string) cluster {
		return cluster{owners: map[string][]string{kind: owners}}
	}
	cases := map[string]struct {
		cluster cluster
		deleted string
		// want is part of the refusal, if there is one.
		want string
	}{
		"ConfigurationUnused":      {cluster{}, "configurations/c", ""},
		"ConfigurationWithClaim":   {having("SecurityGroup", claim), "configurations/c", policiesLeft},
		"PolicyOnALaterPage":       {having("SecurityGroup", "", "other.example.org/v1", xr), "configurations/c", policiesLeft},
		"GroupsOfNoPolicy":         {having("SecurityGroup", "", "other.example.org/v1"), "configurations/c", ""},
		"DefinitionInUse":          {having("SecurityGroup", claim), claimXRD, policiesLeft},
		"OtherDefinitionInUse":     {having("SecurityGroup", claim), namespacedXRD, ""},
		"ProviderWithAnyResource":  {having("RBACPolicy", ""), "providers/p", "kubectl get rbacpolicy.neutron.m.crossplane.io -A"},
		"ProviderWithOnlyAConfig":  {having("ClusterProviderConfig", ""), "providers/p", "ClusterProviderConfig objects still exist"},
		"ProviderUnused":           {cluster{}, "providers/p", ""},
		"KindsNotActivated":        {cluster{err: &meta.NoKindMatchError{}}, "providers/p", ""},
		"ProviderWhenInDoubt":      {cluster{err: errors.New("boom")}, "providers/p", LabelAllowDeletion},
		"ConfigurationWhenInDoubt": {cluster{err: errors.New("boom")}, "configurations/c", LabelAllowDeletion},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			var req admission.Request
			req.Resource.Resource, req.Name, _ = strings.Cut(tc.deleted, "/")
			got := Guard{Kube: tc.cluster}.Handle(t.Context(), req)
			if got.Allowed != (tc.want == "") || !strings.Contains(got.Result.Message, tc.want) {
				t.Errorf("want the refusal %q, got allowed=%t and %q", tc.want, got.Allowed, got.Result.Message)
			}
		})
	}
}
