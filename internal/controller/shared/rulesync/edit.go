package rulesync

import (
	"context"
	"fmt"
	"net/netip"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/reconciler"
	"github.com/provider-neutron/provider-neutron/internal/plan/ruleplan"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/fqdn"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

// rulesAPI is the part of Neutron that an edit needs.
type rulesAPI interface {
	GetGroup(ctx context.Context, id string) (*neutron.Group, error)
	CreateRules(ctx context.Context, g *neutron.Group, rules []neutron.Rule) ([]neutron.Rule, error)
	DeleteRule(ctx context.Context, id string) error
	GetQuotas(ctx context.Context, project string) (neutron.Quotas, error)
}

// A timing says how long things may take.
type timing struct {
	now func() time.Time
	// poll spaces out retries of what was refused.
	poll time.Duration
	// grace is how long orphaned rules stay.
	grace time.Duration
	// phase is how long to go on adding, and then revoking, before the reconcile
	// ends so that a newer spec can be read.
	phase time.Duration
}

// An Edit is one object's work on one group's rules, in one reconcile: Read, a plan, Apply,
// Report and Close. It holds the group's lock from Read to Close, plans again after
// each phase, and writes only what it planned from a read of its own.
type Edit struct {
	*reconciler.Scope
	timing

	engine  *Engine
	api     rulesAPI
	backoff *backoff
	// began is the time by which rules have expired, throughout the edit.
	began time.Time

	// What was read. readAt is zero if another reconcile read it, and unread is
	// set while the group may differ.
	groupID string
	unlock  func()
	group   *neutron.Group
	readAt  time.Time
	unread  bool

	// What is planned. groupObjects are the namespace's objects for the group, the
	// owner first, and addresses is what the object's DNS names stand for.
	groupObjects  []*v1alpha1.SecurityGroup
	addresses     fqdn.Cache
	invalid       error
	input         ruleplan.State
	othersLeftOut bool
	plan          ruleplan.Plan
	room          room
	// whyStateless is why the group has not turned stateful, once that has been tried.
	whyStateless error
	// remainders are those of the plan and of the state, as read. unlockRemainders is nil unless their lock is held.
	remainders       map[netip.Prefix]*remainder
	unlockRemainders func()
	// batch is the one that the object leads, if any, and lacking what its members lack.
	batch   *batch
	lacking memberRules

	// What was sent, so that a reconcile never loops on a cloud that says yes and does nothing.
	triedAdd    map[rule.Rule]bool
	triedRevoke map[string]bool
	added       []ruleplan.Want
	revoked     []ruleplan.Found

	// What went wrong. failure is the first that was no refusal, and postponed are the rules
	// that it, or a bulk in flight, kept from being added. unanswered is the error of a bulk that got no answer.
	failure        error
	postponed      map[rule.Rule]bool
	unanswered     error
	internalErrors int
	// pointedAt are the ids that a 409 has named. They stay while the search for
	// the rule that each duplicates goes on.
	pointedAt map[string]bool
}

func newEdit(api rulesAPI, t timing, b *backoff) *Edit {
	return &Edit{
		timing: t, api: api, began: t.now(), backoff: b, unlock: func() {},
		triedAdd: map[rule.Rule]bool{}, triedRevoke: map[string]bool{}, postponed: map[rule.Rule]bool{}, pointedAt: map[string]bool{},
	}
}

// Begin starts an object's edit. It may wait for DNS, and holds no lock yet. The caller must Close it.
func (e *Engine) Begin(s *reconciler.Scope) *Edit {
	mg := s.Object
	edit := newEdit(s.Conn, timing{now: time.Now, poll: s.PollInterval, grace: s.OwnerGracePeriod, phase: s.RequestTimeout / 2}, e.takeBackoff(mg.GetUID()))
	edit.Scope, edit.engine, edit.addresses = s, e, e.names.follow(mg)
	e.inFlight.inherit(mg)
	asked, _ := meta.GetReconcileRequest(mg)
	edit.backoff.enter(fmt.Sprint(mg.GetGeneration(), " ", asked, " ", s.Limits.Revision))
	for _, source := range sourcesOf(mg) {
		if at := source.Rule.ExpiresAt; at != nil && at.After(edit.began) {
			s.Request.WakeAt(at.Time)
		}
	}
	return edit
}

// Close ends the edit.
func (e *Edit) Close() {
	if e.release(); e.unlockRemainders != nil {
		e.unlockRemainders()
	}
	switch {
	case e.batch == nil:
	case e.Request.Postponed.For > 0:
		e.engine.batches.resign(e.batch)
	default:
		e.engine.batches.end(e.batch)
	}
	e.engine.putBackoff(e.Object.GetUID(), e.backoff)
}

// Group returns the group as last read.
func (e *Edit) Group() *neutron.Group { return e.group }

// Unread reports whether Apply failed to read the group back.
func (e *Edit) Unread() bool { return e.unread }

// Writes reports whether the object may change rules in this reconcile.
func (e *Edit) Writes() bool {
	return e.invalid == nil && e.input.Actor.Mode != ruleplan.ReadOnly || e.Overrides()
}

// Overrides reports whether a block or an expiry calls for a write, though the spec is rejected.
func (e *Edit) Overrides() bool { return e.input.Frozen && e.due() }

// StaysStateless says why the group cannot turn stateful, for the report.
func (e *Edit) StaysStateless(why error) { e.whyStateless = why }
