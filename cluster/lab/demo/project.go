package demo

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
)

const (
	networkName = "servers"
	// handMadeGroup is the group of someone who goes around the policy.
	handMadeGroup = "debug"
)

// A Project does to ports what Nova and people do, since the lab has neither Nova nor
// the openstack command.
type Project struct{ *raw.Client }

// Login logs in to the cloud that a lab's environment names.
func Login(ctx context.Context) (Project, error) {
	client, err := raw.LoginFromEnv(ctx, os.Getenv("OS_CLOUD"))
	if err != nil {
		return Project{}, fmt.Errorf("cannot log in to the lab's cloud: %w", err)
	}
	return Project{client}, nil
}

// Boot makes the port that a server would have, with the default group, and tags it.
func (p Project) Boot(ctx context.Context, name string, tags ...string) error {
	networkID, err := p.network(ctx)
	if err != nil {
		return fmt.Errorf("cannot create a network: %w", err)
	}
	made, err := p.CreatePort(ctx, raw.Port{NetworkID: networkID, Name: name})
	if err != nil {
		return fmt.Errorf("cannot create port %s: %w", name, err)
	}
	return p.SetPortTags(ctx, made.ID, tags...)
}

// network returns the id of the servers' network, which it creates on first use.
func (p Project) network(ctx context.Context) (string, error) {
	found, err := p.ListNetworks(ctx, url.Values{"name": {networkName}})
	if err != nil {
		return "", err
	}
	if len(found) > 0 {
		return found[0].ID, nil
	}
	made, err := p.CreateNetwork(ctx, networkName)
	if err != nil {
		return "", err
	}
	_, err = p.CreateSubnetWith(ctx, raw.Subnet{NetworkID: made.ID, CIDR: "10.0.0.0/24", Resolvers: []string{"192.0.2.53"}})
	return made.ID, err
}

// Open gives a port a new group that lets anyone reach a TCP port.
func (p Project) Open(ctx context.Context, name string, tcp int) error {
	target, err := p.portNamed(ctx, name)
	if err != nil {
		return err
	}
	g, err := p.CreateEmptyGroup(ctx, raw.Group{Name: handMadeGroup})
	if err != nil {
		return err
	}
	if _, err := p.CreateRule(ctx, raw.Rule{GroupID: g.ID, Direction: "ingress", Protocol: new("tcp"), PortMin: &tcp, PortMax: &tcp}); err != nil {
		return err
	}
	_, err = p.SetPortGroups(ctx, target.ID, append(target.Groups, g.ID)...)
	return err
}

// Close takes the groups that Open made off a port, and deletes them.
func (p Project) Close(ctx context.Context, name string) error {
	target, err := p.portNamed(ctx, name)
	if err != nil {
		return err
	}
	groups, err := p.ListGroups(ctx, url.Values{"name": {handMadeGroup}})
	if err != nil {
		return err
	}
	for _, g := range groups {
		i := slices.Index(target.Groups, g.ID)
		if i < 0 {
			continue
		}
		if target, err = p.SetPortGroups(ctx, target.ID, slices.Delete(target.Groups, i, i+1)...); err != nil {
			return err
		}
		if err := p.DeleteGroup(ctx, g.ID); err != nil {
			return err
		}
	}
	return nil
}

func (p Project) portNamed(ctx context.Context, name string) (raw.Port, error) {
	found, err := p.ListPorts(ctx, url.Values{"name": {name}})
	if err != nil {
		return raw.Port{}, err
	}
	if len(found) != 1 {
		return raw.Port{}, fmt.Errorf("%d ports are named %q: see `lab port list`", len(found), name)
	}
	return found[0], nil
}

// A Port is one port in words.
type Port struct {
	name, addresses, tags, groups string
	revision                      int
}

// Ports print as a table.
type Ports []Port

// Ports returns the project's ports by name.
func (p Project) Ports(ctx context.Context) (Ports, error) {
	groups, err := p.ListGroups(ctx, nil)
	if err != nil {
		return nil, err
	}
	names := map[string]string{}
	for _, g := range groups {
		names[g.ID] = g.Name
	}
	found, err := p.ListPorts(ctx, nil)
	if err != nil {
		return nil, err
	}
	var all Ports
	for _, port := range found {
		var carried, addresses []string
		for _, id := range port.Groups {
			carried = append(carried, cmp.Or(names[id], id))
		}
		for _, a := range port.FixedIPs {
			addresses = append(addresses, a.IP)
		}
		slices.Sort(carried)
		all = append(all, Port{port.Name, strings.Join(addresses, ","), strings.Join(port.Tags, ","), strings.Join(carried, ","), port.Revision})
	}
	slices.SortFunc(all, func(a, b Port) int { return cmp.Compare(a.name, b.name) })
	return all, nil
}

func (ports Ports) String() string {
	var b strings.Builder
	w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	fmt.Fprint(w, "PORT\tADDRESS\tTAGS\tGROUPS")
	for _, p := range ports {
		fmt.Fprintf(w, "\n%s\t%s\t%s\t%s", p.name, p.addresses, p.tags, p.groups)
	}
	_ = w.Flush() // A strings.Builder does not fail.
	return b.String()
}
