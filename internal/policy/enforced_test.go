package policy

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/plan/ruleplan"
)

func TestPortsThatBackendsIgnore(t *testing.T) {
	const refused = ` cannot be enforced, since OVN and Open vSwitch ignore the ports of `
	cases := map[string]struct{ spec, guardrails, want string }{
		"Allow":    {flowsOf("allow anywhere a dccp/80"), "", `spec.flows[0].services[0]: in flow "f0", dccp/80` + refused + `dccp: write "dccp" for all its ports`},
		"Deny":     {flowsOf("deny anywhere a udplite/1-9", "allow anywhere a udplite"), "", `spec.flows[0].services[0]: in flow "f0", udplite/1-9` + refused},
		"Declared": {`services: [{name: s, ports: [tcp/80, dccp/80]}], ` + flowsOf("allow anywhere a s"), "", `spec.flows[0].services[0]: in flow "f0", dccp/80` + refused},
		"Baseline": {"", `baseline: [{name: b, from: [anywhere], services: [dccp/80], action: Deny}]`, `guardrails.baseline[0].services[0]: in flow "Baseline.b", dccp/80` + refused},
		"Exposure": {"", `exposure: [{name: e, services: [udplite/80]}]`, `guardrails.exposure[0].services[0]: in guardrail "e", udplite/80` + refused},
		"AllPorts": {flowsOf("allow anywhere a dccp/1-65535", "allow anywhere a udplite"), "", ""},
		"Test":     {flowsOf("allow anywhere a dccp") + `, tests: [{from: anywhere, to: a, service: dccp/80, expect: Allow}]`, "", ""},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			var guardrails v1alpha1.Guardrails
			if err := yaml.UnmarshalStrict([]byte(tc.guardrails), &guardrails); err != nil {
				t.Fatal(err)
			}
			var want []string
			if tc.want != "" {
				want = []string{"Error " + tc.want}
			}
			checkFindings(t, Compile("p", parse(t, `tiers: [{name: a, stateful: false}], `+tc.spec), Env{Guardrails: FromInput(&guardrails)}).Findings.Of(Error), want)
		})
	}
}

func TestProviderRejectsNoEntry(t *testing.T) {
	seen := tally{}
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t, everyPeer)
		var lists []*[]v1alpha1.ServiceReference
		for i := range w.Spec.Flows {
			lists = append(lists, &w.Spec.Flows[i].Services)
		}
		for i := range w.Baseline {
			lists = append(lists, &w.Baseline[i].Services)
		}
		for _, list := range lists {
			*list = append(*list, pick[v1alpha1.ServiceReference](t, "dccp", "udplite/1-65535", "proto/136", "sctp/9"))
		}
		for i := range w.Spec.Tiers {
			w.Spec.Tiers[i].Stateful = new(pick(t, true, false))
		}
		result, _ := w.fix(t)
		groups := result.Groups

		// One port is refused, or else must do no harm.
		if len(w.Spec.Flows) > 0 {
			f := &w.Spec.Flows[pick(t, 0, len(w.Spec.Flows)-1)]
			f.Services = []v1alpha1.ServiceReference{pick[v1alpha1.ServiceReference](t, "dccp/80", "udplite/2-65535")}
			if r := w.compile(); len(r.Findings.Of(Error)) == 0 {
				groups = append(groups, r.Groups...)
			}
		}
		for _, g := range groups {
			var sources []ruleplan.Source
			for _, r := range g.Parameters(objectOf).Rules {
				sources = append(sources, ruleplan.Source{Marker: ruleplan.Marker(r.Name), Rule: r.Rule})
			}
			entries, err := ruleplan.Expand(sources, ruleplan.Peers{Self: "self", AddressGroupsEnforced: true})
			if err != nil {
				t.Fatalf("tier %s: %v\n%v", g.Tier, err, w)
			}
			for _, e := range entries {
				if e.Refusal != "" {
					t.Fatalf("tier %s, entry %s: %s\n%v", g.Tier, e.Marker, e.Refusal, w)
				}
			}
			seen.note("replies with ignored ports", slices.ContainsFunc(g.Entries, func(e Entry) bool { return e.Reply && e.Protocol.PortsIgnored() }))
		}
	})
	seen.require(t, "replies with ignored ports")
}
