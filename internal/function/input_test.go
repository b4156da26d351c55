package function

import (
	"maps"
	"os"
	"strings"
	"testing"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/testing/protocmp"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
)

const guardrailsHeader = `apiVersion: policy.neutron.fn.crossplane.io/v1alpha1, kind: Guardrails, `

func TestGuardrailsHold(t *testing.T) {
	const platform, user = v1alpha1.ReasonInvalidComposition, v1alpha1.ReasonInvalid
	cases := map[string]struct{ input, reason, cause string }{
		"Empty":        {``, platform, `kind ""`},
		"WrongKind":    {strings.Replace(guardrailsHeader, "Guardrails", "Input", 1), platform, `kind "Input"`},
		"WrongVersion": {strings.Replace(guardrailsHeader, "v1alpha1", "v2", 1), platform, `/v2"`},
		"UnknownField": {guardrailsHeader + `exposure: [{name: e, services: [ssh], widest: 24}]`, platform, "guardrails.exposure[0].widest: "},
		"WrongCase":    {guardrailsHeader + `maxrules: 1`, platform, "guardrails.maxrules: "},
		"WrongType":    {guardrailsHeader + `maxRules: few`, platform, "maxRules"},
		"Null":         {guardrailsHeader + `allowedProviderConfigs: null`, platform, "guardrails.allowedProviderConfigs: has no value"},
		"UnknownName":  {guardrailsHeader + `exposure: [{name: e, services: [shh]}]`, platform, "guardrails.exposure[0].services[0]: "},
		"OverBudget":   {guardrailsHeader + `maxRules: 1`, user, "the guardrails allow 1"},
		"OtherConfig":  {guardrailsHeader + `allowedProviderConfigs: [{kind: ProviderConfig, name: own}]`, user, "spec.providerConfigRef: "},
	}
	first := claimed(t, complete)
	good := call(t, settle(t, first, call(t, first), nil))
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			req := settle(t, claimed(t, valid), good, nil)
			req.Input = structOf(t, "{"+tc.input+"}")
			got := call(t, req)
			if diff := cmp.Diff(good.GetDesired().GetResources(), got.GetDesired().GetResources(), protocmp.Transform()); diff != "" {
				t.Errorf("resources: -before, +after:\n%s", diff)
			}
			c := conditionOf(t, got, v1alpha1.TypePolicyValid)
			if c.GetStatus() != fnv1.Status_STATUS_CONDITION_FALSE || c.GetReason() != tc.reason || !strings.Contains(c.GetMessage(), tc.cause) ||
				strings.HasPrefix(c.GetMessage(), "the Composition is at fault") != (tc.reason == platform) {
				t.Errorf("got %v, want False for %s, with %q", c, tc.reason, tc.cause)
			}
		})
	}
}

func TestGuardrailsExample(t *testing.T) {
	read := func(name string) *structpb.Struct {
		text, err := os.ReadFile("../../examples/guardrails/" + name)
		if err != nil {
			t.Fatal(err)
		}
		return structOf(t, string(text))
	}
	req := claimed(t, `tiers: [{name: web}]`)
	req.Input = read("guardrails.yaml").GetFields()["spec"].GetStructValue()
	maps.Copy(req.GetInput().GetFields(), structOf(t, "{"+guardrailsHeader+"}").GetFields())
	for _, name := range []string{"composition-claim.yaml", "composition-namespaced.yaml"} {
		step := read(name).GetFields()["spec"].GetStructValue().GetFields()["pipeline"].GetListValue().GetValues()[0]
		if diff := cmp.Diff(req.GetInput(), step.GetStructValue().GetFields()["input"].GetStructValue(), protocmp.Transform()); diff != "" {
			t.Errorf("-guardrails.yaml, +%s:\n%s", name, diff)
		}
	}
	if rules := groupIn(t, call(t, req).GetDesired(), "web").Spec.ForProvider.Rules; len(rules) != 1 || rules[0].Name != "Baseline.metrics.in.tcp.v4" {
		t.Errorf("got %+v, want just the baseline's rule", rules)
	}
}
