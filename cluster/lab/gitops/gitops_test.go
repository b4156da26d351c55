package gitops

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	guardrailsv1 "github.com/provider-neutron/provider-neutron/apis/guardrails/v1alpha1"
	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
)

const root = "../../../"

func glob(t *testing.T, pattern string) []string {
	t.Helper()
	files, err := filepath.Glob(root + pattern)
	if err != nil || len(files) == 0 {
		t.Fatalf("found no %s: %v", pattern, err)
	}
	return files
}

func checks(t *testing.T) (ArgoCD, Flux) {
	t.Helper()
	argo, errArgo := ReadArgoCD(root + "examples/platform/argocd-health.yaml")
	flux, errFlux := ReadFlux(root + "examples/platform/flux-kustomization.yaml")
	if err := errors.Join(errArgo, errFlux); err != nil {
		t.Fatal(err)
	}
	return argo, flux
}

// Ready is True in each case, so that only the policy's own conditions decide.
func TestAPolicyIsHealthyOnlyIfItIsEnforced(t *testing.T) {
	argo, flux := checks(t)
	condition := func(typ, state string) any {
		status, reason, _ := strings.Cut(state, "/")
		return map[string]any{"type": typ, "status": status, "reason": reason, "message": "of " + typ, "observedGeneration": int64(1)}
	}
	for name, tc := range map[string]struct{ applied, enforced, argo, flux, fluxOfClaim string }{
		"Enforced":   {"True/Applied", "True/Enforced", "Healthy: of PolicyApplied", "Current", "Current"},
		"Open":       {"True/Applied", "False/PortOpen", "Degraded: of PolicyEnforced", "Failed", "InProgress"},
		"Closing":    {"False/Applying", "False/PortOpen", "Degraded: of PolicyEnforced", "InProgress", "InProgress"},
		"Edited":     {"False/Applying", "True/Enforced", "Progressing: of PolicyApplied", "InProgress", "InProgress"},
		"NotChecked": {"True/Applied", "Unknown/NotChecked", "Progressing: of PolicyEnforced", "InProgress", "InProgress"},
		"Failed":     {"False/GroupFailed", "Unknown/NotChecked", "Degraded: of PolicyApplied", "Failed", "InProgress"},
		"NoVerdict":  {"True/Applied", "", "Progressing: Waiting for Crossplane", "InProgress", "InProgress"},
	} {
		conditions := []any{condition("Synced", "True/ReconcileSuccess"), condition("Ready", "True/Available"), condition(v1alpha1.TypePolicyApplied, tc.applied)}
		if tc.enforced != "" {
			conditions = append(conditions, condition(v1alpha1.TypePolicyEnforced, tc.enforced))
		}
		for kind, want := range map[schema.GroupKind]string{
			{Group: v1alpha1.Group, Kind: v1alpha1.Kind}: tc.flux, {Group: v1alpha1.LegacyGroup, Kind: v1alpha1.ClaimKind}: tc.fluxOfClaim,
		} {
			o := &unstructured.Unstructured{Object: map[string]any{"status": map[string]any{"conditions": conditions}}}
			o.SetGroupVersionKind(kind.WithVersion(v1alpha1.Version))
			o.SetGeneration(1)
			health, message, errArgo := argo.Health(o)
			verdict, errFlux := flux.Health(o)
			if err := errors.Join(errArgo, errFlux); err != nil || health+": "+message != tc.argo || verdict != want {
				t.Errorf("%s, %s: want %q and %s, got %s: %s, %s and the error %v", name, kind.Kind, tc.argo, want, health, message, verdict, err)
			}
		}
	}
}

func TestGuardrailsAreHealthyOnlyIfTheyAreEnforced(t *testing.T) {
	argo, flux := checks(t)
	for _, tc := range []struct {
		status, reason string
		generation     int64
		argo, flux     string
	}{
		{"True", "Enforced", 2, "Healthy", "Current"},
		{"True", "Enforced", 1, "Progressing", "InProgress"},
		{"False", "Applying", 2, "Progressing", "InProgress"},
		{"False", "QuotaExceeded", 2, "Degraded", "Failed"},
	} {
		o := &unstructured.Unstructured{Object: map[string]any{"status": map[string]any{"conditions": []any{
			map[string]any{"type": "Enforced", "status": tc.status, "reason": tc.reason, "message": "", "observedGeneration": tc.generation},
		}}}}
		o.SetGroupVersionKind(neutron.GroupVersion.WithKind(guardrailsv1.Kind))
		o.SetGeneration(2)
		health, _, errArgo := argo.Health(o)
		verdict, errFlux := flux.Health(o)
		if err := errors.Join(errArgo, errFlux); err != nil || health != tc.argo || verdict != tc.flux {
			t.Errorf("%+v: got %s, %s and the error %v", tc, health, verdict, err)
		}
	}
}

// The end-to-end tests judge real statuses. This notices a new kind or version.
func TestEachKindHasChecks(t *testing.T) {
	argo, flux := checks(t)
	for _, file := range append(glob(t, "package/provider/crds/*.yaml"), glob(t, "package/configuration/xrd-*.yaml")...) {
		var definition struct {
			Spec struct {
				Group             string
				Names, ClaimNames struct{ Kind string }
				Versions          []struct{ Name string }
			}
		}
		if err := read(file, &definition); err != nil {
			t.Fatal(err)
		}
		spec := definition.Spec
		for _, v := range spec.Versions {
			o := &unstructured.Unstructured{Object: map[string]any{"status": map[string]any{}}}
			o.SetGroupVersionKind(schema.GroupVersionKind{Group: spec.Group, Version: v.Name, Kind: cmp.Or(spec.ClaimNames.Kind, spec.Names.Kind)})
			o.SetGeneration(1)
			health, _, errArgo := argo.Health(o)
			verdict, errFlux := flux.Health(o)
			if err := errors.Join(errArgo, errFlux); err != nil || health != "Progressing" || verdict != "InProgress" {
				t.Errorf("a new %s: want both to wait, got %q, %q and the error %v", o.GetKind(), health, verdict, err)
			}
		}
	}
}

func TestEachExampleHasAnEndToEndTest(t *testing.T) {
	var tests strings.Builder
	for _, file := range glob(t, "cluster/test/e2e/platform*_test.go") {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		tests.Write(text)
	}
	for _, file := range glob(t, "examples/platform/*") {
		if name := "platform/" + filepath.Base(file); !strings.Contains(tests.String(), name+`"`) {
			t.Errorf("no test in cluster/test/e2e uses examples/%s", name)
		}
	}
}
