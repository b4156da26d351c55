// Package uninstall refuses the deletion of the packages while they are in use.
//
// Kubernetes would pass a configuration's deletion on to its XRDs, and Crossplane
// theirs to every policy, and so to every security group. A Usage would stop that,
// but no package may hold one. A provider may hold a webhook: package/provider has it.
package uninstall

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	policy "github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
)

// LabelAllowDeletion keeps an object's deletion from reaching the Guard, if it is "true".
const LabelAllowDeletion = neutron.Group + "/allow-deletion"

const pageSize = 200

// The messages name no object, since any pod can call a webhook.
const (
	policiesLeft = "network policies still have security groups, which this would delete from OpenStack. " +
		"Delete the policies first, and wait until their groups are gone: " +
		"kubectl get cloudnetworkpolicyclaims,cloudnetworkpolicies,securitygroups." + neutron.Group + " -A"
	resourcesLeft = "%s objects still exist, and without their provider they can be neither kept nor deleted. " +
		"Delete them first: kubectl get %s.%s -A"
)

// A Guard judges the deletion of the project's Provider, its Configuration and its XRDs.
// The webhook's configuration sees to it that it is asked about no others.
type Guard struct {
	// Kube should have no cache, which could lack a policy that was just made.
	Kube client.Reader
}

// Handle refuses a deletion that would take something in use with it, or might.
func (g Guard) Handle(ctx context.Context, req admission.Request) admission.Response {
	var objection string
	var err error
	switch req.Resource.Resource {
	case "providers":
		objection, err = g.resources(ctx)
	case "configurations":
		objection, err = g.policies(ctx, policy.Group, policy.LegacyGroup)
	case "compositeresourcedefinitions":
		_, group, _ := strings.Cut(req.Name, ".")
		objection, err = g.policies(ctx, group)
	}
	if err != nil {
		return admission.Errored(http.StatusInternalServerError,
			fmt.Errorf("cannot tell whether this is in use (the label %s=true skips the check): %w", LabelAllowDeletion, err))
	}
	if objection != "" {
		return admission.Denied(objection)
	}
	return admission.Allowed("")
}

// policies objects if a policy of one of the API groups has a SecurityGroup. The
// provider may not read policies, and one with no group has nothing to lose.
func (g Guard) policies(ctx context.Context, groups ...string) (string, error) {
	found, err := g.exists(ctx, neutron.SecurityGroupKind, func(o metav1.PartialObjectMetadata) bool {
		owner := metav1.GetControllerOf(&o)
		return owner != nil && slices.Contains(groups, schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).Group)
	})
	if !found {
		return "", err
	}
	return policiesLeft, nil
}

// resources objects if there is any managed resource or config. Each has a finalizer
// that only the provider removes.
func (g Guard) resources(ctx context.Context) (string, error) {
	for _, kind := range slices.Concat(index.ManagedKinds(), index.ConfigKinds()) {
		found, err := g.exists(ctx, kind, func(metav1.PartialObjectMetadata) bool { return true })
		if err != nil {
			return "", err
		}
		if found {
			return fmt.Sprintf(resourcesLeft, kind, strings.ToLower(kind), neutron.Group), nil
		}
	}
	return "", nil
}

func (g Guard) exists(ctx context.Context, kind string, match func(metav1.PartialObjectMetadata) bool) (bool, error) {
	for next := ""; ; {
		page := &metav1.PartialObjectMetadataList{}
		page.SetGroupVersionKind(neutron.GroupVersion.WithKind(kind + "List"))
		err := g.Kube.List(ctx, page, client.Limit(pageSize), client.Continue(next))
		if meta.IsNoMatchError(err) { // The kind was never activated.
			return false, nil
		}
		if err != nil {
			return false, err
		}
		if slices.ContainsFunc(page.Items, match) {
			return true, nil
		}
		if next = page.Continue; next == "" {
			return false, nil
		}
	}
}
