package policy

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// flowsOf writes flows from lines such as "deny 10.0.0.1 a ssh priority: 1". They
// are named f0, f1 and so on.
func flowsOf(lines ...string) string {
	var out []string
	for i, line := range lines {
		w := append(strings.SplitN(line, " ", 5), "")
		action := map[string]string{"allow": "Allow", "deny": "Deny"}[w[0]]
		out = append(out, fmt.Sprintf(`{name: f%d, action: %s, from: [%q], to: [%q], services: [%s], %s}`, i, action, w[1], w[2], w[3], w[4]))
	}
	return "flows: [" + strings.Join(out, ", ") + "]"
}

// checkFindings wants each finding to start as given.
func checkFindings(t *testing.T, got Findings, want []string) {
	t.Helper()
	ok := len(got) == len(want)
	for i := 0; ok && i < len(got); i++ {
		ok = strings.HasPrefix(string(got[i].Severity)+" "+got[i].String(), want[i])
	}
	if !ok {
		t.Errorf("got findings %q, want %q", got, want)
	}
}

func TestConflicts(t *testing.T) {
	const head = `tiers: [{name: a}, {name: b}, {name: open, egress: Open}, {name: sub, subnets: [10.0.0.0/24]}],
		networks: [{name: dns, fqdns: [example.org]}, {name: ref, groupRef: {name: g}}, {name: twin, groupRef: {name: g}}], `
	const refused = `Error spec.flows[0]: flow "f0" cannot override flow "f1" in tier "a", since `
	cases := map[string]struct {
		flows []string
		want  string
	}{
		"PartOfAny": {
			[]string{"deny anywhere a ssh", "allow anywhere a any"},
			refused + `no rule can leave tcp/22 out of "any": list the protocols in flow "f1", such as [tcp, udp, icmp], or deny all of "any"`,
		},
		"PartOfICMP": {[]string{"deny anywhere a ping", "allow anywhere a icmp"}, refused + `no rule can leave icmp/8 out of "icmp": list the ICMP types`},
		"PartOfOpen": {
			[]string{"deny open anywhere smtp"},
			`Error spec.flows[0]: flow "f0" cannot override egress: Open in tier "open", since no rule can leave tcp/25 out of "any": make the tier Restricted`,
		},
		"TierOutOfAddresses": {
			[]string{"deny open a ssh sides: Ingress", "allow anywhere a ssh"},
			refused + `no rule can leave tier "open" out of anywhere: give it IPv4 subnets and matchBy: Subnets, or close its own egress, or rank flow "f1" first`,
		},
		"StoppedAtTheOtherEnd": {[]string{"deny b a ssh", "allow anywhere a ssh"}, ""},
		"PassesBothEnds":       {[]string{"deny b a ssh sides: Ingress", "allow 10.0.0.0/8 a ssh", "allow b a ssh sides: Egress"}, refused + `no rule can leave tier "b" out of 10.0.0.0/8`},
		"ReachedAsAnotherTier": {[]string{"deny b a ssh", "allow anywhere a ssh", "allow b sub ssh sides: Egress"}, refused + `no rule can leave tier "b" out`},
		"LeavesAsAnotherTier":  {[]string{"deny b a ssh", "allow b a any sides: Ingress"}, refused + `no rule can leave tcp/22 out of "any"`},
		"AllowedAsAnotherTier": {[]string{"deny b a ssh", "allow anywhere a ssh", "allow b sub ssh"}, ""},
		"AddressOutOfSubnets":  {[]string{"deny 10.0.0.7 a ssh", "allow sub a ssh"}, refused + `no rule can leave 10.0.0.7/32 out of tier "sub": set matchBy: Subnets`},
		"AddressBesideSubnets": {[]string{"deny 10.0.1.7 a ssh", "allow sub a ssh"}, ""},
		"AddressOutOfGroup": {
			[]string{"deny 10.0.0.7 a ssh", "allow b a ssh"},
			`Warning spec.flows[0]: flow "f0" does not stop a member of tier "b" at a denied address, since flow "f1" allows the whole group: give the tier its IPv4 subnets`,
		},
		"NamesOutOfAddresses": {[]string{"deny dns a ssh", "allow anywhere a ssh"}, refused + `the addresses of network "dns" are unknown: list them in cidrs`},
		"AddressOutOfNames":   {[]string{"deny 10.0.0.7 a ssh", "allow dns a ssh"}, refused + `the addresses of network "dns" are unknown`},
		"TwoNamesForOnePeer":  {[]string{"deny twin a ssh", "allow anywhere a ssh"}, refused + `the addresses of network "ref" (the same as "twin") are unknown`},
		"TwoGroups":           {[]string{"deny ref a ssh", "allow b a ssh"}, ""},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			var got Findings
			for _, f := range Compile("p", parse(t, head+flowsOf(tc.flows...)), Env{}).Findings {
				if f.Severity == Error || admission.MatchString(f.Message) {
					got = append(got, f)
				}
			}
			checkFindings(t, got, strings.FieldsFunc(tc.want, func(r rune) bool { return r == '\n' }))
		})
	}
}

func TestWarnings(t *testing.T) {
	const a = `tiers: [{name: a}], `
	blocked := flowsOf("deny 10.0.0.1 a ssh", "allow anywhere a ssh")
	cases := map[string]struct{ spec, want string }{
		"UsefulDeny":     {a + blocked, ""},
		"IdleDeny":       {a + flowsOf("deny 10.0.0.1 a ssh", "allow anywhere a http"), ""}, // It binds the ports' other groups.
		"ShadowedDeny":   {a + flowsOf("deny 10.0.0.1 a ssh", "allow anywhere a ssh priority: 1"), `spec.flows[0]: flow "f0" is shadowed, since flow "f1"`},
		"NothingIn":      {a + flowsOf("deny anywhere a any", "allow 10.0.0.1 a ssh"), `spec.flows[1]: flow "f1" is shadowed and lets nothing in, since flow "f0"`},
		"NothingOut":     {a + flowsOf("deny a anywhere any", "allow a 10.0.0.1 ssh"), `spec.flows[1]: flow "f1" is shadowed and lets nothing out`},
		"Covered":        {a + flowsOf("allow anywhere a tcp", "allow 10.0.0.1 a ssh"), `spec.flows[1]: flow "f1" is shadowed and writes no rule, since flow "f0"`},
		"PartlyCovered":  {a + flowsOf("allow anywhere a tcp", "allow 10.0.0.1 a dns"), ""},
		"NeededForADeny": {a + flowsOf("allow 10.0.0.1 a ssh priority: 1", "deny 10.0.0.1 a ssh", "allow anywhere a any"), `spec.flows[1]: flow "f1" is shadowed`},
		"OtherFamily": {
			a + flowsOf("deny anywhere a ssh", "allow 10.0.0.1 a tcp", "allow 2001:db8::/32 a ssh"),
			`spec.flows[2]: flow "f2" is shadowed and lets nothing in, since flow "f0"`,
		},
		"OneFamilyOnPurpose": {a + flowsOf("deny anywhere a ssh ipFamilies: [IPv4]", "allow 10.0.0.1 a tcp", "allow 2001:db8::/32 a ssh"), ""},
		"UnusedNetwork":      {a + `networks: [{name: net, cidrs: [10.0.0.1]}]`, `spec.networks[0]: no flow or test names network "net"`},
		"UnusedService":      {a + `services: [{name: s, ports: [tcp/1]}]`, `spec.services[0]: no flow or test names service "s"`},
		"UsedByATest":        {a + `networks: [{name: net, cidrs: [10.0.0.1]}], services: [{name: s, ports: [tcp/1]}], tests: [{from: net, to: a, service: s, expect: Deny}]`, ""},
		"UsedWhileDisabled":  {a + `networks: [{name: net, cidrs: [10.0.0.1]}], ` + flowsOf("allow net a ssh disabled: true"), ""},
		"DeniedReplies": {
			`tiers: [{name: a, stateful: false}], ` + flowsOf("deny 10.0.0.1 a tcp", "allow a anywhere https"),
			`spec.flows[0]: flow "f0" also drops replies to flow "f1"`,
		},
		"NeededForItsReplies":    {`tiers: [{name: a, stateful: false, egress: Open}], ` + flowsOf("allow a 10.0.0.1 gre"), ""},
		"NeedlessEphemeralPorts": {`tiers: [{name: a, ephemeralPorts: 1024-65535}]`, `spec.tiers[0].ephemeralPorts: `},
		"NoSubnetInAFamily":      {`ipFamilies: [IPv4, IPv6], tiers: [{name: a, subnets: [10.0.0.0/24], matchBy: Subnets}]`, `spec.tiers[0].subnets: `},
		"ImportWithNoRules":      {`tiers: [{name: a, import: {name: old}}]`, `spec.tiers[0].import: `},
		"ObservedImport":         {`tiers: [{name: a, import: {name: old}, managementPolicies: [Observe]}]`, ""},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			var want []string
			if tc.want != "" {
				want = []string{"Warning " + tc.want}
			}
			r := Compile("p", parse(t, tc.spec), Env{})
			checkFindings(t, append(r.Findings.Of(Error), warnings(r)...), want)
		})
	}
}

func TestWayToDHCPMetadataAndDNS(t *testing.T) {
	const a = `tiers: [{name: a}], `
	const dhcp, lease, boot, resolve = "DHCP (on OVN its hosts get no address)", "allow a broadcast dhcp", "allow a metadata http", "allow a 10.0.0.2 udp/53"
	const taken = `networks: [{name: broadcast, cidrs: [10.0.0.255]}], services: [{name: dhcp, ports: [udp/68]}], `
	for spec, want := range map[string]string{
		a:                            dhcp + " or to metadata (http) or to a resolver (dns):",
		a + flowsOf(lease, boot):     "a resolver (dns): set essentials: [DNS],",
		a + flowsOf("allow a a any"): dhcp + " or to metadata (http):",
		a + flowsOf(boot, resolve):   dhcp + ": set essentials: [DHCP],",
		a + flowsOf(boot, resolve, "allow a 10.0.0.1 dhcp"): dhcp + ":",
		a + taken + flowsOf(lease, boot, resolve):           dhcp + ":",
		a + flowsOf(lease, boot, resolve):                   "",
		a + flowsOf("allow a anywhere udp", boot):           "",
		a + "ipFamilies: [IPv6], " + flowsOf(boot, resolve): "",
		// A name or a group is never the metadata service.
		a + `networks: [{name: mirrors, fqdns: [mirror.example]}], ` + flowsOf(lease, resolve, "allow a mirrors http"): "metadata (http): set essentials: [Metadata],",
		`tiers: [{name: a, essentials: [DHCP, DNS]}]`:                                                                  "metadata (http): set essentials: [DHCP, Metadata, DNS],",
		`tiers: [{name: a, attachTo: {portTags: [a]}}]`:                                                                "",
		`tiers: [{name: a, attachTo: {portTags: [a]}}], ` + flowsOf("deny a metadata any"):                             `metadata (http), since flow "f0" ranks before its essentials`,
		`tiers: [{name: a, essentials: [DHCP, DNS]}], ` + flowsOf("deny a metadata any"):                               "",
		`tiers: [{name: a, egress: Open}]`:                                                                             "",
		`tiers: [{name: a, managementPolicies: [Observe]}]`:                                                            "",
	} {
		var wants []string
		if want != "" {
			wants = []string{`Warning spec.tiers[0]: tier "a" is Restricted and has no way to ` + want}
		}
		checkFindings(t, Compile("p", parse(t, spec), Env{}).Findings, wants)
	}
}

func TestAnAddOnTierBootsThroughItsBase(t *testing.T) {
	const one, two = "6f1c2d9e-0b7a-4c53-9a41-3e8f5d27c6b0", "0b7a4c53-6f1c-4d9e-8a41-27c6b03e8f5d"
	const all = "DHCP (on OVN its hosts get no address) or to metadata (http) or to a resolver (dns):"
	base := func(name, selector string) string {
		return fmt.Sprintf("{name: %s, egress: Open, attachTo: {%s}}", name, selector)
	}
	for name, tc := range map[string]struct{ own, others, flows, want string }{
		"SameTags":           {own: "portTags: [k8s]", others: base("b", "portTags: [k8s]")},
		"MoreTags":           {own: "portTags: [k8s, etcd]", others: base("b", "portTags: [k8s]")},
		"FewerTags":          {own: "portTags: [k8s]", others: base("b", "portTags: [k8s, etcd]"), want: all},
		"SomeIDs":            {own: "portIDs: [" + one + "]", others: base("b", "portIDs: ["+one+", "+two+"]")},
		"MoreIDs":            {own: "portIDs: [" + one + ", " + two + "]", others: base("b", "portIDs: ["+one+"]"), want: all},
		"OtherSortOfID":      {own: "serverIDs: [" + one + "]", others: base("b", "portIDs: ["+one+"]"), want: all},
		"TagsUnderIDs":       {own: "portTags: [k8s]", others: base("b", "portIDs: ["+one+"]"), want: all},
		"TwoBases":           {own: "portTags: [k8s], serverIDs: [" + one + "]", others: base("b", "portTags: [k8s]") + ", " + base("c", "serverIDs: ["+one+"]")},
		"NarrowerThanBase":   {own: "portTags: [k8s], networks: [x]", others: base("b", "portTags: [k8s]")},
		"WiderThanBase":      {own: "portTags: [k8s]", others: base("b", "portTags: [k8s], networks: [x]"), want: all},
		"OnTheBasesNetwork":  {own: "portTags: [k8s], networks: [x]", others: base("b", "networks: [x, z]")},
		"OnAnotherNetwork":   {own: "networks: [x, z]", others: base("b", "networks: [x]"), want: all},
		"BaseWithNoSelector": {own: "portTags: [k8s]", others: "{name: b, egress: Open}", want: all},
		"BaseLacksOne": {
			own: "portTags: [k8s, etcd]", others: "{name: b, attachTo: {portTags: [k8s]}}",
			flows: flowsOf("allow b broadcast dhcp", "allow a metadata http"), want: "a resolver (dns): set essentials: [DNS],",
		},
	} {
		t.Run(name, func(t *testing.T) {
			var want []string
			if tc.want != "" {
				want = []string{`Warning spec.tiers[0]: tier "a" is Restricted and has no way to ` + tc.want}
			}
			got := Compile("p", parse(t, fmt.Sprintf("attachmentMode: Additive, tiers: [{name: a, attachTo: {%s}}, %s], %s", tc.own, tc.others, tc.flows)), Env{}).Findings
			checkFindings(t, slices.DeleteFunc(got, func(f Finding) bool { return f.Severity == Warning && f.Path == "spec.tiers[1]" }), want)
		})
	}
}

func TestBroadcastGivesWayToThePolicysOwn(t *testing.T) {
	for head, want := range map[string]string{
		`tiers: [{name: a}]`: "egress udp/67 to 255.255.255.255/32",
		`tiers: [{name: a}], networks: [{name: broadcast, cidrs: [10.0.0.255]}]`: "egress udp/67 to 10.0.0.255/32",
		`tiers: [{name: a}, {name: broadcast}]`:                                  "egress udp/67 to group broadcast",
	} {
		r := Compile("p", parse(t, head+", "+flowsOf("allow a broadcast dhcp")), Env{})
		if errs := r.Findings.Of(Error); len(errs) > 0 {
			t.Fatalf("%s: %v", head, errs)
		}
		if rules, err := r.Groups[0].Rules(); err != nil || len(rules) != 1 || !strings.HasPrefix(rules[0].String(), want) {
			t.Errorf("%s: got %v, %v; want %s", head, rules, err, want)
		}
	}
}
