package enforce

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/reach"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// ends returns the end whose rules of a direction decide, and then the other.
func (x connection) ends(d rule.Direction) (near, far end) {
	if d == rule.Ingress {
		return x.to, x.from
	}
	return x.from, x.to
}

// blame explains a connection that should not pass, at an end that was not meant to let it.
func (c *checker) blame(reason v1alpha1.ViolationReason, headline string, x connection) v1alpha1.Violation {
	// Both ends may let it through as written. Then the addresses are at fault.
	culprit := rule.Ingress
	if x.to.class == nil {
		culprit = rule.Egress
	}
	for _, d := range []rule.Direction{rule.Egress, rule.Ingress} {
		if near, far := x.ends(d); near.class != nil {
			if _, meant := c.widest.Admits(c.asWritten(near.class), d, far.population.Host, x.packet()); !meant {
				culprit = d
			}
		}
	}
	near, _ := x.ends(culprit)
	return c.blameEnd(reason, headline, x, culprit, c.asWritten(near.class))
}

// blameEnd names the rule that lets a connection through at one end, and the way out.
func (c *checker) blameEnd(reason v1alpha1.ViolationReason, headline string, x connection, d rule.Direction, intended reach.Host) v1alpha1.Violation {
	near, far := x.ends(d)
	passes := fmt.Sprintf("%s: %s passes", headline, c.connectionName(x))
	if !near.class.Filtered {
		return violation(reason, near.port.Port, "%s, since on %s %s: %s", passes, near.port.Port, near.port.Unfiltered(), filterIt(near.port))
	}
	m, _ := c.widest.Admits(near.class.Host, d, far.population.Host, x.packet())
	wayOut := c.groupWayOut(reason, near.port, m.Group)
	if _, meant := c.widest.Admits(intended, d, far.population.Host, x.packet()); meant {
		wayOut = c.addressWayOut(x, far, m.Rule.Meaning)
	}
	v := violation(reason, near.port.Port, "%s, through rule %s (%s) of %s on port %s: %s",
		passes, m.Rule.ID, c.ruleName(m.Rule.Meaning), groupName(m.Group), near.port.ID, wayOut)
	v.GroupID, v.RuleID = m.Group.ID, m.Rule.ID
	return v
}

func (c *checker) groupWayOut(reason v1alpha1.ViolationReason, m member, g *secgroup.Group) string {
	switch isDefault := c.world.IsDefault(g.ID); {
	case slices.ContainsFunc(c.tiers, func(t tier) bool { return t.wanted.ID == g.ID }):
		return "the policy has no such rule, so delete it"
	case isDefault && !m.selected:
		return "select the port with the tier's attachTo, which takes that group off, or take it off yourself"
	case isDefault && !c.Attachment.Closes():
		return "set attachmentMode: ReplaceDefault, which takes that group off"
	case reason != v1alpha1.ViolationOpen || isDefault:
		return "take the group off the port, or delete the rule"
	case c.Attachment.Mode == v1alpha1.Exclusive:
		return "take the group off the port, or add it to keepGroups"
	}
	return "take the group off the port, add it to keepGroups, or set attachmentMode: Exclusive"
}

// addressWayOut is for a connection that the tiers' own rules pass, which the compiler did not foresee.
func (c *checker) addressWayOut(x connection, far end, r rule.Rule) string {
	suspects := []secgroup.Port{x.from.port.Port, x.to.port.Port}
	addresses := []netip.Addr{x.from.address, x.to.address}
	if id, ok := r.Spec().Remote.Group(); ok && !c.narrow.Members[rule.FromGroup(id)].Contains(far.address) {
		for _, p := range c.world.Ports {
			if p.Groups.Has(id) {
				suspects, addresses = append(suspects, p), append(addresses, far.address)
			}
		}
	}
	for i, p := range suspects {
		for _, pair := range p.Pairs {
			if pair.Contains(addresses[i]) && !traffic.AddressesOf(p.Fixed()...).Contains(addresses[i]) {
				return fmt.Sprintf("%s has the allowed address pair %s, which takes in %s, so narrow or remove that", p, pair, addresses[i])
			}
		}
	}
	if len(x.from.port.tiers) > 1 || len(x.to.port.tiers) > 1 {
		return "a port passes what any of its tiers allows, by a flow or an essential, so deny it for each of them, or take the port out of a tier"
	}
	return "the policy's own rules pass it at these addresses, so narrow the flow that has them, or give the tiers their subnets"
}

// blocked explains a connection that should pass, and which near stops.
func (c *checker) blocked(headline string, s side, near, far end, service traffic.ServiceRange, what string) v1alpha1.Violation {
	x := connection{near, far, service}
	if s.direction == rule.Ingress {
		x.from, x.to = far, near
	}
	wayOut := "add a flow for that address"
	switch {
	case slices.ContainsFunc(near.port.tiers, func(i int) bool { return !near.port.Groups.Has(c.tiers[i].wanted.ID) }):
		wayOut = "the port lacks its tier's group, so see to the attachment"
	case c.narrowAdmits(near, s, far, x):
		wayOut = "the tier's group lacks a rule of the policy, so see to its SecurityGroup"
	case far.class != nil && !traffic.AddressesOf(far.port.Fixed()...).Contains(far.address):
		wayOut = fmt.Sprintf("%s is an address pair, which a rule for a group misses, so add it to its tier's virtualIPs", far.address)
	case far.class != nil:
		wayOut = "give that port its tier's group, and an address in its tier's subnets"
	}
	return violation(v1alpha1.ViolationTest, near.port.Port, "%s: %s is blocked, since no rule of port %s allows %s: %s",
		headline, c.connectionName(x), near.port.ID, what, wayOut)
}

func (c *checker) narrowAdmits(near end, s side, far end, x connection) bool {
	_, ok := c.narrow.Admits(c.asWritten(near.class), s.direction, far.population.Host, x.packet())
	return ok
}

func filterIt(m member) string {
	switch {
	case m.Unsecured:
		return "turn port security on, or leave the port out with attachTo.networks"
	case m.selected:
		return "leave the port out with attachTo.networks"
	}
	return "take the tier's group off it"
}

func (c *checker) connectionName(x connection) string {
	return fmt.Sprintf("%s from %s to %s", x.service, c.endName(x.from), c.endName(x.to))
}

func (c *checker) endName(e end) string {
	switch {
	case e.population.Unlocated:
		return "a host of " + e.population.name
	case e.class == nil:
		return e.address.String()
	}
	return fmt.Sprintf("%s at %s", c.portName(e.port), e.address)
}

func (c *checker) portName(m member) string {
	var names []string
	for _, i := range m.tiers {
		names = append(names, c.tiers[i].name)
	}
	if len(names) == 0 {
		return m.String()
	}
	return fmt.Sprintf("%s (tier %s)", m.Port, strings.Join(names, " and "))
}

func groupName(g *secgroup.Group) string { return fmt.Sprintf("group %s %q", g.ID, g.Name) }

// ruleName adds the name of a rule's remote group to its id, which ends its description.
func (c *checker) ruleName(r rule.Rule) string {
	if id, ok := r.Spec().Remote.Group(); ok && c.world.Groups[id] != nil && c.world.Groups[id].Name != "" {
		return fmt.Sprintf("%s %q", r, c.world.Groups[id].Name)
	}
	return r.String()
}
