package securitygroup

import (
	"context"
	"errors"
	"fmt"

	xperrors "github.com/crossplane/crossplane-runtime/v2/pkg/errors"

	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/cloud"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/identity"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
)

type api struct{ conn *cloud.Conn }

func newAPI(conn *cloud.Conn) identity.API[*neutron.Group] { return api{conn} }

func (a api) Get(ctx context.Context, id string) (*neutron.Group, error) {
	return a.conn.GetGroup(ctx, id)
}

func (a api) Find(ctx context.Context, q neutron.Query) ([]*neutron.Group, error) {
	return a.conn.ListGroups(ctx, q)
}

func (a api) Delete(ctx context.Context, id string) error {
	err := a.conn.DeleteGroup(ctx, id)
	if errors.Is(err, neutron.ErrInUse) {
		return &neutron.Error{Fault: neutron.ErrInUse, Message: fmt.Sprintf("group %s keeps its rules, and will go once it is off %s", id, portsUsing(ctx, a.conn, id))}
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
