//go:build e2e

package e2e

import (
	"context"
	"errors"
	"slices"
	"testing"

	kerrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/cluster/lab/tenant"
)

func TestTenantRBAC(t *testing.T) {
	tn := newUser(t)
	tn.StoreLogin(tn.Project.Cloud)
	rbac := tn.Example("platform/tenant-rbac.yaml")
	role := rbac[0]
	role.SetNamespace("")
	t.Cleanup(func() { tn.Must(client.IgnoreNotFound(shared.Kube.Delete(context.WithoutCancel(t.Context()), role))) })
	tn.Apply(rbac...)

	ctx, team := t.Context(), tn.connect(rest.ImpersonationConfig{UserName: "developer", Groups: []string{"team-shop"}})
	list := func(kind schema.GroupVersionKind, namespace string) ([]unstructured.Unstructured, error) {
		l := &unstructured.UnstructuredList{}
		l.SetGroupVersionKind(kind)
		err := team.List(ctx, l, client.InNamespace(namespace))
		return l.Items, err
	}
	forbidden := func(what string, err error) {
		t.Helper()
		if !kerrors.IsForbidden(err) {
			t.Errorf("%s: want it forbidden, got %v", what, err)
		}
	}
	label := client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"labels": {"edited": "yes"}}}`))

	claim, xr := tn.PolicyOf(`tiers: [{name: web}]`), tn.Policy(shopXR)
	tn.Eventually("the role to be in force", func() error { return team.Create(ctx, claim.DeepCopy()) })
	tn.Must(errors.Join(team.Create(ctx, xr.DeepCopy(), client.DryRunAll), team.Patch(ctx, claim.DeepCopy(), label)))
	tn.Await(claim, "Ready", tenant.Status.Ready)

	secret := tn.Example("provider/secret.yaml")[0]
	for _, o := range slices.Concat(tn.resources(), tn.Example("provider/portattachment.yaml"), tn.Example("provider/addressgroup.yaml"),
		tn.Example("provider/rbacpolicy.yaml"), tn.Example("provider/securitygrouplog.yaml"), tn.Example("provider/providerconfig.yaml")) {
		_, err := list(o.GroupVersionKind(), tn.Namespace)
		tn.Must(err)
		forbidden("creating a "+o.GetKind(), team.Create(ctx, o, client.DryRunAll))
	}
	_, err := list(schema.GroupVersionKind{Version: "v1", Kind: "Event"}, tn.Namespace)
	tn.Must(err)
	composed, err := list(neutron.GroupVersion.WithKind(neutron.SecurityGroupKind), tn.Namespace)
	if err != nil || len(composed) != 1 {
		t.Fatalf("want the team to see its one group, got %d: %v", len(composed), err)
	}
	forbidden("editing the composed group", team.Patch(ctx, &composed[0], label, client.DryRunAll))
	forbidden("deleting the composed group", team.Delete(ctx, &composed[0], client.DryRunAll))
	forbidden("reading the login", team.Get(ctx, client.ObjectKeyFromObject(secret), secret))
	forbidden("writing the claim's status", team.Status().Patch(ctx, claim.DeepCopy(), label))
	_, err = list(claim.GroupVersionKind().GroupVersion().WithKind(v1alpha1.LegacyKind), "")
	forbidden("listing everyone's composites", err)
	_, err = list(neutron.GroupVersion.WithKind(neutron.SecurityGroupKind), "default")
	forbidden("listing another namespace's groups", err)
	xr.SetNamespace("default")
	forbidden("writing a policy in another namespace", team.Create(ctx, xr, client.DryRunAll))

	tn.Must(team.Delete(ctx, claim.DeepCopy()))
	tn.Eventually("the claim to go", func() error {
		if err := team.Get(ctx, client.ObjectKeyFromObject(claim), claim.DeepCopy()); !kerrors.IsNotFound(err) {
			return errors.Join(errors.New("it is still there"), err)
		}
		return nil
	})
	tn.WantRules(nil)
}
