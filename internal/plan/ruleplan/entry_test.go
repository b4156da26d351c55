package ruleplan

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/yaml"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
)

func TestExpand(t *testing.T) {
	const ssh = "protocol: tcp, ports: [22], "
	cases := map[string]struct {
		rule        string
		want        []string
		awaits, err string
	}{
		"EveryCombinationSorted": {rule: `protocol: TCP, ports: ["80-81", 22], remote: {cidrs: ["::/0", 10.0.0.1]}`, want: []string{
			"tcp/22 from 10.0.0.1/32", "tcp/80-81 from 10.0.0.1/32", "tcp/22 from ::/0", "tcp/80-81 from ::/0",
		}},
		"SpellingsCollapse": {rule: `protocol: 6, ports: ["0-65535", "1-65535"], remote: {cidrs: [10.0.0.5/24, 10.0.0.0/24]}`, want: []string{"tcp from 10.0.0.0/24"}},
		"ICMPFollowsFamily": {rule: `protocol: icmp, remote: {cidrs: [0.0.0.0/0, "::/0"]}`, want: []string{"icmp from 0.0.0.0/0", "ipv6-icmp from ::/0"}},
		"ICMPZeroes":        {rule: `protocol: icmp, icmp: {type: 0, code: 0}, remote: {self: true}`, want: []string{"icmp/0:0 from group me (IPv4)"}},
		"GroupIDInAnyCase":  {rule: ssh + `ethertype: IPv6, remote: {groupID: AB}`, want: []string{"tcp/22 from group ab (IPv6)"}},
		"Peer":              {rule: ssh + `remote: {groupRef: {name: db}}`, want: []string{"tcp/22 from group db-id (IPv4)"}},
		"PeerWithoutID":     {rule: ssh + `remote: {groupRef: {name: new}}`, want: []string{`tcp/22 from SecurityGroup "new" (IPv4)`}, awaits: `waiting for SecurityGroup "new" to exist and have an id`},

		"ProtocolZero":    {rule: `protocol: ip, remote: {self: true}`, err: "protocol: "},
		"NoPorts":         {rule: `protocol: tcp, remote: {self: true}`, err: "ports: tcp needs ports"},
		"BadPort":         {rule: `protocol: tcp, ports: [1, "9-8"], remote: {self: true}`, err: "ports[1]: "},
		"PortsOnGRE":      {rule: `protocol: gre, ports: [1], remote: {self: true}`, err: "protocol gre has no ports"},
		"ICMPOnTCP":       {rule: ssh + `icmp: {type: 8}, remote: {self: true}`, err: "protocol tcp has no ICMP type"},
		"CodeWithoutType": {rule: `protocol: icmp, icmp: {code: 0}, remote: {self: true}`, err: "icmp: needs a type"},
		"TypeMinusOne":    {rule: `protocol: icmp, icmp: {type: -1}, remote: {self: true}`, err: "icmp: -1 is not an ICMP type"},
		"NoRemote":        {rule: ssh + `remote: {cidrs: [], self: false}`, err: "remote: set exactly one"},
		"TwoRemotes":      {rule: ssh + `remote: {cidrs: [10.0.0.1], self: true}`, err: "remote: set exactly one"},
		"BadNetmask":      {rule: ssh + `remote: {cidrs: [10.0.0.1, 10.0.0.0/255.0.255.0]}`, err: "remote.cidrs[1]: "},
		"FamilyMismatch":  {rule: ssh + `ethertype: IPv6, remote: {cidrs: ["::/0", 0.0.0.0/0]}`, err: "0.0.0.0/0 is not an IPv6 prefix"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			s := Source{Marker: "a"}
			if err := yaml.UnmarshalStrict([]byte("{direction: ingress, description: Text, "+tc.rule+"}"), &s.Rule); err != nil {
				t.Fatal(err)
			}
			entries, err := Expand([]Source{s}, Peers{Self: "me", ByName: map[string]string{"db": "db-id"}})
			e := entries[0]
			if (err != nil) != (tc.err != "") || (e.Err != nil) != (err != nil) || err != nil && !strings.HasPrefix(err.Error(), `rule "a": `+tc.err) {
				t.Errorf("want error %q, got %v", tc.err, err)
			}
			var got []string
			for _, r := range e.Rules {
				got = append(got, strings.TrimPrefix(r.String(), "ingress "))
			}
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Errorf("-want, +got:\n%s", diff)
			}
			if e.Awaits != tc.awaits || e.Marker != "a" || e.Description != "Text" {
				t.Errorf("want entry a with its text, awaiting %q, got %+v", tc.awaits, e)
			}
		})
	}
}

func TestExpandNeverWidensAnUnknownSelf(t *testing.T) {
	r := v1alpha1.Rule{Direction: "ingress", Protocol: intstr.FromString("any"), Remote: v1alpha1.Remote{Self: new(true)}}
	if entries, err := Expand([]Source{{Marker: "a", Rule: r}}, Peers{}); err == nil {
		t.Errorf("want an error, got %+v", entries[0].Rules[0].Fields())
	}
}

// grid returns an entry with consecutive ports and hosts.
func grid(name string, firstPort, ports, firstHost, hosts int) Source {
	r := v1alpha1.Rule{Direction: "ingress", Protocol: intstr.FromString("tcp")}
	for i := range ports {
		r.Ports = append(r.Ports, intstr.FromInt(firstPort+i))
	}
	for i := firstHost; i < firstHost+hosts; i++ {
		r.Remote.CIDRs = append(r.Remote.CIDRs, v1alpha1.CIDR(fmt.Sprintf("10.0.%d.%d", i/256, i%256)))
	}
	return Source{Marker: Marker(name), Rule: r}
}

func TestExpandLimit(t *testing.T) {
	cases := map[string]struct {
		sources []Source
		want    []int
		err     string
	}{
		"AtTheLimit":         {sources: []Source{grid("a", 1, 40, 0, 250)}, want: []int{10000}},
		"OneOver":            {sources: []Source{grid("a", 1, 40, 0, 250), grid("b", 99, 1, 0, 1)}, want: []int{10000, 0}, err: `rule "b": its 1 combinations`},
		"SoundEntriesRemain": {sources: []Source{grid("a", 1, 64, 0, 256), grid("b", 99, 2, 0, 1)}, want: []int{0, 2}, err: "limit of 10000"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			entries, err := Expand(tc.sources, Peers{})
			if (err != nil) != (tc.err != "") || err != nil && !strings.Contains(err.Error(), tc.err) {
				t.Errorf("want error %q, got %v", tc.err, err)
			}
			for i, e := range entries {
				if len(e.Rules) != tc.want[i] {
					t.Errorf("entry %s: want %d rules, got %d", e.Marker, tc.want[i], len(e.Rules))
				}
			}
		})
	}
}

func TestSummarize(t *testing.T) {
	for items, want := range map[string]string{"": "", "a b c d e": "a; b; c; d; e", "a b c d e f g": "a; b; c; d; e; and 2 more"} {
		if got := textfmt.Summarize(strings.Fields(items)); got != want {
			t.Errorf("want %q, got %q", want, got)
		}
	}
}
