package reach

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"testing"

	"github.com/provider-neutron/provider-neutron/internal/secgroup"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// The tests' world has eight addresses, and services whose edges are all among packets.
var (
	tcp = func(first, last uint16) traffic.Service {
		return traffic.Service{Protocol: rule.TCP, Ports: rule.PortRange{First: first, Last: last}}
	}
	clientPorts = rule.PortRange{First: 40000, Last: 40001}
	services    = []traffic.Service{tcp(22, 22), tcp(22, 23), tcp(23, 23), tcp(40000, 40000), tcp(40000, 40001), tcp(1, 65535)}
	packets     = []uint16{1, 22, 23, 24, 40000, 40001, 40002}
	remotes     = []rule.Remote{rule.FromGroup("g"), rule.FromAddressGroup("g"), rule.FromFQDN("g")}
)

func address(i int) netip.Addr { return netip.AddrFrom4([4]byte{10, 0, 0, byte(i)}) }

func drawPrefix(r *rand.Rand) netip.Prefix {
	return netip.PrefixFrom(address(r.IntN(8)), 29+r.IntN(4)).Masked()
}

func drawHost(t *testing.T, r *rand.Rand) Host {
	t.Helper()
	h := Host{Addresses: traffic.AddressesOf(drawPrefix(r)), Filtered: r.IntN(5) > 0, MemberOf: remotes[:r.IntN(4)]}
	for range 1 + r.IntN(2) {
		g := &secgroup.Group{Stateless: r.IntN(3) == 0}
		for range r.IntN(8) {
			s := services[r.IntN(len(services))]
			one, err := rule.New(rule.Spec{
				Direction: []rule.Direction{rule.Ingress, rule.Egress}[r.IntN(2)], Family: rule.IPv4, Protocol: s.Protocol, Ports: s.Ports,
				Remote: append(slices.Clone(remotes), rule.FromPrefix(drawPrefix(r)), rule.FromPrefix(drawPrefix(r)))[r.IntN(5)],
			})
			if err != nil {
				t.Fatal(err)
			}
			g.Rules = append(g.Rules, secgroup.Rule{Meaning: one})
		}
		h.Groups = append(h.Groups, g)
	}
	return h
}

// lets reads a host's rules naively.
func lets(n Network, h Host, d rule.Direction, peer Host, at netip.Addr, port uint16) bool {
	for _, g := range h.Groups {
		for _, r := range g.Rules {
			s := r.Meaning.Spec()
			p, _ := s.Remote.Prefix()
			if s.Direction == d && s.Ports.First <= port && port <= s.Ports.Last &&
				(p.Contains(at) || slices.Contains(peer.MemberOf, s.Remote) || n.Members[s.Remote].Contains(at)) {
				return true
			}
		}
	}
	return !h.Filtered
}

// each calls f for every pair of the hosts' addresses.
func each(from, to Host, f func(source, target netip.Addr)) {
	for i := range 64 {
		if s, t := address(i/8), address(i%8); from.Addresses.Contains(s) && to.Addresses.Contains(t) {
			f(s, t)
		}
	}
}

// judge returns the verdicts that a question's cases must have, and whether some reply is stopped.
func judge(n Network, q Question, ports rule.PortRange) (verdicts []bool, mute func(source, target netip.Addr) bool) {
	var passes, fails bool
	each(q.From, q.To, func(s, t netip.Addr) {
		for _, port := range packets {
			if ports.First <= port && port <= ports.Last {
				ok := lets(n, q.From, rule.Egress, q.To, t, port) && lets(n, q.To, rule.Ingress, q.From, s, port)
				passes, fails = passes || ok, fails || !ok
			}
		}
	})
	if passes {
		verdicts = append(verdicts, true)
	}
	if fails {
		verdicts = append(verdicts, false)
	}
	return verdicts, func(s, t netip.Addr) bool {
		return slices.ContainsFunc([]uint16{clientPorts.First, clientPorts.Last}, func(port uint16) bool {
			return q.To.Stateless() && !lets(n, q.To, rule.Egress, q.From, s, port) || q.From.Stateless() && !lets(n, q.From, rule.Ingress, q.To, t, port)
		})
	}
}

func TestQueryAgreesWithEachPacket(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	seen := map[string]bool{}
	for range 3000 {
		n := Network{Members: map[rule.Remote]traffic.Addresses{remotes[1]: traffic.AddressesOf(drawPrefix(r))}}
		asked := services[r.IntN(len(services))]
		q := Question{From: drawHost(t, r), To: drawHost(t, r), Family: rule.IPv4, Service: asked.ServiceRange(), ClientPorts: clientPorts}
		want, mute := judge(n, q, asked.Ports)
		cases, _ := Query(n, q, func(s Stage, p traffic.Packet) bool {
			near, far := Ends(s, q.From, q.To)
			_, ok := n.Admits(near, s.Direction(), far, p)
			return ok || !near.Filtered
		})
		var got []bool
		for _, c := range cases {
			got = append(got, c.Allowed)
			oneWay := c.Allowed && mute(c.Example.From, c.Example.To)
			if c.Allowed && !c.Partly {
				each(q.From, q.To, func(s, t netip.Addr) { oneWay = oneWay || mute(s, t) })
			}
			if (c.Egress && c.Ingress) != c.Allowed || !q.Service.Contains(c.Example.Service) || oneWay != (c.Unanswered() != nil) ||
				slices.ContainsFunc(c.Replies, func(r Reply[bool]) bool { return r.Decision != r.Allowed }) {
				t.Fatalf("%+v has the case %+v; one way is %t", q, c, oneWay)
			}
			seen[fmt.Sprint(c.Allowed, c.Partly, oneWay)] = true
		}
		if !slices.Equal(want, got) {
			t.Fatalf("%+v has the verdicts %v, want %v", q, got, want)
		}
	}
	if len(seen) != 6 {
		t.Errorf("the hosts drawn do not give every outcome: %v", seen)
	}
}

func TestQueryStopsAtWorkThatIsRefused(t *testing.T) {
	h := Host{Addresses: traffic.Everywhere(rule.IPv4), Filtered: true}
	q := Question{From: h, To: h, Family: rule.IPv4, Service: traffic.Any(), Afford: func(ranges int) bool { return ranges == 0 }}
	if cases, ok := Query(Network{}, q, func(Stage, traffic.Packet) bool { return true }); ok || cases != nil {
		t.Errorf("got %v, %t", cases, ok)
	}
}
