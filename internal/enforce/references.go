package enforce

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/plan/ruleplan"
	"github.com/provider-neutron/provider-neutron/internal/policy"
	"github.com/provider-neutron/provider-neutron/internal/reach"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// CheckReferences returns how each tier stands that the policy names in another, in order of name.
// It holds that tier's spec against the addresses of the policy's own ports.
func (p Policy) CheckReferences(c *secgroup.Cloud) []v1alpha1.ReferenceStatus {
	if len(p.References) == 0 {
		return nil
	}
	addresses := map[string][]netip.Prefix{}
	for _, m := range p.members(c) {
		for _, i := range m.tiers {
			addresses[p.Tiers[i].Name] = append(addresses[p.Tiers[i].Name], m.Fixed()...)
		}
	}
	stopped := map[v1alpha1.TierReference][]string{}
	for _, r := range p.References {
		stopped[r.TierRef] = append(stopped[r.TierRef], p.stopped(r, traffic.AddressesOf(addresses[r.Tier]...))...)
	}
	var out []v1alpha1.ReferenceStatus
	for _, ref := range slices.SortedFunc(maps.Keys(stopped), func(a, b v1alpha1.TierReference) int { return cmp.Compare(a.String(), b.String()) }) {
		s := v1alpha1.ReferenceStatus{TierReference: ref, State: v1alpha1.ReferenceResolved}
		if _, exported := p.Referents[ref]; !exported {
			s.State, s.Message = v1alpha1.ReferenceNotExported, ruleplan.NotExported(ref)
		} else if len(stopped[ref]) > 0 {
			s.State, s.Message = v1alpha1.ReferenceOneSided, fmt.Sprintf("tier %s does not allow %s", ref, textfmt.Summarize(stopped[ref]))
		}
		out = append(out, s)
	}
	return out
}

// stopped describes what the other tier does not allow of a reference, for hosts at some addresses.
func (p Policy) stopped(r v1alpha1.PolicyReference, at traffic.Addresses) []string {
	i := slices.IndexFunc(p.Tiers, func(t v1alpha1.PolicyTier) bool { return t.Name == r.Tier })
	if i < 0 || p.Groups[p.Tiers[i].GroupRef.Name].ID == "" {
		return nil
	}
	own, self, f := p.Groups[p.Tiers[i].GroupRef.Name], p.Self, rule.Family(r.Ethertype)
	self.Tier = r.Tier
	other, names := p.expandReferent(r.TierRef, self, own)
	side := reach.Network{}.List(reach.Host{Filtered: true, Groups: []*secgroup.Group{other}}, rule.Direction(r.Direction).Opposite(), f)
	allowed := side.AtAny(traffic.Everywhere(f)) // With no port yet, any rule for addresses may be meant for it.
	if at = at.In(f); !at.IsEmpty() {
		allowed = side.AtAll(at)
	}
	missing := reach.ServicesOf(policy.LiteralSpans(r.Services)[f]...).Subtract(allowed.Union(side.For(rule.FromGroup(own.ID))))
	if missing.IsEmpty() {
		return nil
	}
	way, wayOut := "in from", "have its owner add a flow with a tierRef to "+self.String()
	if r.Direction == v1alpha1.DirectionIngress {
		way = "out to"
	}
	if names && !own.ExportTo.Admits(self.Namespace, r.TierRef.Namespace) {
		wayOut = fmt.Sprintf("add %s to that tier's exportTo", r.TierRef.Namespace)
	}
	return []string{fmt.Sprintf("%s %s tier %s over %s: %s", textfmt.Each(missing.Spans(), traffic.ServiceRange.String), way, r.Tier, f, wayOut)}
}

// expandReferent returns another tier's rules as far as they can be for one of the policy's, and whether they name it.
func (p Policy) expandReferent(ref, self v1alpha1.TierReference, own Group) (g *secgroup.Group, names bool) {
	peers := ruleplan.Peers{Self: "self", Tiers: map[v1alpha1.TierReference]ruleplan.Referent{}, ByName: map[string]string{}, Now: p.Now}
	var sources []ruleplan.Source
	for _, r := range p.Referents[ref].Rules {
		if t := r.Remote.TierRef; t != nil && t.In(ref.Namespace) == self {
			if names = true; own.ExportTo.Admits(self.Namespace, ref.Namespace) {
				peers.Tiers[*t] = ruleplan.Referent{ID: own.ID}
			}
		}
		if named := r.Remote.GroupRef; named != nil && ref.Namespace == self.Namespace {
			peers.ByName[named.Name] = p.Groups[named.Name].ID
		}
		sources = append(sources, ruleplan.Source{Marker: ruleplan.Marker(r.Name), Rule: r.Rule})
	}
	g = &secgroup.Group{}
	entries, _ := ruleplan.Expand(sources, peers) // An entry that fails allows nothing.
	for _, e := range entries {
		for _, r := range e.Rules {
			g.Rules = append(g.Rules, secgroup.Rule{Meaning: r})
		}
	}
	return g, names
}
