package neutron

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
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
}

// Unsecured reports whether port security is off, so that no group filters the port.
func (p *Port) Unsecured() bool { return p.PortSecurity != nil && !*p.PortSecurity }

// complete refuses an answer with parts missing, which must not pass for a port
// that has no groups.
func (p *Port) complete() error {
	if p.ProjectID = cmp.Or(p.ProjectID, p.TenantID); !IsID(p.ID) || p.SecurityGroups == nil {
		return garbled(network)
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

// A PortFilter finds the ports of a project that any of its other fields names.
type PortFilter struct {
	ProjectID      string
	IDs, DeviceIDs []string
	// TagSets finds the ports that have all tags of any one set.
	TagSets [][]string
}

// ListPorts returns at least the ports that match, by id, in few requests. It may
// return others of the project: Neutron's matching is blind to case.
func (c *Client) ListPorts(ctx context.Context, f PortFilter) (map[string]Port, error) {
	if f.ProjectID == "" {
		return nil, failure(ErrRefused, "a list of ports needs a project")
	}
	found := map[string]Port{}
	read := func(queries []url.Values) error {
		for _, query := range queries {
			query.Set("project_id", f.ProjectID)
			ports, err := list[Port](ctx, c, "ports", "ports", query)
			if err != nil {
				return err
			}
			for _, p := range ports {
				if err := p.complete(); err != nil {
					return err
				}
				found[p.ID] = p
			}
		}
		return nil
	}
	if err := read(append(tagQueries(f.TagSets), idQueries("device_id", f.DeviceIDs)...)); err != nil {
		return nil, err
	}
	rest := slices.DeleteFunc(slices.Clone(f.IDs), func(id string) bool { return found[id].ID != "" })
	if err := read(idQueries("id", rest)); err != nil {
		return nil, err
	}
	maps.DeleteFunc(found, func(_ string, p Port) bool { return p.ProjectID != f.ProjectID })
	return found, nil
}

// tagQueries asks for one tag of each set: the longest, as the likeliest to be rare.
func tagQueries(tagSets [][]string) []url.Values {
	var tags []string
	for _, set := range slices.DeleteFunc(slices.Clone(tagSets), func(set []string) bool { return len(set) == 0 }) {
		// Neutron would split a tag at its commas, so only the whole project's list has it.
		usable := slices.DeleteFunc(slices.Clone(set), func(t string) bool { return t == "" || strings.Contains(t, ",") })
		if len(usable) == 0 {
			return []url.Values{{}}
		}
		tags = append(tags, slices.MaxFunc(usable, func(a, b string) int { return cmp.Compare(len(a), len(b)) }))
	}
	var queries []url.Values
	for _, chunk := range chunks(tags) {
		queries = append(queries, url.Values{"tags-any": {strings.Join(chunk, ",")}})
	}
	return queries
}

// GetPort reads a port. Only ErrNotFound means that it is gone.
func (c *Client) GetPort(ctx context.Context, id string) (Port, error) {
	return c.callPort(ctx, id, request{method: http.MethodGet})
}

// SetPortGroups replaces the groups of a port, unless it has changed since it was
// read; see Stale. That does not stop a write that is in flight, so read back.
func (c *Client) SetPortGroups(ctx context.Context, p Port, groupIDs []string) error {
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
		return Port{}, garbled(network)
	}
	return out.Port, nil
}
