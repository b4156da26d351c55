package rule

import (
	"encoding/json"
	"net/netip"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// fields reads Neutron's JSON, with min, max and prefix for its longer names.
func fields(t *testing.T, members string) Fields {
	t.Helper()
	long := strings.NewReplacer(`"min"`, `"port_range_min"`, `"max"`, `"port_range_max"`, `"prefix"`, `"remote_ip_prefix"`)
	f := Fields{Direction: "ingress"}
	if err := json.Unmarshal([]byte("{"+long.Replace(members)+"}"), &f); err != nil {
		t.Fatal(err)
	}
	return f
}

// Each key is one meaning, so the table also lists what must stay apart.
func TestSpellingsRead(t *testing.T) {
	const v6 = `"ethertype":"IPv6",`
	meanings := map[string][]string{
		"ingress any from 0.0.0.0/0": {
			``, `"protocol":null,"prefix":null`, `"protocol":"any"`, `"protocol":"ANY","min":0,"max":65535`, `"min":1,"max":65535`,
			`"prefix":""`, `"prefix":"0.0.0.0/0"`, `"prefix":"10.0.0.5/0"`, `"ethertype":"ipv4"`, `"direction":"INGRESS"`,
		},
		"egress any to 0.0.0.0/0":             {`"direction":"egress"`},
		"ingress any from ::/0":               {`"ethertype":"IPV6"`, v6 + `"prefix":"::/0"`, v6 + `"prefix":"0.0.0.0/0"`},
		"ingress hopopt from 0.0.0.0/0":       {`"protocol":"0"`, `"protocol":"ip"`, `"protocol":"hopopt"`},
		"ingress tcp from 0.0.0.0/0":          {`"protocol":"tcp"`, `"protocol":"Tcp"`, `"protocol":"6"`, `"protocol":"tcp","min":1,"max":65535`, `"protocol":"6","min":0,"max":65535`},
		"ingress tcp/1-65534 from 0.0.0.0/0":  {`"protocol":"tcp","min":1,"max":65534`},
		"ingress tcp/2-65535 from 0.0.0.0/0":  {`"protocol":"tcp","min":2,"max":65535`},
		"ingress tcp/22 from 0.0.0.0/0":       {`"protocol":"TCP","min":22,"max":22`},
		"ingress udp/22 from 0.0.0.0/0":       {`"protocol":"17","min":22,"max":22`},
		"ingress gre from 0.0.0.0/0":          {`"protocol":"47"`, `"protocol":"gre","min":1,"max":65535`},
		"ingress ipip from 0.0.0.0/0":         {`"protocol":"ipip"`, `"protocol":"4"`},
		"ingress 94 from 0.0.0.0/0":           {`"protocol":"94"`},
		"ingress icmp from 0.0.0.0/0":         {`"protocol":"icmp"`, `"protocol":"1"`, `"protocol":"icmp","min":1,"max":65535`, `"protocol":"icmp","min":0,"max":65535`},
		"ingress icmp/0 from 0.0.0.0/0":       {`"protocol":"icmp","min":0`},
		"ingress icmp/0:0 from 0.0.0.0/0":     {`"protocol":"icmp","min":0,"max":0`},
		"ingress icmp/8 from 0.0.0.0/0":       {`"protocol":"icmp","min":8,"max":null`},
		"ingress icmp/8:0 from 0.0.0.0/0":     {`"protocol":"icmp","min":8,"max":0`},
		"ingress icmp/255:255 from 0.0.0.0/0": {`"protocol":"icmp","min":255,"max":255`},
		"ingress ipv6-icmp from ::/0": {
			v6 + `"protocol":"icmp"`, v6 + `"protocol":"icmpv6"`, v6 + `"protocol":"ipv6-icmp"`, v6 + `"protocol":"1"`, v6 + `"protocol":"58"`,
		},
		"ingress any from 10.0.0.0/24":            {`"prefix":"10.0.0.0/24"`, `"prefix":"10.0.0.5/24"`},
		"ingress any from 10.0.0.5/32":            {`"prefix":"10.0.0.5"`, `"prefix":"10.0.0.5/32"`},
		"ingress any from 0.0.0.0/32":             {`"prefix":"0.0.0.0"`},
		"ingress any from ::/128":                 {v6 + `"prefix":"::"`},
		"ingress any from 2001:db8::/64":          {v6 + `"prefix":"2001:DB8:0::1/64"`, v6 + `"prefix":"2001:db8::/64"`},
		"ingress any from ::ffff:10.0.0.5/128":    {v6 + `"prefix":"::ffff:a00:5"`, v6 + `"prefix":"::ffff:10.0.0.5/128"`},
		"ingress any from ::a00:1/128":            {v6 + `"prefix":"::a00:1/128"`, v6 + `"prefix":"::10.0.0.1/128"`},
		"ingress any from group g (IPv4)":         {`"remote_group_id":"g"`, `"remote_group_id":"g","prefix":"0.0.0.0/0"`},
		"ingress any from group g (IPv6)":         {v6 + `"remote_group_id":"g"`},
		"ingress any from address group g (IPv4)": {`"remote_address_group_id":"g"`},
	}
	distinct := map[Rule]bool{}
	for want, spellings := range meanings {
		for _, s := range spellings {
			r, err := fields(t, s).Rule()
			if err != nil || r.String() != want {
				t.Errorf("{%s}: want %s, got %s, %v", s, want, r, err)
			}
			distinct[r] = true
		}
	}
	if len(distinct) != len(meanings) {
		t.Errorf("%d meanings gave %d values", len(meanings), len(distinct))
	}
}

func TestUnreadable(t *testing.T) {
	for name, members := range map[string]string{
		"Direction":          `"direction":"sideways"`,
		"Ethertype":          `"ethertype":"0x0800"`,
		"Protocol":           `"protocol":"256"`,
		"IPv6ProtocolOnIPv4": `"protocol":"icmpv6"`,
		"OnlyFirstPort":      `"protocol":"tcp","min":22`,
		"OnlyLastPort":       `"protocol":"tcp","max":65535`,
		"PortZero":           `"protocol":"tcp","min":0,"max":0`,
		"PortThatWouldWrap":  `"protocol":"tcp","min":22,"max":65558`,
		"Reversed":           `"protocol":"tcp","min":23,"max":22`,
		"PortsOnAny":         `"min":22,"max":22`,
		"CodeWithoutType":    `"protocol":"icmp","max":0`,
		"TypeMinusOne":       `"protocol":"icmp","min":-1`,
		"CodeTooHigh":        `"protocol":"icmp","min":8,"max":256`,
		"Prefix":             `"prefix":"10.0.0.0/33"`,
		"OtherFamily":        `"prefix":"::ffff:10.0.0.1"`,
		"TwoRemotes":         `"prefix":"10.0.0.0/8","remote_group_id":"g"`,
	} {
		t.Run(name, func(t *testing.T) {
			if r, err := fields(t, members).Rule(); err == nil || r.IsValid() {
				t.Errorf("want an error and no rule, got %s, %v", r, err)
			}
		})
	}
}

// written checks a parser. A want that starts with ! is part of an error.
func written[T interface{ String() string }](t *testing.T, parse func(string) (T, error), spellings map[string][]string) {
	t.Helper()
	for want, texts := range spellings {
		for _, text := range texts {
			got, err := parse(text)
			advice, refused := strings.CutPrefix(want, "!")
			if refused != (err != nil) || refused && !strings.Contains(err.Error(), advice) || !refused && got.String() != want {
				t.Errorf("%q: want %s, got %s, %v", text, want, got, err)
			}
		}
	}
}

func TestParseProtocol(t *testing.T) {
	written(t, ParseProtocol, map[string][]string{
		"any": {"any", "ANY"}, "tcp": {"tcp", "TCP", "Tcp", " tcp", "6", "06"}, "ipv6-icmp": {"icmpv6", "IPv6-ICMP", "58"}, "255": {"255"},
		"!protocol 0":     {"0", "00", "ip", "HopOpt"},
		"!not a protocol": {"", "all", "-1", "256", "+6", "6.0", "true"},
	})
	for name, n := range map[string]int{
		"icmp": 1, "igmp": 2, "ipip": 4, "tcp": 6, "egp": 8, "udp": 17, "dccp": 33, "ipv6-encap": 41, "ipv6-route": 43, "ipv6-frag": 44,
		"rsvp": 46, "gre": 47, "esp": 50, "ah": 51, "ipv6-icmp": 58, "ipv6-nonxt": 59, "ipv6-opts": 60, "ospf": 89, "vrrp": 112,
		"pgm": 113, "sctp": 132, "udplite": 136,
	} {
		written(t, ParseProtocol, map[string][]string{name: {name, strings.ToUpper(name), strconv.Itoa(n)}})
	}
}

func TestParsePorts(t *testing.T) {
	written(t, ParsePorts, map[string][]string{
		"22": {"22", "22-22", " 22 "}, "1-65535": {"1-65535", "0-65535"}, "80-90": {"80-90", "80 - 90"},
		`!write "80-90"`: {"90-80"},
		"!not a port":    {"", "0", "0-80", "80-0", "65536", "-1", "80-", "1-2-3", "80:90", "ssh"},
	})
}

func TestParsePrefix(t *testing.T) {
	written(t, ParsePrefix, map[string][]string{
		"10.0.0.0/24":   {"10.0.0.0/24", "10.0.0.5/24", "10.0.0.0/255.255.255.0", "10.0.0.0/024", " 10.0.0.0/24 "},
		"10.0.0.5/32":   {"10.0.0.5", "10.0.0.5/255.255.255.255"},
		"0.0.0.0/0":     {"0.0.0.0/0", "10.0.0.5/0", "0.0.0.0/0.0.0.0"},
		"0.0.0.0/32":    {"0.0.0.0"},
		"2001:db8::/32": {"2001:DB8::/32", "2001:0db8:0000:0000:0000:0000:0000:0001/32"},
		"!not an address": {
			"", "/0", "10.0.0.5/", "10/8", "10.1", "010.0.0.1/32", "0xa.0.0.1", "10.0.0.0/33", "10.0.0.0/-1", "::/129",
			"10.0.0.1-10.0.0.9", "fe80::1%eth0", "10.0.0.0/255.0.255.0", "10.0.0.0/0.0.0.255", "::/255.0.0.0",
		},
	})
}

// Neutron takes a rule with no remote for one from anywhere.
func TestNewOpensNothingByOmission(t *testing.T) {
	for name, remote := range map[string]Remote{
		"None": {}, "ZeroPrefix": FromPrefix(netip.Prefix{}), "GroupWithoutID": FromGroup(""), "AddressGroupWithoutID": FromAddressGroup(""),
	} {
		t.Run(name, func(t *testing.T) {
			if r, err := New(Spec{Direction: Ingress, Family: IPv6, Protocol: TCP, Remote: remote}); err == nil {
				t.Errorf("want an error, got %+v", r.Fields())
			}
		})
	}
}

func TestFieldsSent(t *testing.T) {
	for read, want := range map[string]string{
		`"protocol":"any"`:                                                        `"ethertype":"IPv4","remote_ip_prefix":"0.0.0.0/0"`,
		`"protocol":"6","min":0,"max":65535`:                                      `"ethertype":"IPv4","protocol":"tcp","remote_ip_prefix":"0.0.0.0/0"`,
		`"protocol":"1","min":0,"prefix":"1.2.3.4/8"`:                             `"ethertype":"IPv4","protocol":"icmp","port_range_min":0,"remote_ip_prefix":"1.0.0.0/8"`,
		`"ethertype":"ipv6","protocol":"1","min":0,"max":0,"remote_group_id":"g"`: `"ethertype":"IPv6","protocol":"ipv6-icmp","port_range_min":0,"port_range_max":0,"remote_group_id":"g"`,
	} {
		r, err := fields(t, read).Rule()
		if err != nil {
			t.Fatal(err)
		}
		got, _ := json.Marshal(r.Fields())
		if diff := cmp.Diff(`{"direction":"ingress",`+want+`}`, string(got)); diff != "" {
			t.Errorf("{%s}: -want, +got:\n%s", read, diff)
		}
	}
}
