package portplan

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/provider-neutron/provider-neutron/internal/secgroup"
)

// A Step is what one attachment has to do to one port, in one write.
//
//	a group that is          and that           is
//	named, and ready         is off             added
//	not named                it added           removed, unless a peer keeps it
//	not named                it found, dying    removed, unless a peer keeps it
//	not named, the mode's    is no peer's       taken, unless keepGroups has it
//	taken                    nobody keeps off   given back
//
// Nothing is removed or taken until every named group can be on the port.
type Step struct {
	Port        secgroup.Port
	Add, Remove IDs
	// Refusal is why the write must not be sent, or why it failed.
	Refusal error
	// Blocked has the attachment's own groups that would go if the named ones could come.
	Blocked IDs
	// Foreign has the groups on the port that no attachment accounts for.
	Foreign IDs
	// Drift is set if the write undoes somebody's change.
	Drift bool
	// NextOwner is a peer that has yet to record what this attachment leaves to it.
	NextOwner string

	*stake
	peers stakes
	// hidden has the port's groups that the login cannot read.
	hidden IDs
	// delay says what a write, or the part of it that takes groups off, waits for.
	delay string
	// clashes maps a named group to one that it cannot share the port with.
	clashes map[string]string
	// now is true of the port as it is.
	now PortRecord
}

// Changes reports whether the port needs a write.
func (s Step) Changes() bool { return len(s.Add)+len(s.Remove) > 0 }

// Partial reports whether the write leaves groups for a later one to take off.
func (s Step) Partial() bool { return s.delay != "" }

// Groups returns what the port carries after the write.
func (s Step) Groups() IDs { return s.Port.Groups.Difference(s.Remove).Union(s.Add) }

func newStep(w World, parties []party, p secgroup.Port) Step {
	s := Step{Port: p, clashes: map[string]string{}, hidden: where(p.Groups, w.missing)}
	if s.stake, s.peers = stakesIn(w, parties, p); p.Reserved() || p.Unsecured {
		return s
	}
	if s.held {
		s.now = s.was
		return s
	}
	s.settle(w)
	s.choose(w)
	if s.Changes() {
		s.Refusal = w.Refused[p.ID]
	}
	// Neutron refuses a write that names such a group, and one that does not takes it off for good.
	if s.Changes() && len(s.hidden) > 0 {
		s.Refusal = fmt.Errorf("it carries group %s, which this login cannot read, so a write would lose that for good: have the group's owner share it with the project, or take it off",
			sets.List(s.hidden)[0])
	}
	held := s.was.wanted()
	s.Foreign = where(p.Groups, func(g string) bool {
		return !s.named.Has(g) && !s.now.Added.Has(g) && s.peers.keeper(g) == "" && s.peers.adder(g) == ""
	})
	s.Drift = len(s.Add.Intersection(held)) > 0 || len(held) > 0 && !held.Union(s.was.Retained).IsSuperset(s.Remove)
	s.NextOwner = s.nextOwner()
	return s
}

// ahead returns a record that is sound whether or not the write lands.
func (s Step) ahead(w World) PortRecord {
	h := s.now
	h.Added = s.now.Added.Union(s.Add.Difference(s.now.Removed))
	h.Removed = s.now.Removed.Union(s.Remove.Difference(s.now.Added).Difference(w.Dying))
	return h
}

// settle brings the record up to date with the port and the peers. What two
// attachments share, both record, so that the last of them can undo it.
func (s *Step) settle(w World) {
	on, named, was := s.Port.Groups, s.named, s.was
	s.now.Added = where(was.Added.Union(on), func(g string) bool {
		if !was.Added.Has(g) {
			return (named.Has(g) || was.Found.Has(g)) && s.peers.adder(g) != ""
		}
		handed := !s.unfinished && s.peers.who(func(p *stake) bool { return p.keeps.Has(g) && p.was.Added.Has(g) }) != ""
		return named.Has(g) || on.Has(g) && !handed
	})
	s.now.Found = where(on.Difference(s.now.Added), func(g string) bool {
		return named.Has(g) || was.Found.Has(g) && (s.unfinished || w.Dying.Has(g))
	})
	s.now.Removed = s.owed(w)
	s.now.Guest = s.guest || w.PeersMissing && was.Guest
	s.now.Retained = where(on.Difference(named), func(g string) bool {
		return s.barredBy == "" && s.takes(g) && (s.peers.keeper(g) != "" || s.peers.adder(g) != "" || w.PeersMissing && was.Retained.Has(g))
	})
}

// owed returns the taken groups that are still this attachment's to give back.
func (s *Step) owed(w World) IDs {
	on, taken := s.Port.Groups, s.was.Removed
	for _, p := range s.peers {
		if s.barredBy == "" {
			taken = taken.Union(where(p.was.Removed.Difference(on), s.takes))
		}
	}
	return where(taken, func(g string) bool {
		switch {
		case w.missing(g) || w.Dying.Has(g):
			return false
		case on.Has(g):
			return s.takes(g) && !s.named.Has(g) // The write that takes it is yet to land.
		}
		return s.takes(g) || s.peers.who(func(p *stake) bool { return p.excludes(g) && p.was.Removed.Has(g) }) == ""
	})
}

func (s *Step) owns(w World, g string) bool {
	return s.now.Added.Has(g) || s.now.Found.Has(g) && w.Dying.Has(g)
}

// choose sets what to add and to remove.
func (s *Step) choose(w World) {
	on, ours := s.Port.Groups, func(g string) bool { return s.owns(w, g) }
	s.Remove = where(on.Difference(s.named).Difference(s.hidden), func(g string) bool {
		return s.peers.keeper(g) == "" && (ours(g) || s.takes(g) && !s.now.Retained.Has(g))
	})
	missing := slices.DeleteFunc(slices.Clone(s.ready), on.Has)
	coming := slices.DeleteFunc(slices.Clone(missing), w.missing)
	s.Add, s.clashes = fit(w, on.Difference(s.Remove), coming)
	switch {
	case s.waiting || len(s.Add) < len(missing):
		s.Blocked, s.Remove = where(s.Remove, ours), nil
		s.Add, _ = fit(w, on, slices.DeleteFunc(coming, func(g string) bool { return !s.Add.Has(g) }))
	// A port that has all its groups already loses no essentials by a revocation.
	case s.subnet != "" && (len(s.Add) > 0 || some(s.Remove, func(g string) bool { return len(s.named) == 0 || !ours(g) })):
		s.Blocked, s.Add, s.Remove = where(s.Remove, ours), nil, nil
		s.delay = "its tier has rules for the DHCP servers and resolvers of subnet " + s.subnet
	}
	if s.barredBy == "" {
		free := where(s.now.Removed.Difference(s.named), func(g string) bool { return !s.takes(g) && s.peers.guard(g) == "" })
		back, _ := fit(w, s.Groups(), sets.List(free))
		s.Add = s.Add.Union(back)
	}
}

// joining reports whether the port has traffic, and is expected to get a group that it lacks.
func (s *Step) joining() bool {
	return !s.Port.Idle && !s.Port.Unsecured && s.barredBy == "" && s.Refusal == nil && !s.held &&
		(s.waiting && (s.unnamed || !s.Port.Groups.IsSuperset(s.named)) || s.delay != "" && !s.Port.Groups.IsSuperset(s.named) || some(s.Add, s.named.Has))
}

// spare leaves the groups that the step would take for a later write, unless the new ones cannot go beside them.
func (s *Step) spare(w World) {
	taken := where(s.Remove, func(g string) bool { return !s.owns(w, g) })
	if _, clashes := fit(w, s.Port.Groups.Difference(s.Remove).Union(taken), sets.List(s.Add)); len(taken) > 0 && len(clashes) == 0 {
		s.Remove, s.delay = s.Remove.Difference(taken), "the other ports have their groups"
	}
}

// fit returns the candidates that can join some groups, since Neutron does not mix
// stateful with stateless. Each of the rest is mapped to a group that keeps it out.
func fit(w World, groups IDs, candidates []string) (fitting IDs, clashes map[string]string) {
	known := func(g string) bool { return w.Groups[g] != nil && !w.missing(g) }
	all := slices.Concat(sets.List(groups), candidates)
	first := slices.IndexFunc(all, known)
	fitting, clashes = IDs{}, map[string]string{}
	for _, g := range candidates {
		if known(g) && w.Groups[g].Stateless != w.Groups[all[first]].Stateless {
			clashes[g] = all[first]
			continue
		}
		fitting.Insert(g)
	}
	return fitting, clashes
}

func (s *Step) nextOwner() string {
	var nextOwner string
	for _, g := range sets.List(s.now.Added.Difference(s.named)) {
		nextOwner = cmp.Or(nextOwner, s.peers.who(func(p *stake) bool { return !p.Passive && p.keeps.Has(g) }))
	}
	for _, g := range sets.List(s.now.Removed) {
		if !s.takes(g) {
			nextOwner = cmp.Or(nextOwner, s.peers.guard(g))
		}
	}
	return nextOwner
}
