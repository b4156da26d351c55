package rulesync

import (
	"context"

	"github.com/provider-neutron/provider-neutron/internal/controller/shared/reconciler"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
)

// Apply carries out the plan, and reads the group back. An error is a passing
// failure; what Neutron refused is in the report, which is sound unless Unread.
func (p *Pass) Apply(ctx context.Context) error {
	if !p.Writes() {
		return nil
	}
	if p.alone { // A later read may show something to revoke.
		others, err := p.others(ctx, p.edit.group.ID)
		if err != nil {
			return err
		}
		p.edit.state.Others, p.alone = others, false
	}
	// Time has passed since the plan, so a retry may have fallen due.
	if p.Shared() {
		p.edit.unread = true
		if err := p.edit.readBack(ctx); err != nil {
			return err
		}
	}
	if err := p.settle(ctx); err != nil {
		return err
	}
	var err error
	if p.LeadsBatch() {
		err = p.host(ctx)
	}
	if err == nil {
		err = p.edit.apply(ctx)
	}
	if p.record(); p.edit.unanswered {
		p.engine.inFlight.raise(p.Object, p.SettleTime)
	}
	var changes []string
	if len(p.edit.added) > 0 {
		changes = append(changes, "Added "+textfmt.Each(p.edit.added, describe))
	}
	if len(p.edit.revoked) > 0 {
		changes = append(changes, "Revoked "+textfmt.Each(p.edit.revoked, describeFound))
	}
	p.RecordChanges(changes...)
	return err
}

// settle waits for an earlier bulk that got no answer, unless that would only delay
// revocations that do not depend on it.
func (p *Pass) settle(ctx context.Context) error {
	w := p.edit
	if !w.state.Actor.Unconfirmed || len(w.plan.Add) == 0 && w.due() {
		return nil
	}
	p.outwait(ctx)
	w.state.Actor.Unconfirmed, w.unread = false, true
	return w.readBack(ctx)
}

// outwait gives a bulk that got no answer its time to land.
func (p *Pass) outwait(ctx context.Context) { reconciler.Sleep(ctx, p.engine.inFlight.left(p.Object)) }

// Unread reports whether Apply failed to read the group back.
func (p *Pass) Unread() bool { return p.edit.unread }
