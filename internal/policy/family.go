package policy

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

// families is a set of IP families.
type families []rule.Family

func bothFamilies() families { return rule.Families() }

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
