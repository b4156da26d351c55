package neutron

import (
	"cmp"
	"context"
	"net/netip"
	"net/url"
	"slices"

	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

// A PortAddress is a fixed IP or an allowed address pair.
type PortAddress struct {
	IP       string `json:"ip_address"`
	SubnetID string `json:"subnet_id"`
}

// Prefixes returns the addresses that can be read. One odd address must not hide its port.
func Prefixes(addresses []PortAddress) []netip.Prefix {
	var out []netip.Prefix
	for _, a := range addresses {
		if p, err := rule.ParsePrefix(a.IP); err == nil {
			out = append(out, p)
		}
	}
	return out
}

// PortsWithID returns the port with an id, or else the ports of the device with it.
// Like the other look-ups, it searches all that the login can see, in order of id.
func (c *Client) PortsWithID(ctx context.Context, id string) ([]Port, error) {
	if !IsID(id) {
		return nil, nil
	}
	ports, err := c.findPorts(ctx, url.Values{"id": {id}}, func(p Port) bool { return p.ID == id })
	if err != nil || len(ports) > 0 {
		return ports, err
	}
	return c.findPorts(ctx, url.Values{"device_id": {id}}, func(p Port) bool { return p.DeviceID == id })
}

// PortsNamed returns the ports with exactly that name.
func (c *Client) PortsNamed(ctx context.Context, name string) ([]Port, error) {
	if name == "" {
		return nil, nil
	}
	return c.findPorts(ctx, url.Values{"name": {name}}, func(p Port) bool { return p.Name == name })
}

// PortsAt returns the ports with a fixed IP. Networks may overlap, so there may be several.
func (c *Client) PortsAt(ctx context.Context, a netip.Addr) ([]Port, error) {
	return c.findPorts(ctx, url.Values{"fixed_ips": {"ip_address=" + a.String()}}, func(p Port) bool {
		return slices.Contains(Prefixes(p.FixedIPs), netip.PrefixFrom(a, a.BitLen()))
	})
}

// PortsPairedWith returns a project's ports that have just that address as an allowed address pair.
func (c *Client) PortsPairedWith(ctx context.Context, projectID string, a netip.Addr) ([]Port, error) {
	return c.findPorts(ctx, url.Values{"project_id": {projectID}}, func(p Port) bool {
		return slices.Contains(Prefixes(p.AddressPairs), netip.PrefixFrom(a, a.BitLen()))
	})
}

// findPorts gives match the last word, since a cloud may ignore a filter, or case.
func (c *Client) findPorts(ctx context.Context, query url.Values, match func(Port) bool) ([]Port, error) {
	ports, err := list[Port](ctx, c, "ports", "ports", query)
	if err != nil {
		return nil, err
	}
	ports = slices.DeleteFunc(ports, func(p Port) bool { return !match(p) })
	for i := range ports {
		if err := ports[i].complete(); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(ports, func(a, b Port) int { return cmp.Compare(a.ID, b.ID) })
	return ports, nil
}

// A FloatingIP is an address that a router translates. The rest is empty while no port has it.
type FloatingIP struct {
	Address string `json:"floating_ip_address"`
	FixedIP string `json:"fixed_ip_address"`
	PortID  string `json:"port_id"`
}

// FloatingIPAt returns the floating IP with an address, or nil. A cloud without routers has none.
func (c *Client) FloatingIPAt(ctx context.Context, a netip.Addr) (*FloatingIP, error) {
	found, err := list[FloatingIP](ctx, c, "floatingips", "floatingips", url.Values{"floating_ip_address": {a.String()}})
	if err != nil && !Hidden(err) {
		return nil, err
	}
	if i := slices.IndexFunc(found, func(f FloatingIP) bool { return f.Address == a.String() }); i >= 0 {
		return &found[i], nil
	}
	return nil, nil
}
