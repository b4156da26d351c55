package ruleplan

import (
	"fmt"
	"maps"
	"slices"

	"github.com/provider-neutron/provider-neutron/internal/guardrail"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// forbid returns the rules that a plan adds and a limit on exposure forbids, each with the reason. A rule
// that opens nothing new is never forbidden, so one from before a limit can be narrowed, or cut by a block.
func (s *State) forbid(p Plan) map[rule.Rule]string {
	forbidden := map[rule.Rule]string{}
	if len(s.Limits.Exposures) == 0 || len(p.Add) == 0 {
		return forbidden
	}
	g := gate{State: s, wholes: s.wholes(), forbidden: forbidden, had: slices.Collect(maps.Keys(s.Had))}
	answers, revoked := map[rule.Rule]bool{}, map[string]bool{}
	for w := range s.Actor.wants {
		answers[w.Rule] = answers[w.Rule] || w.Entry.names != nil
	}
	for _, f := range slices.Concat(p.Before, p.After) {
		revoked[f.ID] = true
	}
	for _, f := range s.Found {
		if g.had = append(g.had, f.Rule); !revoked[f.ID] && !answers[f.Rule] {
			g.staying = append(g.staying, g.whole(f.Rule))
		}
	}
	for _, e := range s.Limits.Exposures {
		g.check(e, p.Add)
	}
	return forbidden
}

// A gate holds new rules against the limits.
type gate struct {
	*State
	wholes map[rule.Rule]rule.Rule
	// had are the rules that are or were in force, and staying those that a plan leaves.
	had, staying []rule.Rule
	forbidden    map[rule.Rule]string
}

// whole returns the rule that will be in force once no block cuts it.
func (g gate) whole(r rule.Rule) rule.Rule {
	if whole, ok := g.wholes[r]; ok {
		return whole
	}
	return r
}

func (g gate) check(e guardrail.Exposure, add []Want) {
	var entries []*Entry
	counted := map[*Entry][]rule.Rule{}
	for _, w := range add {
		if !e.Concerns(w.Rule) || !g.countable(e, w) {
			continue
		}
		if counted[w.Entry] == nil {
			entries = append(entries, w.Entry)
		}
		counted[w.Entry] = append(counted[w.Entry], w.Rule)
	}
	if entries == nil {
		return
	}
	exempt := e.Open(g.Limits.Baseline)
	open, old := e.Open(g.staying), e.Open(g.had).Union(exempt)
	for _, b := range g.Limits.Blocks {
		old = old.Union(traffic.Product(b.Addresses, e.Spans...))
	}
	for _, entry := range entries {
		wholes := make([]rule.Rule, len(counted[entry]))
		for i, r := range counted[entry] {
			wholes[i] = g.whole(r)
		}
		more := e.Open(wholes)
		widened := traffic.Product(e.Counted, more.Subtract(old).Spans()...)
		x, exceeded := e.Exceeded(open.Union(more).Subtract(exempt).Intersect(widened))
		if !exceeded {
			open = open.Union(more)
			continue
		}
		for _, r := range counted[entry] {
			if !e.Open([]rule.Rule{g.whole(r)}).Subtract(old).IsEmpty() {
				g.forbidden[r] = fmt.Sprintf("with it the group would let %s: narrow the rule", x)
			}
		}
	}
}

// countable reports whether a limit counts a rule's addresses. It forbids one that it cannot count.
func (g gate) countable(e guardrail.Exposure, w Want) bool {
	remotes := []rule.Remote{g.whole(w.Rule).Spec().Remote}
	if w.Entry.names != nil {
		remotes = nil
		for _, name := range w.Entry.names {
			remotes = append(remotes, rule.FromFQDN(name))
		}
	}
	for _, r := range remotes {
		if e.Uncountable(r) && !g.Limits.InBaseline(w.Rule.WithRemote(r)) {
			g.forbidden[w.Rule] = fmt.Sprintf("it opens a service of guardrail %q to %s, whose addresses cannot be counted: list them in cidrs", e.Name, r)
		}
	}
	_, byPrefix := remotes[0].Prefix()
	return byPrefix
}
