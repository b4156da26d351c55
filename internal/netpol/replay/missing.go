package replay

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"github.com/provider-neutron/provider-neutron/internal/netpol/importer"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
)

// Missing returns what flows could add so that the policy alone allows every connection, and says what none should or can.
func Missing(verdicts []Verdict) (uses []importer.Use, leftOut []string) {
	counts := map[string]int{}
	for _, v := range verdicts {
		sides := []Side{v.Egress, v.Ingress}
		// A Deny is meant, and a port outside the policy needs a rule of its own.
		if i := slices.IndexFunc(sides, func(s Side) bool { return s.Fate != Passes && (s.Deny || s.Tiers == nil) }); i >= 0 {
			counts[sides[i].Reason] += v.Count
			if sides[i].Deny {
				continue
			}
		}
		if s := v.Worse(); s.Fate == Unknown {
			counts[s.Reason] += v.Count
		}
		uses = append(uses, v.uses()...)
	}
	for _, reason := range slices.Sorted(maps.Keys(counts)) {
		leftOut = append(leftOut, fmt.Sprintf("No flow was added for %s: %s.", textfmt.Count(counts[reason], "connection"), reason))
	}
	return uses, leftOut
}

func (s Side) lacksFlow() bool { return s.Tiers != nil && (s.Fate == Dropped || s.Fate == Carried) }

// uses names the far end of each side by its tier, unless its group does not hold that address.
func (v Verdict) uses() (uses []importer.Use) {
	member := func(s Side, p *secgroup.Port, a netip.Addr) string {
		if s.Tiers == nil || !slices.Contains(p.Fixed(), netip.PrefixFrom(a, a.BitLen())) {
			return ""
		}
		return s.Tiers[0]
	}
	const vrrp = "vrrp"
	if v.Egress.lacksFlow() {
		u := importer.Use{Packet: v.Packet, FromTier: v.Egress.Tiers[0], ToTier: member(v.Ingress, v.ToPort, v.To)}
		if v.To.IsMulticast() && v.Service.String() == vrrp { // Such a flow has its multicast.
			u.ToTier = u.FromTier
		}
		uses = append(uses, u)
	}
	if v.Ingress.lacksFlow() && !v.From.IsUnspecified() {
		uses = append(uses, importer.Use{Packet: v.Packet, FromTier: member(v.Egress, v.FromPort, v.From), ToTier: v.Ingress.Tiers[0]})
	}
	return uses
}
