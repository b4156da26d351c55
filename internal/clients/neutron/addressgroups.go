package neutron

import (
	"context"
	"net/http"
)

// An AddressGroup is a named set of prefixes.
type AddressGroup struct {
	Meta

	Addresses []string `json:"addresses"`
}

// AddressGroupFields are the fields to set.
type AddressGroupFields struct {
	Text

	// Addresses and ProjectID are for a create.
	Addresses []string `json:"addresses,omitzero"`
	ProjectID string   `json:"project_id,omitempty"`
}

// AddressGroups returns the collection of address groups.
func (c *Client) AddressGroups() Collection[*AddressGroup, AddressGroupFields] {
	return Collection[*AddressGroup, AddressGroupFields]{
		endpoint:  endpoint[*AddressGroup, AddressGroupFields]{c, "address-groups", "address_group", "address_groups", "AddressGroupNotFound"},
		extension: "address-group",
	}
}

// AddAddresses adds prefixes that a group lacks, and returns it as it then is.
func (c *Client) AddAddresses(ctx context.Context, id string, prefixes []string) (*AddressGroup, error) {
	return c.AddressGroups().at(ctx, http.MethodPut, "/add_addresses", id, map[string][]string{"addresses": prefixes})
}

// RemoveAddresses removes prefixes that a group has, and returns it as it then is.
func (c *Client) RemoveAddresses(ctx context.Context, id string, prefixes []string) (*AddressGroup, error) {
	return c.AddressGroups().at(ctx, http.MethodPut, "/remove_addresses", id, map[string][]string{"addresses": prefixes})
}
