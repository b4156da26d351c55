package policy

import (
	"math/big"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
)

func TestExposureCountsAddresses(t *testing.T) {
	seen, places := tally{}, slices.Concat(places, multicast)
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t, knownPeers)
		w.Spec.Tiers[0].Stateful = new(pick(t, true, false))
		result, _ := w.fix(t)
		rules, baseline := readGroups(result.Groups), (&world{Spec: v1alpha1.PolicySpec{IPFamilies: w.Spec.IPFamilies}, Baseline: w.Baseline}).ranked()
		closed := &world{Spec: v1alpha1.PolicySpec{IPFamilies: w.Spec.IPFamilies, Tiers: []v1alpha1.Tier{{Name: "a"}, {Name: "b"}, {Name: "c"}}}}
		for range 4 {
			length := func(from ...int32) *int32 { return pick(t, nil, new(pick(t, from...)), new(pick(t, from...))) }
			e := v1alpha1.Exposure{
				Name: "limit", Services: some[v1alpha1.ServiceReference](t, serviceNames), Sides: pick[v1alpha1.Sides](t, "", "Ingress", "Egress", "Both"),
				WidestIPv4: length(0, 1, 23, 24, 25, 32), WidestIPv6: length(0, 64, 65, 128), Trusted: pick(t, nil, some[v1alpha1.Endpoint](t, prefixes)),
			}
			type key struct {
				tier   string
				d      neutron.Direction
				v6     bool
				packet int
			}
			counts, want := map[key]*big.Int{}, false
			eachSideAt(places, func(tier string, d neutron.Direction, peer machine) {
				if within(e.Trusted, peer.addr) || e.Sides != "Both" && (e.Sides == "Egress") != (d == neutron.DirectionEgress) {
					return
				}
				var guarded mask
				for _, s := range e.Services {
					guarded |= peer.of(meanings[s])
				}
				open := guarded & rules.allows(tier, d, peer) &^ closed.firstMatch(baseline, tier, d, peer)
				most, widest := new(big.Int), map[bool]*int32{false: e.WidestIPv4, true: e.WidestIPv6}[peer.addr.Is6()]
				if widest != nil {
					most.Lsh(big.NewInt(1), uint(peer.addr.BitLen()-int(*widest)))
				}
				for i := range packets {
					if k := (key{tier, d, peer.addr.Is6(), i}); open&(1<<i) != 0 {
						if counts[k] == nil {
							counts[k] = new(big.Int)
						}
						counts[k].Add(counts[k], places[slices.IndexFunc(places, func(p place) bool { return p.addr == peer.addr })].count)
						want = want || counts[k].Cmp(most) > 0
					}
				}
			})
			got := Compile("p", &w.Spec, Env{Guardrails: FromInput(&v1alpha1.Guardrails{GuardrailsSpec: v1alpha1.GuardrailsSpec{Baseline: w.Baseline, Exposure: []v1alpha1.Exposure{e}}})})
			if want != (got.Groups == nil) {
				t.Fatalf("too wide is %t under %+v, and the errors are %v\n%v", want, e, got.Findings.Of(Error), w)
			}
			seen.note("too much open", want)
			seen.note("little enough open", !want && len(counts) > 0)
		}
	})
	seen.require(t, "too much open", "little enough open")
}

func TestGuardrails(t *testing.T) {
	const ssh = `exposure: [{name: admin, services: [ssh], widestIPv4: 24, widestIPv6: 64}]`
	in := func(from, service string) string {
		return `tiers: [{name: a}, {name: b, subnets: [10.0.0.0/16], matchBy: Subnets}], flows: [{name: f, from: [` + from + `], to: [a], services: [` + service + `]}]`
	}
	const set = `networks: [{name: set, addressGroupID: ` + someID + `}], `
	const dns = `networks: [{name: dns, fqdns: [example.org]}], `
	flow := []string{"spec.flows[0]"}
	cases := map[string]struct {
		spec, guardrails string
		errors           []string
	}{
		"AtTheLimit":          {in("10.0.0.0/25, 10.9.0.0/25", "ssh"), ssh, nil},
		"ScatteredBlocks":     {in("10.0.0.0/25, 10.9.0.0/25, 10.7.0.1", "ssh"), ssh, flow},
		"TwoHalves":           {in("0.0.0.0/1, 128.0.0.0/1", "ssh"), `exposure: [{name: admin, services: [ssh], widestIPv4: 1}]`, flow},
		"Any":                 {in("anywhere", "any"), ssh, flow},
		"OtherPort":           {in("anywhere", "https"), ssh, nil},
		"IPv6":                {in(`"2001:db8::/63"`, "ssh"), ssh, flow},
		"RedefinedService":    {`services: [{name: ssh, ports: [tcp/2222]}], ` + in("anywhere", "tcp/22, ssh"), ssh, flow},
		"ByGroup":             {in("a", "ssh"), ssh, nil},
		"BySubnets":           {in("b", "ssh"), ssh, flow},
		"AddressGroup":        {set + in("set", "ssh"), ssh, flow},
		"TrustedAddressGroup": {set + in("set", "ssh"), set + `exposure: [{name: admin, services: [ssh], trusted: [set]}]`, nil},
		"Names":               {dns + in("dns", "ssh"), ssh, nil},
		"NamesUnderNoAddress": {dns + in("dns", "ssh"), `exposure: [{name: admin, services: [ssh]}]`, flow},
		"OpenEgress":          {`tiers: [{name: a, egress: Open}]`, `exposure: [{name: mail, services: [smtp], sides: Egress}]`, []string{"spec.tiers[0].egress"}},
		"Replies":             {`tiers: [{name: a, stateful: false, ephemeralPorts: 1-65535}], flows: [{name: f, from: [a], to: [anywhere], services: [https]}]`, ssh, flow},
		"RepliesToBaseline": {
			`tiers: [{name: a, stateful: false, ephemeralPorts: 1-65535}]`, ssh + `, baseline: [{name: web, to: [anywhere], services: [https]}]`, []string{"spec.tiers[0].stateful"},
		},
		"BaselineIsNotCounted": {in("10.0.0.0/8", "ssh"), ssh + `, baseline: [{name: ops, from: [10.0.0.0/8], services: [ssh]}]`, nil},
		"WithinBudget":         {in("10.0.0.1", "dns"), `maxRules: 2`, nil},
		"OverBudget":           {in("10.0.0.1", "dns"), `maxRules: 3, baseline: [{name: boot, to: [metadata], services: [http]}]`, []string{"spec.flows"}},
		"AllowedConfig":        {`tiers: [{name: a}]`, `allowedProviderConfigs: [{kind: ClusterProviderConfig, name: default}]`, nil},
		"OtherConfig":          {`tiers: [{name: a}]`, `allowedProviderConfigs: [{kind: ProviderConfig, name: default}]`, []string{"spec.providerConfigRef"}},
		"Faulty": {
			`tiers: [{name: a}]`,
			`baseline: [{name: b, services: [ssh]}, {name: c, to: [a], services: [ssh]}], exposure: [{name: e, services: [x], widestIPv4: 33}], allowedProviderConfigs: [], maxRules: 0`,
			[]string{
				"guardrails.baseline[0]", "guardrails.baseline[1].to[0]", "guardrails.exposure[0].services[0]", "guardrails.exposure[0].widestIPv4",
				"guardrails.allowedProviderConfigs", "guardrails.maxRules",
			},
		},
		"TooMany": {`tiers: [{name: a}]`, `baseline: [` + strings.Repeat("{name: b}, ", maxGuardrails) + `{name: b}]`, []string{"guardrails.baseline"}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			got := Compile("p", parse(t, tc.spec), Env{Guardrails: FromInput(decode[v1alpha1.Guardrails](t, tc.guardrails))})
			if diff := cmp.Diff(tc.errors, paths(got.Findings.Of(Error))); diff != "" || (tc.errors == nil) != (got.Groups != nil) {
				t.Errorf("Compile(...): %d groups; -want errors, +got:\n%s\n%v", len(got.Groups), diff, got.Findings)
			}
		})
	}
}

func TestRepliesDoNotOpenWhatTheBaselineDenies(t *testing.T) {
	const (
		web = `{name: web, to: [anywhere], services: [https], priority: 100}`
		ssh = `{name: closed, from: [anywhere], services: [ssh], action: Deny}`
		all = `{name: closed, from: [anywhere], services: [any], action: Deny}`
	)
	for name, tc := range map[string]struct {
		ports, baseline string
		told            bool
	}{
		"WidePorts":     {"1-65535", web + ", " + ssh, true},
		"UsualPorts":    {"32768-65535", web + ", " + ssh, false},
		"AllIsDenied":   {"32768-65535", web + ", " + all, true},
		"AllowedAnyway": {"32768-65535", web + ", " + all + `, {name: high, from: [anywhere], services: [tcp/1024-65535], priority: 100}`, false},
	} {
		t.Run(name, func(t *testing.T) {
			got := Compile("p", parse(t, `tiers: [{name: a, stateful: false, ephemeralPorts: `+tc.ports+`}]`), Env{Guardrails: FromInput(decode[v1alpha1.Guardrails](t, "baseline: ["+tc.baseline+"]"))})
			ssh, err := got.Model.Explain(Question{From: "anywhere", To: "a", Service: "ssh"})
			if err != nil || !ssh.All(false) || isNarrowed(got) != tc.told {
				t.Errorf("want ssh closed, and a restriction is %t; got %v, %v and %v", tc.told, ssh, err, got.Restrictions)
			}
		})
	}
}
