package policy

import (
	"cmp"
	"math/big"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/policy/policytest"
)

// This file reads flows and rules naively, with none of the compiler's code.

// A packet's port is its type, for ICMP.
type packet struct {
	protocol   string
	port, code int
}

// packets lie on both sides of each edge of the services.
var packets = slices.Concat(
	packetsOf("tcp", 1, 21, 22, 23, 52, 53, 54, 80, 1023, 1024, 32767, 32768, 65535),
	packetsOf("udp", 21, 22, 23, 53, 67, 547, 1024, 32768),
	packetsOf("icmp", 0, 3, 8, 128, 129),
	[]packet{{"icmp", 8, 1}, {"vrrp", 0, 0}, {"gre", 0, 0}},
)

func packetsOf(protocol string, ports ...int) (out []packet) {
	for _, port := range ports {
		out = append(out, packet{protocol, port, 0})
	}
	return out
}

// A mask has a bit for each of packets.
type mask uint32

func where(f func(packet) bool) mask {
	var m mask
	for i, p := range packets {
		if f(p) {
			m |= 1 << i
		}
	}
	return m
}

func ports(protocol string, first, last int) mask {
	return where(func(p packet) bool { return p.protocol == protocol && first <= p.port && p.port <= last })
}

func all(protocol string) mask { return ports(protocol, 0, 65535) }

func (m mask) String() string {
	var names []string
	for i, p := range packets {
		if m&(1<<i) != 0 {
			names = append(names, p.protocol+"/"+strconv.Itoa(p.port)+":"+strconv.Itoa(p.code))
		}
	}
	return "[" + strings.Join(names, " ") + "]"
}

var everyPacket = where(func(packet) bool { return true })

func dual(m mask) [2]mask { return [2]mask{m, m} }

// meanings says what each service matches in IPv4 and in IPv6.
var meanings = map[v1alpha1.ServiceReference][2]mask{
	"any":        dual(everyPacket),
	"tcp":        dual(all("tcp")),
	"ssh":        dual(ports("tcp", 22, 22)),
	"tcp/1-21":   dual(ports("tcp", 1, 21)),
	"tcp/23-53":  dual(ports("tcp", 23, 53)),
	"udp/22":     dual(ports("udp", 22, 22)),
	"dns":        dual(ports("tcp", 53, 53) | ports("udp", 53, 53)),
	"icmp":       dual(all("icmp")),
	"ping":       {ports("icmp", 8, 8), ports("icmp", 128, 128)},
	"icmp/8:0":   {where(func(p packet) bool { return p == packet{"icmp", 8, 0} }), 0},
	"icmpv6/128": {0, ports("icmp", 128, 128)},
	"proto/112":  dual(all("vrrp")),
}

// A place stands for a number of addresses that no prefix tells apart.
type place struct {
	addr  netip.Addr
	count *big.Int
}

var places = func() []place {
	at := func(addr string, bits uint, less int64) place {
		return place{netip.MustParseAddr(addr), new(big.Int).Sub(new(big.Int).Lsh(big.NewInt(1), bits), big.NewInt(less))}
	}
	rest := at("2001:db8:0:1::", 128, 2)
	rest.count.Sub(rest.count, at("::", 64, 0).count)
	return []place{
		at("9.255.255.255", 31, 512), at("10.0.0.0", 7, 2), at("10.0.0.126", 0, 0), at("10.0.0.127", 0, 0), at("10.0.0.128", 7, 1), at("10.0.0.255", 0, 0),
		at("10.0.1.0", 8, 0), at("128.0.0.0", 31, 2), at("169.254.169.254", 0, 0),
		at("2001:db8::", 64, 1), at("2001:db8::1", 0, 0), rest, at("fe80::a9fe:a9fe", 0, 0),
	}
}()

// multicast are the two addresses that places leave out: those of VRRP's advertisements.
var multicast = []place{{netip.MustParseAddr("224.0.0.18"), big.NewInt(1)}, {netip.MustParseAddr("ff02::12"), big.NewInt(1)}}

var metadataPrefixes = []string{"169.254.169.254/32", "fe80::a9fe:a9fe/128"}

// A machine is at an address, and perhaps in tiers, in outside groups and behind
// a DNS name or an address group.
type machine struct {
	addr                   netip.Addr
	tiers, groups, dynamic []string
}

func (h machine) family() v1alpha1.IPFamily {
	if h.addr.Is4() {
		return v1alpha1.IPv4
	}
	return v1alpha1.IPv6
}

func (h machine) of(m [2]mask) mask { return m[h.addr.BitLen()/128] }

func within[T ~string](list []T, a netip.Addr) bool {
	return slices.ContainsFunc(list, func(s T) bool { return netip.MustParsePrefix(string(s)).Contains(a) })
}

type world policytest.World

func (w *world) tier(name string) *v1alpha1.Tier {
	for i := range w.Spec.Tiers {
		if string(w.Spec.Tiers[i].Name) == name {
			return &w.Spec.Tiers[i]
		}
	}
	return nil
}

func (w *world) hasSubnets(tier string, h machine) bool {
	return slices.ContainsFunc(w.tier(tier).Subnets, func(c v1alpha1.CIDR) bool { return strings.Contains(string(c), ":") == h.addr.Is6() })
}

// machines returns those that can exist: a tier's are in its subnets, and no port
// has the address of metadata.
func (w *world) machines() []machine {
	a, b, c := "a", "b", "c"
	kinds := []machine{
		{},
		{tiers: []string{a}},
		{tiers: []string{b}},
		{tiers: []string{c}},
		{tiers: []string{a, b}},
		{tiers: []string{a, c}},
		{tiers: []string{b, c}},
		{groups: []string{"ref"}},
		{groups: []string{"id"}, dynamic: []string{"set"}},
		{dynamic: []string{"dns"}},
		{dynamic: []string{"dns", "set"}},
		{tiers: []string{a}, dynamic: []string{"dns"}},
		{tiers: []string{b}, dynamic: []string{"set"}},
		{tiers: []string{a}, groups: []string{"ref"}},
	}
	var out []machine
	for _, p := range places {
		for _, h := range kinds {
			h.addr = p.addr
			astray := slices.ContainsFunc(h.tiers, func(t string) bool { return w.hasSubnets(t, h) && !within(w.tier(t).Subnets, h.addr) })
			if !astray && (len(h.tiers)+len(h.groups) == 0 || !within(metadataPrefixes, h.addr)) {
				out = append(out, h)
			}
		}
	}
	return out
}

func (w *world) hasFamily(h machine) bool {
	return slices.Contains(w.Spec.IPFamilies, h.family()) || w.Spec.IPFamilies == nil && h.addr.Is4()
}

// ranked returns the baseline and the flows, with the one that decides first.
func (w *world) ranked() []v1alpha1.Flow {
	var baseline []v1alpha1.Flow
	for _, b := range w.Baseline {
		f := v1alpha1.Flow{Name: "Baseline." + b.Name, From: b.From, To: b.To, Services: b.Services, Action: b.Action, Priority: b.Priority}
		if f.IPFamilies = w.Spec.IPFamilies; b.Action == v1alpha1.ActionDeny {
			f.IPFamilies = []v1alpha1.IPFamily{v1alpha1.IPv4, v1alpha1.IPv6}
		} else if f.IPFamilies == nil {
			f.IPFamilies = []v1alpha1.IPFamily{v1alpha1.IPv4}
		}
		if every := []v1alpha1.Endpoint{"a", "b", "c"}; b.From != nil {
			f.To = every
		} else {
			f.From = every
		}
		baseline = append(baseline, f)
	}
	byRank := func(f, g v1alpha1.Flow) int {
		return cmp.Or(cmp.Compare(*cmp.Or(f.Priority, new(int32(1000))), *cmp.Or(g.Priority, new(int32(1000)))), cmp.Compare(g.Action, f.Action))
	}
	return append(slices.SortedFunc(slices.Values(baseline), byRank), slices.SortedFunc(slices.Values(w.Spec.Flows), byRank)...)
}

// matches returns what a flow matches on one side of a tier, taking the peer as a
// member of one group only.
func (w *world) matches(f v1alpha1.Flow, tier string, d neutron.Direction, peer machine, group string) mask {
	own, far, otherSide := f.To, f.From, v1alpha1.SidesEgress
	if d == neutron.DirectionEgress {
		own, far, otherSide = f.From, f.To, v1alpha1.SidesIngress
	}
	if f.Disabled || f.Sides == otherSide || !slices.Contains(own, v1alpha1.Endpoint(tier)) || f.IPFamilies != nil && !slices.Contains(f.IPFamilies, peer.family()) {
		return 0
	}
	meant := f.IPFamilies != nil || f.Action == v1alpha1.ActionDeny || w.hasFamily(peer)
	if !slices.ContainsFunc(far, func(e v1alpha1.Endpoint) bool {
		switch name := string(e); name {
		case "a", "b", "c":
			if w.tier(name).MatchBy != v1alpha1.MatchBySubnets || !w.hasSubnets(name, peer) && f.Action == v1alpha1.ActionDeny {
				return meant && name == group
			}
			return meant && within(w.tier(name).Subnets, peer.addr)
		case "dns", "set", "ref", "id":
			return meant && (name == group || slices.Contains(peer.dynamic, name))
		case "anywhere":
			return meant
		case "metadata":
			return meant && within(metadataPrefixes, peer.addr)
		case "net":
			return within(w.Spec.Networks[0].CIDRs, peer.addr) && !within(w.Spec.Networks[0].Except, peer.addr)
		}
		return within([]v1alpha1.Endpoint{e}, peer.addr)
	}) {
		return 0
	}
	var m mask
	for _, s := range f.Services {
		m |= peer.of(meanings[s])
	}
	return m
}

// views are the groups as whose member a peer is judged. It gets the union.
func (h machine) views() []string {
	if len(h.tiers)+len(h.groups) == 0 {
		return []string{""}
	}
	return slices.Concat(h.tiers, h.groups)
}

// firstMatch returns what one side of a tier should allow, given ranked flows.
func (w *world) firstMatch(flows []v1alpha1.Flow, tier string, d neutron.Direction, peer machine) mask {
	var allowed mask
	for _, group := range peer.views() {
		undecided := everyPacket
		for _, f := range flows {
			m := w.matches(f, tier, d, peer, group) & undecided
			if undecided &^= m; f.Action != v1alpha1.ActionDeny {
				allowed |= m
			}
		}
		if d == neutron.DirectionEgress && w.tier(tier).Egress == v1alpha1.EgressOpen && w.hasFamily(peer) {
			allowed |= undecided
		}
	}
	return allowed
}

// A neutronRule is an entry of a SecurityGroup, as Neutron would read it.
type neutronRule struct {
	neutron.NamedRule
	packets mask
	cidrs   []netip.Prefix
}

func readRule(r neutron.NamedRule) neutronRule {
	out := neutronRule{NamedRule: r}
	for _, c := range r.Remote.CIDRs {
		out.cidrs = append(out.cidrs, netip.MustParsePrefix(string(c)))
	}
	protocol := strings.TrimPrefix(r.Protocol.String(), "ipv6-")
	switch protocol {
	case "any":
		out.packets = everyPacket
	case "tcp", "udp":
		for _, text := range r.Ports {
			from, to, _ := strings.Cut(text.String(), "-")
			first, _ := strconv.Atoi(from)
			last, _ := strconv.Atoi(cmp.Or(to, from))
			out.packets |= ports(protocol, first, last)
		}
	default:
		out.packets = where(func(p packet) bool {
			return p.protocol == protocol && (r.ICMP == nil || int(*r.ICMP.Type) == p.port && (r.ICMP.Code == nil || int(*r.ICMP.Code) == p.code))
		})
	}
	return out
}

func (r *neutronRule) allows(tier string, d neutron.Direction, peer machine) mask {
	remote := &r.Remote
	if r.Direction != d || string(r.Ethertype) != string(peer.family()) && (r.Ethertype != "" || remote.FQDNs == nil) {
		return 0
	}
	if remote.Self != nil && slices.Contains(peer.tiers, tier) ||
		remote.GroupRef != nil && slices.Contains(peer.views(), strings.TrimPrefix(remote.GroupRef.Name, objectOf(""))) ||
		remote.GroupID == someID && slices.Contains(peer.groups, "id") ||
		remote.AddressGroupID == otherID && slices.Contains(peer.dynamic, "set") ||
		remote.FQDNs != nil && slices.Contains(peer.dynamic, "dns") && !within(remote.Except, peer.addr) ||
		slices.ContainsFunc(r.cidrs, func(p netip.Prefix) bool { return p.Contains(peer.addr) }) {
		return r.packets
	}
	return 0
}

// A cloud holds the rules of each tier.
type cloud map[string][]neutronRule

func readGroups(groups []Group) cloud {
	c := cloud{}
	for _, g := range groups {
		for _, r := range g.Parameters(objectOf).Rules {
			c[g.Tier] = append(c[g.Tier], readRule(r))
		}
	}
	return c
}

func (c cloud) allows(tier string, d neutron.Direction, peer machine) mask {
	var m mask
	for i := range c[tier] {
		m |= c[tier][i].allows(tier, d, peer)
	}
	return m
}
