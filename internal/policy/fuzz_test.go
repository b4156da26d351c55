package policy

import (
	"slices"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
)

func FuzzService(f *testing.F) {
	for _, seed := range []string{"any", "tcp/22", " UDP / 1-65535", "icmp", "icmp/8:0", "icmpv6/128", "proto/112", "proto/1", "vrrp", "tcp/0", "sctp/9"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		services, err := parseLiteral(text)
		if (err == nil) == (len(services) == 0) {
			t.Fatalf("parseLiteral(%q) = %v, %v", text, services, err)
		}
		for _, s := range services {
			again, err := parseLiteral(s.span.String())
			if _, ok := s.span.Service(); !ok || err != nil || !slices.Contains(again, s) {
				t.Fatalf("%q prints as %q, which reads as %v, %v", text, s.span, again, err)
			}
		}
	})
}

func FuzzAddress(f *testing.F) {
	for _, seed := range []string{"10.0.0.1", "10.0.0.1/8", "0.0.0.0/0", "::/0", "2001:DB8::1", "::ffff:10.0.0.1", "fe80::1%eth0", "010.0.0.1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		p, err := parsePrefix(text)
		if err != nil {
			return
		}
		if again, err := parsePrefix(p.String()); err != nil || again != p || p != p.Masked() || p.Addr().Is4In6() {
			t.Fatalf("%q reads as %v, and that as %v, %v", text, p, again, err)
		}
	})
}

func FuzzHost(f *testing.F) {
	for _, seed := range []string{"web", "web+db", "db@10.0.3.5", "web@2001:db8::/64", "anywhere", "metadata", "two", "10.0.0.0/8", "+", "@", "web+"} {
		f.Add(seed, "db", "any")
	}
	spec := &v1alpha1.PolicySpec{}
	if err := yaml.UnmarshalStrict([]byte(asYAML(explained)), spec); err != nil {
		f.Fatal(err)
	}
	model := Compile("p", spec, Env{}).Model
	f.Fuzz(func(t *testing.T, from, to, service string) {
		// An answer with no case would pass every test.
		if answer, err := model.Explain(Question{From: from, To: to, Service: service}); (err == nil) == (len(answer.Cases) == 0) {
			t.Fatalf("Explain(%q, %q, %q) = %v, %v", from, to, service, answer, err)
		}
	})
}

func FuzzCompile(f *testing.F) {
	f.Add(asYAML(explained+`, tests: [{from: web, to: db, service: any, expect: Deny}]`), "")
	f.Add(asYAML(`tiers: [{name: a, stateful: false}, {name: b, subnets: ["::/64"], matchBy: Subnets}], `+flowsOf("deny b a ping", "allow ::/0 a icmp", "allow a b any")),
		`{exposure: [{name: e, services: [tcp], sides: Both, widestIPv4: 8}], baseline: [{name: b, to: [metadata], services: [http]}], maxRules: 9}`)
	f.Add(asYAML(`tiers: [{name: a, import: {name: a}, attachTo: {portTags: [a]}}], networks: [{name: net, cidrs: ["::/0"], except: ["::fffe:0:0/96"]}, {name: g, groupID: `+someID+`}], `+
		flowsOf("deny g a ssh", "allow net a tcp")), "")
	f.Fuzz(func(t *testing.T, policy, input string) {
		spec, guardrails := &v1alpha1.PolicySpec{}, &v1alpha1.Guardrails{}
		if yaml.Unmarshal([]byte(policy), spec) != nil || yaml.Unmarshal([]byte(input), guardrails) != nil {
			return
		}
		r := Compile("p", spec, Env{Guardrails: FromInput(guardrails)})
		if (len(r.Findings.Of(Error)) == 0) == (r.Groups == nil) {
			t.Fatalf("%d groups with the findings %v", len(r.Groups), r.Findings)
		}
		for _, g := range r.Groups {
			if _, err := g.Rules(); err != nil || len(g.Parameters(objectOf).Rules) != len(g.Entries) {
				t.Fatalf("the entries %v are not rules: %v", g.Entries, err)
			}
		}
	})
}
