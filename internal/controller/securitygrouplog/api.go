package securitygrouplog

import (
	"context"
	"fmt"

	xperrors "github.com/crossplane/crossplane-runtime/v2/pkg/errors"

	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/cloud"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/identity"
)

const adminsOnly = "by default only admins may manage logs, and from Neutron 25 a project's managers: use such a login, or have an admin allow it in Neutron's policy"

// api is Neutron's, with the way out in its errors.
type api struct {
	logs neutron.Collection[*neutron.Log, neutron.LogFields]
}

func newAPI(conn *cloud.Conn) identity.API[*neutron.Log] { return api{conn.Logs()} }

func (a api) Get(ctx context.Context, id string) (*neutron.Log, error) {
	l, err := a.logs.Get(ctx, id)
	if neutron.Hidden(err) {
		return nil, fmt.Errorf("%w: %s", err, adminsOnly)
	}
	return l, explain(err)
}

func (a api) Find(ctx context.Context, q neutron.Query) ([]*neutron.Log, error) {
	logs, err := a.logs.Find(ctx, q)
	return logs, explain(err)
}

func (a api) Delete(ctx context.Context, id string) error {
	return xperrors.Wrapf(explain(a.logs.Delete(ctx, id)), "cannot delete log %s", id)
}

func explain(err error) error {
	if neutron.Forbidden(err) {
		return fmt.Errorf("%w: %s", err, adminsOnly)
	}
	return err
}
