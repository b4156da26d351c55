package ruleplan

import (
	"maps"
	"slices"
	"strings"
)

// idLength is 12 hex digits and a dash: unique within one group, and short
// enough that 10,000 of them fit in an annotation.
const idLength = 13

// IDs is a set of rule ids of one group. The zero value is empty.
type IDs map[string]struct{}

func short(id string) string { return id[:min(len(id), idLength)] }

// Add puts an id in the set.
func (s *IDs) Add(id string) {
	if *s == nil {
		*s = IDs{}
	}
	(*s)[short(id)] = struct{}{}
}

// Has reports whether the id is in the set.
func (s *IDs) Has(id string) bool {
	_, ok := (*s)[short(id)]
	return ok
}

// MarshalText writes the shortened ids in order, with spaces between.
func (s IDs) MarshalText() ([]byte, error) {
	return []byte(strings.Join(slices.Sorted(maps.Keys(s)), " ")), nil
}

// UnmarshalText reads what MarshalText wrote.
func (s *IDs) UnmarshalText(text []byte) error {
	for id := range strings.FieldsSeq(string(text)) {
		s.Add(id)
	}
	return nil
}
