package ruleplan

import (
	"slices"

	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

// A judge decides whose each found rule is, and notes in the plan what the
// actor must remember or report about it.
type judge struct {
	*State

	plan         *Plan
	mine, theirs map[rule.Rule]bool
	// specified are those of mine that its spec has.
	specified map[rule.Rule]bool
	lapsed    func(Found) bool
}

func newJudge(s *State, p *Plan) judge {
	j := judge{State: s, plan: p, mine: map[rule.Rule]bool{}, theirs: map[rule.Rule]bool{}, lapsed: s.lapses()}
	for w := range s.Actor.wants {
		j.mine[w.Rule] = true
	}
	if j.specified = j.mine; len(s.Actor.Record.Carved) > 0 {
		j.specified = map[rule.Rule]bool{}
		for w := range s.Actor.wants {
			j.specified[w.Rule] = j.specified[w.Rule] || !w.Entry.carved
		}
	}
	for _, o := range s.Others {
		for w := range o.wants {
			j.theirs[w.Rule] = true
		}
	}
	return j
}

// revokes reports whether the actor should revoke the rule.
func (j judge) revokes(f Found) bool {
	switch unwanted := j.unwanted(f); {
	case j.isCarved(f):
		return !j.theirs[f.Rule]
	case j.Frozen:
		return unwanted && (j.lapsed(f) && j.Actor.holds(f) || slices.ContainsFunc(j.Actor.Record.Carved, func(c Carved) bool { return j.isPiece(f, c) }))
	default:
		return unwanted
	}
}

// unwanted reports whether the actor's spec has the rule go. Twins of a wanted
// rule all stay: a backend may give them one ACL, and remove it with either.
func (j judge) unwanted(f Found) bool {
	actor, record := &j.Actor, &j.plan.Record
	if j.mine[f.Rule] {
		if !actor.marked(f) && j.specified[f.Rule] {
			record.Adopted.Add(f.ID)
		}
		return false
	}

	held, protected := j.heldByOthers(f)
	isDefault := actor.Record.Defaults.Has(f.ID)
	own := actor.holds(f) || isDefault
	switch {
	// A default rule that somebody has asked for is a rule like any other.
	case actor.Record.Adopted.Has(f.ID), isDefault && (held || j.theirs[f.Rule]):
		record.Adopted.Add(f.ID)
	case isDefault:
		record.Defaults.Add(f.ID)
	}
	if j.theirs[f.Rule] {
		if own || actor.isGroup() && !f.Marker.OfObject() {
			record.Shared.Add(f.ID)
		}
		return false
	}

	if protected || !own && (held || !actor.isGroup()) {
		return false
	}
	j.plan.Unmanaged = append(j.plan.Unmanaged, f)
	if j.inGrace(f, own) {
		return false
	}
	return own || j.Prune
}

func (j judge) heldByOthers(f Found) (held, protected bool) {
	for i := range j.Others {
		if o := &j.Others[i]; o.holds(f) {
			held, protected = true, protected || o.Mode == ReadOnly
		}
	}
	return held, protected
}

// inGrace reports whether the rule still waits for a missing owner to come back.
func (j judge) inGrace(f Found, own bool) bool {
	shared := j.Actor.Record.Shared.Has(f.ID)
	orphaned := shared || !own && f.Marker.OfObject()
	if !orphaned || j.Actor.Mode == Deleting {
		return false
	}
	if shared {
		j.plan.Record.Shared.Add(f.ID)
	}
	j.plan.Orphaned = append(j.plan.Orphaned, f)
	return !j.GraceOver.Has(f.ID)
}
