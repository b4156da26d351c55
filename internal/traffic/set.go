package traffic

import (
	"iter"
	"maps"
	"net/netip"
	"slices"
	"sort"
)

// A Set holds pairs of a service and a remote address. The zero value is empty.
//
// It is kept as bands: spans in order, each with the addresses that all of its
// services have. Neighbours with equal addresses are one band, so equal sets have
// one form.
type Set struct{ bands []band }

type band struct {
	span      ServiceRange
	addresses Addresses
}

// Product returns every pair of the addresses and the spans, which must be in
// order and must not overlap, as after Merge.
func Product(addresses Addresses, spans ...ServiceRange) Set {
	if addresses.IsEmpty() {
		return Set{}
	}
	s := Set{make([]band, 0, len(spans))}
	for _, span := range spans {
		s.add(span, addresses)
	}
	return s
}

func (s *Set) add(span ServiceRange, addresses Addresses) {
	n := len(s.bands) - 1
	switch {
	case addresses.IsEmpty():
	case n >= 0 && s.bands[n].span.last+1 == span.first && s.bands[n].addresses.Equal(addresses):
		s.bands[n].span.last = span.last
	default:
		s.bands = append(s.bands, band{span, addresses})
	}
}

// Union returns the pairs that are in either set.
func (s Set) Union(t Set) Set { return combine(s.bands, t.bands, Addresses.Union) }

// Subtract returns the pairs of s that are not in t.
func (s Set) Subtract(t Set) Set { return combine(s.bands, t.bands, Addresses.Subtract) }

// Intersect returns the pairs that are in both sets.
func (s Set) Intersect(t Set) Set { return combine(s.bands, t.bands, Addresses.Intersect) }

// combine walks the line from one edge of a band to the next.
func combine(a, b []band, op func(a, b Addresses) Addresses) Set {
	// at returns the addresses at a point, and the last point at which they hold.
	at := func(bands *[]band, point int) (Addresses, int) {
		for len(*bands) > 0 && (*bands)[0].span.last < point {
			*bands = (*bands)[1:]
		}
		if len(*bands) == 0 {
			return Addresses{}, perLine - 1
		}
		next := (*bands)[0]
		if next.span.first > point {
			return Addresses{}, next.span.first - 1
		}
		return next.addresses, next.span.last
	}
	var out Set
	for point := 0; point < perLine; {
		x, endX := at(&a, point)
		y, endY := at(&b, point)
		span := ServiceRange{point, min(endX, endY)}
		out.add(span, op(x, y))
		point = span.last + 1
	}
	return out
}

// Within returns the pairs whose service is in a span.
func (s Set) Within(span ServiceRange) Set {
	var out Set
	first := sort.Search(len(s.bands), func(i int) bool { return !s.bands[i].span.Before(span) })
	for _, sl := range s.bands[first:] {
		part, ok := sl.span.Intersect(span)
		if !ok {
			break
		}
		out.bands = append(out.bands, band{part, sl.addresses})
	}
	return out
}

// IsEmpty reports whether the set has no pair.
func (s Set) IsEmpty() bool { return len(s.bands) == 0 }

// Equal reports whether the sets have the same pairs.
func (s Set) Equal(t Set) bool {
	return slices.EqualFunc(s.bands, t.bands, func(a, b band) bool { return a.span == b.span && a.addresses.Equal(b.addresses) })
}

// All yields the set's services in order, in the longest spans that have the same addresses.
func (s Set) All() iter.Seq2[ServiceRange, Addresses] {
	return func(yield func(ServiceRange, Addresses) bool) {
		for _, sl := range s.bands {
			if !yield(sl.span, sl.addresses) {
				return
			}
		}
	}
}

// Spans returns the services that some address has, in order and with no overlap.
func (s Set) Spans() []ServiceRange {
	spans := make([]ServiceRange, len(s.bands))
	for i, sl := range s.bands {
		spans[i] = sl.span
	}
	return spans
}

// Addresses returns the addresses that have some service.
func (s Set) Addresses() Addresses {
	sets := make([]Addresses, len(s.bands))
	for i, sl := range s.bands {
		sets[i] = sl.addresses
	}
	return UnionOf(sets...)
}

// Size is the number of address ranges in all bands.
func (s Set) Size() int {
	n := 0
	for _, sl := range s.bands {
		n += sl.addresses.Size()
	}
	return n
}

// A Builder gathers rules into a Set. The zero value is empty.
type Builder struct {
	prefixes map[ServiceRange][]netip.Prefix
}

// Add adds every pair of a span and a prefix.
func (b *Builder) Add(span ServiceRange, p netip.Prefix) {
	if b.prefixes == nil {
		b.prefixes = map[ServiceRange][]netip.Prefix{}
	}
	b.prefixes[span] = append(b.prefixes[span], p)
}

// Set returns all that was added.
func (b *Builder) Set() Set {
	return b.union(slices.SortedFunc(maps.Keys(b.prefixes), ServiceRange.Compare))
}

func (b *Builder) union(spans []ServiceRange) Set {
	switch len(spans) {
	case 0:
		return Set{}
	case 1:
		return Product(AddressesOf(b.prefixes[spans[0]]...), spans[0])
	}
	return b.union(spans[:len(spans)/2]).Union(b.union(spans[len(spans)/2:]))
}
