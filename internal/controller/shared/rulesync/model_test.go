package rulesync

import (
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"
	"pgregory.net/rapid"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
)

// The model knows a rule only by which of a fixed list of packets it allows, and
// calls nothing in internal/secgroup/rule. The list tells apart any two rules that drawRule
// can make, so equal traffic is equal meaning.

type packet struct {
	direction string
	peer      netip.Addr
	groups    []string
	// port is the ICMP type for ICMP.
	protocol, port, code int
}

var packets = func() []packet {
	services := [][3]int{{1, 0, 0}, {1, 8, 0}, {1, 8, 1}, {47, 0, 0}, {50, 0, 0}}
	for _, port := range []int{22, 80, 81, 82, 9999} {
		services = append(services, [3]int{6, port, 0}, [3]int{17, port, 0})
	}
	var all []packet
	for _, direction := range []string{"ingress", "egress"} {
		for _, peer := range []string{"10.0.0.1", "10.0.0.2", "10.0.1.1", "192.0.2.1", "2001:db8::1", "2001:db8::2", "fe80::1"} {
			for _, groups := range [][]string{nil, {selfID}, {peerID}, {selfID, peerID}} {
				for _, s := range services {
					all = append(all, packet{direction, netip.MustParseAddr(peer), groups, s[0], s[1], s[2]})
				}
			}
		}
	}
	return all
}()

// traffic has a bit for each packet.
type traffic [14]uint64

func union(all ...traffic) (sum traffic) {
	for _, t := range all {
		for i := range t {
			sum[i] |= t[i]
		}
	}
	return sum
}

func (t traffic) and(u traffic) traffic {
	for i := range t {
		t[i] &= u[i]
	}
	return t
}

func (t traffic) within(u traffic) bool { return t.and(u) == t }
func (t traffic) meets(u traffic) bool  { return t.and(u) != traffic{} }

// A filter is one Neutron rule. Its empty strings and negative numbers match anything.
type filter struct {
	direction, protocol, cidr, group string
	ipv6                             bool
	min, max                         int
}

var (
	protocolNumbers = map[string]int{"tcp": 6, "TCP": 6, "6": 6, "udp": 17, "icmp": 1, "1": 1, "ipv6-icmp": 1, "gre": 47}
	filtered        = map[filter]traffic{}
)

func (f filter) allows(p packet) bool {
	switch {
	case f.direction != p.direction, f.ipv6 != p.peer.Is6(), f.group != "" && !slices.Contains(p.groups, f.group):
		return false
	case strings.Contains(f.cidr, "/") && !netip.MustParsePrefix(f.cidr).Contains(p.peer):
		return false
	case f.cidr != "" && !strings.Contains(f.cidr, "/") && f.cidr != p.peer.String():
		return false
	case f.protocol == "" || f.protocol == "any":
		return true
	case protocolNumbers[f.protocol] != p.protocol:
		return false
	case p.protocol == 1:
		return (f.min < 0 || f.min == p.port) && (f.max < 0 || f.max == p.code)
	}
	return f.min < 0 || f.min <= p.port && p.port <= f.max
}

func (f filter) traffic() traffic {
	t, polled := filtered[f]
	if polled {
		return t
	}
	for i, p := range packets {
		if f.allows(p) {
			t[i/64] |= 1 << (i % 64)
		}
	}
	filtered[f] = t
	return t
}

func orAny[T int | int32](n *T) int {
	if n == nil {
		return -1
	}
	return int(*n)
}

func trafficOf(r neutron.Rule) traffic {
	return filter{r.Direction, r.Protocol, r.RemoteIPPrefix, r.RemoteGroupID, r.Ethertype == "IPv6", orAny(r.PortRangeMin), orAny(r.PortRangeMax)}.traffic()
}

// zone has the addresses of the names that drawRule uses.
var zone = map[v1alpha1.FQDN][]string{"one.test": {"10.0.0.1"}, "both.test": {"10.0.0.1", "10.0.0.2", "2001:db8::1"}}

// askedBy returns the traffic of each Neutron rule that an entry stands for.
func askedBy(r v1alpha1.Rule) []traffic {
	if len(r.Remote.FQDNs) > 0 {
		r.Remote.CIDRs = nil
		for _, a := range zone[r.Remote.FQDNs[0]] {
			if r.ICMP == nil || !strings.Contains(a, ":") {
				r.Remote.CIDRs = append(r.Remote.CIDRs, v1alpha1.CIDR(a))
			}
		}
	}
	f := filter{direction: string(r.Direction), protocol: r.Protocol.String(), min: -1, max: -1}
	if r.ICMP != nil {
		f.min, f.max = orAny(r.ICMP.Type), orAny(r.ICMP.Code)
	}
	var out []traffic
	for i := range max(len(r.Ports), 1) {
		if len(r.Ports) > 0 {
			ends := strings.Split(r.Ports[i].String(), "-")
			f.min, _ = strconv.Atoi(ends[0])
			f.max, _ = strconv.Atoi(ends[len(ends)-1])
		}
		for j := range max(len(r.Remote.CIDRs), 1) {
			switch {
			case r.Remote.Self != nil:
				f.group = selfID
			case r.Remote.GroupRef != nil:
				f.group = peerID
			default:
				f.cidr = string(r.Remote.CIDRs[j])
				f.ipv6 = strings.Contains(f.cidr, ":")
			}
			if t := f.traffic(); !slices.Contains(out, t) {
				out = append(out, t)
			}
		}
	}
	return out
}

func pick[T any](t *rapid.T, from ...T) T { return rapid.SampledFrom(from).Draw(t, "pick") }

func some[T any](t *rapid.T, from ...T) []T {
	return rapid.SliceOfN(rapid.SampledFrom(from), 1, 3).Draw(t, "some")
}

func drawRule(t *rapid.T) v1alpha1.Rule {
	r := v1alpha1.Rule{
		Direction: pick[v1alpha1.Direction](t, "ingress", "ingress", "egress"),
		Protocol:  intstr.Parse(pick(t, "tcp", "6", "any", "TCP", "icmp", "udp", "1", "gre")),
	}
	switch protocolNumbers[r.Protocol.String()] {
	case 6, 17:
		for _, p := range some(t, "80", "80-81", "81-82", "22", "22-22", "1-65535", "0-65535") {
			r.Ports = append(r.Ports, intstr.Parse(p))
		}
	case 1:
		r.ICMP = pick(t, nil, &v1alpha1.ICMP{Type: new(int32(0))}, &v1alpha1.ICMP{Type: new(int32(8))}, &v1alpha1.ICMP{Type: new(int32(8)), Code: new(int32(0))})
	}
	switch pick(t, "cidrs", "cidrs", "peer", "self", "name") {
	case "name":
		r.Remote.FQDNs = []v1alpha1.FQDN{pick[v1alpha1.FQDN](t, "one.test", "both.test")}
	case "peer":
		r.Remote.GroupRef = &v1alpha1.Reference{Name: "peer"}
	case "self":
		r.Remote.Self = new(true)
	default:
		r.Remote.CIDRs = some[v1alpha1.CIDR](t, "0.0.0.0/0", "10.0.0.0/24", "10.0.0.5/24", "10.0.0.1", "10.0.0.0/16", "::/0", "2001:db8::/32")
	}
	return r
}
