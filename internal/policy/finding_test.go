package policy

import (
	"fmt"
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
		"Enums": {
			reason: "A misspelt Deny is not an Allow, even with no API server to refuse it.",
			spec: `tiers: [{name: a, egress: open, unmanagedRules: Keep, updateStrategy: Fast}, {name: b}],
				flows: [{name: f, ` + ssh + `action: deny, sides: In, ipFamilies: [IPv5]}]`,
			errors: []string{
				"spec.tiers[0].egress", "spec.tiers[0].unmanagedRules", "spec.tiers[0].updateStrategy",
				"spec.flows[0].action", "spec.flows[0].sides", "spec.flows[0].ipFamilies[0]",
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
			warnings: []string{"spec.networks[0].except[0]"},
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
		"DefaultsWrittenOut": {
			reason: "A reserved value does not reserve its field.",
			spec:   `tiers: [{name: a, stateful: true}, {name: b}], flows: [{name: f, ` + ssh + `action: Allow, sides: Both}]`,
		},
		"Reserved": {
			reason: "No field is accepted and ignored.",
			spec: `managementPolicies: [], tests: [{from: a, to: b, service: ssh, expect: Deny}],
				tiers: [{name: b}, {name: a, stateful: false, subnets: [10.0.0.0/24], matchBy: Subnets, import: {}, managementPolicies: [Observe]}],
				flows: [{name: f, ` + ssh + `action: Deny, priority: 0}]`,
			errors: []string{
				"spec.managementPolicies", "spec.tests",
				"spec.tiers[1].stateful", "spec.tiers[1].subnets", "spec.tiers[1].matchBy",
				"spec.tiers[1].import", "spec.tiers[1].managementPolicies",
				"spec.flows[0].action", "spec.flows[0].priority",
			},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			got := Compile("p", parse(t, tc.spec), nil)
			if diff := cmp.Diff(tc.errors, paths(got.Findings.Of(Error))); diff != "" {
				t.Errorf("%s\nCompile(...): -want errors, +got:\n%s\n%v", tc.reason, diff, got.Findings)
			}
			if diff := cmp.Diff(tc.warnings, paths(got.Findings.Of(Warning))); diff != "" {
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
		if diff := cmp.Diff([]string{"spec.flows[0].services[0]"}, paths(Compile("p", spec, nil).Findings.Of(Error))); diff != "" {
			t.Errorf("service %q: -want errors, +got:\n%s", text, diff)
		}
	}
}
