package cli

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func planDocument(name, spec string) string {
	return "---\napiVersion: policy.neutron.m.crossplane.io/v1alpha1\nkind: CloudNetworkPolicy\nmetadata: {name: " + name + ", namespace: shop}\nspec: {" + spec + "}\n"
}

func planFile(t *testing.T, spec string) string {
	t.Helper()
	return file(t, "policy.yaml", planDocument("shop", spec))
}

// planSays checks the exit code, and that the output has each of some texts.
func planSays(t *testing.T, got outcome, code int, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if got.Code != code || !strings.Contains(got.Stdout+got.Stderr, text) {
			t.Errorf("want exit code %d and %q, got %d:\n%s%s", code, text, got.Code, got.Stdout, got.Stderr)
		}
	}
}

const planSSH = "tiers: [{name: web}, {name: db}], flows: [{name: admin, from: [%s], to: [web, db], services: [ssh]}]"

func TestPlanBetweenFiles(t *testing.T) {
	old, next := planFile(t, fmt.Sprintf(planSSH, "192.0.2.0/24")), planFile(t, fmt.Sprintf(planSSH, "192.0.2.0/25"))
	// Two files need no cloud, whatever the environment names.
	sh := shell{env: map[string]string{"OS_CLOUD": "missing"}}
	warnings := cmpopts.IgnoreFields(outcome{}, "Stderr")
	want := outcome{Code: 1, Stdout: `Policy shop/shop: Traffic changes, in 4 steps.

Traffic lost
  - 192.0.2.128/25 -> db, web: ssh

Steps (in order within each tier)
  + db: add ingress tcp/22 from 192.0.2.0/25: Flow admin
  - db: revoke ingress tcp/22 from 192.0.2.0/24
  + web: add ingress tcp/22 from 192.0.2.0/25: Flow admin
  - web: revoke ingress tcp/22 from 192.0.2.0/24

Quota
  ! Rules: 2 now, 4 at the peak, 2 after. The peak is 1 over the limit of 3: raise the quota, or set updateStrategy: RevokeFirst, which may interrupt traffic.
  Other rules of the project count too, and are left out here. Set the limit with --quota, or plan against the cloud.
`}
	if diff := cmp.Diff(want, sh.run(t, "plan", old, next, "--quota", "3"), warnings); diff != "" {
		t.Error(diff)
	}
	halves := planFile(t, fmt.Sprintf(planSSH, "192.0.2.0/25, 192.0.2.128/25"))
	if diff := cmp.Diff(outcome{Stdout: "Policy shop/shop: No changes.\n"}, sh.run(t, "plan", old, halves), warnings); diff != "" {
		t.Error(diff)
	}
	described := planFile(t, strings.Replace(fmt.Sprintf(planSSH, "192.0.2.0/24"), "name: web", "name: web, description: Web", 1))
	planSays(t, sh.run(t, "plan", old, described), 1, "Traffic stays the same, in 1 step.")
	planSays(t, sh.run(t, "plan", os.DevNull, next), 1, `create group "shop-db"`)
	planSays(t, sh.run(t, "plan", old, os.DevNull), 1, `delete group "shop-db"`)
	planSays(t, sh.run(t, "plan", os.DevNull, os.DevNull), 2, "no CloudNetworkPolicy")
	planSays(t, sh.run(t, "plan", old, next, "--cloud", "x"), 2, "two files")
	planSays(t, sh.run(t, "plan", "-", "-"), 2, "only one of the two")
	planSays(t, shell{}.run(t, "plan", old), 2, "--cloud NAME", "a second file")
}

func TestPlanMatchesPoliciesByName(t *testing.T) {
	const spec = "tiers: [{name: web}]"
	old := file(t, "old.yaml", planDocument("a", spec)+planDocument("b", spec))
	sh := shell{stdin: planDocument("c", spec) + strings.Replace(planDocument("a", spec), ", namespace: shop", "", 1)}
	planSays(t, sh.run(t, "plan", old, "-"), 1, "a: No changes.", `create group "c-web"`, `delete group "b-web"`)
	planSays(t, sh.run(t, "plan", old, "-", "--policy", "a"), 0, "No changes.")
	planSays(t, sh.run(t, "plan", old, "-", "--policy", "c"), 1, `create group "c-web"`)
}

func TestPlanAsJSON(t *testing.T) {
	got := shell{}.run(t, "plan", "-o", "json", planFile(t, "tiers: [{name: web}]"),
		planFile(t, "tiers: [{name: web}], flows: [{name: f, from: [web], to: [web], services: [ssh], sides: Ingress}, {name: g, from: [anywhere], to: [web], services: [https]}]"))
	want := `{"changes":true,"policies":[{"namespace":"shop","name":"shop",
		"gained":[{"from":{"text":"anywhere","cidrs":["0.0.0.0/0"]},"to":{"text":"web","tier":"web"},"services":["https"],"ports":["tcp/443"],"families":["IPv4"]}],
		"lost":[],
		"oneSided":[{"from":{"text":"web","tier":"web"},"to":{"text":"web","tier":"web"},"services":["ssh"],"ports":["tcp/22"],"families":["IPv4"],"side":"ingress","opens":true}],
		"effects":[],"unknown":[],"steps":[
		{"action":"addRule","tier":"web","text":"add ingress tcp/22 from tier web (IPv4): Flow f",
			"rule":{"direction":"ingress","ethertype":"IPv4","protocol":"tcp","port_range_min":22,"port_range_max":22,"remote_tier":"web"}},
		{"action":"addRule","tier":"web","text":"add ingress tcp/443 from 0.0.0.0/0: Flow g",
			"rule":{"direction":"ingress","ethertype":"IPv4","protocol":"tcp","port_range_min":443,"port_range_max":443,"remote_ip_prefix":"0.0.0.0/0"}}],
		"notes":[]}],
		"quota":{"scope":"policies","rules":{"limit":100,"now":0,"peak":2,"after":2,"fits":true},"groups":null,
		"note":"Other rules of the project count too, and are left out here. Set the limit with --quota, or plan against the cloud."}}`
	if diff := cmp.Diff(strings.Join(strings.Fields(want), ""), strings.Join(strings.Fields(got.Stdout), "")); diff != "" {
		t.Error(diff, got.Stderr)
	}
}

func TestPlanKeepsTextAsText(t *testing.T) {
	next := planFile(t, "tiers: [{name: web, description: \"```\\n@all <b>\\e[2J\"}]")
	for _, format := range []string{"text", "markdown"} {
		planSays(t, shell{}.run(t, "plan", os.DevNull, next, "-o", format), 1, "\"```\\n@all <b>\\x1b[2J\"")
	}
	planSays(t, shell{}.run(t, "plan", os.DevNull, next, "-o", "markdown"), 1, "</summary>\n\n````diff\n+ web: create", "\n````\n\n</details>")
}

func TestPlanFitsAComment(t *testing.T) {
	var hosts []string
	for i := range 250 {
		hosts = append(hosts, fmt.Sprintf("10.0.%d.1", i))
	}
	next := planFile(t, "networks: [{name: many, cidrs: ["+strings.Join(hosts, ", ")+"]}], "+strings.Replace(fmt.Sprintf(planSSH, "many"), "[ssh]", "[ssh, http, https]", 1))
	got := shell{}.run(t, "plan", os.DevNull, next, "-o", "markdown")
	planSays(t, got, 1, "+ many -> db, web: http, https, ssh", "Left out for lack of room", "over the limit of 100")
	if len(got.Stdout) > 65536 {
		t.Errorf("the comment has %d bytes", len(got.Stdout))
	}
}

func TestPlanTheMendingOfAFailedTest(t *testing.T) {
	const test = ", tests: [{from: 192.0.2.200, to: db, service: ssh, expect: Deny}]"
	failing, fixed := planFile(t, fmt.Sprintf(planSSH, "192.0.2.0/24")+test), planFile(t, fmt.Sprintf(planSSH, "192.0.2.0/25")+test)
	planSays(t, shell{}.run(t, "plan", failing, fixed), 1, "- 192.0.2.128/25 -> db, web: ssh", "expects Deny")
	planSays(t, shell{}.run(t, "plan", fixed, failing), 2, "expects Deny")
}
