package policy

import (
	"slices"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// subtractAll turns the clauses of a tier into grants.
func (c *compiler) subtractAll(t *tier) {
	for s := range t.eachSide() {
		s.grants = c.spare.grants[:0]
		c.subtractSide(s)
		c.spare.grants, s.grants = s.grants, slices.Clone(s.grants)
	}
}

func (c *compiler) subtractSide(s *side) {
	var denies []int
	for i := 0; i < len(s.clauses) && !c.exhausted; i++ {
		cl := &s.clauses[i]
		if cl.flow.deny {
			denies = append(denies, i)
			continue
		}
		c.allow(s, cl, denies)
	}
}

// allow grants what the Denies at some indexes leave of a clause.
func (c *compiler) allow(s *side, cl *clause, denies []int) {
	a := allowance{c: c, side: s, clause: cl, flows: []*flow{cl.flow}}
	for _, d := range denies {
		if a.overlap(s.clauses[d].spans, cl.spans) {
			a.denies = append(a.denies, d)
		}
	}
	for _, p := range cl.each() {
		if c.exhausted {
			return
		}
		a.grant(p)
	}
}

// An allowance is a clause that allows, on its way to becoming grants.
type allowance struct {
	c      *compiler
	side   *side
	clause *clause
	flows  []*flow
	// denies are the indexes of the clauses before it that deny one of its services.
	denies []int
	// byBaseline is what baseline Denies take of the peer in hand, and narrowedBy is one of them.
	byBaseline traffic.Set
	narrowedBy *flow
}

// grant writes what is left of the clause for one peer.
//
//	allow tcp/1-100 from 10.0.0.0/24, after deny tcp/22 from 10.0.0.0/25
//
//	tcp/1-21    10.0.0.0/24
//	tcp/22      10.0.0.128/25
//	tcp/23-100  10.0.0.0/24
func (a *allowance) grant(p *peer) {
	if len(a.denies) == 0 && a.side.tier.unmerged && a.clause.isListed() {
		a.grantAsListed(p)
		return
	}
	if len(a.denies) == 0 {
		for _, span := range a.clause.spans {
			a.write(span, p, a.clause.addresses)
		}
		return
	}

	whole := a.clause.region(p, a.side.family)
	left := whole
	a.byBaseline = traffic.Set{}
	for _, d := range a.denies {
		deny := &a.side.clauses[d]
		if a.c.exhausted {
			return
		}
		if p != nil && !deny.holds(p) {
			a.c.spend(deny.flow.at, 1)
			continue
		}
		rest := a.subtract(left, deny.region(p, a.side.family))
		if !rest.Equal(left) {
			a.noteCut(deny.flow)
			a.noteBaselineCut(whole, d, p)
		}
		if left = rest; deny.flow.baseline && !a.clause.flow.implied && slices.ContainsFunc(a.clause.spans, isWhole) {
			decided, _ := a.decided(whole, d, p, p)
			a.byBaseline, a.narrowedBy = a.byBaseline.Union(decided), deny.flow
		}
		if !deny.flow.used {
			decided, _ := a.decided(whole, d, p, p)
			deny.flow.used = !decided.IsEmpty()
		}
	}
	a.grantLeft(p, left)
}

// grantLeft writes what the Denies have left.
func (a *allowance) grantLeft(p *peer, left traffic.Set) {
	granted := left
	for _, span := range a.clause.spans {
		granted = a.grantSpan(p, span, left.Within(span), granted)
	}
	// An implied flow yields by address alone.
	if !a.clause.flow.implied {
		a.findConflicts(p, granted)
	}
}

// grantSpan writes what is left of one span, and returns granted with all that it has written.
func (a *allowance) grantSpan(p *peer, span traffic.ServiceRange, part, granted traffic.Set) traffic.Set {
	if span.IsPorts() {
		for ports, addresses := range part.All() {
			a.write(ports, p, addresses)
		}
		return granted
	}
	if !a.c.spend(a.clause.flow.at, part.Size()) {
		return granted
	}
	// No rule says part of this span. Where a baseline has cut it, it gives way to a list.
	addresses := part.Addresses()
	if cut := a.byBaseline.Within(span).Addresses().Intersect(addresses); !cut.IsEmpty() {
		if p != nil {
			cut = addresses
		}
		for _, listed := range a.narrow(span) {
			granted = a.grantSpan(p, listed, a.intersect(part, traffic.Product(cut, listed)), granted)
		}
		addresses = addresses.Subtract(cut)
	}
	// Otherwise writing all of it is right if what is missing is allowed anyway, and is a conflict if not.
	if all := traffic.Product(addresses, span); a.c.spend(a.clause.flow.at, traffic.Cost(granted, all)) {
		granted = granted.Union(all)
		a.write(span, p, addresses)
	}
	return granted
}

func (a *allowance) write(span traffic.ServiceRange, p *peer, addresses traffic.Addresses) {
	g := grant{span: span, peer: p, flows: a.flows, reply: a.clause.reply}
	switch {
	case p == nil:
		for g.prefix = range addresses.Prefixes() {
			if !a.add(g) {
				return
			}
		}
	case len(a.denies) == 0 || !addresses.IsEmpty():
		a.add(g)
	}
}

// add reports whether the grant could be afforded.
func (a *allowance) add(g grant) bool {
	if !a.c.spend(a.clause.flow.at, stepsPerRule) {
		return false
	}
	a.side.grants = append(a.side.grants, g)
	if !g.reply {
		a.clause.flow.direction(a.side.direction).granted = true
	}
	return true
}

func (a *allowance) noteCut(deny *flow) {
	if !a.clause.reply {
		if a.clause.flow.direction(a.side.direction).cutBy = deny; deny.baseline && !slices.Contains(deny.cuts, a.clause.flow.String()) && len(deny.cuts) < maxRestrictions {
			deny.cuts = append(deny.cuts, a.clause.flow.String())
		}
	} else if !deny.baseline && a.c.spend(deny.at, stepsPerFinding) {
		a.c.warnf(deny.at, "%s also drops replies to %s, since tier %q is stateless and cannot tell them from new connections: narrow its services, or rank it later",
			deny, a.clause.flow, a.side.tier.group.Tier)
	}
}

// noteBaselineCut tells where the Deny at an index takes from the replies to a
// baseline Allow that outranks it, which would work in a stateful tier.
func (a *allowance) noteBaselineCut(replies traffic.Set, d int, p *peer) {
	deny, t, f := a.side.clauses[d].flow, a.side.tier, a.side.family
	if !a.clause.reply || compareRank(a.clause.flow, deny) > 0 {
		return
	}
	ports := traffic.LinuxPorts()
	if a.side.direction == rule.Ingress {
		ports = clientPortsOf(t)
	}
	cut, _ := a.decided(replies, d, p, p)
	for _, span := range a.clause.spans {
		needed := []traffic.ServiceRange{span}
		if span.IsPorts() {
			needed = traffic.NeededReplies(span, f, ports)
		}
		if a.overlap(cut.Spans(), needed) && a.c.spend(t.at, stepsPerFinding) {
			a.c.restrict(v1alpha1.RestrictionNarrowed, "%s drops replies to %s, since tier %q is stateless and cannot tell them from new connections: make the tier stateful, or keep its ephemeralPorts clear of what is denied",
				deny, a.clause.flow, t.group.Tier)
			return
		}
	}
}

// decided returns the part of a set that the Deny at an index decides, for a host
// that is both p and q: what it matches, less what an Allow before it does. It also
// returns those Allows.
func (a *allowance) decided(set traffic.Set, d int, p, q *peer) (traffic.Set, []*flow) {
	f, deny := a.side.family, &a.side.clauses[d]
	set = a.intersect(set, deny.region(q, f))
	for _, r := range []*peer{p, q} {
		if r.isGroup() && !set.IsEmpty() {
			set = a.intersect(set, traffic.Product(r.whereabouts(f), traffic.Any()))
		}
	}
	var exceptions []*flow
	for i := 0; i < d && !set.IsEmpty() && a.c.spend(deny.flow.at, 1); i++ {
		earlier, before := &a.side.clauses[i], set
		if earlier.flow.deny || !earlier.flow.expires.IsZero() || !a.overlap(earlier.spans, deny.spans) {
			continue
		}
		for _, r := range []*peer{nil, p, q} {
			set = a.subtract(set, earlier.region(r, f))
		}
		if !set.Equal(before) {
			exceptions = append(exceptions, earlier.flow)
		}
	}
	return set, exceptions
}

func (a *allowance) overlap(x, y []traffic.ServiceRange) bool {
	return a.c.spend(a.clause.flow.at, min(len(x), len(y))) && traffic.Overlap(x, y)
}

func (a *allowance) subtract(s, t traffic.Set) traffic.Set {
	switch {
	case t.IsEmpty():
		return s
	case !a.c.spend(a.clause.flow.at, stepsPerOperation+stepsPerRange*traffic.SubtractCost(s, t)):
		return traffic.Set{}
	}
	return s.Subtract(t)
}

func (a *allowance) intersect(s, t traffic.Set) traffic.Set {
	if !a.c.spend(a.clause.flow.at, stepsPerOperation+stepsPerRange*traffic.IntersectCost(s, t)) {
		return traffic.Set{}
	}
	return s.Intersect(t)
}
