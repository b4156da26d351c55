package rollout

import (
	"iter"
	"maps"

	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

// successors finds the wanted rules that may take traffic over from a found one. N tiers
// have N² classes, so it skips by service and then by tier, and never tries each with each.
type successors struct {
	*meter

	services *rule.Index
	// byService has the classes with a rule for a service, in one list for each tier.
	byService map[rule.Rule][][]*successorClass
	feeds     func(from, to *tier) bool
}

type successorClass struct {
	ruleClass

	rules   *rule.Index
	entries map[rule.Rule]string
}

// successors indexes some of the classes, which are in order of tier.
func (ls *ruleClasses) successors(include func(ruleClass) bool, feeds func(from, to *tier) bool, m *meter) successors {
	s := successors{meter: m, byService: map[rule.Rule][][]*successorClass{}, feeds: feeds}
	for _, l := range ls.order {
		if !include(l) {
			continue
		}
		c := &successorClass{ruleClass: l, entries: map[rule.Rule]string{}}
		for _, at := range ls.places[l] {
			c.entries[at.rule] = at.entry
			s.add(serviceOf(at.rule), c)
		}
		c.rules = rule.NewIndex(maps.Keys(c.entries))
	}
	s.services = rule.NewIndex(maps.Keys(s.byService))
	return s
}

func (s successors) add(service rule.Rule, c *successorClass) {
	tiers := s.byService[service]
	switch last := len(tiers) - 1; {
	case last < 0 || tiers[last][0].in != c.in:
		s.byService[service] = append(tiers, []*successorClass{c})
	case tiers[last][len(tiers[last])-1] != c:
		tiers[last] = append(tiers[last], c)
	}
}

// serviceOf returns a rule for the same traffic with any peer.
func serviceOf(r rule.Rule) rule.Rule {
	return r.WithRemote(rule.FromPrefix(r.Spec().Family.Everything()))
}

// of yields each class that may succeed a found rule, with one of its rules that does. A class may come again.
func (s successors) of(from ruleClass, r rule.Rule) iter.Seq2[ruleClass, place] {
	return func(yield func(ruleClass, place) bool) {
		for service := range s.services.All(r) {
			for _, classes := range s.byService[service] {
				if !s.spend() {
					return
				}
				if !s.feeds(from.in, classes[0].in) {
					continue
				}
				for _, to := range classes {
					if at, ok := s.within(to, from, r); !s.spend() || ok && !yield(to.ruleClass, at) {
						return
					}
				}
			}
		}
	}
}

// within returns a rule of one class that may succeed a found rule.
func (s successors) within(to *successorClass, from ruleClass, r rule.Rule) (place, bool) {
	if to.replies && !from.in.wasStateless() || from.peer != nil && to.peer != nil && !s.feeds(from.peer, to.peer) {
		return place{}, false
	}
	successor, ok := to.rules.Find(r)
	return place{to.entries[successor], successor}, ok
}

func memoize(f func(a, b *tier) bool) func(a, b *tier) bool {
	answers := map[[2]*tier]bool{}
	return func(a, b *tier) bool {
		answer, ok := answers[[2]*tier{a, b}]
		if !ok {
			answer = f(a, b)
			answers[[2]*tier{a, b}] = answer
		}
		return answer
	}
}
