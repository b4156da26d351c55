package raw

import (
	"context"
	"net/http"
	"net/url"
)

// A Network is a place for ports.
type Network struct {
	ID   string `json:"id,omitempty"`
	Name string `json:"name,omitempty"`
}

// A Port is a port as Neutron spells it.
type Port struct {
	ID           string   `json:"id,omitempty"`
	ProjectID    string   `json:"project_id,omitempty"`
	NetworkID    string   `json:"network_id,omitempty"`
	Name         string   `json:"name,omitempty"`
	MAC          string   `json:"mac_address,omitempty"`
	DeviceID     string   `json:"device_id,omitempty"`
	DeviceOwner  string   `json:"device_owner,omitempty"`
	PortSecurity *bool    `json:"port_security_enabled,omitempty"`
	Tags         []string `json:"tags,omitempty"`
	Revision     int      `json:"revision_number,omitempty"`
	// Groups holds ids. A new port gets the default group for nil, and none
	// for an empty list.
	Groups []string `json:"security_groups,omitzero"`

	AdminStateUp *bool         `json:"admin_state_up,omitempty"`
	FixedIPs     []PortAddress `json:"fixed_ips,omitzero"`
	AddressPairs []PortAddress `json:"allowed_address_pairs,omitzero"`

	VNICType string        `json:"binding:vnic_type,omitempty"`
	Trunk    *TrunkDetails `json:"trunk_details,omitempty"`
	Status   string        `json:"status,omitempty"`
}

// A PortAddress is a fixed IP or an allowed address pair.
type PortAddress struct {
	IP       string `json:"ip_address,omitempty"`
	SubnetID string `json:"subnet_id,omitempty"`
}

// CreateNetwork creates a network with no subnets.
func (c *Client) CreateNetwork(ctx context.Context, name string) (Network, error) {
	return exchange[Network](ctx, c.Neutron, http.MethodPost, "/networks", "network", Network{Name: name})
}

// ListNetworks reads all networks that match the query, which may be nil.
func (c *Client) ListNetworks(ctx context.Context, query url.Values) ([]Network, error) {
	return list[Network](ctx, c, "networks", query)
}

// DeleteNetwork deletes a network.
func (c *Client) DeleteNetwork(ctx context.Context, id string) error {
	return c.Neutron(ctx, http.MethodDelete, "/networks/"+id, nil, nil)
}

// CreatePort creates a port.
func (c *Client) CreatePort(ctx context.Context, p Port) (Port, error) {
	return exchange[Port](ctx, c.Neutron, http.MethodPost, "/ports", "port", p)
}

// GetPort reads a port.
func (c *Client) GetPort(ctx context.Context, id string) (Port, error) {
	return exchange[Port](ctx, c.Neutron, http.MethodGet, "/ports/"+id, "port", nil)
}

// ListPorts reads all ports that match the query, which may be nil.
func (c *Client) ListPorts(ctx context.Context, query url.Values) ([]Port, error) {
	return list[Port](ctx, c, "ports", query)
}

// UpdatePort changes the fields that are set in p.
func (c *Client) UpdatePort(ctx context.Context, id string, p Port) (Port, error) {
	return exchange[Port](ctx, c.Neutron, http.MethodPut, "/ports/"+id, "port", p)
}

// SetPortGroups replaces a port's groups.
func (c *Client) SetPortGroups(ctx context.Context, id string, groupIDs ...string) (Port, error) {
	return c.UpdatePort(ctx, id, Port{Groups: append([]string{}, groupIDs...)})
}

// BindPort binds a port to a hypervisor, as Nova does for a server. The simulator then shows
// it as ACTIVE, and so does OVN once it is plugged in. With no data plane it stays DOWN.
func (p *Project) BindPort(ctx context.Context, id, host string) error {
	return p.admin.Neutron(ctx, http.MethodPut, "/ports/"+id, Object{"port": Object{"binding:host_id": host}}, nil)
}

// SetPortTags replaces a port's tags.
func (c *Client) SetPortTags(ctx context.Context, id string, tags ...string) error {
	return c.setTags(ctx, "/ports/"+id, tags)
}

// DeletePort deletes a port.
func (c *Client) DeletePort(ctx context.Context, id string) error {
	return c.Neutron(ctx, http.MethodDelete, "/ports/"+id, nil, nil)
}
