package policy

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestRulesAsListed(t *testing.T) {
	cases := map[string]struct {
		reason, spec string
		want         []string
	}{
		"Neighbours": {
			reason: "Ports and prefixes that touch stay apart, in a list and in a network.",
			spec: `tiers: [{name: a, mergeRules: false}], networks: [{name: lan, cidrs: [10.0.0.0/25, 10.0.0.128/25]}],
				flows: [{name: f, from: [lan], to: [a], services: [tcp/80, tcp/81]}]`,
			want: []string{
				"a: ingress tcp/80 from 10.0.0.0/25", "a: ingress tcp/80 from 10.0.0.128/25",
				"a: ingress tcp/81 from 10.0.0.0/25", "a: ingress tcp/81 from 10.0.0.128/25",
			},
		},
		"Covered": {
			reason: "A covered rule stays, a repeated one is written once, and other tiers are merged.",
			spec: `tiers: [{name: a, mergeRules: false}, {name: b}],
				flows: [{name: f, from: [anywhere, 10.0.0.1], to: [a, b], services: [ssh]}, {name: g, from: [10.0.0.1], to: [a], services: [ssh]}]`,
			want: []string{"a: ingress tcp/22 from 0.0.0.0/0", "a: ingress tcp/22 from 10.0.0.1/32", "b: ingress tcp/22 from 0.0.0.0/0"},
		},
		"Open": {
			reason: "Open egress still stands for the egress of each flow.",
			spec:   `tiers: [{name: a, mergeRules: false, egress: Open}], flows: [{name: f, from: [a], to: [10.0.0.1], services: [ssh]}]`,
			want:   []string{"a: egress any to 0.0.0.0/0"},
		},
		"Cut": {
			reason: "A Deny and except are still taken out.",
			spec: `tiers: [{name: a, mergeRules: false}], networks: [{name: lan, cidrs: [10.0.0.0/24], except: [10.0.0.0/25]}],
				flows: [{name: f, from: [lan], to: [a], services: [ssh]}, {name: g, from: [10.1.0.0/24], to: [a], services: [http]},
				{name: d, from: [10.1.0.0/25], to: [a], services: [http], action: Deny}]`,
			want: []string{"a: ingress tcp/22 from 10.0.0.128/25", "a: ingress tcp/80 from 10.1.0.128/25"},
		},
		"NoReplies": {
			reason: "A stateless tier may go without rules for replies.",
			spec:   `tiers: [{name: a, stateful: false, replyRules: false}], flows: [{name: f, from: [anywhere], to: [a], services: [ssh]}]`,
			want:   []string{"a: ingress tcp/22 from 0.0.0.0/0"},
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
