package rulesync

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/netip"
	"slices"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/permit"
	"github.com/provider-neutron/provider-neutron/internal/plan/ruleplan"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

// An Intent is what a rule object plans to do in a group.
type Intent int

// The intents.
const (
	// Sync brings the object's rules in line with its spec.
	Sync Intent = iota
	// Remove takes them out of the group.
	Remove
	// Inspect only finds them.
	Inspect
)

// PlanGroup works out what a SecurityGroup is to add to the group that Read returned, and
// to revoke. invalid is any fault in the rest of its spec, which keeps it from writing.
func (e *Edit) PlanGroup(ctx context.Context, sg *v1alpha1.SecurityGroup, invalid error) error {
	if _, err := e.findGroupObjects(ctx); err != nil {
		return err
	}
	actor, err := e.actor(ctx)
	if err != nil {
		return err
	}
	e.invalid = cmp.Or(invalid, actor.invalid)
	frozen := actor.frozen || invalid != nil && actor.Mode == ruleplan.Active
	return e.planFresh(ctx, sg, ruleplan.State{Actor: actor.Owner, Prune: prunes(sg, e.State), Frozen: frozen})
}

// PlanRule does the same for a SecurityGroupRule. It returns a status.Outcome if the object
// may have no rule in that group.
func (e *Edit) PlanRule(ctx context.Context, intent Intent) error {
	if err := e.admit(ctx, intent); err != nil {
		return err
	}
	actor, err := e.actor(ctx)
	switch {
	case err != nil:
		return err
	case intent == Inspect:
		actor.Mode = ruleplan.ReadOnly
	case intent == Remove && permit.Allowed(e.Object, permit.Update):
		actor.Mode, actor.invalid = ruleplan.Deleting, nil
	}
	var sg *v1alpha1.SecurityGroup
	if len(e.groupObjects) > 0 {
		sg = e.groupObjects[0]
	}
	e.invalid, e.whyStateless = actor.invalid, errors.New("its SecurityGroup has yet to change that")
	return e.planFresh(ctx, sg, ruleplan.State{Actor: actor.Owner, Frozen: actor.frozen && intent == Sync})
}

// actor returns what the object wants, and puts the addresses of its DNS names on it, to be
// saved with the state. What DNS, the config, time or another team has changed is no drift.
func (e *Edit) actor(ctx context.Context) (owner, error) {
	tiers, err := e.engine.referents(ctx, e.Object, func(sg *v1alpha1.SecurityGroup) (bool, error) { return e.usable(ctx, sg) })
	if err != nil {
		return owner{}, err
	}
	peers := ruleplan.Peers{Names: e.addresses, AddressGroupsEnforced: e.Conn.Settings.AddressGroupsEnforced, Tiers: tiers, Now: e.began}
	actor, err := e.engine.ownerOf(ctx, e.Object, e.State, peers, e.named)
	if err != nil {
		return actor, err
	}
	moved := saveAddresses(e.Object, e.addresses)
	if moved {
		e.backoff.keepWanted(actor.Entries)
	}
	if moved || slices.ContainsFunc(actor.Entries, func(entry ruleplan.Entry) bool { return entry.Refusal != "" || entry.Lapse != "" }) {
		e.NotDrift()
	}
	return actor, nil
}

// planFresh plans. A shared read can show only that there is nothing to write, so
// otherwise it reads again. sg is the group's object, or nil.
func (e *Edit) planFresh(ctx context.Context, sg *v1alpha1.SecurityGroup, input ruleplan.State) error {
	e.lookForRoom(ctx)
	err := e.planOnce(ctx, sg, input)
	if err == nil && e.readAt.IsZero() && e.Writes() && (e.due() || e.LeadsBatch()) {
		if err = e.Refresh(ctx); err == nil {
			err = e.planOnce(ctx, sg, input)
		}
	}
	if err == nil {
		e.record()
	}
	return err
}

func (e *Edit) planOnce(ctx context.Context, sg *v1alpha1.SecurityGroup, input ruleplan.State) (err error) {
	// An observer tells how the group differs from its spec, and nothing has cut that.
	if !permit.ObserveOnly(e.Object) {
		input.Limits = e.Limits.Limits
	}
	if sg != nil {
		input.RevokeFirst = sg.Spec.ForProvider.UpdateStrategy == v1alpha1.RevokeFirst
		input.StillStateless = !e.group.IsStateful() && Stateful(sg) && permit.Allowed(sg, permit.Update)
	}
	// Other owners matter only for rules that a rule object holds and no longer wants. One that
	// has none leaves them out, or a poll would take each of a group's objects through all the rest.
	if e.othersLeftOut = input.Actor.Object != "" && e.batch == nil; e.othersLeftOut {
		e.input = input
		if e.planFromRead(); len(e.plan.Unmanaged) == 0 {
			return e.readRemainders(ctx)
		}
	}
	if input.Others, err = e.others(ctx); err != nil {
		return err
	}
	e.input, e.othersLeftOut = input, false
	e.planFromRead()
	if err := e.readRemainders(ctx); err != nil {
		return err
	}
	return e.collectBatch(ctx)
}

// planFromRead plans from the group as last read.
func (e *Edit) planFromRead() {
	e.input.Found = make([]ruleplan.Found, len(e.group.Rules))
	for i, r := range e.group.Rules {
		e.input.Found[i] = found(r)
	}
	e.replan(nil)
	e.backoff.keepOnly(e.input.Found, e.plan.Orphaned, e.now())
}

func found(r neutron.Rule) ruleplan.Found {
	return ruleplan.NewFound(r.ID, r.Meaning(), r.RemoteIPPrefix, r.Description)
}

// replan plans with what is known to be refused, and with more rules deferred.
func (e *Edit) replan(deferred []ruleplan.Want) {
	s, now := &e.input, e.now()
	s.Deferred, s.Duplicates, s.GraceOver = map[rule.Rule]bool{}, map[rule.Rule]string{}, nil
	for r, refused := range e.backoff.refused {
		s.Deferred[r] = e.waits(refused, now) || e.triedAdd[r]
		if errors.Is(refused.err, neutron.ErrExists) {
			s.Duplicates[r] = neutron.MentionedID(refused.err)
		}
	}
	maps.Copy(s.Deferred, e.postponed)
	for _, want := range deferred {
		s.Deferred[want.Rule] = true
	}
	for id, since := range e.backoff.orphanedAt {
		if now.Sub(since) >= e.grace {
			s.GraceOver.Add(id)
		}
	}
	s.Had, s.Remainders = e.backoff.had, map[netip.Prefix]ruleplan.Remainder{}
	for p, r := range e.remainders {
		s.Remainders[p] = ruleplan.Remainder{ID: r.id, Complete: r.id != "" && len(r.plan.Add) == 0}
	}
	e.plan = ruleplan.Make(*s)
	s.Actor.Record, e.backoff.had = e.plan.Record, e.plan.Had
}

// record puts in the state what the plan relies on. An observer adopts nothing.
func (e *Edit) record() {
	if !permit.ObserveOnly(e.Object) {
		e.State.Record = e.plan.Record
		for _, p := range e.plan.Remainders {
			if !slices.Contains(e.State.Remainders, p) {
				e.State.Remainders = append(e.State.Remainders, p)
			}
		}
	}
}

// Stateful reports whether a spec asks for a stateful group.
func Stateful(sg *v1alpha1.SecurityGroup) bool {
	return sg.Spec.ForProvider.Stateful == nil || *sg.Spec.ForProvider.Stateful
}
