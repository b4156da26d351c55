// Package attach decides which security groups each port is to carry. It does no I/O.
//
// An attachment plans only its own writes, but it sees what the others want and
// have recorded, and never undoes any of that. So they cannot fight.
package attach

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

// IDs is a set of Neutron ids. Nil is empty.
type IDs = sets.Set[string]

// A Port is a port as read from Neutron.
type Port struct {
	ID, Name              string
	DeviceID, DeviceOwner string
	Tags                  []string
	Groups                IDs
	// Unsecured is set if port security is off, so that it takes no groups.
	Unsecured bool
}

func (p Port) String() string {
	if p.Name == "" {
		return "port " + p.ID
	}
	return fmt.Sprintf("port %s %q", p.ID, p.Name)
}

// reserved reports whether the port is Neutron's own: a router's, or DHCP's.
func (p Port) reserved() bool { return strings.HasPrefix(p.DeviceOwner, "network:") }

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
	Name               string
	Groups             []Group
	PortIDs, ServerIDs IDs
	// Tags selects the ports that have all of them. With none, it selects nothing.
	Tags []string
}

func (t Target) selects(p Port) bool {
	lacks := func(tag string) bool { return !slices.Contains(p.Tags, tag) }
	return !p.reserved() && (t.PortIDs.Has(p.ID) || t.ServerIDs.Has(p.DeviceID) || len(t.Tags) > 0 && !slices.ContainsFunc(t.Tags, lacks))
}

// An Attachment is what one object wants and remembers. One that is detaching has no targets.
type Attachment struct {
	Name      string
	Exclusive bool
	Targets   []Target
	Holdings  map[string]Holding
	// Passive is set for one that cannot be expected to act. What it wants is
	// still kept, but nothing is left for it to finish.
	Passive bool
}

// Holds reports whether the attachment has a record of a port.
func (a Attachment) Holds(p Port) bool { return !a.Holdings[p.ID].empty() }

// Concerns reports whether the attachment selects a port, or has a record of it.
func (a Attachment) Concerns(p Port) bool {
	return a.Holds(p) || slices.ContainsFunc(a.Targets, func(t Target) bool { return t.selects(p) })
}

// A Fact is what Neutron says of a group.
type Fact struct {
	Name            string
	Gone, Stateless bool
}

// A World is all that an attachment plans from.
type World struct {
	// Ports has those that the attachment concerns. One that is left out is gone.
	Ports []Port
	Peers []Attachment
	// Doubt is set while a peer may be missing. What was spared for one stays spared.
	Doubt bool
	// Facts needs only the groups that Plan.Questions returns.
	Facts map[string]Fact
	// Dying has the groups that wait to be deleted.
	Dying IDs
}

// A wish is what one attachment wants of one port.
type wish struct {
	selected bool
	// guards is whether it keeps other groups off the port.
	guards bool
	named  IDs
	// ready has the named groups that may go on, in the order of the spec.
	ready []string
	// waiting is set while a group is not ready, and unfinished also while one is not on.
	waiting, unfinished bool
}

func (a Attachment) wish(p Port) wish {
	w := wish{named: IDs{}}
	for _, t := range a.Targets {
		if !t.selects(p) {
			continue
		}
		w.selected = true
		for _, g := range t.Groups {
			if g.ID != "" {
				w.named.Insert(g.ID)
			}
			if w.waiting = w.waiting || !g.Ready; g.Ready && !slices.Contains(w.ready, g.ID) {
				w.ready = append(w.ready, g.ID)
			}
		}
	}
	w.guards, w.unfinished = a.Exclusive && w.selected, w.waiting || !p.Groups.IsSuperset(w.named)
	return w
}

// A peer is another attachment's stake in a port.
type peer struct {
	Holding

	name           string
	active, guards bool
	// keeps is what it wants, and until it has all that, what it had before.
	keeps IDs
}

type peers []peer

func peersOn(all []Attachment, p Port) peers {
	var out peers
	for _, a := range all {
		w, h := a.wish(p), a.Holdings[p.ID]
		if !w.selected && h.empty() {
			continue
		}
		keeps := w.named
		if w.unfinished {
			keeps = keeps.Union(h.Added).Union(h.Found)
		}
		out = append(out, peer{Holding: h, name: a.Name, active: !a.Passive, guards: w.guards && !a.Passive, keeps: keeps})
	}
	return out
}

// who returns the name of the first peer that matches, or "".
func (ps peers) who(match func(peer) bool) string {
	if i := slices.IndexFunc(ps, match); i >= 0 {
		return ps[i].name
	}
	return ""
}

func (ps peers) keeper(g string) string { return ps.who(func(p peer) bool { return p.keeps.Has(g) }) }
func (ps peers) adder(g string) string  { return ps.who(func(p peer) bool { return p.Added.Has(g) }) }
func (ps peers) guard() string          { return ps.who(func(p peer) bool { return p.guards }) }

func where(ids IDs, keep func(string) bool) IDs {
	out := IDs{}
	for id := range ids {
		if keep(id) {
			out.Insert(id)
		}
	}
	return out
}
