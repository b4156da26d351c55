// Package portplan decides which security groups each port is to carry. It does no I/O.
//
// An attachment plans only its own writes, but it sees what the others want and
// have recorded, and never undoes any of that. So they cannot fight.
package portplan

import (
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
)

// IDs is a set of Neutron ids. Nil is empty.
type IDs = sets.Set[string]

// A Group is one that a target names.
type Group struct {
	// Ref is the name of its object, or empty if it is named by id.
	Ref string
	// ID is empty if the object has never been seen with one.
	ID string
	// Ready is whether it may go on a port.
	Ready bool
}

// A Target is some groups, and the ports that are to carry them.
type Target struct {
	Name   string
	Groups []Group
	Selector
	// ReadySubnets, unless nil, are those for which the groups have essentials. A port on any other waits.
	ReadySubnets IDs
	// Leaving is set if no more subnets will be ready.
	Leaving bool
}

// passesOver reports whether the groups can never go on a port that the target selects.
func (t Target) passesOver(p secgroup.Port) bool {
	return t.Leaving && t.unready(p) != "" && !slices.ContainsFunc(t.Groups, func(g Group) bool { return p.Groups.Has(g.ID) })
}

// unready returns a subnet of the port for which the groups have no essentials, or "".
func (t Target) unready(p secgroup.Port) string {
	for _, ip := range p.FixedIPs {
		if t.ReadySubnets != nil && !t.ReadySubnets.Has(ip.SubnetID) {
			return ip.SubnetID
		}
	}
	return ""
}

// An Attachment is what one object wants and remembers. One that is detaching has no targets.
type Attachment struct {
	// Name has the namespace too.
	Name, Namespace string
	Created         time.Time
	// Mode is Additive if it is empty.
	Mode    v1alpha1.AttachmentMode
	Keep    []v1alpha1.GroupSelector
	Targets []Target

	PortRecords map[string]PortRecord
	Selection   Selection
	// Passive is set for one that cannot be expected to act. What it wants is
	// still kept, but nothing is left for it to finish.
	Passive bool
	// Unverified is set for one whose login is failing, so that its record may be forged.
	Unverified bool
}

// FromSpec returns what a spec wants. resolve gives the group of a SecurityGroup's name.
func FromSpec(spec v1alpha1.PortAttachmentParameters, resolve func(name string) Group) Attachment {
	a := Attachment{Mode: spec.Mode, Keep: spec.KeepGroups}
	tiers := map[string]v1alpha1.PolicyTier{}
	for i := 0; spec.Policy != nil && i < len(spec.Policy.Tiers); i++ {
		tiers[spec.Policy.Tiers[i].GroupRef.Name] = spec.Policy.Tiers[i]
	}
	for _, t := range spec.Targets {
		target := Target{Name: t.Name, Selector: selectorOf(t.PortSelector)}
		for _, ref := range t.GroupRefs {
			target.Groups = append(target.Groups, resolve(ref.Name))
			if tier := tiers[ref.Name]; tier.FollowsSubnets && a.Closes() {
				target.ReadySubnets, target.Leaving = sets.New(tier.ReadySubnetIDs...), tier.Leaving
			}
		}
		for _, id := range sets.List(lowerIDs(t.GroupIDs)) {
			target.Groups = append(target.Groups, Group{ID: id, Ready: true})
		}
		a.Targets = append(a.Targets, target)
	}
	return a
}

// Holds reports whether the attachment has a record of a port.
func (a Attachment) Holds(p secgroup.Port) bool { return !a.PortRecords[p.ID].empty() }

// Concerns reports whether the attachment may select a port, on whatever network, or has a record of it.
func (a Attachment) Concerns(p secgroup.Port) bool {
	return a.Holds(p) || slices.ContainsFunc(a.Targets, func(t Target) bool { return t.names(p) || t.mayName(p) })
}

// NeedsNova reports whether any target does.
func (a Attachment) NeedsNova() bool { return slices.ContainsFunc(a.Targets, Target.NeedsNova) }

// Undecided reports whether the attachment leaves a port as it is, until Nova tells of its server.
func (a Attachment) Undecided(c *secgroup.Cloud, p secgroup.Port) bool {
	return slices.ContainsFunc(a.Targets, func(t Target) bool { return t.maySelect(c, p) })
}

// Names are some groups, by id and by the names of their objects.
type Names struct{ IDs, Refs IDs }

// Named returns the groups that are named for each port that is selected, or held back from release.
func (a Attachment) Named(c *secgroup.Cloud) map[string]Names {
	_, suspects := a.selection(c)
	held, named := a.heldPorts(c, suspects), map[string]Names{}
	for _, p := range c.Ports {
		switch w := a.desire(c, p); {
		case held[p.ID] != nil || a.Holds(p) && a.Undecided(c, p):
			named[p.ID] = Names{w.named.Union(a.PortRecords[p.ID].wanted()), w.refs}
		case w.selected:
			named[p.ID] = Names{w.named, w.refs}
		}
	}
	return named
}

// Wants adds to w what a plan needs to know of the cloud's ports.
func (a Attachment) Wants(c *secgroup.Cloud, w *secgroup.Wanted) {
	groups, networks := IDs{}, IDs{}
	byNetwork := slices.ContainsFunc(a.Targets, func(t Target) bool { return len(t.Networks) > 0 })
	for _, p := range c.Ports {
		if !a.Concerns(p) {
			continue
		}
		if byNetwork {
			networks.Insert(p.NetworkID)
		}
		if desire := a.desire(c, p); desire.selected || a.Holds(p) {
			groups.Insert(slices.Concat(p.Groups.UnsortedList(), desire.named.UnsortedList(), a.PortRecords[p.ID].Removed.UnsortedList())...)
		}
	}
	w.Groups, w.Networks = w.Groups.Union(groups), w.Networks.Union(networks)
}

// A World is all that an attachment plans from.
type World struct {
	// Cloud has all that Wants asks for, of the peers too. A port that it leaves out is gone.
	*secgroup.Cloud
	Peers []Attachment
	// PeersMissing is set while a peer may be missing. What was spared for one stays spared.
	PeersMissing bool
	// Dying has the groups that wait to be deleted.
	Dying IDs
	// Owners has the namespace whose SecurityGroup manages a group. Only keepGroups needs it.
	Owners map[string]string
	// Refused has, by port id, why a write failed.
	Refused map[string]error
}

// missing reports whether Neutron says that a group does not exist. If a port has it all
// the same, it is hidden.
func (w World) missing(g string) bool { return w.Groups[g] != nil && w.Groups[g].Hidden }

// IsDefault reports whether a group is the project's default one.
func (w World) IsDefault(id string) bool {
	g := w.Groups[id]
	return g != nil && g.Name == secgroup.DefaultName && g.ProjectID == w.ProjectID
}

// Closes reports whether the attachment takes other groups off its ports, and keeps other namespaces off them.
func (a Attachment) Closes() bool {
	return a.Mode == v1alpha1.ReplaceDefault || a.Mode == v1alpha1.Exclusive
}

// takes reports whether the attachment keeps a group off the ports that it selects.
func (a Attachment) takes(w World, g string) bool {
	return (a.Mode == v1alpha1.Exclusive || a.Mode == v1alpha1.ReplaceDefault && w.IsDefault(g)) && !a.Keeps(w, g)
}

// Keeps reports whether keepGroups has a group.
func (a Attachment) Keeps(w World, id string) bool {
	g := w.Groups[id]
	return slices.ContainsFunc(a.Keep, func(s v1alpha1.GroupSelector) bool {
		switch {
		case s.ID != "":
			return strings.EqualFold(string(s.ID), id)
		case s.Namespace != "":
			return s.Namespace == w.Owners[id]
		case g == nil || g.Hidden:
			return false
		case s.Tag != "":
			return slices.Contains(g.Tags, string(s.Tag))
		}
		return secgroup.MatchName(s.Name, g.Name)
	})
}

func where(ids IDs, keep func(string) bool) IDs {
	out := IDs{}
	for id := range ids {
		if keep(id) {
			out.Insert(id)
		}
	}
	return out
}

func some(ids IDs, match func(string) bool) bool {
	for id := range ids {
		if match(id) {
			return true
		}
	}
	return false
}
