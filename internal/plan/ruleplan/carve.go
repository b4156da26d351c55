package ruleplan

import (
	"slices"

	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

// A block also binds the rules that no spec governs: those that unmanagedRules: Report leaves, and all of
// an object whose spec is rejected. Such a rule is carved: it is recorded, replaced by what is left of it,
// and put back as it was when the block is gone.

// A Carved is such a rule.
type Carved struct {
	rule.Fields

	Description string `json:"description,omitempty"`
	Marker      Marker `json:"marker,omitempty"`
}

const (
	// pieceMarker is on what a group's object leaves of a carved rule. No entry can have this name.
	pieceMarker Marker = "(unblocked)"
	// maxCarved keeps the record well inside an annotation.
	maxCarved = 200
)

func (c Carved) meaning() rule.Rule {
	r, _ := c.Rule() // The zero value has no prefix, and so is dropped.
	return r
}

func (o *Owner) pieceMarker() Marker {
	if o.isGroup() {
		return pieceMarker
	}
	return o.Object
}

// isPiece reports whether a found rule stands in for a carved one.
func (s *State) isPiece(f Found, c Carved) bool {
	whole := c.meaning()
	return f.Marker == s.Actor.pieceMarker() && f.Rule != whole && f.Rule.WithRemote(whole.Spec().Remote) == whole && rule.MayOverlap(f.Rule, whole)
}

// ungoverned reports whether no spec decides on the actor's rules that have a marker.
func (s *State) ungoverned(m Marker) bool {
	switch {
	case !s.Actor.isGroup():
		return s.Frozen
	case m.OfObject():
		return false
	}
	return s.Frozen || !s.Prune && !s.Actor.marked(Found{Marker: m})
}

// stillCarved returns the recorded rules that are yet to be put back, or whose pieces are yet to go.
func (s *State) stillCarved() []Carved {
	return slices.DeleteFunc(slices.Clone(s.Actor.Record.Carved), func(c Carved) bool {
		p, ok := c.meaning().Spec().Remote.Prefix()
		return !ok || !s.ungoverned(c.Marker) || !s.Limits.Blocks.Cut(p) &&
			slices.ContainsFunc(s.Found, func(f Found) bool { return f.Rule == c.meaning() }) &&
			!slices.ContainsFunc(s.Found, func(f Found) bool { return s.isPiece(f, c) })
	})
}

// newlyCarved returns the rules with blocked addresses that a plan would leave in force.
func (s *State) newlyCarved(p Plan) []Carved {
	if len(s.Limits.Blocks) == 0 || s.Actor.Mode != Active && !s.Frozen {
		return nil
	}
	j, going := newJudge(s, &Plan{}), p.going()
	var more []Carved
	for _, f := range s.Found {
		if !s.passesBlocked(f) || going[f.ID] || !s.ungoverned(f.Marker) || j.theirs[f.Rule] || !s.Actor.isGroup() && !s.Actor.holds(f) {
			continue
		}
		if held, _ := j.heldByOthers(f); !held && !j.isCarved(f) && len(more)+len(s.Actor.Record.Carved) < maxCarved {
			more = append(more, Carved{f.Rule.Fields(), f.Description, f.Marker})
		}
	}
	return more
}

func (s *State) isCarved(f Found) bool {
	return s.passesBlocked(f) && slices.ContainsFunc(s.Actor.Record.Carved, func(c Carved) bool { return c.meaning() == f.Rule })
}

// carvedEntries returns what the actor wants in the place of its carved rules.
func (c *cutter) carvedEntries() []Entry {
	carved := c.Actor
	carved.Entries = nil
	for _, each := range carved.Record.Carved {
		carved.Entries = append(carved.Entries, Entry{Marker: each.Marker, Description: each.Description, Rules: []rule.Rule{each.meaning()}, carved: true})
	}
	entries := c.cutAll(carved)
	for i := range entries {
		if len(entries[i].Cuts) > 0 {
			entries[i].Marker = carved.pieceMarker()
		}
	}
	return entries
}
