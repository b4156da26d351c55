package explain

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// places are those of a policy in one family.
type places struct {
	all    textfmt.Places
	family rule.Family
}

func placesOf(spec *v1alpha1.PolicySpec, f rule.Family) places {
	var all textfmt.Places
	add := func(name string, a traffic.Addresses) {
		if a = a.In(f); !a.IsEmpty() {
			all = append(all, textfmt.Place{Name: name, Addresses: a})
		}
	}
	add("anywhere", traffic.Everywhere(f))
	add("metadata", traffic.Metadata)
	add("broadcast", traffic.Broadcast)
	for _, n := range spec.Networks {
		add(string(n.Name), textfmt.Network(n))
	}
	for _, t := range spec.Tiers {
		add("subnets of "+string(t.Name), textfmt.Addresses(t.Subnets))
	}
	all.Sort()
	return places{all, f}
}

// describe names exactly the given addresses, as a list, or as one place less a list.
func (ps places) describe(a traffic.Addresses) string {
	best := ps.cover(a)
	text, terms := strings.Join(best, ", "), len(best)
	for _, whole := range append(slices.Clone(ps.all), enclosing(a)) {
		if terms == 1 || !a.Within(whole.Addresses) {
			continue
		}
		if less := ps.cover(whole.Addresses.Subtract(a)); 1+len(less) < terms {
			text, terms = whole.Name+" except "+strings.Join(less, ", "), 1+len(less)
		}
	}
	return text
}

func (ps places) cover(a traffic.Addresses) []string {
	names, prefixes, _ := ps.all.Cover(a, traffic.Everywhere(ps.family))
	return append(names, prefixes...)
}

// enclosing returns the smallest prefix that holds the addresses.
func enclosing(a traffic.Addresses) textfmt.Place {
	for bits := a.First().BitLen(); ; bits-- {
		p := netip.PrefixFrom(a.First(), bits).Masked()
		if whole := traffic.AddressesOf(p); bits == 0 || a.Within(whole) {
			return textfmt.Place{Name: p.String(), Addresses: whole}
		}
	}
}
