package securitygroup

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

type api struct{ conn *cloud.Conn }

func newAPI(conn *cloud.Conn) identity.API[*neutron.Group] { return api{conn} }

func (a api) Get(ctx context.Context, id string) (*neutron.Group, error) { return a.conn.GetGroup(ctx, id) }

func (a api) Find(ctx context.Context, q neutron.Query) ([]*neutron.Group, error) {
	return a.conn.ListGroups(ctx, q)
}

func (a api) Delete(ctx context.Context, id string) error {
	err := a.conn.DeleteGroup(ctx, id)
	if errors.Is(err, neutron.ErrInUse) {
		return fmt.Errorf("group %s keeps its rules, and will go once it is off %s", id, portsUsing(ctx, a.conn, id))
	}
	return xperrors.Wrapf(err, "cannot delete group %s", id)
}

// portsUsing names the ports that have a group, which Neutron's refusal does not.
func portsUsing(ctx context.Context, conn *cloud.Conn, id string) string {
	ports, err := conn.PortsUsing(ctx, id)
	switch {
	case err != nil:
		return fmt.Sprintf("its ports, which cannot be listed: %v", err)
	case len(ports) == 0:
		return "its ports, which belong to another project"
	}
	names := make([]string, len(ports))
	for i, p := range ports {
		names[i] = p.ID
		if p.Name != "" {
			names[i] += fmt.Sprintf(" %q", p.Name)
		}
		if p.DeviceID != "" {
			names[i] += fmt.Sprintf(" of device %q", p.DeviceID)
		}
	}
	return "these ports: " + textfmt.Summarize(names)
}
