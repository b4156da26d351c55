package policy

import (
	"fmt"
	"maps"
	"strings"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/guardrail"
	"github.com/provider-neutron/provider-neutron/internal/reach"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// A host is one end of a question.
type host struct {
	reach.Host

	// model is that of its tiers, and local is text as that policy writes it.
	model       *Model
	text, local string
	tiers       []*tier
	// peers are its tiers, or the network that it is known only as.
	peers []*peer
	// names are those of a network of fqdns.
	names []neutron.FQDN
	// written is true when the question gives its addresses, and so their families.
	written bool
	// assumed are those of its addresses that nothing in the policy tells.
	assumed traffic.Addresses
}

// resolveHost reads "web", "web+base", "web@10.0.1.5", a network or a prefix.
func (m *Model) resolveHost(r *reporter, text string) (*host, error) {
	h := &host{model: m, text: strings.TrimSpace(text), local: strings.TrimSpace(text)}
	if other, local := m.linkedHost(h.text); other != nil {
		if tier, _, _ := strings.Cut(local, "@"); other.scope.tiers[tier] == nil {
			return nil, fmt.Errorf("policy %s has no tier %q%s", other.name, tier, r.suggest(tier, maps.Keys(other.scope.tiers)))
		}
		linked, err := other.resolveHost(r, local)
		if err == nil {
			linked.text = h.text
		}
		return linked, err
	}
	names, address, hasAddress := strings.Cut(h.text, "@")
	if m.scope.tiers[h.text] == nil && !strings.ContainsAny(h.text, "+@") {
		return h, m.resolveOutsider(r, h)
	}

	var subnets []traffic.Addresses
	for name := range strings.SplitSeq(names, "+") {
		name = strings.TrimSpace(name)
		t := m.scope.tiers[name]
		if t == nil {
			return nil, fmt.Errorf("%q is not a tier%s: write a host as web, web+base or web@10.0.1.5", name, r.suggest(name, maps.Keys(m.scope.tiers)))
		}
		h.tiers, h.peers, h.MemberOf = append(h.tiers, t), append(h.peers, t.peer), append(h.MemberOf, t.peer.remotes()...)
		subnets = append(subnets, t.subnets)
	}
	h.Filtered = true
	if hasAddress {
		p, err := parsePrefix(address)
		h.Addresses, h.written = traffic.AddressesOf(p), true
		return h, err
	}
	return h, m.place(h, subnets)
}

// place puts a host in the subnets of all its tiers, or nowhere in particular.
func (m *Model) place(h *host, subnets []traffic.Addresses) error {
	for _, f := range bothFamilies() {
		here, known := traffic.Everywhere(f), false
		for _, s := range subnets {
			if !s.In(f).IsEmpty() {
				here, known = here.Intersect(s), true
			}
		}
		switch {
		case !known:
			here = m.Elsewhere(f)
			h.assumed = h.assumed.Union(here)
		case here.IsEmpty():
			return fmt.Errorf("the tiers of %q share no %s subnet: give the host's address, as in %s@10.0.1.5", h.text, f, h.text)
		}
		h.Addresses = h.Addresses.Union(here)
	}
	return nil
}

func (m *Model) resolveOutsider(r *reporter, h *host) error {
	var b endBuilder
	if err := b.add(r, m.scope, h.text); err != nil {
		return err
	}
	if len(b.named) == 0 {
		h.Addresses, h.written = traffic.UnionOf(append(b.written, b.builtin...)...), len(b.written) > 0
		return nil
	}
	h.peers, h.MemberOf = b.named, b.named[0].remotes()
	h.names = b.named[0].fqdns()
	return m.place(h, nil)
}

// each returns the host behind each of its DNS names, since a rule may have only some.
func (h *host) each() []*host {
	if h.names == nil {
		return []*host{h}
	}
	hosts := make([]*host, len(h.names))
	for i := range hosts {
		hosts[i] = new(*h)
		hosts[i].MemberOf = h.MemberOf[i : i+1]
	}
	return hosts
}

// Elsewhere returns where the hosts of a tier with no subnets in a family are taken to be.
func (m *Model) Elsewhere(f rule.Family) traffic.Addresses { return *m.elsewhere().in(f) }

// unnamed returns the addresses that no flow mentions. Flows treat them all
// alike, so they stand for a host whose address is unknown. If there are none,
// it may be at any.
func unnamed(scopes []*scope, blocks guardrail.Blocks) *byFamily[traffic.Addresses] {
	out := &byFamily[traffic.Addresses]{}
	for _, f := range bothFamilies() {
		named := []traffic.Addresses{builtinNetworks[metadata]}
		for _, b := range blocks {
			named = append(named, b.Addresses)
		}
		for _, sc := range scopes {
			for _, e := range sc.ends {
				if ps := e.peers.in(f); !ps.everywhere {
					named = append(named, ps.addresses)
				}
			}
		}
		if *out.in(f) = traffic.Everywhere(f).Subtract(traffic.UnionOf(named...)); out.in(f).IsEmpty() {
			*out.in(f) = traffic.Everywhere(f)
		}
	}
	return out
}

// Host returns a host of a tier, with its rules and no address.
func (m *Model) Host(name string) (reach.Host, error) {
	t := m.scope.tiers[name]
	if t == nil {
		return reach.Host{}, fmt.Errorf("%q is not a tier", name)
	}
	h := &host{Host: reach.Host{Filtered: true, MemberOf: t.peer.remotes()}, tiers: []*tier{t}}
	err := m.loadRules(h)
	return h.Host, err
}

// loadRules gives a host its groups. A group's id is its tier's name, and a rule's its entry's.
func (m *Model) loadRules(h *host) error {
	h.Groups = nil
	for _, t := range h.tiers {
		if m.rules[t] == nil {
			g := &secgroup.Group{ID: t.group.Tier, Name: t.group.Name, Stateless: t.group.Stateless, Rules: make([]secgroup.Rule, 0, t.size)}
			for _, e := range m.entriesOf(t) {
				rules, err := e.Rules()
				if err != nil {
					return err
				}
				for _, r := range rules {
					g.Rules = append(g.Rules, secgroup.Rule{ID: e.Name, Meaning: r})
				}
			}
			m.rules[t] = g
		}
		h.Groups = append(h.Groups, m.rules[t])
	}
	return nil
}

// ClientPorts returns those that the tier's hosts are taken to connect from.
func (m *Model) ClientPorts(tier string) rule.PortRange {
	return clientPortsOf(m.scope.tiers[tier])
}

// clientPortsOf believes an ephemeralPorts that is not the default.
func clientPortsOf(tiers ...*tier) rule.PortRange {
	for _, t := range tiers {
		if t != nil && t.answers && t.ephemeralPorts != ownPorts {
			return t.ephemeralPorts
		}
	}
	return traffic.LinuxPorts()
}
