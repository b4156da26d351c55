package traffic

import (
	"math/bits"
	"math/rand/v2"
	"net/netip"
	"slices"
	"testing"

	"go4.org/netipx"

	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

// The model of a set of addresses is a bit for each of 32. They lie at both ends
// of both families, where arithmetic overflows.
var points = func() (out []netip.Addr) {
	for _, text := range []string{"0.0.0.0", "255.255.255.248", "::", "ffff:ffff:ffff:ffff:ffff:ffff:ffff:fff8"} {
		for a, i := netip.MustParseAddr(text), 0; i < 8; a, i = a.Next(), i+1 {
			out = append(out, a)
		}
	}
	return out
}()

func maskOf(has func(netip.Addr) bool) (m uint32) {
	for i, a := range points {
		if has(a) {
			m |= 1 << i
		}
	}
	return m
}

func drawPrefix(r *rand.Rand) netip.Prefix {
	a := points[r.IntN(len(points))]
	return netip.PrefixFrom(a, a.BitLen()-r.IntN(4)).Masked()
}

func drawAddresses(r *rand.Rand) (Addresses, uint32) {
	var prefixes []netip.Prefix
	var m uint32
	for range r.IntN(10) {
		p := drawPrefix(r)
		prefixes, m = append(prefixes, p), m|maskOf(p.Contains)
	}
	return AddressesOf(prefixes...), m
}

func TestAddresses(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 3000 {
		a, x := drawAddresses(r)
		b, y := drawAddresses(r)
		c, z := drawAddresses(r)
		check := func(op string, got Addresses, want uint32) {
			var naive netipx.IPSetBuilder
			for i, p := range points {
				if want&(1<<i) != 0 {
					naive.Add(p)
				}
			}
			set, _ := naive.IPSet()
			if !slices.Equal(got.ranges, set.Ranges()) || !slices.Equal(slices.Collect(got.Prefixes()), set.Prefixes()) ||
				maskOf(got.Contains) != want || got.Count().Int64() != int64(bits.OnesCount32(want)) {
				t.Fatalf("%s of %v and %v = %v, want %v", op, a, b, got, set.Ranges())
			}
		}
		check("Union", a.Union(b), x|y)
		check("UnionOf", UnionOf(a, b, c), x|y|z)
		check("Subtract", a.Subtract(b), x&^y)
		check("Intersect", a.Intersect(b), x&y)
		check("In", a.In(rule.IPv4), x&0xffff)
		check("the complement", Everywhere(rule.IPv6).Subtract(a).Intersect(b), y&^x&^0xffff)
		var around Addresses
		for _, each := range a.ranges {
			if whole := (Addresses{[]netipx.IPRange{each}}); whole.Overlaps(b) {
				around = around.Union(whole)
			}
		}
		check("Around", a.Around(b), maskOf(around.Contains))
		check("the operand", a, x)
		if a.Overlaps(b) != (x&y != 0) || a.Equal(a.Union(b)) != (y&^x == 0) || b.Within(a) != (y&^x == 0) || !a.Intersect(b).Within(a) {
			t.Fatalf("Overlaps, Equal or Within is wrong for %v and %v", a, b)
		}
	}
}

func tcp(first, last uint16) Service {
	return Service{Protocol: rule.TCP, Ports: rule.PortRange{First: first, Last: last}}
}

// probes are single services. The bits beside each of services say which it has.
var (
	probes = []Service{
		tcp(1, 1), tcp(2, 2), tcp(3, 3), tcp(4, 4), tcp(65535, 65535),
		{Protocol: rule.UDP, Ports: rule.PortRange{First: 1, Last: 1}},
		{Protocol: rule.ICMPv4, ICMP: rule.ICMPTypeCode(8, 0)},
		{Protocol: rule.ICMPv4, ICMP: rule.ICMPTypeCode(8, 255)},
		{Protocol: rule.ICMPv4, ICMP: rule.ICMPTypeCode(9, 0)},
		{Protocol: 112},
		{Protocol: 255},
	}
	services = []struct {
		Service
		has uint32
	}{
		{Service{Protocol: rule.AnyProtocol}, 0x7ff},
		{tcp(1, 65535), 0x1f},
		{tcp(1, 1), 0x1},
		{tcp(1, 2), 0x3},
		{tcp(2, 3), 0x6},
		{tcp(3, 3), 0x4},
		{tcp(4, 65535), 0x18},
		{Service{Protocol: rule.UDP, Ports: rule.AllPorts()}, 0x20},
		{Service{Protocol: rule.ICMPv4}, 0x1c0},
		{Service{Protocol: rule.ICMPv4, ICMP: rule.ICMPType(8)}, 0xc0},
		{Service{Protocol: rule.ICMPv4, ICMP: rule.ICMPTypeCode(8, 0)}, 0x40},
		{Service{Protocol: 112}, 0x200},
	}
)

func TestSpans(t *testing.T) {
	for _, s := range services {
		if got, ok := s.ServiceRange().Service(); !ok || got != s.Service {
			t.Errorf("%v came back from its span as %v, %t", s.Service, got, ok)
		}
		if _, ok := s.ServiceRange().Example().Service(); !ok || !s.ServiceRange().Contains(s.ServiceRange().Example()) {
			t.Errorf("%v has the example %v", s.Service, s.ServiceRange().Example())
		}
	}
	r := rand.New(rand.NewPCG(2, 2))
	draw := func() (spans []ServiceRange, has uint32) {
		for range r.IntN(5) {
			s := services[r.IntN(len(services))]
			spans, has = append(spans, s.ServiceRange()), has|s.has
		}
		return Merge(spans), has
	}
	for range 3000 {
		a, x := draw()
		b, y := draw()
		for i, p := range probes {
			if slices.ContainsFunc(a, func(s ServiceRange) bool { return s.Contains(p.ServiceRange()) }) != (x&(1<<i) != 0) {
				t.Fatalf("Merge gave %v, which is wrong for %v", a, p)
			}
		}
		for i, s := range a {
			_, fits := s.Service()
			if _, joins := s.Join(a[max(i-1, 0)]); !fits || i > 0 && (joins || !a[i-1].Before(s)) {
				t.Fatalf("Merge gave %v", a)
			}
		}
		if Overlap(a, b) != (x&y != 0) {
			t.Fatalf("Overlap(%v, %v) = %t", a, b, Overlap(a, b))
		}
	}
}

// A grid has the addresses of each of probes.
type grid [11]uint32

func gridOf(s Set) (g grid) {
	for i, p := range probes {
		g[i] = maskOf(s.Within(p.ServiceRange()).Addresses().Contains)
	}
	return g
}

func TestSets(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	draw := func() (Set, grid) {
		var b Builder
		var g grid
		for range r.IntN(8) {
			s, p := services[r.IntN(len(services))], drawPrefix(r)
			b.Add(s.ServiceRange(), p)
			for i := range g {
				g[i] |= maskOf(p.Contains) * (s.has >> i & 1)
			}
		}
		if b.Cost() < b.Set().Size() {
			t.Fatalf("%v costs only %d", b.Set(), b.Cost())
		}
		return b.Set(), g
	}
	for range 2000 {
		a, x := draw()
		b, y := draw()
		var union, difference, both grid
		for i := range x {
			union[i], difference[i], both[i] = x[i]|y[i], x[i]&^y[i], x[i]&y[i]
		}
		if gridOf(a.Union(b)) != union || gridOf(a.Subtract(b)) != difference || gridOf(a.Intersect(b)) != both {
			t.Fatalf("wrong arithmetic on %v and %v", a, b)
		}
		if !a.Subtract(b).Union(b.Intersect(a)).Equal(a) || a.Equal(b) != (x == y) {
			t.Fatalf("equal sets have two forms: %v and %v", a, b)
		}
	}
}

// BenchmarkCutOneAddress is why Addresses is not a netipx.IPSet. A Deny does this for each Allow that it overlaps.
func BenchmarkCutOneAddress(b *testing.B) {
	prefixes := make([]netip.Prefix, 5000)
	var many netipx.IPSetBuilder
	for i := range prefixes {
		prefixes[i] = netip.PrefixFrom(netip.AddrFrom4([4]byte{10, byte(i >> 8), byte(i), 7}), 32)
		many.AddPrefix(prefixes[i])
	}
	for name, cut := range map[string]netip.Prefix{"Hit": prefixes[2500], "Miss": netip.MustParsePrefix("192.0.2.1/32")} {
		b.Run(name+"/Addresses", func(b *testing.B) {
			x, y := AddressesOf(prefixes...), AddressesOf(cut)
			for b.Loop() {
				x.Subtract(y)
			}
		})
		b.Run(name+"/IPSet", func(b *testing.B) {
			var one netipx.IPSetBuilder
			one.AddPrefix(cut)
			x, _ := many.IPSet()
			y, _ := one.IPSet()
			for b.Loop() {
				var rest netipx.IPSetBuilder
				rest.AddSet(x)
				rest.RemoveSet(y)
				if _, err := rest.IPSet(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
