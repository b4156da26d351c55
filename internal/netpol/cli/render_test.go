package cli

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const renderPolicy = checkHeader + `  networks:
    - {name: mirror, fqdns: [mirror.example.org]}
    - {name: bastion, groupRef: {name: bastion}}
  tiers: [{name: db, stateful: false}, {name: idle}, {name: web, egress: Open}]
  flows:
    - {name: sql, from: [web], to: [db], services: [tcp/5432]}
    - {name: echo, from: [bastion], to: [web], services: ["icmp/8:0"]}
    - {name: mirror, from: [mirror], to: [web], services: [udp/1-9]}
`

func TestRenderTable(t *testing.T) {
	want := outcome{Stderr: "netpol: <stdin> has 2 warnings: see netpol check\n", Stdout: `Tier db: group p-db, 2 rules, stateless
  DIRECTION  FAMILY  SERVICE         REMOTE    FLOWS
  ingress    IPv4    tcp/5432        tier web  sql
  egress     IPv4    tcp/1024-65535  tier web  replies to sql

Tier idle: group p-idle, 0 rules
  Nothing may enter or leave.

Tier web: group p-web, 2 rules and those of DNS names
  DIRECTION  FAMILY  SERVICE   REMOTE                 FLOWS
  ingress    IPv4    icmp/8:0  SecurityGroup bastion  echo
  ingress    IPv4    udp/1-9   mirror.example.org     mirror
  egress     IPv4    any       0.0.0.0/0              (open egress)

Total: 3 groups, 4 rules and those of DNS names
`}
	if diff := cmp.Diff(want, shell{stdin: renderPolicy}.run(t, "render", "-")); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
}

func TestRenderJSON(t *testing.T) {
	var want any
	if err := json.Unmarshal([]byte(`{"groups": [
		{"tier": "db", "name": "p-db", "rules": [
			{"direction": "ingress", "ethertype": "IPv4", "protocol": "tcp", "port_range_min": 5432, "port_range_max": 5432, "remote_tier": "web"},
			{"direction": "egress", "ethertype": "IPv4", "protocol": "tcp", "port_range_min": 1024, "port_range_max": 65535, "remote_tier": "web"}]},
		{"tier": "idle", "name": "p-idle", "rules": []},
		{"tier": "web", "name": "p-web", "rules": [
			{"direction": "ingress", "ethertype": "IPv4", "protocol": "icmp", "port_range_min": 8, "port_range_max": 0, "remote_group_ref": "bastion"},
			{"direction": "ingress", "ethertype": "IPv4", "protocol": "udp", "port_range_min": 1, "port_range_max": 9, "remote_fqdn": "mirror.example.org"},
			{"direction": "egress", "ethertype": "IPv4", "remote_ip_prefix": "0.0.0.0/0"}]}]}`), &want); err != nil {
		t.Fatal(err)
	}
	claim := strings.NewReplacer(".m.", ".", "Policy\n", "PolicyClaim\n").Replace(renderPolicy)
	composite := strings.NewReplacer(".m.", ".", "kind: C", "kind: XC", "name: p, namespace: ns", "name: p-x7k2q").Replace(renderPolicy) +
		"  claimRef: {apiVersion: v, kind: k, name: p, namespace: ns}\n"
	for name, text := range map[string]string{
		"Clean":             renderPolicy,
		"Untidy":            strings.NewReplacer("tcp/5432", `" TCP / 5432 "`, "[web]", `[" web "]`, "\n", "  \r\n").Replace(renderPolicy),
		"Claim":             claim,
		"Composite":         composite,
		"ClaimAndComposite": claim + "---\n" + composite,
	} {
		t.Run(name, func(t *testing.T) {
			out := shell{stdin: text}.run(t, "render", "-o", "json", "-")
			var got any
			if err := json.Unmarshal([]byte(out.Stdout), &got); err != nil {
				t.Fatal(out, err)
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("-want, +got:\n%s", diff)
			}
		})
	}
}

func TestRenderYAMLPassesCheck(t *testing.T) {
	resources := shell{}.run(t, "render", "-o", "yaml", "../../../examples/shop/claim.yaml").Stdout
	got := shell{stdin: resources + "---\n" + checkPolicy}.run(t, "check", "-")
	wantLines(t, got.Stdout, "ok", "Also checked 4 resources of the provider.\n")
}

func TestRenderNeedsOneValidPolicy(t *testing.T) {
	two := checkPolicy + "---\n" + strings.Replace(checkPolicy, "name: p,", "name: q,", 1)
	for text, want := range map[string]string{
		two:                        "netpol: <stdin> has 2 policies: choose one of ns/p, ns/q with --policy\n",
		checkPolicy + checkFailing: "<stdin>:8:5: error: spec.tests[0]:",
	} {
		got := shell{stdin: text}.run(t, "render", "-")
		if wantLines(t, got.Stderr, want); got.Code != 2 || got.Stdout != "" {
			t.Errorf("want exit code 2 and no output, got %+v", got)
		}
	}
	if got := (shell{stdin: two}).run(t, "render", "-", "--policy", "ns/q"); !strings.HasPrefix(got.Stdout, "Tier web: group q-web,") {
		t.Errorf("with --policy: %+v", got)
	}
}
