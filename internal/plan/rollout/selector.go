package rollout

import (
	"slices"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/plan/portplan"
)

// without returns the part of a selector that the targets may not select. Where that
// cannot be written as a selector, it returns more.
func without(s neutron.PortSelector, targets ...neutron.AttachmentTarget) neutron.PortSelector {
	for _, t := range targets {
		rest, some := unpicked(s, t.PortSelector)
		elsewhere := subtract(s.Networks, t.Networks)
		switch everywhere := len(t.Networks) == 0 || len(s.Networks) > 0 && len(elsewhere) == 0; {
		case everywhere && !some:
			// Its networks alone would select all of their ports.
			return neutron.PortSelector{}
		case everywhere:
			s = rest
		case !some:
			s.Networks = elsewhere
		}
	}
	return s
}

// unpicked returns s less what t names too, and whether any port is left on a
// network that both have.
func unpicked(s, t neutron.PortSelector) (rest neutron.PortSelector, some bool) {
	switch {
	case !t.Picks():
		return s, false
	case !s.Picks():
		return s, true
	}
	s.PortIDs, s.ServerIDs = subtract(s.PortIDs, t.PortIDs), subtract(s.ServerIDs, t.ServerIDs)
	s = portplan.Unmatched(s, t)
	return s, s.Picks()
}

// exceeds reports whether a target may select a port that none of the others does.
func exceeds(target neutron.AttachmentTarget, others ...neutron.AttachmentTarget) bool {
	return !empty(without(target.PortSelector, others...))
}

func empty(s neutron.PortSelector) bool { return !s.Picks() && len(s.Networks) == 0 }

func subtract[T comparable](list, other []T) []T {
	var rest []T
	for _, item := range list {
		if !slices.Contains(other, item) {
			rest = append(rest, item)
		}
	}
	return rest
}
