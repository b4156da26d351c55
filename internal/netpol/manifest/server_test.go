package manifest

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/xcrd"
	xrdv1 "github.com/crossplane/crossplane/apis/v2/apiextensions/v1"
	"github.com/go-logr/logr"
	"github.com/google/go-cmp/cmp"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kubeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/yaml"

	"github.com/provider-neutron/provider-neutron/cluster/lab/rig"
	"github.com/provider-neutron/provider-neutron/internal/policy"
)

// serverCases are specs. The server is to take those whose names start with Good.
var serverCases = map[string]string{
	"GoodLeast":      "  tiers: [{name: a}]",
	"GoodNulls":      "  tiers: [{name: a, tags: }]\n  flows:\n  providerConfigRef:",
	"GoodSpelling":   "  tiers: [{name: a, subnets: [' 10.0.0.0/8 ']}]\n  flows: [{name: f, from: [' a'], to: ['a '], services: [' TCP/22 ', SSH]}]",
	"GoodYes":        "  tiers: [{name: a, stateful: yes}]",
	"GoodWholeFloat": "  tiers: [{name: a}]\n  flows: [{name: f, from: [a], to: [a], services: [ssh], priority: 1.0}]",
	"GoodCrossplane": "  tiers: [{name: a}]\n  crossplane: {compositionRef: {name: c}}",
	"NoSpec":         "",
	"NoTiers":        "  tiers: []",
	"NullItem":       "  tiers: [{name: a}, null]",
	"NumberForName":  "  tiers: [{name: 80}]",
	"BooleanForName": "  tiers: [{name: off}]",
	"Pattern":        "  tiers: [{name: A}]",
	"SpacedEnum":     "  tiers: [{name: a, egress: ' Open'}]",
	"RepeatedName":   "  tiers: [{name: a}, {name: a}]",
	"RepeatedTag":    "  tiers: [{name: a, tags: [t, t]}]",
	"TooLong":        "  tiers: [{name: a, description: " + strings.Repeat("x", 256) + "}]",
	"EmptyImport":    "  tiers: [{name: a, import: {}}]",
	"NameForID":      "  tiers: [{name: a, attachTo: {portIDs: [web]}}]",
	"Unknown":        "  tiers: [{name: a, Egress: Open}]",
	"UnknownInOurs":  "  tiers: [{name: a}]\n  crossplane: {composition: c}",
	"ClaimsField":    "  tiers: [{name: a}]\n  compositionRef: {name: c}",
	"Negative":       "  tiers: [{name: a}]\n  flows: [{name: f, from: [a], to: [a], services: [ssh], priority: -1}]",
	"Fraction":       "  tiers: [{name: a}]\n  flows: [{name: f, from: [a], to: [a], services: [ssh], priority: 1.5}]",
	"HalfAConfig":    "  tiers: [{name: a}]\n  providerConfigRef: {name: c}",
}

func startServer(t *testing.T) client.Client {
	t.Helper()
	ctrl.SetLogger(logr.Discard())
	env, err := rig.StartAPIServer("KUBEBUILDER_ASSETS")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = env.Stop() })

	var crds []*extv1.CustomResourceDefinition
	for file, derive := range map[string]func(*xrdv1.CompositeResourceDefinition) (*extv1.CustomResourceDefinition, error){
		"xrd-namespaced.yaml": xcrd.ForCompositeResource, "xrd-claim.yaml": xcrd.ForCompositeResourceClaim,
	} {
		xrd, err := embedded[xrdv1.CompositeResourceDefinition]("configuration/" + file)
		if err != nil {
			t.Fatal(err)
		}
		crd, err := derive(xrd)
		if err != nil {
			t.Fatal(err)
		}
		crd.OwnerReferences = nil
		crds = append(crds, crd)
	}
	if _, err := envtest.InstallCRDs(env.Config, envtest.CRDInstallOptions{CRDs: crds, MaxTime: time.Minute}); err != nil {
		t.Fatal(err)
	}
	c, err := client.New(env.Config, client.Options{})
	if err != nil {
		t.Fatal(err)
	}
	// A client's first look-up reads a list of all kinds, which lags behind a new CRD.
	for _, crd := range crds {
		kind := kubeschema.GroupKind{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind}
		if wait.PollUntilContextTimeout(t.Context(), 100*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
			_, err = c.RESTMapper().RESTMapping(kind, crd.Spec.Versions[0].Name)
			return err == nil, nil
		}) != nil {
			t.Fatal(err)
		}
	}
	return client.NewDryRunClient(client.WithFieldValidation(c, metav1.FieldValidationStrict))
}

// create returns the object as the server would store it, or nil if it refuses.
func create(t *testing.T, c client.Client, text []byte) *unstructured.Unstructured {
	t.Helper()
	u := &unstructured.Unstructured{}
	if err := u.UnmarshalJSON(text); err != nil {
		t.Fatal(err)
	}
	u.SetNamespace("default")
	err := c.Create(t.Context(), u)
	if kerrors.IsInvalid(err) || kerrors.IsBadRequest(err) {
		t.Log(err)
		return nil
	} else if err != nil {
		t.Fatal(err)
	}
	return u
}

func TestAgainstTheAPIServer(t *testing.T) {
	c := startServer(t)

	const least, group = "  tiers: [{name: a}]", "apiVersion: neutron.m.crossplane.io/v1alpha1\nkind: SecurityGroup\nmetadata: {name: g}\nspec:\n  forProvider:\n"
	named := func(metadata string) string { return strings.Replace(header, "name: p", metadata, 1) + least }
	claim := strings.NewReplacer(".m.", ".", "Policy\n", "PolicyClaim\n").Replace(header)
	cases := map[string]string{
		"GoodClaim":       claim + least + "\n  compositionRef: {name: c}",
		"GoodStatus":      header + least + "\nstatus: {tiers: []}",
		"GoodGenerated":   named("generateName: p-"),
		"GoodGroup":       group + "    rules: [{name: r, direction: ingress, protocol: tcp, ports: [22], remote: {self: true}}]",
		"GroupLacksPorts": group + "    rules: [{name: r, direction: ingress, protocol: tcp, remote: {self: true}}]",
		"CompositesField": claim + least + "\n  crossplane: {}",
		"NoName":          named("labels: {}"),
		"BadName":         named("name: P_"),
		"LongName":        named("name: " + strings.Repeat("p", 64)),
		"BadLabel":        named("name: p, labels: {a: 'b c'}"),
		"NumberForLabel":  named("name: p, labels: {a: 1}"),
		"UnknownMetadata": named("name: p, label: {}"),
	}
	for name, spec := range serverCases {
		cases[name] = header + spec
	}
	for name, text := range cases {
		t.Run(name, func(t *testing.T) {
			d := one(t, text)
			ours, problems := d.Validate()
			theirs := create(t, c, d.JSON)
			if good := strings.HasPrefix(name, "Good"); good != (theirs != nil) || good != (len(problems) == 0) {
				t.Fatalf("the server takes it: %t; our problems: %v", theirs != nil, problems)
			}
			if theirs == nil {
				return
			}
			var stored object
			if err := decodeLeniently(ours.JSON, &stored); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(theirs.Object["spec"], stored["spec"]); diff != "" {
				t.Errorf("-stored by the server, +ours:\n%s", diff)
			}
			// What kubectl get prints is good too.
			printed, err := yaml.Marshal(theirs.Object)
			if err != nil {
				t.Fatal(err)
			}
			if again := one(t, string(printed)); again.IsPolicy() {
				if errs := again.Check(Guardrails{}).Problems.Of(policy.Error); len(errs) > 0 {
					t.Errorf("the stored object has errors:\n%v", errs)
				}
			}
		})
	}

	t.Run("ComposedResources", func(t *testing.T) {
		for _, r := range composedByExamples(t) {
			if create(t, c, r) == nil {
				t.Errorf("the server refuses %s", r)
			}
		}
	})
}

func composedByExamples(t *testing.T) []json.RawMessage {
	t.Helper()
	files, err := filepath.Glob("../../../examples/*/policy.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var all []json.RawMessage
	for _, file := range append(files, "../../../examples/shop/claim.yaml") {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		v := one(t, string(text)).Check(Guardrails{})
		resources, err := v.Preview.Resources()
		if err != nil || len(resources) < len(v.Policy.Spec.Tiers) {
			t.Fatalf("%s composes %d resources: %v %v", file, len(resources), err, v.Problems)
		}
		all = append(all, resources...)
	}
	return all
}
