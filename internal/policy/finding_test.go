package policy

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func paths(fs Findings) []string {
	var out []string
	for _, f := range fs {
		out = append(out, f.Path)
	}
	return out
}

// warnings leaves out the one about DHCP, metadata and DNS, which most small policies earn.
func warnings(r Result) Findings {
	return slices.DeleteFunc(r.Findings.Of(Warning), func(f Finding) bool { return strings.Contains(f.Message, "has no way to") })
}

func TestFindings(t *testing.T) {
	const tiers = `tiers: [{name: a}, {name: b}], `
	flow := func(fields string) string { return tiers + `flows: [{name: f, ` + fields + `}]` }
	const ssh = `from: [a], to: [b], services: [ssh], `

	cases := map[string]struct {
		reason   string
		spec     string
		errors   []string
		warnings []string
	}{
		"NoTiers": {
			reason: "An empty policy would delete every group.",
			errors: []string{"spec.tiers"},
		},
		"AllAtOnce": {
			reason: "Every fault is reported, and none twice.",
			spec:   flow(`from: [a, c], to: [10.0.0.256, 10.1], services: [sshh, tcp/0]`),
			errors: []string{"spec.flows[0].from[1]", "spec.flows[0].to[0]", "spec.flows[0].to[1]", "spec.flows[0].services[0]", "spec.flows[0].services[1]"},
		},
		"EmptyLists": {
			reason: "An empty list never means everything.",
			spec:   `ipFamilies: [], networks: [{name: net}], services: [{name: s, ports: []}], ` + flow(`from: [], services: []`),
			errors: []string{"spec.ipFamilies", "spec.networks[0]", "spec.services[0].ports", "spec.flows[0].from", "spec.flows[0].to", "spec.flows[0].services"},
		},
		"Names": {
			reason: "A name stands for one thing.",
			spec: `tiers: [{name: a}, {name: a}, {name: anywhere}, {name: a.b}],
				networks: [{name: a, cidrs: [10.0.0.1]}, {name: metadata, cidrs: [10.0.0.1]}],
				services: [{name: any, ports: [tcp/1]}],
				flows: [{name: f, from: [a], to: [a], services: [ssh]}, {name: f, from: [a], to: [a], services: [ssh]}]`,
			errors: []string{
				"spec.tiers[1].name", "spec.tiers[2].name", "spec.tiers[3].name", "spec.networks[0].name",
				"spec.networks[1].name", "spec.services[0].name", "spec.flows[1].name",
			},
		},
		"Settings": {
			reason: "What a SecurityGroup would refuse is refused here, where the claim hears of it.",
			spec: `tiers: [{name: a, groupName: Default, tags: [x, X]}, {name: b, groupName: p-c}, {name: c},
				{name: d, description: ` + strings.Repeat("é", 256) + `}, {name: e, description: ` + strings.Repeat("é", 255) + `}]`,
			errors: []string{"spec.tiers[0].groupName", "spec.tiers[0].tags[1]", "spec.tiers[2].groupName", "spec.tiers[3].description"},
		},
		"Tags": {
			reason: "The provider would reject the whole group, and its revocations with it.",
			spec:   `tiers: [{name: a, tags: [cafe, café, "cafe ", " cafe", cafe]}, {name: b, tags: [""]}, {name: c, import: {tags: [""]}}]`,
			errors: []string{"spec.tiers[0].tags[1]", "spec.tiers[0].tags[2]", "spec.tiers[1].tags[0]", "spec.tiers[2].import.tags[0]"},
		},
		"Enums": {
			reason: "A misspelt Deny is not an Allow, even with no API server to refuse it.",
			spec: `tiers: [{name: a, egress: open, unmanagedRules: Keep, updateStrategy: Fast}, {name: b}],
				flows: [{name: f, ` + ssh + `action: deny, sides: In, ipFamilies: [IPv5]}]`,
			errors: []string{
				"spec.tiers[0].egress", "spec.tiers[0].unmanagedRules", "spec.tiers[0].updateStrategy",
				"spec.flows[0].sides", "spec.flows[0].action", "spec.flows[0].ipFamilies[0]",
			},
		},
		"FaultyNetwork": {
			reason: "A network's fault is not blamed on its flows as well.",
			spec:   `networks: [{name: net, cidrs: ["::ffff:10.0.0.1"], except: [x]}], ` + flow(`from: [net], to: [a], services: [ssh]`),
			errors: []string{"spec.networks[0].cidrs[0]", "spec.networks[0].except[0]"},
		},
		"ExceptAll": {
			reason: "A network must have addresses left.",
			spec:   tiers + `networks: [{name: net, cidrs: [10.0.0.0/24], except: [10.0.0.0/8]}]`,
			errors: []string{"spec.networks[0].except"},
		},
		"ExceptNothing": {
			reason:   "An except outside its network is probably a typing mistake.",
			spec:     tiers + `networks: [{name: net, cidrs: [10.0.0.0/24], except: [10.0.1.0/25]}]`,
			warnings: []string{"spec.networks[0].except[0]", "spec.networks[0]"},
		},
		"OneSourceOfAddresses": {
			reason: "A network is made of one thing, and only cidrs can have something taken out.",
			spec: tiers + `networks: [{name: two, cidrs: [10.0.0.1], groupRef: {name: g}}, {name: less, fqdns: [example.org], except: [10.0.0.1]},
				{name: no-cidrs, cidrs: []}, {name: no-names, fqdns: []}]`,
			errors: []string{"spec.networks[0]", "spec.networks[1].except", "spec.networks[2].cidrs", "spec.networks[3].fqdns"},
		},
		"FaultyRemotes": {
			reason: "What a SecurityGroup would refuse as a remote is refused here.",
			spec: tiers + `networks: [{name: dns, fqdns: [Example.ORG., "*.example.org", 10.0.0.1, host]},
				{name: ref, groupRef: {name: ""}}, {name: id, groupID: default}, {name: set, addressGroupID: office}]`,
			errors: []string{
				"spec.networks[0].fqdns[1]", "spec.networks[0].fqdns[2]", "spec.networks[0].fqdns[3]",
				"spec.networks[1].groupRef.name", "spec.networks[2].groupID", "spec.networks[3].addressGroupID",
			},
		},
		"BetweenGroups": {
			reason: "The policy does not write into a network's group.",
			spec:   `networks: [{name: g, groupRef: {name: g}}, {name: h, groupRef: {name: h}}], ` + flow(`from: [g], to: [h], services: [ssh]`),
			errors: []string{"spec.flows[0]"},
		},
		"FaultyAttachment": {
			reason: "An empty selector never means every port, and a comma would split a tag in two.",
			spec: `attachmentMode: exclusive, tiers: [{name: a, attachTo: {}, logging: drop}, {name: b, attachTo: {portTags: [], portIDs: [web-0], serverIDs: []}},
				{name: c, attachTo: {portTags: ["a,b", ""]}}, {name: d, attachTo: {portTags: [` + strings.Repeat("x, ", 16) + `x]}}]`,
			errors: []string{
				"spec.tiers[0].logging", "spec.attachmentMode", "spec.tiers[0].attachTo",
				"spec.tiers[1].attachTo.portTags", "spec.tiers[1].attachTo.portIDs[0]", "spec.tiers[1].attachTo.serverIDs",
				"spec.tiers[2].attachTo.portTags[0]", "spec.tiers[2].attachTo.portTags[1]", "spec.tiers[3].attachTo.portTags",
			},
		},
		"ExclusiveWithNoPorts": {
			reason:   "Its author may believe that the default group is off the ports.",
			spec:     tiers + `attachmentMode: Exclusive`,
			warnings: []string{"spec.attachmentMode"},
		},
		"NoTier": {
			reason: "A flow between networks has no group to go in.",
			spec:   flow(`from: [anywhere], to: [10.0.0.1], services: [ssh]`),
			errors: []string{"spec.flows[0]"},
		},
		"NoTierOnItsSide": {
			reason: "Nor has a flow whose one side is a network.",
			spec:   flow(`from: [anywhere], to: [a], services: [ssh], sides: Egress`),
			errors: []string{"spec.flows[0]"},
		},
		"NoCommonFamily": {
			reason: "A flow that can match nothing is a mistake.",
			spec:   flow(`from: [a], to: [b], services: [icmpv6/128]`),
			errors: []string{"spec.flows[0]"},
		},
		"IdleService": {
			reason:   "The rest of the flow works, and ping needs only one of its families.",
			spec:     flow(`from: [a], to: [b], services: [ping, icmpv6/128]`),
			warnings: []string{"spec.flows[0].services[1]"},
		},
		"DisabledIsChecked": {
			reason: "Enabling a flow must hold no surprise.",
			spec:   flow(`from: [a], to: [c], services: [ssh], disabled: true`),
			errors: []string{"spec.flows[0].to[0]"},
		},
		"ManagementPolicies": {
			reason: "The provider takes only some lists, and one attachment can have only one.",
			spec: `managementPolicies: [], tiers: [{name: a, managementPolicies: [Create]}, {name: b, managementPolicies: ["*", Observe]}, {name: c, managementPolicies: [Orphan]},
				{name: d, managementPolicies: [Observe], attachTo: {portTags: [d]}}, {name: e, managementPolicies: ["*"], attachTo: {portTags: [e]}}]`,
			errors: []string{"spec.managementPolicies", "spec.tiers[0].managementPolicies", "spec.tiers[1].managementPolicies", "spec.tiers[2].managementPolicies[0]", "spec.tiers[4].attachTo"},
		},
		"Import": {
			reason: "An import finds exactly one group, for exactly one tier.",
			spec: `tiers: [{name: a, import: {}}, {name: b, import: {id: ` + someID + `, name: x}}, {name: c, import: {id: x}},
				{name: d, import: {tags: [p, q]}}, {name: e, import: {tags: [q, p]}}]`,
			errors: []string{"spec.tiers[0].import", "spec.tiers[1].import", "spec.tiers[2].import.id", "spec.tiers[4].import"},
		},
		"TierAddresses": {
			reason: "Subnets and ports are checked like any others.",
			spec: `tiers: [{name: a, matchBy: Subnets}, {name: b, subnets: []}, {name: c, subnets: [x], matchBy: CIDR}, {name: d, stateful: false, ephemeralPorts: 9-1}],
				flows: [{name: f, ` + ssh + `priority: -1}]`,
			errors: []string{"spec.tiers[0].matchBy", "spec.tiers[1].subnets", "spec.tiers[2].matchBy", "spec.tiers[2].subnets[0]", "spec.tiers[3].ephemeralPorts", "spec.flows[0].priority"},
		},
		"OneIDForTwoThings": {
			reason: "A rule for one would be taken for a rule for the other.",
			spec: `tiers: [{name: ` + otherID + `}],
				networks: [{name: g, groupID: ` + someID + `}, {name: h, addressGroupID: ` + someID + `}, {name: i, groupID: ` + otherID + `}]`,
			errors: []string{"spec.networks[1]", "spec.networks[2]"},
		},
		"FaultyTests": {
			reason: "A test that asks nothing must not pass.",
			spec: tiers + `tests: [{from: c, to: a+c, service: x, expect: deny}, {from: 10.0.0.1, to: 10.0.0.2, service: ssh, expect: Deny},
				{from: 10.0.0.1, to: "a@::1", service: ssh, expect: Deny}, {from: a@x, to: b, service: ssh}]`,
			errors: []string{
				"spec.tests[0].expect", "spec.tests[0].from", "spec.tests[0].to", "spec.tests[0].service",
				"spec.tests[1].to", "spec.tests[2].service", "spec.tests[3].expect", "spec.tests[3].from",
			},
		},
		"EveryStageAtOnce": {
			reason: "A wrong name hides no conflict among the other flows.",
			spec: tiers + `flows: [{name: f, from: [c], to: [a], services: [ssh]}, {name: g, from: [anywhere], to: [a], services: [any]},
				{name: h, from: [anywhere], to: [a], services: [ssh], action: Deny}], tests: [{from: a, to: c, service: ssh, expect: Deny}]`,
			errors: []string{"spec.flows[0].from[0]", "spec.flows[2]", "spec.tests[0].to"},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			got := Compile("p", parse(t, tc.spec), Env{})
			if diff := cmp.Diff(tc.errors, paths(got.Findings.Of(Error))); diff != "" {
				t.Errorf("%s\nCompile(...): -want errors, +got:\n%s\n%v", tc.reason, diff, got.Findings)
			}
			if diff := cmp.Diff(tc.warnings, paths(warnings(got))); diff != "" {
				t.Errorf("%s\nCompile(...): -want warnings, +got:\n%s\n%v", tc.reason, diff, got.Findings)
			}
			if valid := tc.errors == nil; valid != (len(got.Groups) > 0) {
				t.Errorf("Compile(...): got %d groups with %d errors", len(got.Groups), len(tc.errors))
			}
		})
	}
}

func TestBadServices(t *testing.T) {
	for _, text := range []string{
		"", " ", "22", "6", "6/22", "/22", "tcp/", "tcp/0", "tcp/65536", "tcp/90-80", "tcp/22,80", "tcp/22/udp", "tcp:22", "22/tcp",
		"icmp/", "icmp/256", "icmp/8:", "icmp/:0", "icmp/8:256", "icmp/-1", "any/22", "vrrp/1", "ssh/22",
		"proto", "proto/", "proto/0", "proto/256", "ip", "all", "*",
	} {
		spec := parse(t, fmt.Sprintf(`tiers: [{name: a}], flows: [{name: f, from: [a], to: [a], services: [%q]}]`, text))
		if diff := cmp.Diff([]string{"spec.flows[0].services[0]"}, paths(Compile("p", spec, Env{}).Findings.Of(Error))); diff != "" {
			t.Errorf("service %q: -want errors, +got:\n%s", text, diff)
		}
	}
}

func TestOtherToolsSpellings(t *testing.T) {
	for flow, want := range map[string]string{
		`allow anywhere a "tcp:22"`:      "write tcp/22",
		`allow anywhere a 1000-2000/UDP`: "write udp/1000-2000",
		`allow example.org a ssh`:        "fqdns",
		`deny 0.0.0.0 a ssh`:             "write 0.0.0.0/0",
		`deny :: a ssh`:                  "write ::/0",
	} {
		errs := Compile("p", parse(t, `tiers: [{name: a}], `+flowsOf(flow)), Env{}).Findings.Of(Error)
		if len(errs) != 1 || !strings.Contains(errs[0].Message, want) {
			t.Errorf("%s: want one error with %q, got %v", flow, want, errs)
		}
	}
}

func TestSuggestions(t *testing.T) {
	names := []string{"db", "web", "wet", "app", "apq", "bpp", "frontend", "office"}
	for wrong, want := range map[string]string{
		"wbe": "web", "ewb": "web", "WEB": "web", "bd": "db", "dbs": "db", "front": "frontend", "ofice": "office",
		"wex": "web", "bpq": "bpp", "x": "", "storage": "",
	} {
		if want != "" {
			want = fmt.Sprintf(" (did you mean %q?)", want)
		}
		for range 2 {
			slices.Reverse(names)
			if got := (&reporter{}).suggest(wrong, slices.Values(names)); got != want {
				t.Errorf("suggest(%q, %q) = %q, want %q", wrong, names, got, want)
			}
		}
	}
}
