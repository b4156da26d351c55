package policy

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/validation/field"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/fqdn"
	"github.com/provider-neutron/provider-neutron/internal/rule"
)

// maxText is the most characters in a name, description or tag in Neutron.
const maxText = 255

// A tier is a group being written.
type tier struct {
	at    *field.Path
	group Group
	// open are the families in which the tier may send anything.
	open families
	// size counts Neutron rules, repeats included, as the provider does. A DNS
	// name counts as one address.
	size int
}

func (c *compiler) declareTiers(list *field.Path, policy string, tiers []v1alpha1.Tier) {
	if len(tiers) == 0 {
		c.errorf(list, "a policy needs a tier: to remove every group, delete the policy")
	}
	seen := map[v1alpha1.Name]bool{}
	owners := map[string]v1alpha1.Name{}
	for i, spec := range tiers {
		at, name := list.Index(i), string(spec.Name)
		c.checkName(at.Child("name"), spec.Name, seen)
		if _, ok := builtinNetwork(name); ok {
			c.errorf(at.Child("name"), "%q is a built-in network: choose another name", name)
		}
		c.checkSettings(at, spec)

		t := &tier{at: at, group: Group{
			Tier:           name,
			Name:           cmp.Or(spec.GroupName, policy+"-"+name),
			Description:    spec.Description,
			Tags:           distinct(spec.Tags),
			UnmanagedRules: spec.UnmanagedRules,
			UpdateStrategy: spec.UpdateStrategy,
			Logging:        spec.Logging,
		}}
		if owner, ok := owners[t.group.Name]; ok && owner != spec.Name {
			c.errorf(at.Child("groupName"), "tier %q also has a group named %q: give each its own groupName", owner, t.group.Name)
		}
		owners[t.group.Name] = spec.Name

		if spec.Egress == v1alpha1.EgressOpen {
			t.open = c.families
		}
		for _, f := range t.open {
			t.add(Entry{Direction: rule.Egress, Family: f, Protocol: rule.AnyProtocol, Prefixes: []netip.Prefix{f.Everything()}})
		}
		c.tiers[name] = t
	}
}

// checkSettings reports what a SecurityGroup's schema would refuse. Crossplane
// would apply the other groups, and tell the claim nothing about this one.
func (c *compiler) checkSettings(at *field.Path, t v1alpha1.Tier) {
	checkEnum(c, at.Child("egress"), t.Egress, v1alpha1.EgressOpen, v1alpha1.EgressRestricted)
	checkEnum(c, at.Child("unmanagedRules"), t.UnmanagedRules, neutron.UnmanagedRulesDelete, neutron.UnmanagedRulesReport)
	checkEnum(c, at.Child("updateStrategy"), t.UpdateStrategy, neutron.MakeBeforeBreak, neutron.RevokeFirst)
	checkEnum(c, at.Child("logging"), t.Logging, neutron.LogAccept, neutron.LogDrop, neutron.LogAll)

	checkLength := func(at *field.Path, text string) {
		if n := utf8.RuneCountInString(text); n > maxText {
			c.errorf(at, "has %d characters: Neutron stores up to %d", n, maxText)
		}
	}
	checkLength(at.Child("groupName"), t.GroupName)
	checkLength(at.Child("description"), t.Description)
	if strings.EqualFold(t.GroupName, "default") {
		c.errorf(at.Child("groupName"), "Neutron reserves the name %q: choose another", t.GroupName)
	}

	spellings := map[string]neutron.Tag{}
	for i, tag := range t.Tags {
		at, folded := at.Child("tags").Index(i), strings.ToLower(string(tag))
		checkLength(at, string(tag))
		if other, ok := spellings[folded]; ok && other != tag {
			c.errorf(at, "Neutron cannot store both %q and %q, which differ only in case: keep one", other, tag)
		}
		spellings[folded] = tag
	}
}

// maxFQDNs is the most DNS names in one entry of a SecurityGroup.
const maxFQDNs = 32

// add appends an entry, in as many parts as a SecurityGroup's limits call for.
func (t *tier) add(e Entry) {
	n := 0
	for _, part := range e.splitPeers() {
		for _, ports := range chunks(e.Ports, neutron.MaxPorts) {
			if t.overfull() {
				return
			}
			n++
			part.Name, part.Ports = e.name(n), ports
			t.group.Entries = append(t.group.Entries, part)
			t.size += max(len(part.Prefixes), len(part.Peer.fqdns()), 1) * max(len(ports), 1)
		}
	}
}

// splitPeers returns a copy of the entry for each share of its addresses or DNS names.
func (e Entry) splitPeers() []Entry {
	var parts []Entry
	for _, prefixes := range chunks(e.Prefixes, neutron.MaxCIDRs) {
		for _, names := range chunks(e.Peer.fqdns(), maxFQDNs) {
			part := e
			part.Prefixes = prefixes
			if names != nil {
				part.Peer.Remote = &neutron.Remote{FQDNs: names}
			}
			parts = append(parts, part)
		}
	}
	return parts
}

// chunks splits a list into parts of up to n items. An empty list is one part.
func chunks[T any](list []T, n int) [][]T {
	if len(list) == 0 {
		return [][]T{nil}
	}
	return slices.Collect(slices.Chunk(list, n))
}

func (t *tier) overfull() bool {
	return len(t.group.Entries) > neutron.MaxRules || t.size > neutron.MaxNeutronRules
}

// finish returns the tier's group once every flow is written.
func (c *compiler) finish(t *tier) Group {
	if t.overfull() {
		c.errorf(t.at, "tier %q needs more than the %d entries or the %d Neutron rules that a SecurityGroup holds: merge flows, name fewer peers, or split the tier",
			t.group.Tier, neutron.MaxRules, neutron.MaxNeutronRules)
	}
	var names []neutron.FQDN
	for _, e := range t.group.Entries {
		names = append(names, e.Peer.fqdns()...)
	}
	if n := len(distinct(names)); n > fqdn.MaxNames {
		c.errorf(t.at, "the flows of tier %q have %d DNS names, and a SecurityGroup follows %d: write some as cidrs, or split the tier", t.group.Tier, n, fqdn.MaxNames)
	}
	slices.SortFunc(t.group.Entries, func(a, b Entry) int { return cmp.Compare(a.Name, b.Name) })
	return t.group
}
