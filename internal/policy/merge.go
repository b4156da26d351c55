package policy

import (
	"cmp"
	"net/netip"
	"slices"
	"sort"
)

// merge returns fewer grants that allow exactly the same. The fewest of all is
// NP-hard to find, and would let one edit rewrite every rule. So each step here is
// local: it drops a rule that others cover, or makes two neighbours one.
// It stops early if a round cannot be afforded.
func merge(grants []grant, afford func(steps int) bool) []grant {
	rules := slices.Clone(grants)
	for before := -1; before != len(rules) && afford(stepsPerRange*len(rules)); {
		before = len(rules)
		rules = joinPrefixes(joinPorts(dropCovered(rules)))
	}
	for _, g := range rules {
		for _, f := range g.flows {
			f.used = true
		}
	}
	return rules
}

// compareRemotes puts a prefix before those inside it, and named peers last.
func compareRemotes(a, b grant) int {
	if a.peer != nil || b.peer != nil {
		return comparePeers(a.peer, b.peer)
	}
	return cmp.Or(a.prefix.Addr().Compare(b.prefix.Addr()), cmp.Compare(a.prefix.Bits(), b.prefix.Bits()))
}

// dropCovered sorts grants by remote, and drops each whose services are all granted
// to the same remote or to wider ones. Only a whole family is wider than a named peer.
func dropCovered(grants []grant) []grant {
	slices.SortFunc(grants, func(a, b grant) int {
		if n := compareRemotes(a, b); n != 0 {
			return n
		}
		if n := cmp.Or(a.span.Compare(b.span), trueFirst(b.reply, a.reply)); n != 0 {
			return n
		}
		return slices.CompareFunc(a.flows, b.flows, compareRank)
	})
	kept := grants[:0]
	// levels hold the kept grants of the current remote and of those around it.
	var levels [][]grant
	for _, g := range grants {
		for len(levels) > 0 && !encloses(levels[len(levels)-1][0], g) {
			levels = levels[:len(levels)-1]
		}
		if by := coverOf(g, levels); by != nil {
			noteCovered(g, by)
			continue
		}
		kept = append(kept, g)
		n := 1
		if top := len(levels) - 1; top >= 0 && compareRemotes(levels[top][0], g) == 0 {
			n, levels = len(levels[top])+1, levels[:top]
		}
		levels = append(levels, kept[len(kept)-n:])
	}
	return kept
}

// encloses reports whether outer's remote holds that of a grant which sorts after it.
func encloses(outer, g grant) bool {
	if outer.peer != nil {
		return outer.peer == g.peer
	}
	return outer.prefix.Bits() == 0 || g.peer == nil && outer.prefix.Contains(g.prefix.Addr())
}

// coverOf returns one of the grants that together cover g's services, or nil.
func coverOf(g grant, levels [][]grant) *grant {
	rest := g.span
	for i := 0; i < len(levels); i++ {
		level := levels[i]
		j := sort.Search(len(level), func(j int) bool { return !level[j].span.Before(rest) })
		if j == len(level) {
			continue
		}
		if level[j].span.Contains(rest) {
			return &level[j]
		}
		if after, ok := rest.After(level[j].span); ok {
			rest, i = after, -1
		}
	}
	return nil
}

func noteCovered(g grant, by *grant) {
	if g.reply {
		return
	}
	for _, f := range g.flows {
		// A reply's rule goes with its own flow, so it makes no other needless.
		f.used = f.used || by.reply
		if f.coveredBy == nil && by.flows[0] != f {
			f.coveredBy = by.flows[0]
		}
	}
}

// joinPorts joins the ranges of one remote that touch. It needs dropCovered's order.
func joinPorts(grants []grant) []grant {
	out := grants[:0]
	for i := 0; i < len(grants); {
		g := grants[i]
		var more []*flow
		for i++; i < len(grants) && grants[i].reply == g.reply && compareRemotes(grants[i], g) == 0; i++ {
			both, ok := g.span.Join(grants[i].span)
			if !ok {
				break
			}
			g.span, more = both, append(more, grants[i].flows...)
		}
		g.flows = joinFlows(g.flows, more)
		out = append(out, g)
	}
	return out
}

// joinPrefixes joins the two halves of a prefix where they have the same services.
func joinPrefixes(grants []grant) []grant {
	slices.SortFunc(grants, func(a, b grant) int {
		if n := cmp.Or(a.span.Compare(b.span), trueFirst(a.reply, b.reply)); n != 0 {
			return n
		}
		return compareRemotes(a, b)
	})
	out := grants[:0]
	for _, g := range grants {
		for len(out) > 0 {
			last := out[len(out)-1]
			whole, ok := halvesOf(last.prefix, g.prefix)
			if !ok || last.span != g.span || last.reply != g.reply {
				break
			}
			g.prefix, g.flows, out = whole, joinFlows(last.flows, g.flows), out[:len(out)-1]
		}
		out = append(out, g)
	}
	return out
}

// halvesOf returns the prefix that two make up.
func halvesOf(a, b netip.Prefix) (netip.Prefix, bool) {
	if a.Bits() != b.Bits() || a.Bits() < 1 || a == b {
		return netip.Prefix{}, false
	}
	whole := netip.PrefixFrom(a.Addr(), a.Bits()-1).Masked()
	return whole, whole.Contains(b.Addr())
}

func joinFlows(a, b []*flow) []*flow {
	if len(b) == 0 || slices.Equal(a, b) {
		return a
	}
	both := slices.Concat(a, b)
	slices.SortFunc(both, compareRank)
	return slices.Compact(both)
}
