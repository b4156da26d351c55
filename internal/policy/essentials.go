package policy

import (
	"cmp"
	"math"
	"net/netip"
	"slices"
	"strings"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// essentialPrefix starts the name of an essential's flow, as in Essential.DHCP.
const essentialPrefix = "Essential."

// IsEssential reports whether a name among an entry's or a decision's flows stands for
// one of a tier's essentials. No flow of a policy can have such a name.
func IsEssential(flow string) bool { return strings.HasPrefix(flow, essentialPrefix) }

// Essential reports whether the entry is there for a tier's essentials. Such an entry
// serves no flow of the policy.
func (e Entry) Essential() bool { return slices.ContainsFunc(e.Flows, IsEssential) }

// An essential is a service of the cloud, and where every host finds it.
type essential struct {
	services byFamily[string]
	fixed    traffic.Addresses
}

var (
	allEssentials = []v1alpha1.Essential{v1alpha1.EssentialDHCP, v1alpha1.EssentialMetadata, v1alpha1.EssentialDNS}

	essentials = map[v1alpha1.Essential]essential{
		v1alpha1.EssentialDHCP:     {byFamily[string]{"dhcp", "dhcpv6"}, traffic.Broadcast.Union(traffic.AddressesOf(netip.MustParsePrefix("ff02::1:2/128")))},
		v1alpha1.EssentialMetadata: {byFamily[string]{"http", "http"}, traffic.Metadata},
		v1alpha1.EssentialDNS:      {services: byFamily[string]{"dns", "dns"}},
	}
)

func (e essential) spans(f rule.Family) []traffic.ServiceRange {
	spans := spansOf(builtinServices()[*e.services.in(f)])
	return *spans.in(f)
}

// resolveEssentials gives each tier its own, or else the default. Management policies have no
// say, so that observing a policy shows what managing it would do.
func (c *compiler) resolveEssentials(spec *v1alpha1.PolicySpec, a *Attachment) {
	for _, given := range spec.Tiers {
		t := c.policy.tiers[string(given.Name)]
		for i, e := range given.Essentials {
			checkEnum(c, t.at.Child("essentials").Index(i), cmp.Or(e, `""`), allEssentials...)
		}
		byDefault := given.Essentials == nil && t.ports != nil && a.takesDefault()
		t.essentials = slices.DeleteFunc(slices.Clone(allEssentials), func(e v1alpha1.Essential) bool {
			return t.open || !byDefault && !slices.Contains(given.Essentials, e)
		})
	}
}

func (t *tier) has(e v1alpha1.Essential) bool { return slices.Contains(t.essentials, e) }

// follows reports whether a tier has rules for addresses that only its subnets tell.
func (c *compiler) follows(t *tier) bool {
	return t.has(v1alpha1.EssentialDNS) || t.has(v1alpha1.EssentialDHCP) && c.families.has(rule.IPv4)
}

// allowEssential lets a tier reach an essential at some addresses, in the policy's families.
func (c *compiler) allowEssential(t *tier, e v1alpha1.Essential, at traffic.Addresses) {
	f := &flow{at: t.at.Child("essentials"), name: essentialPrefix + string(e), priority: math.MaxInt, implied: true, essential: e}
	for _, family := range c.families {
		out := t.side(rule.Egress, family)
		granted := c.imply(out, clause{flow: f, spans: essentials[e].spans(family), peers: new(newPeers(family, at.In(family), nil))})
		// Neutron lets DHCP's replies in by itself.
		if t.answers && e != v1alpha1.EssentialDHCP {
			for _, reply := range out.replies(granted, t.ephemeralPorts) {
				c.imply(t.side(rule.Ingress, family), reply)
			}
		}
	}
}

// followSubnets lets each tier reach the DHCP servers and the resolvers of its subnets.
func (c *compiler) followSubnets(subnets []neutron.SubnetObservation) {
	subnets = slices.SortedFunc(slices.Values(subnets), func(a, b neutron.SubnetObservation) int { return cmp.Compare(a.ID, b.ID) })
	warned := map[string]bool{}
	for _, t := range c.tiers {
		var servers, resolvers []traffic.Addresses
		for _, s := range subnets {
			if !c.follows(t) || !slices.Contains(s.Tiers, t.group.Tier) || !c.inFamilies(s) {
				continue
			}
			servers, resolvers = append(servers, hostsAt(s.DHCPServers).In(rule.IPv4)), append(resolvers, resolversOf(s))
			warned[s.ID] = warned[s.ID] || c.adviseOnSubnet(t, s)
		}
		if servers == nil {
			continue
		}
		if t.has(v1alpha1.EssentialDHCP) {
			c.allowEssential(t, v1alpha1.EssentialDHCP, traffic.UnionOf(servers...))
		}
		if t.has(v1alpha1.EssentialDNS) {
			c.allowEssential(t, v1alpha1.EssentialDNS, traffic.UnionOf(resolvers...))
		}
		c.writeImplied(t)
	}
}

// inFamilies reports whether a subnet may be of one of the policy's families.
func (c *compiler) inFamilies(s neutron.SubnetObservation) bool {
	p, err := netip.ParsePrefix(s.CIDR)
	return err != nil || c.families.has(rule.FamilyOf(p))
}

func resolversOf(s neutron.SubnetObservation) traffic.Addresses {
	if len(s.Resolvers) == 0 {
		return hostsAt(s.DHCPAgents)
	}
	return hostsAt(s.Resolvers)
}

// hostsAt passes over what is no host's address, such as the 0.0.0.0 that turns a subnet's DNS off.
func hostsAt(texts []string) traffic.Addresses {
	var prefixes []netip.Prefix
	for _, text := range texts {
		if a, err := netip.ParseAddr(text); err == nil && !a.IsUnspecified() {
			prefixes = append(prefixes, netip.PrefixFrom(a.Unmap(), a.Unmap().BitLen()))
		}
	}
	return traffic.AddressesOf(prefixes...)
}

// adviseOnSubnet reports whether it had a warning to give.
func (c *compiler) adviseOnSubnet(t *tier, s neutron.SubnetObservation) bool {
	const wayOut = "set its dns_nameservers, or write a flow to your resolver and leave DNS out of essentials"
	switch at := t.at.Child("essentials"); {
	case s.CIDR == "":
		c.warnf(at, "subnet %s cannot be read, so tier %q may have no way to its resolvers or to renew a lease: share its network with the project, or write flows to them and set essentials: [Metadata]", s.ID, t.group.Tier)
	case !t.has(v1alpha1.EssentialDNS) || !hostsAt(s.Resolvers).IsEmpty():
		return false
	case resolversOf(s).IsEmpty():
		c.warnf(at, "subnet %s (%s) names no resolver, so tier %q gets no rule for DNS there: %s", s.ID, s.CIDR, t.group.Tier, wayOut)
	default:
		c.warnf(at, "subnet %s (%s) names no resolver, so tier %q may ask only its DHCP agents for DNS: %s", s.ID, s.CIDR, t.group.Tier, wayOut)
	}
	return true
}
