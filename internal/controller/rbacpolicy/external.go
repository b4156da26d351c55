// Package rbacpolicy shares security groups and address groups with other projects.
package rbacpolicy

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/identity"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/reconciler"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/status"
)

// Setup starts the controller once the kind has a CRD.
func Setup(o reconciler.Options) {
	reconciler.Setup(o, reconciler.Kind{Name: v1alpha1.RBACPolicyKind},
		func(s *reconciler.Scope, _ *v1alpha1.RBACPolicy) managed.TypedExternalClient[*v1alpha1.RBACPolicy] {
			return &external{Scope: s, policy: &identity.Resource[*neutron.RBACPolicy]{Scope: s, Noun: "RBAC policy", API: newAPI, ByContent: true}}
		})
}

// An external lives for one reconcile, so what Observe learns, the rest can use.
type external struct {
	*reconciler.Scope

	policy *identity.Resource[*neutron.RBACPolicy]
	// desired has no ObjectID while the reference cannot be resolved, and resolved then says so.
	desired  neutron.RBACFields
	resolved status.Outcome
	// twin is whether another policy has the desired content.
	twin bool
}

func (e *external) Observe(ctx context.Context, rp *v1alpha1.RBACPolicy) (managed.ExternalObservation, error) {
	if err := e.resolve(ctx, &rp.Spec.ForProvider); err != nil {
		return managed.ExternalObservation{}, err
	}
	if meta.WasDeleted(rp) {
		err := e.policy.FindToDelete(ctx)
		return managed.ExternalObservation{ResourceExists: e.policy.Remains()}, err
	}
	if e.Moved {
		return managed.ExternalObservation{}, e.Moving()
	}
	if err := e.policy.Find(ctx); err != nil {
		return managed.ExternalObservation{}, err
	}
	if !e.policy.Exists() {
		rp.Status.AtProvider = v1alpha1.RBACPolicyObservation{}
		return e.policy.ObserveMissing(e.resolved)
	}
	if err := e.policy.CheckOwner(ctx); err != nil {
		return managed.ExternalObservation{}, err
	}
	// Neutron would retry a change of target that makes a twin for over two minutes, and then fail.
	if p := e.policy.Current; p.ObjectID == e.desired.ObjectID && p.Target != e.desired.Target {
		twins, err := newAPI(e.Conn).Find(ctx, neutron.Query{ProjectID: p.ProjectID, Description: e.policy.Marker})
		if err != nil {
			return managed.ExternalObservation{}, fmt.Errorf("cannot look for an equal RBAC policy: %w", err)
		}
		e.twin = len(twins) > 0
	}
	return e.policy.Observation(e.compare(rp))
}

func (e *external) Create(ctx context.Context, rp *v1alpha1.RBACPolicy) (managed.ExternalCreation, error) {
	return managed.ExternalCreation{}, e.policy.CreateOnce(ctx, e.create(rp))
}

func (e *external) Update(ctx context.Context, rp *v1alpha1.RBACPolicy) (managed.ExternalUpdate, error) {
	var err error
	before := e.compare(rp)
	switch {
	case before.Replace:
		err = e.policy.Replace(ctx, e.create(rp))
	case len(before.Fields) == 0:
	case e.desired.ObjectID == "": // The policy may be for another object than the spec now names.
		err = errors.New(e.resolved.Message)
	default:
		var stored *neutron.RBACPolicy
		stored, err = e.Conn.RBACPolicies().Update(ctx, e.policy.Current.ID, neutron.RBACFields{Target: e.desired.Target})
		if err = explain(err, e.desired.Target); err == nil {
			e.policy.Current = stored
		}
	}
	return managed.ExternalUpdate{}, e.policy.FinishUpdate(ctx, before, e.compare(rp), nil, err)
}

func (e *external) Delete(ctx context.Context, _ *v1alpha1.RBACPolicy) (managed.ExternalDelete, error) {
	return managed.ExternalDelete{}, e.policy.Delete(ctx)
}

func (*external) Disconnect(context.Context) error { return nil }

// resolve sets the desired policy, and its marker.
func (e *external) resolve(ctx context.Context, spec *v1alpha1.RBACPolicyParameters) (err error) {
	e.desired = neutron.RBACFields{ObjectType: neutron.TypeSecurityGroup, Action: neutron.ActionShared, Target: spec.TargetProjectID, ProjectID: string(spec.ProjectID)}
	kind, ref, id := v1alpha1.SecurityGroupKind, spec.SecurityGroupRef, spec.SecurityGroupID
	if ref == nil && id == "" {
		e.desired.ObjectType, kind, ref, id = neutron.TypeAddressGroup, v1alpha1.AddressGroupKind, spec.AddressGroupRef, spec.AddressGroupID
	}
	if e.desired.ObjectID, e.resolved, err = e.Resolve(ctx, kind, ref, id); e.desired.ObjectID != "" {
		e.policy.Marker = marker(e.desired.ObjectID, e.desired.Target)
	}
	return err
}

func (e *external) create(rp *v1alpha1.RBACPolicy) identity.CreateFunc[*neutron.RBACPolicy] {
	return func(ctx context.Context) (*neutron.RBACPolicy, error) {
		p, err := e.Conn.RBACPolicies().Create(ctx, e.desired)
		if err != nil {
			return nil, cmp.Or(nothingToShare(ctx, e.Conn, e.desired, err), explain(err, e.desired.Target))
		}
		rp.Status.AtProvider.ID = p.ID
		return p, nil
	}
}

// compare sets status.atProvider from the last read, and returns how that differs from the spec.
func (e *external) compare(rp *v1alpha1.RBACPolicy) *identity.Diff {
	p := e.policy.Current
	rp.Status.AtProvider = v1alpha1.RBACPolicyObservation{
		ID: p.ID, ObjectType: p.ObjectType, ObjectID: p.ObjectID, TargetProjectID: p.Target, ProjectID: p.ProjectID,
	}
	diff := identity.NewDiff(rp, e.resolved)
	if e.State.Found && e.resolved.Reason == v1alpha1.ReasonApplied {
		diff.SubResources.Message = "an equal share was there already, so it stays when this object is edited or deleted"
	}
	moved := diff.Field("object", true, e.desired.ObjectID != "" && e.desired.ObjectID != p.ObjectID)
	retargeted := diff.Field("targetProjectID", true, e.desired.Target != p.Target)
	if moved || retargeted {
		diff.Replace, diff.BlocksReady, diff.IfRefused = moved || e.twin || e.State.Found, true, v1alpha1.ReasonRevocationBlocked
	}
	return diff
}
