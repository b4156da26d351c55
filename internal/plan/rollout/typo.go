package rollout

import (
	"fmt"
	"slices"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
)

// The provider holds ports that an edit would release while a new selector matches nothing.
// It cannot where an old target lingers: by the step that drops that one, the new selector
// is no longer new. So a target that is added meanwhile is marked, and the hold is made here.

// holdForTypos keeps lingering targets while a marked one selects no port.
func (p *policy) holdForTypos() {
	var unknown *tier
	var vacant []*tier
	for _, t := range p.tiers {
		switch s, known := p.statuses[addedName(t.Tier)]; {
		case !t.marked():
		case !known:
			unknown = t
		case s.PortCount == 0:
			vacant = append(vacant, t)
		}
	}
	if unknown == nil && len(vacant) == 0 {
		return
	}
	for _, t := range p.tiers {
		ports, strands := p.unreleased(t)
		switch {
		case !strands:
		case len(vacant) == 0:
			t.lingers = describePorts(unknown)
		default:
			t.lingers, t.unreleased = describePorts(vacant[0]), fmt.Sprintf(
				"the attachTo of tier %s selects no port, so this tier's group stays on %s: correct that attachTo, or remove it to release them on purpose",
				vacant[0].Tier, ports)
			// The rules stay too, as for any ports that are yet to arrive.
			for _, to := range vacant {
				to.progress, to.selected = underWay, nil
			}
		}
	}
}

// marked reports whether the tier's wanted target was added while another lingered.
func (t *tier) marked() bool {
	return t.wants != nil && !t.gains && slices.ContainsFunc(t.has, func(target neutron.AttachmentTarget) bool { return target.Name == addedName(t.Tier) })
}

// unreleased reports whether a tier may linger on ports that no wanted target has, and names them.
func (p *policy) unreleased(t *tier) (string, bool) {
	var ids []string
	unlisted := false
	for _, target := range t.has {
		if isKept(target.Name) && exceeds(target, p.Wanted.Spec.ForProvider.Targets...) {
			s, known := p.statuses[target.Name]
			ids, unlisted = append(ids, s.PortIDs...), unlisted || !known || s.PortCount > len(s.PortIDs)
		}
	}
	for name, s := range p.statuses {
		if !isKept(name) {
			ids = subtract(ids, s.PortIDs)
		}
	}
	if unlisted {
		return "its old ports", true
	}
	slices.Sort(ids)
	return "the ports " + textfmt.Summarize(slices.Compact(ids)), len(ids) > 0
}
