package policy

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
)

var validName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,62}$`)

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
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			result := Compile("p", large(tc.flow, tc.hosts, tc.ports), Env{})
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
	for _, r := range Compile("p", spec, Env{}).Groups[0].Parameters(objectOf).Rules {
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
	spec.Flows[0].Services = []v1alpha1.ServiceReference{"dns", "ping"}

	got := map[string]neutron.Ethertype{}
	for _, r := range Compile("p", spec, Env{}).Groups[0].Parameters(objectOf).Rules {
		got[r.Name] = r.Ethertype
	}
	want := map[string]neutron.Ethertype{
		"f.from-net.tcp.dual": "", "f.from-net.udp.dual": "",
		"f.from-net.icmp-8.v4": "IPv4", "f.from-net.ipv6-icmp-128.v6": "IPv6",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("ethertype by entry: -want, +got:\n%s", diff)
	}
}

func TestEntriesLeadBackToFlows(t *testing.T) {
	spec := parse(t, `tiers: [{name: a, stateful: false}, {name: b, egress: Open}], flows: [
		{name: http, from: [10.0.0.1], to: [a], services: [tcp/80]}, {name: alt, from: [10.0.0.1], to: [a], services: [tcp/81]},
		{name: probe, from: [b], to: [b], services: ["icmp/8:0"]}]`)
	got := map[string]string{}
	for _, g := range Compile("p", spec, Env{}).Groups {
		for _, r := range g.Parameters(objectOf).Rules {
			got[r.Name] = r.Description
		}
	}
	want := map[string]string{
		"alt_http.in.tcp.v4": "Flows alt, http", "alt.reply.out.tcp.v4": "Replies to flow alt",
		"probe.from-b.icmp-8-0.v4": "Flow probe", "open-egress.v4": "Open egress",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("descriptions by entry: -want, +got:\n%s", diff)
	}
}
