// Package plan decides, with no I/O, which rules to add to a group and which to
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
package plan

import (
	"slices"

	"github.com/provider-neutron/provider-neutron/internal/rule"
)

// A State is one group, as the owner that is about to act sees it.
type State struct {
	Found  []Found
	Actor  Owner
	Others []Owner
	// Sweep lets a group's object revoke rules that nobody holds.
	Sweep bool
	// RevokeFirst frees quota before adding, at the price of cutting traffic.
	RevokeFirst bool
	// Deferred are wanted rules that are not to be sent now.
	Deferred map[rule.Rule]bool
	// Duplicates are the ids that Neutron said wanted rules duplicate. Whatever
	// we make of such a rule, to Neutron it is the wanted one, so it stays.
	Duplicates map[rule.Rule]string
	// GraceOver are stranded rules whose owner has not come back in time.
	GraceOver IDs
}

// A Want is a wanted rule, and the first entry that wants it.
type Want struct {
	Rule  rule.Rule
	Entry *Entry
}

// A Hold is an unwanted rule that stays because a wanted one is missing.
type Hold struct {
	Found Found
	For   Want
}

// A Plan is the steps that bring the actor's rules about: Before, Add, After.
// If any of Add fails, defer it and plan again before revoking.
type Plan struct {
	Before []Found
	Add    []Want
	After  []Found

	// Held are unwanted rules that stay even once all of Add is in place.
	Held []Hold
	// Unmanaged are the rules that no owner wants and no other owner holds.
	Unmanaged []Found
	// Stranded are the rules that were kept for an owner that is missing.
	Stranded []Found
	// Record replaces the actor's. It must be saved before any step is taken.
	Record Record
}

// Empty reports whether the plan has no step.
func (p Plan) Empty() bool { return len(p.Before)+len(p.Add)+len(p.After) == 0 }

// Make plans for the actor. For a frozen actor it plans what an active one would do.
func Make(s State) Plan {
	var p Plan
	var awaited []Want
	p.Add, awaited = s.missing()
	pinned := map[string]Want{}
	for _, w := range slices.Concat(p.Add, awaited) {
		if id, ok := s.Duplicates[w.Rule]; ok {
			pinned[id] = w
		}
	}

	j := newJudge(&s, &p)
	for _, f := range s.Found {
		if !j.revokes(f) {
			continue
		}
		w, held := pinned[f.ID]
		// Nobody asked for a default rule, so there is no traffic of it to keep.
		if !held && !s.RevokeFirst && !p.Record.Defaults.Has(f.ID) {
			w, held = overlapping(f, awaited)
		}
		switch {
		case held:
			p.Held = append(p.Held, Hold{Found: f, For: w})
		case s.RevokeFirst:
			p.Before = append(p.Before, f)
		default:
			p.After = append(p.After, f)
		}
	}
	p.Add = replacementsFirst(p.Add, p.After)
	return p
}

func overlapping(f Found, wants []Want) (Want, bool) {
	for _, w := range wants {
		if rule.MayOverlap(f.Rule, w.Rule) {
			return w, true
		}
	}
	return Want{}, false
}

// missing splits the wanted rules that are not in place into those to add now,
// and those that something else must bring.
func (s *State) missing() (add, awaited []Want) {
	seen := make(map[rule.Rule]bool, len(s.Found))
	for _, f := range s.Found {
		seen[f.Rule] = true
	}
	for w := range s.Actor.wants {
		switch {
		case seen[w.Rule]:
		case w.Entry.Awaits != "" || s.Deferred[w.Rule]:
			awaited = append(awaited, w)
		default:
			add = append(add, w)
		}
		seen[w.Rule] = true
	}
	for _, o := range s.Others {
		for w := range o.wants {
			if o.Standing == Active && !seen[w.Rule] {
				awaited = append(awaited, w)
			}
		}
	}
	return add, awaited
}

// replacementsFirst moves to the front the rules that revocations wait for, so
// that they get whatever quota or time is left.
func replacementsFirst(add []Want, revoke []Found) []Want {
	var first, rest []Want
	for _, w := range add {
		if slices.ContainsFunc(revoke, func(f Found) bool { return rule.MayOverlap(f.Rule, w.Rule) }) {
			first = append(first, w)
			continue
		}
		rest = append(rest, w)
	}
	return append(first, rest...)
}
