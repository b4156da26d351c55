package wire

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/openstack"
)

// A Network is one Neutron network and its hosts. Networks may reuse addresses.
type Network struct {
	ID string

	sw       *Switch
	project  *raw.Project
	prefixes []netip.Prefix

	mu    sync.Mutex
	hosts []*Host
}

// NewNetwork creates a network with a subnet for each prefix, and no gateway.
func (s *Switch) NewNetwork(ctx context.Context, project *raw.Project, prefixes ...netip.Prefix) (*Network, error) {
	made, err := project.CreateNetwork(ctx, "wire")
	if err != nil {
		return nil, err
	}
	n := &Network{ID: made.ID, sw: s, project: project, prefixes: slices.Clone(prefixes)}
	for _, p := range prefixes {
		subnet := raw.Object{"network_id": n.ID, "cidr": p, "ip_version": 4, "enable_dhcp": false, "gateway_ip": nil}
		if p.Addr().Is6() {
			subnet["ip_version"] = 6
		}
		if err := project.Neutron(ctx, http.MethodPost, "/subnets", raw.Object{"subnet": subnet}, nil); err != nil {
			return nil, errors.Join(err, n.Close())
		}
	}
	return n, nil
}

// A HostSpec describes a host.
type HostSpec struct {
	Name string
	// Addresses must lie in the network's subnets, unless the host is Outside.
	// With none, Neutron chooses one of each family.
	Addresses []netip.Addr
	Tags      []string
	// GroupIDs are all of the port's groups: it does not get the default one.
	GroupIDs []string
	// Outside turns port security off, for a host that no group filters.
	Outside bool
	// Guest, if set, is another project that owns the port. It cannot choose Addresses.
	Guest *raw.Project
}

// NewHost creates a port, and plugs it in until it is ACTIVE. Every address is
// on-link to every host. Call Settle before relying on packets.
func (n *Network) NewHost(ctx context.Context, spec HostSpec) (*Host, error) {
	if spec.Guest != nil {
		share := raw.Object{"object_type": "network", "object_id": n.ID, "action": "access_as_shared", "target_tenant": spec.Guest.ProjectID}
		if err := n.project.Neutron(ctx, http.MethodPost, "/rbac-policies", raw.Object{"rbac_policy": share}, nil); err != nil {
			return nil, fmt.Errorf("cannot share the network for host %q: %w", spec.Name, err)
		}
	}
	port, err := cmp.Or(spec.Guest, n.project).CreatePort(ctx, n.port(spec))
	if err != nil {
		return nil, fmt.Errorf("cannot create the port of host %q: %w", spec.Name, err)
	}
	h := &Host{Name: spec.Name, PortID: port.ID, NetworkID: n.ID, MAC: port.MAC, Addresses: slices.Clone(spec.Addresses)}
	if err := n.plug(ctx, h, port, spec); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot plug in host %q: %w", spec.Name, err), n.remove(context.WithoutCancel(ctx), h))
	}
	return h, nil
}

func (n *Network) port(spec HostSpec) raw.Port {
	port := raw.Port{NetworkID: n.ID, Name: spec.Name, Groups: append([]string{}, spec.GroupIDs...)}
	if spec.Outside {
		port.PortSecurity = new(false)
	}
	if len(spec.Addresses) > 0 {
		port.FixedIPs = []raw.PortAddress{}
	}
	for _, a := range spec.Addresses {
		if !spec.Outside || slices.ContainsFunc(n.prefixes, func(p netip.Prefix) bool { return p.Contains(a) }) {
			port.FixedIPs = append(port.FixedIPs, raw.PortAddress{IP: a.String()})
		}
	}
	return port
}

func (n *Network) plug(ctx context.Context, h *Host, port raw.Port, spec HostSpec) (err error) {
	if len(h.Addresses) == 0 {
		for _, fixed := range port.FixedIPs {
			a, err := netip.ParseAddr(fixed.IP)
			if err != nil {
				return err
			}
			h.Addresses = append(h.Addresses, a)
		}
	}
	if len(spec.Tags) > 0 {
		if err := cmp.Or(spec.Guest, n.project).SetPortTags(ctx, h.PortID, spec.Tags...); err != nil {
			return err
		}
	}
	if h.namespace, err = newNamespace(ctx, h.device(), h.MAC, h.Addresses); err != nil {
		return err
	}
	if err := n.project.BindPort(ctx, h.PortID, openstack.Chassis); err != nil {
		return err
	}
	if _, err := n.sw.Run(ctx, "ovs-vsctl", "add-port", bridge, h.device(), "--", "set", "Interface", h.device(), "external_ids:iface-id="+h.PortID); err != nil {
		return err
	}
	if _, err := n.sw.Run(ctx, "ovn-nbctl", "wait-until", "Logical_Switch_Port", h.PortID, "up=true"); err != nil {
		return err
	}
	if err := n.awaitActive(ctx, h.PortID); err != nil {
		return err
	}
	return n.join(h)
}

// awaitActive waits until Neutron has heard from OVN that a port is up.
func (n *Network) awaitActive(ctx context.Context, portID string) error {
	ctx, cancel := context.WithTimeout(ctx, toolLimit)
	defer cancel()
	for {
		port, err := n.project.GetPort(ctx, portID)
		if err != nil {
			return fmt.Errorf("the port is not ACTIVE: %w", err)
		}
		if port.Status == "ACTIVE" {
			return nil
		}
		time.Sleep(200 * time.Millisecond)
	}
}

// join gives the hosts each other's MAC addresses for good, so that no packet
// ever waits for ARP or neighbour discovery.
func (n *Network) join(h *Host) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, other := range n.hosts {
		if i := slices.IndexFunc(h.Addresses, func(a netip.Addr) bool { return slices.Contains(other.Addresses, a) }); i >= 0 {
			return fmt.Errorf("host %q already has the address %s", other.Name, h.Addresses[i])
		}
	}
	for _, other := range n.hosts {
		if err := errors.Join(h.namespace.addNeighbour(other.MAC, other.Addresses), other.namespace.addNeighbour(h.MAC, h.Addresses)); err != nil {
			return err
		}
	}
	n.hosts = append(n.hosts, h)
	return nil
}

// Float moves a virtual IP to a host, as keepalived would, and returns the host as it
// sends from that address. Call it before the host serves anything.
func (n *Network) Float(ctx context.Context, a netip.Addr, to *Host) (*Host, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if !slices.Contains(to.Addresses, a) {
		if err := to.namespace.addAddress(ctx, a); err != nil {
			return nil, fmt.Errorf("cannot give host %q the address %s: %w", to.Name, a, err)
		}
		to.Addresses = append(to.Addresses, a)
	}
	virtual := &Host{Name: to.Name, PortID: to.PortID, NetworkID: n.ID, MAC: to.MAC, Addresses: []netip.Addr{a}, namespace: to.namespace}
	// Each holder of the address takes other source ports, since a peer's switch remembers them.
	virtual.dialled.Store(uint32(slices.Index(n.hosts, to) * sourcePorts / len(n.hosts))) //nolint:gosec // It is below sourcePorts.
	for _, h := range n.hosts {
		if err := h.namespace.addNeighbour(to.MAC, virtual.Addresses); err != nil {
			return nil, err
		}
	}
	return virtual, nil
}

func (n *Network) remove(ctx context.Context, h *Host) error {
	_, err := n.sw.Run(ctx, "ovs-vsctl", "--if-exists", "del-port", bridge, h.device())
	return errors.Join(err, h.close(), unlessGone(n.project.DeletePort(ctx, h.PortID)))
}

// Close removes the hosts, their ports and the network. Call it before the
// project is deleted.
func (n *Network) Close() error {
	n.mu.Lock()
	defer n.mu.Unlock()
	ctx := context.Background()
	var errs []error
	for _, h := range n.hosts {
		errs = append(errs, n.remove(ctx, h))
	}
	n.hosts = nil
	return errors.Join(append(errs, unlessGone(n.project.DeleteNetwork(ctx, n.ID)))...)
}

func unlessGone(err error) error {
	if raw.IsNotFound(err) {
		return nil
	}
	return err
}
