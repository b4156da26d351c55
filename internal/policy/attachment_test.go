package policy

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
)

func TestAttachment(t *testing.T) {
	const (
		a = `{name: a, groupRef: {name: object-a}}`
		b = `{name: b, groupRef: {name: object-b}}`
	)
	for name, tc := range map[string]struct{ spec, want string }{
		"NoAttachTo": {`tiers: [{name: a}]`, `mode: ReplaceDefault, policy: {tiers: [` + a + `]}`},
		"Selectors": {
			`keepGroups: [{namespace: platform}, {name: "lb-sg-*"}, {namespace: platform}], tiers: [{name: a, attachTo: {networks: [z, x]}, subnets: [10.0.0.0/24], virtualIPs: [10.0.0.30]}]`,
			`mode: ReplaceDefault, keepGroups: [{name: "lb-sg-*"}, {namespace: platform}], targets: [{name: a, groupRefs: [{name: object-a}], networks: [x, z]}],
			policy: {tiers: [{name: a, groupRef: {name: object-a}, subnets: [10.0.0.0/24], virtualIPs: [10.0.0.30/32], followsSubnets: true}]}`,
		},
		"DenyAndItsException": {
			`attachmentMode: Additive, tiers: [{name: a}, {name: b}], networks: [{name: office, cidrs: [192.0.2.0/24]}], ` +
				flowsOf("allow office a ssh priority: 1", "deny anywhere a ssh", "allow b a https priority: 1", "allow anywhere a tcp"),
			`mode: Additive, policy: {tiers: [` + a + `, ` + b + `], networks: [{name: office, cidrs: [192.0.2.0/24]}], flows: [
				{name: f0, tiers: [a], direction: ingress, ethertype: IPv4, peers: [office], services: [tcp/22]},
				{name: f1, deny: true, tiers: [a], direction: ingress, ethertype: IPv4, peers: [0.0.0.0/0], services: [tcp/22]},
				{name: f1, deny: true, tiers: [a], direction: ingress, ethertype: IPv6, peers: ["::/0"], services: [tcp/22]}]}`,
		},
		"Tests": {
			`tiers: [{name: a}, {name: b}], ` + flowsOf("allow a b ssh") + `, tests: [
				{name: in, from: a, to: b@10.0.0.5, service: ssh, expect: Allow}, {from: anywhere, to: a+b, service: https, expect: Deny}]`,
			`mode: ReplaceDefault, policy: {tiers: [` + a + `, ` + b + `], tests: [
				{name: in, ethertype: IPv4, from: {tiers: [a]}, to: {tiers: [b], at: 10.0.0.5/32}, services: [tcp/22]},
				{name: "spec.tests[1]", deny: true, ethertype: IPv4, from: {at: 0.0.0.0/0}, to: {tiers: [a, b]}, services: [tcp/443]},
				{name: "spec.tests[1]", deny: true, ethertype: IPv6, from: {at: "::/0"}, to: {tiers: [a, b]}, services: [tcp/443]}]}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := Compile("p", parse(t, tc.spec), Env{})
			if r.Attachment == nil {
				t.Fatalf("no attachment: %v", r.Findings)
			}
			if diff := cmp.Diff(*decode[neutron.PortAttachmentParameters](t, tc.want), r.Attachment.Parameters(objectOf)); diff != "" {
				t.Errorf("-want, +got:\n%s", diff)
			}
		})
	}
}

func TestFaultsInFieldsAboutPorts(t *testing.T) {
	for spec, want := range map[string]string{
		`tiers: [{name: a}], keepGroups: [{}]`:                                "spec.keepGroups[0]: sets 0 of",
		`tiers: [{name: a}], keepGroups: [{name: x, tag: x}]`:                 "spec.keepGroups[0]: sets 2 of",
		`tiers: [{name: a}], keepGroups: [{namespace: "team-*"}]`:             "spec.keepGroups[0].namespace: ",
		`tiers: [{name: a}], keepGroups: [{id: web}]`:                         "spec.keepGroups[0].id: ",
		`tiers: [{name: a, attachTo: {networks: []}}]`:                        "spec.tiers[0].attachTo.networks: ",
		`tiers: [{name: a, attachTo: {networks: [""]}}]`:                      "spec.tiers[0].attachTo.networks[0]: ",
		`tiers: [{name: a, essentials: [dns]}]`:                               "spec.tiers[0].essentials[0]: ",
		`tiers: [{name: a, virtualIPs: []}]`:                                  "spec.tiers[0].virtualIPs: ",
		`tiers: [{name: a, virtualIPs: [vip]}]`:                               "spec.tiers[0].virtualIPs[0]: ",
		`tiers: [{name: a, virtualIPs: [0.0.0.0/0]}]`:                         "spec.tiers[0].virtualIPs[0]: 0.0.0.0/0 has addresses that no host can have",
		`tiers: [{name: a, subnets: [10.0.0.0/24], virtualIPs: [10.0.1.30]}]`: "spec.tiers[0].virtualIPs[0]: 10.0.1.30/32 is outside the subnets",
	} {
		t.Run(spec, func(t *testing.T) {
			checkFindings(t, Compile("p", parse(t, spec), Env{}).Findings.Of(Error), []string{"Error " + want})
		})
	}
}
