package rbacpolicy

import (
	"context"
	"errors"
	"fmt"
	"strings"

	xperrors "github.com/crossplane/crossplane-runtime/v2/pkg/errors"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/cloud"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/identity"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/status"
)

// marker is a policy's content. A policy has no description to mark, and Neutron
// allows only one with that content, so an equal one is this one.
func marker(objectID, target string) string { return objectID + " " + target }

// api is Neutron's, narrowed to the policies that share groups.
type api struct {
	policies neutron.Collection[*neutron.RBACPolicy, neutron.RBACFields]
}

func newAPI(conn *cloud.Conn) identity.API[*neutron.RBACPolicy] { return api{conn.RBACPolicies()} }

func (a api) Get(ctx context.Context, id string) (*neutron.RBACPolicy, error) {
	p, err := a.policies.Get(ctx, id)
	if err == nil && !sharesGroup(p) {
		return nil, status.Is(v1alpha1.ReasonNotFound, "RBAC policy %s shares neither a security group nor an address group: correct the external name", id)
	}
	return p, err
}

// Find takes the query's description for a marker.
func (a api) Find(ctx context.Context, q neutron.Query) ([]*neutron.RBACPolicy, error) {
	objectID, target, _ := strings.Cut(q.Description, " ")
	return a.policies.List(ctx, q.ProjectID, map[string]string{"object_id": objectID, "target_tenant": target},
		func(p *neutron.RBACPolicy) bool {
			return p.ObjectID == objectID && p.Target == target && sharesGroup(p)
		})
}

func (a api) Delete(ctx context.Context, id string) error {
	return xperrors.Wrapf(explain(a.policies.Delete(ctx, id), ""), "cannot delete RBAC policy %s", id)
}

func sharesGroup(p *neutron.RBACPolicy) bool {
	return p.ObjectType == neutron.TypeSecurityGroup || p.ObjectType == neutron.TypeAddressGroup
}

func explain(err error, target string) error {
	switch {
	case errors.Is(err, neutron.ErrInUse):
		return fmt.Errorf("%w: the project that it is shared with must first stop using it", err)
	case neutron.Forbidden(err) && target == "*":
		return fmt.Errorf("%w: by default only an admin may share with every project", err)
	}
	return err
}

// nothingToShare explains a failed create if the group is missing. Neutron then
// answers a member with a Python error, and an admin with a 500.
func nothingToShare(ctx context.Context, conn *cloud.Conn, f neutron.RBACFields, errCreate error) error {
	if !errors.Is(errCreate, neutron.ErrRefused) && !errors.Is(errCreate, neutron.ErrInternal) {
		return nil
	}
	var err error
	if f.ObjectType == neutron.TypeAddressGroup {
		_, err = conn.AddressGroups().Get(ctx, f.ObjectID)
	} else {
		_, err = conn.GetGroup(ctx, f.ObjectID)
	}
	if !errors.Is(err, neutron.ErrNotFound) {
		return nil
	}
	return fmt.Errorf("there is nothing to share: %w", err)
}
