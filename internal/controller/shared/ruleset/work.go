package ruleset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/plan/ruleplan"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

// maxInternalErrors is how many rules may meet a 500 of their own before the
// fault is taken to be the server's.
const maxInternalErrors = 3

// rulesAPI is the part of Neutron that work needs.
type rulesAPI interface {
	GetGroup(ctx context.Context, id string) (*neutron.Group, error)
	CreateRules(ctx context.Context, g *neutron.Group, rules []neutron.Rule) ([]neutron.Rule, error)
	DeleteRule(ctx context.Context, id string) error
}

// A pace says how long things may take.
type pace struct {
	now func() time.Time
	// poll spaces out retries of what was refused.
	poll time.Duration
	// grace is how long stranded rules stay.
	grace time.Duration
	// phase is how long to go on adding, and then revoking, before the pass
	// ends so that a newer spec can be read.
	phase time.Duration
}

// work carries out one owner's plan for one group, planning again after each phase.
type work struct {
	pace

	api   rulesAPI
	mem   *memory
	group *neutron.Group
	state ruleplan.State
	plan  ruleplan.Plan

	// tried holds what this pass has sent, so that it never loops on a cloud that
	// says yes and does nothing.
	triedAdd    map[rule.Rule]bool
	triedRevoke map[string]bool
	// postponed are the wanted rules that this pass failed to add, for trouble.
	postponed map[rule.Rule]bool
	// trouble is the first failure that was not a refusal.
	trouble        error
	internalErrors int
	// whyStateless is why the group has not turned stateful, once that has been tried.
	whyStateless error
	// pointedAt are the ids that a 409 has named. They stay while the search for
	// the rule that each duplicates goes on.
	pointedAt map[string]bool
	// unread is set while the group may differ from what was last read.
	unread bool
	// inDoubt is set once a bulk has got no answer, whatever the first trouble was.
	inDoubt bool

	added   []ruleplan.Want
	revoked []ruleplan.Found
}

func newWork(api rulesAPI, p pace, mem *memory, g *neutron.Group, s ruleplan.State) *work {
	w := &work{
		pace: p, api: api, mem: mem, state: s,
		triedAdd: map[rule.Rule]bool{}, triedRevoke: map[string]bool{}, postponed: map[rule.Rule]bool{},
		pointedAt: map[string]bool{},
	}
	w.see(g)
	return w
}

func found(r neutron.Rule) ruleplan.Found {
	return ruleplan.NewFound(r.ID, r.Meaning(), r.RemoteIPPrefix, r.Description)
}

// see plans from a fresh read.
func (w *work) see(g *neutron.Group) {
	w.group, w.unread = g, false
	w.state.Found = make([]ruleplan.Found, len(g.Rules))
	for i, r := range g.Rules {
		w.state.Found[i] = found(r)
	}
	w.replan(nil)
	w.mem.keepOnly(w.state.Found, w.plan.Stranded, w.now())
}

// replan plans with what is known to be refused, and with more rules deferred.
func (w *work) replan(deferred []ruleplan.Want) {
	s, now := &w.state, w.now()
	s.Deferred, s.Duplicates, s.GraceOver = map[rule.Rule]bool{}, map[rule.Rule]string{}, nil
	for r, refused := range w.mem.refused {
		s.Deferred[r] = now.Before(refused.retryAt) || w.triedAdd[r]
		if errors.Is(refused.err, neutron.ErrExists) {
			s.Duplicates[r] = neutron.MentionedID(refused.err)
		}
	}
	maps.Copy(s.Deferred, w.postponed)
	for _, want := range deferred {
		s.Deferred[want.Rule] = true
	}
	for id, since := range w.mem.strandedAt {
		if now.Sub(since) >= w.grace {
			s.GraceOver.Add(id)
		}
	}
	w.plan = ruleplan.Make(*s)
	s.Actor.Record = w.plan.Record
}

// due reports whether there is a request to send now.
func (w *work) due() bool {
	return len(w.plan.Add) > 0 || slices.ContainsFunc(slices.Concat(w.plan.Before, w.plan.After), w.revocable)
}

func (w *work) revocable(f ruleplan.Found) bool {
	return !w.triedRevoke[f.ID] && !w.pointedAt[f.ID] && !w.now().Before(w.mem.stuck[f.ID].retryAt)
}

// apply sends what is due and reads the group back, until nothing is due or time
// is up. Refusals are not errors here: they are remembered, for the report.
func (w *work) apply(ctx context.Context) error {
	for end := w.now().Add(w.phase); w.due() && w.trouble == nil && w.now().Before(end); {
		w.revoke(ctx, w.plan.Before)
		w.replan(nil)
		w.add(ctx, w.plan.Add)
		// A rule goes only once a read has shown its replacement. A default has none.
		if slices.ContainsFunc(w.plan.After, func(f ruleplan.Found) bool { return !w.plan.Record.Defaults.Has(f.ID) }) {
			if err := w.readBack(ctx); err != nil {
				return err
			}
		}
		// Whatever is still to add is not in place, and holds back what it overlaps.
		w.replan(w.plan.Add)
		w.revoke(ctx, w.plan.After)
		if err := w.readBack(ctx); err != nil {
			return err
		}
	}
	return cmp.Or(w.readBack(ctx), w.trouble)
}

// readBack plans again, from a fresh read if anything was sent since the last.
func (w *work) readBack(ctx context.Context) error {
	if w.unread {
		g, err := w.api.GetGroup(ctx, w.group.ID)
		if err != nil {
			return cmp.Or(w.trouble, fmt.Errorf("cannot read the group back: %w", err))
		}
		w.see(g)
		w.checkLanded()
	}
	w.replan(nil)
	return nil
}

// checkLanded notices requests that Neutron accepted to no effect.
func (w *work) checkLanded() {
	for _, want := range w.plan.Add {
		if w.triedAdd[want.Rule] {
			w.postpone(fmt.Errorf("cannot add %s: Neutron accepted it, but does not list it", describe(want)), want)
		}
	}
	for _, f := range w.state.Found {
		if _, refused := w.mem.stuck[f.ID]; w.triedRevoke[f.ID] && !refused && w.trouble == nil {
			w.trouble = fmt.Errorf("cannot revoke %s: Neutron accepted that, but still lists it", describeFound(f))
		}
	}
}

func (w *work) revoke(ctx context.Context, rules []ruleplan.Found) {
	end := w.now().Add(w.phase)
	for _, f := range rules {
		if !w.revocable(f) || w.now().After(end) {
			continue
		}
		w.triedRevoke[f.ID], w.unread = true, true
		switch err := w.api.DeleteRule(ctx, f.ID); {
		case err == nil:
			w.revoked = append(w.revoked, f)
			delete(w.mem.stuck, f.ID)
			w.freedQuota()
		case neutron.Refused(err):
			w.mem.stuck[f.ID] = w.mem.stuck[f.ID].again(err, w.now(), w.poll)
		default:
			w.trouble = cmp.Or(w.trouble, fmt.Errorf("cannot revoke %s: %w", describeFound(f), err))
			if !w.survives(err) {
				return
			}
		}
	}
}

// survives reports whether to go on with other rules after a failure.
func (w *work) survives(err error) bool {
	if !errors.Is(err, neutron.ErrInternal) {
		return false
	}
	w.internalErrors++
	return w.internalErrors < maxInternalErrors
}

// freedQuota makes due again the rules that had no room.
func (w *work) freedQuota() {
	for r, refused := range w.mem.refused {
		if errors.Is(refused.err, neutron.ErrOverQuota) {
			delete(w.mem.refused, r)
			delete(w.triedAdd, r)
		}
	}
}
