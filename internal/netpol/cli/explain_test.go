package cli

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/provider-neutron/provider-neutron/internal/netpol/explain"
)

const explainHeader = `apiVersion: policy.neutron.m.crossplane.io/v1alpha1
kind: CloudNetworkPolicy
metadata: {name: p, namespace: p}
spec:
`

const explainPolicy = explainHeader + `  networks:
    - {name: blocked, cidrs: [198.51.100.0/24]}
    - {name: office, cidrs: [203.0.113.0/24], except: [203.0.113.7]}
  tiers: [{name: web, egress: Open}, {name: app}, {name: db}, {name: edge, stateful: false}]
  flows:
    - {name: abuse, from: [blocked], to: [web], services: [any], action: Deny, priority: 100}
    - {name: public, from: [anywhere], to: [web], services: [https]}
    - {name: web-app, from: [web], to: [app], services: [tcp/8080, proto/99]}
    - {name: half, from: [db], to: [app], services: [ssh], sides: Ingress}
    - {name: admin, from: [office], to: [app, edge], services: [ssh]}
  tests: [{from: web, to: db, service: ssh, expect: Allow}]
`

// wantSaid checks the exit code, and that the output has each text, however it is spaced.
func (o outcome) wantSaid(t *testing.T, code int, texts ...string) {
	t.Helper()
	said := strings.Join(strings.Fields(o.Stdout+o.Stderr), " ")
	for _, text := range texts {
		if o.Code != code || !strings.Contains(said, text) {
			t.Errorf("want exit code %d and %q, got %d:\n%s%s", code, text, o.Code, o.Stdout, o.Stderr)
		}
	}
}

func (o outcome) wantVerdict(t *testing.T, code int, texts ...string) {
	t.Helper()
	o.wantSaid(t, code, texts...)
	if word, _, _ := strings.Cut(o.Stdout, " "); word != []string{"ALLOW", "DENY", ""}[code] {
		t.Errorf("the first word is %q, with exit code %d", word, code)
	}
}

func TestExplainAFile(t *testing.T) {
	cases := map[string]struct {
		args string
		code int
		says []string
	}{
		"Allowed":   {"--from web --to app --service tcp/8080", 0, []string{`flow "web-app" allows it (<stdin>:12:`, "rule in p-app: ingress tcp/8080 from tier web", "address of web or app: it is assumed"}},
		"NoFlow":    {"--from web --to db --service ssh", 1, []string{"egress: Open allows it (<stdin>:8:", `ingress stopped tier "db": no flow allows it`}},
		"Denied":    {"--from blocked --to web --service https", 1, []string{`flow "abuse" denies it (<stdin>:10:`}},
		"Mixed":     {"--from anywhere --to web --service https", 1, []string{"only part of it passes", "passes part of", "such as tcp/443 from 198.51.100.0"}},
		"Family":    {"--from web --to app --service tcp/8080 --family ipv6", 1, []string{"stopped IPv6"}},
		"Stateless": {"--from office --to edge --service ssh", 0, []string{`reply egress passes tier "edge": the rule for replies to flow "admin"`, "one of 32768-60999"}},
		"Discovery": {"--from db --to app --service icmpv6/135", 1, []string{"Doubt: IPv6 neighbour discovery"}},
		"DHCP":      {"--from db --to 255.255.255.255 --service udp/67", 1, []string{"Doubt: The cloud's answers to DHCP"}},
		"Unasked":   {"--from web --to 192.0.2.1 --service icmp/0", 0, []string{"Doubt: A stateful group passes icmp/0 only"}},
		"BadFamily": {"--to app --family 5", 2, []string{"--family"}},
		"BadTier":   {"--from wbe --to app --service ssh", 2, []string{`from: "wbe" is not a tier`}},
		"NoService": {"--from web --to app", 2, []string{"--service is missing"}},
		"NoEnds":    {"", 2, []string{"give --from"}},
		"NoTier":    {"--to office", 2, []string{`"office" is not a tier`}},
	}
	// The cloud does not exist, and is not looked for.
	sh := shell{stdin: explainPolicy, env: map[string]string{"OS_CLOUD": "prod"}}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			sh.run(t, strings.Fields("explain - "+tc.args)...).wantVerdict(t, tc.code, tc.says...)
		})
	}
}

func TestExplainJudgesReplies(t *testing.T) {
	const text = explainHeader + `  networks: [{name: pay, fqdns: [pay.example.org]}]
  tiers:
    - {name: app}
    - {name: mute, stateful: false, replyRules: false}
    - {name: edge, stateful: false}
    - {name: old, stateful: false, ephemeralPorts: 1025-5000}
  flows:
    - {name: in, from: [192.0.2.0/24, app, old], to: [mute, edge], services: [https, ping, icmp/3]}
    - {name: out, from: [mute, old], to: [pay], services: [https]}
    - {name: quiet, from: [edge], to: [192.0.2.128/25], services: [tcp/40000], action: Deny, sides: Egress}
`
	const oneWay = "packets arrive, but replies are stopped"
	for args, want := range map[string]struct {
		code int
		says []string
	}{
		"--from app --to mute --service https":         {1, []string{oneWay, "one-way IPv4 tcp/443", `reply egress stopped tier "mute": no flow allows it`}},
		"--from app --to mute --service ping":          {1, []string{oneWay, "a reply such as icmp/0:0"}},
		"--from app --to mute --service icmp/3":        {0, []string{"passes IPv4 icmp/3"}},
		"--from mute --to pay --service https":         {1, []string{oneWay, "reply ingress stopped", "egress tcp/443 to pay.example.org"}},
		"--from 192.0.2.127 --to edge --service https": {0, []string{"reply egress passes"}},
		"--from 192.0.2.128 --to edge --service https": {1, []string{oneWay, `flow "quiet" denies it`, "tcp/40000", "Some replies do pass"}},
		"--from old --to edge --service https":         {0, []string{"reply egress passes", "reply ingress passes", "one of 1025-5000"}},
		"--from app --to mute --service https -o json": {1, []string{`"verdict": "DENY"`, `"oneWay": true`}},
		"--to edge --service https":                    {0, []string{"192.0.2.0/25 tcp/443 IPv4 in passes 192.0.2.128/25 tcp/443 IPv4 in passes one way"}},
		"--to mute --service https":                    {0, []string{"tier app tcp/443 IPv4 in passes one way"}},
		"--from mute":                                  {0, []string{"pay tcp/443 IPv4 out passes one way"}},
		"--from old --service https":                   {0, []string{"pay tcp/443 IPv4 out passes tier edge"}},
	} {
		t.Run(args, func(t *testing.T) {
			shell{stdin: text}.run(t, strings.Fields("explain - "+args)...).wantSaid(t, want.code, want.says...)
		})
	}
}

func TestExplainLists(t *testing.T) {
	for args, want := range map[string][]string{
		"--to web":               {"anywhere except blocked: tcp/443 passes", "web: tcp/443 passes"},
		"--to app":               {"office: tcp/22 passes", "db: tcp/22 stopped", "web: tcp/8080 proto/99 passes"},
		"--to app --service ssh": {"office: tcp/22 passes", "db: tcp/22 stopped"},
		"--to app --family IPv6": nil,
		"--to db":                nil,
		"--from web":             {"anywhere: any passes", "app: tcp/8080 proto/99 passes", "web: tcp/443 passes"},
		"--from edge":            {"office: tcp/1024-65535 replies"},
	} {
		o := shell{stdin: explainPolicy}.run(t, strings.Fields("explain - -o json "+args)...)
		var out struct{ Peers []explain.Row }
		if err := json.Unmarshal([]byte(o.Stdout), &out); err != nil || o.Code != 0 {
			t.Fatalf("%s: %v: %+v", args, err, o)
		}
		var got []string
		for _, r := range out.Peers {
			got = append(got, r.Peer+": "+strings.Join(r.Services, " ")+" "+string(r.Status))
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: -want +got:\n%s", args, diff)
		}
	}
	shell{stdin: explainPolicy}.run(t, "explain", "-", "--to", "app").wantSaid(t, 0, "tier db tcp/22 IPv4 half stopped by its own egress")
}

func TestAnEmptyListKeepsItsDoubt(t *testing.T) {
	// A host of edge in 10.0.0.0/8 can be reached through its rule for replies.
	const text = explainHeader + `  tiers: [{name: edge, stateful: false}, {name: app}]
  flows:
    - {name: call, from: [edge], to: [app], services: [https]}
    - {name: inner, from: [app], to: [10.0.0.0/8], services: [tcp]}
`
	shell{stdin: text}.run(t, "explain", "-", "--to", "edge").wantSaid(t, 0, "allows no such ingress. Note: More may pass to or from tier app")
}
