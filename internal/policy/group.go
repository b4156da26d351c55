package policy

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/rule"
)

// A Group is the security group of one tier. Groups of one Result share slices,
// so treat them as read-only.
type Group struct {
	Tier string

	// Name is the group's name in Neutron.
	Name           string
	Description    string
	Tags           []neutron.Tag
	UnmanagedRules neutron.UnmanagedRules
	UpdateStrategy neutron.UpdateStrategy

	// Logging is empty if the group has no log.
	Logging neutron.LogEvent

	// Entries are sorted by name, and fit a SecurityGroup's limits.
	Entries []Entry
}

// An Entry is one item of a SecurityGroup's rules. It stands for a Neutron rule
// for each combination of its ports and peers.
type Entry struct {
	// Name is unique in the group, and does not depend on any other flow.
	Name string
	// Flow wrote the entry. It is empty for the egress of an Open tier.
	Flow string

	Direction rule.Direction
	// Family is empty for DNS names that are meant in both.
	Family   rule.Family
	Protocol rule.Protocol
	// Ports is empty exactly when the protocol has none.
	Ports []rule.PortRange
	ICMP  rule.ICMP

	// Exactly one of Prefixes and Peer is set.
	Prefixes []netip.Prefix
	Peer     Peer
}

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

// Rules returns the group's distinct Neutron rules, sorted. A peer tier appears
// as a remote group whose id is the tier's name, and a groupRef as one whose id is
// SecurityGroup/NAME. DNS names are left out, since their addresses are not known.
func (g Group) Rules() ([]rule.Rule, error) {
	var rules []rule.Rule
	for _, e := range g.Entries {
		ports := e.Ports
		if len(ports) == 0 {
			ports = []rule.PortRange{rule.AllPorts()}
		}
		for _, remote := range e.remotes() {
			for _, p := range ports {
				r, err := rule.New(rule.Spec{Direction: e.Direction, Family: e.Family, Protocol: e.Protocol, Ports: p, ICMP: e.ICMP, Remote: remote})
				if err != nil {
					return nil, fmt.Errorf("cannot expand rule %q of tier %q: %w", e.Name, g.Tier, err)
				}
				rules = append(rules, r)
			}
		}
	}
	slices.SortFunc(rules, rule.Compare)
	return slices.Compact(rules), nil
}

func (e Entry) remotes() []rule.Remote {
	var remotes []rule.Remote
	switch r := e.Peer.Remote; {
	case e.Peer.Name == "":
		for _, p := range e.Prefixes {
			remotes = append(remotes, rule.FromPrefix(p))
		}
	case r == nil:
		remotes = append(remotes, rule.FromGroup(e.Peer.Name))
	case r.GroupRef != nil:
		remotes = append(remotes, rule.FromGroup(neutron.SecurityGroupKind+"/"+r.GroupRef.Name))
	case r.GroupID != "":
		remotes = append(remotes, rule.FromGroup(string(r.GroupID)))
	case r.AddressGroupID != "":
		remotes = append(remotes, rule.FromAddressGroup(string(r.AddressGroupID)))
	}
	return remotes
}

// maxEntryName is the longest name that a SecurityGroup's rule may have.
const maxEntryName = 63

// name returns the name of the entry's given part, counted from 1. The names in
// a policy have no dots, so different entries get different names:
//
//	public.in.tcp.v6
//	web-app.to-app.tcp.v4
//	probes.out.icmp-8-0.v4.2
func (e Entry) name(part int) string {
	family := strings.TrimPrefix(string(e.Family), "IP")
	if e.Flow == "" {
		return "open-egress." + family
	}

	peer, named := "in", "from-"
	if e.Direction == rule.Egress {
		peer, named = "out", "to-"
	}
	if e.Peer.Name != "" {
		peer = named + e.Peer.Name
	}
	protocol := e.Protocol.String()
	if e.ICMP != (rule.ICMP{}) {
		protocol += "-" + strings.ReplaceAll(e.ICMP.String(), ":", "-")
	}

	name := strings.Join([]string{e.Flow, peer, protocol, cmp.Or(family, "dual")}, ".")
	if part > 1 {
		name += "." + strconv.Itoa(part)
	}
	if len(name) <= maxEntryName {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	suffix := fmt.Sprintf("_%x", sum[:6])
	return name[:maxEntryName-len(suffix)] + suffix
}
