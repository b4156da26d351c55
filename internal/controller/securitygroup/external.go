// Package securitygroup manages Neutron security groups and their inline rules.
package securitygroup

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"k8s.io/apimachinery/pkg/util/cache"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/identity"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/permit"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/queue"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/reconciler"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/rulesync"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/status"
	"github.com/provider-neutron/provider-neutron/internal/plan/ruleplan"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
)

// Setup starts the controller once the kind has a CRD.
func Setup(engine *rulesync.Engine) {
	young := cache.NewExpiring()
	kind := engine.Kind(v1alpha1.SecurityGroupKind)
	kind.Overrides = true
	reconciler.Setup(engine.Options, kind,
		func(s *reconciler.Scope, sg *v1alpha1.SecurityGroup) managed.TypedExternalClient[*v1alpha1.SecurityGroup] {
			e := &external{Scope: s, rules: engine.Begin(s), young: young}
			e.group = &identity.Resource[*neutron.Group]{
				Scope: s, Noun: "group", API: newAPI, Marker: identity.Marker(sg), Read: e.rules.Read,
				OnCreated: func(g *neutron.Group) { e.recordDefaults(sg, g) },
				OwnerTags: func(g *neutron.Group) secgroup.Owner { return secgroup.OwnerOf(g.Tags) },
				Recall:    func(ctx context.Context) (string, error) { return e.recall(ctx, sg) },
			}
			if owner := s.Owner(); owner.Policy != "" {
				e.group.Marker = identity.TierMarker(owner)
			}
			return e
		})
}

// An external lives for one reconcile, so what Observe learns, the rest can use.
type external struct {
	*reconciler.Scope

	group *identity.Resource[*neutron.Group]
	rules *rulesync.Edit
	// young has, by object, when a group that was just created may get its rules.
	young *cache.Expiring
	// errStateful is why this reconcile could not change stateful.
	errStateful error
}

func (e *external) Observe(ctx context.Context, sg *v1alpha1.SecurityGroup) (managed.ExternalObservation, error) {
	if meta.WasDeleted(sg) {
		err := e.group.FindToDelete(ctx)
		// Only an admin can delete a project's default group, and Neutron would make it again.
		if e.group.Exists() && e.group.Current.IsDefault() {
			e.group.Current = nil
		}
		return managed.ExternalObservation{ResourceExists: e.group.Remains() || e.rules.HasRemainders()}, err
	}
	if e.Altered != nil && e.Moved {
		return managed.ExternalObservation{}, e.Altered
	}
	if e.Moved {
		return managed.ExternalObservation{}, e.whyMoving(ctx, sg)
	}
	if due, ok := e.young.Get(sg.UID); ok {
		return managed.ExternalObservation{}, queue.Postponed{For: max(time.Until(due.(time.Time)), 1)}
	}
	if err := e.group.Find(ctx); err != nil {
		return managed.ExternalObservation{}, err
	}
	if !e.group.Exists() {
		sg.Status.AtProvider = v1alpha1.SecurityGroupObservation{}
		if err := e.stillOverQuota(ctx, sg); err != nil {
			return managed.ExternalObservation{}, err
		}
		return e.group.ObserveMissing(status.Checked(cmp.Or(e.Altered, rulesync.Check(sg), checkTags(sg))))
	}
	if err := e.group.CheckOwner(ctx); err != nil {
		return managed.ExternalObservation{}, err
	}
	if err := e.plan(ctx, sg); err != nil {
		return managed.ExternalObservation{}, err
	}
	o, err := e.group.Observation(e.compare(sg))
	if e.rules.Overrides() {
		o.ResourceUpToDate, err = false, nil
	}
	if err == nil && !o.ResourceUpToDate {
		err = e.rules.AwaitInFlight(ctx)
	}
	return o, err
}

// Create makes an empty group. The next reconcile adds its rules.
func (e *external) Create(ctx context.Context, sg *v1alpha1.SecurityGroup) (managed.ExternalCreation, error) {
	return managed.ExternalCreation{}, e.group.CreateOnce(ctx, func(ctx context.Context) (*neutron.Group, error) {
		name := cmp.Or(sg.Spec.ForProvider.Name, sg.Name)
		g, err := e.Conn.CreateGroup(ctx, neutron.GroupFields{
			Name: &name, Description: &e.group.Marker, Stateful: new(rulesync.Stateful(sg)), ProjectID: string(sg.Spec.ForProvider.ProjectID),
		})
		if err != nil {
			return nil, identity.Explain(err, name)
		}
		sg.Status.AtProvider.ID = g.ID
		e.young.Set(sg.UID, time.Now().Add(e.NewGroupDelay), e.NewGroupDelay)
		return g, nil
	})
}

// Update puts the rules first: a slow or refused field must not delay a revocation.
func (e *external) Update(ctx context.Context, sg *v1alpha1.SecurityGroup) (managed.ExternalUpdate, error) {
	var errRules, errFields error
	rejected := e.rules.Overrides()
	if !rejected {
		errRules = e.turnStateful(ctx, sg)
	}
	if errRules == nil {
		errRules = e.rules.Apply(ctx)
	}
	if e.rules.Unread() {
		return managed.ExternalUpdate{}, status.Fail(sg, errRules)
	}
	e.group.Current = e.rules.Group()
	before := e.compare(sg)
	if !rejected {
		errFields = e.updateFields(ctx, sg)
	}
	e.Request.Resting = errRules == nil && errFields == nil && e.rules.AwaitsQuota()
	return managed.ExternalUpdate{}, e.group.FinishUpdate(ctx, before, e.compare(sg), errRules, errFields)
}

func (e *external) Delete(ctx context.Context, sg *v1alpha1.SecurityGroup) (managed.ExternalDelete, error) {
	e.rules.DropRead()
	if err := e.group.Delete(ctx); err != nil {
		if errors.Is(err, neutron.ErrInUse) {
			e.offerBack(sg)
		}
		return managed.ExternalDelete{}, err
	}
	return managed.ExternalDelete{}, e.rules.DeleteRemainders(ctx)
}

func (e *external) Disconnect(context.Context) error {
	e.rules.Close()
	return nil
}

// plan works out the rules to add and to revoke. Nothing is written from another reconcile's read.
func (e *external) plan(ctx context.Context, sg *v1alpha1.SecurityGroup) error {
	diff := identity.NewDiff(sg, status.Outcome{})
	if e.fieldsToSet(diff, sg); len(diff.Fields) > 0 && permit.Allowed(sg, permit.Change(e.State)) {
		if err := e.rules.Refresh(ctx); err != nil {
			return err
		}
	}
	if err := e.rules.PlanGroup(ctx, sg, cmp.Or(e.Altered, checkTags(sg))); err != nil {
		return err
	}
	e.group.Current = e.rules.Group()
	if e.takesOver() {
		e.NotDrift()
	}
	e.State.Listed = e.State.Listed || len(sg.Spec.ForProvider.Rules) > 0 && !permit.ObserveOnly(sg)
	return nil
}

// compare sets status.atProvider from the last read, and returns how that differs from the spec.
func (e *external) compare(sg *v1alpha1.SecurityGroup) *identity.Diff {
	rules := e.rules.Report()
	sg.Status.AtProvider = observation(sg, e.group.Current, rules)
	diff := identity.NewDiff(sg, rules.Outcome)
	diff.Invalid, diff.BlocksReady = rules.Invalid, e.fieldsToSet(diff, sg).stateful != nil
	return diff
}

// recordDefaults records a new group's rules, all of which are still Neutron's defaults.
func (e *external) recordDefaults(sg *v1alpha1.SecurityGroup, g *neutron.Group) {
	e.State.Listed = len(sg.Spec.ForProvider.Rules) > 0
	for _, r := range g.Rules {
		if _, marker := ruleplan.SplitDescription(r.Description); marker == "" {
			e.State.Defaults.Add(r.ID)
		}
	}
}
