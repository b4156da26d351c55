package rulesync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/plan/ruleplan"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

// chunk is about three seconds of Neutron's time.
const chunk = 100

// add creates rules in bulk. Neutron refuses a whole bulk for one rule and does
// not say which, so a refused bulk is halved until the culprits stand alone.
func (e *Edit) add(ctx context.Context, wants []ruleplan.Want) {
	if len(wants) == 0 {
		return
	}
	batches := slices.Collect(slices.Chunk(wants, chunk))
	wasFull := errors.Is(e.backoff.refused[wants[0].Rule].err, neutron.ErrOverQuota)
	// One bulk is all or nothing, so only several, or a refusal, call for a look at the quota.
	measure := sync.OnceFunc(func() { e.refuseCuts(ctx, wants) })
	if len(batches) > 1 || wasFull {
		measure()
	}
	if wasFull {
		// One rule is enough to learn that the quota is still full.
		batches = slices.Replace(batches, 0, 1, wants[:1], batches[0][1:])
	}

	for end := e.now().Add(e.phase); len(batches) > 0 && e.now().Before(end); {
		batch := slices.DeleteFunc(slices.Clone(batches[0]), func(want ruleplan.Want) bool { return e.triedAdd[want.Rule] })
		if batches = batches[1:]; len(batch) == 0 {
			continue
		}
		err := e.create(ctx, batch)
		if errors.Is(err, neutron.ErrOverQuota) {
			measure()
		}
		id, firstDuplicate := neutron.MentionedID(err), false
		if errors.Is(err, neutron.ErrExists) {
			firstDuplicate = len(e.pointedAt) == 0
			e.pointedAt[id] = true
		}
		switch {
		case err == nil:
		case firstDuplicate:
			// The read may be out of date, and another costs less than a search.
			return
		case errors.Is(err, neutron.ErrNotFound) && id == e.group.ID,
			!neutron.Refused(err) && !errors.Is(err, neutron.ErrInternal):
			e.postpone(fmt.Errorf("cannot add rules: %w", err), wants...)
			return
		case slices.ContainsFunc(batch, blamedBy(err)):
			e.refuse(err, wants, blamedBy(err))
			batches = slices.Insert(batches, 0, batch)
		case len(batch) > 1:
			batches = slices.Insert(batches, 0, batch[:len(batch)/2], batch[len(batch)/2:])
		case errors.Is(err, neutron.ErrOverQuota):
			e.refuse(err, wants, everything)
		case neutron.Refused(err):
			e.refuse(err, batch, everything)
		default:
			if e.postpone(fmt.Errorf("cannot add %s: %w", describe(batch[0]), err), batch...); !e.survives(err) {
				e.postpone(err, wants...)
				return
			}
		}
	}
}

func (e *Edit) create(ctx context.Context, batch []ruleplan.Want) error {
	rules := make([]neutron.Rule, len(batch))
	for i, want := range batch {
		rules[i] = neutron.Rule{Fields: want.Rule.Fields(), Description: want.Entry.Marker.Describe(want.Entry.Description)}
	}
	e.unread = true
	stored, err := e.api.CreateRules(ctx, e.group, rules)
	if err != nil {
		if errors.Is(err, neutron.ErrUnanswered) {
			e.unanswered, e.input.Actor.InFlight = err, true
		}
		return err
	}

	missing := make(map[rule.Rule]bool, len(batch))
	for _, want := range batch {
		missing[want.Rule] = true
	}
	var altered []ruleplan.Found
	for _, r := range stored {
		f := found(r)
		if !missing[f.Rule] {
			altered = append(altered, f)
		}
		delete(missing, f.Rule)
	}
	if len(altered) > 0 {
		// A backend that rewrites a rule has opened what nobody asked for.
		e.refuse(fmt.Errorf("the cloud stores it as %s, which means something else", altered[0].Rule), batch, func(want ruleplan.Want) bool { return missing[want.Rule] })
		e.revoke(ctx, altered)
	}
	for _, want := range batch {
		if !missing[want.Rule] {
			e.triedAdd[want.Rule], e.added = true, append(e.added, want)
			delete(e.backoff.refused, want.Rule)
		}
	}
	return nil
}

// refuse remembers err for the rules that match, of those not yet dealt with.
func (e *Edit) refuse(err error, wants []ruleplan.Want, match func(ruleplan.Want) bool) {
	for _, want := range wants {
		if match(want) && !e.triedAdd[want.Rule] {
			e.triedAdd[want.Rule] = true
			e.backoff.refused[want.Rule] = e.backoff.refused[want.Rule].again(err, e.now(), e.poll)
		}
	}
}

// postpone leaves rules for the next reconcile. They may have been created, or not.
func (e *Edit) postpone(err error, wants ...ruleplan.Want) {
	e.failure = cmp.Or(e.failure, err)
	for _, want := range wants {
		e.postponed[want.Rule] = true
	}
}

func everything(ruleplan.Want) bool { return true }

// blamedBy matches the rules that a refusal is about, where it says so: their remote
// is missing, or the cloud has no address groups at all.
func blamedBy(err error) func(ruleplan.Want) bool {
	var missing string
	if errors.Is(err, neutron.ErrNotFound) {
		missing = neutron.MentionedID(err)
	}
	unsupported := neutron.Refused(err) && strings.Contains(err.Error(), "Unrecognized attribute(s) 'remote_address_group_id'")
	return func(want ruleplan.Want) bool {
		remote := want.Rule.Spec().Remote
		if id, ok := remote.AddressGroup(); ok {
			return unsupported || id == missing
		}
		id, ok := remote.Group()
		return ok && id == missing
	}
}
