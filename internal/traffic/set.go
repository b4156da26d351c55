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
// It is kept as slabs: spans in order, each with the addresses that all of its
// services have. Neighbours with equal addresses are one slab, so equal sets have
// one form.
type Set struct{ slabs []slab }

type slab struct {
	span      Span
	addresses Addresses
}

// Product returns every pair of the addresses and the spans, which must be in
// order and must not overlap, as after Merge.
func Product(addresses Addresses, spans ...Span) Set {
	if addresses.IsEmpty() {
		return Set{}
	}
	s := Set{make([]slab, 0, len(spans))}
	for _, span := range spans {
		s.add(span, addresses)
	}
	return s
}

func (s *Set) add(span Span, addresses Addresses) {
	n := len(s.slabs) - 1
	switch {
	case addresses.IsEmpty():
	case n >= 0 && s.slabs[n].span.last+1 == span.first && s.slabs[n].addresses.Equal(addresses):
		s.slabs[n].span.last = span.last
	default:
		s.slabs = append(s.slabs, slab{span, addresses})
	}
}

// Union returns the pairs that are in either set.
func (s Set) Union(t Set) Set { return combine(s.slabs, t.slabs, Addresses.Union) }

// Subtract returns the pairs of s that are not in t.
func (s Set) Subtract(t Set) Set { return combine(s.slabs, t.slabs, Addresses.Subtract) }

// Intersect returns the pairs that are in both sets.
func (s Set) Intersect(t Set) Set { return combine(s.slabs, t.slabs, Addresses.Intersect) }

// combine walks the line from one edge of a slab to the next.
func combine(a, b []slab, op func(a, b Addresses) Addresses) Set {
	// at returns the addresses at a point, and the last point at which they hold.
	at := func(slabs *[]slab, point int) (Addresses, int) {
		for len(*slabs) > 0 && (*slabs)[0].span.last < point {
			*slabs = (*slabs)[1:]
		}
		if len(*slabs) == 0 {
			return Addresses{}, perLine - 1
		}
		next := (*slabs)[0]
		if next.span.first > point {
			return Addresses{}, next.span.first - 1
		}
		return next.addresses, next.span.last
	}
	var out Set
	for point := 0; point < perLine; {
		x, endX := at(&a, point)
		y, endY := at(&b, point)
		span := Span{point, min(endX, endY)}
		out.add(span, op(x, y))
		point = span.last + 1
	}
	return out
}

// Within returns the pairs whose service is in a span.
func (s Set) Within(span Span) Set {
	var out Set
	first := sort.Search(len(s.slabs), func(i int) bool { return !s.slabs[i].span.Before(span) })
	for _, sl := range s.slabs[first:] {
		part, ok := sl.span.Intersect(span)
		if !ok {
			break
		}
		out.slabs = append(out.slabs, slab{part, sl.addresses})
	}
	return out
}

// IsEmpty reports whether the set has no pair.
func (s Set) IsEmpty() bool { return len(s.slabs) == 0 }

// Equal reports whether the sets have the same pairs.
func (s Set) Equal(t Set) bool {
	return slices.EqualFunc(s.slabs, t.slabs, func(a, b slab) bool { return a.span == b.span && a.addresses.Equal(b.addresses) })
}

// All yields the set's services in order, in the longest spans that have the same addresses.
func (s Set) All() iter.Seq2[Span, Addresses] {
	return func(yield func(Span, Addresses) bool) {
		for _, sl := range s.slabs {
			if !yield(sl.span, sl.addresses) {
				return
			}
		}
	}
}

// Spans returns the services that some address has, in order and with no overlap.
func (s Set) Spans() []Span {
	spans := make([]Span, len(s.slabs))
	for i, sl := range s.slabs {
		spans[i] = sl.span
	}
	return spans
}

// Addresses returns the addresses that have some service.
func (s Set) Addresses() Addresses {
	sets := make([]Addresses, len(s.slabs))
	for i, sl := range s.slabs {
		sets[i] = sl.addresses
	}
	return UnionOf(sets...)
}

// Size is the number of address ranges in all slabs.
func (s Set) Size() int {
	n := 0
	for _, sl := range s.slabs {
		n += sl.addresses.Size()
	}
	return n
}

// A Builder gathers rules into a Set. The zero value is empty.
type Builder struct{ prefixes map[Span][]netip.Prefix }

// Add adds every pair of a span and a prefix.
func (b *Builder) Add(span Span, p netip.Prefix) {
	if b.prefixes == nil {
		b.prefixes = map[Span][]netip.Prefix{}
	}
	b.prefixes[span] = append(b.prefixes[span], p)
}

// Set returns all that was added.
func (b *Builder) Set() Set { return b.union(slices.SortedFunc(maps.Keys(b.prefixes), Span.Compare)) }

func (b *Builder) union(spans []Span) Set {
	switch len(spans) {
	case 0:
		return Set{}
	case 1:
		return Product(AddressesOf(b.prefixes[spans[0]]...), spans[0])
	}
	return b.union(spans[:len(spans)/2]).Union(b.union(spans[len(spans)/2:]))
}
