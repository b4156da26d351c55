package policy

import (
	"fmt"
	"net/netip"
	"regexp"
	"strings"

	"go4.org/netipx"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/fqdn"
	"github.com/provider-neutron/provider-neutron/internal/rule"
)

// A network is addresses that the policy spells out, or else a remote whose
// addresses only the provider or Neutron knows.
type network struct {
	addresses *netipx.IPSet
	remote    neutron.Remote
}

// builtinNetwork returns the prefix, in each family, of a built-in network.
func builtinNetwork(name string) (map[rule.Family]netip.Prefix, bool) {
	switch name {
	case "anywhere":
		return map[rule.Family]netip.Prefix{rule.IPv4: rule.IPv4.Everything(), rule.IPv6: rule.IPv6.Everything()}, true
	case "metadata":
		return map[rule.Family]netip.Prefix{
			rule.IPv4: netip.MustParsePrefix("169.254.169.254/32"),
			rule.IPv6: netip.MustParsePrefix("fe80::a9fe:a9fe/128"),
		}, true
	}
	return nil, false
}

func (c *compiler) declareNetworks(list *field.Path, networks []v1alpha1.Network) {
	seen := map[v1alpha1.Name]bool{}
	for i, n := range networks {
		at, name := list.Index(i), string(n.Name)
		c.checkName(at.Child("name"), n.Name, seen)
		if _, ok := builtinNetwork(name); ok {
			c.errorf(at.Child("name"), "%q is a built-in network: choose another name", name)
		}
		if c.tiers[name] != nil {
			c.errorf(at.Child("name"), "%q is also a tier, and a flow could not tell them apart: rename one", name)
		}
		c.networks[name] = c.resolveNetwork(at, n)
	}
}

func (c *compiler) resolveNetwork(at *field.Path, n v1alpha1.Network) *network {
	var given []string
	var out network
	if n.CIDRs != nil {
		given, out.addresses = append(given, "cidrs"), c.resolveCIDRs(at, n)
	}
	if n.FQDNs != nil {
		given, out.remote.FQDNs = append(given, "fqdns"), c.resolveFQDNs(at.Child("fqdns"), n)
	}
	if n.GroupRef != nil {
		given, out.remote.GroupRef = append(given, "groupRef"), n.GroupRef
		if len(validation.IsDNS1123Subdomain(n.GroupRef.Name)) > 0 {
			c.errorf(at.Child("groupRef", "name"), "%q is not the name of an object: write the metadata.name of a SecurityGroup", n.GroupRef.Name)
		}
	}
	if n.GroupID != "" {
		given, out.remote.GroupID = append(given, "groupID"), c.resolveID(at.Child("groupID"), n.GroupID)
	}
	if n.AddressGroupID != "" {
		given, out.remote.AddressGroupID = append(given, "addressGroupID"), c.resolveID(at.Child("addressGroupID"), n.AddressGroupID)
	}

	switch {
	case len(given) == 0:
		c.errorf(at, "network %q is empty: set one of cidrs, fqdns, groupRef, groupID and addressGroupID", n.Name)
	case len(given) > 1:
		c.errorf(at, "network %q has %s, and may have only one: declare a network for each, and name them all in the flow", n.Name, strings.Join(given, " and "))
	case n.CIDRs == nil && len(n.Except) > 0:
		c.errorf(at.Child("except"), "Neutron cannot take addresses out of %s: remove except, or list network %q in cidrs", given[0], n.Name)
	}
	return &out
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

func (c *compiler) resolveCIDRs(at *field.Path, n v1alpha1.Network) *netipx.IPSet {
	if len(n.CIDRs) == 0 {
		c.errorf(at.Child("cidrs"), "network %q has no addresses: list at least one", n.Name)
	}
	var b netipx.IPSetBuilder
	for i, text := range n.CIDRs {
		if p, ok := c.resolvePrefix(at.Child("cidrs").Index(i), string(text)); ok {
			b.AddPrefix(p)
		}
	}
	whole := setOf(&b)
	for i, text := range n.Except {
		at := at.Child("except").Index(i)
		p, ok := c.resolvePrefix(at, string(text))
		if !ok {
			continue
		}
		if !whole.OverlapsPrefix(p) {
			c.warnf(at, "%s is outside the cidrs of network %q, so it takes nothing out", p, n.Name)
		}
		b.RemovePrefix(p)
	}
	rest := setOf(&b)
	if len(whole.Ranges()) > 0 && len(rest.Ranges()) == 0 {
		c.errorf(at.Child("except"), "nothing is left of network %q: take less out, or remove the network", n.Name)
	}
	return rest
}

func (c *compiler) resolvePrefix(at *field.Path, text string) (netip.Prefix, bool) {
	p, err := rule.ParsePrefix(text)
	if err == nil && p.Addr().Is4In6() {
		err = fmt.Errorf("%q is IPv4-mapped and matches no packet: write it as IPv4", text)
	}
	if err != nil {
		c.errorf(at, "%v", err)
	}
	return p, err == nil
}

func setOf(b *netipx.IPSetBuilder) *netipx.IPSet {
	set, _ := b.IPSet() // It fails only for invalid prefixes, and none is added.
	return set
}

// prefixesOf returns the fewest prefixes that make up a set, by family.
func prefixesOf(set *netipx.IPSet) map[rule.Family][]netip.Prefix {
	out := map[rule.Family][]netip.Prefix{}
	for _, p := range set.Prefixes() {
		// A subtraction can leave ::ffff:0:0/96, which a SecurityGroup refuses.
		if !p.Addr().Is4In6() {
			out[rule.FamilyOf(p)] = append(out[rule.FamilyOf(p)], p)
		}
	}
	return out
}
