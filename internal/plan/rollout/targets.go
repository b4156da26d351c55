package rollout

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
)

// What a PortAttachment's schema allows.
const (
	maxKeepGroups  = 64
	maxPolicyTiers = 400
)

// attachment returns the attachment for this step, or nil if the wanted one will do.
func (p *policy) attachment() (*neutron.PortAttachmentParameters, []Hold) {
	a, incomplete := p.Wanted.Spec.ForProvider, ""
	a.Targets = nil
	if p.tightens() {
		incomplete = p.incomplete()
	}
	if incomplete != "" {
		p.keepForeign(&a)
	}
	frozen, names := p.frozenTiers(), sets.New[string]()
	for _, t := range frozen {
		for _, target := range t.has {
			names.Insert(target.Name)
		}
	}
	lingering := false
	for _, t := range p.tiers {
		if !p.mayLinger(t) {
			t.lingers = ""
		}
		lingering = lingering || t.lingers != ""
	}
	var holds []Hold
	for _, t := range p.tiers {
		a.Targets = append(a.Targets, t.targets(names, lingering)...)
		switch {
		case t.frozen != "" && t.loses:
			holds = append(holds, Hold{t.Tier, "its ports stay as they were until " + t.frozen})
		case t.lingers != "":
			holds = append(holds, Hold{t.Tier, "its group stays on its old ports until " + t.lingers})
		case incomplete != "" && t.wants != nil:
			holds = append(holds, Hold{t.Tier, "its ports keep their other groups until " + incomplete})
		}
	}
	if len(holds)+len(frozen) == 0 {
		return nil, nil
	}
	return &a, holds
}

// keepForeign has an attachment take no group that the found one leaves on.
func (p *policy) keepForeign(a *neutron.PortAttachmentParameters) {
	found := p.Found.Spec.ForProvider
	if strictness(p.Found) < strictness(p.Wanted) {
		a.Mode = found.Mode
	}
	if a.KeepGroups = slices.Concat(a.KeepGroups, subtract(found.KeepGroups, a.KeepGroups)); len(a.KeepGroups) > maxKeepGroups {
		a.KeepGroups = found.KeepGroups
	}
}

// listRemoved keeps each removed tier that stays in the attachment's policy. Otherwise its
// group would count as foreign on its own ports, and their subnets would be forgotten.
func (p *policy) listRemoved(s *Step) {
	var removed []neutron.PolicyTier
	for _, t := range p.tiers {
		if _, stays := s.Rules[t.Tier]; stays && t.Wanted == nil {
			listed := policyTier(p.Found, t.Tier)
			listed.Name, listed.GroupRef.Name, listed.Leaving = t.Tier, t.object, true
			removed = append(removed, listed)
		}
	}
	wanted := p.Wanted.Spec.ForProvider
	if len(removed) == 0 || wanted.Policy == nil || len(wanted.Policy.Tiers)+len(removed) > maxPolicyTiers {
		return
	}
	s.Attachment = cmp.Or(s.Attachment, &wanted)
	s.Attachment.Policy = new(*wanted.Policy)
	s.Attachment.Policy.Tiers = slices.Concat(wanted.Policy.Tiers, removed)
}

// policyTier returns what an attachment, which may be nil, says of a tier.
func policyTier(a *neutron.PortAttachment, name string) neutron.PolicyTier {
	if a != nil && a.Spec.ForProvider.Policy != nil {
		for _, t := range a.Spec.ForProvider.Policy.Tiers {
			if t.Name == name {
				return t
			}
		}
	}
	return neutron.PolicyTier{}
}

// mayLinger reports whether a tier's ports can carry its group beside their new ones.
// Neutron does not mix stateful groups with stateless ones.
func (p *policy) mayLinger(t *tier) bool {
	return t.lingers != "" && !slices.ContainsFunc(p.tiers, func(to *tier) bool { return to.stateless() != t.stateless() && t.passesPorts(to) })
}

// targets returns the tier's targets for this step. It takes the names of those that it keeps.
// lingering is set if any tier keeps its old ports.
func (t *tier) targets(names sets.Set[string], lingering bool) []neutron.AttachmentTarget {
	if t.frozen != "" {
		return t.has
	}
	var targets []neutron.AttachmentTarget
	if t.wants != nil {
		targets = append(targets, *t.wants)
		if lingering && (t.gains || t.marked()) {
			targets[0].Name = addedName(t.Tier)
		}
	}
	for _, target := range t.has {
		if target.PortSelector = t.lost(target); t.lingers != "" && !empty(target.PortSelector) {
			target.Name = keptName(target.Name, names)
			targets = append(targets, target)
		}
	}
	return targets
}

// keepAdopted has a removed tier keep its targets for as long as its object stays, if the
// attachment did not put its group on the ports. Such a group comes off only while it is being
// deleted, and is forgotten as soon as no target names it.
func (p *policy) keepAdopted() {
	for _, t := range p.tiers {
		if t.Wanted == nil && t.loses && (len(t.kept) > 0 || t.named) && slices.Contains(p.Found.Status.AtProvider.AdoptedGroupIDs, t.Found.Status.AtProvider.ID) {
			t.lingers = cmp.Or(t.lingers, "no rule needs it")
		}
	}
}

// spreadFreeze keeps both halves of a move together, so that it still takes one write, and partners too.
func (p *policy) spreadFreeze() {
	for queue := p.frozenTiers(); len(queue) > 0; queue = queue[1:] {
		for _, other := range p.tiers {
			if t := queue[0]; other.frozen == "" && (t.passesPorts(other) || other.passesPorts(t) || slices.Contains(t.partners, other)) {
				other.frozen, queue = t.frozen, append(queue, other)
			}
		}
	}
}

func (p *policy) frozenTiers() []*tier {
	return slices.DeleteFunc(slices.Clone(p.tiers), func(t *tier) bool { return t.frozen == "" })
}
