package rollout

import (
	"cmp"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/attach"
)

// attachment returns the attachment for this step, or nil if the wanted one will do.
func (p *policy) attachment() (*neutron.PortAttachmentParameters, []Hold) {
	if p.Wanted == nil && p.Found == nil {
		return nil, nil
	}
	a := &neutron.PortAttachmentParameters{Mode: cmp.Or(p.Wanted, p.Found).Spec.ForProvider.Mode}
	// What a foreign group allows is unknown, so any missing rule may be its successor.
	keepsForeign := p.turnsExclusive() && p.incomplete != ""
	if keepsForeign {
		a.Mode = p.Found.Spec.ForProvider.Mode
	}
	frozen, names := p.frozenTiers(), sets.New[string]()
	for _, t := range frozen {
		for _, target := range t.has {
			names.Insert(target.Name)
		}
	}
	var holds []Hold
	for _, t := range p.tiers {
		if !p.mayLinger(t) {
			t.lingers = ""
		}
		a.Targets = append(a.Targets, t.targets(names)...)
		switch {
		case t.frozen != "" && t.loses:
			holds = append(holds, Hold{t.Tier, "its ports stay as they were until " + t.frozen})
		case t.lingers != "":
			holds = append(holds, Hold{t.Tier, "its group stays on its old ports until " + t.lingers})
		case keepsForeign && t.wants != nil:
			holds = append(holds, Hold{t.Tier, "its ports keep their other groups until " + p.incomplete})
		}
	}
	if len(holds)+len(frozen) == 0 {
		return nil, nil
	}
	return a, holds
}

// mayLinger reports whether a tier's ports can carry its group beside their new ones.
// Neutron does not mix stateful groups with stateless ones.
func (p *policy) mayLinger(t *tier) bool {
	return t.lingers != "" && !slices.ContainsFunc(p.tiers, func(to *tier) bool { return to.stateless() != t.stateless() && t.passesPorts(to) })
}

// targets returns the tier's targets for this step. It takes the names of those that it keeps.
func (t *tier) targets(names sets.Set[string]) []neutron.AttachmentTarget {
	if t.frozen != "" {
		return t.has
	}
	var targets []neutron.AttachmentTarget
	if t.wants != nil {
		targets = append(targets, *t.wants)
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
	found := sync.OnceValue(func() attach.IDs { return foundOnPorts(p.Found) })
	for _, t := range p.tiers {
		if t.Wanted == nil && t.loses && (len(t.kept) > 0 || t.named) && found().Has(t.Found.Status.AtProvider.ID) {
			t.lingers = cmp.Or(t.lingers, "no rule needs it")
		}
	}
}

// spreadFreeze keeps both halves of a move together, so that it still takes one write.
func (p *policy) spreadFreeze() {
	for queue := p.frozenTiers(); len(queue) > 0; queue = queue[1:] {
		for _, other := range p.tiers {
			if t := queue[0]; other.frozen == "" && (t.passesPorts(other) || other.passesPorts(t)) {
				other.frozen, queue = t.frozen, append(queue, other)
			}
		}
	}
}

func (p *policy) frozenTiers() []*tier {
	return slices.DeleteFunc(slices.Clone(p.tiers), func(t *tier) bool { return t.frozen == "" })
}
