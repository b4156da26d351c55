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
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/permit"
	"github.com/provider-neutron/provider-neutron/internal/plan/ruleplan"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

// JoinBatch returns how long a rule object is to wait for others of its group.
func (e *Edit) JoinBatch(ctx context.Context, r *v1alpha1.SecurityGroupRule, groupID string) (wait time.Duration, _ error) {
	isNew := e.State.ID == "" && r.Status.AtProvider.SecurityGroupID == ""
	if !isNew || e.BatchWindow <= 0 || !permit.Allowed(r, permit.Create) || !permit.Allowed(r, permit.Update) || !neutron.IsID(groupID) || Check(r) != nil {
		wait, e.batch = e.engine.batches.poll(r.UID, time.Now(), e.BatchWindow)
		return wait, nil //nolint:nilerr // An invalid rule is for the plan to report.
	}
	e.State.About(groupID).SeenBy(e.Conn.Session)
	meta.AddFinalizer(r, managed.FinalizerName)
	if err := e.Save(ctx); err != nil {
		return 0, err
	}
	config := r.GetProviderConfigReference()
	e.engine.batches.forget(r.UID)
	e.engine.batches.join(batchKey{r.Namespace, groupID, config.Kind, config.Name}, memberOf(r), time.Now())
	return e.BatchWindow, nil
}

// memberRules are the members of a batch that lack rules, and those rules.
type memberRules struct {
	members []index.Managed
	rules   []ruleplan.Want
}

// collectBatch finds what the members of the batch that the object leads lack.
func (e *Edit) collectBatch(ctx context.Context) error {
	if e.lacking = (memberRules{}); e.batch == nil || e.batch.key.groupID != e.groupID {
		return nil
	}
	members := map[ruleplan.Marker]index.Managed{}
	for _, m := range e.batch.members {
		mg, err := e.Index.Get(ctx, v1alpha1.SecurityGroupRuleKind, e.batch.key.namespace, m.name)
		if err != nil {
			return err
		}
		if mg != nil && memberOf(mg) == m {
			members[ruleplan.ObjectMarker(mg.GetNamespace(), m.name)] = mg
		}
	}
	if members[e.input.Actor.Object] == nil { // The leader has changed since it joined.
		return nil
	}

	taken := map[rule.Rule]bool{}
	for _, w := range e.plan.Add {
		taken[w.Rule] = true
	}
	for _, o := range e.input.Others {
		if members[o.Object] == nil || o.Mode != ruleplan.Active || e.limited(o) {
			continue
		}
		before := len(e.lacking.rules)
		for _, w := range ruleplan.Make(ruleplan.State{Actor: o, Found: e.input.Found}).Add {
			if !taken[w.Rule] {
				e.lacking.rules, taken[w.Rule] = append(e.lacking.rules, w), true
			}
		}
		if len(e.lacking.rules) > before {
			e.lacking.members = append(e.lacking.members, members[o.Object])
		}
	}
	return nil
}

// limited reports whether guardrails have a say in an owner's rules. Only its own plan can then tell what it may add.
func (e *Edit) limited(o ruleplan.Owner) bool {
	return slices.ContainsFunc(o.Entries, func(entry ruleplan.Entry) bool { return slices.ContainsFunc(entry.Rules, e.Limits.Concern) })
}

// LeadsBatch reports whether Apply has rules to add for other objects.
func (e *Edit) LeadsBatch() bool { return len(e.lacking.rules) > 0 }

// addBatch adds the members' rules along with the leader's. It does so in an edit of its
// own: what fails is left for each object's reconcile, which alone can report it.
func (e *Edit) addBatch(ctx context.Context) error {
	bulk := newEdit(e.api, e.timing, newBackoff())
	bulk.group = e.group
	bulk.add(ctx, slices.Concat(e.plan.Add, e.lacking.rules))
	e.unread, e.added, e.unanswered = true, bulk.added, bulk.unanswered
	if bulk.unanswered == nil {
		return e.readBack(ctx)
	}
	for _, mg := range e.lacking.members {
		e.engine.inFlight.sent(mg, bulk.unanswered)
	}
	return bulk.failure
}
