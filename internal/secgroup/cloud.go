package secgroup

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

// A Cloud is what was read of one project. Its maps are by id, and hold what was asked for.
type Cloud struct {
	ProjectID string
	// Ports are in order of id.
	Ports []Port
	// Groups has those of other projects too. One that the login cannot read is left out, or Hidden.
	Groups map[string]*Group
	// AddressGroups and Subnets leave out those that the login cannot read.
	AddressGroups map[string][]netip.Prefix
	Subnets       map[string]Subnet
	// Shared has the ids of the groups that may be on ports of other projects. Only an inventory has them.
	Shared sets.Set[string]
	// NetworkNames has the name of each network.
	NetworkNames map[string]string
	// AddressGroupsEnforced is false if a rule with an address group may let everyone through.
	AddressGroupsEnforced bool
}

// GroupsOf returns the groups that a port carries, in order of id.
func (c *Cloud) GroupsOf(p Port) []*Group {
	var groups []*Group
	for _, id := range sets.List(p.Groups) {
		groups = append(groups, cmp.Or(c.Groups[id], &Group{ID: id, Hidden: true}))
	}
	return groups
}

// NamedAddressGroups returns the ids of those that the groups' rules name.
func (c *Cloud) NamedAddressGroups() sets.Set[string] {
	ids := sets.New[string]()
	for _, g := range c.Groups {
		for _, r := range g.Rules {
			if id, ok := r.Meaning.Spec().Remote.AddressGroup(); ok {
				ids.Insert(id)
			}
		}
	}
	return ids
}

// Wanted are the ids of things to read beside a project's ports.
type Wanted struct{ Groups, AddressGroups, Subnets, Networks sets.Set[string] }

// Empty reports whether nothing is wanted.
func (w Wanted) Empty() bool {
	return len(w.Groups)+len(w.AddressGroups)+len(w.Subnets)+len(w.Networks) == 0
}

// A Class is the ports that have the same groups, and so pass the same traffic.
type Class struct {
	Groups []*Group
	// Unfiltered is set if none of those can be relied on.
	Unfiltered bool
	Ports      []Port
}

// Classes returns those of the ports that are up and not Neutron's own, in order of their first port.
func (c *Cloud) Classes() []*Class {
	var classes []*Class
	byKey := map[string]*Class{}
	for _, p := range c.Ports {
		if p.Reserved() || p.Down {
			continue
		}
		key, unfiltered := strings.Join(sets.List(p.Groups), " "), p.Unfiltered() != ""
		if unfiltered {
			key += " unfiltered"
		}
		if byKey[key] == nil {
			byKey[key] = &Class{Groups: c.GroupsOf(p), Unfiltered: unfiltered}
			classes = append(classes, byKey[key])
		}
		byKey[key].Ports = append(byKey[key].Ports, p)
	}
	return classes
}

// Name lists its groups, as in "base + web".
func (cl *Class) Name() string {
	var names []string
	for _, g := range cl.Groups {
		names = append(names, cmp.Or(g.Name, g.ID))
	}
	slices.Sort(names)
	if cl.Unfiltered {
		return "unfiltered"
	}
	return cmp.Or(strings.Join(names, " + "), "no group")
}

// Fixed returns the fixed addresses of its ports.
func (cl *Class) Fixed() (all []netip.Prefix) {
	for _, p := range cl.Ports {
		all = append(all, p.Fixed()...)
	}
	return all
}
