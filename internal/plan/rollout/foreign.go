package rollout

import (
	"cmp"
	"slices"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

// Unless the mode is Additive, a port loses foreign groups as it joins its first tier, and
// gets them back as it leaves its last. So traffic is handed over between a tier's rules
// and rules that the policy cannot see.

// strictness orders modes by how many groups they take.
func strictness(a *neutron.PortAttachment) int {
	return slices.Index([]neutron.AttachmentMode{neutron.ReplaceDefault, neutron.Exclusive}, a.Spec.ForProvider.Mode) + 1
}

// takes reports whether an attachment, which may be nil, takes foreign groups off its ports.
func takes(a *neutron.PortAttachment) bool { return a != nil && strictness(a) > 0 }

// stricter reports whether one attachment may take a group that the other leaves on.
func stricter(a, b *neutron.PortAttachment) bool {
	return takes(a) && b != nil &&
		(strictness(a) > strictness(b) || len(subtract(b.Spec.ForProvider.KeepGroups, a.Spec.ForProvider.KeepGroups)) > 0)
}

// tightens reports whether the edit may take more foreign groups off all ports.
func (p *policy) tightens() bool { return stricter(p.Wanted, p.Found) }

// admits reports whether the edit may take foreign groups off a port that joins the tier.
func (p *policy) admits(t *tier) bool {
	return t.gains && takes(p.Wanted) && p.Found != nil && exceeds(*t.wants, p.Found.Spec.ForProvider.Targets...)
}

// releases reports whether the edit may give foreign groups back to one of the tier's ports.
func (p *policy) releases(t *tier) bool {
	return takes(p.Found) && slices.ContainsFunc(t.has, func(target neutron.AttachmentTarget) bool {
		return stricter(p.Found, p.Wanted) || exceeds(target, p.Wanted.Spec.ForProvider.Targets...)
	})
}

// missing returns the wanted rules that the tier's group does not have yet.
func (t *tier) missing() []place {
	if t.revokesFirst() {
		return nil
	}
	made := inPlace(t.places(t.Found), t.states())
	return slices.DeleteFunc(slices.Clone(t.places(t.Wanted)), func(at place) bool { return made[at.rule] })
}

// incomplete says what must happen before all ports can lose foreign groups, to follow "until".
// What such a group allows is unknown, so any missing rule may be its successor. And a rule
// that names a tier matches a peer only once that has the tier's group.
func (p *policy) incomplete() string {
	for _, t := range p.tiers {
		for _, at := range t.missing() {
			if peer := p.laneOf(t, at.rule).peer; t.wants != nil || peer != nil && peer.wants != nil {
				return describeRule(t, at)
			}
		}
	}
	for _, t := range p.tiers {
		// A stateless group cannot go on beside default, which is stateful.
		if t.wants != nil && !t.stateless() && (t.progress == underWay || t.progress == refused && !gaveUp(p.Found)) {
			return describePorts(t)
		}
	}
	return ""
}

// delayAdmissions keeps ports out of a tier until the rules that are to carry their traffic
// are in place, at both of its ends. A failure keeps no port out.
func (p *policy) delayAdmissions() {
	admits := map[*tier]bool{}
	for _, t := range p.tiers {
		if p.admits(t) && !t.failing() && !t.revokesFirst() {
			admits[t] = true
		}
	}
	if len(admits) == 0 {
		return
	}
	p.findPartners(admits)
	for _, t := range p.tiers {
		for _, at := range t.missing() {
			peer := p.laneOf(t, at.rule).peer
			// What a network names may never come.
			if t.failing() || !byAddress(at.rule) && (peer == nil || peer.failing()) {
				continue
			}
			// The attachment waits for a new group by itself, but one that is being edited stays Ready.
			if admits[t] && (t.ready() || len(t.partners) > 0) {
				t.frozen = cmp.Or(t.frozen, describeRule(t, at))
			}
			// The ports of a tier with no attachTo still have the groups that the peer's are to leave.
			if admits[peer] && t.wants == nil {
				peer.frozen = cmp.Or(peer.frozen, describeRule(t, at))
			}
		}
	}
}

// findPartners pairs the tiers that admit ports at the two ends of a rule. While one end has
// left its foreign groups and the other has not joined its tier, nothing passes between them.
func (p *policy) findPartners(admits map[*tier]bool) {
	for _, t := range p.tiers {
		if !admits[t] {
			continue
		}
		for _, at := range t.places(t.Wanted) {
			if peer := p.laneOf(t, at.rule).peer; peer != t && admits[peer] && !slices.Contains(t.partners, peer) {
				t.partners, peer.partners = append(t.partners, peer), append(peer.partners, t)
			}
		}
	}
}

// holdForReleases holds the rules of a tier whose ports are yet to get their foreign groups
// back: its essentials, and those whose other end goes on allowing the traffic by address.
func (p *policy) holdForReleases() {
	if p.Found == nil {
		return
	}
	reason, ok := judged(p.Found)
	writing, releasing := !ok || reason == neutron.ReasonApplying, slices.ContainsFunc(p.tiers, p.releases)
	// A group that is being deleted keeps its rules for as long as a port has it. One that stays
	// must be told to, and what it then holds may make another stay.
	for done := map[*tier]bool{}; ; {
		named := p.heldPeers()
		before := len(done)
		for _, t := range p.tiers {
			if done[t] || t.Wanted == nil && t.frozen == "" && t.lingers == "" && len(t.held) == 0 && !named[t] {
				continue
			}
			done[t] = true
			if releases := p.releases(t) || releasing && t.strays && len(t.has) == 0; t.Found != nil && !t.revokesFirst() && (releases || writing) {
				p.holdForRelease(t, releases)
			}
		}
		if len(done) == before || p.err != nil {
			return
		}
	}
}

// heldPeers returns the tiers that held rules name.
func (p *policy) heldPeers() map[*tier]bool {
	peers := map[*tier]bool{}
	for _, t := range p.tiers {
		for at := range t.held {
			if !p.spend() {
				return nil
			}
			peers[p.laneOf(t, at.rule).peer] = true
		}
	}
	return peers
}

// holdForRelease holds more rules only while ports are still to be released. After that it keeps those that it held.
func (p *policy) holdForRelease(t *tier, more bool) {
	wanted, states := t.wantedRules(), t.states()
	// A tier that goes on following subnets has dropped a rule for another reason.
	follows := policyTier(p.Wanted, t.Tier).FollowsSubnets
	for _, at := range t.places(t.Found) {
		if t.held[at] != "" || wanted[at.rule] || t.neverMade(states[at.entry]) || !more && !isKept(at.entry) {
			continue
		}
		peer := p.laneOf(t, at.rule).peer
		// The provider forgets the subnets before it has written the ports, so what was held stays.
		if !follows && byAddress(at.rule) && (!more || t.carries(at.rule, p.essentials())) ||
			slices.ContainsFunc(p.tiers, func(other *tier) bool {
				return !p.spend() || (peer == nil || p.feeds(peer, other)) && other.meets(at.rule)
			}) {
			t.held[at] = "its ports have their other groups back"
		}
	}
}

// meets reports whether the tier is to allow, by address, the other end of a rule's traffic.
func (t *tier) meets(r rule.Rule) bool {
	s := r.Spec()
	s.Direction, s.Remote = s.Direction.Opposite(), rule.FromPrefix(s.Family.Everything())
	mirror, _ := rule.New(s) // An invalid one overlaps everything.
	_, found := t.addressed().Find(mirror)
	return found
}

func (t *tier) indexByAddress() *rule.Index {
	var rules []rule.Rule
	for _, at := range t.places(t.Wanted) {
		if byAddress(at.rule) {
			rules = append(rules, at.rule)
		}
	}
	return rule.NewIndex(slices.Values(rules))
}
