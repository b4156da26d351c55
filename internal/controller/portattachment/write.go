package portattachment

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/plan/portplan"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
)

// attempts is how often one reconcile writes a port that another writer keeps changing.
const attempts = 3

var errContested = errors.New("it keeps changing, or Neutron accepts the write and holds other groups: stop whatever else sets them")

// An attempt is a write of one port. One that loses its old groups later than it gets the new has two kinds.
type attempt struct {
	port    string
	partial bool
}

// apply writes each port that differs, and reads back. It returns an error only if
// the ports' state is unknown. What one port refuses holds back no other.
func (e *external) apply(ctx context.Context) error {
	var changes []string
	defer func() {
		if len(changes) > 0 {
			e.RecordChanges("Set the groups of " + textfmt.Summarize(changes))
		}
	}()
	tries := map[attempt]int{}
	for e.mayWrite() && e.hasTime(ctx) {
		var steps []portplan.Step
		var ports []string
		for _, s := range e.plan.Writes() {
			if s.Refusal != nil {
				continue
			}
			a := attempt{s.Port.ID, s.Partial()}
			if tries[a]++; tries[a] > attempts {
				e.world.Refused[s.Port.ID] = errContested
				continue
			}
			steps, ports = append(steps, s), append(ports, s.Port.ID)
		}
		if len(steps) == 0 {
			// Ports may have waited for one that has now been given up.
			if err := e.replan(); err != nil || !e.writable() {
				return err
			}
			continue
		}
		e.remember(true)
		if err := e.Save(ctx); err != nil {
			return err
		}
		made, err := e.write(ctx, steps)
		if changes = append(changes, made...); err != nil {
			return err
		}
		if err := e.reread(ctx, ports); err != nil {
			return err
		}
	}
	return nil
}

// writable reports whether the plan has a write that is worth sending.
func (e *external) writable() bool {
	return slices.ContainsFunc(e.plan.Writes(), func(s portplan.Step) bool { return s.Refusal == nil })
}

// write sends one request for each step, and describes those that Neutron accepted.
func (e *external) write(ctx context.Context, steps []portplan.Step) (made []string, _ error) {
	for _, s := range steps {
		if !e.hasTime(ctx) {
			break
		}
		switch err := e.Conn.SetPortGroups(ctx, s.Port, sets.List(s.Groups())); {
		case err == nil:
			made = append(made, e.plan.Describe(s))
		case neutron.Stale(err):
		case neutron.Refused(err), errors.Is(err, neutron.ErrInternal):
			e.world.Refused[s.Port.ID] = err
		default:
			if errors.Is(err, neutron.ErrUnanswered) {
				e.State.InFlight.Sent("")
			}
			return made, fmt.Errorf("cannot change %s: %w", s.Port, err)
		}
	}
	return made, nil
}

// hasTime reports whether the reconcile can afford another write, and still read back.
func (e *external) hasTime(ctx context.Context) bool {
	const reserve = 3
	deadline, ok := ctx.Deadline()
	return !ok || time.Until(deadline) > reserve*e.RequestTimeout
}
