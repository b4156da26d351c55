// Package rollout orders an edit of a policy across its groups and ports. It does no I/O.
//
// The provider edits one group, or one port, with no gap. But it works on each in
// no set order, and an edit may hand traffic from one to another. Renaming the
// tier app to api, where web may reach it, takes three steps:
//
//	step  once                     web may send to  the port carries
//	1                              app, api         app
//	2     api's rules are in place app, api         api
//	3     the port has moved       api              api, and app is deleted
//
// Each step is worked out afresh from the wanted and the found objects, so there is no
// state to lose. Only what may share traffic with something unfinished is held back:
// most edits, and every plain removal, take one step. Next
//
//  1. reads how each tier's rules and ports stand (tier.go, rules.go, ports.go, selector.go, status.go);
//  2. decides what to hold back where traffic passes from one tier to another (class.go,
//     successors.go, handover.go), between a tier and groups outside the policy
//     (foreign.go, essentials.go), or to a selector that matches nothing (typo.go);
//  3. writes that as entries and targets (entries.go, targets.go, name.go).
package rollout

import (
	"cmp"
	"slices"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
)

// A Group is one tier's SecurityGroup.
type Group struct {
	Tier string
	// Wanted is nil if the tier was removed, and Found if it is new.
	Wanted, Found *neutron.SecurityGroup
}

// An Edit is what a policy asks for, and the objects that it has.
type Edit struct {
	Groups []Group
	// Found is nil while the attachment does not exist.
	Wanted, Found *neutron.PortAttachment
	// Subnets are those that the wanted rules were compiled on.
	Subnets []neutron.SubnetObservation
}

// A Step is what to ask for now, where that is not yet what is wanted.
type Step struct {
	// Rules has, by tier, the whole list of each group that keeps unwanted rules, and of
	// each removed one that stays.
	Rules map[string][]neutron.NamedRule
	// Attachment is nil if the wanted one will do.
	Attachment *neutron.PortAttachmentParameters
	// Holds say why, in order of tier.
	Holds []Hold
	// Unreleased are the tiers that keep their ports until the user corrects a selector.
	Unreleased []Hold
	// Overflows name the objects that have no room for what they should hold back. Such
	// a step may cut traffic, and is not to be taken.
	Overflows []string
}

// A Hold is something that an edit removes, and that is still in force.
type Hold struct {
	Tier string
	// Message names it, and what it waits for.
	Message string
}

// Next returns the step to take. Its error is ErrTooLarge, or one of cancelled, such as a context's Err.
func Next(e Edit, cancelled func() error) (Step, error) {
	return next(e, &meter{limit: maxSteps, cancelled: cancelled})
}

func next(e Edit, m *meter) (Step, error) {
	p := read(e)
	if p.meter = m; !p.ends() && !p.tightens() && !slices.ContainsFunc(p.tiers, p.admits) {
		return Step{}, nil
	}
	// Each of these builds on what those before it have held back.
	p.holdForTypos()
	p.findHandovers()
	p.holdForSubnets()
	p.delayAdmissions()
	p.spreadFreeze()
	if p.holdForReleases(); m.err != nil {
		return Step{}, m.err
	}
	return p.step(), nil
}

// step writes what is held back as entries and targets.
func (p *policy) step() Step {
	s := Step{Rules: map[string][]neutron.NamedRule{}}
	var ruleHolds []Hold
	for _, t := range p.tiers {
		if ruleHolds = append(ruleHolds, t.keepRules()...); t.overflows {
			s.Overflows = append(s.Overflows, "the SecurityGroup of tier "+t.Tier)
		}
	}
	p.markPeers()
	p.keepAdopted()
	if s.Attachment, s.Holds = p.attachment(); s.Attachment != nil && len(s.Attachment.Targets) > neutron.MaxTargets {
		s.Attachment, s.Holds, s.Overflows = nil, nil, append(s.Overflows, "the PortAttachment")
	}
	// A removed tier stays for its entries, its targets or its name, so this comes last.
	for _, t := range p.tiers {
		if rules, differs := t.entries(); differs {
			s.Rules[t.Tier] = rules
		}
		if t.unreleased != "" && t.lingers != "" && s.Attachment != nil {
			s.Unreleased = append(s.Unreleased, Hold{t.Tier, t.unreleased})
		}
	}
	p.listRemoved(&s)
	s.Holds = append(s.Holds, ruleHolds...)
	slices.SortStableFunc(s.Holds, func(a, b Hold) int { return cmp.Compare(a.Tier, b.Tier) })
	return s
}
