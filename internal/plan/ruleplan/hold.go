package ruleplan

import (
	"maps"

	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

// A Hold is an unwanted rule that stays for the sake of a wanted one.
type Hold struct {
	Found Found
	For   Want
	Until Event
}

// An Event is what ends a hold.
type Event int

// The events.
const (
	// Added is when the wanted rule is in the group.
	Added Event = iota
	// Confirmed is when it has had its time to come into force.
	Confirmed
	// Stateful is when the replies to it need no rule of their own.
	Stateful
)

// A need is traffic that unwanted rules must go on carrying until some event.
type need struct {
	wants map[rule.Rule]Want
	index *rule.Index
	until Event
}

func needing(wants map[rule.Rule]Want, until Event) need {
	return need{wants: wants, index: rule.NewIndex(maps.Keys(wants)), until: until}
}

// holdFor returns a hold for the first need that may share traffic with the rule.
func holdFor(f Found, needs []need) (Hold, bool) {
	for _, n := range needs {
		if r, ok := n.index.Find(f.Rule); ok {
			return Hold{Found: f, For: n.wants[r], Until: n.until}, true
		}
	}
	return Hold{}, false
}

// unconfirmed returns the wanted rules that may be listed and yet not be in force.
func (s *State) unconfirmed() map[rule.Rule]Want {
	out := map[rule.Rule]Want{}
	for _, o := range append([]Owner{s.Actor}, s.Others...) {
		if !o.InFlight {
			continue
		}
		for w := range o.wants {
			out[w.Rule] = w
		}
	}
	return out
}

// replies returns, for a group that is still stateless, each wanted rule by the
// rule that its replies would need.
func (s *State) replies() map[rule.Rule]Want {
	if !s.StillStateless {
		return nil
	}
	out := map[rule.Rule]Want{}
	for _, o := range append([]Owner{s.Actor}, s.Others...) {
		for w := range o.wants {
			if reply := w.Rule.Replies(); out[reply].Entry == nil {
				out[reply] = w
			}
		}
	}
	return out
}
