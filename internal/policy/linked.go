package policy

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// Link lets some models answer questions about each other's tiers, as the provider would resolve their references.
func Link(models ...*Model) {
	for _, m := range models {
		m.linked = models
	}
}

// Linked returns the other policies that the model knows.
func (m *Model) Linked() []*Model {
	return slices.DeleteFunc(slices.Clone(m.linked), func(other *Model) bool { return other == m })
}

// Ref returns the reference to one of the policy's tiers.
func (m *Model) Ref(tier string) neutron.TierReference {
	return neutron.TierReference{Namespace: m.env.Namespace, Policy: m.name, Tier: tier}
}

// PolicyOf returns the linked policy that a reference names, or nil.
func (m *Model) PolicyOf(ref neutron.TierReference) *Model {
	if i := slices.IndexFunc(m.linked, func(other *Model) bool { return other.Ref(ref.Tier) == ref.In(m.env.Namespace) }); i >= 0 {
		return m.linked[i]
	}
	return nil
}

// Exports reports whether the policy has a tier that another may name.
func (m *Model) Exports(tier string, to *Model) bool {
	t := m.scope.tiers[tier]
	return t != nil && t.group.ExportTo.Admits(m.env.Namespace, to.env.Namespace)
}

// IsLinked reports whether a host is a tier of a linked policy.
func (m *Model) IsLinked(host string) bool {
	other, _ := m.linkedHost(host)
	return other != nil
}

// Names reports whether one of the policy's rules names a tier of another.
func (m *Model) Names(ref neutron.TierReference) bool {
	return slices.ContainsFunc(m.tiers, func(t *tier) bool {
		return slices.ContainsFunc(t.group.Entries, func(e Entry) bool {
			return e.Peer.Remote != nil && e.Peer.Remote.TierRef != nil && *e.Peer.Remote.TierRef == ref
		})
	})
}

// linkedHost returns the linked policy of a host that is written as a network with a tierRef, or as
// [NAMESPACE/]POLICY/TIER, and the host as that policy writes it.
func (m *Model) linkedHost(text string) (*Model, string) {
	var ref neutron.TierReference
	switch n, parts := m.scope.networks[text], strings.Split(text, "/"); {
	case n != nil && n.peer != nil && n.peer.Remote.TierRef != nil:
		ref = *n.peer.Remote.TierRef
	case len(parts) == 2:
		ref = neutron.TierReference{Policy: parts[0], Tier: parts[1]}
		// A name that only one policy has needs no namespace.
		if named := slices.DeleteFunc(slices.Clone(m.linked), func(o *Model) bool { return o.name != ref.Policy }); len(named) == 1 {
			return named[0], ref.Tier
		}
	case len(parts) == 3:
		ref = neutron.TierReference{Namespace: parts[0], Policy: parts[1], Tier: parts[2]}
	default:
		return nil, ""
	}
	return m.PolicyOf(ref), ref.Tier
}

// meet has a host appear as another policy's rules know it. It returns a note for each reference that is not exported.
func (h *host) meet(other *Model) (notes []string) {
	h.peers, h.MemberOf = nil, nil
	for _, t := range h.tiers {
		ref := h.model.Ref(t.group.Tier)
		switch p := other.peers[Peer{Remote: &neutron.Remote{TierRef: &ref}}.id()]; {
		case p == nil:
		case h.model.Exports(ref.Tier, other):
			h.peers, h.MemberOf = append(h.peers, p), append(h.MemberOf, p.remotes()...)
		default:
			notes = append(notes, fmt.Sprintf("Tier %s is not exported to namespace %s, so rules that name it there allow nothing.", ref, other.env.Namespace))
		}
	}
	for _, f := range bothFamilies() {
		if both := h.assumed.Intersect(other.Elsewhere(f)); !both.IsEmpty() {
			mentioned := h.assumed.In(f).Subtract(both)
			h.Addresses, h.assumed = h.Addresses.Subtract(mentioned), h.assumed.Subtract(mentioned)
		}
	}
	return notes
}

// CheckReferences warns of each of the policy's references that a linked policy leaves without effect.
func (m *Model) CheckReferences() Findings {
	var r reporter
	for _, name := range slices.Sorted(maps.Keys(m.scope.networks)) {
		n := m.scope.networks[name]
		if !n.used || n.peer == nil || n.peer.Remote.TierRef == nil || IsBaseline(n.name) {
			continue
		}
		ref, at := *n.peer.Remote.TierRef, n.at.Child("tierRef")
		switch other := m.PolicyOf(ref); {
		case other == nil:
		case other.scope.tiers[ref.Tier] == nil:
			r.warnf(at.Child("tier"), "policy %s has no tier %q%s, so network %q allows nothing: correct the name", ref.Policy, ref.Tier, r.suggest(ref.Tier, maps.Keys(other.scope.tiers)), name)
		case !other.Exports(ref.Tier, m):
			r.warnf(at, "tier %s is not exported to namespace %q, so network %q allows nothing: have its owner add that to exportTo", ref, m.env.Namespace, name)
		default:
			for _, t := range m.tiers {
				m.checkOtherSide(&r, t, n, other)
			}
		}
	}
	return r.findings
}

func (m *Model) checkOtherSide(r *reporter, t *tier, n *network, other *Model) {
	ref := *n.peer.Remote.TierRef
	for s := range t.eachSide() {
		far := other.scope.tiers[ref.Tier].side(s.direction.Opposite(), s.family)
		for _, g := range s.grants {
			if g.peer != n.peer || g.reply || g.flows[0].baseline || !m.allows(g.flows[0]) {
				continue
			}
			q := Question{From: t.group.Tier, To: n.name, Service: g.span.String(), Families: []rule.Family{s.family}}
			if s.direction == rule.Ingress {
				q.From, q.To = q.To, q.From
			}
			// Only the real ports tell whether a rule for addresses holds a host whose tier has no subnets.
			byAddress := !t.peer.hasSubnets(s.family) && slices.ContainsFunc(far.rules, func(o grant) bool {
				return o.peer == nil && !o.flows[0].baseline && traffic.Overlap([]traffic.ServiceRange{o.span}, []traffic.ServiceRange{g.span})
			})
			if a, err := m.Explain(q); err == nil && !a.All(true) && !byAddress {
				r.warnf(g.flows[0].at, "%s allows %s for tier %q, but tier %s does not allow all of its own side: have its owner add a flow with a tierRef to %s",
					g.flows[0], g.span, t.group.Tier, ref, m.Ref(t.group.Tier))
			}
		}
	}
}
