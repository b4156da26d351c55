//go:build upgrade

package upgrade

import (
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
)

// A variant is a way in which a user may have a policy when the upgrade comes.
type variant struct {
	name string
	// noMode leaves attachmentMode out, which no example does that selects ports.
	noMode bool
	// prepared takes the changelog's steps first.
	prepared bool
}

var variants = []variant{
	{name: "prepared", prepared: true},
	{name: "as written"},
	{name: "with no mode, prepared", noMode: true, prepared: true},
	{name: "with no mode", noMode: true},
}

// applies reports whether the variant differs from the first, which needs no step unless a tier selects ports.
func (v variant) applies(spec v1alpha1.PolicySpec) bool {
	selects := slices.ContainsFunc(spec.Tiers, func(t v1alpha1.Tier) bool { return t.AttachTo != nil })
	// A stateless group cannot share a port with default.
	stateless := slices.ContainsFunc(spec.Tiers, func(t v1alpha1.Tier) bool { return t.Stateful != nil && !*t.Stateful })
	return v == variants[0] || selects && (!v.noMode || !stateless)
}

// of changes a policy into the variant.
func (v variant) of(t *testing.T, policy *unstructured.Unstructured) *unstructured.Unstructured {
	t.Helper()
	typed, spec := specOf(t, policy), policy.Object["spec"].(map[string]any)
	if v.noMode {
		delete(spec, "attachmentMode")
	}
	if !v.prepared {
		return policy
	}
	if spec["attachmentMode"] == nil {
		spec["attachmentMode"] = "Additive"
	}
	flows := spec["flows"].([]any)
	for _, flow := range flows {
		if flow := flow.(map[string]any); flow["action"] == "Deny" && flow["ipFamilies"] == nil && spec["ipFamilies"] == nil {
			flow["ipFamilies"] = []any{"IPv4"}
		}
	}
	var restricted []any
	for _, tier := range typed.Tiers {
		if spec["attachmentMode"] == "Exclusive" && tier.AttachTo != nil && tier.Egress != v1alpha1.EgressOpen {
			restricted = append(restricted, string(tier.Name))
		}
	}
	if len(restricted) > 0 {
		spec["flows"] = append(flows, map[string]any{
			"name": "no-essentials", "action": "Deny", "priority": int64(9999), "sides": "Egress", "from": restricted, "to": []any{"anywhere"}, "services": []any{"any"},
		})
	}
	return policy
}

func specOf(t *testing.T, policy *unstructured.Unstructured) (spec v1alpha1.PolicySpec) {
	t.Helper()
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(policy.Object["spec"].(map[string]any), &spec); err != nil {
		t.Fatal(err)
	}
	return spec
}
