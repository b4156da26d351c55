// Package rbacpolicy shares security groups and address groups with other projects.
package rbacpolicy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/cloud"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/identity"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/pass"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/reconciler"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/status"
)

type object = v1alpha1.RBACPolicy

// Setup starts the controller once the kind has a CRD.
func Setup(o reconciler.Options) {
	identity.Setup(o, identity.Kind[*object]{
		Kind: reconciler.Kind{Name: v1alpha1.RBACPolicyKind},
		Noun: "RBAC policy",
		Owner: func(ctx context.Context, c *cloud.Conn, id string) (string, error) {
			return c.RBACPolicies().Owner(ctx, id)
		},
		Driver: newDriver,
	})
}

type driver struct {
	identity.Plain
	*pass.Pass

	rp         *object
	target     string
	objectType string
	shared     identity.Referent
	// policy is nil if there is none.
	policy *neutron.RBACPolicy
	// twin is whether another policy has the wanted content.
	twin bool
}

func newDriver(ctx context.Context, p *pass.Pass, rp *object) (_ identity.Driver, err error) {
	spec := rp.Spec.ForProvider
	d := &driver{Pass: p, rp: rp, target: spec.TargetProjectID, objectType: neutron.TypeSecurityGroup}
	kind, ref, id := v1alpha1.SecurityGroupKind, spec.SecurityGroupRef, spec.SecurityGroupID
	if ref == nil && id == "" {
		d.objectType, kind, ref, id = neutron.TypeAddressGroup, v1alpha1.AddressGroupKind, spec.AddressGroupRef, spec.AddressGroupID
	}
	d.shared, err = identity.Resolve(ctx, p, kind, ref, id)
	return d, err
}

// Marker is the policy's content. A policy has no text to mark, and Neutron
// allows only one with that content, so an equal one is this one.
func (d *driver) Marker() string {
	if d.shared.ID == "" {
		return ""
	}
	return d.shared.ID + " " + d.target
}

func (d *driver) Find(ctx context.Context, q identity.Query) ([]identity.Candidate, error) {
	objectID, target, _ := strings.Cut(q.Marker, " ")
	policies, err := d.Conn.RBACPolicies().List(ctx, q.ProjectID, map[string]string{"object_id": objectID, "target_tenant": target},
		func(p *neutron.RBACPolicy) bool { return p.ObjectID == objectID && p.Target == target && isOurs(p) })
	return identity.Candidates(policies, func(p *neutron.RBACPolicy) (string, string) { return p.ID, "" }), err
}

// isOurs tells the policies of this kind from those that share a network, say.
func isOurs(p *neutron.RBACPolicy) bool {
	return p.ObjectType == neutron.TypeSecurityGroup || p.ObjectType == neutron.TypeAddressGroup
}

func (d *driver) Read(ctx context.Context, id string) (string, error) {
	p, err := d.Conn.RBACPolicies().Get(ctx, id)
	if err != nil {
		return "", err
	}
	if !isOurs(p) {
		return "", status.Is(v1alpha1.ReasonNotFound, "RBAC policy %s shares neither a security group nor an address group: correct the external name", id)
	}
	d.policy = p
	return p.ProjectID, nil
}

func (d *driver) Prepare() status.Outcome { return d.shared.Or(v1alpha1.ReasonApplying) }

func (d *driver) Create(ctx context.Context) (string, error) {
	p, err := d.Conn.RBACPolicies().Create(ctx, neutron.RBACFields{
		ObjectType: d.objectType, ObjectID: d.shared.ID, Action: neutron.ActionShared, Target: d.target,
		ProjectID: string(d.rp.Spec.ForProvider.ProjectID),
	})
	if err != nil {
		return "", cmp.Or(d.missing(ctx, err), d.explain(err))
	}
	d.policy, d.rp.Status.AtProvider.ID = p, p.ID
	return p.ID, nil
}

// missing explains a failed create if there is nothing to share. Neutron then
// answers a member with a Python error, and an admin with a 500.
func (d *driver) missing(ctx context.Context, errCreate error) error {
	if !errors.Is(errCreate, neutron.ErrRefused) && !errors.Is(errCreate, neutron.ErrInternal) {
		return nil
	}
	var err error
	if d.objectType == neutron.TypeAddressGroup {
		_, err = d.Conn.AddressGroups().Get(ctx, d.shared.ID)
	} else {
		_, err = d.Conn.GetGroup(ctx, d.shared.ID)
	}
	if !errors.Is(err, neutron.ErrNotFound) {
		return nil
	}
	return fmt.Errorf("there is nothing to share: %w", err)
}

// Plan looks for a twin before a change of target. Neutron would retry such a
// change for over two minutes, and then fail.
func (d *driver) Plan(ctx context.Context) error {
	if d.policy.ObjectID != d.shared.ID || d.policy.Target == d.target {
		return nil
	}
	found, err := d.Find(ctx, identity.Query{ProjectID: d.policy.ProjectID, Marker: d.Marker()})
	if err != nil {
		return fmt.Errorf("cannot look for an equal RBAC policy: %w", err)
	}
	d.twin = len(found) > 0
	return nil
}

func (d *driver) Report() identity.Report {
	p := d.policy
	if p == nil {
		d.rp.Status.AtProvider = v1alpha1.RBACPolicyObservation{}
		return identity.Report{}
	}
	d.rp.Status.AtProvider = v1alpha1.RBACPolicyObservation{
		ID: p.ID, ObjectType: p.ObjectType, ObjectID: p.ObjectID, TargetProjectID: p.Target, ProjectID: p.ProjectID,
	}
	diff := identity.NewDiff(d.rp)
	moved := diff.Note("object", true, d.shared.ID != "" && d.shared.ID != p.ObjectID)
	retargeted := diff.Note("targetProjectID", true, d.target != p.Target)
	r := identity.Report{Parts: d.shared.Or(v1alpha1.ReasonApplied), Attributes: diff.Names, Replace: moved || retargeted && d.twin}
	if moved || retargeted {
		r.Unusable, r.IfRefused = true, v1alpha1.ReasonRevocationBlocked
	} else if d.State.Replaced == "" {
		status.CountBlocked(d.rp, 0)
	}
	return r
}

func (d *driver) ApplyAttributes(ctx context.Context) error {
	switch {
	case d.policy.Target == d.target:
		return nil
	case d.shared.ID == "":
		// The policy may be for another object than the spec now names.
		return errors.New(d.shared.Or("").Message)
	}
	p, err := d.Conn.RBACPolicies().Update(ctx, d.policy.ID, neutron.RBACFields{Target: d.target})
	if err != nil {
		return d.explain(err)
	}
	d.policy = p
	return nil
}

func (d *driver) Delete(ctx context.Context, id string) error {
	if err := d.Conn.RBACPolicies().Delete(ctx, id); err != nil {
		return fmt.Errorf("cannot delete RBAC policy %s: %w", id, d.explain(err))
	}
	return nil
}

func (d *driver) explain(err error) error {
	switch {
	case errors.Is(err, neutron.ErrInUse):
		return fmt.Errorf("%w: the project that it is shared with must first stop using it", err)
	case neutron.Forbidden(err) && d.target == "*":
		return fmt.Errorf("%w: by default only an admin may share with every project", err)
	}
	return err
}
