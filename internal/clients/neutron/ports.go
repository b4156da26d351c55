package neutron

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/provider-neutron/provider-neutron/internal/secgroup"
)

// A Port is a Neutron port.
type Port struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	ProjectID string `json:"project_id"`
	// TenantID is all that older backends give; ProjectID is filled in from it.
	TenantID       string   `json:"tenant_id"`
	DeviceID       string   `json:"device_id"`
	DeviceOwner    string   `json:"device_owner"`
	Tags           []string `json:"tags"`
	SecurityGroups []string `json:"security_groups"`
	// PortSecurity and Revision are nil on a cloud that lacks their extension.
	PortSecurity *bool `json:"port_security_enabled"`
	Revision     *int  `json:"revision_number"`

	// AdminStateUp is nil if the cloud does not say.
	AdminStateUp *bool         `json:"admin_state_up"`
	FixedIPs     []PortAddress `json:"fixed_ips"`
	AddressPairs []PortAddress `json:"allowed_address_pairs"`

	NetworkID string `json:"network_id"`
	MAC       string `json:"mac_address"`
	Status    string `json:"status"`
	CreatedAt string `json:"created_at"`
	VNICType  string `json:"binding:vnic_type"`
	// Trunk lists the subports of a trunk's parent.
	Trunk struct {
		SubPorts []struct {
			ID string `json:"port_id"`
		} `json:"sub_ports"`
	} `json:"trunk_details"`
}

// Unsecured reports whether port security is off, so that no group filters the port.
func (p *Port) Unsecured() bool { return p.PortSecurity != nil && !*p.PortSecurity }

// complete refuses an answer with parts missing, which must not pass for a port
// that has no groups.
func (p *Port) complete() error {
	if p.ProjectID = cmp.Or(p.ProjectID, p.TenantID); !IsID(p.ID) || p.SecurityGroups == nil {
		return malformed(network)
	}
	return nil
}

const portPattern = "ports/{id}"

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

// GetPort reads a port. Only ErrNotFound means that it is gone.
func (c *Client) GetPort(ctx context.Context, id string) (Port, error) {
	return c.callPort(ctx, id, request{method: http.MethodGet})
}

// SetPortGroups replaces the groups of a port, unless it has changed since it was
// read; see Stale. That does not stop a write that is in flight, so read back.
func (c *Client) SetPortGroups(ctx context.Context, p secgroup.Port, groupIDs []string) error {
	for _, id := range sets.List(p.Groups.Difference(sets.New(groupIDs...))) {
		if err := c.busy.take(ctx, id); err != nil {
			return err
		}
		defer c.busy.release(id)
	}
	r := request{method: http.MethodPut, body: map[string]map[string][]string{"port": {"security_groups": append([]string{}, groupIDs...)}}}
	if p.Revision != nil {
		r.ifMatch = fmt.Sprint("revision_number=", *p.Revision)
	}
	_, err := c.callPort(ctx, p.ID, r)
	return err
}

// Stale reports whether a write was refused because its port had changed.
func Stale(err error) bool { return statusOf(err) == http.StatusPreconditionFailed }

func (c *Client) callPort(ctx context.Context, id string, r request) (_ Port, err error) {
	if r.route, err = at(portPattern, id); err != nil {
		return Port{}, err
	}
	var out struct{ Port Port }
	if err := c.call(ctx, r, &out); err != nil {
		return Port{}, err
	}
	if out.Port.complete() != nil || out.Port.ID != id {
		return Port{}, malformed(network)
	}
	return out.Port, nil
}
