package policy

import (
	"maps"
	"math/big"
	"slices"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// maxServers is more resolvers and DHCP servers than the subnets of one tier are likely to have.
const maxServers = 64

// families are those in which a test must hold.
func (t test) families() families {
	if t.deny() {
		return distinct(slices.Concat(t.asked, t.extra))
	}
	return t.asked
}

// onlyAsks reports whether a test's service is all within one of DNS and DHCP.
func (t test) onlyAsks(e v1alpha1.Essential) bool {
	if e != v1alpha1.EssentialDNS && e != v1alpha1.EssentialDHCP {
		return false
	}
	all := traffic.Merge(slices.Concat(essentials[e].spans(rule.IPv4), essentials[e].spans(rule.IPv6)))
	return containsAll(all, t.spans.v4) && containsAll(all, t.spans.v6)
}

// isAddresses reports whether the host is outside every tier, and known by its addresses.
func (h *host) isAddresses() bool { return len(h.peers) == 0 }

// isAmong reports whether the host is just some of those addresses.
func (h *host) isAmong(a traffic.Addresses) bool {
	return h.isAddresses() && h.Addresses.Within(a)
}

// countsFixed reports whether a test is judged with the implied rules at fixed addresses.
// A Deny out of a tier passes over them, unless they are what it asks about.
func (t test) countsFixed() bool {
	all := traffic.UnionOf(essentials[v1alpha1.EssentialDHCP].fixed, traffic.Metadata, vrrpRouters)
	return !t.deny() || t.from.isAddresses() || t.to.isAmong(all) || t.to.isAddresses() && t.onlyAsks(v1alpha1.EssentialDHCP)
}

// needsSubnets reports whether a test expects an essential at addresses that only the
// real ports' subnets can confirm.
func (t test) needsSubnets(in families) bool {
	if t.deny() || !t.to.isAddresses() || t.to.Addresses.Count().Cmp(big.NewInt(maxServers)) > 0 {
		return false
	}
	return slices.ContainsFunc(t.from.tiers, func(from *tier) bool {
		return slices.ContainsFunc(from.essentials, t.onlyAsks) && !slices.ContainsFunc(t.asked, func(f rule.Family) bool {
			return !in.has(f) || slices.ContainsFunc(from.side(rule.Egress, f).clauses, func(cl clause) bool {
				return cl.flow.deny && traffic.Overlap(cl.spans, *t.spans.in(f)) && cl.addresses.Overlaps(t.to.Addresses)
			})
		})
	})
}

// passedOver returns the implied traffic that does not fail a Deny test on the real ports.
func (t test) passedOver(f rule.Family) []neutron.PolicyTraffic {
	if !t.deny() || !t.to.isAddresses() {
		return nil
	}
	addresses := map[traffic.ServiceRange]traffic.Addresses{}
	var all traffic.Addresses
	for _, from := range t.from.tiers {
		for _, g := range from.side(rule.Egress, f).grants {
			if !g.flows[0].implied {
				continue
			}
			a := traffic.AddressesOf(g.prefix)
			if a.Overlaps(t.to.Addresses) && traffic.Overlap(*t.spans.in(f), []traffic.ServiceRange{g.span}) && !t.onlyAsks(g.flows[0].essential) {
				addresses[g.span], all = addresses[g.span].Union(a), all.Union(a)
			}
		}
	}
	if t.to.Addresses.In(f).Within(all) {
		return nil
	}
	var out []neutron.PolicyTraffic
	for _, span := range slices.SortedFunc(maps.Keys(addresses), traffic.ServiceRange.Compare) {
		peers := spellPrefixes(addresses[span])
		if i := slices.IndexFunc(out, func(o neutron.PolicyTraffic) bool { return slices.Equal(o.Peers, peers) }); i >= 0 {
			out[i].Services = append(out[i].Services, span.String())
			continue
		}
		out = append(out, neutron.PolicyTraffic{Peers: peers, Services: []string{span.String()}})
	}
	return out
}
