package ruleplan

import (
	"net/netip"
	"slices"

	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// An AddressPlan is how an address group differs from its spec. As with rules,
// add first, then plan again and remove.
type AddressPlan struct {
	Add []string
	// Remove are the unwanted addresses that nothing in Add overlaps, and Held are
	// the rest. Both are spelt as found.
	Remove, Held []string
}

// Addresses compares wanted prefixes with those that a cloud lists.
func Addresses(wanted []netip.Prefix, found []string) AddressPlan {
	// A prefix maps to whether it is there.
	present := make(map[netip.Prefix]bool, len(wanted))
	for _, p := range wanted {
		present[p] = false
	}
	var unwanted []string
	for _, text := range found {
		p, _ := rule.ParsePrefix(text)
		if _, ok := present[p]; !ok {
			unwanted = append(unwanted, text)
			continue
		}
		present[p] = true
	}
	missing := slices.DeleteFunc(slices.Clone(wanted), func(p netip.Prefix) bool { return present[p] })
	slices.SortFunc(missing, netip.Prefix.Compare)
	missing = slices.Compact(missing)

	var plan AddressPlan
	for _, p := range missing {
		plan.Add = append(plan.Add, p.String())
	}
	lacking := traffic.AddressesOf(missing...)
	for _, text := range slices.Sorted(slices.Values(unwanted)) {
		// What cannot be read may overlap anything.
		if p, err := rule.ParsePrefix(text); err != nil && len(missing) > 0 || err == nil && lacking.OverlapsPrefix(p) {
			plan.Held = append(plan.Held, text)
			continue
		}
		plan.Remove = append(plan.Remove, text)
	}
	return plan
}
