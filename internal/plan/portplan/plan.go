package portplan

import (
	"slices"

	"github.com/provider-neutron/provider-neutron/internal/secgroup"
)

// A Plan has a step for each port that an attachment selects or has a record of, in order of id.
type Plan struct {
	Steps []Step
	// Selection is what to remember of the selectors.
	Selection Selection

	of    Attachment
	world World
}

// Plan decides what the attachment does next.
func (a Attachment) Plan(w World) Plan {
	p := Plan{of: a, world: w}
	var parties []party
	for i, each := range append([]Attachment{a}, w.Peers...) {
		selection, suspects := each.selection(w.Cloud)
		if parties = append(parties, party{&each, each.heldPorts(w.Cloud, suspects)}); i == 0 {
			p.Selection = selection
		}
	}
	if len(parties[0].held) > 0 || slices.ContainsFunc(w.Ports, func(port secgroup.Port) bool { return a.Undecided(w.Cloud, port) }) {
		p.Selection = a.Selection
	}
	for _, port := range w.Ports {
		if a.Holds(port) || slices.ContainsFunc(a.Targets, func(t Target) bool { return t.selects(w.Cloud, port) }) {
			p.Steps = append(p.Steps, newStep(w, parties, port))
		}
	}
	p.joinBeforeLeaving()
	return p
}

// joinBeforeLeaving takes no group off a live port while another is yet to get its own. Two
// ports that talk through the default group would otherwise have no group in common, from
// the first write to the second.
func (p Plan) joinBeforeLeaving() {
	joining := IDs{}
	for i := range p.Steps {
		if s := &p.Steps[i]; s.joining() {
			joining.Insert(s.Port.ID)
		}
	}
	for i := range p.Steps {
		s := &p.Steps[i]
		if others := len(joining) > 1 || len(joining) == 1 && !joining.Has(s.Port.ID); others && !s.Port.Idle {
			s.spare(p.world)
		}
	}
}

// Writes returns the steps that change a port.
func (p Plan) Writes() []Step {
	return slices.DeleteFunc(slices.Clone(p.Steps), func(s Step) bool { return !s.Changes() })
}

// Consequential returns the ports on which the plan acts, or that it holds back, or of which
// it changes the record. A read that others share is not enough for those.
func (p Plan) Consequential() []string {
	var ids []string
	for _, s := range p.Steps {
		if s.Changes() || s.suspects != nil || !s.now.equal(s.was) {
			ids = append(ids, s.Port.ID)
		}
	}
	return ids
}

// PortRecords returns what to remember if nothing is written.
func (p Plan) PortRecords() map[string]PortRecord {
	return p.holdings(func(s Step) PortRecord { return s.now })
}

// PortRecordsAhead returns what must be saved before the writes. It is sound
// whichever of them land.
func (p Plan) PortRecordsAhead() map[string]PortRecord {
	return p.holdings(func(s Step) PortRecord { return s.ahead(p.world) })
}

func (p Plan) holdings(of func(Step) PortRecord) map[string]PortRecord {
	all := map[string]PortRecord{}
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
		if s.selected {
			n++
		}
	}
	return n
}

// Waits reports whether a port waits for something that is expected to come by itself.
func (p Plan) Waits() bool {
	return slices.ContainsFunc(p.Steps, func(s Step) bool { return s.delay != "" })
}

// Adopted returns the groups that were on a port before a target named them.
func (p Plan) Adopted() IDs {
	ids := IDs{}
	for _, s := range p.Steps {
		ids.Insert(s.now.Found.UnsortedList()...)
	}
	return ids
}

// Begun reports whether any port carries a group that is named for it.
func (p Plan) Begun() bool {
	return slices.ContainsFunc(p.Steps, func(s Step) bool { return some(s.named, s.Port.Groups.Has) })
}
