package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const incidentFile = "../../../examples/guardrails/incident.yaml"

// teams returns a copy of examples/teams, with pairs of old and new text replaced.
func teams(t *testing.T, replacements ...string) string {
	t.Helper()
	dir := t.TempDir()
	for _, name := range []string{"guardrails.yaml", "ops.yaml", "shop.yaml", "billing.yaml"} {
		text, err := os.ReadFile(filepath.Join("../../../examples/teams", name))
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, name), []byte(strings.NewReplacer(replacements...).Replace(string(text))), 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestCheckResolvesReferencesAndGuardrailsAmongItsFiles(t *testing.T) {
	for name, tc := range map[string]struct {
		old, new, says string
		code           int
	}{
		"AsItIs":      {"#", "#", "team-billing/billing", 0},
		"NotExported": {", exportTo: [team-shop]", "", `is not exported to namespace "team-shop"`, 2},
		"Renamed":     {"tier: api}", "tier: apis}", `has no tier "apis" (did you mean "api"?)`, 2},
		"OneSided":    {"to: [api], services: [https]", "to: [api], services: [http]", "tier team-billing/billing/api does not allow all of its own side", 2},
		"TooWide":     {"[198.51.100.7]", "[198.51.0.0/16]", `guardrail "company/remote-login"`, 2},
		"Mode":        {"  tiers:\n    - {name: api", "  attachmentMode: Additive\n  tiers:\n    - {name: api", "spec.attachmentMode", 2},
		"Expired":     {"2030-01-31", "2020-01-31", "expired, and may be removed: flow visit", 0},
	} {
		t.Run(name, func(t *testing.T) {
			planSays(t, shell{}.run(t, "check", "--strict", teams(t, tc.old, tc.new)), tc.code, tc.says)
		})
	}
	dir := teams(t)
	planSays(t, shell{}.run(t, "check", "--strict", dir+"/ops.yaml", dir+"/shop.yaml", "--guardrails", dir+"/guardrails.yaml", "--guardrails", incidentFile), 0,
		"11 rules", `block "incident/scanner"`)
}

func TestExplainAcrossPolicies(t *testing.T) {
	for _, tc := range []struct {
		old, new, question, says string
		code                     int
	}{
		{"#", "#", "shop/web billing/api https", "ingress tcp/443 from tier team-shop/shop/web", 0},
		{"#", "#", "shop/web billing/api ssh", "no flow allows it", 1},
		{"#", "#", "ops/monitoring billing/api@10.0.3.7 tcp/9100", "Baseline.company.metrics", 0},
		{", exportTo: [team-shop]", "", "shop/web billing/api https", "is not exported to namespace team-shop", 1},
		{"#", "#", "192.0.2.5 shop/web https", `block "incident/scanner"`, 1},
		{"#", "#", "192.0.3.5 shop/web https", "from 192.0.3.0/24", 0},
		{"2030-01-31", "2020-01-31", "198.51.100.7 shop/web ssh", "expired", 1},
	} {
		q := strings.Fields(tc.question)
		planSays(t, shell{}.run(t, "explain", teams(t, tc.old, tc.new), "--guardrails", incidentFile, "--from", q[0], "--to", q[1], "--service", q[2]), tc.code, tc.says)
	}
}

func TestGraphOfSeveralPolicies(t *testing.T) {
	got := shell{}.run(t, "graph", teams(t), "-o", "dot")
	planSays(t, got, 0, "ops/bastion", "shop/web", "billing/api", "until 2030-01-31")
	if strings.Contains(got.Stdout, "invoices") || strings.Count(got.Stdout, "https") != 2 {
		t.Errorf("want both sides of the invoices as one arrow between tiers, got:\n%s", got.Stdout)
	}
}

func TestPlanOfANewBlock(t *testing.T) {
	before, after := teams(t), teams(t, "  attachmentModes:", "  block: [{name: b, cidrs: [192.0.2.0/24]}]\n  attachmentModes:")
	planSays(t, shell{}.run(t, "plan", before, after), 1, "- 192.0.2.0/24 -> web: https")
}

func TestPlanNamesThoseWhoNameARemovedTier(t *testing.T) {
	planSays(t, shell{}.run(t, "plan", teams(t), teams(t, "{name: api,", "{name: v2,", "to: [api]", "to: [v2]")), 1, "team-shop/shop")

	c := newPlanCloud(t)
	web := c.group("shop-web", planHTTPS+" [xp:public]")
	c.stdin = planDocument("shop", "tiers: [{name: front}]") + fmt.Sprintf(`status: {tiers: [{name: web, groupID: %s, rules: 1, ready: true}],
  dependents: [{namespace: team-b, kind: CloudNetworkPolicy, name: billing, tier: web, state: Resolved}]}`, web)
	planSays(t, c.run(t, "plan", "-"), 1, "team-b/billing")
}

func TestALiveObjectSaysThatGuardrailsWereLeftOut(t *testing.T) {
	const baseline = "ingress 9100 10.250.0.0/24 [xp:Baseline.default.metrics.in.tcp.v4]"
	c := newPlanCloud(t)
	web := c.group("shop-web", planHTTPS+" [xp:public]", baseline)
	c.stdin = planDocument("shop", planWeb("")) + fmt.Sprintf("status: {guardrails: [default], tiers: [{name: web, groupID: %s, rules: 2, ready: true}]}", web)
	planSays(t, c.run(t, "plan", "-"), 0, "No changes.", "Guardrails were left out", "bound by default")
	planSays(t, c.run(t, "explain", "-", "--from", "10.250.0.1", "--to", "web", "--service", "tcp/9100"), 1, "Guardrails were left out")

	limits := file(t, "g.yaml", "{apiVersion: neutron.m.crossplane.io/v1alpha1, kind: ClusterGuardrails, metadata: {name: default}, spec: {baseline: [{name: metrics, from: [10.250.0.0/24], services: [tcp/9100]}]}}")
	if got := c.run(t, "plan", "-", "--guardrails", limits); got.Code != 0 || strings.Contains(got.Stdout+got.Stderr, "left out") {
		t.Errorf("want no change and no note, got %+v", got)
	}
}
