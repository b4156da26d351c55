package function

import (
	"encoding/json"
	"testing"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"k8s.io/apimachinery/pkg/types"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/policy"
)

func evaluated(t *testing.T, kind, composite, spec string) Preview {
	t.Helper()
	s := Subject{Kind: kind, Name: types.NamespacedName{Namespace: "shop", Name: "shop"}, Composite: composite, Spec: &v1alpha1.PolicySpec{}}
	if err := decode(structOf(t, "{"+spec+"}"), s.Spec); err != nil {
		t.Fatal(err)
	}
	p, err := Evaluate(s, nil, time.Time{})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestPreviewIsWhatTheFunctionComposes(t *testing.T) {
	for kind, c := range map[string]struct {
		composite string
		req       *fnv1.RunFunctionRequest
	}{
		v1alpha1.Kind:       {"shop", namespaced(t, complete)},
		v1alpha1.ClaimKind:  {"shop-x7k2p", claimed(t, complete)},
		v1alpha1.LegacyKind: {"shop-x7k2p", claimed(t, complete)},
	} {
		var want, got []string
		for _, r := range call(t, c.req).GetDesired().GetResources() {
			delete(r.GetResource().GetFields()["metadata"].GetStructValue().GetFields(), "annotations") // Only what is applied has a seal.
			text, err := json.Marshal(r.GetResource().AsMap())
			if err != nil {
				t.Fatal(err)
			}
			want = append(want, string(text))
		}
		resources, err := evaluated(t, kind, c.composite, complete).Resources()
		if err != nil || len(resources) != 4 {
			t.Fatalf("%s: %d resources, want 4: %v", kind, len(resources), err)
		}
		for _, r := range resources {
			got = append(got, string(r))
		}
		if diff := cmp.Diff(want, got, cmpopts.SortSlices(func(a, b string) bool { return a < b })); diff != "" {
			t.Errorf("%s: -function, +preview:\n%s", kind, diff)
		}
	}
}

func TestPreviewHasTheFunctionsOwnErrors(t *testing.T) {
	own := evaluated(t, v1alpha1.Kind, "shop", valid).children[0].want.GetName()
	p := evaluated(t, v1alpha1.Kind, "shop", valid+", networks: [{name: own, groupRef: {name: "+own+"}}]")
	if errs := p.Findings.Of(policy.Error); len(errs) != 1 || errs[0].Path != "spec.networks[0].groupRef" || p.Groups != nil || p.children != nil {
		t.Errorf("want one error at the groupRef and nothing composed, got %v and %d groups", errs, len(p.Groups))
	}
}
