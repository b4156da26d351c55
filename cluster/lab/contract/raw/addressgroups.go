package raw

import (
	"context"
	"net/http"
	"net/url"
)

// An AddressGroup is an address group as Neutron spells it.
type AddressGroup struct {
	ID          string   `json:"id,omitempty"`
	ProjectID   string   `json:"project_id,omitempty"`
	Name        string   `json:"name,omitempty"`
	Description string   `json:"description,omitempty"`
	Addresses   []string `json:"addresses,omitzero"`
}

// CreateAddressGroup creates an address group.
func (c *Client) CreateAddressGroup(ctx context.Context, g AddressGroup) (AddressGroup, error) {
	return exchange[AddressGroup](ctx, c.Neutron, http.MethodPost, "/address-groups", "address_group", g)
}

// GetAddressGroup reads an address group. Its addresses are in no particular order.
func (c *Client) GetAddressGroup(ctx context.Context, id string) (AddressGroup, error) {
	return exchange[AddressGroup](ctx, c.Neutron, http.MethodGet, "/address-groups/"+id, "address_group", nil)
}

// ListAddressGroups reads all address groups that match the query, which may be nil.
func (c *Client) ListAddressGroups(ctx context.Context, query url.Values) ([]AddressGroup, error) {
	return list[AddressGroup](ctx, c, "address-groups", query)
}

// UpdateAddressGroup changes the fields that are set in g.
func (c *Client) UpdateAddressGroup(ctx context.Context, id string, g AddressGroup) (AddressGroup, error) {
	return exchange[AddressGroup](ctx, c.Neutron, http.MethodPut, "/address-groups/"+id, "address_group", g)
}

// AddAddresses adds addresses to an address group.
func (c *Client) AddAddresses(ctx context.Context, id string, addresses ...string) error {
	return c.Neutron(ctx, http.MethodPut, "/address-groups/"+id+"/add_addresses", Object{"addresses": addresses}, nil)
}

// RemoveAddresses removes addresses from an address group.
func (c *Client) RemoveAddresses(ctx context.Context, id string, addresses ...string) error {
	return c.Neutron(ctx, http.MethodPut, "/address-groups/"+id+"/remove_addresses", Object{"addresses": addresses}, nil)
}

// DeleteAddressGroup deletes an address group.
func (c *Client) DeleteAddressGroup(ctx context.Context, id string) error {
	return c.Neutron(ctx, http.MethodDelete, "/address-groups/"+id, nil, nil)
}
