package preview

import (
	"fmt"
	"slices"
)

// Versions are those of one policy. Old is nil if it is new, and New if it goes.
type Versions struct{ Old, New *Policy }

// Pair matches the policies of two files by name. A file may leave the namespace to
// kubectl, so none matches any.
func Pair(old, next []*Policy) ([]Versions, error) {
	pairs, left := make([]Versions, 0, len(next)), slices.Clone(old)
	for i, n := range next {
		// Only the last would count, and the first would be the one to be compared.
		if slices.ContainsFunc(next[:i], func(o *Policy) bool { return o.Kind == n.Kind && o.Namespace == n.Namespace && o.Name == n.Name }) {
			return nil, fmt.Errorf("the new file has several policies named %q: keep one", n.Name)
		}
		pairs = append(pairs, Versions{New: n})
	}
	for _, matches := range []func(a, b *Policy) bool{
		func(a, b *Policy) bool { return a.Namespace == b.Namespace && a.Kind == b.Kind },
		func(a, b *Policy) bool { return a.Namespace == b.Namespace || a.Namespace == "" || b.Namespace == "" },
	} {
		for i, n := range next {
			found := slices.DeleteFunc(slices.Clone(left), func(o *Policy) bool { return o.Name != n.Name || !matches(o, n) })
			switch {
			case pairs[i].Old != nil || len(found) == 0:
			case len(found) > 1:
				return nil, fmt.Errorf("%d old policies may be the new %q: give each its namespace", len(found), n.Name)
			default:
				pairs[i].Old = found[0]
				left = slices.DeleteFunc(left, func(o *Policy) bool { return o == found[0] })
			}
		}
	}
	for _, o := range left {
		pairs = append(pairs, Versions{Old: o})
	}
	return pairs, nil
}
