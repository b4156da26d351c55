package ruleplan

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/guardrail"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// A Cut is a wanted rule that has blocked addresses, and the rules that stand in for it.
type Cut struct {
	Whole  rule.Rule
	Rules  []rule.Rule
	Blocks guardrail.Blocks
}

// A Remainder is the address group that holds what blocks leave of a prefix.
type Remainder struct {
	// ID is empty until it exists.
	ID string
	// Complete is set once it has all of those addresses.
	Complete bool
}

// filling stands for the addresses that a remainder has yet to get.
var filling = rule.Placeholder("the addresses that are not blocked")

// Filling reports whether a wanted rule only waits for a remainder.
func (w Want) Filling() bool { return w.Rule.Spec().Remote == filling }

// A cutter takes blocks out of entries.
type cutter struct {
	*State
	left map[netip.Prefix][]netip.Prefix
	// needed are the prefixes whose remainders the entries use.
	needed []netip.Prefix
}

// cutAll returns an owner's entries without the blocked addresses.
func (c *cutter) cutAll(o Owner) []Entry {
	if len(c.Limits.Blocks) == 0 {
		return o.Entries
	}
	entries, room := slices.Clone(o.Entries), v1alpha1.MaxNeutronRules
	for _, e := range entries {
		room -= len(e.Rules)
	}
	for i := range entries {
		room = c.cut(&entries[i], o.AddressGroupsEnforced, room)
	}
	return entries
}

// cut returns the room that is left for more rules.
func (c *cutter) cut(e *Entry, useRemainders bool, room int) int {
	var rules []rule.Rule
	var blocks []string
	for _, r := range e.Rules {
		p, ok := r.Spec().Remote.Prefix()
		if !ok || !c.Limits.Blocks.Cut(p) {
			rules = append(rules, r)
			continue
		}
		cut := Cut{Whole: r, Blocks: c.Limits.Blocks.Overlapping(traffic.AddressesOf(p))}
		remotes := c.remotes(p, useRemainders)
		if len(remotes) > room+1 {
			e.Refusal = fmt.Sprintf("%s cuts %s into %d rules, so it needs a quota of more than that, and takes the spec past the limit of %d Neutron rules: %s",
				cut.Cause(), r, len(remotes), v1alpha1.MaxNeutronRules, UseAddressGroups)
			remotes, e.Oversized = []rule.Remote{rule.Placeholder(p.String())}, true
		}
		for _, remote := range remotes {
			cut.Rules = append(cut.Rules, r.WithRemote(remote))
		}
		for _, b := range cut.Blocks {
			blocks = append(blocks, b.String())
		}
		rules, e.Cuts, room = append(rules, cut.Rules...), append(e.Cuts, cut), room+1-len(remotes)
	}
	if len(e.Cuts) > 0 {
		slices.SortFunc(rules, rule.Compare)
		slices.Sort(blocks)
		e.Rules, e.Note = slices.Compact(rules), "it leaves out the addresses of "+textfmt.Summarize(slices.Compact(blocks))
	}
	return room
}

// UseAddressGroups is the way out for a block that takes too many rules.
const UseAddressGroups = "block fewer and wider prefixes, or set addressGroupsEnforced on the provider config if the cloud enforces address groups, which makes it one rule"

// Cause names the blocks.
func (c Cut) Cause() string { return textfmt.Each(c.Blocks, guardrail.Block.String) }

// remotes returns what stands in for a prefix: its pieces, or the address group that has them.
func (c *cutter) remotes(p netip.Prefix, useRemainders bool) []rule.Remote {
	left, known := c.left[p]
	if !known {
		left = c.Limits.Blocks.Remainder(p)
		c.left[p] = left
	}
	var remotes []rule.Remote
	if !useRemainders || len(left) <= 1 {
		for _, piece := range left {
			remotes = append(remotes, rule.FromPrefix(piece))
		}
		return remotes
	}
	if !slices.Contains(c.needed, p) {
		c.needed = append(c.needed, p)
	}
	r := c.Remainders[p]
	if r.ID != "" {
		remotes = append(remotes, rule.FromAddressGroup(r.ID))
	}
	if !r.Complete {
		remotes = append(remotes, filling)
	}
	return remotes
}

// passesBlocked reports whether a found rule is for a prefix that has a blocked address.
func (s *State) passesBlocked(f Found) bool {
	p, ok := f.Rule.Spec().Remote.Prefix()
	return ok && s.Limits.Blocks.Cut(p)
}

// wholes returns, for each rule that stands in for one of the actor's, that one.
func (s *State) wholes() map[rule.Rule]rule.Rule {
	wholes := map[rule.Rule]rule.Rule{}
	for _, e := range s.Actor.Entries {
		for _, cut := range e.Cuts {
			for _, r := range cut.Rules {
				wholes[r] = cut.Whole
			}
		}
	}
	return wholes
}

// lapses returns a test for the found rules that go whatever else is missing, as their entry has lapsed.
func (s *State) lapses() func(Found) bool {
	markers, rules := map[Marker]bool{}, map[rule.Rule]bool{}
	for _, e := range s.Actor.Entries {
		if e.Lapse != "" {
			markers[e.Marker] = true
		}
		for _, r := range e.lapsed {
			rules[r] = true
		}
	}
	return func(f Found) bool { return markers[f.Marker] || rules[f.Rule] }
}
