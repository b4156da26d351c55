package enforce

import (
	"net/netip"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/reach"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// unfiltered yields a violation for each selected port that groups have no hold on.
func (c *checker) unfiltered(yield func(v1alpha1.Violation) bool) {
	for _, cl := range c.classes {
		for _, m := range cl.ports {
			if m.selected && !cl.Filtered && !yield(violation(v1alpha1.ViolationUnfiltered, m.Port, "%s is selected, but %s: %s",
				c.portName(m), m.Unfiltered(), filterIt(m))) {
				return
			}
		}
	}
}

// undecided yields a violation for each port that may be selected, for all that Nova tells.
func (c *checker) undecided(yield func(v1alpha1.Violation) bool) {
	for _, p := range c.world.Ports {
		if c.Attachment.Undecided(c.world.Cloud, p) && !yield(violation(v1alpha1.ViolationServerUnknown, p,
			"Nova does not tell of the server of %s, which the policy may select: ask the cloud's operator whether its cell is down", p)) {
			return
		}
	}
}

// closed reports whether a class is to pass no more than its tiers allow.
func (c *checker) closed(cl *class) bool {
	return cl.ports[0].selected && cl.Filtered && c.Attachment.Closes()
}

// accepts reports whether a group may share the policy's ports, whatever it allows.
func (c *checker) accepts(id string) bool {
	own := slices.ContainsFunc(c.tiers, func(t tier) bool { return t.wanted.ID == id })
	return !own && (c.Siblings.Has(id) || c.Attachment.Keeps(c.world, id))
}

// intended returns a class with its tiers' rules as written, and the groups that it may share.
func (c *checker) intended(cl *class) reach.Host {
	h := c.asWritten(cl)
	for _, g := range cl.Groups {
		if c.accepts(g.ID) {
			h.Groups = append(h.Groups, g)
		}
	}
	return h
}

// excess yields a violation for each rule through which selected ports pass more than is intended.
func (c *checker) excess(yield func(v1alpha1.Violation) bool) {
	blamed := sets.New[string]()
	for _, cl := range c.classes {
		if !c.closed(cl) {
			continue
		}
		for _, s := range sides {
			x, ok := c.findExcess(cl, s)
			if !ok {
				continue
			}
			v := c.blameEnd(v1alpha1.ViolationOpen, "a port passes more than its tiers allow", x, s.direction, c.intended(cl))
			if !blamed.Has(v.RuleID) && !yield(v) {
				return
			}
			blamed.Insert(v.RuleID)
		}
	}
}

func (c *checker) findExcess(cl *class, s side) (connection, bool) {
	intended := c.intended(cl)
	extra := c.opens(cl, s, c.outside).Subtract(c.allowed(intended, s, reach.Host{Addresses: everywhere}))
	// The outside comes first, as the worst to be open to.
	for i := len(c.populations) - 1; !extra.IsEmpty() && i >= 0; i-- {
		if x, ok := c.connect(cl, cl.Addresses, s, c.populations[i], extra); ok {
			return x, true
		}
	}
	tried := sets.New[rule.Remote]()
	for remote := range remotesOf(c.world.Cloud, cl.ports[0].Groups) {
		if c.sees(remote) || tried.Has(remote) {
			continue
		}
		tried.Insert(remote)
		far := unlocated(remote.String(), remote)
		if x, ok := c.connect(cl, cl.Addresses, s, far, c.opens(cl, s, far).Subtract(c.allowed(intended, s, far.Host))); ok {
			return x, true
		}
	}
	return connection{}, false
}

// unreadable yields a violation for each group that may open a port in ways that cannot be seen.
func (c *checker) unreadable(yield func(v1alpha1.Violation) bool) {
	denies := !c.Limits.IsEmpty() || slices.ContainsFunc(c.Tests, func(t v1alpha1.PolicyTest) bool { return t.Deny }) ||
		slices.ContainsFunc(c.Flows, func(f v1alpha1.PolicyFlow) bool { return f.Deny })
	seen := sets.New[string]()
	for _, cl := range c.classes {
		for _, g := range cl.Groups {
			if !denies && !c.closed(cl) || seen.Has(g.ID) || c.accepts(g.ID) {
				continue
			}
			seen.Insert(g.ID)
			if v, ok := c.checkReadable(cl.ports[0], g); ok && !yield(v) {
				return
			}
		}
	}
}

func (c *checker) checkReadable(m member, g *secgroup.Group) (v1alpha1.Violation, bool) {
	v := violation(v1alpha1.ViolationUnreadable, m.Port,
		"%s carries hidden group %s, which this login cannot read, and which may allow anything: have its owner share it with the project or take it off, or add its id to keepGroups",
		c.portName(m), g.ID)
	i := slices.IndexFunc(g.Rules, func(r secgroup.Rule) bool { return !r.Meaning.IsValid() })
	if i >= 0 {
		v = violation(v1alpha1.ViolationUnreadable, m.Port,
			"%s carries %s, whose rule %s cannot be understood, and may allow anything: delete the rule, take the group off, or add it to keepGroups",
			c.portName(m), groupName(g), g.Rules[i].ID)
		v.RuleID = g.Rules[i].ID
	}
	v.GroupID = g.ID
	return v, g.Hidden || i >= 0
}

// outsideSubnets yields a violation for each selected port that the rules for its tier's subnets miss.
func (c *checker) outsideSubnets(yield func(v1alpha1.Violation) bool) {
	for _, cl := range c.classes {
		for _, m := range cl.ports {
			for _, i := range m.tiers {
				t := c.tiers[i]
				strays := slices.DeleteFunc(m.Fixed(), func(p netip.Prefix) bool {
					return t.subnets.In(rule.FamilyOf(p)).IsEmpty() || t.subnets.OverlapsPrefix(p)
				})
				if m.selected && len(strays) > 0 && !yield(violation(v1alpha1.ViolationOutsideSubnets, m.Port,
					"%s has address %s, which is outside the subnets of tier %s, so rules for those miss it: add its subnet to the tier, or leave the port out with attachTo.networks",
					m.Port, traffic.AddressesOf(strays...).First(), t.name)) {
					return
				}
			}
		}
	}
}
