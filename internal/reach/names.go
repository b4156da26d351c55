package reach

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/rule"
	"github.com/provider-neutron/provider-neutron/internal/spell"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// A place is addresses of one family that a policy has a name for.
type place struct {
	name      string
	addresses traffic.Addresses
}

// places are in order of size, the largest first.
type places []place

func placesOf(spec *v1alpha1.PolicySpec, f rule.Family) places {
	all := places{{"anywhere", traffic.Everywhere(f)}}
	add := func(name string, a traffic.Addresses) {
		if a = a.In(f); !a.IsEmpty() {
			all = append(all, place{name, a})
		}
	}
	add("metadata", spell.Metadata)
	for _, n := range spec.Networks {
		add(string(n.Name), spell.Addresses(n.CIDRs).Subtract(spell.Addresses(n.Except)))
	}
	for _, t := range spec.Tiers {
		add("subnets of "+string(t.Name), spell.Addresses(t.Subnets))
	}
	slices.SortStableFunc(all, func(a, b place) int { return b.addresses.Count().Cmp(a.addresses.Count()) })
	return all
}

// describe names exactly the given addresses, as a list, or as one place less a list.
func (ps places) describe(a traffic.Addresses) string {
	best := ps.cover(a)
	text, terms := strings.Join(best, ", "), len(best)
	for _, whole := range append(slices.Clone(ps), enclosing(a)) {
		if terms == 1 || !a.Subtract(whole.addresses).IsEmpty() {
			continue
		}
		if less := ps.cover(whole.addresses.Subtract(a)); 1+len(less) < terms {
			text, terms = whole.name+" except "+strings.Join(less, ", "), 1+len(less)
		}
	}
	return text
}

// cover lists the places that lie wholly in the addresses, and the rest as prefixes.
func (ps places) cover(a traffic.Addresses) []string {
	var terms []string
	rest := a
	for _, p := range ps {
		if rest.Overlaps(p.addresses) && p.addresses.Subtract(a).IsEmpty() {
			// A name is no help if it leaves more pieces than there were.
			if left := rest.Subtract(p.addresses); countPrefixes(left) < countPrefixes(rest) {
				terms, rest = append(terms, p.name), left
			}
		}
	}
	for p := range rest.Prefixes() {
		terms = append(terms, spell.Prefix(p))
	}
	return terms
}

func countPrefixes(a traffic.Addresses) int { return len(slices.Collect(a.Prefixes())) }

// enclosing returns the smallest prefix that holds the addresses.
func enclosing(a traffic.Addresses) place {
	for bits := a.First().BitLen(); ; bits-- {
		p := netip.PrefixFrom(a.First(), bits).Masked()
		if whole := traffic.AddressesOf(p); bits == 0 || a.Subtract(whole).IsEmpty() {
			return place{p.String(), whole}
		}
	}
}
