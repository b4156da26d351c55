package securitygroup

import (
	"context"
	"errors"
	"fmt"

	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
)

// Permanent spares the project's default group, which only an admin can delete,
// and which Neutron would make again.
func (d *driver) Permanent() bool { return d.group.IsDefault() }

func (d *driver) Delete(ctx context.Context, id string) error {
	switch err := d.DeleteGroup(ctx, id); {
	case err == nil:
		return nil
	case errors.Is(err, neutron.ErrInUse):
		return fmt.Errorf("group %s keeps its rules, and will go once it is off %s", id, d.holders(ctx, id))
	default:
		return fmt.Errorf("cannot delete group %s: %w", id, err)
	}
}

// holders names the ports that use a group, which Neutron's refusal does not.
func (d *driver) holders(ctx context.Context, id string) string {
	ports, err := d.Conn.PortsUsing(ctx, id)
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
