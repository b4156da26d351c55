package audit

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	"github.com/provider-neutron/provider-neutron/internal/plan/ruleplan"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

func (a *auditor) checkGroup(g *secgroup.Group) {
	for _, r := range g.Rules {
		if fault, wayOut := a.trap(r); fault != "" {
			a.ofGroup(g, Finding{Kind: FailsOpen, Severity: Medium, RuleID: r.ID, Fault: a.describe(r) + " " + fault, WayOut: wayOut})
		}
	}
	if !a.owns(g) {
		return
	}
	if a.isEmpty(g.ID) && !a.named.Has(g.ID) && g.Name != secgroup.DefaultName {
		a.ofGroup(g, Finding{Kind: UnusedGroup, Severity: Low, Fault: "it is on no port, and no rule names it", WayOut: change(g, "Delete it, unless new servers are to get it")})
	}
	for _, r := range g.Rules {
		remote := r.Meaning.Spec().Remote
		id, byGroup := remote.Group()
		list, byList := remote.AddressGroup()
		if addresses, known := a.AddressGroups[list]; byGroup && id != g.ID && a.isEmpty(id) || byList && known && len(addresses) == 0 {
			a.ofGroup(g, Finding{
				Kind: EmptyRemote, Severity: Low, RuleID: r.ID,
				Fault: a.describe(r) + " allows nothing, since its remote has no member", WayOut: change(g, "Delete the rule, or give its remote the members that were meant"),
			})
		}
	}
	a.checkRedundancy(g)
}

// isEmpty is false if the group may be on a port that the login cannot see.
func (a *auditor) isEmpty(id string) bool {
	return a.Groups[id] != nil && !a.carried.Has(id) && !a.Shared.Has(id)
}

// trap says how some backend lets more through than a rule reads, if one does.
func (a *auditor) trap(r secgroup.Rule) (fault, wayOut string) {
	s := r.Meaning.Spec()
	_, byAddressGroup := s.Remote.AddressGroup()
	// The provider writes such a rule only if its config vouches for the cloud.
	_, marker := ruleplan.SplitDescription(r.Description)
	switch {
	case !r.Meaning.IsValid():
		return "cannot be read, and may allow anything", "Replace it by a plain rule"
	case s.Protocol == 0:
		return "has protocol 0, which some backends take for every protocol", "Replace it by a rule that names its protocol"
	case r.Meaning.Loosest(true) != r.Meaning:
		return fmt.Sprintf("opens every port, since backends ignore those of %s", s.Protocol), "Delete it, or narrow its remote"
	case byAddressGroup && !a.AddressGroupsEnforced && marker == "":
		return "names an address group, and OVN before Neutron 24.2 or 25.2 then lets every address through",
			"Write the addresses as prefixes, or pass --address-groups-enforced if the cloud is newer"
	}
	return "", ""
}

// A span is a rule, ready to be compared with many.
type span struct {
	secgroup.Rule

	services traffic.ServiceRange
	// prefix is the zero value for a group or an address group.
	prefix netip.Prefix
	gone   bool
}

// checkRedundancy finds rules that can all be deleted together. It does not rely on who is in a group today.
func (a *auditor) checkRedundancy(g *secgroup.Group) {
	type side struct {
		rule.Direction
		rule.Family
	}
	sides := map[side][]*span{}
	var all []*span
	for _, r := range g.Rules {
		if s := r.Meaning.Spec(); a.certain.Read(r.Meaning).IsValid() {
			one := &span{Rule: r, services: traffic.SpanOf(r.Meaning)}
			one.prefix, _ = s.Remote.Prefix()
			all, sides[side{s.Direction, s.Family}] = append(all, one), append(sides[side{s.Direction, s.Family}], one)
		}
	}
	// Narrow rules go first, so that a wide one is not blamed for being the sum of them.
	slices.SortStableFunc(all, func(r, s *span) int { return cmp.Or(r.width()-s.width(), s.services.Compare(r.services)) })
	for _, r := range all {
		s := r.Meaning.Spec()
		by := r.coveredBy(sides[side{s.Direction, s.Family}])
		if r.gone = by != nil; !r.gone {
			continue
		}
		wayOut := "Delete it"
		if slices.ContainsFunc(by, func(other *span) bool { return other.Meaning == r.Meaning }) {
			wayOut = "Delete both and make one again: OVN gives them one ACL, which goes with either"
		}
		a.ofGroup(g, Finding{
			Kind: RedundantRule, Severity: Low, RuleID: r.ID, WayOut: change(g, wayOut),
			Fault: fmt.Sprintf("%s adds nothing to %s", a.describe(r.Rule), textfmt.Each(by, func(other *span) string { return a.describe(other.Rule) })),
		})
	}
}

// width orders rules by their addresses, the fewest first.
func (r *span) width() int {
	if !r.prefix.IsValid() {
		return 0
	}
	return 1 + r.prefix.Addr().BitLen() - r.prefix.Bits()
}

// coveredBy returns other rules of a side that allow all of this one between them, or nil.
func (r *span) coveredBy(side []*span) []*span {
	whole := cmp.Or(r.prefix, r.Meaning.Spec().Family.Everything())
	var some []*span
	var covered traffic.Builder
	for _, other := range side {
		if other == r || other.gone || !other.services.Overlaps(r.services) {
			continue
		}
		part := other.prefix
		if !r.prefix.IsValid() && other.Meaning.Spec().Remote == r.Meaning.Spec().Remote {
			part = whole
		}
		switch {
		case !part.Overlaps(whole):
		case part.Bits() <= whole.Bits() && other.services.Contains(r.services):
			return []*span{other}
		default:
			covered.Add(other.services, part)
			some = append(some, other)
		}
	}
	if len(some) < 2 || !traffic.Product(traffic.AddressesOf(whole), r.services).Subtract(covered.Set()).IsEmpty() {
		return nil
	}
	return some
}
