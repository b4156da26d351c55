package policy

import (
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
)

func example(t *testing.T, path string) *v1alpha1.PolicySpec {
	t.Helper()
	text, err := os.ReadFile("../../examples/" + path)
	if err != nil {
		t.Fatal(err)
	}
	var doc struct {
		metav1.TypeMeta   `json:",inline"`
		metav1.ObjectMeta `json:"metadata"`
		Spec              v1alpha1.PolicySpec `json:"spec"`
	}
	if err := yaml.UnmarshalStrict(text, &doc); err != nil {
		t.Fatal(err)
	}
	return &doc.Spec
}

// The end-to-end tests state each example's rules in full.
func TestExamplesCompile(t *testing.T) {
	for path, want := range map[string]int{"shop/claim.yaml": 23, "kubernetes/policy.yaml": 54} {
		if got := len(rulesOf(t, Compile("p", example(t, path), nil))); got != want {
			t.Errorf("%s: got %d rules, want %d", path, got, want)
		}
	}
}

func TestShopIsTheSameAsClaimAndXR(t *testing.T) {
	if diff := cmp.Diff(example(t, "shop/claim.yaml"), example(t, "shop/xr.yaml")); diff != "" {
		t.Errorf("-claim, +xr:\n%s", diff)
	}
}
