// Package ruleplan decides, with no I/O, which rules to add to a group and which to
// revoke, and in what order.
//
// Rules are added before others are revoked, and an unwanted rule is held for
// as long as it may share traffic with a wanted rule that is missing. With
// tcp/80 and tcp/22 in place, and tcp/80-81 and udp/53 wanted:
//
//	if Neutron accepts     then revoke      and hold
//	both                   tcp/80, tcp/22
//	only udp/53            tcp/22           tcp/80, for tcp/80-81
//	neither                tcp/22           tcp/80, for tcp/80-81
//
// So after every request the group allows all that the old and the new rules
// both allow, and nothing that neither does.
package ruleplan

import (
	"slices"

	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

// A State is one group, as the owner that is about to act sees it.
type State struct {
	Found  []Found
	Actor  Owner
	Others []Owner
	// Prune lets a group's object revoke rules that nobody holds.
	Prune bool
	// RevokeFirst frees quota before adding, at the price of cutting traffic.
	RevokeFirst bool
	// StillStateless is set for a group that is yet to turn stateful. Until it does,
	// the replies to wanted traffic may need rules that are no longer wanted.
	StillStateless bool
	// Deferred are wanted rules that are not to be sent now.
	Deferred map[rule.Rule]bool
	// Duplicates are the ids that Neutron said missing rules duplicate. Whatever
	// we make of such a rule, to Neutron it is the wanted one, so it stays.
	Duplicates map[rule.Rule]string
	// GraceOver are orphaned rules whose owner has not come back in time.
	GraceOver IDs
}

// A Want is a wanted rule, and the first entry that wants it.
type Want struct {
	Rule  rule.Rule
	Entry *Entry
}

// A Plan is the steps that bring the actor's rules about: Before, Add, After.
// If any of Add fails, defer it and plan again before revoking.
type Plan struct {
	// Before are revoked first, as under RevokeFirst, or to be created again.
	Before []Found
	Add    []Want
	After  []Found

	// Held are unwanted rules that stay even once all of Add is in place.
	Held []Hold
	// Unmanaged are the rules that no owner wants, but for those left to another.
	Unmanaged []Found
	// Orphaned are the rules that were kept for an owner that is missing.
	Orphaned []Found
	// Record replaces the actor's. It must be saved before any step is taken.
	Record Record
}

// Empty reports whether the plan has no step.
func (p Plan) Empty() bool { return len(p.Before)+len(p.Add)+len(p.After) == 0 }

// Make plans for the actor. For a read-only actor it plans what an active one would do.
func Make(s State) Plan {
	var p Plan
	var closed IDs
	j := newJudge(&s, &p)
	p.Record.Twins, closed = s.twins(j.mine)
	add, awaited, pinned := s.missing(closed)
	gaps, unconfirmed, replies := needing(awaited, Added), needing(s.unconfirmed(), Confirmed), needing(s.replies(), Stateful)
	for _, f := range s.Found {
		if !j.revokes(f) {
			if closed.Has(f.ID) {
				p.Before = append(p.Before, f)
			}
			continue
		}
		needs := []need{gaps, unconfirmed, replies}
		switch {
		// Nobody asked for a default rule, so there is no traffic of it to keep.
		case p.Record.Defaults.Has(f.ID), s.Actor.distrusts(f):
			needs = nil
		case s.RevokeFirst:
			needs = []need{replies}
		}
		hold, held := holdFor(f, needs)
		switch w, isPinned := pinned[f.ID]; {
		case isPinned:
			p.Held = append(p.Held, Hold{Found: f, For: w, Until: Added})
		case held:
			p.Held = append(p.Held, hold)
		case s.RevokeFirst:
			p.Before = append(p.Before, f)
		default:
			p.After = append(p.After, f)
		}
	}
	s.spareSharers(&p)
	p.Add = replacementsFirst(add, p.After)
	return p
}

// missing splits the wanted rules that are not in place into those to add now,
// and those that something else must bring. pinned has them by the id that
// Neutron says they duplicate.
func (s *State) missing(closed IDs) (add []Want, awaited map[rule.Rule]Want, pinned map[string]Want) {
	awaited, pinned = map[rule.Rule]Want{}, map[string]Want{}
	seen := make(map[rule.Rule]bool, len(s.Found))
	for _, f := range s.Found {
		seen[f.Rule] = seen[f.Rule] || !closed.Has(f.ID)
	}
	for w := range s.Actor.wants {
		switch {
		case seen[w.Rule]:
			continue
		case w.Rule.IsPlaceholder() || s.Deferred[w.Rule]:
			awaited[w.Rule] = w
		default:
			add = append(add, w)
		}
		seen[w.Rule] = true
		if id, ok := s.Duplicates[w.Rule]; ok {
			pinned[id] = w
		}
	}
	for _, o := range s.Others {
		for w := range o.wants {
			if o.Mode == Active && !seen[w.Rule] {
				awaited[w.Rule], seen[w.Rule] = w, true
			}
		}
	}
	return add, awaited, pinned
}

// replacementsFirst moves to the front the rules that revocations wait for, so
// that they get whatever quota or time is left.
func replacementsFirst(add []Want, revoke []Found) []Want {
	rules := make([]rule.Rule, len(revoke))
	for i, f := range revoke {
		rules[i] = f.Rule
	}
	waiting := rule.NewIndex(slices.Values(rules))
	var first, rest []Want
	for _, w := range add {
		if _, ok := waiting.Find(w.Rule); ok {
			first = append(first, w)
			continue
		}
		rest = append(rest, w)
	}
	return append(first, rest...)
}
