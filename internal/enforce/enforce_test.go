package enforce_test

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/guardrail"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

const (
	tiers    = "tiers: [{name: web, attachTo: {portTags: [web]}}, {name: db, attachTo: {portTags: [db]}}], "
	sql      = "{name: sql, from: [web], to: [db], services: [postgres]}"
	shop     = tiers + "flows: [" + sql + "], "
	additive = "attachmentMode: Additive, "
	noSSH    = "tests: [{name: no-ssh, from: web, to: db, service: ssh, expect: Deny}], "
	hasSQL   = "tests: [{name: sql, from: web, to: db, service: postgres, expect: Allow}], "
	banned   = tiers + "flows: [" + sql + ", {name: ban, action: Deny, from: [203.0.113.0/24], to: [db], services: [ssh]}], "
	anywhere = "0.0.0.0/0"
)

func openSSH(group string) func(*site) {
	return func(s *site) { s.give("db-0", group, tcp(rule.Ingress, 22, anywhere)) }
}

func onDefault(s *site) {
	s.give("db-0", "default")
	s.give("web-0", "default")
}

func block(cidr string) func(*site) {
	return func(s *site) {
		s.Limits.Blocks = guardrail.Blocks{{Name: "g/b", Addresses: traffic.AddressesOf(prefixes(cidr)...)}}
	}
}

func prefixes(text string) []netip.Prefix { return []netip.Prefix{netip.MustParsePrefix(text)} }

func TestViolations(t *testing.T) {
	const virtual = "tiers: [{name: web, attachTo: {portTags: [web]}}, {name: db, attachTo: {portTags: [db]}, virtualIPs: [10.0.9.9]}], flows: [" + sql + "], " +
		"tests: [{name: vip, from: web, to: db@10.0.9.9, service: postgres, expect: Allow}], "
	cases := map[string]struct {
		spec   string
		change func(*site)
		// want has the reason, the port and any group of each violation, and says words of the first.
		want, says []string
	}{
		"InPlace": {spec: shop + noSSH, change: func(*site) {}},
		"NoPorts": {spec: shop + hasSQL, change: func(s *site) { s.Ports = nil }},
		"Opened": {
			shop, openSSH("debug"),
			[]string{"PortOpen db-0 debug"},
			[]string{"tcp/22 from 198.51.100.1 to port db-0 (tier db) at 10.0.0.1", "rule debug-0", "add it to keepGroups"},
		},
		"OpenedInItsOwnGroup": {shop, openSSH("db"), []string{"PortOpen db-0 db"}, []string{"the policy has no such rule"}},
		"OpenedForIPv6": {
			shop, func(s *site) {
				s.give("db-0", "debug", tcp(rule.Ingress, 22, "::/0"))
				s.port("db-0").FixedIPs = append(s.port("db-0").FixedIPs, secgroup.FixedIP{Address: netip.MustParseAddr("2001:db8:1::5")})
			}, []string{"PortOpen db-0 debug"}, []string{"2001:db8:1::5"},
		},
		"OpenedToAnotherProject": {
			shop, func(s *site) { s.give("db-0", "debug", tcp(rule.Ingress, 22, "unseen")) }, []string{"PortOpen db-0 debug"}, []string{"a host of group unseen"},
		},
		"Redundant":       {spec: shop, change: func(s *site) { s.give("db-0", "debug", tcp(rule.Ingress, 5432, "web")) }},
		"Kept":            {spec: shop + `keepGroups: [{name: "lb-*"}]`, change: openSSH("lb-1")},
		"Sibling":         {spec: shop, change: openSSH("sibling")},
		"Accepted":        {spec: shop + additive, change: onDefault},
		"OneEndIsEnough":  {spec: shop + additive + noSSH, change: openSSH("debug")},
		"AdditiveFailsIt": {shop + additive + noSSH, onDefault, []string{"TestFailed db-0 default"}, []string{`test "no-ssh" fails: tcp/22 from port web-0`, "set attachmentMode: ReplaceDefault"}},
		"NotSelected": {
			"tiers: [{name: web}, {name: db}], " + noSSH, onDefault, []string{"TestFailed db-0 default"}, []string{"select the port with the tier's attachTo"},
		},
		"InTwoTiers": {
			"tiers: [{name: web, egress: Open}, {name: db}, {name: admin}], flows: [{name: ssh, from: [anywhere], to: [admin], services: [ssh]}], " + noSSH,
			func(s *site) { s.give("db-0", "admin") },
			[]string{"TestFailed db-0 admin"},
			[]string{"take the port out of a tier"},
		},
		"KeptPastADeny": {banned + `keepGroups: [{name: "lb-*"}]`, openSSH("lb-1"), []string{"DenyBypassed db-0 lb-1"}, []string{`flow "ban" does not hold`, "from 203.0.113."}},
		"BesideADeny":   {spec: banned + additive, change: func(s *site) { s.give("db-0", "debug", tcp(rule.Ingress, 22, "192.0.2.0/24")) }},
		"RuleMissing":   {shop + hasSQL, func(s *site) { s.Cloud.Groups["db"].Rules = nil }, []string{"TestFailed db-0"}, []string{"is blocked", "lacks a rule of the policy"}},
		"Unsecured": {
			shop, func(s *site) { s.add("web-1").Unsecured = true }, []string{"PortUnfiltered web-1"}, []string{"turn port security on"},
		},
		"Passthrough": {shop, func(s *site) { s.port("db-0").VNICType = "direct" }, []string{"PortUnfiltered db-0"}, []string{"vnic_type is direct", "attachTo.networks"}},
		"Hidden":      {shop, func(s *site) { s.port("db-0").Groups.Insert("secret") }, []string{"GroupUnreadable db-0 secret"}, []string{"cannot read"}},
		"OutsideSubnets": {
			"tiers: [{name: web}, {name: db, attachTo: {portTags: [db]}, subnets: [10.1.0.0/24]}]", func(*site) {}, []string{"OutsideSubnets db-0"}, []string{"10.0.0.1"},
		},
		"WidePair": {
			shop + "tests: [{name: closed, from: 192.0.2.7, to: db, service: postgres, expect: Deny}]",
			func(s *site) { s.port("web-0").Pairs = prefixes(anywhere) },
			[]string{"TestFailed db-0 db"},
			[]string{"allowed address pair 0.0.0.0/0"},
		},
		"KeptPastABlock": {
			shop + `keepGroups: [{name: "lb-*"}]`, func(s *site) { openSSH("lb-1")(s); block("203.0.113.0/24")(s) },
			[]string{"GuardrailBroken db-0 lb-1"},
			[]string{`block "g/b"`, "take the group off"},
		},
		"PeerAtABlockedAddress": {shop, block("10.0.0.2/32"), []string{"GuardrailBroken db-0 db"}, []string{"passes 10.0.0.2", "no rule can leave one member out"}},
		"BesideABlock":          {spec: shop + hasSQL, change: block("203.0.113.0/24")},
		"VirtualIP":             {spec: virtual, change: func(s *site) { s.port("db-0").Pairs = prefixes("10.0.9.9/32") }},
		"VirtualIPUnpaired":     {virtual, func(*site) {}, []string{"TestFailed db-0"}, []string{"no port of tier db has virtual IP 10.0.9.9"}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, tc.spec)
			s.add("db-0", "db")
			s.add("web-0", "web")
			tc.change(s)
			var got []string
			found := s.violations()
			for _, v := range found {
				got = append(got, strings.TrimSpace(fmt.Sprint(v.Reason, " ", v.PortID, " ", v.GroupID)))
			}
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Fatalf("-want +got:\n%s\n%v", diff, found)
			}
			for _, words := range tc.says {
				if !strings.Contains(found[0].Message, words) {
					t.Errorf("want %q in: %s", words, found[0].Message)
				}
			}
		})
	}
}

func TestSubnets(t *testing.T) {
	s := newSite(t, shop)
	s.add("db-0", "default")
	s.add("agent").DeviceOwner = "network:dhcp"
	s.add("web-0").FixedIPs[0].SubnetID = "unshared"
	s.Cloud.Subnets = map[string]secgroup.Subnet{"lan": {
		ID: "lan", Prefix: prefixes("10.0.0.0/16")[0], DHCP: true, Gateway: netip.MustParseAddr("10.0.0.254"), Resolvers: []netip.Addr{netip.MustParseAddr("192.0.2.53")},
	}}
	// A tier's subnets are known before it has a group.
	delete(s.Groups, "db")
	want := []v1alpha1.SubnetObservation{
		{
			ID: "lan", CIDR: "10.0.0.0/16", Tiers: []string{"db"}, Resolvers: []string{"192.0.2.53"},
			DHCPServers: []string{"10.0.0.2", "10.0.0.254"}, DHCPAgents: []string{"10.0.0.2"},
		},
		{ID: "unshared", Tiers: []string{"web"}},
	}
	if diff := cmp.Diff(want, s.Subnets(s.Cloud)); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func BenchmarkViolations(b *testing.B) {
	for _, groups := range []int{0, 200} {
		b.Run(fmt.Sprintf("2000 ports, %d other groups", groups), func(b *testing.B) {
			s := newSite(b, banned+noSSH+`keepGroups: [{name: "lb-*"}]`)
			for i := range 2000 {
				tier := []string{"web", "db"}[i%2]
				if p := s.add(fmt.Sprintf("%s-%d", tier, i), tier); groups > 0 {
					s.give(p.ID, fmt.Sprint("lb-", i%groups), tcp(rule.Ingress, uint16(30000+i%groups), anywhere))
				}
			}
			for b.Loop() {
				if found := s.violations(); len(found) > 0 {
					b.Fatal(found[0])
				}
			}
		})
	}
}
