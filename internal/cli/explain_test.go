package cli

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/provider-neutron/provider-neutron/internal/reach"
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
		"Allowed":   {"--from web --to app --service tcp/8080", 0, []string{`flow "web-app" allows it (<stdin>:12:`, "rule in p-app: ingress tcp/8080", "address of web or app: it is assumed"}},
		"NoFlow":    {"--from web --to db --service ssh", 1, []string{"egress: Open allows it (<stdin>:8:", `ingress stopped tier "db": no flow allows it`}},
		"Denied":    {"--from blocked --to web --service https", 1, []string{`flow "abuse" denies it (<stdin>:10:`}},
		"Mixed":     {"--from anywhere --to web --service https", 1, []string{"only part of it passes", "passes part of", "such as tcp/443 from 198.51.100.0"}},
		"Family":    {"--from web --to app --service tcp/8080 --family ipv6", 1, []string{"stopped IPv6"}},
		"Stateless": {"--from office --to edge --service ssh", 0, []string{"Tier edge is stateless"}},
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
		var out struct{ Peers []reach.Row }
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
