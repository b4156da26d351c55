package policy

import (
	"fmt"
	"iter"
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/fqdn"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// A network is addresses that the policy spells out, or else a remote whose
// addresses only the provider or Neutron knows.
type network struct {
	at *field.Path
	// name starts with baselinePrefix for one of the guardrails.
	name      string
	addresses traffic.Addresses
	// listed are its cidrs, or what except leaves of them.
	listed iter.Seq[netip.Prefix]
	// peer is nil for a network of cidrs.
	peer *peer
	used bool
}

const anywhere, metadata, broadcast = "anywhere", "metadata", "broadcast"

// builtinNetworks are meant in the families of the flow that names them.
var builtinNetworks = map[string]traffic.Addresses{
	anywhere:  traffic.AddressesOf(rule.IPv4.Everything(), rule.IPv6.Everything()),
	metadata:  traffic.Metadata,
	broadcast: traffic.Broadcast,
}

// checkNotBuiltin reserves two names. Any other built-in network gives way to a
// tier or a network of its name, so a new one changes no existing policy.
func (c *compiler) checkNotBuiltin(at *field.Path, name string) {
	if name == anywhere || name == metadata {
		c.errorf(at, "%q is a built-in network: choose another name", name)
	}
}

// declareNetworks fills a scope. Rules show a network's name after the prefix.
func (c *compiler) declareNetworks(s *scope, prefix string, networks []v1alpha1.Network) {
	seen := map[v1alpha1.Name]bool{}
	remotes := map[string]*neutron.Remote{}
	for i, n := range networks {
		at, name := s.root.Child("networks").Index(i), string(n.Name)
		c.checkName(at.Child("name"), n.Name, seen)
		c.checkNotBuiltin(at.Child("name"), name)
		if s.tiers[name] != nil {
			c.errorf(at.Child("name"), "%q is also a tier, and a flow could not tell them apart: rename one", name)
		}
		addresses, remote := c.resolveNetwork(at, n)
		if n.TierRef != nil {
			remote.TierRef = c.resolveTierRef(at.Child("tierRef"), *n.TierRef, s != c.policy)
		}
		s.networks[name] = &network{at: at, name: prefix + name, addresses: addresses, listed: listedPrefixes(n, addresses)}
		if n.CIDRs == nil {
			remotes[name] = remote
		}
	}
	// Two names for one remote are one peer, or a Deny of one would miss the other.
	for _, name := range slices.Sorted(maps.Keys(remotes)) {
		p := &peer{Peer: Peer{Name: prefix + name, Remote: remotes[name]}}
		n, same := s.networks[name], c.peers[p.id()]
		switch {
		case p.id() == "": // It is empty, and has been reported.
		case c.policy.tiers[p.id()] != nil:
			c.errorf(n.at, "the id of network %q is also the name of a tier: rename the tier", name)
		case same == nil:
			c.peers[p.id()] = p
		case same.isGroup() != p.isGroup():
			c.errorf(n.at, "%s has the same id, and no id is both a security group and an address group: correct one", same)
		default:
			same.aliases, p = append(same.aliases, p.Name), same
		}
		n.peer = p
	}
}

func (c *compiler) resolveNetwork(at *field.Path, n v1alpha1.Network) (traffic.Addresses, *neutron.Remote) {
	var given []string
	var addresses traffic.Addresses
	var remote neutron.Remote
	if n.CIDRs != nil {
		given, addresses = append(given, "cidrs"), c.resolveCIDRs(at, n)
	}
	if n.FQDNs != nil {
		given, remote.FQDNs = append(given, "fqdns"), c.resolveFQDNs(at.Child("fqdns"), n)
	}
	if n.TierRef != nil {
		given = append(given, "tierRef")
	}
	if n.GroupRef != nil {
		given, remote.GroupRef = append(given, "groupRef"), n.GroupRef
		if len(validation.IsDNS1123Subdomain(n.GroupRef.Name)) > 0 {
			c.errorf(at.Child("groupRef", "name"), "%q is not the name of an object: write the metadata.name of a SecurityGroup", n.GroupRef.Name)
		}
	}
	if n.GroupID != "" {
		given, remote.GroupID = append(given, "groupID"), c.resolveID(at.Child("groupID"), n.GroupID)
	}
	if n.AddressGroupID != "" {
		given, remote.AddressGroupID = append(given, "addressGroupID"), c.resolveID(at.Child("addressGroupID"), n.AddressGroupID)
	}

	switch {
	case len(given) == 0:
		c.errorf(at, "network %q is empty: set one of cidrs, fqdns, tierRef, groupRef, groupID and addressGroupID", n.Name)
	case len(given) > 1:
		c.errorf(at, "network %q has %s, and may have only one: declare a network for each, and name them all in the flow", n.Name, strings.Join(given, " and "))
	case n.CIDRs == nil && len(n.Except) > 0:
		c.errorf(at.Child("except"), "Neutron cannot take addresses out of %s: remove except, or list network %q in cidrs", given[0], n.Name)
	}
	return addresses, &remote
}

// fqdnPattern is that of neutron.FQDN, for a name in lower case with no final dot.
var fqdnPattern = regexp.MustCompile(`^([a-z0-9_]([a-z0-9_-]{0,61}[a-z0-9])?\.)+[a-z]([a-z0-9-]{0,61}[a-z0-9])?$`)

func (c *compiler) resolveFQDNs(list *field.Path, n v1alpha1.Network) []neutron.FQDN {
	if len(n.FQDNs) == 0 {
		c.errorf(list, "network %q has no names: list at least one", n.Name)
	}
	var names []neutron.FQDN
	for i, text := range n.FQDNs {
		name := fqdn.Canonical(string(text))
		if len(name) > validation.DNS1123SubdomainMaxLength || !fqdnPattern.MatchString(name) {
			c.errorf(list.Index(i), "%q is not a DNS name: write one in full, such as api.example.org, with no wildcard", text)
		}
		names = append(names, neutron.FQDN(name))
	}
	return distinct(names)
}

func (c *compiler) resolveCIDRs(at *field.Path, n v1alpha1.Network) traffic.Addresses {
	if len(n.CIDRs) == 0 {
		c.errorf(at.Child("cidrs"), "network %q has no addresses: list at least one", n.Name)
	}
	whole := c.resolvePrefixes(at.Child("cidrs"), n.CIDRs)
	rest := whole.Subtract(c.resolvePrefixes(at.Child("except"), n.Except))
	for i, text := range n.Except {
		if p, err := parsePrefix(string(text)); err == nil && !whole.Overlaps(traffic.AddressesOf(p)) {
			c.warnf(at.Child("except").Index(i), "%s is outside the cidrs of network %q, so it takes nothing out", p, n.Name)
		}
	}
	if !whole.IsEmpty() && rest.IsEmpty() {
		c.errorf(at.Child("except"), "nothing is left of network %q: take less out, or remove the network", n.Name)
	}
	return rest
}

func (c *compiler) resolvePrefixes(list *field.Path, texts []v1alpha1.CIDR) traffic.Addresses {
	prefixes := make([]netip.Prefix, 0, len(texts))
	for i, text := range texts {
		p, err := parsePrefix(string(text))
		if err != nil {
			c.errorf(list.Index(i), "%v", err)
			continue
		}
		c.checkHostBits(list, i, string(text))
		prefixes = append(prefixes, p)
	}
	return traffic.AddressesOf(prefixes...)
}

// checkHostBits warns of an item such as 192.0.2.7/24, whose author may mean one host.
func (c *compiler) checkHostBits(list *field.Path, i int, text string) {
	host, _, hasLength := strings.Cut(strings.TrimSpace(text), "/")
	if !hasLength {
		return
	}
	addr, _ := netip.ParseAddr(host)
	if p, err := parsePrefix(text); err == nil && p.Addr() != addr {
		c.warnf(list.Index(i), "%q means all of %s: write that, or %s for the one host", text, p, addr)
	}
}

func parsePrefix(text string) (netip.Prefix, error) {
	p, err := rule.ParsePrefix(text)
	switch {
	case err != nil && fqdnPattern.MatchString(fqdn.Canonical(text)):
		err = fmt.Errorf("%q is not an address: list a DNS name in the fqdns of a network", text)
	case err != nil:
	case p.Addr().Is4In6():
		err = fmt.Errorf("%q is IPv4-mapped and matches no packet: write it as IPv4", text)
	case p.Addr().IsUnspecified() && !strings.Contains(text, "/"):
		err = fmt.Errorf("%q is one address, which no host has: for every address, write %s/0", text, p.Addr())
	}
	return p, err
}
