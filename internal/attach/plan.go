package attach

import (
	"cmp"
	"slices"
)

// A Plan has a step for each port that an attachment concerns, in order of id.
type Plan struct {
	Steps []Step

	of    Attachment
	world World
}

// Plan decides what the attachment does next.
func (a Attachment) Plan(w World) Plan {
	p := Plan{of: a, world: w}
	for _, port := range w.Ports {
		if a.Concerns(port) {
			p.Steps = append(p.Steps, a.step(w, port))
		}
	}
	slices.SortFunc(p.Steps, func(a, b Step) int { return cmp.Compare(a.Port.ID, b.Port.ID) })
	return p
}

// Writes returns the steps that change a port.
func (p Plan) Writes() []Step {
	return slices.DeleteFunc(slices.Clone(p.Steps), func(s Step) bool { return !s.Changes() })
}

// Questions returns the groups whose facts are missing. Plan again with them
// before writing. Ports that are in order raise none but for their foreign groups.
func (p Plan) Questions() IDs {
	ids := IDs{}
	for _, s := range p.Steps {
		about := s.Foreign
		if s.Changes() || s.Heir != "" {
			about = s.Port.Groups.Union(s.wish.named).Union(s.now.Taken)
		}
		for g := range about {
			if _, ok := p.world.Facts[g]; !ok {
				ids.Insert(g)
			}
		}
	}
	return ids
}

// Holdings returns what to remember if nothing is written.
func (p Plan) Holdings() map[string]Holding { return p.holdings(func(s Step) Holding { return s.now }) }

// HoldingsAhead returns what must be saved before the writes. It is sound
// whichever of them land.
func (p Plan) HoldingsAhead() map[string]Holding {
	return p.holdings(func(s Step) Holding { return s.ahead })
}

func (p Plan) holdings(of func(Step) Holding) map[string]Holding {
	all := map[string]Holding{}
	for _, s := range p.Steps {
		if h := of(s); !h.empty() {
			all[s.Port.ID] = h
		}
	}
	return all
}

// Selected counts the ports that the targets select.
func (p Plan) Selected() int {
	n := 0
	for _, s := range p.Steps {
		if s.wish.selected {
			n++
		}
	}
	return n
}

// Begun reports whether any port carries a group that is named for it.
func (p Plan) Begun() bool {
	return slices.ContainsFunc(p.Steps, func(s Step) bool { return len(s.Port.Groups.Intersection(s.wish.named)) > 0 })
}
