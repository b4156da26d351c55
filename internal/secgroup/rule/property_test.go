package rule

import (
	"flag"
	"net/netip"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	// Defaults only: the command line is parsed later.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "3000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

type packet struct {
	direction string
	peer      netip.Addr
	protocol  string
	// port is the ICMP type for ICMP.
	port, code int
}

// packets has a witness for any two rules of anyFields that share traffic.
var packets = func() []packet {
	var all []packet
	for _, direction := range []string{"ingress", "egress"} {
		for _, peer := range []string{"10.0.0.1", "10.0.0.129", "192.0.2.1", "2001:db8::1", "fe80::1"} {
			for _, protocol := range []string{"tcp", "udp", "icmp", "gre"} {
				for i := range 5 * 2 {
					all = append(all, packet{direction, netip.MustParseAddr(peer), protocol, i / 2, i % 2})
				}
			}
		}
	}
	return all
}()

// allows takes the widest view: anyone may be in a group, and protocol 0 is any.
func allows(f Fields, p packet) bool {
	switch {
	case f.Direction != p.direction, (f.Ethertype == "IPv4") != p.peer.Is4():
		return false
	case f.RemoteIPPrefix != "" && !netip.MustParsePrefix(f.RemoteIPPrefix).Contains(p.peer):
		return false
	case f.Protocol != "" && f.Protocol != "0" && f.Protocol != p.protocol:
		return false
	case f.PortRangeMin == nil:
		return true
	case f.Protocol == "icmp":
		return *f.PortRangeMin == p.port && (f.PortRangeMax == nil || *f.PortRangeMax == p.code)
	}
	return *f.PortRangeMin <= p.port && p.port <= *f.PortRangeMax
}

func pick[T any](t *rapid.T, from ...T) T { return rapid.SampledFrom(from).Draw(t, "pick") }

func anyFields(t *rapid.T) (Fields, Rule) {
	f := Fields{Direction: pick(t, "ingress", "ingress", "egress"), Ethertype: pick(t, "IPv4", "IPv4", "IPv6"), Protocol: pick(t, "tcp", "icmp", "", "udp", "gre", "0")}
	switch narrow := pick(t, true, true, false); {
	case narrow && f.Protocol == "icmp":
		f.PortRangeMin, f.PortRangeMax = new(pick(t, 0, 1)), pick(t, nil, new(0), new(1))
	case narrow && (f.Protocol == "tcp" || f.Protocol == "udp"):
		first := pick(t, 1, 2, 3, 4)
		f.PortRangeMin, f.PortRangeMax = &first, new(first+pick(t, 0, 1, 2))
	}
	switch remote := pick(t, "prefix", "prefix", "group", "address group"); {
	case remote == "group":
		f.RemoteGroupID = pick(t, "a", "b")
	case remote == "address group":
		f.RemoteAddressGroupID = pick(t, "a", "b")
	case f.Ethertype == "IPv4":
		f.RemoteIPPrefix = pick(t, "10.0.0.0/24", "10.0.0.0/25", "10.0.0.200/25", "10.0.0.1/32", "192.0.2.0/24", "0.0.0.0/0", "")
	default:
		f.RemoteIPPrefix = pick(t, "2001:db8::/32", "2001:db8::1/128", "fe80::/10", "::/0", "")
	}
	r, err := f.Rule()
	if err != nil {
		t.Fatalf("%+v: %v", f, err)
	}
	return f, r
}

func TestMayOverlapMatchesPackets(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f, a := anyFields(t)
		g, b := anyFields(t)
		want := slices.ContainsFunc(packets, func(p packet) bool { return allows(f, p) && allows(g, p) })
		if got := MayOverlap(a, b); got != want {
			t.Fatalf("%s and %s: want %t, got %t", a, b, want, got)
		}
		if !MayOverlap(a, Rule{}) || !MayOverlap(Rule{}, a) {
			t.Fatalf("an unreadable rule might overlap %s", a)
		}
	})
}

func TestFieldsRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f, r := anyFields(t)
		sent := r.Fields()
		if back, err := sent.Rule(); err != nil || back != r {
			t.Fatalf("%s came back as %s, %v", r, back, err)
		}
		if sent.Protocol == "ipv6-icmp" || sent.Protocol == "hopopt" {
			sent.Protocol = f.Protocol // The model knows one name for each.
		}
		if slices.ContainsFunc(packets, func(p packet) bool { return allows(f, p) != allows(sent, p) }) {
			t.Fatalf("%+v is sent as %+v, which allows other packets", f, sent)
		}
	})
}

func TestCompareIsATotalOrder(t *testing.T) {
	rules := []Rule{{}}
	for seed := range 300 {
		rules = append(rules, rapid.Custom(func(t *rapid.T) Rule { _, r := anyFields(t); return r }).Example(seed))
	}
	slices.SortFunc(rules, Compare)
	for i, a := range rules {
		for _, b := range rules[i:] {
			if c := Compare(a, b); c > 0 || c != -Compare(b, a) || (c == 0) != (a == b) {
				t.Fatalf("%s sorts before %s, and they compare as %d and %d", a, b, c, Compare(b, a))
			}
		}
	}
}
