package cli

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/netpol/explain"
	"github.com/provider-neutron/provider-neutron/internal/policy"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

// An inspector reads from a cloud what one question needs.
type inspector struct {
	*cloud

	read  explain.Cloud
	notes []string
	// portsOnly is set if the groups are read in another way.
	portsOnly bool
}

func newInspector(login *cloud) *inspector {
	return &inspector{cloud: login, read: explain.Cloud{
		Cloud: secgroup.Cloud{Groups: map[string]*secgroup.Group{}, AddressGroups: map[string][]netip.Prefix{}},
		Names: map[rule.Remote]string{}, Incomplete: sets.New[rule.Remote](),
	}}
}

func (c *explainCmd) askCloud(ctx context.Context, env *Env, names *policy.Model, families []rule.Family) (explain.Answer, error) {
	service, err := explain.ParseService(names, c.Service, families)
	if err != nil {
		return explain.Answer{}, err
	}
	login, err := env.connect(ctx, c.cloudFlags)
	if err != nil {
		return explain.Answer{}, err
	}
	defer env.progress("Reading ports and groups")()
	in := newInspector(login)
	from, err := in.endpoints(ctx, c.From, rule.Egress)
	if err != nil {
		return explain.Answer{}, fmt.Errorf("from: %w", err)
	}
	to, err := in.endpoints(ctx, c.To, rule.Ingress)
	if err != nil {
		return explain.Answer{}, fmt.Errorf("to: %w", err)
	}
	a, err := explain.InCloud(&in.read, from, to, service)
	a.Notes = append(in.notes, a.Notes...)
	return a, err
}

func (in *inspector) endpoints(ctx context.Context, text string, d rule.Direction) ([]explain.Endpoint, error) {
	if text == "anywhere" {
		return []explain.Endpoint{{Prefix: rule.IPv4.Everything()}, {Prefix: rule.IPv6.Everything()}}, nil
	}
	var ports []neutron.Port
	prefix, err := rule.ParsePrefix(text)
	switch {
	case err != nil:
		ports, err = in.portsCalled(ctx, text)
	case prefix.Addr().Is4In6():
		err = fmt.Errorf("%q is IPv4-mapped and matches no packet: write it as IPv4", text)
	case prefix.IsSingleIP():
		ports, err = in.portsAt(ctx, prefix.Addr())
	}
	if err != nil {
		return nil, err
	}
	if len(ports) == 0 {
		return []explain.Endpoint{{Prefix: prefix}}, nil
	}

	var out []explain.Endpoint
	for _, p := range ports {
		port, err := in.port(ctx, p, d)
		if err != nil {
			return nil, err
		}
		addresses := port.Fixed()
		if prefix.IsValid() {
			addresses = []netip.Prefix{prefix}
		} else if len(addresses) == 0 {
			in.notes = append(in.notes, fmt.Sprintf("Port %s has no address, and was left out.", p.ID))
		}
		slices.SortFunc(addresses, netip.Prefix.Compare)
		for _, a := range addresses {
			out = append(out, explain.Endpoint{Port: port, Prefix: a})
		}
	}
	if out == nil {
		return nil, fmt.Errorf("%q has no IP address", text)
	}
	return out, nil
}

func (in *inspector) portsCalled(ctx context.Context, text string) ([]neutron.Port, error) {
	ports, err := in.PortsWithID(ctx, strings.ToLower(text))
	if err != nil || len(ports) > 0 {
		return ports, err
	}
	if ports, err = in.PortsNamed(ctx, text); err != nil {
		return nil, err
	}
	if len(ports) > 0 {
		return ports, onlyOnePort(ports, fmt.Sprintf("the name %q", text))
	}
	switch ids, err := in.ServersNamed(ctx, in.ProjectID, text); {
	case err != nil:
		return nil, fmt.Errorf("%q is not an address, a port or a server's id, and may be a server's name: %w", text, err)
	case len(ids) == 0:
		return nil, fmt.Errorf("%q is not an address, or the name or id of a port or a server that this login can see", text)
	case len(ids) > 1:
		return nil, fmt.Errorf("%d servers have the name %q: give one of the ids %s", len(ids), text, strings.Join(ids, ", "))
	default:
		if ports, err = in.PortsWithID(ctx, ids[0]); err == nil && len(ports) == 0 {
			err = fmt.Errorf("server %q has no port", text)
		}
		return ports, err
	}
}

// portsAt returns the ports that use an address, which are none for one outside.
func (in *inspector) portsAt(ctx context.Context, a netip.Addr) ([]neutron.Port, error) {
	switch floating, err := in.FloatingIPAt(ctx, a); {
	case err != nil:
		return nil, err
	case floating != nil && floating.PortID == "":
		return nil, fmt.Errorf("%s is a floating IP that no port has: associate it with one", a)
	case floating != nil:
		return nil, fmt.Errorf("%s is a floating IP, which a router translates: ask about port %s, or its address %s", a, floating.PortID, floating.FixedIP)
	}
	ports, err := in.PortsAt(ctx, a)
	if err == nil {
		err = onlyOnePort(ports, "the address "+a.String())
	}
	if err != nil || len(ports) == 1 && ports[0].DeviceID != "" {
		return ports, err
	}
	// A port with no device may only reserve a virtual IP, whose traffic crosses other ports.
	project := in.ProjectID
	if len(ports) == 1 {
		project = ports[0].ProjectID
	}
	holders, err := in.PortsPairedWith(ctx, project, a)
	if err != nil || len(holders) == 0 {
		return ports, err
	}
	in.notes = append(in.notes, fmt.Sprintf("%s is an allowed address pair: the answer is for the ports that may use it.", a))
	return holders, nil
}

func onlyOnePort(ports []neutron.Port, what string) error {
	if len(ports) < 2 {
		return nil
	}
	ids := make([]string, len(ports))
	for i, p := range ports {
		ids[i] = p.ID
	}
	return fmt.Errorf("%d ports have %s: give one of the ids %s", len(ports), what, strings.Join(ids, ", "))
}

// port reads a port's groups, and the remotes of their rules in one direction, or both if replies need rules.
func (in *inspector) port(ctx context.Context, p neutron.Port, d rule.Direction) (*secgroup.Port, error) {
	if in.portsOnly {
		return new(p.Model()), nil
	}
	groups, err := in.GroupsByID(ctx, p.SecurityGroups)
	if err != nil {
		return nil, err
	}
	for id, read := range groups {
		g := read.Model()
		in.read.Groups[id] = g
		for _, r := range g.Rules {
			if s := r.Meaning.Spec(); s.Direction == d || g.Stateless {
				if err := in.readRemote(ctx, s.Remote); err != nil {
					return nil, err
				}
			}
		}
	}
	return new(p.Model()), nil
}

func (in *inspector) readRemote(ctx context.Context, r rule.Remote) (err error) {
	if _, known := in.read.Names[r]; known {
		return nil
	}
	whole := true
	if id, ok := r.Group(); ok {
		in.read.Names[r], whole, err = in.members(ctx, id)
	} else if id, ok := r.AddressGroup(); ok {
		in.read.Names[r], whole, err = in.addressGroup(ctx, id)
	}
	if !whole {
		in.read.Incomplete.Insert(r)
	}
	return err
}

// members reads the ports of a group. whole is false if the login may not see them all.
func (in *inspector) members(ctx context.Context, id string) (name string, whole bool, err error) {
	if g, err := in.GetGroup(ctx, id); err == nil {
		name, whole = g.Name, g.ProjectID == in.ProjectID
	} else if !errors.Is(err, neutron.ErrNotFound) {
		return "", false, err
	}
	ports, err := in.PortsUsing(ctx, id)
	for _, p := range ports {
		in.read.Ports = append(in.read.Ports, p.Model())
		// Only an admin sees the ports of another project, and then sees them all.
		whole = whole || p.ProjectID != in.ProjectID
	}
	return name, whole, err
}

func (in *inspector) addressGroup(ctx context.Context, id string) (name string, whole bool, err error) {
	g, err := in.AddressGroups().Get(ctx, id)
	if errors.Is(err, neutron.ErrNotFound) || neutron.Hidden(err) {
		return "", false, nil
	} else if err != nil {
		return "", false, err
	}
	for _, text := range g.Addresses {
		if p, err := rule.ParsePrefix(text); err == nil {
			in.read.AddressGroups[id] = append(in.read.AddressGroups[id], p)
		}
	}
	return g.Name, len(in.read.AddressGroups[id]) == len(g.Addresses), nil
}
