package policy

import (
	"cmp"
	"iter"
	"net/netip"
	"slices"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// listedPrefixes returns the prefixes of a network with those addresses.
func listedPrefixes(n v1alpha1.Network, addresses traffic.Addresses) iter.Seq[netip.Prefix] {
	if len(n.Except) > 0 {
		return addresses.Prefixes()
	}
	return func(yield func(netip.Prefix) bool) {
		for _, text := range n.CIDRs {
			if p, err := parsePrefix(string(text)); err == nil && !yield(p) {
				return
			}
		}
	}
}

// isListed reports whether the clause's services and peers are those of a flow's lists.
func (cl *clause) isListed() bool {
	return !cl.reply && cl.flow.name != OpenEgress && !cl.flow.implied
}

// grantAsListed writes a rule for each listed service and prefix, or for each
// service and a named peer.
func (a *allowance) grantAsListed(p *peer) {
	flow, family := a.clause.flow, a.side.family
	if !a.c.spend(flow.at, len(flow.services)) {
		return
	}
	prefixes := []netip.Prefix{{}}
	if p == nil {
		prefixes = nil
		for _, listed := range a.clause.listed {
			for prefix := range listed {
				if !a.c.spend(flow.at, stepsPerRange) {
					return
				}
				if rule.FamilyOf(prefix) == family {
					prefixes = append(prefixes, prefix)
				}
			}
		}
	}
	for _, s := range flow.services {
		if s.family != family {
			continue
		}
		for _, prefix := range prefixes {
			if !a.add(grant{span: s.span, prefix: prefix, peer: p, flows: a.flows}) {
				return
			}
		}
	}
}

// dropRepeats is all the merging that a tier with mergeRules: false gets. Neutron
// refuses a rule twice, and Open egress stands for the egress of every flow.
func dropRepeats(grants []grant) []grant {
	rules := slices.Clone(grants)
	isOpen := func(g grant) bool {
		return g.flows[0].name == OpenEgress && g.span == traffic.Any() && g.peer == nil && g.prefix.Bits() == 0
	}
	if i := slices.IndexFunc(grants, isOpen); i >= 0 {
		for _, g := range grants {
			noteCovered(g, &grants[i])
		}
		return rules[i : i+1]
	}
	slices.SortFunc(rules, func(a, b grant) int {
		return cmp.Or(compareRemotes(a, b), a.span.Compare(b.span), trueFirst(b.reply, a.reply), compareRank(a.flows[0], b.flows[0]))
	})
	kept := rules[:0]
	for _, g := range rules {
		if n := len(kept) - 1; n >= 0 && kept[n].span == g.span && compareRemotes(kept[n], g) == 0 {
			noteCovered(g, &kept[n])
			continue
		}
		g.flows[0].used = true
		kept = append(kept, g)
	}
	return kept
}
