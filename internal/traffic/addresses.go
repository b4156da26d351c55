package traffic

import (
	"iter"
	"math/big"
	"net/netip"
	"slices"

	"go4.org/netipx"

	"github.com/provider-neutron/provider-neutron/internal/rule"
)

// Addresses is a set of addresses of either family. The zero value is empty.
//
// It keeps netipx's ranges and not its IPSet, which copies them to tell its size
// and takes quadratic time to find an overlap.
type Addresses struct{ ranges []netipx.IPRange }

// AddressesOf returns the addresses of valid prefixes.
func AddressesOf(prefixes ...netip.Prefix) Addresses {
	ranges := make([]netipx.IPRange, len(prefixes))
	for i, p := range prefixes {
		ranges[i] = netipx.RangeOfPrefix(p)
	}
	return build(ranges, nil)
}

// Everywhere returns every address of a family.
func Everywhere(f rule.Family) Addresses { return AddressesOf(f.Everything()) }

// UnionOf returns the addresses that are in any of the sets.
func UnionOf(sets ...Addresses) Addresses {
	var ranges []netipx.IPRange
	for _, a := range sets {
		if len(a.ranges) > 0 && len(sets) == 1 {
			return a
		}
		ranges = append(ranges, a.ranges...)
	}
	return build(ranges, nil)
}

func build(in, out []netipx.IPRange) Addresses {
	if len(in) == 0 || len(in) == 1 && len(out) == 0 {
		return Addresses{in}
	}
	var b netipx.IPSetBuilder
	for _, r := range in {
		b.AddRange(r)
	}
	for _, r := range out {
		b.RemoveRange(r)
	}
	set, _ := b.IPSet() // It fails only for invalid ranges.
	return Addresses{set.Ranges()}
}

// Union returns the addresses that are in either set.
func (a Addresses) Union(b Addresses) Addresses {
	switch {
	case a.IsEmpty():
		return b
	case b.IsEmpty():
		return a
	}
	return UnionOf(a, b)
}

// Subtract returns the addresses of a that are not in b.
func (a Addresses) Subtract(b Addresses) Addresses {
	if !a.Overlaps(b) {
		return a
	}
	return build(a.ranges, b.ranges)
}

// Intersect returns the addresses that are in both sets.
func (a Addresses) Intersect(b Addresses) Addresses {
	if !a.Overlaps(b) {
		return Addresses{}
	}
	return a.Subtract(a.Subtract(b))
}

// In returns the addresses that are of one family.
func (a Addresses) In(f rule.Family) Addresses {
	v6 := slices.IndexFunc(a.ranges, func(r netipx.IPRange) bool { return r.From().Is6() })
	if v6 < 0 {
		v6 = len(a.ranges)
	}
	if f == rule.IPv4 {
		return Addresses{a.ranges[:v6]}
	}
	return Addresses{a.ranges[v6:]}
}

// Overlaps reports whether the sets share an address.
func (a Addresses) Overlaps(b Addresses) bool {
	if len(a.ranges) > len(b.ranges) {
		a, b = b, a
	}
	return slices.ContainsFunc(a.ranges, func(r netipx.IPRange) bool {
		i, _ := slices.BinarySearchFunc(b.ranges, r.From(), func(s netipx.IPRange, from netip.Addr) int { return s.To().Compare(from) })
		return i < len(b.ranges) && b.ranges[i].From().Compare(r.To()) <= 0
	})
}

// Contains reports whether the set has an address.
func (a Addresses) Contains(addr netip.Addr) bool {
	return a.Overlaps(Addresses{[]netipx.IPRange{netipx.IPRangeFrom(addr, addr)}})
}

// IsEmpty reports whether the set has no address.
func (a Addresses) IsEmpty() bool { return len(a.ranges) == 0 }

// Equal reports whether the sets have the same addresses.
func (a Addresses) Equal(b Addresses) bool { return slices.Equal(a.ranges, b.ranges) }

// Size is the number of unbroken ranges, which is what arithmetic on the set costs.
func (a Addresses) Size() int { return len(a.ranges) }

// First returns the lowest address of a set that is not empty.
func (a Addresses) First() netip.Addr { return a.ranges[0].From() }

// Count returns the number of addresses.
func (a Addresses) Count() *big.Int {
	n := big.NewInt(int64(len(a.ranges)))
	for _, r := range a.ranges {
		n.Add(n, new(big.Int).SetBytes(r.To().AsSlice()))
		n.Sub(n, new(big.Int).SetBytes(r.From().AsSlice()))
	}
	return n
}

// Prefixes yields the fewest prefixes that make up the set, in order. It leaves out
// IPv4-mapped ones, which a subtraction can leave and which match no packet.
func (a Addresses) Prefixes() iter.Seq[netip.Prefix] {
	return func(yield func(netip.Prefix) bool) {
		var buffer []netip.Prefix
		for _, r := range a.ranges {
			buffer = r.AppendPrefixes(buffer[:0])
			for _, p := range buffer {
				if !p.Addr().Is4In6() && !yield(p) {
					return
				}
			}
		}
	}
}
