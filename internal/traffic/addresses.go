package traffic

import (
	"iter"
	"math/big"
	"net/netip"
	"slices"
	"sort"

	"go4.org/netipx"

	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

// Addresses is a set of addresses of either family. The zero value is empty.
//
// It keeps netipx's ranges, in order and with no two touching, and not its IPSet, which
// copies and sorts them all for each operation. Most Denies miss most Allows, and here a
// miss is one search and no copy: with 5,000 ranges, BenchmarkCutOneAddress finds an IPSet
// allocating 1.7 MB for it. The compiler's meter counts on that (cost.go).
type Addresses struct{ ranges []netipx.IPRange }

// AddressesOf returns the addresses of valid prefixes.
func AddressesOf(prefixes ...netip.Prefix) Addresses {
	ranges := make([]netipx.IPRange, len(prefixes))
	for i, p := range prefixes {
		ranges[i] = netipx.RangeOfPrefix(p)
	}
	slices.SortFunc(ranges, func(r, s netipx.IPRange) int { return r.From().Compare(s.From()) })
	out := ranges[:0]
	for _, r := range ranges {
		out = extend(out, r)
	}
	return Addresses{out}
}

// extend adds a range that starts no earlier than any in the list.
func extend(list []netipx.IPRange, r netipx.IPRange) []netipx.IPRange {
	n := len(list) - 1
	switch {
	case n < 0 || list[n].To().Less(r.From()) && list[n].To().Next() != r.From():
		return append(list, r)
	case list[n].To().Less(r.To()):
		list[n] = netipx.IPRangeFrom(list[n].From(), r.To())
	}
	return list
}

var everything = AddressesOf(rule.IPv4.Everything(), rule.IPv6.Everything())

// Everywhere returns every address of a family.
func Everywhere(f rule.Family) Addresses { return everything.In(f) }

// UnionOf returns the addresses that are in any of the sets.
func UnionOf(sets ...Addresses) Addresses {
	switch len(sets) {
	case 0:
		return Addresses{}
	case 1:
		return sets[0]
	}
	return UnionOf(sets[:len(sets)/2]...).Union(UnionOf(sets[len(sets)/2:]...))
}

// Union returns the addresses that are in either set.
func (a Addresses) Union(b Addresses) Addresses {
	switch {
	case a.IsEmpty():
		return b
	case b.IsEmpty(), a.Equal(b):
		return a
	}
	out := make([]netipx.IPRange, 0, a.Size()+b.Size())
	for x, y := a.ranges, b.ranges; len(x)+len(y) > 0; x = x[1:] {
		if len(x) == 0 || len(y) > 0 && y[0].From().Less(x[0].From()) {
			x, y = y, x
		}
		out = extend(out, x[0])
	}
	return Addresses{out}
}

// from returns the ranges that do not end before an address.
func (a Addresses) from(addr netip.Addr) []netipx.IPRange {
	return a.ranges[sort.Search(len(a.ranges), func(i int) bool { return !a.ranges[i].To().Less(addr) }):]
}

// window returns the ranges that overlap r.
func (a Addresses) window(r netipx.IPRange) []netipx.IPRange {
	rest := a.from(r.From())
	if len(rest) == 0 || r.To().Less(rest[0].From()) {
		return nil
	}
	return rest[:sort.Search(len(rest), func(i int) bool { return r.To().Less(rest[i].From()) })]
}

// Subtract returns the addresses of a that are not in b.
func (a Addresses) Subtract(b Addresses) Addresses {
	if !a.Overlaps(b) {
		return a
	}
	out := make([]netipx.IPRange, 0, a.Size()+1)
	for _, r := range a.ranges {
		from := r.From()
		holes := b.window(r)
		for _, hole := range holes {
			if from.Less(hole.From()) {
				out = append(out, netipx.IPRangeFrom(from, hole.From().Prev()))
			}
			from = hole.To().Next()
		}
		if len(holes) == 0 || holes[len(holes)-1].To().Less(r.To()) {
			out = append(out, netipx.IPRangeFrom(from, r.To()))
		}
	}
	return Addresses{out}
}

// Intersect returns the addresses that are in both sets.
func (a Addresses) Intersect(b Addresses) Addresses {
	if a.Size() > b.Size() {
		a, b = b, a
	}
	if a.covers(b) {
		return b
	}
	var out []netipx.IPRange
	for _, r := range a.ranges {
		for _, s := range b.window(r) {
			from, to := s.From(), s.To()
			if from.Less(r.From()) {
				from = r.From()
			}
			if r.To().Less(to) {
				to = r.To()
			}
			out = append(out, netipx.IPRangeFrom(from, to))
		}
	}
	return Addresses{out}
}

// covers reports whether a has all of b. It searches b once for each range of a.
func (a Addresses) covers(b Addresses) bool {
	inside := 0
	for _, r := range a.ranges {
		w := b.window(r)
		if len(w) > 0 && (w[0].From().Less(r.From()) || r.To().Less(w[len(w)-1].To())) {
			return false
		}
		inside += len(w)
	}
	return inside == b.Size()
}

// Within reports whether all of the addresses are in b. It copies nothing, and stops at the first that is not.
func (a Addresses) Within(b Addresses) bool {
	if a.Size() > 2*b.Size() {
		return b.covers(a)
	}
	for _, r := range a.ranges {
		if b.IsEmpty() || b.ranges[0].To().Less(r.From()) {
			b.ranges = b.from(r.From())
		}
		if b.IsEmpty() || r.From().Less(b.ranges[0].From()) || b.ranges[0].To().Less(r.To()) {
			return false
		}
	}
	return true
}

// In returns the addresses that are of one family.
func (a Addresses) In(f rule.Family) Addresses {
	v6 := sort.Search(len(a.ranges), func(i int) bool { return a.ranges[i].From().Is6() })
	if f == rule.IPv4 {
		return Addresses{a.ranges[:v6]}
	}
	return Addresses{a.ranges[v6:]}
}

// OverlapsPrefix reports whether some of the addresses are in a prefix.
func (a Addresses) OverlapsPrefix(p netip.Prefix) bool {
	return len(a.window(netipx.RangeOfPrefix(p))) > 0
}

// Around returns the unbroken ranges of a, whole, that overlap b. Its cost is b's size and the result's.
func (a Addresses) Around(b Addresses) Addresses {
	var out []netipx.IPRange
	for _, r := range b.ranges {
		w := a.window(r)
		if len(w) > 0 && len(out) > 0 && w[0] == out[len(out)-1] {
			w = w[1:]
		}
		out = append(out, w...)
	}
	return Addresses{out}
}

// Overlaps reports whether the sets share an address.
func (a Addresses) Overlaps(b Addresses) bool {
	if a.Size() > b.Size() {
		a, b = b, a
	}
	return slices.ContainsFunc(a.ranges, func(r netipx.IPRange) bool { return len(b.window(r)) > 0 })
}

// Contains reports whether the set has an address.
func (a Addresses) Contains(addr netip.Addr) bool {
	return len(a.window(netipx.IPRangeFrom(addr, addr))) > 0
}

// IsEmpty reports whether the set has no address.
func (a Addresses) IsEmpty() bool { return len(a.ranges) == 0 }

// Equal reports whether the sets have the same addresses.
func (a Addresses) Equal(b Addresses) bool {
	// Sets often share their ranges, and then need not be read.
	return a.Size() == b.Size() && (a.IsEmpty() || &a.ranges[0] == &b.ranges[0] || slices.Equal(a.ranges, b.ranges))
}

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
