// Package securitygroup manages Neutron security groups and their inline rules.
package securitygroup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/controller/cloud"
	"github.com/provider-neutron/provider-neutron/internal/controller/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/reconciler"
	"github.com/provider-neutron/provider-neutron/internal/controller/ruleset"
	"github.com/provider-neutron/provider-neutron/internal/controller/status"
	"github.com/provider-neutron/provider-neutron/internal/neutron"
)

type group = v1alpha1.SecurityGroup

// Setup starts the controller once the kind has a CRD.
func Setup(e *ruleset.Engine) {
	reconciler.Setup(e.Options, reconciler.Kind[*group]{
		Name:     v1alpha1.SecurityGroupKind,
		External: func(c *cloud.Conn) managed.TypedExternalClient[*group] { return &external{engine: e, conn: c} },
		Dependents: func(sg *group) []index.Key {
			return []index.Key{index.NamesPeer(sg.Namespace, sg.Name), index.HasGroupID(index.GroupID(sg))}
		},
		Forget: e.Forget,
	})
}

// An external lives for one reconcile, so what Observe learns, Update can use.
type external struct {
	engine *ruleset.Engine
	conn   *cloud.Conn
	pass   *ruleset.Pass

	// group is nil if there is none.
	group *neutron.Group
	// strays are groups made by a create that landed after its retry.
	strays []*neutron.Group
}

func (e *external) Observe(ctx context.Context, sg *group) (managed.ExternalObservation, error) {
	e.pass = e.engine.Begin(e.conn, sg)
	if meta.WasDeleted(sg) {
		exists, err := e.observeDeleted(ctx, sg)
		return managed.ExternalObservation{ResourceExists: exists}, err
	}
	if err := e.find(ctx, sg); err != nil {
		return managed.ExternalObservation{}, err
	}
	if e.group == nil {
		return managed.ExternalObservation{}, e.observeMissing(sg)
	}

	if err := e.pass.Plan(ctx, e.group, false); err != nil {
		return managed.ExternalObservation{}, err
	}
	e.pass.Reject(checkTags(sg))
	e.claim(sg)
	outcome := e.report(sg, nil)
	if err := e.pass.Save(ctx); err != nil {
		return managed.ExternalObservation{}, err
	}

	switch {
	case !e.pass.Writes() && outcome.Failed():
		return managed.ExternalObservation{}, status.Reported(outcome)
	case !e.pass.Writes(), !outcome.Failed() && outcome.Reason != v1alpha1.ReasonApplying && e.attributesMatch(sg) && len(e.strays) == 0:
		return managed.ExternalObservation{ResourceExists: true, ResourceUpToDate: true}, nil
	}
	// Without the Update policy, it falls to Create to finish a new group.
	return managed.ExternalObservation{ResourceExists: reconciler.May(sg).Update}, e.pass.Announce(ctx)
}

// claim records that the object manages its group, unless it only observes.
func (e *external) claim(sg *group) {
	if l := e.pass.Ledger; !reconciler.ObserveOnly(sg) {
		l.Claimed, l.ListedRules = true, l.ListedRules || len(sg.Spec.ForProvider.Rules) > 0
	}
}

func (e *external) observeMissing(sg *group) error {
	sg.Status.AtProvider = v1alpha1.SecurityGroupObservation{}
	switch {
	case reconciler.ObserveOnly(sg) && index.GroupID(sg) == "":
		return status.Is(v1alpha1.ReasonNotFound, "there is nothing to observe: set spec.forProvider.import, or the annotation crossplane.io/external-name")
	case reconciler.ObserveOnly(sg):
		return status.Is(v1alpha1.ReasonNotFound, "group %s no longer exists", index.GroupID(sg))
	case !reconciler.May(sg).Create:
		status.Set(sg, false, status.Is(v1alpha1.ReasonDrifted, "the group does not exist, and the management policies forbid creating it"))
		return nil
	}
	if err := cmp.Or(ruleset.Check(sg), checkTags(sg)); err != nil {
		return status.Is(v1alpha1.ReasonRejected, "%v", err)
	}
	status.Set(sg, false, status.Is(v1alpha1.ReasonApplying, "the group is being created"))

	// The reconciler saves the object before it calls Create, so these ride along.
	// Every write counts: Crossplane throttles a composite whose children write often.
	l := e.pass.Ledger
	if l.Created && !l.Ready && meta.ExternalCreateSucceededDuring(sg, e.engine.RequestTimeout) {
		l.Creates.Sent(time.Now()) // Only just made, so a lagging replica may yet show it.
	}
	l.Creates.Sent(time.Now())
	l.Write(sg)
	meta.AddFinalizer(sg, managed.FinalizerName)
	return nil
}

// Create makes only the group. Its id must be saved before any rule can fail, and
// before a peer can name it.
func (e *external) Create(ctx context.Context, sg *group) (managed.ExternalCreation, error) {
	if e.group != nil {
		return managed.ExternalCreation{}, e.converge(ctx, sg)
	}
	l := e.pass.Ledger
	g, err := e.conn.CreateGroup(ctx, neutron.GroupFields{
		Name: new(wantedName(sg)), Description: new(marker(sg)), Stateful: new(wantedStateful(sg)),
		ProjectID: string(sg.Spec.ForProvider.ProjectID),
	})
	if !errors.Is(err, neutron.ErrUnanswered) {
		l.Creates.Settled()
	}
	if err != nil {
		l.Write(sg)
		return managed.ExternalCreation{}, status.Fail(sg, createFailure(sg, err))
	}
	if reconciler.May(sg).Delete && e.vanished(ctx, sg) {
		return managed.ExternalCreation{}, cmp.Or(e.deleteGroup(ctx, g.ID), errors.New("the object was deleted meanwhile"))
	}
	if old := index.GroupID(sg); old != "" {
		e.pass.Tell(fmt.Sprintf("Created group %s in place of %s, which was deleted", g.ID, old))
	}
	e.own(sg, g)
	sg.Status.AtProvider.ID = g.ID
	return managed.ExternalCreation{}, nil
}

// vanished reports whether the object is gone in spite of its finalizer. The API
// server lets a deletion that it has begun overtake a finalizer that is new.
func (e *external) vanished(ctx context.Context, sg *group) bool {
	live := &group{}
	err := e.engine.Manager.GetAPIReader().Get(ctx, client.ObjectKeyFromObject(sg), live)
	return kerrors.IsNotFound(err) || err == nil && live.UID != sg.UID
}

func createFailure(sg *group, err error) error {
	switch err = explain(err, wantedName(sg)); {
	case errors.Is(err, neutron.ErrOverQuota):
		return status.Is(v1alpha1.ReasonQuotaExceeded, "cannot create the group: %v: raise the project's quota", err)
	case neutron.Refused(err):
		return status.Is(v1alpha1.ReasonRejected, "cannot create the group: %v", err)
	}
	return fmt.Errorf("cannot create the group: %w", err)
}

func (e *external) Update(ctx context.Context, sg *group) (managed.ExternalUpdate, error) {
	return managed.ExternalUpdate{}, e.converge(ctx, sg)
}

// converge puts rules first: a slow or refused attribute must not delay a revocation.
func (e *external) converge(ctx context.Context, sg *group) error {
	errRules := e.pass.Apply(ctx)
	if e.pass.Unread() {
		return status.Fail(sg, errRules)
	}
	e.group = e.pass.Group()
	errAttributes := e.updateAttributes(ctx, sg)
	errStrays := e.deleteStrays(ctx)

	outcome := e.report(sg, errAttributes)
	// On a conflict the status is not saved either, and the next pass redoes both.
	errSave := resource.Ignore(kerrors.IsConflict, e.pass.Save(ctx))
	return cmp.Or(outcome.Err(), errRules, errAttributes, errStrays, errSave)
}

func (e *external) Disconnect(context.Context) error {
	e.pass.Close()
	return nil
}
