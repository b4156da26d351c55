package securitygrouplog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xperrors "github.com/crossplane/crossplane-runtime/v2/pkg/errors"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/cloud"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/identity"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/ownership"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/permit"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/queue"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/reconciler"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/rulesync"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/state"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/status"
	"github.com/provider-neutron/provider-neutron/internal/plan/ruleplan"
	"github.com/provider-neutron/provider-neutron/internal/seal"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/fqdn"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
)

const adminsOnly = "by default only admins may manage logs, so an admin must allow it in Neutron's policy, or provide a config with an admin's login"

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
