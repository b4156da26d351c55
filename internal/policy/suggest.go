package policy

import (
	"fmt"
	"iter"

	"github.com/provider-neutron/provider-neutron/internal/textfmt"
)

// maxSuggestions bounds the errors that get one, since each reads every name.
const maxSuggestions = 100

// suggest returns ` (did you mean "NAME"?)`, or nothing if no name is near.
func (r *reporter) suggest(wrong string, names ...iter.Seq[string]) string {
	if r.errors <= maxSuggestions {
		if best, ok := textfmt.Nearest(wrong, names...); ok {
			return fmt.Sprintf(" (did you mean %q?)", best)
		}
	}
	return ""
}
