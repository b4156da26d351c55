package enforce

import (
	"maps"
	"net/netip"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/plan/ruleplan"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// A tier is a PolicyTier, resolved.
type tier struct {
	name             string
	subnets, virtual traffic.Addresses
	// wanted is its group as the spec has it.
	wanted *secgroup.Group
	// answers has the addresses that its group has rules for, by DNS name.
	answers   map[v1alpha1.FQDN][]netip.Prefix
	answerIDs []string
}

func (c *checker) resolveTiers() {
	peers := ruleplan.Peers{ByName: map[string]string{}, AddressGroupsEnforced: c.world.AddressGroupsEnforced, Tiers: map[v1alpha1.TierReference]ruleplan.Referent{}, Now: c.Now}
	for ref, g := range c.Referents {
		peers.Tiers[ref] = ruleplan.Referent{ID: g.ID}
	}
	for name, g := range c.Groups {
		peers.ByName[name] = g.ID
	}
	for _, spec := range c.Tiers {
		g := c.Groups[spec.GroupRef.Name]
		t := tier{
			name: spec.Name, subnets: addressesOf(spec.Subnets...), virtual: addressesOf(spec.VirtualIPs...),
			wanted: &secgroup.Group{ID: g.ID}, answers: map[v1alpha1.FQDN][]netip.Prefix{},
		}
		var sources []ruleplan.Source
		for _, r := range g.Rules {
			if names := r.Remote.FQDNs; len(names) > 0 {
				r.Remote = v1alpha1.Remote{}
				for _, answer := range g.answers(r.Name, c.world.Groups[g.ID]) {
					p, _ := answer.Meaning.Spec().Remote.Prefix()
					t.answerIDs = append(t.answerIDs, answer.ID)
					r.Remote.CIDRs = append(r.Remote.CIDRs, v1alpha1.CIDR(p.String()))
					for _, name := range names {
						t.answers[name] = append(t.answers[name], p)
					}
				}
			}
			sources = append(sources, ruleplan.Source{Marker: ruleplan.Marker(r.Name), Rule: r.Rule})
		}
		peers.Self = g.ID
		entries, _ := ruleplan.Expand(sources, peers) // An entry that fails allows nothing.
		for _, e := range entries {
			for _, r := range e.Rules {
				t.wanted.Rules = append(t.wanted.Rules, secgroup.Rule{Meaning: r})
			}
		}
		c.tiers = append(c.tiers, t)
	}
}

// answers returns the rules that a group has for an entry's DNS names.
func (g Group) answers(entry string, found *secgroup.Group) []secgroup.Rule {
	if found == nil {
		return nil
	}
	ids := sets.New(g.RuleIDs[entry]...)
	var rules []secgroup.Rule
	for _, r := range found.Rules {
		_, marker := ruleplan.SplitDescription(r.Description)
		// A rule keeps its marker when its entry is renamed.
		marked := marker == ruleplan.Marker(entry) ||
			marker != "" && !marker.OfObject() && !slices.ContainsFunc(g.Rules, func(e v1alpha1.NamedRule) bool { return ruleplan.Marker(e.Name) == marker })
		if p, ok := r.Meaning.Spec().Remote.Prefix(); ok && p.IsSingleIP() && (ids.Has(r.ID) || g.RuleIDs == nil && marked) {
			rules = append(rules, r)
		}
	}
	return rules
}

// A peer is what a name in a flow or a test stands for.
type peer struct {
	// tier is an index, or -1.
	tier      int
	addresses traffic.Addresses
	// elsewhere is its hosts at addresses that are not known, if it may have some.
	elsewhere *population
}

func (c *checker) resolvePeers() {
	c.peers = map[string]peer{}
	for i, t := range c.tiers {
		c.peers[t.name] = peer{tier: i}
	}
	for _, n := range c.Networks {
		p, remote := peer{tier: -1, addresses: addressesOf(n.CIDRs...)}, rule.Remote{}
		switch {
		case len(n.FQDNs) > 0:
			for _, t := range c.tiers {
				for _, name := range n.FQDNs {
					p.addresses = p.addresses.Union(traffic.AddressesOf(t.answers[v1alpha1.FQDN(name)]...))
				}
			}
			p.elsewhere = unlocated("network " + n.Name)
		case n.GroupRef != nil && c.Groups[n.GroupRef.Name].ID != "":
			remote = rule.FromGroup(c.Groups[n.GroupRef.Name].ID)
		case n.TierRef != nil && c.Referents[*n.TierRef].ID != "":
			remote = rule.FromGroup(c.Referents[*n.TierRef].ID)
		case n.GroupID != "":
			remote = rule.FromGroup(n.GroupID)
		case n.AddressGroupID != "":
			remote = rule.FromAddressGroup(n.AddressGroupID)
		}
		if remote != (rule.Remote{}) {
			if p.addresses = c.narrow.Members[remote]; !c.sees(remote) {
				p.elsewhere = unlocated("network "+n.Name, remote)
			}
		}
		c.peers[n.Name] = p
	}
}

// peer resolves a tier, a network or a prefix.
func (c *checker) peer(name string) peer {
	if p, ok := c.peers[name]; ok {
		return p
	}
	return peer{tier: -1, addresses: addressesOf(name)}
}

// sees reports whether the cloud tells what a remote holds. Another project's ports are not read.
func (c *checker) sees(r rule.Remote) bool {
	if id, ok := r.Group(); ok {
		g := c.world.Groups[id]
		return g != nil && g.ProjectID == c.world.ProjectID
	}
	id, ok := r.AddressGroup()
	_, read := c.world.AddressGroups[id]
	return !ok || read
}

// unlocatedPeers returns the hosts of the policy's networks that are at no known address.
func (c *checker) unlocatedPeers() []*population {
	var out []*population
	for _, name := range slices.Sorted(maps.Keys(c.peers)) {
		if p := c.peers[name]; p.elsewhere != nil {
			out = append(out, p.elsewhere)
		}
	}
	return out
}
