package rollout

import (
	"cmp"
	"fmt"
)

// A handover is traffic that a found rule carries now, and a wanted rule will.
type handover struct {
	from, to ruleClass
	// successor is one of the wanted rules.
	successor place
	// takes is set if joining a tier takes a port out of foreign groups.
	takes bool
}

// here returns the tiers that the traffic's own end passes between, and there those of
// its other end. Each is nil if that end stays where it is, or is no tier.
func (h handover) here() (leaves, joins *tier)  { return h.passage(h.from.in, h.to.in) }
func (h handover) there() (leaves, joins *tier) { return h.passage(h.from.peer, h.to.peer) }

func (h handover) passage(from, to *tier) (leaves, joins *tier) {
	if from == to {
		return nil, nil
	}
	if from != nil && from.loses {
		leaves = from
	}
	// A port that is refused may stay so. It delays only an edit that was waiting already.
	if to != nil && (to.progress == underWay || to.progress == refused && h.from.kept) {
		joins = to
	}
	return leaves, joins
}

// findHandovers holds back whatever the traffic of some handover still needs.
func (p *policy) findHandovers() {
	ending, starting := p.changingLanes()
	// Only an early successor freezes a tier. After those, less is left to hold back for the others.
	for _, early := range []bool{true, false} {
		next := starting.successors(func(to ruleClass) bool { return to.early() == early }, p.feeds, p.meter)
		for _, from := range ending.order {
			for _, at := range ending.places[from] {
				if from.covered(at, early) {
					continue
				}
				for to, successor := range next.of(from, at.rule) {
					handover{from, to, successor, takes(p.Wanted)}.protect(at)
					if from.covered(at, early) {
						break
					}
				}
			}
		}
	}
}

// protect decides what one handover needs.
//
//	while                                 what stays
//	the successor or its group is not in  the ports, where they are
//	both ends are to change groups        the ports, in their old groups too
//	any of that, or a port is on its way  the old rule
func (h handover) protect(at place) {
	leaves, joins := h.here()
	peerLeaves, peerJoins := h.there()

	// It is too early for ports to move.
	if h.to.missing || joins != nil && !joins.ready() || peerJoins != nil && !peerJoins.ready() {
		h.freeze(leaves)
		h.freeze(peerLeaves)
		// A port may leave that foreign group as it joins a tier.
		if h.takes && h.from.foreign && peerJoins != nil && peerJoins.gains {
			h.freeze(peerJoins)
		}
	}
	// Ports are written one by one. With one end moved and the other not, neither rule would match.
	for _, pair := range [][2]*tier{{leaves, peerJoins}, {peerLeaves, joins}} {
		if old, other := pair[0], pair[1]; old != nil && other != nil && old.lingers == "" {
			old.lingers = describePorts(other)
		}
	}

	// Within one group, the provider waits for the successor by itself. But a rule that
	// has left the spec could no longer keep its peer's ports where they are.
	waits := joins != nil || peerJoins != nil || h.to.missing && (h.from.in != h.to.in || peerLeaves != nil)
	if h.from.revoked && waits && h.from.in.held[at] == "" {
		h.from.in.held[at] = h.awaits()
	}
}

// freeze keeps the targets of a tier, which may be nil, as they are.
func (h handover) freeze(t *tier) {
	if t != nil && t.frozen == "" {
		t.frozen = h.awaits()
	}
}

// awaits says what is yet to happen, to follow "until".
func (h handover) awaits() string {
	if h.to.missing {
		return describeRule(h.to.in, h.successor)
	}
	_, joins := h.here()
	_, peerJoins := h.there()
	return describePorts(cmp.Or(joins, peerJoins))
}

func describeRule(t *tier, at place) string {
	return fmt.Sprintf("tier %s has rule %q", t.Tier, at.entry)
}

func describePorts(t *tier) string {
	return fmt.Sprintf("the group of tier %s is on its ports", t.Tier)
}
