package policy

import (
	"slices"
	"strings"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

func (c *compiler) adviseOnTier(t *tier) {
	for _, f := range c.families {
		if t.bySubnets && !t.peer.hasSubnets(f) {
			c.warnf(t.at.Child("subnets"), "tier %q is matched by its subnets and has none in %s, so no flow allows it as a peer there: add one", t.group.Tier, f)
		}
	}
	if t.mayWrite() && t.group.Import != nil && len(t.group.Entries) == 0 && t.group.UnmanagedRules == "" {
		c.warnf(t.at.Child("import"), "no flow gives tier %q a rule, so its group keeps those that it has: to empty it, set unmanagedRules: Delete", t.group.Tier)
	}
}

// A need is an essential without which a host cannot boot.
type need struct {
	v1alpha1.Essential
	// name is for messages.
	name string
	// families are those in which it may be met.
	families families
	// met are the ports of the tiers that reach it.
	met portSet
}

func (c *compiler) needs(a *Attachment) []need {
	needs := []need{
		{Essential: v1alpha1.EssentialMetadata, name: "metadata (http)", families: bothFamilies()},
		{Essential: v1alpha1.EssentialDNS, name: "a resolver (dns)", families: bothFamilies()},
	}
	// DHCPv6 is not asked for, since a host may get its IPv6 address without it.
	if c.families.has(rule.IPv4) {
		needs = slices.Insert(needs, 0, need{Essential: v1alpha1.EssentialDHCP, name: "DHCP (on OVN its hosts get no address)", families: families{rule.IPv4}})
	}
	for i := range needs {
		for _, target := range a.Targets {
			if c.reaches(c.policy.tiers[target.Tier], needs[i]) {
				needs[i].met.add(target.Ports)
			}
		}
	}
	return needs
}

// adviseOnEgress warns of the needs that a tier lacks, unless other tiers meet them on all its ports.
func (c *compiler) adviseOnEgress(t *tier, needs []need) {
	var missing []string
	wanted := slices.Clone(t.essentials)
	for _, n := range needs {
		if c.reaches(t, n) || t.ports != nil && n.met.holds(*t.ports) {
			continue
		}
		switch deny := c.denier(t, n); {
		case deny == nil:
			missing, wanted = append(missing, n.name), append(wanted, n.Essential)
		// A baseline is the platform's to answer for, and leaving the essential out says that it is meant.
		case !deny.baseline && t.has(n.Essential):
			c.warnf(t.at, "tier %q is Restricted and has no way to %s, since %s ranks before its essentials: narrow that flow, or leave %s out of essentials", t.group.Tier, n.name, deny, n.Essential)
		}
	}
	if len(missing) == 0 {
		return
	}
	var names []string
	for _, e := range allEssentials {
		if slices.Contains(wanted, e) {
			names = append(names, string(e))
		}
	}
	c.warnf(t.at, "tier %q is Restricted and has no way to %s: set essentials: [%s], unless another group on its ports allows it",
		t.group.Tier, strings.Join(missing, " or to "), strings.Join(names, ", "))
}

// where returns the addresses at which a need may be met.
func (n need) where(f rule.Family) traffic.Addresses {
	if n.Essential == v1alpha1.EssentialDNS {
		return traffic.Everywhere(f)
	}
	return essentials[n.Essential].fixed.In(f)
}

// reaches reports whether a tier may open a need's service, or may once its subnets are known.
func (c *compiler) reaches(t *tier, n need) bool {
	isDNS := n.Essential == v1alpha1.EssentialDNS
	if isDNS && t.has(n.Essential) && c.denier(t, n) == nil {
		return true
	}
	return slices.ContainsFunc(n.families, func(f rule.Family) bool {
		spans, where := essentials[n.Essential].spans(f), n.where(f)
		return slices.ContainsFunc(t.side(rule.Egress, f).grants, func(g grant) bool {
			// A resolver may be in a group or behind a name. The others are not.
			return !g.reply && slices.ContainsFunc(spans, g.span.Contains) &&
				(isDNS || g.peer == nil && where.Overlaps(traffic.AddressesOf(g.prefix)))
		})
	})
}

// denier returns a Deny that leaves a tier nothing of a need, if each family has one.
func (c *compiler) denier(t *tier, n need) *flow {
	var deny *flow
	for _, f := range c.families {
		if !n.families.has(f) {
			continue
		}
		clauses, spans := t.side(rule.Egress, f).clauses, essentials[n.Essential].spans(f)
		i := slices.IndexFunc(clauses, func(cl clause) bool {
			return cl.flow.deny && containsAll(cl.spans, spans) && n.where(f).Within(cl.addresses)
		})
		if i < 0 {
			return nil
		}
		deny = clauses[i].flow
	}
	return deny
}
