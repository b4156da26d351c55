package secgroup

import (
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// A TagSet is a group's tags, as Neutron's database tells them apart.
type TagSet map[string]string

// Add refuses an owner tag, and one that differs from a tag in the set though the database
// takes them for equal. Neutron would retry for over two minutes before refusing it itself.
func (s TagSet) Add(tag string) error {
	key := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFD.String(strings.TrimRight(tag, " ")))
	if isOwnerTag(key) {
		return fmt.Errorf("%q is one of the tags by which the provider records a group's policy: leave it out", tag)
	}
	if twin, ok := s[key]; ok && twin != tag {
		return fmt.Errorf("%q and %q differ only in case, accents or trailing spaces, and Neutron cannot store both: keep one of them", twin, tag)
	}
	s[key] = tag
	return nil
}
