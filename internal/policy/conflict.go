package policy

import (
	"fmt"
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
// (2) Unless the group is a tier whose own rules stop the connection.
type conflict struct {
	side            *side
	allow           *clause
	deny            *flow
	allowed, denied *peer
	leak            traffic.Set
}

// findConflicts holds what was written for a peer against each Deny.
func (a *allowance) findConflicts(p *peer, written traffic.Set) {
	for _, d := range a.denies {
		deny := &a.side.clauses[d]
		denied := deny.each()
		if deny.everywhere {
			denied = []*peer{p}
		}
		for _, q := range denied {
			// A host in two groups gets the union of what they may do.
			if !a.c.spend(deny.flow.at, 1) || p != q && p.isGroup() && q.isGroup() {
				continue
			}
			if leak := a.decided(written, d, p, q); !leak.IsEmpty() {
				deny.flow.used = true
				a.c.conflicts = append(a.c.conflicts, conflict{a.side, new(*a.clause), deny.flow, p, q, leak})
			}
		}
	}
}

// reportConflicts reports each pair of flows once, by its worst conflict.
func (c *compiler) reportConflicts() {
	type pair struct{ allow, deny string }
	reported := map[pair]bool{}
	for _, severity := range []Severity{Error, Warning} {
		for _, k := range c.conflicts {
			key := pair{k.allow.flow.name, k.deny.name}
			if reported[key] || k.severity() != severity || c.stoppedAtOtherEnd(k) {
				continue
			}
			reported[key] = true
			// Only the policy's own flow is the author's to change.
			at := k.deny.at
			if k.deny.baseline {
				at = k.allow.flow.at
			}
			if severity == Error {
				c.errorf(at, "%s cannot be taken out of %s in the %s of tier %q: %s", k.deny, k.allowName(), k.side.direction, k.side.tier.group.Tier, k.explain())
			} else {
				c.warnf(at, "%s allows %s by its group, so %s does not stop a member at a denied address%s", k.allowName(), k.allowed, k.deny, k.advice())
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
	if k.denied == nil || k.denied.tier == nil {
		return false
	}
	self, f := k.side.tier.peer, k.side.family
	rules := k.denied.tier.side(opposite(k.side.direction), f).rules
	if !c.spend(k.deny.at, len(rules)) {
		return true
	}
	spans, here := k.leak.Spans(), self.whereabouts(f)
	return !slices.ContainsFunc(rules, func(g grant) bool {
		return traffic.Overlap(spans, []traffic.Span{g.span}) &&
			(g.peer == self || g.peer.isDynamic() || g.peer == nil && here.Overlaps(traffic.AddressesOf(g.prefix)))
	})
}

func (k conflict) allowName() string {
	if k.allow.reply {
		return "the replies to " + k.allow.flow.String()
	}
	return k.allow.flow.String()
}

// explain says why Neutron cannot follow, and gives the way out.
func (k conflict) explain() string {
	var why, wayOut string
	switch p, q := k.allowed, k.denied; {
	case p == q:
		why, wayOut = k.explainService()
	case p.isGroup():
		why = fmt.Sprintf("%s is allowed by its group, and its subnets hold denied addresses, such as %s", p, firstPrefix(k.leak.Addresses()))
		wayOut = fmt.Sprintf("set matchBy: Subnets on %s, so that they can be subtracted", p)
	case p == nil && q.tier != nil:
		why = fmt.Sprintf("the allowed addresses, such as %s, may hold members of %s, and no rule can leave a group out", firstPrefix(k.leak.Addresses().Intersect(k.allow.addresses)), q)
		wayOut = fmt.Sprintf("give %s its %s subnets and matchBy: Subnets, or keep its own %s from allowing the connection", q, k.side.family, opposite(k.side.direction))
	case p == nil:
		why = fmt.Sprintf("the allowed addresses may hold those of %s, which the compiler cannot know", q)
		wayOut = fmt.Sprintf("list %s in cidrs", q)
	default:
		why = fmt.Sprintf("%s may hold denied addresses, which the compiler cannot know", p)
		wayOut = fmt.Sprintf("list %s in cidrs", p)
	}
	if !k.deny.baseline && k.allow.flow.name != OpenEgress {
		wayOut += fmt.Sprintf("; or, if it is meant to win, give %s a lower priority", k.allow.flow)
	}
	return why + ": " + wayOut
}

func (k conflict) explainService() (why, wayOut string) {
	denied := k.leak.Spans()[0]
	allowed := k.allow.spans[slices.IndexFunc(k.allow.spans, denied.Overlaps)]
	why = fmt.Sprintf("Neutron has no rule for %q but %q", allowed, denied)
	switch {
	case k.allow.flow.name == OpenEgress:
		wayOut = "make the tier Restricted and allow [tcp, udp, icmp] to anywhere"
	case allowed == traffic.Any():
		wayOut = fmt.Sprintf("list the protocols in %s, such as [tcp, udp, icmp]", k.allow.flow)
	default:
		wayOut = fmt.Sprintf("list the ICMP types and codes in %s", k.allow.flow)
	}
	if !k.deny.baseline {
		wayOut += fmt.Sprintf(", or deny all of %q", allowed)
	}
	return why, wayOut
}

// advice is the way to be rid of a warning, if there is one.
func (k conflict) advice() string {
	if k.denied != nil || k.allowed.tier == nil {
		return ""
	}
	return fmt.Sprintf(": give the tier its %s subnets, to show that it has none", k.side.family)
}
