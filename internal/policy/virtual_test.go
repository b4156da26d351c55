package policy

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestVirtualIPs(t *testing.T) {
	const tiers = `tiers: [{name: a}, {name: b, virtualIPs: [10.0.0.30]}], `
	const plain = `tiers: [{name: a}, {name: b}], `
	within := []string{"a: egress vrrp to group a (IPv4)", "a: ingress vrrp from group a (IPv4)"}
	for name, tc := range map[string]struct {
		spec string
		want []string
	}{
		"To": {
			tiers + flowsOf("allow a b ssh"),
			[]string{"a: egress tcp/22 to group b (IPv4)", "a: egress tcp/22 to 10.0.0.30/32", "b: ingress tcp/22 from group a (IPv4)"},
		},
		"From": {
			tiers + flowsOf("allow b a ssh"),
			[]string{"a: ingress tcp/22 from group b (IPv4)", "a: ingress tcp/22 from 10.0.0.30/32", "b: egress tcp/22 to group a (IPv4)"},
		},
		"Denied":           {tiers + flowsOf("deny b a ssh", "allow 10.0.0.30/31 a ssh"), []string{"a: ingress tcp/22 from 10.0.0.31/32"}},
		"Advertisements":   {plain + flowsOf("allow a a vrrp"), append(within, "a: egress vrrp to 224.0.0.18/32")},
		"BeforeADeny":      {plain + flowsOf("allow a a vrrp priority: 1", "deny a anywhere any"), append(within, "a: egress vrrp to 224.0.0.18/32")},
		"DeniedMulticast":  {plain + flowsOf("allow a a vrrp", "deny a 224.0.0.0/4 any"), within},
		"VRRPBetweenTiers": {plain + flowsOf("allow a b vrrp"), []string{"a: egress vrrp to group b (IPv4)", "b: ingress vrrp from group a (IPv4)"}},
		"AnyIsNotVRRP":     {plain + flowsOf("allow a a any"), []string{"a: egress any to group a (IPv4)", "a: ingress any from group a (IPv4)"}},
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(tc.want, rulesOf(t, Compile("p", parse(t, tc.spec), Env{})), anyOrder()); diff != "" {
				t.Errorf("-want, +got:\n%s", diff)
			}
		})
	}
}

func TestAVirtualIPIsNoOtherHostsAddress(t *testing.T) {
	r := Compile("p", parse(t, `tiers: [{name: a, subnets: [10.0.0.0/24]}, {name: b, virtualIPs: [10.0.0.30]}, {name: c, egress: Open}, {name: d}], `+
		flowsOf("allow b d ssh", "allow a 0.0.0.0/0 tcp")+`, tests: [
			{from: a, to: d, service: ssh, expect: Deny}, {from: c, to: d, service: ssh, expect: Deny},
			{from: anywhere, to: d, service: ssh, expect: Deny}, {from: b@10.0.0.30, to: d, service: ssh, expect: Allow}]`), Env{})
	checkFindings(t, r.Findings.Of(Error), nil)
}
