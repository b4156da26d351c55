package textfmt

import (
	"net/netip"
	"slices"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// Prefix writes a single address without its length, but for 0.0.0.0 and ::, which a
// policy refuses so.
func Prefix(p netip.Prefix) string {
	if p.IsSingleIP() && !p.Addr().IsUnspecified() {
		return p.Addr().String()
	}
	return p.String()
}

// Addresses reads a policy's prefixes. It skips what is none, such as the name of a tier.
func Addresses[T ~string](texts []T) traffic.Addresses {
	var prefixes []netip.Prefix
	for _, text := range texts {
		if p, err := rule.ParsePrefix(string(text)); err == nil {
			prefixes = append(prefixes, p)
		}
	}
	return traffic.AddressesOf(prefixes...)
}

// Network returns the addresses of a network, which are none unless it has cidrs.
func Network(n v1alpha1.Network) traffic.Addresses {
	return Addresses(n.CIDRs).Subtract(Addresses(n.Except))
}

// A Place is addresses that a policy has a name for.
type Place struct {
	Name      string
	Addresses traffic.Addresses
}

// Places are tried in order.
type Places []Place

// Sort puts the largest first, so that one name is used where several would do.
func (ps Places) Sort() {
	slices.SortStableFunc(ps, func(a, b Place) int { return b.Addresses.Count().Cmp(a.Addresses.Count()) })
}

// Cover spells exactly the given addresses: as names, and the rest as prefixes. A name
// stands only for its addresses within the second set, and wide reports that one has more.
func (ps Places) Cover(a, within traffic.Addresses) (names, prefixes []string, wide bool) {
	rest := a
	for _, p := range ps {
		part := p.Addresses.Intersect(within)
		if !part.Overlaps(rest) || !part.Within(a) {
			continue
		}
		// A name is no help if it leaves as many pieces as there were.
		if near := rest.Around(part); pieces(near.Subtract(part)) < pieces(near) {
			names, rest, wide = append(names, p.Name), rest.Subtract(part), wide || !part.Equal(p.Addresses)
		}
	}
	for p := range rest.Prefixes() {
		prefixes = append(prefixes, Prefix(p))
	}
	return names, prefixes, wide
}

func pieces(a traffic.Addresses) int { return len(slices.Collect(a.Prefixes())) }
