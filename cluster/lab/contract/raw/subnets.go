package raw

import (
	"context"
	"net/http"
	"net/url"
	"strings"
)

// A Subnet is a subnet as Neutron spells it. It goes with its network.
type Subnet struct {
	ID        string `json:"id,omitempty"`
	NetworkID string `json:"network_id,omitempty"`
	Name      string `json:"name,omitempty"`
	CIDR      string `json:"cidr,omitempty"`
	IPVersion int    `json:"ip_version,omitempty"`
	// Gateway is Neutron's choice when left out.
	Gateway string `json:"gateway_ip,omitempty"`
	// DHCP is on when left out.
	DHCP      *bool    `json:"enable_dhcp,omitempty"`
	Resolvers []string `json:"dns_nameservers,omitzero"`
}

// CreateSubnet gives a network addresses, with no DHCP.
func (c *Client) CreateSubnet(ctx context.Context, networkID, cidr string) error {
	_, err := c.CreateSubnetWith(ctx, Subnet{NetworkID: networkID, CIDR: cidr, DHCP: new(false)})
	return err
}

// CreateSubnetWith creates a subnet. Its IP version is that of its CIDR.
func (c *Client) CreateSubnetWith(ctx context.Context, s Subnet) (Subnet, error) {
	s.IPVersion = 4
	if strings.Contains(s.CIDR, ":") {
		s.IPVersion = 6
	}
	return exchange[Subnet](ctx, c.Neutron, http.MethodPost, "/subnets", "subnet", s)
}

// GetSubnet reads a subnet.
func (c *Client) GetSubnet(ctx context.Context, id string) (Subnet, error) {
	return exchange[Subnet](ctx, c.Neutron, http.MethodGet, "/subnets/"+id, "subnet", nil)
}

// ListSubnets reads all subnets that match the query, which may be nil.
func (c *Client) ListSubnets(ctx context.Context, query url.Values) ([]Subnet, error) {
	return list[Subnet](ctx, c, "subnets", query)
}

// UpdateSubnet changes the fields that are set in s.
func (c *Client) UpdateSubnet(ctx context.Context, id string, s Subnet) (Subnet, error) {
	return exchange[Subnet](ctx, c.Neutron, http.MethodPut, "/subnets/"+id, "subnet", s)
}

// RemoveGateway leaves a subnet without a gateway.
func (c *Client) RemoveGateway(ctx context.Context, id string) (Subnet, error) {
	return exchange[Subnet](ctx, c.Neutron, http.MethodPut, "/subnets/"+id, "subnet", Object{"gateway_ip": nil})
}
