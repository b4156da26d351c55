package rollout

import (
	"slices"

	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

// A ruleClass is rules of one group that have the same peer, and stand alike.
type ruleClass struct {
	// peer is nil unless the remote is one of the policy's tiers.
	in, peer *tier
	// foreign is set if the remote is some other group.
	foreign bool
	// revoked and kept describe found rules, and missing wanted ones.
	revoked, kept, missing bool
	// replies is set for the replies to wanted rules, which a stateful group passes with no
	// rule of their own. They succeed only those of a stateless one.
	replies bool
}

// ruleClasses are in the order in which they were first seen.
type ruleClasses struct {
	order  []ruleClass
	places map[ruleClass][]place
}

func (ls *ruleClasses) add(l ruleClass, at place) {
	if ls.places == nil {
		ls.places = map[ruleClass][]place{}
	}
	if ls.places[l] == nil {
		ls.order = append(ls.order, l)
	}
	ls.places[l] = append(ls.places[l], at)
}

func (p *policy) laneOf(t *tier, r rule.Rule) ruleClass {
	id, isGroup := r.Spec().Remote.Group()
	peer := p.byObject[id]
	return ruleClass{in: t, peer: peer, foreign: isGroup && peer == nil}
}

// changingLanes returns the found rules that may stop carrying some traffic, and the wanted
// ones that do not yet carry all of theirs.
func (p *policy) changingLanes() (ending, starting ruleClasses) {
	someStateless := slices.ContainsFunc(p.tiers, (*tier).wasStateless)
	for _, t := range p.tiers {
		if t.revokesFirst() {
			continue
		}
		found, states := t.places(t.Found), t.states()
		made, wanted := inPlace(found, states), map[rule.Rule]bool{}
		for _, at := range t.places(t.Wanted) {
			l := p.laneOf(t, at.rule)
			l.missing, wanted[at.rule] = !made[at.rule], true
			if !l.missing && t.progress == attached && (l.peer == nil || l.peer.progress == attached) {
				continue
			}
			starting.add(l, at)
			if someStateless && !t.stateless() {
				l.replies = true
				starting.add(l, place{at.entry, at.rule.Replies()})
			}
		}
		p.awaitEssentials(t, &starting)
		for _, at := range found {
			l := p.laneOf(t, at.rule)
			l.revoked, l.kept = !wanted[at.rule], isKept(at.entry)
			if (l.revoked || t.loses || l.peer != nil && l.peer.loses) && !t.neverMade(states[at.entry]) {
				ending.add(l, at)
			}
		}
	}
	return ending, starting
}

// early reports whether it may be too early for ports to move to some wanted rules.
func (l ruleClass) early() bool {
	return l.missing || !l.in.ready() || l.peer != nil && !l.peer.ready()
}

// covered reports whether all that a successor, early or not, could hold back for a found rule already is.
func (l ruleClass) covered(at place, early bool) bool {
	moves := func(t *tier) bool { return t != nil && t.loses && t.frozen == "" && (early || t.lingers == "") }
	return (!l.foreign || !early) && !moves(l.in) && !moves(l.peer) && (!l.revoked || l.in.held[at] != "")
}
