package traffic

import "slices"

// Cost is about how many address ranges it takes to combine two sets. Like the other
// costs here it is cheap, so that a caller can refuse work before doing it.
func Cost(s, t Set) int {
	return cost(s, t, func(_, _ Addresses) bool { return false })
}

// SubtractCost is Cost for s.Subtract(t).
func SubtractCost(s, t Set) int {
	return cost(s, t, func(few, many Addresses) bool { return !few.Overlaps(many) })
}

// IntersectCost is Cost for s.Intersect(t).
func IntersectCost(s, t Set) int {
	return cost(s, t, func(few, many Addresses) bool { return !few.Overlaps(many) || few.covers(many) })
}

// fewRanges can be looked up in a long list for next to nothing.
const fewRanges = 16

// cost does not count the longer of two lists if the operation makes no copy of it.
func cost(s, t Set, shares func(few, many Addresses) bool) int {
	n := len(s.bands) + len(t.bands)
	for a, b := s.bands, t.bands; len(a) > 0 && len(b) > 0; {
		if a[0].span.Overlaps(b[0].span) {
			few, many := a[0].addresses, b[0].addresses
			if few.Size() > many.Size() {
				few, many = many, few
			}
			if n += few.Size(); few.Size() > fewRanges || many.Size() <= fewRanges || !shares(few, many) {
				n += many.Size()
			}
		}
		if a[0].span.last < b[0].span.last {
			a = a[1:]
		} else {
			b = b[1:]
		}
	}
	return n
}

// Cost is at least the Size of b.Set, in which a span's addresses are repeated
// wherever another span starts or ends inside it.
func (b *Builder) Cost() int {
	edges := make([]int, 0, 2*len(b.prefixes))
	for span := range b.prefixes {
		edges = append(edges, span.first, span.last+1)
	}
	slices.Sort(edges)
	edges = slices.Compact(edges)
	n := 0
	for span, prefixes := range b.prefixes {
		first, _ := slices.BinarySearch(edges, span.first)
		end, _ := slices.BinarySearch(edges, span.last+1)
		n += (end - first) * len(prefixes)
	}
	return n
}

// IntersectCost is about how many address ranges it takes to make b.Set, and to compare it with some addresses.
func (b *Builder) IntersectCost(a Addresses) int { return b.Cost() + (2*len(b.prefixes)+1)*a.Size() }
