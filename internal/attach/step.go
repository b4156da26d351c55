package attach

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
)

// A Step is what one attachment has to do to one port, in one write.
//
//	a group that is        and that           is
//	named, and ready       is off             added
//	not named              it added           removed, unless a peer keeps it
//	not named              it found, dying    removed, unless a peer keeps it
//	not named, Exclusive   is no peer's       taken
//	taken                  nobody keeps off   given back
//
// Nothing is removed or taken until every named group can be on the port.
type Step struct {
	Port        Port
	Add, Remove IDs
	// Blocked has the attachment's own groups that would go if the named ones could come.
	Blocked IDs
	// Foreign has the groups on the port that no attachment accounts for.
	Foreign IDs
	// Drift is set if the write undoes somebody's change.
	Drift bool
	// Heir is a peer that has yet to record what this attachment leaves to it.
	Heir string

	wish  wish
	peers peers
	// clashes maps a named group to one that it cannot share the port with.
	clashes map[string]string
	// now is true of the port as it is, and ahead whether or not the write lands.
	now, ahead Holding
}

// Changes reports whether the port needs a write.
func (s Step) Changes() bool { return len(s.Add)+len(s.Remove) > 0 }

// Groups returns what the port carries after the write.
func (s Step) Groups() IDs { return s.Port.Groups.Difference(s.Remove).Union(s.Add) }

func (a Attachment) step(w World, p Port) Step {
	s := Step{Port: p, wish: a.wish(p), peers: peersOn(w.Peers, p), clashes: map[string]string{}}
	if p.reserved() || p.Unsecured {
		return s
	}
	was := a.Holdings[p.ID]
	s.settle(w, was)
	s.choose(w)

	s.ahead = s.now
	s.ahead.Added = s.now.Added.Union(s.Add.Difference(s.now.Taken))
	s.ahead.Taken = s.now.Taken.Union(s.Remove.Difference(s.now.Added).Difference(w.Dying))

	held := was.Added.Union(was.Found)
	s.Foreign = where(p.Groups, func(g string) bool {
		return !s.wish.named.Has(g) && !s.now.Added.Has(g) && s.peers.keeper(g) == "" && s.peers.adder(g) == ""
	})
	s.Drift = len(s.Add.Intersection(held)) > 0 || len(held) > 0 && !held.Union(was.Spared).IsSuperset(s.Remove)
	s.Heir = s.heir()
	return s
}

// settle brings the record up to date with the port and the peers. What two
// attachments share, both record, so that the last of them can undo it.
func (s *Step) settle(w World, was Holding) {
	on, named := s.Port.Groups, s.wish.named
	s.now.Added = where(was.Added.Union(on), func(g string) bool {
		if !was.Added.Has(g) {
			return (named.Has(g) || was.Found.Has(g)) && s.peers.adder(g) != ""
		}
		handed := !s.wish.unfinished && s.peers.who(func(p peer) bool { return p.keeps.Has(g) && p.Added.Has(g) }) != ""
		return named.Has(g) || on.Has(g) && !handed
	})
	s.now.Found = where(on.Difference(s.now.Added), func(g string) bool {
		return named.Has(g) || was.Found.Has(g) && (s.wish.unfinished || w.Dying.Has(g))
	})
	s.now.Taken = s.owed(w, was)
	if s.wish.guards {
		s.now.Spared = where(on.Difference(named), func(g string) bool {
			return s.peers.keeper(g) != "" || s.peers.adder(g) != "" || w.Doubt && was.Spared.Has(g)
		})
	}
}

// owed returns the taken groups that are still this attachment's to give back.
func (s *Step) owed(w World, was Holding) IDs {
	on, taken := s.Port.Groups, was.Taken
	if s.wish.guards {
		for _, p := range s.peers {
			taken = taken.Union(p.Taken.Difference(on))
		}
	}
	return where(taken, func(g string) bool {
		switch {
		case w.Facts[g].Gone || w.Dying.Has(g):
			return false
		case on.Has(g):
			return s.wish.guards && !s.wish.named.Has(g) // The write that takes it is yet to land.
		}
		return s.wish.guards || s.peers.who(func(p peer) bool { return p.guards && p.Taken.Has(g) }) == ""
	})
}

// choose sets what to add and to remove.
func (s *Step) choose(w World) {
	on := s.Port.Groups
	ours := func(g string) bool { return s.now.Added.Has(g) || s.now.Found.Has(g) && w.Dying.Has(g) }
	s.Remove = where(on.Difference(s.wish.named), func(g string) bool {
		return s.peers.keeper(g) == "" && (ours(g) || s.wish.guards && !s.now.Spared.Has(g))
	})

	missing := slices.DeleteFunc(slices.Clone(s.wish.ready), on.Has)
	coming := slices.DeleteFunc(slices.Clone(missing), func(g string) bool { return w.Facts[g].Gone })
	s.Add, s.clashes = fit(w.Facts, on.Difference(s.Remove), coming)
	if s.wish.waiting || len(s.Add) < len(missing) {
		s.Blocked, s.Remove = where(s.Remove, ours), nil
		s.Add, _ = fit(w.Facts, on, slices.DeleteFunc(coming, func(g string) bool { return !s.Add.Has(g) }))
	}
	if !s.wish.guards && s.peers.guard() == "" {
		back, _ := fit(w.Facts, s.Groups(), sets.List(s.now.Taken.Difference(s.wish.named)))
		s.Add = s.Add.Union(back)
	}
}

// fit returns the candidates that can join some groups, since Neutron does not mix
// stateful with stateless. Each of the rest is mapped to a group that keeps it out.
func fit(facts map[string]Fact, groups IDs, candidates []string) (fitting IDs, clashes map[string]string) {
	known := func(g string) bool { f, ok := facts[g]; return ok && !f.Gone }
	all := slices.Concat(sets.List(groups), candidates)
	first := slices.IndexFunc(all, known)
	fitting, clashes = IDs{}, map[string]string{}
	for _, g := range candidates {
		if known(g) && facts[g].Stateless != facts[all[first]].Stateless {
			clashes[g] = all[first]
			continue
		}
		fitting.Insert(g)
	}
	return fitting, clashes
}

func (s *Step) heir() string {
	var heir string
	for _, g := range sets.List(s.now.Added.Difference(s.wish.named)) {
		heir = cmp.Or(heir, s.peers.who(func(p peer) bool { return p.active && p.keeps.Has(g) }))
	}
	if !s.wish.guards && len(s.now.Taken) > 0 {
		heir = cmp.Or(heir, s.peers.guard())
	}
	return heir
}
