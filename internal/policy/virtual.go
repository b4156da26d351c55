package policy

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// vrrpRouters is where keepalived sends its advertisements.
var vrrpRouters = traffic.AddressesOf(netip.MustParsePrefix("224.0.0.18/32"), netip.MustParsePrefix("ff02::12/128"))

// resolveVirtualIPs needs the tier's subnets.
func (c *compiler) resolveVirtualIPs(t *tier, given []v1alpha1.CIDR) {
	list := t.at.Child("virtualIPs")
	if checkCount(c, list, given, MaxItems); len(given) > MaxItems {
		return
	}
	t.virtual = c.resolvePrefixes(list, given)
	for i, text := range given {
		p, err := parsePrefix(string(text))
		if err != nil {
			continue
		}
		switch f, a := rule.FamilyOf(p), traffic.AddressesOf(p); {
		case p.Addr().IsMulticast() || p.Addr().IsUnspecified() || !a.Within(traffic.Assignable):
			c.errorf(list.Index(i), "%s has addresses that no host can have: list only those that move between the hosts of tier %q", p, t.group.Tier)
		case t.peer.hasSubnets(f) && !a.Within(t.subnets):
			c.errorf(list.Index(i), "%s is outside the subnets of tier %q, which hold all its addresses: correct it, or add it to subnets", p, t.group.Tier)
		case !c.families.has(f):
			c.warnf(list.Index(i), "%s is %s, which the policy's ipFamilies leave out, so only a flow with its own ipFamilies allows it: add the family", p, f)
		}
	}
}

// allowAdvertisements lets VRRP's multicast out of a tier that a flow allows vrrp within.
func (c *compiler) allowAdvertisements(t *tier) {
	vrrp, _ := parseLiteral("vrrp")
	for _, service := range vrrp {
		s := t.side(rule.Egress, service.family)
		var f *flow
		for _, g := range s.grants {
			if each := g.flows[0]; !g.reply && g.span.Contains(service.span) && t.isRemoteOf(g) && (f == nil || !outlasts(f.expires, each.expires)) &&
				each.ingress && slices.Contains(each.to.tiers, t) && slices.Contains(each.services, service) {
				f = each
			}
		}
		if f == nil {
			continue
		}
		multicast := &flow{at: f.at, name: f.name, priority: f.priority, expires: f.expires, implied: true}
		before := len(s.implied)
		c.imply(s, clause{flow: multicast, spans: []traffic.ServiceRange{service.span}, peers: new(newPeers(s.family, vrrpRouters.In(s.family), nil))})
		f.used = f.used || len(s.implied) > before
	}
}

// isRemoteOf reports whether a grant is for hosts of the tier.
func (t *tier) isRemoteOf(g grant) bool {
	return g.peer == t.peer || g.peer == nil && t.bySubnets && t.subnets.Overlaps(traffic.AddressesOf(g.prefix))
}

// avoidVirtualIPs keeps a host off the virtual IPs of tiers that it is not in, unless the
// question puts it there.
func (m *Model) avoidVirtualIPs(h *host) {
	var taken, own []traffic.Addresses
	for _, t := range m.tiers {
		switch {
		case t.virtual.IsEmpty():
		case slices.Contains(h.tiers, t):
			own = append(own, t.virtual)
		default:
			taken = append(taken, t.virtual)
		}
	}
	if taken == nil || strings.Contains(h.text, "@") {
		return
	}
	for _, f := range bothFamilies() {
		others := traffic.UnionOf(taken...).Subtract(traffic.UnionOf(own...)).In(f)
		if !h.Addresses.In(f).Within(others) {
			h.Addresses = h.Addresses.Subtract(others)
		}
	}
}
