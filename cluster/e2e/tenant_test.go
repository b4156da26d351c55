//go:build e2e

package e2e

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/lab/contract/raw"
)

// patience bounds each wait, and is spent only on failure. It outlasts the five
// minutes for which Crossplane's circuit breaker may drop a composite's events.
const patience = 8 * time.Minute

// root is the checkout.
const root = "../.."

// configName names a tenant's Secret, its ProviderConfig and the cloud in them.
const configName = "openstack"

// A tenant is a namespace and a Neutron project that one test has to itself.
type tenant struct {
	*testing.T

	namespace string
	project   *raw.Project
}

// newTenant returns a tenant with the example's ProviderConfig, but no Secret yet.
func newTenant(t *testing.T) *tenant {
	t.Helper()
	t.Parallel()
	project, err := admin.NewProject(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	ns := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: project.Name}}
	t.Cleanup(func() {
		ctx := context.WithoutCancel(t.Context())
		if err := errors.Join(client.IgnoreNotFound(kube.Delete(ctx, ns)), project.Delete(ctx)); err != nil {
			t.Error(err)
		}
	})
	if err := kube.Create(t.Context(), ns); err != nil {
		t.Fatal(err)
	}
	tn := &tenant{T: t, namespace: ns.Name, project: project}
	tn.apply(tn.example("provider/providerconfig.yaml")...)
	return tn
}

// storeLogin applies the example's Secret, with a login to the lab in it.
func (t *tenant) storeLogin(cloud raw.Cloud) {
	t.Helper()
	secret := t.example("provider/secret.yaml")[0]
	secret.Object["stringData"] = map[string]any{"clouds.yaml": string(cloud.YAML(configName))}
	t.apply(secret)
}

// example reads a file of examples/ into the tenant's namespace, after making
// each replacement, given as pairs of old and new text.
func (t *tenant) example(path string, replacements ...string) []*unstructured.Unstructured {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(root, "examples", path))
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
		o.SetNamespace(t.namespace)
		objects = append(objects, o)
	}
}

// policy is like example, for a policy, and points it at the tenant's project.
func (t *tenant) policy(path string, replacements ...string) *unstructured.Unstructured {
	t.Helper()
	config := fmt.Sprintf("\nspec:\n  providerConfigRef: {kind: %s, name: %s}\n", neutron.ProviderConfigKind, configName)
	return t.example(path, append(replacements, "\nspec:\n", config)...)[0]
}

// policyOf returns the shop's claim with another spec, given as YAML.
func (t *tenant) policyOf(spec string) *unstructured.Unstructured {
	t.Helper()
	claim := t.policy(shopClaim)
	fields := map[string]any{"providerConfigRef": claim.Object["spec"].(map[string]any)["providerConfigRef"]}
	t.must(yaml.Unmarshal([]byte(spec), &fields))
	claim.Object["spec"] = fields
	return claim
}

func (t *tenant) apply(objects ...*unstructured.Unstructured) {
	t.Helper()
	for _, o := range objects {
		if err := kube.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(o.DeepCopy()), client.FieldOwner("e2e")); err != nil {
			t.Fatalf("cannot apply %s %s: %v", o.GetKind(), o.GetName(), err)
		}
	}
}

// remove deletes objects, and waits until they and all that a policy composes are gone.
func (t *tenant) remove(objects ...*unstructured.Unstructured) {
	t.Helper()
	for _, o := range objects {
		if err := kube.Delete(t.Context(), o.DeepCopy()); err != nil {
			t.Fatal(err)
		}
	}
	t.eventually("deletion", func() error {
		for _, o := range objects {
			if err := kube.Get(t.Context(), client.ObjectKeyFromObject(o), o.DeepCopy()); !kerrors.IsNotFound(err) {
				return errors.Join(fmt.Errorf("%s %s is still there", o.GetKind(), o.GetName()), err)
			}
		}
		if left := t.securityGroups(); len(left) > 0 {
			return fmt.Errorf("SecurityGroup %s is still there: %+v", left[0].Name, left[0].Status.Conditions)
		}
		for _, kind := range []string{neutron.PortAttachmentKind, neutron.SecurityGroupLogKind} {
			left := &unstructured.UnstructuredList{}
			left.SetGroupVersionKind(neutron.GroupVersion.WithKind(kind + "List"))
			t.must(kube.List(t.Context(), left, client.InNamespace(t.namespace)))
			if len(left.Items) > 0 {
				return fmt.Errorf("%s %s is still there: %v", kind, left.Items[0].GetName(), left.Items[0].Object["status"])
			}
		}
		return nil
	})
	t.wantRules(nil)
}

func (t *tenant) securityGroups() []neutron.SecurityGroup {
	t.Helper()
	var list neutron.SecurityGroupList
	if err := kube.List(t.Context(), &list, client.InNamespace(t.namespace)); err != nil {
		t.Fatal(err)
	}
	return list.Items
}

func (t *tenant) eventually(what string, check func() error) {
	t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(500 * time.Millisecond) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s: %v", what, err)
		}
	}
}

// groups returns what Neutron holds for the project, by name, without the
// default group that every project has.
func (t *tenant) groups() map[string]raw.Group {
	t.Helper()
	list, err := t.project.ListGroups(t.Context(), url.Values{"project_id": {t.project.ProjectID}})
	if err != nil {
		t.Fatal(err)
	}
	groups := map[string]raw.Group{}
	for _, g := range list {
		if _, twice := groups[g.Name]; twice {
			t.Fatalf("Neutron has two groups named %s", g.Name)
		}
		slices.SortFunc(g.Rules, func(a, b raw.Rule) int { return strings.Compare(a.ID, b.ID) })
		groups[g.Name] = g
	}
	delete(groups, "default")
	return groups
}

// rules holds each group's rules as raw.Rule prints them, with a remote group's
// name in place of its id.
type rules map[string][]string

// wantRules checks at once, with no waiting, that the project holds exactly want.
func (t *tenant) wantRules(want rules) {
	t.Helper()
	groups := t.groups()
	var names []string
	for name, g := range groups {
		names = append(names, "group:"+g.ID, name)
	}
	byName := strings.NewReplacer(names...)
	got := rules{}
	for name, g := range groups {
		got[name] = nil
		for _, r := range g.Rules {
			got[name] = append(got[name], byName.Replace(r.String()))
		}
	}
	if diff := cmp.Diff(want, got, cmpopts.SortSlices(strings.Compare), cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("Neutron's rules: -want, +got:\n%s", diff)
	}
}
