package policy

import (
	"slices"

	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// A conflict is traffic that a Deny decides and that the rules of a later Allow
// may still let through one side. A host may be at an address, in a group and
// behind a DNS name all at once, and a rule can say only one of these:
//
//	                 denied: addresses   a group         names or an address group
//	allowed:
//	addresses        subtracted          error (2)       error
//	a group          error (1)           independent     warning
//	names, addr. gr. error               error (2)       error
//
// A peer under a Deny of itself, or of anywhere, is subtracted. So are ports, but
// not a protocol from "any" or a type from "icmp".
//
// (1) A warning, if no subnets say where the group's members are.
// (2) Unless the denied group is a tier whose own rules stop the connection.
//
// With a baseline's Deny, most of these are settled otherwise (narrow.go).
//
// A virtual IP is a host of its tier, so it adds no conflict between that tier and another.
type conflict struct {
	side            *side
	allow           *clause
	deny            *flow
	allowed, denied *peer
	leak            traffic.Set
}

// findConflicts holds what was written for a peer against each Deny.
func (a *allowance) findConflicts(p *peer, granted traffic.Set) {
	for _, d := range a.denies {
		deny := &a.side.clauses[d]
		denied := deny.each()
		if deny.everywhere {
			denied = []*peer{p}
		}
		for _, q := range denied {
			if !a.c.spend(deny.flow.at, 1) {
				return
			}
			// A host in two groups gets the union of what they may do.
			if p != q && p.isGroup() && q.isGroup() {
				continue
			}
			leak, exceptions := a.decided(a.lessVirtual(granted, deny, p, q), d, p, q)
			// Even if they write no rule, the policy may be refused without them.
			for _, f := range exceptions {
				f.used = true
			}
			if !leak.IsEmpty() && a.c.spend(deny.flow.at, stepsPerFinding) {
				deny.flow.used = true
				if k := (conflict{a.side, new(*a.clause), deny.flow, p, q, leak}); !a.yields(k) {
					a.c.conflicts = append(a.c.conflicts, k)
				}
			}
		}
	}
}

// lessVirtual leaves out the virtual IPs whose tiers are held against the same peer anyway.
func (a *allowance) lessVirtual(set traffic.Set, deny *clause, p, q *peer) traffic.Set {
	switch {
	case p != nil && q == nil:
		return a.subtract(set, traffic.Product(deny.virtual, traffic.Any()))
	case p == nil && q != nil && q.tier != nil:
		return a.subtract(set, traffic.Product(a.clause.virtual, traffic.Any()))
	}
	return set
}

// reportConflicts reports each pair of flows once, by its worst conflict.
func (c *compiler) reportConflicts() {
	type pair struct{ allow, deny *flow }
	reported := map[pair]bool{}
	for _, severity := range []Severity{Error, Warning} {
		for _, k := range c.conflicts {
			key := pair{k.allow.flow, k.deny}
			if c.exhausted || reported[key] || k.severity() != severity || c.stoppedAtOtherEnd(k) {
				continue
			}
			reported[key] = true
			// Only the policy's own flow is the author's to change.
			at := k.deny.at
			if k.deny.baseline {
				at = k.allow.flow.at
			}
			if severity == Error {
				c.spend(at, k.leak.Size()+k.allow.addresses.Size())
				c.errorf(at, "%s cannot override %s in tier %q, since %s", k.deny, k.allowName(), k.side.tier.group.Tier, k.explain())
			} else {
				c.warnf(at, "%s does not stop a member of %s at a denied address, since %s allows the whole group%s", k.deny, k.allowed, k.allowName(), k.advice())
			}
		}
	}
}

func (k conflict) severity() Severity {
	if k.allowed.isGroup() && (k.denied.isDynamic() || k.denied == nil && !k.allowed.hasSubnets(k.side.family)) {
		return Warning
	}
	return Error
}

// stoppedAtOtherEnd reports whether the denied peer is a tier whose own rules let
// none of the leak through to this one.
func (c *compiler) stoppedAtOtherEnd(k conflict) bool {
	// A member may get out as one of another tier. An Allow of addresses lets that tier
	// in anyway, whereas an Allow of the denied tier itself does not.
	if k.denied == nil || k.denied.tier == nil || k.allowed == k.denied {
		return false
	}
	self, f := k.side.tier.peer, k.side.family
	rules := k.denied.tier.side(k.side.direction.Opposite(), f).rules
	spans, here := k.leak.Spans(), self.whereabouts(f)
	if !c.spend(k.deny.at, len(spans)+stepsPerRange*len(rules)) {
		return true
	}
	return !slices.ContainsFunc(rules, func(g grant) bool {
		switch {
		case !traffic.Overlap(spans, []traffic.ServiceRange{g.span}):
			return false
		case g.peer == nil:
			return here.Overlaps(traffic.AddressesOf(g.prefix))
		case g.peer == self, g.peer.isDynamic():
			return true
		}
		// A host of this tier may be in the rule's tier too, and so within its reach.
		other := g.peer.tier
		return other != nil && here.Overlaps(g.peer.whereabouts(f)) &&
			!c.admits(other.side(k.side.direction, f), k.denied, k.leak.Within(g.span))
	})
}

// admits reports whether a side's rules allow a peer all of a set.
func (c *compiler) admits(s *side, p *peer, set traffic.Set) bool {
	var b traffic.Builder
	for _, g := range s.rules {
		switch {
		case !g.expires().IsZero():
		case g.peer == nil:
			b.Add(g.span, g.prefix)
		case g.peer == p:
			b.Add(g.span, s.family.Everything())
		}
	}
	if !c.spend(s.tier.at, stepsPerOperation*(1+len(s.rules))+stepsPerRange*b.Cost()) {
		return true
	}
	allowed := b.Set()
	return !c.spend(s.tier.at, stepsPerRange*traffic.Cost(set, allowed)) || set.Subtract(allowed).IsEmpty()
}
