package rulesync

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

// rulesAPI is the part of Neutron that edit needs.
type rulesAPI interface {
	GetGroup(ctx context.Context, id string) (*neutron.Group, error)
	CreateRules(ctx context.Context, g *neutron.Group, rules []neutron.Rule) ([]neutron.Rule, error)
	DeleteRule(ctx context.Context, id string) error
}

// A timing says how long things may take.
type timing struct {
	now func() time.Time
	// poll spaces out retries of what was refused.
	poll time.Duration
	// grace is how long stranded rules stay.
	grace time.Duration
	// phase is how long to go on adding, and then revoking, before the reconcile
	// ends so that a newer spec can be read.
	phase time.Duration
}

// edit carries out one owner's plan for one group, planning again after each phase.
type edit struct {
	timing

	api     rulesAPI
	backoff *backoff
	group   *neutron.Group
	state   ruleplan.State
	plan    ruleplan.Plan

	// tried holds what this reconcile has sent, so that it never loops on a cloud that
	// says yes and does nothing.
	triedAdd    map[rule.Rule]bool
	triedRevoke map[string]bool
	// postponed are the wanted rules that this reconcile failed to add, for failure.
	postponed map[rule.Rule]bool
	// failure is the first failure that was not a refusal.
	failure        error
	internalErrors int
	// whyStateless is why the group has not turned stateful, once that has been tried.
	whyStateless error
	// pointedAt are the ids that a 409 has named. They stay while the search for
	// the rule that each duplicates goes on.
	pointedAt map[string]bool
	// unread is set while the group may differ from what was last read.
	unread bool
	// unanswered is set once a bulk has got no answer, whatever the first failure was.
	unanswered bool

	added   []ruleplan.Want
	revoked []ruleplan.Found
}

func newEdit(api rulesAPI, p timing, backoff *backoff, g *neutron.Group, s ruleplan.State) *edit {
	w := &edit{
		timing: p, api: api, backoff: backoff, state: s,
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
func (w *edit) see(g *neutron.Group) {
	w.group, w.unread = g, false
	w.state.Found = make([]ruleplan.Found, len(g.Rules))
	for i, r := range g.Rules {
		w.state.Found[i] = found(r)
	}
	w.replan(nil)
	w.backoff.keepOnly(w.state.Found, w.plan.Stranded, w.now())
}

// replan plans with what is polled to be refused, and with more rules deferred.
func (w *edit) replan(deferred []ruleplan.Want) {
	s, now := &w.state, w.now()
	s.Deferred, s.Duplicates, s.GraceOver = map[rule.Rule]bool{}, map[rule.Rule]string{}, nil
	for r, refused := range w.backoff.refused {
		s.Deferred[r] = now.Before(refused.retryAt) || w.triedAdd[r]
		if errors.Is(refused.err, neutron.ErrExists) {
			s.Duplicates[r] = neutron.MentionedID(refused.err)
		}
	}
	maps.Copy(s.Deferred, w.postponed)
	for _, want := range deferred {
		s.Deferred[want.Rule] = true
	}
	for id, since := range w.backoff.orphanedAt {
		if now.Sub(since) >= w.grace {
			s.GraceOver.Add(id)
		}
	}
	w.plan = ruleplan.Make(*s)
	s.Actor.Record = w.plan.Record
}

// due reports whether there is a request to send now.
func (w *edit) due() bool {
	return len(w.plan.Add) > 0 || slices.ContainsFunc(slices.Concat(w.plan.Before, w.plan.After), w.revocable)
}

func (w *edit) revocable(f ruleplan.Found) bool {
	return !w.triedRevoke[f.ID] && !w.pointedAt[f.ID] && !w.now().Before(w.backoff.stuck[f.ID].retryAt)
}

// apply sends what is due and reads the group back, until nothing is due or time
// is up. Refusals are not errors here: they are remembered, for the report.
func (w *edit) apply(ctx context.Context) error {
	for end := w.now().Add(w.phase); w.due() && w.failure == nil && w.now().Before(end); {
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
	return cmp.Or(w.readBack(ctx), w.failure)
}

// readBack plans again, from a fresh read if anything was sent since the last.
func (w *edit) readBack(ctx context.Context) error {
	if w.unread {
		g, err := w.api.GetGroup(ctx, w.group.ID)
		if err != nil {
			return cmp.Or(w.failure, fmt.Errorf("cannot read the group back: %w", err))
		}
		w.see(g)
		w.checkLanded()
	}
	w.replan(nil)
	return nil
}

// checkLanded notices requests that Neutron accepted to no effect.
func (w *edit) checkLanded() {
	for _, want := range w.plan.Add {
		if w.triedAdd[want.Rule] {
			w.postpone(fmt.Errorf("cannot add %s: Neutron accepted it, but does not list it", describe(want)), want)
		}
	}
	for _, f := range w.state.Found {
		if _, refused := w.backoff.stuck[f.ID]; w.triedRevoke[f.ID] && !refused && w.failure == nil {
			w.failure = fmt.Errorf("cannot revoke %s: Neutron accepted that, but still lists it", describeFound(f))
		}
	}
}

func (w *edit) revoke(ctx context.Context, rules []ruleplan.Found) {
	end := w.now().Add(w.phase)
	for _, f := range rules {
		if !w.revocable(f) || w.now().After(end) {
			continue
		}
		w.triedRevoke[f.ID], w.unread = true, true
		switch err := w.api.DeleteRule(ctx, f.ID); {
		case err == nil:
			w.revoked = append(w.revoked, f)
			delete(w.backoff.stuck, f.ID)
			w.freedQuota()
		case neutron.Refused(err):
			w.backoff.stuck[f.ID] = w.backoff.stuck[f.ID].again(err, w.now(), w.poll)
		default:
			w.failure = cmp.Or(w.failure, fmt.Errorf("cannot revoke %s: %w", describeFound(f), err))
			if !w.survives(err) {
				return
			}
		}
	}
}

// survives reports whether to go on with other rules after a failure.
func (w *edit) survives(err error) bool {
	if !errors.Is(err, neutron.ErrInternal) {
		return false
	}
	w.internalErrors++
	return w.internalErrors < maxInternalErrors
}

// freedQuota makes due again the rules that had no room.
func (w *edit) freedQuota() {
	for r, refused := range w.backoff.refused {
		if errors.Is(refused.err, neutron.ErrOverQuota) {
			delete(w.backoff.refused, r)
			delete(w.triedAdd, r)
		}
	}
}
