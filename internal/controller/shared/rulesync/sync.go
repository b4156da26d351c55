package rulesync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/pass"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/reconciler"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/status"
	"github.com/provider-neutron/provider-neutron/internal/plan/ruleplan"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/fqdn"
)

// A Pass is one reconcile of one object: Read, Plan, Apply and Close. It holds
// its group's lock from Read to Close, and writes only what it planned from a fresh read.
type Pass struct {
	*pass.Pass

	engine  *Engine
	api     *reader
	unlock  func()
	backoff *backoff
	edit    *edit
	invalid error
	// book is what the object's DNS names stand for in this reconcile.
	book fqdn.Book
	// groups are the namespace's objects for the group, the strongest claim first.
	groups []*v1alpha1.SecurityGroup
	// alone is set while the plan leaves the other owners out.
	alone bool
	// batch is the one that the reconcile hosts, if any.
	batch   *batch
	invited guestList
}

// Begin makes a reconcile one over rules. It may wait for DNS, and holds no lock yet. The
// caller must Close it.
func (e *Engine) Begin(base *pass.Pass) *Pass {
	mg := base.Object
	p := &Pass{Pass: base, engine: e, api: &reader{Conn: base.Conn}, unlock: func() {}, backoff: e.takeBackoff(mg.GetUID())}
	p.book = e.names.follow(mg)
	e.inFlight.inherit(mg, e.SettleTime)
	asked, _ := meta.GetReconcileRequest(mg)
	p.backoff.enter(fmt.Sprint(mg.GetGeneration(), " ", asked))
	return p
}

// Close ends the reconcile. It may be called on nil.
func (p *Pass) Close() {
	if p == nil {
		return
	}
	if p.release(); p.batch != nil {
		p.engine.batches.end(p.batch)
	}
	p.engine.putBackoff(p.Object.GetUID(), p.backoff)
}

// Plan works out the object's part in the group that Read returned. With leave,
// a rule object plans to take its rules out of it. A shared read can show only that
// there is nothing to write: otherwise Plan reads again, and Group has the result.
func (p *Pass) Plan(ctx context.Context, g *neutron.Group, leave bool) error {
	record := p.State.Record
	if err := p.plan(ctx, g, leave); err != nil || !p.Shared() || !p.Writes() || !p.edit.due() && !p.LeadsBatch() {
		return err
	}
	g, err := p.Reread(ctx, g.ID)
	if err != nil {
		return fmt.Errorf("cannot read the group: %w", err)
	}
	p.State.Record = record
	return p.plan(ctx, g, leave)
}

func (p *Pass) plan(ctx context.Context, g *neutron.Group, leave bool) error {
	claimants, err := p.Claimants(ctx, v1alpha1.SecurityGroupKind, g.ID)
	if err != nil {
		return err
	}
	sg, isGroup := p.Object.(*v1alpha1.SecurityGroup)
	if !isGroup {
		if err := p.admit(ctx, g, claimants); err != nil {
			return err
		}
	}

	local := p.local(claimants)
	if !isGroup && !leave && !reconciler.ObserveOnly(p.Object) {
		if tier := closedTo(p.Object, p.State, g.ID, local); tier != nil {
			return status.Is(v1alpha1.ReasonConflict,
				"SecurityGroup %s is a policy's tier, and takes only the policy's rules: write this rule as a flow, or set unmanagedRules: Report on the tier", tier.Name)
		}
	}
	actor, err := p.engine.ownerOf(ctx, p.Object, p.State, ruleplan.Peers{Names: p.book, AddressGroupsEnforced: p.Conn.Settings.AddressGroupsEnforced})
	if err != nil {
		return err
	}
	p.noteRemotes(actor.Entries)
	if leave && reconciler.May(p.Object).Update {
		actor.Standing, actor.invalid = ruleplan.Leaving, nil
	}
	s := ruleplan.State{Actor: actor.Owner, Sweep: isGroup && prunes(sg, p.State)}
	if !isGroup && len(local) > 0 {
		sg = local[0]
	}
	s.RevokeFirst = sg != nil && sg.Spec.ForProvider.UpdateStrategy == v1alpha1.RevokeFirst
	s.StillStateless = sg != nil && !g.IsStateful() && Stateful(sg) && reconciler.May(sg).Update

	p.invalid, p.groups = actor.invalid, local
	if err := p.begin(ctx, g, s); err != nil {
		return err
	}
	if !isGroup {
		p.StaysStateless(errors.New("its SecurityGroup has yet to change that"))
	}
	p.record()
	p.invited, err = p.invite(ctx)
	return err
}

// begin plans. Other owners bear only on the rules that a rule object holds and no
// longer wants. One that has none is spared them, or a poll would take each of a
// group's objects through all the rest.
func (p *Pass) begin(ctx context.Context, g *neutron.Group, s ruleplan.State) (err error) {
	timing := timing{now: time.Now, poll: p.PollInterval, grace: p.OwnerGracePeriod, phase: p.RequestTimeout / 2}
	if p.alone = s.Actor.Object != "" && p.batch == nil; p.alone {
		p.edit = newEdit(p.api, timing, p.backoff, g, s)
		if p.alone = len(p.edit.plan.Unmanaged) == 0; p.alone {
			return nil
		}
	}
	if s.Others, err = p.others(ctx, g.ID); err != nil {
		return err
	}
	p.edit = newEdit(p.api, timing, p.backoff, g, s)
	return nil
}

// Stateful reports whether a spec asks for a stateful group.
func Stateful(sg *v1alpha1.SecurityGroup) bool {
	return sg.Spec.ForProvider.Stateful == nil || *sg.Spec.ForProvider.Stateful
}

// StaysStateless says why the group cannot turn stateful, for the report.
func (p *Pass) StaysStateless(why error) { p.edit.whyStateless = why }

// noteRemotes puts the addresses of names on the object, to be saved with the state.
// What DNS or the config has changed is no drift.
func (p *Pass) noteRemotes(entries []ruleplan.Entry) {
	moved := saveAddresses(p.Object, p.book)
	if moved {
		p.backoff.keepWanted(entries)
	}
	if moved || slices.ContainsFunc(entries, func(e ruleplan.Entry) bool { return e.Refusal != "" }) {
		p.NotDrift()
	}
}

// Reject stops the reconcile from writing, for a fault in the spec.
func (p *Pass) Reject(err error) { p.invalid = cmp.Or(p.invalid, err) }

// Writes reports whether the object may change rules in this reconcile.
func (p *Pass) Writes() bool {
	return p.invalid == nil && p.edit.state.Actor.Standing != ruleplan.Frozen
}

// Group returns the group as last read.
func (p *Pass) Group() *neutron.Group { return p.edit.group }

// record puts in the state what the plan relies on. An observer adopts nothing.
func (p *Pass) record() {
	if !reconciler.ObserveOnly(p.Object) {
		p.State.Record = p.edit.plan.Record
	}
}
