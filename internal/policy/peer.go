package policy

import (
	"cmp"
	"fmt"
	"iter"
	"net/netip"
	"slices"
	"strings"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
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

// remotes returns the peer as rules name it: one remote, or one for each DNS name.
func (p Peer) remotes() []rule.Remote {
	switch r := p.Remote; {
	case r == nil:
		return []rule.Remote{rule.FromGroup(p.Name)}
	case r.TierRef != nil:
		return []rule.Remote{rule.FromTierRef(r.TierRef.String())}
	case r.GroupRef != nil:
		return []rule.Remote{rule.FromGroupRef(r.GroupRef.Name)}
	case r.GroupID != "":
		return []rule.Remote{rule.FromGroup(string(r.GroupID))}
	case r.AddressGroupID != "":
		return []rule.Remote{rule.FromAddressGroup(string(r.AddressGroupID))}
	}
	remotes := make([]rule.Remote, len(p.Remote.FQDNs))
	for i, name := range p.Remote.FQDNs {
		remotes[i] = rule.FromFQDN(string(name))
	}
	return remotes
}

// id is the same for peers that are made of the same.
func (p Peer) id() string {
	switch r := p.Remote; {
	case r == nil:
		return p.Name
	case r.TierRef != nil:
		return "tier " + r.TierRef.String()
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
	// aliases are the other networks that are made of the same.
	aliases []string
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
	return traffic.Assignable.In(f)
}

func (p *peer) hasSubnets(f rule.Family) bool {
	return p != nil && p.tier != nil && !p.tier.subnets.In(f).IsEmpty()
}

func (p *peer) String() string {
	if p.tier != nil {
		return fmt.Sprintf("tier %q", p.Name)
	}
	if len(p.aliases) > 0 {
		return fmt.Sprintf("network %q (the same as %q)", p.Name, strings.Join(p.aliases, ", "))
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
	return strings.Compare(p.Name, q.Name)
}

// peers is the far end of a flow in one family.
type peers struct {
	addresses traffic.Addresses
	// everywhere is true when addresses is the whole family, which holds every peer.
	everywhere bool
	named      []*peer
	// virtual are those of addresses that are there only as the virtual IPs of named tiers.
	virtual traffic.Addresses
	// listed make up addresses, as the flow spells them. They may hold the other family too.
	listed []iter.Seq[netip.Prefix]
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

// firstPrefix describes a set of addresses by its start.
func firstPrefix(a traffic.Addresses) netip.Prefix {
	for p := range a.Prefixes() {
		return p
	}
	return netip.Prefix{}
}
