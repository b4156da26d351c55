package ruleset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/event"
	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/controller/cloud"
	"github.com/provider-neutron/provider-neutron/internal/controller/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/ledger"
	"github.com/provider-neutron/provider-neutron/internal/controller/reconciler"
	"github.com/provider-neutron/provider-neutron/internal/controller/status"
	"github.com/provider-neutron/provider-neutron/internal/neutron"
	"github.com/provider-neutron/provider-neutron/internal/plan"
)

// Reasons of the events that name a change.
const (
	reasonChanged event.Reason = "Changed"
	reasonMended  event.Reason = "DriftMended"
)

// A Pass is one reconcile of one object: Read, Plan, Apply and Close. It holds
// its group's lock from Read to Close, so the plan is made from a fresh read.
type Pass struct {
	*Engine

	// Ledger is the object's, with this pass's changes. Save stores it.
	Ledger *ledger.Ledger

	conn  *cloud.Conn
	mg    index.Managed
	saved map[string]string
	// drift is whether the spec was fully in place when the pass began.
	drift bool
	// fresh is whether the status has yet to speak of this generation.
	fresh bool

	unlock  func()
	mem     *memory
	work    *work
	invalid error
}

// Begin starts a pass for an object. The caller must Close it.
func (e *Engine) Begin(conn *cloud.Conn, mg index.Managed) *Pass {
	p := &Pass{
		Engine: e, Ledger: ledger.Read(mg), conn: conn, mg: mg, saved: maps.Clone(mg.GetAnnotations()),
		drift: status.Settled(mg), fresh: mg.ManagedStatus().ObservedGeneration != mg.GetGeneration(),
		unlock: func() {}, mem: e.takeMemory(mg.GetUID()),
	}
	e.doubts.inherit(mg, e.SettleTime)
	asked, _ := meta.GetReconcileRequest(mg)
	p.mem.enter(fmt.Sprint(mg.GetGeneration(), " ", asked))
	return p
}

// Close ends the pass. It may be called on nil.
func (p *Pass) Close() {
	if p != nil {
		p.unlock()
		p.putMemory(p.mg.GetUID(), p.mem)
	}
}

// Read locks a group, in place of any that the pass holds, and reads it.
func (p *Pass) Read(ctx context.Context, id string) (*neutron.Group, error) {
	p.unlock()
	p.unlock = func() {}
	unlock, err := p.lock(ctx, lockKey{p.mg.GetNamespace(), id})
	if err != nil {
		return nil, err
	}
	p.unlock = unlock
	return p.conn.GetGroup(ctx, id)
}

// Plan works out the object's part in the group that Read returned. With leave,
// a rule object plans to take its rules out of it.
func (p *Pass) Plan(ctx context.Context, g *neutron.Group, leave bool) error {
	c, err := p.takeCensus(ctx, g.ID)
	if err != nil {
		return err
	}
	if err := cmp.Or(p.checkProject(c, g), p.conflict(c, g.ID)); err != nil {
		return err
	}
	p.Ledger.About(g.ID).SeenBy(p.conn.Session)

	actor, err := p.ownerOf(ctx, p.mg, p.Ledger)
	if err != nil {
		return err
	}
	if leave && reconciler.May(p.mg).Update {
		actor.Standing, actor.invalid = plan.Leaving, nil
	}
	s := plan.State{Actor: actor.Owner}
	if s.Others, err = p.ruleOwners(ctx, p.mg, g.ID, c.local); err != nil {
		return err
	}
	sg, isGroup := p.mg.(*v1alpha1.SecurityGroup)
	switch {
	case isGroup:
		s.Sweep = sweeps(sg, p.Ledger)
	case len(c.local) > 0:
		sg = c.local[0]
		o, err := p.ownerOf(ctx, sg, ledger.Read(sg).About(g.ID))
		if err != nil {
			return err
		}
		s.Others = append(s.Others, o.Owner)
	}
	s.RevokeFirst = sg != nil && sg.Spec.ForProvider.UpdateStrategy == v1alpha1.RevokeFirst

	p.invalid = actor.invalid
	p.work = newWork(p.conn, pace{now: time.Now, poll: p.PollInterval, grace: p.OwnerGracePeriod, phase: p.RequestTimeout / 2}, p.mem, g, s)
	return nil
}

// Reject stops the pass from writing, for a fault in the spec.
func (p *Pass) Reject(err error) { p.invalid = cmp.Or(p.invalid, err) }

// Writes reports whether the object may change rules in this pass.
func (p *Pass) Writes() bool { return p.invalid == nil && p.work.state.Actor.Standing != plan.Frozen }

// Group returns the group as last read.
func (p *Pass) Group() *neutron.Group { return p.work.group }

// A Report is how an object's rules stand.
type Report struct {
	status.Outcome

	// Rules has one status for each rule of the spec.
	Rules []v1alpha1.RuleStatus
	// Unmanaged are the rules that no spec accounts for.
	Unmanaged []plan.Found
	// Present is whether the group has a rule that the object wants, and Unwanted
	// whether it has one that the object is to revoke.
	Present, Unwanted bool
}

// Report judges the last read.
func (p *Pass) Report() Report {
	w := p.work
	s := w.survey()
	r := Report{Outcome: w.outcome(s), Rules: s.rules, Unmanaged: w.plan.Unmanaged, Present: s.present, Unwanted: len(w.unwanted()) > 0}
	if p.invalid != nil {
		r.Outcome = status.Is(v1alpha1.ReasonRejected, "%v", p.invalid)
	}
	if revocationsBlocked.Delete(objectLabels(p.mg)); r.Reason == v1alpha1.ReasonRevocationBlocked {
		revocationsBlocked.With(objectLabels(p.mg)).Set(float64(len(w.blocked())))
	}
	return r
}

// Save stores the ledger, and any other annotation that the pass has set.
func (p *Pass) Save(ctx context.Context) error {
	if p.work != nil && !reconciler.ObserveOnly(p.mg) {
		p.Ledger.Record = p.work.plan.Record
	}
	if p.Ledger.Write(p.mg); maps.Equal(p.saved, p.mg.GetAnnotations()) {
		return nil
	}
	if err := p.store.Update(ctx, p.mg); err != nil {
		return fmt.Errorf("cannot save annotations: %w", err)
	}
	p.saved = maps.Clone(p.mg.GetAnnotations())
	return nil
}

// Announce shows the status before work that may be slow. A retry of failed work
// does not, or the conditions would flap.
func (p *Pass) Announce(ctx context.Context) error {
	if !p.fresh && !p.drift {
		return nil
	}
	status.Synced(p.mg)
	if err := p.store.Status().Update(ctx, p.mg); err != nil {
		return fmt.Errorf("cannot save status: %w", err)
	}
	return nil
}

// Apply carries out the plan, and reads the group back. An error is a passing
// failure; what Neutron refused is in the report, which is sound unless Unread.
func (p *Pass) Apply(ctx context.Context) error {
	if !p.Writes() {
		return nil
	}
	if err := p.settle(ctx); err != nil {
		return err
	}
	err := p.work.apply(ctx)
	if errors.Is(err, neutron.ErrUnanswered) && len(p.work.postponed) > 0 {
		p.doubts.raise(p.mg, p.SettleTime)
	}
	var changes []string
	if len(p.work.added) > 0 {
		changes = append(changes, "Added "+each(p.work.added, describe))
	}
	if len(p.work.revoked) > 0 {
		changes = append(changes, "Revoked "+each(p.work.revoked, describeFound))
	}
	p.Tell(changes...)
	return err
}

// settle waits, before rules are added, for any earlier bulk that may be in flight.
func (p *Pass) settle(ctx context.Context) error {
	wait := p.doubts.left(p.mg)
	if wait <= 0 || len(p.work.plan.Add) == 0 {
		return nil
	}
	select {
	case <-time.After(wait):
	case <-ctx.Done():
	}
	p.work.unread = true
	return p.work.readBack(ctx)
}

// Unread reports whether Apply failed to read the group back.
func (p *Pass) Unread() bool { return p.work.unread }

// Tell records one event that names the changes, if there are any.
func (p *Pass) Tell(changes ...string) {
	if len(changes) == 0 {
		return
	}
	reason := reasonChanged
	if p.drift {
		reason = reasonMended
		driftMended.WithLabelValues(kindOf(p.mg)).Inc()
	}
	p.Recorder.Event(p.mg, event.Normal(reason, strings.Join(changes, ". ")))
}
