package policy

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/rule"
)

// checkName reports a name that is malformed, or that seen already holds.
func (c *compiler) checkName(at *field.Path, name v1alpha1.Name, seen map[v1alpha1.Name]bool) {
	switch {
	case len(validation.IsDNS1123Label(string(name))) > 0:
		c.errorf(at, "%q is not a name: write up to 63 lower-case letters, digits and inner hyphens", name)
	case seen[name]:
		c.errorf(at, "%q is declared twice: rename or remove one", name)
	}
	seen[name] = true
}

// checkEnum reports a value that is neither empty nor one of those allowed.
func checkEnum[T ~string](c *compiler, at *field.Path, value T, allowed ...T) {
	if value != "" && !slices.Contains(allowed, value) {
		c.errorf(at, "%q is not known: write one of %q", value, allowed)
	}
}

// checkCount reports a list that is set, and is empty or too long.
func checkCount[T any](c *compiler, at *field.Path, list []T, most int) {
	if list != nil && len(list) == 0 || len(list) > most {
		c.errorf(at, "has %d items: list 1 to %d, or leave it out", len(list), most)
	}
}

var idPattern = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

// resolveID returns an id as Neutron spells it.
func (c *compiler) resolveID(at *field.Path, given neutron.ID) neutron.ID {
	id := strings.ToLower(string(given))
	if !idPattern.MatchString(id) {
		c.errorf(at, "%q is not an id: write a UUID, and not a name", given)
	}
	return neutron.ID(id)
}

// distinct returns a sorted copy of a list, without repeats.
func distinct[T cmp.Ordered](list []T) []T { return slices.Compact(slices.Sorted(slices.Values(list))) }

// families is a set of IP families.
type families []rule.Family

func bothFamilies() families { return families{rule.IPv4, rule.IPv6} }

func (fs families) has(f rule.Family) bool { return slices.Contains(fs, f) }

// byFamily holds a value for IPv4 and one for IPv6.
type byFamily[T any] struct{ v4, v6 T }

func (b *byFamily[T]) in(f rule.Family) *T {
	if f == rule.IPv4 {
		return &b.v4
	}
	return &b.v6
}

func (c *compiler) resolveFamilies(at *field.Path, given []v1alpha1.IPFamily, fallback families) families {
	if given == nil {
		return fallback
	}
	if len(given) == 0 {
		c.errorf(at, "the list is empty: write IPv4, IPv6 or both, or leave ipFamilies out")
		return fallback
	}
	var fs families
	for i, text := range given {
		f, err := rule.ParseFamily(string(text))
		if err != nil {
			c.errorf(at.Index(i), "%q is not an IP family: write IPv4 or IPv6", text)
			return fallback
		}
		fs = append(fs, f)
	}
	return distinct(fs)
}
