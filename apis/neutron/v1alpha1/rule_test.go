package v1alpha1_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

const (
	validRule = `{direction: ingress, protocol: tcp, ports: [443], remote: {cidrs: [192.0.2.0/24]}}`
	someID    = "6f1c0000-0000-4000-8000-00000000000a"
	ping      = "protocol: icmp, ports: null, "
)

var ruleVerdicts = map[string]verdict{
	"AsItIs":             {},
	"PortSpellings":      {change: `ports: [1, 65535, "22", "22-22", "9-10", "1-65535", "0-65535", 22]`},
	"HostBits":           {change: `remote: {cidrs: [10.0.0.5/24, 10.0.0.5/0, "2001:db8::1/64"]}`},
	"BareAddresses":      {change: `remote: {cidrs: [10.0.0.5, 0.0.0.0, "::", "2001:DB8::1"]}`},
	"Netmask":            {change: `remote: {cidrs: [10.0.0.0/255.255.255.0]}`},
	"LongestIPv6":        {change: `ethertype: IPv6, remote: {cidrs: ["ffff:ffff:ffff:ffff:ffff:ffff:255.255.255.255/128"]}`},
	"IPv4Mapped":         {change: `ethertype: IPv6, remote: {cidrs: ["::ffff:10.0.0.1/128", "::ffff:a00:1"]}`},
	"ICMPZeroes":         {change: ping + `icmp: {type: 0, code: 0}`},
	"ICMPInBothFamilies": {change: ping + `remote: {cidrs: [0.0.0.0/0, "::/0"]}`},
	"ICMPv6FromSelf":     {change: `protocol: icmpv6, ports: null, ethertype: IPv6, remote: {self: true}`},
	"GroupRef":           {change: `remote: {groupRef: {name: db}}`},
	"GroupIDInCapitals":  {change: `remote: {groupID: ` + strings.ToUpper(someID) + `}`},
	"Names":              {change: `remote: {fqdns: [example.org, API.Example.org., _x.a-b.xn--p1ai]}`},
	"NamesInOneFamily":   {change: `ethertype: IPv6, remote: {fqdns: [example.org]}`},
	"ICMPv6ToNames":      {change: `protocol: icmpv6, ports: null, remote: {fqdns: [example.org]}`},
	"AddressGroupRef":    {change: `remote: {addressGroupRef: {name: staff}}`},
	"AddressGroupID":     {change: `ethertype: IPv6, remote: {addressGroupID: ` + someID + `}`},

	"NamesEmpty":             {`remote: {fqdns: []}`, "remote.fqdns", "an empty list allows nothing"},
	"NamesTooMany":           {`remote: {fqdns: [` + strings.Repeat("a.org,", 33) + `]}`, "remote.fqdns", "at most 32"},
	"NameWithWildcard":       {`remote: {fqdns: ["*.example.org"]}`, "remote.fqdns[0]", "in full, such as"},
	"NameWithOneLabel":       {`remote: {fqdns: [example.org, kubernetes]}`, "remote.fqdns[1]", "in full, such as"},
	"NameIsAnAddress":        {`remote: {fqdns: [192.0.2.1]}`, "remote.fqdns[0]", "in full, such as"},
	"NameIsAURL":             {`remote: {fqdns: ["https://example.org"]}`, "remote.fqdns[0]", "in full, such as"},
	"NameWithPort":           {`remote: {fqdns: ["example.org:443"]}`, "remote.fqdns[0]", "in full, such as"},
	"NameWithLongLabel":      {`remote: {fqdns: [` + strings.Repeat("a", 64) + `.org]}`, "remote.fqdns[0]", "should match"},
	"NamesAndCIDRs":          {`remote: {fqdns: [example.org], cidrs: [10.0.0.0/8]}`, "remote", "only one of"},
	"ICMPv6ToIPv4Names":      {`protocol: icmpv6, ports: null, ethertype: IPv4, remote: {fqdns: [example.org]}`, "protocol", "only in IPv6"},
	"ICMPv6FromAddressGroup": {`protocol: 58, ports: null, remote: {addressGroupRef: {name: staff}}`, "protocol", "set ethertype to IPv6"},
	"TwoAddressGroups":       {`remote: {addressGroupRef: {name: staff}, addressGroupID: ` + someID + `}`, "remote", "only one of"},
	"AddressGroupRefNoName":  {`remote: {addressGroupRef: {name: ""}}`, "remote.addressGroupRef.name", "at least 1"},
	"AddressGroupIDIsAName":  {`remote: {addressGroupID: staff}`, "remote.addressGroupID", "a UUID, and not a name"},

	"ICMPOverIPv6FromIPv4Anywhere": {ping + `ethertype: IPv6, remote: {cidrs: [0.0.0.0/0]}`, "ethertype", "different families: leave ethertype out"},
	"ICMPTypeMinusOneAsInNova":     {ping + `icmp: {type: -1}`, "icmp.type", "leave icmp out to allow every type"},

	"FamilyMismatch":       {`ethertype: IPv4, remote: {cidrs: [10.0.0.0/8, "::/0"]}`, "ethertype", "different families"},
	"IPv6ProtocolOnIPv4":   {`protocol: icmpv6, ports: null`, "protocol", "only in IPv6"},
	"IPv6ProtocolFromSelf": {`protocol: 58, ports: null, remote: {self: true}`, "protocol", "set ethertype to IPv6"},
	"EthertypeUnknown":     {`ethertype: ipv5`, "ethertype", `"IPv4", "IPv6"`},
	"DirectionUnknown":     {`direction: inbound`, "direction", `"ingress", "egress"`},
	"DescriptionTooLong":   {`description: ` + strings.Repeat("x", 256), "description", "255"},

	"ProtocolLeftOut":       {`protocol: null`, "protocol", "Required"},
	"ProtocolEmpty":         {`protocol: ""`, "protocol", "write an IP protocol such as tcp"},
	"ProtocolAll":           {`protocol: all, ports: null`, "protocol", "write an IP protocol such as tcp"},
	"ServiceAsProtocol":     {`protocol: https`, "protocol", "write an IP protocol such as tcp"},
	"ServiceWithoutPorts":   {`protocol: ssh, ports: null`, "protocol", "write an IP protocol such as tcp"},
	"PortAsProtocol":        {`protocol: 443`, "protocol", "runs from 1 to 255"},
	"ProtocolMinusOne":      {`protocol: -1`, "protocol", `write "any"`},
	"ProtocolZero":          {`protocol: 0`, "protocol", `write "any"`},
	"ProtocolZeroInOddCase": {`protocol: HopOpt, ports: null`, "protocol", `write "any"`},

	"PortsOnPortlessProtocol": {`protocol: gre`, "ports", "only tcp, udp, sctp, dccp and udplite have ports"},
	"PortsOnAnyProtocol":      {`protocol: any`, "ports", "name one of them or leave ports out"},
	"ICMPTypeAsPort":          {`protocol: icmp, ports: [8]`, "ports", "goes in icmp.type"},
	"PortsLeftOut":            {`ports: null`, "ports", `write ["1-65535"] for all`},
	"PortsEmpty":              {`ports: []`, "ports", "an empty list allows nothing"},
	"PortsTooMany":            {`ports: [` + strings.Repeat("1,", v1alpha1.MaxPorts+1) + `]`, "ports", "at most 64"},
	"PortZero":                {`ports: [22, 0]`, "ports[1]", "runs from 1 to 65535"},
	"PortTooHigh":             {`ports: [65536]`, "ports[0]", "runs from 1 to 65535"},
	"RangeReversed":           {`ports: [22, "8100-8000"]`, "ports[1]", "write the lower port first"},
	"RangeTooHigh":            {`ports: ["1-65536"]`, "ports[0]", "write a port from 1 to 65535"},
	"RangeWithColon":          {`ports: ["80:90"]`, "ports[0]", "write a port from 1 to 65535"},
	"RangeWithSpaces":         {`ports: ["80 - 90"]`, "ports[0]", "write a port from 1 to 65535"},
	"RangeWithOneEnd":         {`ports: ["80-"]`, "ports[0]", "write a port from 1 to 65535"},
	"PortByName":              {`ports: [http-alt]`, "ports[0]", "write a port from 1 to 65535"},

	"ICMPOnTCP":       {`icmp: {type: 8}`, "icmp", "only ICMP has a type"},
	"CodeWithoutType": {ping + `icmp: {code: 0}`, "icmp", "icmp needs a type"},
	"ICMPEmpty":       {ping + `icmp: {}`, "icmp", "leave icmp out"},
	"TypeTooHigh":     {ping + `icmp: {type: 256}`, "icmp.type", "runs from 0 to 255"},
	"CodeMinusOne":    {ping + `icmp: {type: 8, code: -1}`, "icmp.code", "leave code out"},

	"RemoteLeftOut":  {`remote: null`, "remote", "Required"},
	"RemoteEmpty":    {`remote: {}`, "remote", "remote needs one of"},
	"TwoRemotes":     {`remote: {cidrs: [10.0.0.0/8], self: true}`, "remote", "only one of"},
	"TwoGroups":      {`remote: {groupRef: {name: db}, groupID: ` + someID + `}`, "remote", "only one of"},
	"CIDRsNull":      {`remote: {cidrs: null}`, "remote", "remote needs one of"},
	"CIDRsEmpty":     {`remote: {cidrs: []}`, "remote.cidrs", "an empty list allows nothing"},
	"CIDRsNotAList":  {`remote: {cidrs: 10.0.0.0/8}`, "remote.cidrs", "must be of type array"},
	"CIDRsTooMany":   {`remote: {cidrs: [` + strings.Repeat("10.0.0.1,", v1alpha1.MaxCIDRs+1) + `]}`, "remote.cidrs", "at most 256"},
	"CIDREmpty":      {`remote: {cidrs: [""]}`, "remote.cidrs[0]", "write an address or a CIDR"},
	"CIDRTooLong":    {`remote: {cidrs: [10.0.0.0/8, 10.0.0.0/33]}`, "remote.cidrs[1]", "write an address or a CIDR"},
	"CIDRAmbiguous":  {`remote: {cidrs: [010.0.0.1/32]}`, "remote.cidrs[0]", "write an address or a CIDR"},
	"CIDRWithZone":   {`remote: {cidrs: ["fe80::1%eth0"]}`, "remote.cidrs[0]", "write an address or a CIDR"},
	"SelfFalse":      {`remote: {self: false}`, "remote.self", "self can only be true"},
	"SelfAsText":     {`remote: {self: "true"}`, "remote.self", "must be of type boolean"},
	"GroupRefNoName": {`remote: {groupRef: {name: ""}}`, "remote.groupRef.name", "at least 1"},
	"GroupIDIsAName": {`remote: {groupID: web}`, "remote.groupID", "a UUID, and not a name"},
	"GroupIDEmpty":   {`remote: {groupID: ""}`, "remote.groupID", "a UUID"},
}

func TestRule(t *testing.T) {
	onEachServer(t, func(t *testing.T, c client.Client) {
		t.Helper()
		for name, v := range ruleVerdicts {
			t.Run(name, func(t *testing.T) {
				v.check(t, "spec.forProvider.rules[0]", try(t, c, groupOf(changed(t, validRule, v.change))))

				alone := changed(t, validRule, v.change)
				alone["securityGroupID"] = someID
				v.check(t, "spec.forProvider", try(t, c, ruleObject(alone)))
			})
		}
	})
}

// agree requires that, of the changes, the server refuses just those marked false.
func agree(t *testing.T, c client.Client, valid map[string]bool) {
	t.Helper()
	got := map[string]bool{}
	var changes []string
	var rules []tree
	for change := range valid {
		got[change], changes, rules = true, append(changes, change), append(rules, changed(t, validRule, change))
	}
	const size = v1alpha1.MaxRules
	for from := 0; from < len(rules); from += size {
		for _, cause := range try(t, c, groupOf(rules[from:min(from+size, len(rules))]...)) {
			var i int
			if _, err := fmt.Sscanf(cause.Field, "spec.forProvider.rules[%d]", &i); err != nil || strings.Contains(cause.Message, "evaluating rule") {
				t.Fatalf("not a verdict on a rule: %+v", cause)
			}
			got[changes[from+i]] = false
		}
	}
	if diff := cmp.Diff(valid, got); diff != "" {
		t.Errorf("-internal/rule, +the server:\n%s", diff)
	}
}

func TestProtocolsAgreeWithTheEngine(t *testing.T) {
	spellings := []string{"any", "ANY", "icmpv6", "iCmPv6", "ip", "Ip", "iP", "tc", "tcpp", "tcpTCP", "icmpv4", "ipv6-", `"256"`, `"1x"`, `"-1"`}
	for n := range 256 {
		spellings = append(spellings, strconv.Itoa(n), strconv.Quote(strconv.Itoa(n)))
		if name := rule.Protocol(n).String(); name != strconv.Itoa(n) {
			spellings = append(spellings, name, strings.ToUpper(name), name[:1]+strings.ToUpper(name[1:2])+name[2:])
		}
	}
	valid := map[string]bool{}
	for _, s := range spellings {
		p, err := rule.ParseProtocol(strings.Trim(s, `"`))
		const v6 = `, remote: {cidrs: ["::/0"]}`
		valid["protocol: "+s+v6] = err == nil && p.HasPorts()
		valid["protocol: "+s+v6+", ports: null"] = err == nil && !p.HasPorts()
		valid["protocol: "+s+v6+", ports: null, icmp: {type: 1}"] = err == nil && p.IsICMP()
		valid["protocol: "+s+", ports: null"] = err == nil && !p.HasPorts() && !p.IPv6Only()
	}
	onEachServer(t, func(t *testing.T, c client.Client) {
		t.Helper()
		agree(t, c, valid)
	})
}

func TestRangesAgreeWithTheEngine(t *testing.T) {
	valid := map[string]bool{}
	add := func(text string) {
		_, err := rule.ParsePorts(text)
		valid[fmt.Sprintf("ports: [%q]", text)] = err == nil
	}
	edges := []int{0, 1, 9, 10, 99, 100, 999, 1000, 9999, 10000, 59999, 60000, 65529, 65535, 65536, 99999}
	for _, a := range edges {
		add(strconv.Itoa(a))
		for _, b := range edges {
			add(fmt.Sprintf("%d-%d", a, b))
		}
	}
	for _, text := range []string{"", "-", "-80", "80-", "80--90", "1-2-3", "8 0", "8/0", "8:0", "８０", "100000", "1-100000", "100000-1", "1000000-1", "65540", "65600", "66000", "70000"} {
		add(text)
	}
	// The engine also takes these, and a manifest has one spelling.
	for _, text := range []string{"080", "80-090", "+80", " 80"} {
		valid[fmt.Sprintf("ports: [%q]", text)] = false
	}
	// Ends that are close differ first at a late digit.
	random, scales := rand.New(rand.NewPCG(1, 1)), []int{10, 100, 1000, 10000, 66000}
	for range 500 {
		a := random.IntN(scales[random.IntN(len(scales))])
		b := min(a+random.IntN(scales[random.IntN(len(scales))]), 99999) // Text that is too long turns CEL off.
		add(fmt.Sprintf("%d-%d", a, b))
		add(fmt.Sprintf("%d-%d", b, a))
	}
	onEachServer(t, func(t *testing.T, c client.Client) {
		t.Helper()
		agree(t, c, valid)
	})
}

// The costliest ways to write the most rules that the controller accepts.
func TestLargestGroupsFitTheCostLimit(t *testing.T) {
	const each = v1alpha1.MaxNeutronRules / v1alpha1.MaxRules
	shapes := map[string]struct{ entries, ports, cidrs int }{
		"MostEntriesAndPorts": {v1alpha1.MaxRules, each, 1},
		"MostEntriesAndCIDRs": {v1alpha1.MaxRules, 1, each},
		"WidestPorts":         {v1alpha1.MaxNeutronRules / v1alpha1.MaxPorts, v1alpha1.MaxPorts, 1},
		"WidestCIDRs":         {v1alpha1.MaxNeutronRules / v1alpha1.MaxCIDRs, 1, v1alpha1.MaxCIDRs},
	}
	onEachServer(t, func(t *testing.T, c client.Client) {
		t.Helper()
		for name, shape := range shapes {
			t.Run(name, func(t *testing.T) {
				var rules []tree
				for i := range shape.entries {
					var ports, cidrs []string
					for j := range shape.ports {
						ports = append(ports, fmt.Sprintf("%d-%d", 10000+j, 20000+i))
					}
					for j := range shape.cidrs {
						cidrs = append(cidrs, fmt.Sprintf("2001:0db8:0000:0000:0000:0000:%04x:%04x", i, j))
					}
					rules = append(rules, tree{"direction": "ingress", "ethertype": "IPv6", "protocol": "udplite", "ports": ports, "remote": tree{"cidrs": cidrs}})
				}
				verdict{change: name}.check(t, "", try(t, c, groupOf(rules...)))
			})
		}
	})
}
