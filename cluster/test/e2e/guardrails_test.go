//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/cluster/lab/tenant"
)

// guard applies the Compositions of examples/guardrails, to the tenant's namespace alone.
func (t *user) guard() {
	t.Helper()
	objects := slices.Concat(t.Example("guardrails/composition-claim.yaml"), t.Example("guardrails/composition-namespaced.yaml"),
		t.Example("guardrails/admission.yaml", "NotIn, values: [crossplane-system]", "In, values: ["+t.Namespace+"]"))
	for _, o := range objects {
		o.SetNamespace("")
		t.Cleanup(func() { t.Must(client.IgnoreNotFound(shared.Kube.Delete(context.WithoutCancel(t.Context()), o))) })
	}
	t.Apply(objects...)
}

// wantNoWayAround checks that admission refuses each way to another Composition or revision.
func (t *user) wantNoWayAround() {
	t.Helper()
	for _, door := range []struct{ path, guarded, shipped string }{
		{shopClaim, "guarded-claim", "xcloudnetworkpolicies." + v1alpha1.LegacyGroup},
		{shopXR, "guarded", "cloudnetworkpolicies." + v1alpha1.Group},
	} {
		try := func(choices ...string) error {
			text := strings.Join(choices, "\n  ")
			if door.path == shopXR && len(choices) > 0 {
				text = "crossplane: {" + strings.Join(choices, ", ") + "}"
			}
			return shared.Kube.Create(t.Context(), t.Policy(door.path, "  tiers:\n", "  "+text+"\n  tiers:\n"), client.DryRunAll)
		}
		guarded := "compositionRef: {name: " + door.guarded + "}"
		for _, choices := range [][]string{
			nil,
			{"compositionRef: {name: " + door.shipped + "}"},
			{"compositionSelector: {matchLabels: {a: b}}"},
			{guarded, "compositionUpdatePolicy: Manual", "compositionRevisionRef: {name: old}"},
			{guarded, "compositionRevisionSelector: {matchLabels: {a: b}}"},
		} {
			// The API server takes a moment to load an admission policy.
			t.Eventually(fmt.Sprintf("%s to be refused with %q", door.path, choices), func() error {
				if err := try(choices...); err == nil || !strings.Contains(err.Error(), "guardrails apply here") {
					return fmt.Errorf("the answer is %w", err)
				}
				return nil
			})
		}
		t.Must(try(guarded))
	}
}

func withBaseline(want tenant.Rules) tenant.Rules {
	for name := range want {
		want[name] = append(want[name], "ingress IPv4 tcp 9100-9100 10.250.0.0/24")
	}
	return want
}

func TestGuardrailsAndBadEdits(t *testing.T) {
	tn := newUser(t)
	tn.StoreLogin(tn.Project.Cloud)
	tn.guard()
	tn.wantNoWayAround()
	policy := func(replacements ...string) *unstructured.Unstructured {
		return tn.Policy(shopClaim, append(replacements, "  tiers:\n", "  compositionRef: {name: guarded-claim}\n  tiers:\n")...)
	}
	tn.RollOut(policy())
	tn.WantRules(withBaseline(shopRules(5432)))
	generations := func() map[string]int64 {
		out := map[string]int64{}
		for _, sg := range tn.SecurityGroups() {
			out[string(sg.UID)] = sg.Generation
		}
		return out
	}
	objects, cloud := generations(), tn.Groups()

	const flows = "  flows:\n"
	for _, edit := range []struct{ old, new, path, mention string }{
		{"from: [app], to: [db]", "from: [app], to: [database]", "spec.flows[2].to[0]: ", `"database"`},
		{flows, "  tests: [{from: 192.0.2.1, to: db, service: postgres, expect: Allow}]\n" + flows, "spec.tests[0]", "192.0.2.1"},
		{flows, flows + "    - {name: cut, from: [web], to: [web], services: [http], action: Deny, sides: Ingress}\n", "spec.flows[", `"cut"`},
		{"cidrs: [203.0.113.0/24]", "cidrs: [0.0.0.0/1, 128.0.0.0/1]", "spec.flows[3]", `guardrail "remote-login"`},
	} {
		// The sound half of a bad edit must not be applied either.
		claim := policy(edit.old, edit.new, "[https]", "[http]")
		tn.Apply(claim)
		tn.Await(claim, "invalid for "+edit.mention, func(s tenant.Status) bool {
			c := s.GetCondition(v1alpha1.TypePolicyValid)
			return !s.Ready() && s.AppliedRevision == "" && c.Reason == v1alpha1.ReasonInvalid &&
				strings.HasPrefix(c.Message, edit.path) && strings.Contains(c.Message, edit.mention)
		})
		// Crossplane applies the groups before it writes the status, so with
		// their specs unchanged the provider has nothing to do later either.
		if diff := cmp.Diff(objects, generations()); diff != "" {
			t.Errorf("%s: SecurityGroup generations: -before, +after:\n%s", edit.new, diff)
		}
		if diff := cmp.Diff(cloud, tn.Groups()); diff != "" {
			t.Errorf("%s: Neutron: -before, +after:\n%s", edit.new, diff)
		}
	}

	claim := policy("[postgres]", "[mysql]")
	tn.RollOut(claim)
	tn.WantRules(withBaseline(shopRules(3306)))
	tn.Remove(claim)
}
