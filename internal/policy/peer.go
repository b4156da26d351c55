package policy

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// A Peer is a tier, or a network whose addresses the policy does not spell out.
type Peer struct {
	Name string
	// Remote is what the network is made of. It is nil for a tier.
	Remote *neutron.Remote
}

func (p Peer) fqdns() []neutron.FQDN {
	if p.Remote == nil {
		return nil
	}
	return p.Remote.FQDNs
}

// id is the peer's id in the remote of a rule.Rule.
func (p Peer) id() string {
	switch r := p.Remote; {
	case r == nil:
		return p.Name
	case r.GroupRef != nil:
		return neutron.SecurityGroupKind + "/" + r.GroupRef.Name
	case r.FQDNs != nil:
		return fmt.Sprint(r.FQDNs)
	}
	return string(cmp.Or(p.Remote.GroupID, p.Remote.AddressGroupID))
}

// A peer is a Peer of which a compilation has only one, so pointers compare. Where
// a peer is called for, nil stands for addresses that the policy spells out.
type peer struct {
	Peer
	// tier is nil for a network.
	tier *tier
}

// isGroup reports whether the peer is the members of a security group.
func (p *peer) isGroup() bool { return p != nil && !p.isDynamic() }

// isDynamic reports whether the peer is addresses that the compiler cannot know.
func (p *peer) isDynamic() bool {
	return p != nil && p.Remote != nil && (p.Remote.FQDNs != nil || p.Remote.AddressGroupID != "")
}

// whereabouts returns every address that the peer may have.
func (p *peer) whereabouts(f rule.Family) traffic.Addresses {
	switch {
	case !p.isGroup():
		return traffic.Everywhere(f)
	case p.hasSubnets(f):
		return p.tier.subnets.In(f)
	}
	return traffic.Everywhere(f).Subtract(builtinNetworks[metadata])
}

func (p *peer) hasSubnets(f rule.Family) bool {
	return p != nil && p.tier != nil && !p.tier.subnets.In(f).IsEmpty()
}

func (p *peer) String() string {
	if p.tier != nil {
		return fmt.Sprintf("tier %q", p.Name)
	}
	return fmt.Sprintf("network %q", p.Name)
}

func comparePeers(p, q *peer) int {
	switch {
	case p == q:
		return 0
	case p == nil:
		return -1
	case q == nil:
		return 1
	}
	return cmp.Compare(p.Name, q.Name)
}

// peers is the far end of a flow in one family.
type peers struct {
	addresses traffic.Addresses
	// everywhere is true when addresses is the whole family, which holds every peer.
	everywhere bool
	named      []*peer
}

func newPeers(f rule.Family, addresses traffic.Addresses, named []*peer) peers {
	slices.SortFunc(named, comparePeers)
	everywhere := addresses.Size() == 1 && addresses.Equal(traffic.Everywhere(f))
	return peers{addresses: addresses, everywhere: everywhere, named: slices.Compact(named)}
}

// each returns the named peers, after nil if there are addresses.
func (ps peers) each() []*peer {
	if ps.addresses.IsEmpty() {
		return ps.named
	}
	return append([]*peer{nil}, ps.named...)
}

// holds reports whether a named peer is among them for certain.
func (ps peers) holds(p *peer) bool {
	_, found := slices.BinarySearchFunc(ps.named, p, comparePeers)
	return found || ps.everywhere
}

// An end is all the sources of a flow, or all its targets.
type end struct {
	tiers []*tier
	peers byFamily[peers]
}

// A reading is how a flow takes its endpoints.
type reading struct {
	// families are those in which a name is meant.
	families families
	// strict also leaves out written addresses of other families.
	strict bool
	deny   bool
}

// resolveEnd reads a list of endpoints. The owner is as in `flow "web"`.
func (c *compiler) resolveEnd(sc *scope, list *field.Path, owner string, how reading, endpoints []v1alpha1.Endpoint) end {
	if len(endpoints) == 0 {
		c.errorf(list, "%s names nothing here: list a tier, a network or an address, or write \"anywhere\"", owner)
		return end{}
	}
	key := fmt.Sprintf("%v%q", how, endpoints)
	if e, ok := sc.ends[key]; ok {
		return e
	}

	var b endBuilder
	before := c.errors
	for i, endpoint := range endpoints {
		if err := b.add(&c.reporter, sc, strings.TrimSpace(string(endpoint))); err != nil {
			c.errorf(list.Index(i), "in %s, %v", owner, err)
		}
	}
	if !c.spend(list, b.cost()) {
		return end{}
	}
	e := b.end(how)
	if c.errors == before {
		sc.ends[key] = e
	}
	return e
}

// An endBuilder sorts endpoints by what they are.
type endBuilder struct {
	tiers            []*tier
	named            []*peer
	written, builtin []traffic.Addresses
}

func (b *endBuilder) add(r *reporter, sc *scope, text string) error {
	builtin, isBuiltin := builtinNetworks[text]
	switch t, n := sc.tiers[text], sc.networks[text]; {
	case t != nil:
		b.tiers = append(b.tiers, t)
	case n != nil && n.peer != nil:
		n.used, b.named = true, append(b.named, n.peer)
	case n != nil:
		n.used, b.written = true, append(b.written, n.addresses)
	case isBuiltin:
		b.builtin = append(b.builtin, builtin)
	case strings.ContainsAny(text, ".:"): // No name has either.
		p, err := parsePrefix(text)
		if err != nil {
			return err
		}
		b.written = append(b.written, traffic.AddressesOf(p))
	case len(sc.tiers) == 0:
		return fmt.Errorf("%q is not a network%s: correct the name, or declare it in %s",
			text, r.suggest(text, maps.Keys(sc.networks), maps.Keys(builtinNetworks)), sc.root.Child("networks"))
	default:
		return fmt.Errorf("%q is not a tier or a network%s: correct the name, or declare it in spec.tiers or spec.networks",
			text, r.suggest(text, maps.Keys(sc.tiers), maps.Keys(sc.networks), maps.Keys(builtinNetworks)))
	}
	return nil
}

// cost is that of the union of the addresses.
func (b *endBuilder) cost() int {
	n := 0
	for _, a := range b.written {
		n += a.Size()
	}
	for _, t := range b.tiers {
		n += t.subnets.Size()
	}
	return n
}

func (b *endBuilder) end(how reading) end {
	slices.SortFunc(b.tiers, compareTiers)
	e := end{tiers: slices.Compact(b.tiers)}
	for _, f := range bothFamilies() {
		var sets []traffic.Addresses
		var named []*peer
		if how.families.has(f) {
			sets, named = slices.Clone(b.builtin), slices.Clone(b.named)
			for _, t := range e.tiers {
				switch {
				case t.bySubnets && t.peer.hasSubnets(f):
					sets = append(sets, t.subnets)
				// With no subnet in this family it is allowed nothing, yet a Deny still binds it.
				case !t.bySubnets || how.deny:
					named = append(named, t.peer)
				}
			}
		}
		if how.families.has(f) || !how.strict {
			sets = append(sets, b.written...)
		}
		for i := range sets {
			sets[i] = sets[i].In(f)
		}
		*e.peers.in(f) = newPeers(f, traffic.UnionOf(sets...), named)
	}
	return e
}

// firstPrefix describes a set of addresses by its start.
func firstPrefix(a traffic.Addresses) netip.Prefix {
	for p := range a.Prefixes() {
		return p
	}
	return netip.Prefix{}
}
