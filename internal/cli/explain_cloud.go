package cli

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/explain"
	"github.com/provider-neutron/provider-neutron/internal/neutron"
	"github.com/provider-neutron/provider-neutron/internal/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// An inspector reads from a cloud what one question needs.
type inspector struct {
	*cloud

	remotes map[string]explain.Remote
	notes   []string
}

func (c *explainCmd) askCloud(ctx context.Context, env *Env, declared []v1alpha1.Service, families []rule.Family) (explain.Answer, error) {
	service, err := explain.ParseService(c.Service, declared, families)
	if err != nil {
		return explain.Answer{}, err
	}
	login, err := env.connect(ctx, c.cloudFlags)
	if err != nil {
		return explain.Answer{}, err
	}
	defer env.progress("Reading ports and groups")()
	in := &inspector{cloud: login, remotes: map[string]explain.Remote{}}
	from, err := in.endpoints(ctx, c.From, rule.Egress)
	if err != nil {
		return explain.Answer{}, fmt.Errorf("from: %w", err)
	}
	to, err := in.endpoints(ctx, c.To, rule.Ingress)
	if err != nil {
		return explain.Answer{}, fmt.Errorf("to: %w", err)
	}
	a, err := explain.InCloud(from, to, service, in.remotes)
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
		addresses := neutron.Prefixes(p.FixedIPs)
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
	if len(ports) == 0 {
		return nil, fmt.Errorf("%q is not an address, or a port or a server's id that this login can see. "+
			"Neutron does not know servers by name: give the id that `openstack server show NAME -f value -c id` prints", text)
	}
	return ports, onlyOnePort(ports, fmt.Sprintf("the name %q", text))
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
func (in *inspector) port(ctx context.Context, p neutron.Port, d rule.Direction) (*explain.Port, error) {
	port := &explain.Port{ID: p.ID, Name: p.Name, Down: p.AdminStateUp != nil && !*p.AdminStateUp}
	if p.Unsecured() {
		port.Unfiltered = "port security is off, so nothing is filtered"
	} else if strings.HasPrefix(p.DeviceOwner, "network:") && len(p.SecurityGroups) == 0 {
		port.Unfiltered = "Neutron does not filter its own " + p.DeviceOwner + " port"
	}
	groups, err := in.GroupsByID(ctx, p.SecurityGroups)
	if err != nil {
		return nil, err
	}
	for _, id := range slices.Sorted(slices.Values(p.SecurityGroups)) {
		g := groups[id]
		if g == nil {
			port.Groups = append(port.Groups, explain.Group{ID: id, Hidden: true})
			continue
		}
		group := explain.Group{ID: id, Name: g.Name, Stateless: !g.IsStateful()}
		for _, r := range g.Rules {
			meaning := r.Meaning()
			group.Rules = append(group.Rules, explain.Rule{ID: r.ID, Meaning: meaning})
			if s := meaning.Spec(); s.Direction == d || group.Stateless {
				if err := in.readRemote(ctx, s.Remote); err != nil {
					return nil, err
				}
			}
		}
		port.Groups = append(port.Groups, group)
	}
	return port, nil
}

func (in *inspector) readRemote(ctx context.Context, r rule.Remote) (err error) {
	id := explain.RemoteID(r)
	if _, known := in.remotes[id]; known || id == "" {
		return nil
	}
	if _, isGroup := r.Group(); isGroup {
		in.remotes[id], err = in.members(ctx, id)
	} else {
		in.remotes[id], err = in.addressGroup(ctx, id)
	}
	return err
}

func (in *inspector) members(ctx context.Context, id string) (explain.Remote, error) {
	remote := explain.Remote{Incomplete: true}
	if g, err := in.GetGroup(ctx, id); err == nil {
		remote = explain.Remote{Name: g.Name, Incomplete: g.ProjectID != in.ProjectID}
	} else if !errors.Is(err, neutron.ErrNotFound) {
		return remote, err
	}
	ports, err := in.PortsUsing(ctx, id)
	var fixed, pairs []netip.Prefix
	for _, p := range ports {
		fixed, pairs = append(fixed, neutron.Prefixes(p.FixedIPs)...), append(pairs, neutron.Prefixes(p.AddressPairs)...)
		// Only an admin sees the ports of another project, and then sees them all.
		remote.Incomplete = remote.Incomplete && p.ProjectID == in.ProjectID
	}
	remote.Addresses, remote.Pairs = traffic.AddressesOf(fixed...), traffic.AddressesOf(pairs...)
	return remote, err
}

func (in *inspector) addressGroup(ctx context.Context, id string) (explain.Remote, error) {
	g, err := in.AddressGroups().Get(ctx, id)
	if errors.Is(err, neutron.ErrNotFound) || neutron.Hidden(err) {
		return explain.Remote{Incomplete: true}, nil
	} else if err != nil {
		return explain.Remote{}, err
	}
	remote := explain.Remote{Name: g.Name}
	var prefixes []netip.Prefix
	for _, text := range g.Addresses {
		if p, err := rule.ParsePrefix(text); err == nil {
			prefixes = append(prefixes, p)
		} else {
			remote.Incomplete = true
		}
	}
	remote.Addresses = traffic.AddressesOf(prefixes...)
	return remote, nil
}
