package neutron

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/netip"
	"net/url"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/provider-neutron/provider-neutron/internal/secgroup"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

// AllProjects asks Inventory for all that the login can see.
const AllProjects = ""

// inventoryPage keeps each answer about a whole cloud within maxAnswer.
const inventoryPage = "500"

// Inventory reads a project in a fixed number of lists. If Nova does not answer, the ports
// have no servers, and errServers says why.
func (c *Client) Inventory(ctx context.Context, projectID string) (_ *secgroup.Cloud, errServers, err error) {
	in := inventory{c, &secgroup.Cloud{ProjectID: projectID, Groups: map[string]*secgroup.Group{}, AddressGroups: map[string][]netip.Prefix{}, Shared: sets.New[string]()}}
	for _, step := range []struct {
		what string
		read func(context.Context) error
	}{{"ports", in.ports}, {"security groups", in.groups}, {"address groups", in.addressGroups}, {"floating IPs", in.floatingIPs}, {"shares", in.shares}} {
		if err := step.read(ctx); err != nil {
			return nil, nil, fmt.Errorf("cannot list %s: %w", step.what, err)
		}
	}
	return in.cloud, in.servers(ctx), nil
}

type inventory struct {
	client *Client
	cloud  *secgroup.Cloud
}

func (in inventory) query() url.Values {
	if in.cloud.ProjectID == AllProjects {
		return url.Values{"limit": {inventoryPage}}
	}
	return url.Values{"project_id": {in.cloud.ProjectID}}
}

func (in inventory) foreign(projectID string) bool {
	return in.cloud.ProjectID != AllProjects && projectID != in.cloud.ProjectID
}

func (in inventory) ports(ctx context.Context) error {
	query := in.query()
	query["fields"] = portFields
	ports, err := in.client.findPorts(ctx, query, func(p Port) bool { return !in.foreign(cmp.Or(p.ProjectID, p.TenantID)) })
	parents := map[string]string{}
	for _, p := range ports {
		for _, sub := range p.Trunk.SubPorts {
			parents[sub.ID] = p.DeviceID
		}
	}
	for _, p := range ports {
		port := p.Model()
		port.ServerID = parents[p.ID]
		in.cloud.Ports = append(in.cloud.Ports, port)
	}
	return err
}

// groups also reads those of other projects that a port carries or a rule names.
func (in inventory) groups(ctx context.Context) error {
	listed, err := in.client.groups().list(ctx, in.query())
	if err != nil {
		return err
	}
	named := sets.New[string]()
	for _, g := range listed {
		if !in.foreign(g.ProjectID) {
			in.cloud.Groups[g.ID] = g.Model()
			for _, r := range g.Rules {
				named.Insert(r.RemoteGroupID)
			}
		}
	}
	for _, p := range in.cloud.Ports {
		maps.Copy(named, p.Groups)
	}
	others, err := in.client.ListGroupsByID(ctx, named.Difference(sets.KeySet(in.cloud.Groups)).UnsortedList())
	for id, g := range others {
		in.cloud.Groups[id] = g.Model()
		in.cloud.Shared.Insert(id)
	}
	return err
}

func (in inventory) addressGroups(ctx context.Context) error {
	named := in.cloud.NamedAddressGroups()
	for _, query := range idQueries(named.UnsortedList()) {
		listed, err := list[AddressGroup](ctx, in.client, "address-groups", "address_groups", query)
		if err != nil {
			return err
		}
		for _, g := range listed {
			in.cloud.AddressGroups[g.ID] = nil
			for _, text := range g.Addresses {
				if p, err := rule.ParsePrefix(text); err == nil {
					in.cloud.AddressGroups[g.ID] = append(in.cloud.AddressGroups[g.ID], p)
				}
			}
		}
	}
	return nil
}

func (in inventory) floatingIPs(ctx context.Context) error {
	listed, err := list[FloatingIP](ctx, in.client, "floatingips", "floatingips", in.query())
	for _, f := range listed {
		i, found := slices.BinarySearchFunc(in.cloud.Ports, f.PortID, func(p secgroup.Port, id string) int { return cmp.Compare(p.ID, id) })
		if a, err := netip.ParseAddr(f.Address); err == nil && found {
			in.cloud.Ports[i].Floating = append(in.cloud.Ports[i].Floating, a)
		}
	}
	if Hidden(err) { // The cloud has no routers.
		return nil
	}
	return err
}

func (in inventory) shares(ctx context.Context) error {
	if in.cloud.ProjectID == AllProjects {
		return nil
	}
	listed, err := list[RBACPolicy](ctx, in.client, "rbac-policies", "rbac_policies", url.Values{"object_type": {string(TypeSecurityGroup)}})
	for _, p := range listed {
		in.cloud.Shared.Insert(p.ObjectID)
	}
	if Hidden(err) {
		return nil
	}
	return err
}

func (in inventory) servers(ctx context.Context) error {
	ports := in.cloud.Ports
	if !slices.ContainsFunc(ports, func(p secgroup.Port) bool { return serverOfPort(p) != "" }) {
		return nil
	}
	listed, err := in.client.listServers(ctx, in.cloud.ProjectID)
	byID := map[string]*secgroup.Server{}
	for _, s := range listed {
		byID[s.ID] = s.model()
	}
	for i, p := range ports {
		ports[i].Server = byID[cmp.Or(p.ServerID, p.DeviceID)]
	}
	return err
}
