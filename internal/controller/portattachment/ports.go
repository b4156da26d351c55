package portattachment

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/attach"
	"github.com/provider-neutron/provider-neutron/internal/controller/ledger"
	"github.com/provider-neutron/provider-neutron/internal/controller/status"
	"github.com/provider-neutron/provider-neutron/internal/neutron"
	"github.com/provider-neutron/provider-neutron/internal/plan"
)

// attempts is how often one pass writes a port that another writer keeps changing.
const attempts = 3

var errContested = errors.New("it keeps changing, or Neutron accepts the write and holds other groups: stop whatever else sets them")

// read reads the ports, and plans from them.
func (e *external) read(ctx context.Context) (err error) {
	if err := e.readPorts(ctx); err != nil {
		return err
	}
	e.world.Ports = nil
	for _, id := range slices.Sorted(maps.Keys(e.ports)) {
		p := e.ports[id]
		e.world.Ports = append(e.world.Ports, attach.Port{
			ID: p.ID, Name: p.Name, DeviceID: p.DeviceID, DeviceOwner: p.DeviceOwner, Tags: p.Tags,
			Groups: sets.New(p.SecurityGroups...), Unsecured: p.Unsecured(),
		})
	}
	if e.world.Peers, err = e.peers(ctx, e.world.Ports); err != nil {
		return err
	}
	e.plan = e.self.Plan(e.world)
	if questions := sets.List(e.plan.Questions()); len(questions) > 0 {
		groups, err := e.conn.GroupsByID(ctx, questions)
		if err != nil {
			return fmt.Errorf("cannot read the ports' groups: %w", err)
		}
		for _, id := range questions {
			e.world.Facts[id] = attach.Fact{Gone: true}
			if g := groups[id]; g != nil {
				e.world.Facts[id] = attach.Fact{Name: g.Name, Stateless: !g.IsStateful()}
			}
		}
		e.plan = e.self.Plan(e.world)
	}
	if err := e.plan.CheckSize(e.record.Refs); err != nil && !meta.WasDeleted(e.pa) {
		outcome := status.Rejected(err)
		e.pa.Status.AtProvider = v1alpha1.PortAttachmentObservation{PortCount: new(e.plan.Selected())}
		status.Set(e.pa, e.pass.Ledger.Ready, outcome)
		return status.Reported(outcome)
	}
	return nil
}

func (e *external) readPorts(ctx context.Context) (err error) {
	held := slices.DeleteFunc(slices.Sorted(maps.Keys(e.self.Holdings)), func(id string) bool { return !neutron.IsID(id) })
	f := neutron.PortFilter{ProjectID: e.project, IDs: slices.Clone(held)}
	for _, t := range e.self.Targets {
		f.IDs, f.DeviceIDs = append(f.IDs, t.PortIDs.UnsortedList()...), append(f.DeviceIDs, t.ServerIDs.UnsortedList()...)
		f.TagSets = append(f.TagSets, t.Tags)
	}
	if e.ports, err = e.conn.ListPorts(ctx, f); err != nil {
		return fmt.Errorf("cannot list ports: %w", err)
	}
	// A port's record is dropped for good, so a list that lacks it is not enough.
	for _, id := range held {
		if _, ok := e.ports[id]; ok {
			continue
		}
		switch p, err := e.conn.GetPort(ctx, id); {
		case err == nil && p.ProjectID == e.project:
			e.ports[id] = p
			continue
		case err != nil && !errors.Is(err, neutron.ErrNotFound):
			return fmt.Errorf("cannot read port %s: %w", id, err)
		}
		seen := *e.pass.Ledger
		seen.ID = id
		if err := seen.TrustGone(e.conn.Session); err != nil {
			return fmt.Errorf("cannot find a port: %w", err)
		}
	}
	e.pass.Ledger.SeenBy(e.conn.Session)
	return nil
}

// apply writes each port that differs, and reads back. It returns an error only if
// the ports' state is unknown. What one port refuses holds back no other.
func (e *external) apply(ctx context.Context) error {
	var changes []string
	defer func() {
		if len(changes) > 0 {
			e.pass.Tell("Set the groups of " + plan.Summarize(changes))
		}
	}()
	for attempt := 0; e.mayWrite() && e.hasTime(ctx); attempt++ {
		steps := slices.DeleteFunc(e.plan.Writes(), func(s attach.Step) bool { return e.refused[s.Port.ID] != nil })
		if len(steps) == 0 {
			break
		}
		if attempt == attempts {
			for _, s := range steps {
				e.refused[s.Port.ID] = errContested
			}
			break
		}
		e.remember(true)
		if err := e.pass.Save(ctx); err != nil {
			return err
		}
		made, err := e.write(ctx, steps)
		if changes = append(changes, made...); err != nil {
			return err
		}
		if err := e.read(ctx); err != nil {
			return err
		}
	}
	return nil
}

// write sends one request for each step, and describes those that Neutron accepted.
func (e *external) write(ctx context.Context, steps []attach.Step) (made []string, _ error) {
	for _, s := range steps {
		if !e.hasTime(ctx) {
			break
		}
		switch err := e.conn.SetPortGroups(ctx, e.ports[s.Port.ID], sets.List(s.Groups())); {
		case err == nil:
			made = append(made, e.plan.Describe(s))
		case neutron.Stale(err):
		case neutron.Refused(err), errors.Is(err, neutron.ErrInternal):
			e.refused[s.Port.ID] = err
		default:
			if errors.Is(err, neutron.ErrUnanswered) {
				e.pass.Ledger.Creates = ledger.Creates{Unanswered: 1, Last: time.Now().UTC()}
			}
			return made, fmt.Errorf("cannot change %s: %w", s.Port, err)
		}
	}
	return made, nil
}

// hasTime reports whether the pass can afford another write, and still read back.
func (e *external) hasTime(ctx context.Context) bool {
	const reserve = 3
	deadline, ok := ctx.Deadline()
	return !ok || time.Until(deadline) > reserve*e.options.RequestTimeout
}
