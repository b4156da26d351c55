package rulesync

import (
	"context"
	"slices"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/reconciler"
	"github.com/provider-neutron/provider-neutron/internal/plan/ruleplan"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

// JoinBatch reports whether a rule object is to wait for others of its group.
func (p *Pass) JoinBatch(ctx context.Context, r *v1alpha1.SecurityGroupRule, groupID string) (bool, error) {
	may, turn := reconciler.May(r), reconciler.MetadataOf(ctx)
	isNew := p.State.ID == "" && r.Status.AtProvider.SecurityGroupID == ""
	if !isNew || p.BatchWindow <= 0 || !may.Create || !may.Update || !neutron.IsID(groupID) || Check(r) != nil {
		turn.RequeueAfter, p.batch = p.engine.batches.turn(r.UID, time.Now(), p.BatchWindow)
		return turn.RequeueAfter > 0, nil //nolint:nilerr // An invalid rule is for Plan to report.
	}
	p.State.About(groupID).SeenBy(p.Conn.Session)
	meta.AddFinalizer(r, managed.FinalizerName)
	if err := p.Save(ctx); err != nil {
		return false, err
	}
	config := r.GetProviderConfigReference()
	p.engine.batches.forget(r.UID)
	p.engine.batches.join(batchKey{r.Namespace, groupID, config.Kind, config.Name}, memberOf(r), time.Now())
	turn.RequeueAfter = p.BatchWindow
	return true, nil
}

// A guestList is the guests that lack rules, and those rules.
type guestList struct {
	guests []index.Managed
	wants  []ruleplan.Want
}

// invite finds what the guests of the reconcile's batch lack.
func (p *Pass) invite(ctx context.Context) (guestList, error) {
	var out guestList
	if p.batch == nil || p.batch.key.groupID != p.edit.group.ID {
		return out, nil
	}
	guests := map[ruleplan.Marker]index.Managed{}
	for _, m := range p.batch.members {
		mg, err := p.Index.Get(ctx, v1alpha1.SecurityGroupRuleKind, p.batch.key.namespace, m.name)
		if err != nil {
			return out, err
		}
		if mg != nil && memberOf(mg) == m {
			guests[ruleplan.ObjectMarker(mg.GetNamespace(), m.name)] = mg
		}
	}
	if guests[p.edit.state.Actor.Object] == nil { // The host has changed since it joined.
		return out, nil
	}

	taken := map[rule.Rule]bool{}
	for _, w := range p.edit.plan.Add {
		taken[w.Rule] = true
	}
	for _, o := range p.edit.state.Others {
		if guests[o.Object] == nil || o.Standing != ruleplan.Active {
			continue
		}
		before := len(out.wants)
		for _, w := range ruleplan.Make(ruleplan.State{Actor: o, Found: p.edit.state.Found}).Add {
			if !taken[w.Rule] {
				out.wants, taken[w.Rule] = append(out.wants, w), true
			}
		}
		if len(out.wants) > before {
			out.guests = append(out.guests, guests[o.Object])
		}
	}
	return out, nil
}

// LeadsBatch reports whether Apply has rules to add for other objects.
func (p *Pass) LeadsBatch() bool { return len(p.invited.wants) > 0 }

// host adds the guests' rules along with its own. What fails is left for its
// object's own edit, which alone can report it.
func (p *Pass) host(ctx context.Context) error {
	w := newEdit(p.api, p.edit.timing, newBackoff(), p.edit.group, ruleplan.State{})
	w.add(ctx, slices.Concat(p.edit.plan.Add, p.invited.wants))
	p.edit.unread, p.edit.added, p.edit.unanswered = true, w.added, w.unanswered
	if !w.unanswered {
		return p.edit.readBack(ctx)
	}
	for _, mg := range p.invited.guests {
		p.engine.inFlight.raise(mg, p.SettleTime)
	}
	return w.failure
}
