package rulesync

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/provider-neutron/provider-neutron/internal/controller/shared/queue"
	"github.com/provider-neutron/provider-neutron/internal/plan/ruleplan"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
)

// AwaitInFlight puts additions off while a bulk of rules that got no answer may yet land. It
// postpones the reconcile, unless there are revocations that depend on none of them.
func (e *Edit) AwaitInFlight(ctx context.Context) error {
	if !e.Writes() || !e.input.Actor.InFlight {
		return nil
	}
	e.postpone(nil, e.plan.Add...)
	if e.replan(nil); e.due() {
		return nil
	}
	return cmp.Or[error](e.SaveProgress(ctx), queue.Postponed{For: max(e.engine.inFlight.left(e.Object), 1), Fresh: true})
}

// Apply carries out the plan, and reads the group back. An error is a passing
// failure; what Neutron refused is in the report, which is sound unless Unread.
func (e *Edit) Apply(ctx context.Context) (err error) {
	if !e.Writes() || e.room == noRoom && !e.due() && !e.LeadsBatch() {
		return nil
	}
	if e.othersLeftOut { // A later read may show something to revoke.
		if e.input.Others, err = e.others(ctx); err != nil {
			return err
		}
	}
	// Time has passed since the plan, so a retry may have fallen due.
	e.unread = e.readAt.IsZero()
	if err := e.readBack(ctx); err != nil {
		return err
	}
	if e.fillRemainders(ctx); e.LeadsBatch() {
		err = e.addBatch(ctx)
	}
	if err == nil {
		err = e.apply(ctx)
	}
	if !e.unread {
		err = cmp.Or(err, e.deleteRemainders(ctx))
	}
	if e.record(); e.unanswered != nil {
		e.engine.inFlight.sent(e.Object, e.unanswered)
	}
	var changes []string
	if len(e.added) > 0 {
		changes = append(changes, "Added "+textfmt.Each(e.added, describe))
	}
	if len(e.revoked) > 0 {
		changes = append(changes, "Revoked "+textfmt.Each(e.revoked, describeFound))
	}
	e.RecordChanges(changes...)
	return err
}

// AwaitsQuota reports whether some rules are refused for want of room, and nothing else is left to do.
func (e *Edit) AwaitsQuota() bool {
	return !e.due() && !e.input.Actor.InFlight && len(e.plan.Orphaned) == 0 && e.backoff.overQuota()
}

// due reports whether there is a request to send now.
func (e *Edit) due() bool { return e.rulesDue() || len(e.remainderWork()) > 0 }

func (e *Edit) rulesDue() bool {
	return len(e.plan.Add) > 0 || slices.ContainsFunc(slices.Concat(e.plan.Before, e.plan.After), e.revocable)
}

// apply sends what is due and reads the group back, until nothing is due or time
// is up. Refusals are not errors here: they are remembered, for the report.
func (e *Edit) apply(ctx context.Context) error {
	for end := e.now().Add(e.phase); e.rulesDue() && e.failure == nil && e.now().Before(end); {
		e.revoke(ctx, e.plan.Before)
		e.replan(nil)
		e.add(ctx, e.plan.Add)
		// A rule goes only once a read has shown its replacement. A default has none.
		if slices.ContainsFunc(e.plan.After, func(f ruleplan.Found) bool { return !e.plan.Record.Defaults.Has(f.ID) }) {
			if err := e.readBack(ctx); err != nil {
				return err
			}
		}
		// Whatever is still to add is not in place, and holds back what it overlaps.
		e.replan(e.plan.Add)
		e.revoke(ctx, e.plan.After)
		if err := e.readBack(ctx); err != nil {
			return err
		}
	}
	return cmp.Or(e.readBack(ctx), e.failure)
}

// readBack plans again, from a fresh read if anything was sent since the last.
func (e *Edit) readBack(ctx context.Context) error {
	if e.unread {
		if err := e.fetch(ctx); err != nil {
			return cmp.Or(e.failure, fmt.Errorf("cannot read the group back: %w", err))
		}
		e.planFromRead()
		e.checkLanded()
	}
	e.replan(nil)
	return nil
}

// checkLanded notices requests that Neutron accepted to no effect.
func (e *Edit) checkLanded() {
	for _, want := range e.plan.Add {
		if e.triedAdd[want.Rule] {
			e.postpone(fmt.Errorf("cannot add %s: Neutron accepted it, but does not list it", describe(want)), want)
		}
	}
	for _, f := range e.input.Found {
		if _, refused := e.backoff.stuck[f.ID]; e.triedRevoke[f.ID] && !refused && e.failure == nil {
			e.failure = fmt.Errorf("cannot revoke %s: Neutron accepted that, but still lists it", describeFound(f))
		}
	}
}
