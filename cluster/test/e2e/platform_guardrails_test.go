//go:build e2e

package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/cluster/lab/tenant"
)

func TestClusterGuardrailsByLabel(t *testing.T) {
	tn := newUser(t)
	tn.StoreLogin(tn.Project.Cloud)
	claim := tn.Policy(shopClaim)
	tn.RollOut(claim)

	// The name keeps other tests' namespaces out of doubt.
	g := tn.Guard(tn.Example("guardrails/guardrails.yaml", "\nspec:\n",
		"\nspec:\n  namespaceSelector: {matchLabels: {stage: production, kubernetes.io/metadata.name: "+tn.Namespace+"}}\n")[0])
	tn.AwaitGuardrails(g, "NamespacesUnreadable", "namespace-reader.yaml")
	tn.Await(claim, "held", func(s tenant.Status) bool {
		return s.GetCondition(v1alpha1.TypePolicyValid).Reason == v1alpha1.ReasonInvalidGuardrails
	})
	tn.WantRules(shopRules(5432))

	for _, o := range tn.Example("platform/namespace-reader.yaml") {
		o.SetNamespace("")
		tn.Apply(o) // It stays, since the programs keep their watches.
	}
	if s := tn.AwaitGuardrails(g, "Enforced", ""); s.Policies != 0 {
		t.Errorf("want no policy bound yet, got %+v", s)
	}
	tn.Kubectl("label", "namespace", tn.Namespace, "stage=production")
	if s := tn.RollOut(claim); !slices.Equal(s.Guardrails, []string{g.GetName()}) {
		t.Errorf("want the claim to name its guardrails, got %q", s.Guardrails)
	}
	tn.WantRules(withBaseline(shopRules(5432)))

	tn.Apply(tn.Policy(shopClaim, "cidrs: [203.0.113.0/24]", "cidrs: [0.0.0.0/1]"))
	tn.Await(claim, "invalid", func(s tenant.Status) bool {
		return strings.Contains(s.GetCondition(v1alpha1.TypePolicyValid).Message, g.GetName()+"/remote-login")
	})
	tn.WantRules(withBaseline(shopRules(5432)))
	tn.Remove(claim)
}
