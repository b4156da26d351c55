package textfmt

import (
	"cmp"
	"iter"
	"strings"

	"github.com/agnivade/levenshtein"
)

// longestWord bounds the work of a comparison.
const longestWord = 100

// Nearest returns the name that a wrong one is most likely a typo of, if any is near.
func Nearest(wrong string, names ...iter.Seq[string]) (best string, ok bool) {
	least, longest := 0, 0
	for _, list := range names {
		for name := range list {
			d, shared := distance(wrong, name)
			near := d <= max(len(wrong)/3, len(name)/3, min(len(wrong)-1, 2))
			// Of two that are as near, the one that starts alike is more likely meant.
			if near && (!ok || cmp.Or(cmp.Compare(d, least), cmp.Compare(longest, shared), cmp.Compare(name, best)) < 0) {
				best, ok, least, longest = name, true, d, shared
			}
		}
	}
	return best, ok
}

// Typos counts the typos between two words, whatever their case and outer spaces.
func Typos(a, b string) int { return levenshtein.ComputeDistance(fold(a), fold(b)) }

func fold(word string) string {
	word = strings.TrimSpace(word)
	return strings.ToLower(word[:min(len(word), longestWord)])
}

// distance is Typos, but takes swapped letters and a cut-off end for near. It also
// returns how long a start the words share.
func distance(a, b string) (typos, shared int) {
	a, b = fold(a), fold(b)
	for shared < min(len(a), len(b)) && a[shared] == b[shared] {
		shared++
	}
	x, y := a[shared:], b[shared:]
	switch {
	case len(x) > 1 && len(x) == len(y) && x[0] == y[1] && x[1] == y[0] && x[2:] == y[2:]:
		return 1, shared
	case shared > 2 && (x == "" || y == ""):
		return min(len(x)+len(y), 2), shared
	}
	return Typos(x, y), shared
}
