// Package enforce judges whether a policy holds on real ports, with all the groups that
// each carries. The provider and netpol share it. It does no I/O.
//
// Backends differ, so a Deny must hold on the most lenient, and an Allow on the strictest.
package enforce

import (
	"iter"
	"net/netip"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/guardrail"
	"github.com/provider-neutron/provider-neutron/internal/plan/portplan"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// A Policy is a PortPolicy, and what its references stand for.
type Policy struct {
	v1alpha1.PortPolicy

	// Attachment selects the ports.
	Attachment portplan.Attachment
	// Groups has, by name, the SecurityGroups that the policy and its rules name. One with no id is left out.
	Groups map[string]Group
	// Siblings are the groups of the namespace's other policies, which may share the ports.
	Siblings portplan.IDs
	// Self has the policy's namespace and name, and Referents the tiers of others that are exported to it.
	Self      v1alpha1.TierReference
	Referents map[v1alpha1.TierReference]Group
	// Limits are those of the guardrails that bind it.
	Limits guardrail.Limits
	// Now is the time by which rules and tests have expired.
	Now time.Time
}

// A Group is a SecurityGroup object.
type Group struct {
	ID    string
	Rules []v1alpha1.NamedRule
	// RuleIDs has the Neutron rules of each entry of Rules. If it is nil, markers stand in for it.
	RuleIDs  map[string][]string
	ExportTo v1alpha1.ExportTo
}

// A member is a port that carries a tier's group, or is selected for one.
type member struct {
	secgroup.Port

	// tiers are indexes, in order.
	tiers    []int
	selected bool
}

func (p Policy) members(c *secgroup.Cloud) []member {
	byID, byRef := map[string]int{}, map[string]int{}
	for i, t := range p.Tiers {
		byRef[t.GroupRef.Name] = i
		if g, ok := p.Groups[t.GroupRef.Name]; ok {
			byID[g.ID] = i
		}
	}
	named := p.Attachment.Named(c)
	var members []member
	for _, port := range c.Ports {
		names, selected := named[port.ID]
		m := member{Port: port, selected: selected}
		m.tiers = slices.Concat(lookUp(byID, port.Groups), lookUp(byID, names.IDs), lookUp(byRef, names.Refs))
		slices.Sort(m.tiers)
		if m.tiers = slices.Compact(m.tiers); selected || len(m.tiers) > 0 {
			members = append(members, m)
		}
	}
	return members
}

func lookUp(tiers map[string]int, keys portplan.IDs) []int {
	var found []int
	for key := range keys {
		if i, ok := tiers[key]; ok {
			found = append(found, i)
		}
	}
	return found
}

// Wants adds to w what Violations and Subnets need to know, as far as the cloud tells yet.
func (p Policy) Wants(c *secgroup.Cloud, w *secgroup.Wanted) {
	carried, subnets := sets.New[string](), sets.New[string]()
	for _, m := range p.members(c) {
		carried.Insert(m.Groups.UnsortedList()...)
		if slices.ContainsFunc(m.tiers, func(i int) bool { return p.Tiers[i].FollowsSubnets }) {
			for _, ip := range m.FixedIPs {
				subnets.Insert(ip.SubnetID)
			}
		}
	}
	groups, addressGroups := carried.Clone(), sets.New[string]()
	for _, n := range p.Networks {
		addressGroups.Insert(n.AddressGroupID)
	}
	for remote := range remotesOf(c, carried) {
		if id, ok := remote.Group(); ok {
			groups.Insert(id)
		} else if id, ok := remote.AddressGroup(); ok {
			addressGroups.Insert(id)
		}
	}
	w.Groups, w.Subnets = w.Groups.Union(groups), w.Subnets.Union(subnets)
	w.AddressGroups = w.AddressGroups.Union(addressGroups.Delete(""))
}

// remotesOf yields the remote of each rule of some groups.
func remotesOf(c *secgroup.Cloud, groups sets.Set[string]) iter.Seq[rule.Remote] {
	return func(yield func(rule.Remote) bool) {
		for _, id := range sets.List(groups) {
			for i := 0; c.Groups[id] != nil && i < len(c.Groups[id].Rules); i++ {
				if !yield(c.Groups[id].Rules[i].Meaning.Spec().Remote) {
					return
				}
			}
		}
	}
}

// Violations yields the ways in which the policy does not hold, in a fixed order. A test, a
// flow or a foreign rule gets one, however many ports it fails on.
func (p Policy) Violations(w portplan.World) iter.Seq[v1alpha1.Violation] {
	return func(yield func(v1alpha1.Violation) bool) {
		c := newChecker(p, w)
		for _, check := range []iter.Seq[v1alpha1.Violation]{c.unfiltered, c.undecided, c.tests, c.denies, c.excess, c.breaches, c.unreadable, c.outsideSubnets} {
			for v := range check {
				if !yield(v) {
					return
				}
			}
		}
	}
}

// addressesOf skips what is no prefix. The compiler writes none such.
func addressesOf(texts ...string) traffic.Addresses {
	var prefixes []netip.Prefix
	for _, text := range texts {
		if p, err := rule.ParsePrefix(text); err == nil {
			prefixes = append(prefixes, p)
		}
	}
	return traffic.AddressesOf(prefixes...)
}
