package policy

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

// A Group is the security group of one tier. Groups of one Result share slices,
// so treat them as read-only.
type Group struct {
	Tier string

	// Name is the group's name in Neutron.
	Name string
	// KeepsName is set if the group is imported and the tier gives no name. Name is then only its log's.
	KeepsName      bool
	Description    string
	Tags           []neutron.Tag
	Stateless      bool
	UnmanagedRules neutron.UnmanagedRules
	UpdateStrategy neutron.UpdateStrategy
	// Import is nil for a group that the policy creates.
	Import *neutron.Import
	// ManagementPolicies are sorted, and never empty.
	ManagementPolicies xpv2.ManagementPolicies

	// Logging is empty if the group has no log.
	Logging neutron.LogEvent

	// Entries are sorted by name, and fit a SecurityGroup's limits.
	Entries []Entry
	// Expired are those whose time has passed. They stay in the SecurityGroup, where they stand for no rule.
	Expired []Entry
	// ExportTo is sorted.
	ExportTo neutron.ExportTo
}

// all returns the entries and the expired ones, sorted by name.
func (g Group) all() []Entry {
	if g.Expired == nil {
		return g.Entries
	}
	return slices.SortedFunc(slices.Values(slices.Concat(g.Entries, g.Expired)), func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
}

// An Entry is one item of a SecurityGroup's rules. It stands for a Neutron rule
// for each combination of its ports and peers. No two entries share a rule.
type Entry struct {
	// Name is unique in the group.
	Name string
	// Flows want the entry, in order of rank. There are several where their rules
	// were merged. One may be OpenEgress.
	Flows []string
	// Reply marks an entry for the replies to its flows, in a stateless tier.
	Reply bool
	// ExpiresAt is the zero value for an entry that lasts.
	ExpiresAt time.Time
	// notes are the descriptions of its flows.
	notes []string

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

// maxDescription leaves room for the provider's marker in Neutron's 255 characters.
const maxDescription = 160

// Description names the entry's flows, and adds their descriptions: "Flow visit: Ticket 42".
func (e Entry) Description() string {
	if e.notes == nil {
		return e.origin()
	}
	text := []rune(e.origin() + ": " + strings.Join(e.notes, "; "))
	if len(text) > maxText {
		text = append(text[:maxText-1], '…')
	}
	return string(text)
}

// origin is as in "Flow public" or "Replies to flows a, b".
func (e Entry) origin() string {
	var names []string
	length := 0
	for _, name := range e.Flows {
		if length += len(name) + len(", "); length > maxDescription {
			break
		}
		names = append(names, name)
	}
	text := "Flow " + strings.Join(names, ", ")
	switch {
	case len(names) < len(e.Flows):
		text = fmt.Sprintf("Flows %s and %d more", strings.Join(names, ", "), len(e.Flows)-len(names))
	case len(names) > 1:
		text = "Flows " + strings.Join(names, ", ")
	case names[0] == OpenEgress:
		text = "Open egress"
	}
	if e.Reply {
		return "Replies to " + strings.ToLower(text[:1]) + text[1:]
	}
	return text
}

// Size returns the number of the group's Neutron rules, less those of DNS names.
func (g Group) Size() int {
	n := 0
	for _, e := range g.Entries {
		if e.Peer.fqdns() == nil {
			n += e.size()
		}
	}
	return n
}

// size counts a DNS name as one address in each family.
func (e Entry) size() int {
	return max(len(e.Prefixes), len(e.Peer.fqdns()), 1) * max(len(e.Ports), 1) * len(e.families())
}

func (e Entry) families() families {
	if e.Family == "" {
		return bothFamilies()
	}
	return families{e.Family}
}

// Rules returns the group's Neutron rules, sorted. See Entry.Rules. DNS names are
// left out, since their addresses are not known.
func (g Group) Rules() ([]rule.Rule, error) {
	var rules []rule.Rule
	for _, e := range g.Entries {
		if e.Peer.fqdns() != nil {
			continue
		}
		more, err := e.Rules()
		if err != nil {
			return nil, fmt.Errorf("tier %q: %w", g.Tier, err)
		}
		rules = append(rules, more...)
	}
	slices.SortFunc(rules, rule.Compare)
	return rules, nil
}

// Rules returns the entry's Neutron rules. A peer tier appears as a remote group
// whose id is the tier's name.
func (e Entry) Rules() ([]rule.Rule, error) {
	ports := e.Ports
	if len(ports) == 0 {
		ports = []rule.PortRange{rule.AllPorts()}
	}
	var rules []rule.Rule
	for _, f := range e.families() {
		for _, remote := range e.Remotes() {
			for _, p := range ports {
				r, err := rule.New(rule.Spec{Direction: e.Direction, Family: f, Protocol: e.Protocol, Ports: p, ICMP: e.ICMP, Remote: remote})
				if err != nil {
					return nil, fmt.Errorf("cannot expand rule %q: %w", e.Name, err)
				}
				rules = append(rules, r)
			}
		}
	}
	return rules, nil
}

// Remotes returns those of the entry's rules.
func (e Entry) Remotes() []rule.Remote {
	if e.Peer.Name != "" {
		return e.Peer.remotes()
	}
	remotes := make([]rule.Remote, len(e.Prefixes))
	for i, p := range e.Prefixes {
		remotes[i] = rule.FromPrefix(p)
	}
	return remotes
}
