package ruleset

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"k8s.io/apimachinery/pkg/types"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/controller/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/reconciler"
	"github.com/provider-neutron/provider-neutron/internal/neutron"
	"github.com/provider-neutron/provider-neutron/internal/plan"
	"github.com/provider-neutron/provider-neutron/internal/rule"
)

// New rule objects of one group are added in one bulk. Each first saves its
// finalizer and its group, so that it can clean up whatever happens, and waits for
// more to come. The first whose wait is over is the host, and adds the others'
// rules with their markers. Those guests then find their rules in place. It is
// only a saving: a guest whose rule is not there adds it as if there were no batch.
const (
	// A batch closes once no object has joined it for a window, or after so many.
	mostWindows = 12
	// slowestLook spaces out the passes of an object that waits.
	slowestLook = time.Second
)

// A batchKey keeps apart objects that may differ in what they are allowed.
type batchKey struct{ namespace, groupID, configKind, configName string }

// A member is one version of an object's spec.
type member struct {
	name       string
	uid        types.UID
	generation int64
}

func memberOf(mg index.Managed) member { return member{mg.GetName(), mg.GetUID(), mg.GetGeneration()} }

type batch struct {
	key         batchKey
	members     []member
	first, last time.Time
	hosted      bool
}

// batches is safe for concurrent use. The zero value is empty.
type batches struct {
	mu sync.Mutex
	// open has the batches that objects may still join.
	open     map[batchKey]*batch
	byMember map[types.UID]*batch
}

func (bs *batches) join(key batchKey, m member, now time.Time) {
	bs.mu.Lock()
	defer bs.mu.Unlock()
	if bs.open == nil {
		bs.open, bs.byMember = map[batchKey]*batch{}, map[types.UID]*batch{}
	}
	b := bs.open[key]
	if b == nil {
		b = &batch{key: key, first: now}
		bs.open[key] = b
	}
	b.members, b.last, bs.byMember[m.uid] = append(b.members, m), now, b
}

// turn says how long an object has yet to wait, or else which batch it now hosts, if any.
func (bs *batches) turn(uid types.UID, now time.Time, window time.Duration) (time.Duration, *batch) {
	bs.mu.Lock()
	defer bs.mu.Unlock()
	switch b := bs.byMember[uid]; {
	case b == nil:
		return 0, nil
	case b.hosted, now.Sub(b.last) < window && now.Sub(b.first) < mostWindows*window:
		return min(max(now.Sub(b.first), window), slowestLook), nil
	default:
		b.hosted = true
		delete(bs.open, b.key)
		return 0, b
	}
}

// end lets the guests go on.
func (bs *batches) end(b *batch) {
	bs.mu.Lock()
	defer bs.mu.Unlock()
	for _, m := range b.members {
		if bs.byMember[m.uid] == b {
			delete(bs.byMember, m.uid)
		}
	}
}

func (bs *batches) forget(uid types.UID) {
	bs.mu.Lock()
	defer bs.mu.Unlock()
	b := bs.byMember[uid]
	if delete(bs.byMember, uid); b == nil || b.hosted {
		return
	}
	if b.members = slices.DeleteFunc(b.members, func(m member) bool { return m.uid == uid }); len(b.members) == 0 {
		delete(bs.open, b.key)
	}
}

// Gather reports whether a rule object is to wait for others of its group.
func (p *Pass) Gather(ctx context.Context, r *v1alpha1.SecurityGroupRule, groupID string) (bool, error) {
	may, turn := reconciler.May(r), reconciler.TurnOf(ctx)
	isNew := p.Ledger.ID == "" && r.Status.AtProvider.SecurityGroupID == ""
	if !isNew || p.BatchWindow <= 0 || !may.Create || !may.Update || !neutron.IsID(groupID) || Check(r) != nil {
		turn.Again, p.batch = p.engine.batches.turn(r.UID, time.Now(), p.BatchWindow)
		return turn.Again > 0, nil //nolint:nilerr // An invalid rule is for Plan to report.
	}
	p.Ledger.About(groupID).SeenBy(p.Conn.Session)
	meta.AddFinalizer(r, managed.FinalizerName)
	if err := p.Save(ctx); err != nil {
		return false, err
	}
	config := r.GetProviderConfigReference()
	p.engine.batches.forget(r.UID)
	p.engine.batches.join(batchKey{r.Namespace, groupID, config.Kind, config.Name}, memberOf(r), time.Now())
	turn.Again = p.BatchWindow
	return true, nil
}

// A guestList is the guests that lack rules, and those rules.
type guestList struct {
	guests []index.Managed
	wants  []plan.Want
}

// invite finds what the guests of the pass's batch lack.
func (p *Pass) invite(ctx context.Context) (guestList, error) {
	var out guestList
	if p.batch == nil || p.batch.key.groupID != p.work.group.ID {
		return out, nil
	}
	guests := map[plan.Marker]index.Managed{}
	for _, m := range p.batch.members {
		mg, err := p.Index.Get(ctx, v1alpha1.SecurityGroupRuleKind, p.batch.key.namespace, m.name)
		if err != nil {
			return out, err
		}
		if mg != nil && memberOf(mg) == m {
			guests[plan.ObjectMarker(mg.GetNamespace(), m.name)] = mg
		}
	}
	if guests[p.work.state.Actor.Object] == nil { // The host has changed since it joined.
		return out, nil
	}

	taken := map[rule.Rule]bool{}
	for _, w := range p.work.plan.Add {
		taken[w.Rule] = true
	}
	for _, o := range p.work.state.Others {
		if guests[o.Object] == nil || o.Standing != plan.Active {
			continue
		}
		before := len(out.wants)
		for _, w := range plan.Make(plan.State{Actor: o, Found: p.work.state.Found}).Add {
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

// HasGuests reports whether Apply has rules to add for other objects.
func (p *Pass) HasGuests() bool { return len(p.invited.wants) > 0 }

// host adds the guests' rules along with its own. What fails is left for its
// object's own work, which alone can report it.
func (p *Pass) host(ctx context.Context) error {
	w := newWork(p.api, p.work.pace, newMemory(), p.work.group, plan.State{})
	w.add(ctx, slices.Concat(p.work.plan.Add, p.invited.wants))
	p.work.unread, p.work.added, p.work.inDoubt = true, w.added, w.inDoubt
	if !w.inDoubt {
		return p.work.readBack(ctx)
	}
	for _, mg := range p.invited.guests {
		p.engine.doubts.raise(mg, p.SettleTime)
	}
	return w.trouble
}
