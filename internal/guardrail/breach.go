package guardrail

import (
	"fmt"
	"iter"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/provider-neutron/provider-neutron/internal/reach"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// A Kind is a way to break guardrails.
type Kind int

// The kinds of breach.
const (
	// PassesBlocked is a rule for a prefix that has a blocked address.
	PassesBlocked Kind = iota
	// PeerBlocked is a rule for a group or an address group that holds one.
	PeerBlocked
	// Exposed is a rule that helps to open a service too widely.
	Exposed
)

// A Breach is a rule of a cloud that breaks guardrails.
type Breach struct {
	Kind Kind
	reach.Match
	// What follows the rule's name in a sentence.
	What string
}

func (b Breach) String() string {
	return fmt.Sprintf("rule %s (%s) of group %s %s", b.Rule.ID, b.Rule.Meaning, b.Group, b.What)
}

// A Judge holds a cloud's rules against limits, as the most lenient backend takes them.
type Judge struct {
	Limits
	// Network is reach.Widest of the cloud.
	Network reach.Network
	// Answers are the ids of the rules for DNS names, which no exposure counts.
	Answers sets.Set[string]
}

// Breaches yields those of some groups that are on one port: the first of each kind in each
// group, and the first excess of all of them together over each limit.
func (j Judge) Breaches(groups ...*secgroup.Group) iter.Seq[Breach] {
	return func(yield func(Breach) bool) {
		for _, g := range groups {
			for _, b := range j.blocked(g) {
				if !yield(b) {
					return
				}
			}
		}
		for _, e := range j.Exposures {
			if b, ok := j.exposed(e, groups); ok && !yield(b) {
				return
			}
		}
	}
}

// addresses returns those that a rule is known to pass.
func (j Judge) addresses(r rule.Rule) traffic.Addresses {
	s := r.Spec()
	if p, ok := s.Remote.Prefix(); ok {
		return traffic.AddressesOf(p)
	}
	return j.Network.Members[s.Remote].In(s.Family)
}

func (j Judge) blocked(g *secgroup.Group) (found []Breach) {
	for i := 0; len(j.Blocks) > 0 && i < len(g.Rules); i++ {
		r := j.Network.Read(g.Rules[i].Meaning)
		kind, passed := PeerBlocked, j.addresses(r)
		if _, byPrefix := r.Spec().Remote.Prefix(); byPrefix {
			kind = PassesBlocked
		}
		if blocks := j.Blocks.Overlapping(passed); len(blocks) > 0 && !slices.ContainsFunc(found, func(b Breach) bool { return b.Kind == kind }) {
			what := fmt.Sprintf("passes %s, which is in %s", blocks[0].Addresses.Intersect(passed).First(), blocks[0])
			found = append(found, Breach{kind, reach.Match{Group: g, Rule: g.Rules[i]}, what})
		}
	}
	return found
}

// exposed blames the widest of the rules that add to an excess.
func (j Judge) exposed(e Exposure, groups []*secgroup.Group) (Breach, bool) {
	var counted []reach.Match
	var b traffic.Builder
	for _, g := range groups {
		for _, r := range g.Rules {
			meaning := j.Network.Read(r.Meaning)
			if _, byGroup := meaning.Spec().Remote.Group(); byGroup || !e.Concerns(meaning) || j.Answers.Has(r.ID) ||
				slices.Contains(e.Trusted, meaning.Spec().Remote) || j.InBaseline(meaning) {
				continue
			}
			counted = append(counted, reach.Match{Group: g, Rule: r})
			for p := range j.addresses(meaning).Prefixes() {
				b.Add(traffic.SpanOf(meaning), p)
			}
		}
	}
	x, ok := e.Exceeded(b.Set().Intersect(traffic.Product(e.Counted, e.Spans...)).Subtract(e.Open(j.Baseline)))
	if !ok {
		return Breach{}, false
	}
	share := func(m reach.Match) traffic.Addresses {
		if meaning := j.Network.Read(m.Rule.Meaning); traffic.SpanOf(meaning).Overlaps(x.Service) {
			return j.addresses(meaning).Intersect(x.Addresses)
		}
		return traffic.Addresses{}
	}
	widest := slices.MaxFunc(counted, func(a, b reach.Match) int { return share(a).Count().Cmp(share(b).Count()) })
	return Breach{Exposed, widest, "lets " + x.String()}, true
}
