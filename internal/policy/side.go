package policy

import (
	"iter"
	"net/netip"
	"slices"

	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// A side is the rules of one tier in one direction and one family.
type side struct {
	tier      *tier
	direction rule.Direction
	family    rule.Family

	// clauses are in order of rank.
	clauses []clause
	// grants are what is left of the Allows once the Denies are taken out.
	grants []grant
	// rules allow the same as the written flows' grants, and are merged unless the tier forbids it.
	rules []grant
	// implied are the other grants, less those that rules cover.
	implied []grant
	// withheld is what baselines deny of each network of DNS names.
	withheld map[string]traffic.Set
}

// A clause is what one flow says of one side.
type clause struct {
	flow  *flow
	spans []traffic.ServiceRange
	*peers
	// reply marks what a stateless tier needs for the flow's replies.
	reply bool
}

// region returns what the clause matches of a peer. The addresses of a named peer
// are unknown, so it stands at all of them.
func (cl *clause) region(p *peer, f rule.Family) traffic.Set {
	switch {
	case p == nil:
		return traffic.Product(cl.addresses, cl.spans...)
	case cl.holds(p):
		return traffic.Product(traffic.Everywhere(f), cl.spans...)
	}
	return traffic.Set{}
}

// A grant is one Neutron rule, and the flows that want it.
type grant struct {
	span traffic.ServiceRange
	// prefix is set if peer is nil.
	prefix netip.Prefix
	peer   *peer
	// flows are in order of rank. Grants share the slice.
	flows []*flow
	reply bool
}

func (t *tier) side(d rule.Direction, f rule.Family) *side {
	if d == rule.Ingress {
		return t.ingress.in(f)
	}
	return t.egress.in(f)
}

func (t *tier) eachSide() iter.Seq[*side] {
	return slices.Values([]*side{&t.ingress.v4, &t.ingress.v6, &t.egress.v4, &t.egress.v6})
}

func (t *tier) initSides() {
	for _, d := range []rule.Direction{rule.Ingress, rule.Egress} {
		for _, f := range bothFamilies() {
			*t.side(d, f) = side{tier: t, direction: d, family: f}
		}
	}
}

// distribute gives each side its clauses. An Open tier's egress comes last.
func (c *compiler) distribute(flows []*flow) {
	for _, f := range slices.SortedFunc(slices.Values(flows), compareRank) {
		for _, b := range f.bindings() {
			c.bind(f, b)
		}
	}
	for _, t := range c.tiers {
		if !t.open {
			continue
		}
		open := openFlow(t)
		for _, f := range c.families {
			s := t.side(rule.Egress, f)
			s.clauses = append(s.clauses, clause{flow: open, spans: []traffic.ServiceRange{traffic.Any()}, peers: new(newPeers(f, traffic.Everywhere(f), nil))})
		}
	}
}

func (c *compiler) bind(f *flow, b binding) {
	for _, family := range bothFamilies() {
		cl := clause{flow: f, spans: *f.spans.in(family), peers: b.far.peers.in(family)}
		remotes := cl.addresses.Size() + len(cl.named)
		if remotes == 0 || len(cl.spans) == 0 {
			continue
		}
		// An Allow makes about this many rules. It is better refused now than made.
		steps := len(b.tiers) * len(cl.spans) * remotes
		if f.deny {
			steps = 0
		}
		if !c.spend(f.at, steps+stepsPerClause*len(b.tiers)) {
			return
		}
		for _, t := range b.tiers {
			s := t.side(b.direction, family)
			s.clauses = append(s.clauses, cl)
		}
	}
}
