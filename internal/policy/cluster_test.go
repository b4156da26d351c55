package policy

import (
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	guardrailsv1 "github.com/provider-neutron/provider-neutron/apis/guardrails/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/plan/ruleplan"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/fqdn"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// under returns the namespace "team", bound by ClusterGuardrails of these specs, named g, h and so on.
func under(t *testing.T, specs ...string) Env {
	t.Helper()
	env := Env{Namespace: "team", Now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)}
	for i, spec := range specs {
		env.Guardrails = append(env.Guardrails, Guardrails{Name: string(rune('g' + i)), ClusterGuardrailsSpec: *decode[guardrailsv1.ClusterGuardrailsSpec](t, spec)})
	}
	return env
}

func TestClusterGuardrails(t *testing.T) {
	const (
		deny   = `baseline: [{name: in, from: [128.0.0.0/1], services: [any], action: Deny}, {name: out, to: [128.0.0.0/1], services: [any], action: Deny}]`
		noMail = `baseline: [{name: mail, to: [anywhere], services: [smtp], action: Deny}]`
		public = `flows: [{name: f, from: [anywhere], to: [a], services: [https]}]`
		office = `networks: [{name: office, cidrs: [192.0.2.0/24]}]`
		admin  = `tiers: [{name: a}], flows: [{name: f, from: [office], to: [a], services: [ssh]}]`
	)
	for name, tc := range map[string]struct {
		spec       string
		guardrails []string
		rules      []string
		// says is in a restriction or, if there are no rules, in an error.
		says string
	}{
		"TestsIgnoreADeny": {
			`tiers: [{name: a}], tests: [{from: anywhere, to: a, service: https, expect: Allow}], ` + public,
			[]string{deny},
			[]string{"a: ingress tcp/443 from 0.0.0.0/1"},
			`takes its traffic out of flow "f"`,
		},
		"TestsIgnoreABlock": {
			`tiers: [{name: a}], tests: [{from: anywhere, to: a, service: https, expect: Allow}], ` + public,
			[]string{`block: [{name: b, cidrs: [128.0.0.0/1]}]`},
			[]string{"a: ingress tcp/443 from 0.0.0.0/0"},
			"",
		},
		"OpenIsNarrowed": {
			`tiers: [{name: a, egress: Open}]`,
			[]string{noMail},
			[]string{"a: egress icmp to 0.0.0.0/0", "a: egress tcp/1-24 to 0.0.0.0/0", "a: egress tcp/26-65535 to 0.0.0.0/0", "a: egress udp to 0.0.0.0/0"},
			"the Open egress of tier a allows only",
		},
		"AnImportOnlyReports": {
			`tiers: [{name: a, import: {name: old}, managementPolicies: [Observe]}], flows: [{name: f, from: [anywhere], to: [a], services: [ssh]}]`,
			[]string{`exposure: [{name: login, services: [ssh]}], baseline: [{name: m, from: [10.0.0.1], services: [http]}]`},
			[]string{"a: ingress tcp/22 from 0.0.0.0/0"},
			`guardrail "g/login"`,
		},
		"EveryObjectApplies": {
			`tiers: [{name: a}]`,
			[]string{`baseline: [{name: m, from: [10.0.0.1], services: [http]}]`, `baseline: [{name: m, from: [10.0.0.2], services: [ssh]}]`},
			[]string{"a: ingress tcp/80 from 10.0.0.1/32", "a: ingress tcp/22 from 10.0.0.2/32"},
			"",
		},
		"ABaselineNamesATier": {
			`tiers: [{name: a}]`,
			[]string{`networks: [{name: m, tierRef: {namespace: ops, policy: ops, tier: m}}], baseline: [{name: m, from: [m], services: [http]}]`},
			[]string{"a: ingress tcp/80 from tier ops/ops/m (IPv4)"},
			"",
		},
		"SharedNetwork":   {admin, []string{office, office}, []string{"a: ingress tcp/22 from 192.0.2.0/24"}, ""},
		"OwnNetworkFirst": {`networks: [{name: office, cidrs: [10.0.0.1]}], ` + admin, []string{office}, []string{"a: ingress tcp/22 from 10.0.0.1/32"}, ""},
		"TwoMeanings":     {admin, []string{office, `networks: [{name: office, cidrs: [10.0.0.1]}]`}, nil, `g and h each declare network "office"`},
		"OtherMode":       {`tiers: [{name: a, attachTo: {portTags: [a]}}]`, []string{`attachmentModes: [Exclusive]`}, nil, "Exclusive"},
	} {
		t.Run(name, func(t *testing.T) {
			got := Compile("p", parse(t, tc.spec), under(t, tc.guardrails...))
			var said []string
			for _, f := range got.Findings.Of(Error) {
				said = append(said, f.Message)
			}
			if tc.rules != nil {
				if diff := cmp.Diff(tc.rules, rulesOf(t, got), anyOrder()); diff != "" {
					t.Errorf("-want, +got:\n%s", diff)
				}
				for _, r := range got.Restrictions {
					said = append(said, r.Message)
				}
			}
			if text := strings.Join(said, "\n"); !strings.Contains(text, tc.says) || tc.says == "" && text != "" {
				t.Errorf("want %q, got %q", tc.says, said)
			}
		})
	}
}

func TestABaselineDenyIsKeptOutOfTheAnswersOfDNS(t *testing.T) {
	got := Compile("p", parse(t, `networks: [{name: pay, fqdns: [pay.example]}], tiers: [{name: a}], flows: [{name: f, from: [a], to: [pay], services: [https, smtp]}]`),
		under(t, `baseline: [{name: out, to: [192.0.2.0/24], services: [smtp], action: Deny}]`))
	if len(got.Groups) == 0 {
		t.Fatal(got.Findings)
	}
	var sources []ruleplan.Source
	for _, r := range got.Groups[0].Parameters(objectOf).Rules {
		sources = append(sources, ruleplan.Source{Marker: ruleplan.Marker(r.Name), Rule: r.Rule})
	}
	names := fqdn.Cache{}
	names.Learn(fqdn.Question{Name: "pay.example", Family: rule.IPv4}, fqdn.Answer{Addresses: []netip.Addr{netip.MustParseAddr("192.0.2.1"), netip.MustParseAddr("198.51.100.1")}}, time.Now(), 0)
	entries, err := ruleplan.Expand(sources, ruleplan.Peers{Names: names})
	var rules []string
	for _, e := range entries {
		for _, r := range e.Rules {
			rules = append(rules, r.String())
		}
	}
	want := []string{"egress tcp/25 to 198.51.100.1/32", "egress tcp/443 to 192.0.2.1/32", "egress tcp/443 to 198.51.100.1/32"}
	if diff := cmp.Diff(want, rules, anyOrder()); err != nil || diff != "" {
		t.Errorf("%v: -want, +got:\n%s", err, diff)
	}
}

func TestNoDenyOfThePlatformsSpoilsAPolicy(t *testing.T) {
	seen := tally{}
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t, knownPeers)
		w.Baseline = nil
		alone, _ := w.fix(t)
		deny := v1alpha1.BaselineFlow{Name: "deny", Action: v1alpha1.ActionDeny, Services: some[v1alpha1.ServiceReference](t, serviceNames)}
		*pick(t, &deny.From, &deny.To) = some[v1alpha1.Endpoint](t, prefixes)
		g := Guardrails{Name: "g"}
		if g.Baseline = []v1alpha1.BaselineFlow{deny}; len(g.Check().Of(Error)) > 0 {
			return
		}
		got := Compile("p", &w.Spec, Env{Guardrails: []Guardrails{g}})
		more := slices.DeleteFunc(slices.Clone(got.Findings), func(f Finding) bool { return f.InGuardrails() || slices.Contains(alone.Findings, f) })
		if len(more) > 0 || got.Groups == nil {
			t.Fatalf("%+v brings %v\n%v\n%v", deny, more, got.Findings, w)
		}
		seen.note("a restriction", len(got.Restrictions) > 0)
	})
	seen.require(t, "a restriction")
}

// The provider's own planner takes the block out, and so this holds for any object with rules.
func TestNoPolicyPassesABlockedAddress(t *testing.T) {
	seen := tally{}
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t, knownPeers)
		result, _ := w.fix(t)
		g := Guardrails{Name: "g"}
		g.Block = []guardrailsv1.Block{{Name: "b", CIDRs: some[v1alpha1.CIDR](t, prefixes)}}
		limits, _ := g.Limits()
		for _, group := range result.Groups {
			var sources []ruleplan.Source
			for _, r := range group.Parameters(objectOf).Rules {
				sources = append(sources, ruleplan.Source{Marker: ruleplan.Marker(r.Name), Rule: r.Rule})
			}
			entries, err := ruleplan.Expand(sources, ruleplan.Peers{Self: "self"})
			if err != nil {
				t.Fatal(err)
			}
			passed := func(s ruleplan.State) map[rule.Direction]traffic.Set {
				sets := map[rule.Direction]traffic.Set{}
				for _, want := range ruleplan.Make(s).Add {
					if p, ok := want.Rule.Spec().Remote.Prefix(); ok {
						d := want.Rule.Spec().Direction
						sets[d] = sets[d].Union(traffic.Product(traffic.AddressesOf(p), traffic.SpanOf(want.Rule)))
					}
				}
				return sets
			}
			actor := ruleplan.Owner{Entries: entries, Mode: ruleplan.Active}
			left := passed(ruleplan.State{Actor: actor, Limits: limits})
			for d, whole := range passed(ruleplan.State{Actor: actor}) {
				want := whole.Subtract(traffic.Product(limits.Blocks[0].Addresses, traffic.Any()))
				if !left[d].Subtract(want).IsEmpty() || !want.Subtract(left[d]).IsEmpty() {
					t.Fatalf("the %s of tier %s is not all but %v\n%v", d, group.Tier, g.Block, w)
				}
				seen.note("a cut", !whole.Subtract(want).IsEmpty() && !want.IsEmpty())
			}
		}
	})
	seen.require(t, "a cut")
}
