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
	"maps"
	"net/netip"
	"slices"

	"github.com/provider-neutron/provider-neutron/internal/guardrail"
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

	// Limits are those of the guardrails, and Remainders the address groups for their blocks.
	Limits     guardrail.Limits
	Remainders map[netip.Prefix]Remainder
	// Had are the rules that were in force until a block cut them. It is kept where no tenant can write it.
	Had map[rule.Rule]bool
	// Frozen is set if the actor's spec is rejected. Then only blocks and expiry change its rules.
	Frozen bool

	forbidden map[rule.Rule]string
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
	// Entries are the actor's with the blocks taken out, and Carved stand for its carved rules.
	Entries, Carved []Entry
	// Remainders are the prefixes whose address groups the plan needs.
	Remainders []netip.Prefix
	// Forbidden are the wanted rules that go beyond a limit on exposure, each with the reason.
	Forbidden map[rule.Rule]string
	// Had replaces the state's.
	Had map[rule.Rule]bool
}

// going returns the ids of the rules that are to be revoked, now or later.
func (p Plan) going() map[string]bool {
	ids := map[string]bool{}
	for _, f := range slices.Concat(p.Before, p.After) {
		ids[f.ID] = true
	}
	for _, h := range p.Held {
		ids[h.Found.ID] = true
	}
	return ids
}

// Empty reports whether the plan has no step.
func (p Plan) Empty() bool { return len(p.Before)+len(p.Add)+len(p.After) == 0 }

// Make plans for the actor. For a read-only actor it plans what an active one would do.
func Make(s State) Plan {
	s.Actor.Record.Carved = s.stillCarved()
	p := s.withinLimits()
	if more := s.newlyCarved(p); more != nil {
		s.Actor.Record.Carved = append(s.Actor.Record.Carved, more...)
		p = s.withinLimits()
	}
	return p
}

// withinLimits plans with the blocks taken out of every writer's entries, and with what exposure forbids left out.
func (s State) withinLimits() Plan {
	c := cutter{State: &s, left: map[netip.Prefix][]netip.Prefix{}}
	entries, carved := s.Actor.Entries, c.carvedEntries()
	if !s.Frozen {
		entries = c.cutAll(s.Actor)
	}
	if s.Actor.Entries = entries; len(carved) > 0 {
		s.Actor.Entries = slices.Concat(carved, entries)
	}
	if s.Actor.Mode == Deleting {
		c.needed = nil
	}
	s.Others = slices.Clone(s.Others)
	for i, o := range s.Others {
		if o.Mode == Active {
			s.Others[i].Entries = c.cutAll(o)
		}
	}
	// A forbidden rule holds back what it overlaps, which may leave no room for another.
	for s.forbidden = map[rule.Rule]string{}; ; {
		p := s.order()
		more := s.forbid(p)
		if maps.Copy(s.forbidden, more); len(more) == 0 {
			p.Entries, p.Carved, p.Remainders, p.Forbidden, p.Had, p.Record.Carved = entries, carved, c.needed, s.forbidden, s.had(), s.Actor.Record.Carved
			return p
		}
	}
}

// had returns the wanted rules that were in force, and that a block has cut or has only just let go.
func (s *State) had() map[rule.Rule]bool {
	if len(s.Limits.Blocks)+len(s.Had) == 0 {
		return nil
	}
	had, found := map[rule.Rule]bool{}, map[rule.Rule]bool{}
	for _, f := range s.Found {
		found[f.Rule] = true
	}
	for _, e := range s.Actor.Entries {
		for _, r := range e.Rules {
			if s.Had[r] && !found[r] {
				had[r] = true
			}
		}
		for _, cut := range e.Cuts {
			if s.Had[cut.Whole] || found[cut.Whole] || s.sure(cut, found) {
				had[cut.Whole] = true
			}
		}
	}
	return had
}

// sure reports whether all that a block leaves of a rule is in force, and no limit could hold the whole against it.
func (s *State) sure(cut Cut, found map[rule.Rule]bool) bool {
	return !slices.ContainsFunc(s.Limits.Exposures, func(e guardrail.Exposure) bool { return e.Concerns(cut.Whole) }) &&
		!slices.ContainsFunc(cut.Rules, func(r rule.Rule) bool { return !found[r] })
}

// order decides what goes, and when.
func (s *State) order() Plan {
	var p Plan
	var closed IDs
	j := newJudge(s, &p)
	if p.Record.Twins, closed = s.twins(j.mine); s.Frozen {
		closed = nil
	}
	add, awaited, pinned := s.missing(closed)
	gaps, unconfirmed, replies := needing(awaited, Added), needing(s.unconfirmed(), Confirmed), needing(s.replies(), Stateful)
	successors, returning := s.successors(add, awaited)

	for _, f := range s.Found {
		if !j.revokes(f) {
			if closed.Has(f.ID) {
				p.Before = append(p.Before, f)
			}
			continue
		}
		needs, first := []need{gaps, unconfirmed, replies}, s.RevokeFirst
		_, returns := returning.Find(f.Rule)
		switch {
		// Nobody asked for a default rule, so there is no traffic of it to keep.
		case p.Record.Defaults.Has(f.ID), s.Actor.distrusts(f), j.lapsed(f):
			needs = nil
		// A block, and its end, cut no other traffic. Nor can a spec keep a blocked address open.
		case s.passesBlocked(f), returns:
			needs, first = []need{successors, unconfirmed}, false
		case s.RevokeFirst:
			needs = []need{replies}
		}
		hold, held := holdFor(f, needs)
		switch w, isPinned := pinned[f.ID]; {
		case isPinned:
			p.Held = append(p.Held, Hold{Found: f, For: w, Until: Added})
		case held:
			p.Held = append(p.Held, hold)
		case first:
			p.Before = append(p.Before, f)
		default:
			p.After = append(p.After, f)
		}
	}
	s.spareSharers(&p)
	p.Add = replacementsFirst(add, p.After)
	return p
}

// successors returns the actor's awaited rules for addresses, which alone may hold back a
// block, and the missing ones that a block had cut.
func (s *State) successors(add []Want, awaited map[rule.Rule]Want) (need, *rule.Index) {
	if len(s.Limits.Blocks)+len(s.Had) == 0 {
		return need{}, nil
	}
	wholes, own := s.wholes(), map[rule.Rule]Want{}
	var returning []rule.Rule
	for w := range s.Actor.wants {
		_, byPrefix := w.Rule.Spec().Remote.Prefix()
		_, standsIn := wholes[w.Rule]
		if _, waits := awaited[w.Rule]; waits && (byPrefix || standsIn) && s.forbidden[w.Rule] == "" {
			own[w.Rule] = w
		}
	}
	for _, w := range slices.Concat(add, slices.Collect(maps.Values(own))) {
		if s.Had[w.Rule] {
			returning = append(returning, w.Rule)
		}
	}
	return needing(own, Added), rule.NewIndex(slices.Values(returning))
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
		case seen[w.Rule], s.Frozen && !w.Entry.carved:
			continue
		case w.Rule.IsPlaceholder() || s.Deferred[w.Rule] || s.forbidden[w.Rule] != "":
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
