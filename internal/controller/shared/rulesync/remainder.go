package rulesync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"reflect"
	"slices"

	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/permit"
	"github.com/provider-neutron/provider-neutron/internal/plan/ruleplan"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
)

// Where the cloud enforces address groups, what blocks leave of a prefix is one address group, so
// that a rule stays one rule. A namespace's groups in a project share it, and it is found by its
// name. Neutron counts its users: whoever stops using it tries to delete it.

// addressesPerRequest takes Neutron 5 seconds in a small group, and 20 in one of 18,000 prefixes.
const addressesPerRequest = 500

// A remainder is such an address group, as last read.
type remainder struct {
	// id is empty if there is none.
	id string
	// twins come of a create whose answer was lost.
	twins []string
	plan  ruleplan.AddressPlan
	err   error
}

// A remainderKey finds the id of one that was as it should be.
type remainderKey struct{ endpoint, project, name, revision string }

func (e *Edit) remainderKey(p netip.Prefix) remainderKey {
	name := secgroup.RemainderName(e.Installation, e.Object.GetNamespace(), p)
	project := e.Conn.ProjectID
	if e.group != nil {
		project = e.group.ProjectID
	} else if identified, ok := e.Object.(index.Identified); ok {
		project = e.Conn.Project(identified.Identity().ProjectID)
	}
	return remainderKey{e.Conn.Endpoint, project, name, e.Limits.Revision}
}

// named reports whether a rule of the group has a group or an address group as its remote.
func (e *Edit) named(id string) bool {
	return id != "" && slices.ContainsFunc(e.group.Rules, func(r neutron.Rule) bool { return r.RemoteAddressGroupID == id || r.RemoteGroupID == id })
}

// readRemainders reads those that the plan needs or the state has, and plans again.
func (e *Edit) readRemainders(ctx context.Context) error {
	prefixes := slices.Concat(e.plan.Remainders, e.State.Remainders)
	if len(prefixes) == 0 || permit.ObserveOnly(e.Object) {
		return nil
	}
	if e.remainders == nil {
		e.remainders = map[netip.Prefix]*remainder{}
	}
	for _, p := range prefixes {
		if e.remainders[p] != nil {
			continue
		}
		// One that a rule names cannot have been deleted, so another object's read will do.
		if id, ok := e.engine.remainders.Get(e.remainderKey(p)); ok && e.named(id.(string)) {
			e.remainders[p] = &remainder{id: id.(string)}
			continue
		}
		if err := e.readRemainder(ctx, p); err != nil {
			return err
		}
	}
	e.replan(nil)
	return nil
}

func (e *Edit) readRemainder(ctx context.Context, p netip.Prefix) (err error) {
	key := e.remainderKey(p)
	if e.unlockRemainders == nil {
		if e.unlockRemainders, err = e.engine.locks.Lock(ctx, e.Object.GetNamespace()+" remainders "+key.project); err != nil {
			return err
		}
	}
	found, err := e.Conn.AddressGroups().Find(ctx, neutron.Query{ProjectID: key.project, Name: key.name})
	if err != nil {
		return fmt.Errorf("cannot read the address group for what blocks leave of %s: %w", p, err)
	}
	r, g := &remainder{}, &neutron.AddressGroup{}
	if len(found) > 0 {
		g = found[max(slices.IndexFunc(found, func(g *neutron.AddressGroup) bool { return e.named(g.ID) }), 0)]
	}
	for _, twin := range found {
		if twin != g {
			r.twins = append(r.twins, twin.ID)
		}
	}
	e.remainders[p] = r
	e.compareRemainder(p, g)
	return nil
}

func (e *Edit) compareRemainder(p netip.Prefix, g *neutron.AddressGroup) {
	r := e.remainders[p]
	if r.id, r.plan = g.ID, (ruleplan.AddressPlan{}); !e.Limits.Blocks.Cut(p) {
		return // Its rules are about to go.
	}
	if r.plan = ruleplan.Addresses(e.Limits.Blocks.Remainder(p), g.Addresses); r.id != "" && r.inOrder() {
		e.engine.remainders.Set(e.remainderKey(p), r.id, e.poll/2)
	}
}

func (r *remainder) inOrder() bool { return len(r.plan.Add)+len(r.plan.Remove)+len(r.plan.Held) == 0 }

// used reports whether a remainder is wanted, or a rule still names it.
func (e *Edit) used(p netip.Prefix) bool {
	return slices.Contains(e.plan.Remainders, p) || e.named(e.remainders[p].id)
}

func (e *Edit) remainderPrefixes() []netip.Prefix {
	return slices.SortedFunc(maps.Keys(e.remainders), netip.Prefix.Compare)
}

// remainderWork describes what is yet to be done about them.
func (e *Edit) remainderWork() []string {
	var work []string
	for _, p := range e.remainderPrefixes() {
		switch r := e.remainders[p]; {
		case !e.used(p):
			work = append(work, fmt.Sprintf("the address group for what blocks left of %s is to be deleted", p))
		case !r.inOrder():
			work = append(work, fmt.Sprintf("the address group for what blocks leave of %s is to get %d prefixes and lose %d", p, len(r.plan.Add), len(r.plan.Remove)+len(r.plan.Held)))
		}
	}
	return work
}

// remainderFailure returns why one that is in use cannot be put in order, or nil.
func (e *Edit) remainderFailure() error {
	for _, p := range e.remainderPrefixes() {
		if err := e.remainders[p].err; err != nil {
			return fmt.Errorf("cannot change the address group for what blocks leave of %s: %w", p, err)
		}
	}
	return nil
}

// fillRemainders adds before it removes, for as long as a phase lasts.
func (e *Edit) fillRemainders(ctx context.Context) {
	end := e.now().Add(e.phase)
	for _, p := range e.remainderPrefixes() {
		for r := e.remainders[p]; e.used(p) && !r.inOrder() && r.err == nil && e.now().Before(end); {
			var g *neutron.AddressGroup
			before := *r
			if g, r.err = e.stepRemainder(ctx, p, r); r.err != nil {
				break
			}
			if e.compareRemainder(p, g); r.id == before.id && reflect.DeepEqual(r.plan, before.plan) {
				r.err = errors.New("the cloud accepted the change, and holds the same addresses")
			}
		}
	}
	e.replan(nil)
}

func (e *Edit) stepRemainder(ctx context.Context, p netip.Prefix, r *remainder) (*neutron.AddressGroup, error) {
	some := func(all []string) []string { return all[:min(len(all), addressesPerRequest)] }
	switch key := e.remainderKey(p); {
	case r.id == "":
		description := fmt.Sprintf("The addresses of %s that guardrails do not block in namespace %s. provider-neutron keeps this.", p, e.Object.GetNamespace())
		return e.Conn.AddressGroups().Create(ctx, neutron.AddressGroupFields{
			Text: neutron.Text{Name: &key.name, Description: &description}, Addresses: []string{}, ProjectID: key.project,
		})
	case len(r.plan.Remove) > 0:
		return e.Conn.RemoveAddresses(ctx, r.id, some(r.plan.Remove))
	}
	return e.Conn.AddAddresses(ctx, r.id, some(r.plan.Add))
}

// deleteRemainders deletes those that the object has no more use for, and twins.
func (e *Edit) deleteRemainders(ctx context.Context) error {
	failure := e.remainderFailure()
	for _, p := range e.remainderPrefixes() {
		r, used := e.remainders[p], e.used(p)
		ids := r.twins
		if !used && r.id != "" {
			ids = append(ids, r.id)
		}
		if err := e.deleteUnnamed(ctx, ids); err != nil {
			failure = cmp.Or(failure, err)
		} else if !used {
			delete(e.remainders, p)
			e.State.Remainders = slices.DeleteFunc(e.State.Remainders, func(q netip.Prefix) bool { return q == p })
		}
	}
	return failure
}

func (e *Edit) deleteUnnamed(ctx context.Context, ids []string) error {
	for _, id := range ids {
		if err := e.Conn.AddressGroups().Delete(ctx, id); err != nil && !errors.Is(err, neutron.ErrInUse) && !errors.Is(err, neutron.ErrNotFound) {
			return fmt.Errorf("cannot delete address group %s, which a block needed: %w", id, err)
		}
	}
	return nil
}

// HasRemainders reports whether the object may leave address groups behind.
func (e *Edit) HasRemainders() bool { return len(e.State.Remainders) > 0 }

// DeleteRemainders is for a deleted object whose rules are gone.
func (e *Edit) DeleteRemainders(ctx context.Context) error {
	for ; e.HasRemainders(); e.State.Remainders = e.State.Remainders[1:] {
		key := e.remainderKey(e.State.Remainders[0])
		found, err := e.Conn.AddressGroups().Find(ctx, neutron.Query{ProjectID: key.project, Name: key.name})
		for i := 0; err == nil && i < len(found); i++ {
			err = e.deleteUnnamed(ctx, []string{found[i].ID})
		}
		if err != nil {
			return err
		}
	}
	return nil
}
