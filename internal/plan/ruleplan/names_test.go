package ruleplan

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/fqdn"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

// bookOf learns each name's answers in turn, an hour apart, with a grace of a minute.
// An answer is addresses, "fail", or "fail6" after the IPv4 ones.
func bookOf(names map[string][]string) fqdn.Cache {
	cache := fqdn.Cache{}
	for name, answers := range names {
		for i, text := range answers {
			for _, family := range []rule.Family{rule.IPv4, rule.IPv6} {
				var a fqdn.Answer
				for word := range strings.FieldsSeq(text) {
					if address, err := netip.ParseAddr(word); err == nil {
						a.Addresses = append(a.Addresses, address)
					} else if word == "fail" || family == rule.IPv6 {
						a.Failure = "SERVFAIL"
					}
				}
				cache.Learn(fqdn.Question{Name: name, Family: family}, a, time.Unix(int64(i)*3600, 0), time.Minute)
			}
		}
	}
	return cache
}

func TestExpandNamesAndAddressGroups(t *testing.T) {
	const ssh, v4, v6 = "protocol: tcp, ports: [22], ", "tcp/22 from 192.0.2.1/32", "tcp/22 from 2001:db8::1/128"
	cache := bookOf(map[string][]string{
		"both.test": {"192.0.2.1 2001:db8::1"}, "four.test": {"192.0.2.1"}, "half.test": {"192.0.2.1 fail6"}, "none.test": {""},
		"stale.test": {"192.0.2.1", "fail"}, "going.test": {"192.0.2.1", ""}, "gone.test": {"192.0.2.1", "", ""},
	})
	cases := map[string]struct {
		rule                     string
		unenforced               bool
		want                     []string
		awaits, refusal, warning string
	}{
		"BothFamiliesOnce":  {rule: ssh + `remote: {fqdns: [Both.Test., four.test]}`, want: []string{v4, v6}},
		"OnlyItsEthertype":  {rule: ssh + `ethertype: IPv6, remote: {fqdns: [both.test]}`, want: []string{v6}},
		"IPv6Protocol":      {rule: `protocol: icmpv6, remote: {fqdns: [both.test]}`, want: []string{"ipv6-icmp from 2001:db8::1/128"}},
		"ICMPOfAnyType":     {rule: `protocol: icmp, remote: {fqdns: [both.test]}`, want: []string{"icmp from 192.0.2.1/32", "ipv6-icmp from 2001:db8::1/128"}},
		"ICMPTypeMeansIPv4": {rule: `protocol: icmp, icmp: {type: 8}, remote: {fqdns: [both.test]}`, want: []string{"icmp/8 from 192.0.2.1/32"}},
		"NeverResolved": {
			rule: ssh + `remote: {fqdns: [four.test, none.test]}`, awaits: "none.test to resolve: DNS has no address",
			want: []string{v4, "tcp/22 from none.test (IPv4)", "tcp/22 from none.test (IPv6)"},
		},
		"NoneInTheFamily":  {rule: ssh + `ethertype: IPv6, remote: {fqdns: [four.test]}`, want: []string{"tcp/22 from four.test (IPv6)"}, awaits: "no IPv6 address"},
		"NotLookedUp":      {rule: ssh + `ethertype: IPv4, remote: {fqdns: [new.test]}`, want: []string{"tcp/22 from new.test (IPv4)"}, awaits: "first look-up"},
		"OneFamilyUnknown": {rule: ssh + `remote: {fqdns: [half.test]}`, want: []string{v4, "tcp/22 from half.test (IPv6)"}, awaits: "(AAAA) to resolve: SERVFAIL"},
		"Failing":          {rule: ssh + `remote: {fqdns: [stale.test]}`, want: []string{v4}, warning: "last addresses stay: SERVFAIL"},
		"InGrace":          {rule: ssh + `remote: {fqdns: [going.test]}`, want: []string{v4}, warning: "when the grace period ends"},
		"GoneHoldsNothing": {rule: ssh + `remote: {fqdns: [gone.test]}`, awaits: "DNS has no address"},

		"AddressGroup":          {rule: ssh + `remote: {addressGroupRef: {name: staff}}`, want: []string{"tcp/22 from address group ab (IPv4)"}},
		"AddressGroupID":        {rule: ssh + `ethertype: IPv6, remote: {addressGroupID: AB}`, want: []string{"tcp/22 from address group ab (IPv6)"}},
		"AddressGroupWithoutID": {rule: ssh + `remote: {addressGroupRef: {name: new}}`, want: []string{`tcp/22 from AddressGroup "new" (IPv4)`}, awaits: `AddressGroup "new"`},
		"NotEnforced":           {rule: ssh + `remote: {addressGroupID: AB}`, unenforced: true, want: []string{"tcp/22 from address group ab (IPv4)"}, refusal: "remote.addressGroupID: "},
	}
	says := func(text, words string) bool { return (text == "") == (words == "") && strings.Contains(text, words) }
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			var s Source
			if err := yaml.UnmarshalStrict([]byte("{direction: ingress, "+tc.rule+"}"), &s.Rule); err != nil {
				t.Fatal(err)
			}
			entries, err := Expand([]Source{s}, Peers{Names: cache, AddressGroups: map[string]string{"staff": "ab"}, AddressGroupsEnforced: !tc.unenforced})
			if err != nil {
				t.Fatal(err)
			}
			e := entries[0]
			var got []string
			for _, r := range e.Rules {
				got = append(got, strings.TrimPrefix(r.String(), "ingress "))
				if tc.unenforced && !r.IsPlaceholder() {
					t.Errorf("%s could be created", r)
				}
			}
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Errorf("-want, +got:\n%s", diff)
			}
			if !says(e.Awaits, tc.awaits) || !says(e.Refusal, tc.refusal) || !says(e.Warning, tc.warning) {
				t.Errorf("want %+v, got %+v", tc, e)
			}
		})
	}
}

func named(marker string, ports int, names ...v1alpha1.FQDN) Source {
	s := grid(marker, 1, ports, 0, 0)
	s.Rule.Remote.FQDNs = names
	return s
}

func TestDNSPastALimitRefusesOnlyItsEntry(t *testing.T) {
	var many []string
	for i := range fqdn.MaxPerQuestion + 1 {
		many = append(many, fmt.Sprint("192.0.2.", i))
	}
	cache := bookOf(map[string][]string{"many.test": {strings.Join(many, " ")}, "three.test": {"10.0.0.1 10.0.0.2 10.0.0.3"}})
	cases := map[string]struct {
		sources []Source
		want    int
		refusal string
	}{
		"Addresses": {[]Source{named("a", 1, "many.test"), grid("b", 1, 1, 0, 1)}, fqdn.MaxPerQuestion, "only some addresses of many.test (A)"},
		"Rules":     {[]Source{named("a", 20, "three.test"), grid("b", 1, 40, 0, 249)}, 40, "only the lowest 2"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			entries, err := Expand(tc.sources, Peers{Names: cache})
			if a, b := entries[0], entries[1]; err != nil || len(a.Rules) != tc.want || !strings.Contains(a.Refusal, tc.refusal) || b.Refusal != "" || len(b.Rules) == 0 {
				t.Errorf("want %d rules and %q, got %d and %q, %v", tc.want, tc.refusal, len(a.Rules), a.Refusal, err)
			}
		})
	}
}

func TestTooManyNamesAreNotLookedUp(t *testing.T) {
	sources := []Source{named("again", 1, "n0.test")}
	for i := range fqdn.MaxNames + 1 {
		sources = append(sources, named(fmt.Sprint("e", i), 1, v1alpha1.FQDN(fmt.Sprintf("n%d.test", i))))
	}
	if _, err := Expand(sources, Peers{}); err == nil || !strings.HasPrefix(err.Error(), `rule "e100": remote.fqdns: `) {
		t.Errorf("want the last entry refused, got %v", err)
	}
	if got := len(Questions(sources)); got != 2*fqdn.MaxNames {
		t.Errorf("want %d questions, got %d", 2*fqdn.MaxNames, got)
	}
}
