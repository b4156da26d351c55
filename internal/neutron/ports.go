package neutron

import (
	"cmp"
	"context"
	"net/url"
	"slices"
)

// A Port is a Neutron port.
type Port struct {
	ID             string   `json:"id"`
	Name           string   `json:"name"`
	DeviceID       string   `json:"device_id"`
	SecurityGroups []string `json:"security_groups"`
}

// PortsUsing returns the ports that carry a group, of those that the login can
// see, in order of id.
func (c *Client) PortsUsing(ctx context.Context, groupID string) ([]Port, error) {
	if _, err := at(groupPattern, groupID); err != nil {
		return nil, err
	}
	ports, err := list[Port](ctx, c, "ports", "ports", url.Values{"security_groups": {groupID}})
	// A cloud without this filter may ignore it.
	ports = slices.DeleteFunc(ports, func(p Port) bool { return !slices.Contains(p.SecurityGroups, groupID) })
	slices.SortFunc(ports, func(a, b Port) int { return cmp.Compare(a.ID, b.ID) })
	return ports, err
}
