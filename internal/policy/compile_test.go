package policy

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"sigs.k8s.io/yaml"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/policy/policytest"
)

const someID, otherID = policytest.GroupID, policytest.AddressGroupID

func objectOf(tier string) string { return "object-" + tier }

func asYAML(text string) string { return "{" + strings.ReplaceAll(text, "\t", " ") + "}" }

func parse(t *testing.T, text string) *v1alpha1.PolicySpec {
	t.Helper()
	return decode[v1alpha1.PolicySpec](t, text)
}

func decode[T any](t *testing.T, text string) *T {
	t.Helper()
	spec := new(T)
	if err := yaml.UnmarshalStrict([]byte(asYAML(text)), spec); err != nil {
		t.Fatal(err)
	}
	return spec
}

// rulesOf returns each rule of a policy as "TIER: RULE".
func rulesOf(t *testing.T, r Result) []string {
	t.Helper()
	if errs := r.Findings.Of(Error); len(errs) > 0 {
		t.Fatalf("Compile(...): unexpected errors: %v", errs)
	}
	var out []string
	for _, g := range r.Groups {
		rules, err := g.Rules()
		if err != nil {
			t.Fatal(err)
		}
		for _, rule := range rules {
			out = append(out, g.Tier+": "+rule.String())
		}
	}
	return out
}

func anyOrder() cmp.Option { return cmpopts.SortSlices(strings.Compare) }

func TestCompile(t *testing.T) {
	cases := map[string]struct {
		reason string
		spec   string
		want   []string
	}{
		"NoFlows": {
			reason: "A tier allows nothing by default, egress included.",
			spec:   `tiers: [{name: a}]`,
		},
		"BothSides": {
			reason: "One flow lets a connection out of its source and into its target.",
			spec:   `tiers: [{name: a}, {name: b}], flows: [{name: f, from: [a], to: [b], services: [ssh]}]`,
			want:   []string{"a: egress tcp/22 to group b (IPv4)", "b: ingress tcp/22 from group a (IPv4)"},
		},
		"OneSide": {
			reason: "Sides leaves the other end alone.",
			spec: `tiers: [{name: a}, {name: b}], flows: [
				{name: f, from: [a], to: [b], services: [ssh], sides: Ingress},
				{name: g, from: [a], to: [b], services: [http], sides: Egress}]`,
			want: []string{"a: egress tcp/80 to group b (IPv4)", "b: ingress tcp/22 from group a (IPv4)"},
		},
		"Disabled": {
			reason: "A disabled flow allows nothing.",
			spec:   `tiers: [{name: a}], flows: [{name: f, from: [anywhere], to: [a], services: [any], disabled: true}]`,
		},
		"Open": {
			reason: "Open covers the policy's families alone, and there a flow needs no egress rule.",
			spec:   `tiers: [{name: a, egress: Open}], flows: [{name: f, from: [a], to: [10.0.0.1, "2001:db8::1"], services: [ssh]}]`,
			want:   []string{"a: egress any to 0.0.0.0/0", "a: egress tcp/22 to 2001:db8::1/128"},
		},
		"BuiltInNetworks": {
			reason: "Both follow ipFamilies.",
			spec: `ipFamilies: [IPv6], tiers: [{name: a}], flows: [
				{name: f, from: [anywhere], to: [a], services: [https]},
				{name: g, from: [a], to: [metadata], services: [http], ipFamilies: [IPv4, IPv6]}]`,
			want: []string{"a: ingress tcp/443 from ::/0", "a: egress tcp/80 to 169.254.169.254/32", "a: egress tcp/80 to fe80::a9fe:a9fe/128"},
		},
		"FlowFamiliesNarrowAddresses": {
			reason: "A flow that names its families opens no other.",
			spec: `tiers: [{name: a}], networks: [{name: net, cidrs: [10.0.0.0/8, "2001:db8::/32"]}],
				flows: [{name: f, from: [net], to: [a], services: [ssh], ipFamilies: [IPv4]}]`,
			want: []string{"a: ingress tcp/22 from 10.0.0.0/8"},
		},
		"Except": {
			reason: "Except is subtracted exactly.",
			spec: `tiers: [{name: a}], networks: [{name: net, cidrs: [10.0.0.0/24], except: [10.0.0.64/26]}],
				flows: [{name: f, from: [net], to: [a], services: [ssh]}]`,
			want: []string{"a: ingress tcp/22 from 10.0.0.0/26", "a: ingress tcp/22 from 10.0.0.128/25"},
		},
		"MappedRemainder": {
			reason: "A SecurityGroup refuses an IPv4-mapped prefix, so none may be left over.",
			spec: `tiers: [{name: a}], networks: [{name: net, cidrs: ["::fffc:0:0/94"], except: ["::fffe:0:0/96"]}],
				flows: [{name: f, from: [net], to: [a], services: [ssh]}]`,
			want: []string{"a: ingress tcp/22 from ::fffc:0:0/95"},
		},
		"Groups": {
			reason: "A network's group is a peer in the policy's families, and gets no rule itself.",
			spec: `tiers: [{name: a}], networks: [{name: ref, groupRef: {name: a}}, {name: id, groupID: ` + strings.ToUpper(someID) + `}, {name: set, addressGroupID: ` + otherID + `}],
				flows: [{name: f, from: [ref, id], to: [a], services: [ssh]}, {name: g, from: [a], to: [set], services: [ssh], ipFamilies: [IPv6]}]`,
			want: []string{
				"a: ingress tcp/22 from SecurityGroup/a (IPv4)", "a: ingress tcp/22 from group " + someID + " (IPv4)",
				"a: egress tcp/22 to address group " + otherID + " (IPv6)",
			},
		},
		"OwnServiceWins": {
			reason: "A growing catalogue must not change a policy's meaning.",
			spec:   `tiers: [{name: a}], services: [{name: ssh, ports: [tcp/2222]}], flows: [{name: f, from: [10.0.0.1], to: [a], services: [ssh]}]`,
			want:   []string{"a: ingress tcp/2222 from 10.0.0.1/32"},
		},
		"DenyPortsAndAddresses": {
			reason: "A Deny is cut out of both, and wins a tie.",
			spec: `tiers: [{name: a}], flows: [{name: f, from: [10.0.0.0/24], to: [a], services: [tcp/1-100]},
				{name: g, from: [10.0.0.0/25], to: [a], services: [ssh], action: Deny}]`,
			want: []string{"a: ingress tcp/1-21 from 10.0.0.0/24", "a: ingress tcp/22 from 10.0.0.128/25", "a: ingress tcp/23-100 from 10.0.0.0/24"},
		},
		"DenyCoversBothFamilies": {
			reason: "Nothing gets past a Deny in a family that the policy leaves out, unless the Deny names its own.",
			spec: `tiers: [{name: a}], flows: [{name: f, from: ["2001:db8::1"], to: [a], services: [ssh, http]},
				{name: g, from: [anywhere], to: [a], services: [ssh], action: Deny},
				{name: h, from: [anywhere], to: [a], services: [http], action: Deny, ipFamilies: [IPv4]}]`,
			want: []string{"a: ingress tcp/80 from 2001:db8::1/128"},
		},
		"MatchBySubnets": {
			reason: "A tier that is named by address can be subtracted.",
			spec: `tiers: [{name: a}, {name: b, subnets: [10.0.0.0/25], matchBy: Subnets}], flows: [{name: f, from: [10.0.0.0/24], to: [a], services: [ssh]},
				{name: g, from: [b], to: [a], services: [any], action: Deny}]`,
			want: []string{"a: ingress tcp/22 from 10.0.0.128/25"},
		},
		"Merging": {
			reason: "Neighbouring ports and prefixes are one rule, whichever flows want them.",
			spec: `tiers: [{name: a}], flows: [{name: f, from: [10.0.0.0/25], to: [a], services: [tcp/80]},
				{name: g, from: [10.0.0.0/25], to: [a], services: [tcp/81]}, {name: h, from: [10.0.0.128/25], to: [a], services: [tcp/80-81]}]`,
			want: []string{"a: ingress tcp/80-81 from 10.0.0.0/24"},
		},
		"StatelessPeers": {
			reason: "Replies go back to the same group, and only the stateless end needs them.",
			spec: `tiers: [{name: a, stateful: false, ephemeralPorts: 40000-50000}, {name: b}], flows: [
				{name: f, from: [a], to: [b], services: [ssh]}, {name: g, from: [b], to: [a], services: [ntp]}]`,
			want: []string{
				"a: egress tcp/22 to group b (IPv4)", "a: ingress tcp/40000-50000 from group b (IPv4)",
				"a: ingress udp/123 from group b (IPv4)", "a: egress udp/1024-65535 to group b (IPv4)",
				"b: ingress tcp/22 from group a (IPv4)", "b: egress udp/123 to group a (IPv4)",
			},
		},
		"Spelling": {
			reason: "Case, spaces and repeats change nothing.",
			spec:   `tiers: [{name: a}], flows: [{name: f, from: [" 10.0.0.1", 10.0.0.1/32], to: ["a ", a], services: [TCP/22, " tcp / 22 ", SSH]}]`,
			want:   []string{"a: ingress tcp/22 from 10.0.0.1/32"},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(tc.want, rulesOf(t, Compile("p", parse(t, tc.spec), Env{})), anyOrder()); diff != "" {
				t.Errorf("%s\nCompile(...): -want, +got:\n%s", tc.reason, diff)
			}
		})
	}
}

func TestServices(t *testing.T) {
	// What each service gives in IPv4 and in IPv6.
	cases := map[string][2]string{
		"any":           {"any", "any"},
		"tcp":           {"tcp", "tcp"},
		"tcp/1-65535":   {"tcp", "tcp"},
		"udp/1000-2000": {"udp/1000-2000", "udp/1000-2000"},
		"sctp/9":        {"sctp/9", "sctp/9"},
		"icmp":          {"icmp", "ipv6-icmp"},
		"ping":          {"icmp/8", "ipv6-icmp/128"},
		"icmp/8":        {"icmp/8", ""},
		"icmp/0":        {"icmp/0", ""},
		"icmp/8:0":      {"icmp/8:0", ""},
		"icmpv6":        {"", "ipv6-icmp"},
		"icmpv6/128":    {"", "ipv6-icmp/128"},
		"vrrp":          {"vrrp", "vrrp"},
		"proto/112":     {"vrrp", "vrrp"},
		"proto/6":       {"tcp", "tcp"},
		"proto/1":       {"icmp", ""},
		"proto/44":      {"", "ipv6-frag"},
		"proto/253":     {"253", "253"},
	}
	for text, services := range cases {
		t.Run(text, func(t *testing.T) {
			var want []string
			for i, remote := range []string{"0.0.0.0/0", "::/0"} {
				if services[i] != "" {
					want = append(want, fmt.Sprintf("a: ingress %s from %s", services[i], remote))
				}
			}
			spec := parse(t, fmt.Sprintf(`ipFamilies: [IPv4, IPv6], tiers: [{name: a}], flows: [{name: f, from: [anywhere], to: [a], services: [%q]}]`, text))
			if diff := cmp.Diff(want, rulesOf(t, Compile("p", spec, Env{}))); diff != "" {
				t.Errorf("Compile(...): -want, +got:\n%s", diff)
			}
		})
	}
}

func TestCatalogue(t *testing.T) {
	for name := range catalogue {
		if services, err := (&reporter{}).lookUpService(newScope(nil), name); err != nil || len(services) == 0 {
			t.Errorf("lookUpService(%q) = %v, %v; want some services", name, services, err)
		}
		if _, err := parseLiteral(name); err == nil {
			t.Errorf("the built-in service %q hides a literal", name)
		}
	}
}

func TestSettings(t *testing.T) {
	spec := parse(t, `managementPolicies: [Update, Observe, Create], tiers: [{name: a}, {name: b, managementPolicies: [Observe], import: {name: old}},
		{name: c, import: {name: default}}, {name: d, groupName: new, managementPolicies: ["*"], import: {id: `+strings.ToUpper(someID)+`}}]`)
	var got []string
	for _, g := range Compile("p", spec, Env{}).Groups {
		p := g.Parameters(objectOf)
		got = append(got, fmt.Sprintf("%q %v %v", p.Name, g.ManagementPolicies, p.Import))
	}
	want := []string{
		`"p-a" [Create Observe Update] <nil>`, `"old" [Observe] &{ old []}`,
		`"" [Create Observe Update] &{ default []}`, `"new" [*] &{` + someID + `  []}`,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("name, management policies and import: -want, +got:\n%s", diff)
	}
}
