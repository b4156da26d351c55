package tenant

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
)

// Patience bounds each wait, and is spent only on failure. It outlasts the five
// minutes for which Crossplane's circuit breaker may drop a composite's events.
const Patience = 8 * time.Minute

// ConfigName names a tenant's Secret, its ProviderConfig and the cloud in them.
const ConfigName = "openstack"

// ShopClaim is the shop's claim, as Example and Policy take it.
const ShopClaim = "shop/claim.yaml"

// A Tenant is a namespace and a Neutron project that one test has to itself. Its
// methods end the test when they fail.
type Tenant struct {
	*testing.T

	Namespace string
	Project   *raw.Project
	// ExtraPatience lengthens each wait of Eventually, for work that takes Neutron minutes.
	ExtraPatience time.Duration

	lab *Lab
}

// NewTenant returns a tenant with the example's ProviderConfig, but no Secret yet.
func (l *Lab) NewTenant(t *testing.T) *Tenant {
	t.Helper()
	project, err := l.Admin.NewProject(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := deleteProject(context.WithoutCancel(t.Context()), project); err != nil {
			t.Error(err)
		}
	})
	return l.newNamespace(t, project.Name, project)
}

// Neighbour returns a tenant with another namespace and the same project, and no Secret yet.
func (t *Tenant) Neighbour() *Tenant {
	t.Helper()
	return t.lab.newNamespace(t.T, t.Namespace+"-2", t.Project)
}

func (l *Lab) newNamespace(t *testing.T, name string, project *raw.Project) *Tenant {
	t.Helper()
	ns := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
	t.Cleanup(func() {
		if err := l.abandon(context.WithoutCancel(t.Context()), ns); err != nil {
			t.Error(err)
		}
	})
	if err := l.Kube.Create(t.Context(), ns); err != nil {
		t.Fatal(err)
	}
	tn := &Tenant{T: t, Namespace: ns.Name, Project: project, lab: l}
	tn.Apply(tn.Example("provider/providerconfig.yaml")...)
	return tn
}

// abandon deletes a tenant's namespace with no work in its cloud, which is deleted whole. A
// namespace that waits for its objects keeps the API server busy while other tests need it.
func (l *Lab) abandon(ctx context.Context, ns *corev1.Namespace) error {
	pause := l.patchManaged(ctx, ns.Name, `{"metadata":{"annotations":{"crossplane.io/paused":"true"}}}`)
	return errors.Join(pause, client.IgnoreNotFound(l.Kube.Delete(ctx, ns)), l.patchManaged(ctx, ns.Name, `{"metadata":{"finalizers":null}}`))
}

func (l *Lab) patchManaged(ctx context.Context, namespace, patch string) error {
	var errs []error
	for _, kind := range []string{neutron.SecurityGroupKind, neutron.SecurityGroupRuleKind, neutron.PortAttachmentKind, neutron.RBACPolicyKind} {
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(neutron.GroupVersion.WithKind(kind + "List"))
		errs = append(errs, l.Kube.List(ctx, list, client.InNamespace(namespace)))
		for _, o := range list.Items {
			errs = append(errs, client.IgnoreNotFound(l.Kube.Patch(ctx, &o, client.RawPatch(types.MergePatchType, []byte(patch)))))
		}
	}
	return errors.Join(errs...)
}

// deleteProject tries twice, since a pass that was under way may still write to the project.
func deleteProject(ctx context.Context, p *raw.Project) error {
	if p.Delete(ctx) == nil {
		return nil
	}
	return p.Delete(ctx)
}

// StoreLogin applies the example's Secret, with a login to the lab in it.
func (t *Tenant) StoreLogin(cloud raw.Cloud) {
	t.Helper()
	secret := t.Example("provider/secret.yaml")[0]
	secret.Object["stringData"] = map[string]any{"clouds.yaml": string(cloud.YAML(ConfigName))}
	t.Apply(secret)
}

// Example reads a file of examples/ into the tenant's namespace, after making
// each replacement, given as pairs of old and new text.
func (t *Tenant) Example(path string, replacements ...string) []*unstructured.Unstructured {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(t.lab.root, "examples", path))
	if err != nil {
		t.Fatal(err)
	}
	text := string(content)
	for pair := range slices.Chunk(replacements, 2) {
		if strings.Count(text, pair[0]) != 1 {
			t.Fatalf("%s does not have %q exactly once", path, pair[0])
		}
		text = strings.Replace(text, pair[0], pair[1], 1)
	}

	var objects []*unstructured.Unstructured
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(text)); ; {
		o := &unstructured.Unstructured{}
		err := decoder.Decode(o)
		if errors.Is(err, io.EOF) {
			return objects
		}
		if err != nil {
			t.Fatalf("cannot read %s: %v", path, err)
		}
		o.SetNamespace(t.Namespace)
		objects = append(objects, o)
	}
}

// Policy is like Example, for a policy, and points it at the tenant's project.
func (t *Tenant) Policy(path string, replacements ...string) *unstructured.Unstructured {
	t.Helper()
	config := fmt.Sprintf("\nspec:\n  providerConfigRef: {kind: %s, name: %s}\n", neutron.ProviderConfigKind, ConfigName)
	return t.Example(path, append(replacements, "\nspec:\n", config)...)[0]
}

// PolicyOf returns the shop's claim with another spec, given as YAML.
func (t *Tenant) PolicyOf(spec string) *unstructured.Unstructured {
	t.Helper()
	claim := t.Policy(ShopClaim)
	fields := map[string]any{"providerConfigRef": claim.Object["spec"].(map[string]any)["providerConfigRef"]}
	t.Must(yaml.Unmarshal([]byte(spec), &fields))
	claim.Object["spec"] = fields
	return claim
}

// Apply applies objects, and does not wait.
func (t *Tenant) Apply(objects ...*unstructured.Unstructured) {
	t.Helper()
	for _, o := range objects {
		if err := t.lab.Kube.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(o.DeepCopy()), client.FieldOwner("e2e"), client.ForceOwnership); err != nil {
			t.Fatalf("cannot apply %s %s: %v", o.GetKind(), o.GetName(), err)
		}
	}
}

// Remove deletes objects, and waits until they and all that a policy composes are gone.
func (t *Tenant) Remove(objects ...*unstructured.Unstructured) {
	t.Helper()
	for _, o := range objects {
		if err := t.lab.Kube.Delete(t.Context(), o.DeepCopy()); err != nil {
			t.Fatal(err)
		}
	}
	t.Eventually("deletion", func() error {
		for _, o := range objects {
			if err := t.lab.Kube.Get(t.Context(), client.ObjectKeyFromObject(o), o.DeepCopy()); !kerrors.IsNotFound(err) {
				return errors.Join(fmt.Errorf("%s %s is still there", o.GetKind(), o.GetName()), err)
			}
		}
		if left := t.SecurityGroups(); len(left) > 0 {
			return fmt.Errorf("SecurityGroup %s is still there: %+v", left[0].Name, left[0].Status.Conditions)
		}
		for _, kind := range []string{neutron.PortAttachmentKind, neutron.SecurityGroupLogKind} {
			left := &unstructured.UnstructuredList{}
			left.SetGroupVersionKind(neutron.GroupVersion.WithKind(kind + "List"))
			t.Must(t.lab.Kube.List(t.Context(), left, client.InNamespace(t.Namespace)))
			if len(left.Items) > 0 {
				return fmt.Errorf("%s %s is still there: %v", kind, left.Items[0].GetName(), left.Items[0].Object["status"])
			}
		}
		return nil
	})
	t.WantRules(nil)
}

// SecurityGroups returns the namespace's SecurityGroup objects.
func (t *Tenant) SecurityGroups() []neutron.SecurityGroup {
	t.Helper()
	var list neutron.SecurityGroupList
	if err := t.lab.Kube.List(t.Context(), &list, client.InNamespace(t.Namespace)); err != nil {
		t.Fatal(err)
	}
	return list.Items
}

// Eventually waits until check passes.
func (t *Tenant) Eventually(what string, check func() error) {
	t.Helper()
	for deadline := time.Now().Add(Patience + t.ExtraPatience); ; time.Sleep(500 * time.Millisecond) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s: %v", what, err)
		}
	}
}

// Must ends the test if err is not nil.
func (t *Tenant) Must(err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
