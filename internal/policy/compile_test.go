package policy

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"sigs.k8s.io/yaml"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
)

const someID = "6f1c2d9e-0b7a-4c53-9a41-3e8f5d27c6b0"

func parse(t *testing.T, text string) *v1alpha1.PolicySpec {
	t.Helper()
	spec := &v1alpha1.PolicySpec{}
	if err := yaml.UnmarshalStrict([]byte("{"+strings.ReplaceAll(text, "\t", " ")+"}"), spec); err != nil {
		t.Fatal(err)
	}
	return spec
}

// rulesOf returns each rule of a policy as "TIER: RULE".
func rulesOf(t *testing.T, r Result) []string {
	t.Helper()
	if len(r.Findings) > 0 {
		t.Fatalf("Compile(...): unexpected findings: %v", r.Findings)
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
			spec: `tiers: [{name: a}], networks: [{name: ref, groupRef: {name: a}}, {name: id, groupID: ` + strings.ToUpper(someID) + `}, {name: set, addressGroupID: ` + someID + `}],
				flows: [{name: f, from: [ref, id], to: [a], services: [ssh]}, {name: g, from: [a], to: [set], services: [ssh], ipFamilies: [IPv6]}]`,
			want: []string{
				"a: ingress tcp/22 from group SecurityGroup/a (IPv4)", "a: ingress tcp/22 from group " + someID + " (IPv4)",
				"a: egress tcp/22 to address group " + someID + " (IPv6)",
			},
		},
		"OwnServiceWins": {
			reason: "A growing catalogue must not change a policy's meaning.",
			spec:   `tiers: [{name: a}], services: [{name: ssh, ports: [tcp/2222]}], flows: [{name: f, from: [10.0.0.1], to: [a], services: [ssh]}]`,
			want:   []string{"a: ingress tcp/2222 from 10.0.0.1/32"},
		},
		"Spelling": {
			reason: "Case, spaces and repeats change nothing.",
			spec:   `tiers: [{name: a}], flows: [{name: f, from: [" 10.0.0.1", 10.0.0.1/32], to: ["a ", a], services: [TCP/22, " tcp / 22 ", SSH]}]`,
			want:   []string{"a: ingress tcp/22 from 10.0.0.1/32"},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(tc.want, rulesOf(t, Compile("p", parse(t, tc.spec), nil)), anyOrder()); diff != "" {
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
			if diff := cmp.Diff(want, rulesOf(t, Compile("p", spec, nil))); diff != "" {
				t.Errorf("Compile(...): -want, +got:\n%s", diff)
			}
		})
	}
}

func TestCatalogue(t *testing.T) {
	for name := range catalogue {
		if services, err := (&reporter{}).lookUpService(newScope("spec"), name); err != nil || len(services) == 0 {
			t.Errorf("lookUpService(%q) = %v, %v; want some services", name, services, err)
		}
		if _, err := parseLiteral(name); err == nil {
			t.Errorf("the built-in service %q hides a literal", name)
		}
	}
}

// large returns a policy with one flow from some hosts to some ports, none adjacent.
func large(flow v1alpha1.Name, hosts, ports int) *v1alpha1.PolicySpec {
	network, service := v1alpha1.Network{Name: "net"}, v1alpha1.Service{Name: "svc"}
	for i := range hosts {
		network.CIDRs = append(network.CIDRs, v1alpha1.CIDR(fmt.Sprintf("10.%d.%d.1", i/256, i%256)))
	}
	for i := range ports {
		service.Ports = append(service.Ports, v1alpha1.ServiceLiteral(fmt.Sprintf("tcp/%d", 2*i+1)))
	}
	return &v1alpha1.PolicySpec{
		Tiers: []v1alpha1.Tier{{Name: "a"}}, Networks: []v1alpha1.Network{network}, Services: []v1alpha1.Service{service},
		Flows: []v1alpha1.Flow{{Name: flow, From: []v1alpha1.Endpoint{"net"}, To: []v1alpha1.Endpoint{"a"}, Services: []v1alpha1.ServiceReference{"svc"}}},
	}
}

func TestSplitting(t *testing.T) {
	cases := map[string]struct {
		flow                  v1alpha1.Name
		hosts, ports, entries int
	}{
		"AtCIDRLimit":   {"f", neutron.MaxCIDRs, 1, 1},
		"OverCIDRLimit": {"f", neutron.MaxCIDRs + 1, 1, 2},
		"AtPortLimit":   {"f", 1, neutron.MaxPorts, 1},
		"OverPortLimit": {"f", 1, neutron.MaxPorts + 1, 2},
		"AtRuleLimit":   {"f", 5000, 2, 20},
		"LongestName":   {v1alpha1.Name(strings.Repeat("f", 63)), 600, 1, 3},
	}
	validName := regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,62}$`)
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			result := Compile("p", large(tc.flow, tc.hosts, tc.ports), nil)
			if got, want := len(rulesOf(t, result)), tc.hosts*tc.ports; got != want {
				t.Errorf("got %d rules, want %d", got, want)
			}
			names := map[string]bool{}
			for _, e := range result.Groups[0].Entries {
				names[e.Name] = true
				if len(e.Prefixes) > neutron.MaxCIDRs || len(e.Ports) > neutron.MaxPorts || !validName.MatchString(e.Name) {
					t.Errorf("a SecurityGroup would refuse entry %q, with %d CIDRs and %d ports", e.Name, len(e.Prefixes), len(e.Ports))
				}
			}
			if len(names) != tc.entries {
				t.Errorf("got %d distinct entries, want %d", len(names), tc.entries)
			}
		})
	}
}

// named returns a policy with one flow from some DNS names.
func named(n int) *v1alpha1.PolicySpec {
	spec := large("f", 0, 1)
	for i := range n {
		spec.Networks[0].FQDNs = append(spec.Networks[0].FQDNs, neutron.FQDN(fmt.Sprintf("h%02d.example.org", i)))
	}
	return spec
}

func TestSplittingNames(t *testing.T) {
	spec := named(33)
	names := spec.Networks[0].FQDNs
	spec.Networks[0].FQDNs = append([]neutron.FQDN{"H32.Example.org."}, names...)

	got := map[string][]neutron.FQDN{}
	for _, r := range Compile("p", spec, nil).Groups[0].Parameters(objectOf).Rules {
		got[r.Name] = r.Remote.FQDNs
	}
	if diff := cmp.Diff(map[string][]neutron.FQDN{"f.from-net.tcp.v4": names[:32], "f.from-net.tcp.v4.2": names[32:]}, got); diff != "" {
		t.Errorf("names by entry: -want, +got:\n%s", diff)
	}
}

// An entry for IPv6 alone would wait for ever for a name that has only IPv4.
func TestNamesShareAnEntryBetweenFamilies(t *testing.T) {
	spec := named(1)
	spec.IPFamilies = []v1alpha1.IPFamily{v1alpha1.IPv4, v1alpha1.IPv6}
	spec.Flows[0].Services = []v1alpha1.ServiceReference{"dns", "icmp", "ping"}

	got := map[string]neutron.Ethertype{}
	for _, r := range Compile("p", spec, nil).Groups[0].Parameters(objectOf).Rules {
		got[r.Name] = r.Ethertype
	}
	want := map[string]neutron.Ethertype{
		"f.from-net.tcp.dual": "", "f.from-net.udp.dual": "", "f.from-net.icmp.dual": "",
		"f.from-net.icmp-8.v4": "IPv4", "f.from-net.ipv6-icmp-128.v6": "IPv6",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("ethertype by entry: -want, +got:\n%s", diff)
	}
}

func TestLimits(t *testing.T) {
	flows := func(n int) *v1alpha1.PolicySpec {
		spec := large("f", 1, 1)
		for i := 1; i < n; i++ {
			f := spec.Flows[0]
			f.Name = v1alpha1.Name(fmt.Sprint("f", i))
			spec.Flows = append(spec.Flows, f)
		}
		return spec
	}
	cases := map[string]struct {
		spec *v1alpha1.PolicySpec
		want []string
	}{
		"MostEntries":    {flows(neutron.MaxRules), nil},
		"TooManyEntries": {flows(neutron.MaxRules + 1), []string{"spec.tiers[0]"}},
		"MostNames":      {named(100), nil},
		"TooManyNames":   {named(101), []string{"spec.tiers[0]"}},
		"TooManyRules":   {large("f", 5000, 256), []string{"spec.tiers[0]"}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(tc.want, paths(Compile("p", tc.spec, nil).Findings.Of(Error))); diff != "" {
				t.Errorf("Compile(...): -want errors, +got:\n%s", diff)
			}
		})
	}
}
