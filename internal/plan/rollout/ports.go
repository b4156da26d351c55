package rollout

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
)

// A progress is how far a tier's ports are from carrying its group. A greater one is further.
type progress int

const (
	attached progress = iota
	// refused is a target with a port that cannot have the group, which may last.
	refused
	underWay
)

// ports is a tier's part of the attachment.
type ports struct {
	// wants is nil if the tier is to have no target. has may be several, during an edit.
	wants *neutron.AttachmentTarget
	has   []neutron.AttachmentTarget
	// gains and loses tell whether the edit adds a selector, and whether it drops one.
	gains, loses bool
	progress     progress
	// selected has the ports of its present targets, and is nil if they are not all known.
	selected sets.Set[string]
	// strays is set if its group may be on other ports too: a port that is on its way has
	// left its old tier's targets, but not yet its group.
	strays bool
}

func (p *policy) readPorts() {
	for i, target := range p.Wanted.Spec.ForProvider.Targets {
		p.tierOf(target).wants = &p.Wanted.Spec.ForProvider.Targets[i]
	}
	reason := neutron.ReasonApplying
	if p.Found != nil {
		for _, target := range p.Found.Spec.ForProvider.Targets {
			if t := p.tierOf(target); t != nil {
				t.has = append(t.has, target)
			}
		}
		if why, ok := judged(p.Found); ok {
			reason = why
			for _, s := range p.Found.Status.AtProvider.Targets {
				p.statuses[s.Name] = s
			}
		}
	}
	moving := false
	for _, t := range p.tiers {
		t.gains = t.wants != nil && exceeds(*t.wants, t.has...)
		t.loses = slices.ContainsFunc(t.has, func(target neutron.AttachmentTarget) bool { return !empty(t.lost(target)) })
		t.readStatus(p.statuses)
		// Ports that the attachment may not write are not worth waiting for.
		if reason == neutron.ReasonDrifted {
			t.progress = attached
		}
		moving = moving || t.progress != attached && t.ready()
		if t.gains {
			t.progress = underWay
		}
	}
	for _, t := range p.tiers {
		t.strays = moving && !onlyRefused(p.Found)
	}
}

func (p *policy) tierOf(target neutron.AttachmentTarget) *tier {
	if len(target.GroupRefs) == 0 {
		return nil
	}
	return p.byObject[target.GroupRefs[0].Name]
}

func (p *ports) readStatus(statuses map[string]neutron.TargetStatus) {
	selected, known := sets.New[string](), true
	for _, target := range p.has {
		s, ok := statuses[target.Name]
		selected.Insert(s.PortIDs...)
		known = known && ok && s.PortCount <= len(s.PortIDs)
		switch {
		case s.State == neutron.RuleRejected:
			p.progress = max(p.progress, refused)
		case s.State != neutron.RuleApplied:
			p.progress = underWay
		}
	}
	if known {
		p.selected = selected
	}
}

// lost returns the part of one of the tier's targets that it no longer wants.
func (p *ports) lost(target neutron.AttachmentTarget) neutron.PortSelector {
	if p.wants == nil {
		return target.PortSelector
	}
	return without(target.PortSelector, *p.wants)
}

// future returns the ports that the tier may come to have, or nil if they are not all known.
func (p *ports) future() sets.Set[string] {
	if !p.gains {
		return p.selected
	}
	gained := without(p.wants.PortSelector, p.has...)
	if p.selected == nil || len(gained.ServerIDs)+len(gained.PortTags) > 0 || gained.NeedsNova() || !gained.Picks() {
		return nil
	}
	ids := p.selected.Clone()
	for _, id := range gained.PortIDs {
		ids.Insert(string(id))
	}
	return ids
}

// feeds reports whether a port that carries t's group may be one that is to carry the other's.
// Of a tier with no attachTo nothing is known, and nothing is promised.
func (t *tier) feeds(other *tier) bool {
	switch {
	case t == other:
		return true
	case other.wants == nil || len(t.has) == 0 && !t.strays:
		return false
	}
	if future := other.future(); t.selected != nil && future != nil && !t.strays {
		return len(t.selected.Intersection(future)) > 0
	}
	// In doubt, a failure must not block a revocation in a tier that keeps its ports.
	return t.loses || !other.failing()
}

// passesPorts reports whether a port may be leaving the tier for the other.
func (t *tier) passesPorts(to *tier) bool { return t.loses && to.gains && t.feeds(to) }
