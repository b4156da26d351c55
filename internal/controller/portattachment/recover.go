package portattachment

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"k8s.io/apimachinery/pkg/util/cache"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/composed"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/permit"
	"github.com/provider-neutron/provider-neutron/internal/plan/portplan"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
)

// bequests has, by policy, the port records of attachments that went without undoing their writes, as
// a restored one does whose owner is gone. The policy's next attachment takes them, if it comes soon.
type bequests struct {
	records *cache.Expiring
	ttl     time.Duration
}

func (b bequests) leave(pa *v1alpha1.PortAttachment) {
	// Without Delete, what it did is meant to stay.
	if records := recordOf(pa).PortRecords; len(records) > 0 && composed.Owner(pa).Policy != "" && permit.Allowed(pa, permit.Delete) {
		b.records.Set(composed.Owner(pa), records, b.ttl)
	}
}

func (b bequests) of(pa *v1alpha1.PortAttachment) map[string]portplan.PortRecord {
	found, _ := b.records.Get(composed.Owner(pa))
	records, _ := found.(map[string]portplan.PortRecord)
	return records
}

// recoverRecords gives a policy's new attachment what the one before it knew, or else what the ports show.
func (e *external) recoverRecords(ctx context.Context) error {
	if e.Owner().Policy == "" || e.State.Ready || meta.WasDeleted(e.pa) || permit.ObserveOnly(e.pa) {
		return nil
	}
	if left := e.bequests.of(e.pa); len(left) > 0 && len(e.self.PortRecords) == 0 {
		e.self.PortRecords = maps.Clone(left)
		if err := e.reread(ctx, e.vanished()); err != nil {
			return err
		}
	}
	if _, changed := e.self.Recover(e.world, e.Owner(), ""); !changed {
		return nil
	}
	defaultID, err := e.ports.DefaultGroup(ctx)
	if err != nil {
		return fmt.Errorf("cannot find the default group: %w", err)
	}
	e.self.PortRecords, _ = e.self.Recover(e.world, e.Owner(), defaultID)
	return e.reread(ctx, nil)
}

// fence returns a Conflict if the policy's groups have gone to another installation, and its ports with them.
func (e *external) fence() error {
	for _, id := range slices.Sorted(maps.Values(e.record.Refs)) {
		if g := e.world.Groups[id]; g != nil && !permit.ObserveOnly(e.pa) {
			if o := secgroup.OwnerOf(g.Tags); o.SamePolicy(e.Owner()) && e.Foreign(o) {
				return e.Fenced(o)
			}
		}
	}
	return nil
}

// staleGroups returns a violation for each group that is on a port, and that the policy had before its
// objects were lost or replaced, for a tier that it no longer has. It may have been left there on
// purpose, so it is not taken off. Once there is none, no more can come.
func (e *external) staleGroups(ctx context.Context) ([]v1alpha1.Violation, error) {
	if e.Owner().Policy == "" || e.State.Searched {
		return nil, nil
	}
	owners, err := e.Conn.GroupsOfPolicy(ctx, e.project, e.Owner())
	if err != nil {
		return nil, fmt.Errorf("cannot look for the policy's groups: %w", err)
	}
	var found []v1alpha1.Violation
	for _, id := range slices.Sorted(maps.Keys(owners)) {
		i := slices.IndexFunc(e.ports.Ports(), func(p secgroup.Port) bool { return p.Groups.Has(id) })
		if o := owners[id]; i >= 0 && !e.Foreign(o) && !e.policy.own.Has(id) {
			port := e.ports.Ports()[i]
			found = append(found, v1alpha1.Violation{Reason: v1alpha1.ViolationStaleGroup, PortID: port.ID, GroupID: id, Message: fmt.Sprintf(
				"%s still carries group %s, of the policy's former tier %s: take it off its ports and delete it, or remove its tag %s to keep it", port, id, o.Tier, o.PolicyTag())})
		}
	}
	e.State.Searched = len(found) == 0
	return found, nil
}
