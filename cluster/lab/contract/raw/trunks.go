package raw

import (
	"context"
	"net/http"
)

// A Trunk carries other ports on a server's port, each as a VLAN.
type Trunk struct {
	ID       string    `json:"id,omitempty"`
	PortID   string    `json:"port_id,omitempty"`
	Subports []Subport `json:"sub_ports,omitempty"`
}

// TrunkDetails is what a trunk's parent port says of it.
type TrunkDetails struct {
	TrunkID  string    `json:"trunk_id"`
	Subports []Subport `json:"sub_ports"`
}

// A Subport is a port on a trunk.
type Subport struct {
	PortID           string `json:"port_id"`
	SegmentationType string `json:"segmentation_type,omitempty"`
	SegmentationID   int    `json:"segmentation_id,omitempty"`
}

// CreateTrunk makes a port the parent of a trunk, with the subports as VLANs 1, 2 and so on.
func (c *Client) CreateTrunk(ctx context.Context, parentID string, subportIDs ...string) (Trunk, error) {
	t := Trunk{PortID: parentID}
	for i, id := range subportIDs {
		t.Subports = append(t.Subports, Subport{id, "vlan", i + 1})
	}
	return exchange[Trunk](ctx, c.Neutron, http.MethodPost, "/trunks", "trunk", t)
}

// AddSubport puts a port on a trunk.
func (c *Client) AddSubport(ctx context.Context, trunkID, portID string, vlan int) error {
	return c.Neutron(ctx, http.MethodPut, "/trunks/"+trunkID+"/add_subports", Trunk{Subports: []Subport{{portID, "vlan", vlan}}}, nil)
}

// RemoveSubport takes a port off a trunk.
func (c *Client) RemoveSubport(ctx context.Context, trunkID, portID string) error {
	return c.Neutron(ctx, http.MethodPut, "/trunks/"+trunkID+"/remove_subports", Trunk{Subports: []Subport{{PortID: portID}}}, nil)
}

// DeleteTrunk deletes a trunk, and leaves its ports.
func (c *Client) DeleteTrunk(ctx context.Context, id string) error {
	return c.Neutron(ctx, http.MethodDelete, "/trunks/"+id, nil, nil)
}
