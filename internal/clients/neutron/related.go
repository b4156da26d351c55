package neutron

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/provider-neutron/provider-neutron/internal/secgroup"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

// Freshness says which earlier reads will do.
type Freshness struct {
	// Rules is the oldest read of a group or an address group, and Networks that of a subnet or a network.
	Rules, Networks time.Time
	// Poll is set if all readers are about to ask, so that one request should serve them all.
	Poll bool
}

// related is what a project's ports and rules refer to. It may belong to other projects.
type related struct {
	groups        *cache[*secgroup.Group]
	addressGroups *cache[[]netip.Prefix]
	subnets       *cache[secgroup.Subnet]
	networks      *cache[string]
}

func newRelated(c *Client) related {
	return related{newCache(c.readGroups), newCache(c.readAddressGroups), newCache(c.readSubnets), newCache(c.readNetworkNames)}
}

// Cloud returns the ports as last read, with all that wanted asks for. It asks until nothing
// new is wanted, since a group's rules name other groups. A group that cannot be read is Hidden.
func (p *Project) Cloud(ctx context.Context, f Freshness, wanted func(*secgroup.Cloud) secgroup.Wanted) (*secgroup.Cloud, error) {
	c := &secgroup.Cloud{
		ProjectID: p.ID, Ports: p.Ports(), Groups: map[string]*secgroup.Group{},
		AddressGroups: map[string][]netip.Prefix{}, Subnets: map[string]secgroup.Subnet{}, NetworkNames: map[string]string{},
	}
	var asked secgroup.Wanted
	for {
		w := wanted(c)
		w = secgroup.Wanted{
			Groups: takeNew(&asked.Groups, w.Groups), AddressGroups: takeNew(&asked.AddressGroups, w.AddressGroups),
			Subnets: takeNew(&asked.Subnets, w.Subnets), Networks: takeNew(&asked.Networks, w.Networks),
		}
		if w.Empty() {
			return c, nil
		}
		if err := p.related.fill(ctx, c, w, f); err != nil {
			return nil, err
		}
	}
}

func takeNew(asked *sets.Set[string], wanted sets.Set[string]) sets.Set[string] {
	defer func() { *asked = asked.Union(wanted) }()
	return wanted.Difference(*asked)
}

func (r related) fill(ctx context.Context, c *secgroup.Cloud, w secgroup.Wanted, f Freshness) error {
	if err := r.networks.get(ctx, w.Networks, f.Networks, f.Poll, c.NetworkNames); err != nil {
		return fmt.Errorf("cannot read the ports' networks: %w", err)
	}
	if err := r.subnets.get(ctx, w.Subnets, f.Networks, f.Poll, c.Subnets); err != nil {
		return fmt.Errorf("cannot read the ports' subnets: %w", err)
	}
	if err := r.groups.get(ctx, w.Groups, f.Rules, f.Poll, c.Groups); err != nil {
		return fmt.Errorf("cannot read the ports' groups: %w", err)
	}
	if err := r.addressGroups.get(ctx, w.AddressGroups, f.Rules, f.Poll, c.AddressGroups); err != nil {
		return fmt.Errorf("cannot read address groups: %w", err)
	}
	return nil
}

func (c *Client) readGroups(ctx context.Context, ids []string) (map[string]*secgroup.Group, error) {
	groups, err := c.GroupsByID(ctx, ids)
	out := map[string]*secgroup.Group{}
	for _, id := range ids {
		if out[id] = (&secgroup.Group{ID: id, Hidden: true}); groups[id] != nil {
			out[id] = groups[id].Model()
		}
	}
	return out, err
}

func (c *Client) readAddressGroups(ctx context.Context, ids []string) (map[string][]netip.Prefix, error) {
	out := map[string][]netip.Prefix{}
	for _, id := range ids {
		g, err := c.AddressGroups().Get(ctx, id)
		if errors.Is(err, ErrNotFound) || Hidden(err) {
			continue
		}
		if err != nil {
			return nil, err
		}
		out[id] = nil
		for _, text := range g.Addresses {
			p, err := rule.ParsePrefix(text)
			if err != nil { // Part of a group must not pass for all of it.
				delete(out, id)
				break
			}
			out[id] = append(out[id], p)
		}
	}
	return out, nil
}

func (c *Client) readSubnets(ctx context.Context, ids []string) (map[string]secgroup.Subnet, error) {
	found, err := listByID[struct {
		ID        string   `json:"id"`
		CIDR      string   `json:"cidr"`
		Gateway   string   `json:"gateway_ip"`
		DHCP      bool     `json:"enable_dhcp"`
		Resolvers []string `json:"dns_nameservers"`
	}](ctx, c, "subnets", ids)
	out := map[string]secgroup.Subnet{}
	for _, s := range found {
		prefix, err := rule.ParsePrefix(s.CIDR)
		if err != nil {
			return nil, malformed(network)
		}
		subnet := secgroup.Subnet{ID: s.ID, Prefix: prefix, DHCP: s.DHCP}
		subnet.Gateway, _ = netip.ParseAddr(s.Gateway) // It may have none.
		for _, text := range s.Resolvers {
			// Neutron takes 0.0.0.0 for "announce no resolver".
			if a, err := netip.ParseAddr(text); err == nil && !a.IsUnspecified() {
				subnet.Resolvers = append(subnet.Resolvers, a.WithZone("").Unmap())
			}
		}
		out[s.ID] = subnet
	}
	return out, err
}

func (c *Client) readNetworkNames(ctx context.Context, ids []string) (map[string]string, error) {
	found, err := listByID[struct {
		ID   string `json:"id"`
		Name string `json:"name"`
	}](ctx, c, "networks", ids)
	names := map[string]string{}
	for _, n := range found {
		names[n.ID] = n.Name
	}
	return names, err
}

func listByID[T any](ctx context.Context, c *Client, name string, ids []string) ([]T, error) {
	var all []T
	for _, query := range idQueries(ids) {
		page, err := list[T](ctx, c, name, name, query)
		if err != nil {
			return nil, err
		}
		all = append(all, page...)
	}
	return all, nil
}
