package function

import (
	"fmt"
	"strings"
	"testing"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/testing/protocmp"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
)

// given adds to a request what Crossplane has fetched for one requirement.
func given(t *testing.T, req *fnv1.RunFunctionRequest, name string, objects ...string) *fnv1.RunFunctionRequest {
	t.Helper()
	found := &fnv1.Resources{}
	for _, o := range objects {
		found.Items = append(found.Items, &fnv1.Resource{Resource: structOf(t, o)})
	}
	if req.GetRequiredResources() == nil {
		req.RequiredResources = map[string]*fnv1.Resources{}
	}
	req.RequiredResources[v1alpha1.Group+"/"+name] = found
	return req
}

func clusterGuardrails(spec, reason string) string {
	return fmt.Sprintf(`{metadata: {name: g, generation: 1}, spec: {%s}, status: {conditions: [{type: Enforced, reason: %q, message: no permission}]}}`, spec, reason)
}

func TestClusterGuardrailsBindBothKinds(t *testing.T) {
	const (
		baseline = `baseline: [{name: metrics, from: [10.250.0.0/24], services: [tcp/9100]}]`
		byLabel  = baseline + `, namespaceSelector: {matchLabels: {stage: production}}`
	)
	for name, tc := range map[string]struct {
		guardrails, stage string
		// want is "bound", "free", or words of PolicyApplied while nothing is composed.
		want string
	}{
		"All":          {clusterGuardrails(baseline, ""), "", "bound"},
		"ByName":       {clusterGuardrails(baseline+`, namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: shop}}`, ""), "", "bound"},
		"AnotherName":  {clusterGuardrails(baseline+`, namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: other}}`, ""), "", "free"},
		"ByLabel":      {clusterGuardrails(byLabel, "Enforced"), "production", "bound"},
		"AnotherLabel": {clusterGuardrails(byLabel, "Enforced"), "test", "free"},
		"NotLookedAt":  {clusterGuardrails(byLabel, ""), "test", "waiting for the provider to look at ClusterGuardrails g"},
		"Unreadable":   {clusterGuardrails(byLabel, "NamespacesUnreadable"), "", "no permission"},
		"Faulty":       {clusterGuardrails(`exposure: [{name: e, services: [shh]}]`, ""), "", `"shh"`},
		"NewerLimit":   {clusterGuardrails(`maxPorts: 1`, ""), "", "maxPorts"},
	} {
		for _, req := range []*fnv1.RunFunctionRequest{namespaced(t, `tiers: [{name: web}]`), claimed(t, `tiers: [{name: web}]`)} {
			got := call(t, given(t, given(t, req, "guardrails", tc.guardrails), "namespace", "{metadata: {labels: {stage: '"+tc.stage+"'}}}"))
			outcome := conditionOf(t, got, v1alpha1.TypePolicyApplied).GetMessage()
			if len(got.GetDesired().GetResources()) > 0 {
				outcome = []string{"free", "bound"}[len(groupIn(t, got.GetDesired(), "web").Spec.ForProvider.Rules)]
			}
			if !strings.Contains(outcome, tc.want) || isReady(got) {
				t.Errorf("%s: want %q and not Ready, got %q", name, tc.want, outcome)
			}
		}
	}
}

func TestABlockChangesOnlyThePolicysStatus(t *testing.T) {
	first := claimed(t, `tiers: [{name: web}], flows: [{name: public, from: [anywhere], to: [web], services: [https]},
		{name: visit, from: [192.0.2.1], to: [web], services: [ssh], expiresAt: "2020-01-01T00:00:00Z"}]`)
	req := settle(t, first, call(t, first), rulesApplied)
	free := call(t, req)
	got := call(t, given(t, req, "guardrails", clusterGuardrails(`block: [{name: b, cidrs: [192.0.2.0/24]}, {name: over, cidrs: [10.0.0.0/8], expiresAt: "2020-01-01T00:00:00Z"}]`, "")))
	if diff := cmp.Diff(free.GetDesired().GetResources(), got.GetDesired().GetResources(), protocmp.Transform()); diff != "" || !isReady(got) {
		t.Errorf("want it Ready, and the resources the same: -free, +blocked:\n%s", diff)
	}
	s := statusOf(t, got)
	want := []v1alpha1.Restriction{{Reason: v1alpha1.RestrictionBlocked, Message: `block "g/b" takes 192.0.2.0/24 out of the rules of tier web`}}
	if diff := cmp.Diff(want, s.Restrictions); diff != "" || fmt.Sprint(s.Guardrails, s.ExpiredFlows) != "[g] [visit]" {
		t.Errorf("got %+v: -want, +got:\n%s", s, diff)
	}
}

func TestSharesAndReferencesFollowTheProvidersReport(t *testing.T) {
	const project = "0123456789abcdef0123456789abcdef"
	first := namespaced(t, `tiers: [{name: web, exportTo: ["*"]}], networks: [{name: api, tierRef: {namespace: b, policy: b, tier: api}}],
		flows: [{name: f, from: [web], to: [api], services: [https]}]`)
	req := settle(t, first, call(t, first), onAttachment(func(a *neutron.PortAttachment) {
		p := a.Status.AtProvider.Policy
		p.Shares = []neutron.Share{{Tier: "web", ProjectID: project}}
		p.References = []neutron.ReferenceStatus{{TierReference: a.Spec.ForProvider.Policy.References[0].TierRef, State: neutron.ReferenceOneSided, Message: "one side"}}
		p.Dependents = []neutron.Dependent{{Namespace: "c", Kind: v1alpha1.Kind, Name: "c", Tier: "old", State: neutron.ReferenceNoSuchTier}}
	}))
	got := call(t, req)
	var share neutron.RBACPolicy
	key := "share-web." + project
	if err := decode(got.GetDesired().GetResources()[key].GetResource(), &share); err != nil || share.Spec.ForProvider.TargetProjectID != project {
		t.Fatalf("want a share with the project, got %+v and %v", share, err)
	}
	if c := conditionOf(t, got, v1alpha1.TypeReferencesResolved); c.GetReason() != string(neutron.ReferenceOneSided) || c.GetMessage() != "one side" || len(statusOf(t, got).Dependents) != 1 {
		t.Errorf("got %v and %+v", c, statusOf(t, got))
	}
	if after := call(t, settle(t, req, got, rulesApplied)); after.GetDesired().GetResources()[key] != nil {
		t.Error("want the share to end when nobody needs it")
	}
}
