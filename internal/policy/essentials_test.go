package policy

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
)

const attachedTier = `tiers: [{name: a, attachTo: {portTags: [a]}}], `

func subnetOf(tiers ...string) neutron.SubnetObservation {
	return neutron.SubnetObservation{ID: "s4", CIDR: "10.0.0.0/24", Tiers: tiers, Resolvers: []string{"192.0.2.53"}, DHCPServers: []string{"10.0.0.1"}}
}

func TestEssentials(t *testing.T) {
	var (
		dhcp = []string{"a: egress udp/67 to 255.255.255.255/32", "a: egress udp/67 to 10.0.0.1/32"}
		boot = []string{"a: egress tcp/80 to 169.254.169.254/32"}
		dns  = []string{"a: egress tcp/53 to 192.0.2.53/32", "a: egress udp/53 to 192.0.2.53/32"}
		all  = slices.Concat(dhcp, boot, dns)
	)
	tier := func(fields string) string { return `tiers: [{name: a, attachTo: {portTags: [a]}, ` + fields + `}], ` }
	for name, tc := range map[string]struct {
		spec string
		want []string
	}{
		"ByDefault":         {attachedTier, all},
		"Exclusive":         {attachedTier + `attachmentMode: Exclusive`, all},
		"Additive":          {attachedTier + `attachmentMode: Additive`, nil},
		"DefaultIsKept":     {attachedTier + `keepGroups: [{name: "def*"}]`, nil},
		"OthersAreKept":     {attachedTier + `keepGroups: [{name: "lb-sg-*"}, {tag: default}]`, all},
		"NoAttachTo":        {`tiers: [{name: a}]`, nil},
		"OnlyObserved":      {attachedTier + `managementPolicies: [Observe]`, all},
		"Off":               {tier(`essentials: []`), nil},
		"Some":              {tier(`essentials: [DNS, Metadata]`), slices.Concat(boot, dns)},
		"AskedFor":          {`attachmentMode: Additive, tiers: [{name: a, essentials: [DHCP]}]`, dhcp},
		"Open":              {tier(`egress: Open, essentials: [DNS]`), []string{"a: egress any to 0.0.0.0/0"}},
		"DenyOfAnyPriority": {attachedTier + flowsOf("deny a metadata any priority: 2147483647"), slices.Concat(dhcp, dns)},
		"DenyOfAPart":       {attachedTier + flowsOf("deny a anywhere tcp"), append(dhcp, dns[1])},
		"DenyOfNames":       {attachedTier + `networks: [{name: bad, fqdns: [bad.example]}], ` + flowsOf("deny a bad any"), all},
		"NoRuleTwice":       {attachedTier + flowsOf("allow a anywhere udp"), slices.Concat(boot, dns[:1], []string{"a: egress udp to 0.0.0.0/0"})},
		"BothFamilies": {
			attachedTier + `ipFamilies: [IPv4, IPv6]`,
			slices.Concat(all, []string{
				"a: egress udp/547 to ff02::1:2/128", "a: egress tcp/80 to fe80::a9fe:a9fe/128",
				"a: egress tcp/53 to 2001:db8::53/128", "a: egress udp/53 to 2001:db8::53/128",
			}),
		},
		"Stateless": {
			tier(`stateful: false`),
			slices.Concat(all, []string{
				"a: ingress tcp/32768-65535 from 169.254.169.254/32", "a: ingress tcp/32768-65535 from 192.0.2.53/32", "a: ingress udp/32768-65535 from 192.0.2.53/32",
			}),
		},
	} {
		t.Run(name, func(t *testing.T) {
			subnets := []neutron.SubnetObservation{
				subnetOf("a"),
				{ID: "s6", CIDR: "2001:db8::/64", Tiers: []string{"a"}, Resolvers: []string{"2001:db8::53"}},
				{ID: "other", CIDR: "10.0.9.0/24", Tiers: []string{"b"}, Resolvers: []string{"10.0.9.53"}, DHCPServers: []string{"10.0.9.1"}},
			}
			if diff := cmp.Diff(tc.want, rulesOf(t, Compile("p", parse(t, tc.spec), Env{Subnets: subnets})), anyOrder()); diff != "" {
				t.Errorf("-want, +got:\n%s", diff)
			}
		})
	}
}

func TestSubnetsWithNoResolver(t *testing.T) {
	const at = "Warning spec.tiers[0].essentials: subnet s "
	for name, tc := range map[string]struct {
		subnet   neutron.SubnetObservation
		resolver string
		warning  string
	}{
		"None":       {neutron.SubnetObservation{CIDR: "10.0.0.0/24"}, "", at + `(10.0.0.0/24) names no resolver, so tier "a" gets no rule for DNS`},
		"Agents":     {neutron.SubnetObservation{CIDR: "10.0.0.0/24", DHCPAgents: []string{"10.0.0.2"}}, "10.0.0.2", at + `(10.0.0.0/24) names no resolver, so tier "a" may ask only its DHCP agents`},
		"TurnedOff":  {neutron.SubnetObservation{CIDR: "10.0.0.0/24", Resolvers: []string{"0.0.0.0"}, DHCPAgents: []string{"10.0.0.2"}}, "", at + "(10.0.0.0/24) names no resolver"},
		"Unreadable": {neutron.SubnetObservation{}, "", at + "cannot be read"},
	} {
		t.Run(name, func(t *testing.T) {
			tc.subnet.ID, tc.subnet.Tiers = "s", []string{"a"}
			r := Compile("p", parse(t, attachedTier), Env{Subnets: []neutron.SubnetObservation{tc.subnet}})
			checkFindings(t, r.Findings, []string{tc.warning})
			var want []string
			if tc.resolver != "" {
				want = []string{"a: egress tcp/53 to " + tc.resolver + "/32", "a: egress udp/53 to " + tc.resolver + "/32"}
			}
			got := slices.DeleteFunc(rulesOf(t, r), func(rule string) bool { return !strings.Contains(rule, "/53 ") })
			if !slices.Equal(want, got) {
				t.Errorf("got rules %q, want %q", got, want)
			}
		})
	}
}

func TestGuardrailsCountEssentials(t *testing.T) {
	for guardrails, want := range map[string]string{
		`maxRules: 5`: "",
		`maxRules: 4`: "the policy needs 5 rules",
		`exposure: [{name: e, services: [dns], sides: Egress, trusted: [10.0.0.0/8]}]`:   "narrow essential DNS, or leave DNS out of the tier's essentials",
		`exposure: [{name: e, services: [dns], sides: Egress, trusted: [192.0.2.0/24]}]`: "",
		`exposure: [{name: e, services: [http], sides: Egress}]`:                         "narrow essential Metadata",
		// What the baseline denies is not written, and so not counted.
		`maxRules: 4, baseline: [{name: b, to: [metadata], services: [any], action: Deny}]`: "",
	} {
		errs := Compile("p", parse(t, attachedTier), Env{Guardrails: FromInput(decode[v1alpha1.Guardrails](t, guardrails)), Subnets: []neutron.SubnetObservation{subnetOf("a")}}).Findings.Of(Error)
		if (want == "") != (len(errs) == 0) || want != "" && !strings.Contains(errs[0].Message, want) {
			t.Errorf("under %s: got %v, want %q", guardrails, errs, want)
		}
	}
}

func TestTestsAndEssentials(t *testing.T) {
	const stateless = `tiers: [{name: a, stateful: false, attachTo: {portTags: [a]}}], `
	for name, tc := range map[string]struct {
		tiers, test string
		passes      bool
		// except is what the test passes over on the real ports.
		except []string
	}{
		"NoWayOut":          {attachedTier, "from: a, to: anywhere, service: any, expect: Deny", true, []string{"10.0.0.1/32", "169.254.169.254/32", "192.0.2.53/32", "255.255.255.255/32"}},
		"NoWeb":             {attachedTier, "from: a, to: anywhere, service: http, expect: Deny", true, []string{"169.254.169.254/32"}},
		"NoMetadata":        {attachedTier, "from: a, to: metadata, service: http, expect: Deny", false, nil},
		"NoDHCP":            {attachedTier, "from: a, to: anywhere, service: dhcp, expect: Deny", false, nil},
		"NoDNSOnRealPorts":  {attachedTier, "from: a, to: anywhere, service: dns, expect: Deny", true, nil},
		"NotThatResolver":   {attachedTier, "from: a, to: 192.0.2.53, service: any, expect: Deny", true, nil},
		"Metadata":          {attachedTier, "from: a, to: metadata, service: http, expect: Allow", true, nil},
		"DNSOnRealPorts":    {attachedTier, "from: a, to: 192.0.2.53, service: dns, expect: Allow", true, nil},
		"DNSEverywhere":     {attachedTier, "from: a, to: anywhere, service: dns, expect: Allow", false, nil},
		"DeniedDNS":         {attachedTier + flowsOf("deny a anywhere dns") + ", ", "from: a, to: 192.0.2.53, service: dns, expect: Allow", false, nil},
		"RepliesLetOtherIn": {stateless, "from: anywhere, to: a, service: any, expect: Deny", false, nil},
	} {
		t.Run(name, func(t *testing.T) {
			spec := parse(t, tc.tiers+"tests: [{"+tc.test+"}]")
			r := Compile("p", spec, Env{Subnets: []neutron.SubnetObservation{subnetOf("a")}})
			if blind := Compile("p", spec, Env{}); (r.Groups != nil) != tc.passes || (blind.Groups != nil) != tc.passes {
				t.Fatalf("want passing to be %t; got %v with subnets, and %v without", tc.passes, r.Findings, blind.Findings)
			}
			if !tc.passes {
				return
			}
			var except []string
			for _, e := range r.Attachment.Parameters(objectOf).Policy.Tests[0].Except {
				except = append(except, e.Peers...)
			}
			if diff := cmp.Diff(tc.except, except, anyOrder()); diff != "" {
				t.Errorf("passed over: -want, +got:\n%s", diff)
			}
		})
	}
}
