package secgroup

import (
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// CheckTags refuses different tags that Neutron's database takes for equal. Neutron
// would retry for over two minutes before refusing them itself.
func CheckTags(tags []string) error {
	seen := map[string]string{}
	for _, tag := range tags {
		key := strings.Map(func(r rune) rune {
			if unicode.Is(unicode.Mn, r) {
				return -1
			}
			return unicode.ToLower(r)
		}, norm.NFD.String(strings.TrimRight(tag, " ")))
		if twin, ok := seen[key]; ok && twin != tag {
			return fmt.Errorf("Neutron cannot store both %q and %q, which differ only in case, accents or trailing spaces: keep one of them", twin, tag) //nolint:staticcheck // A name.
		}
		seen[key] = tag
	}
	return nil
}
