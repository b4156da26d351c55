package demo

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/provider-neutron/provider-neutron/internal/lab/contract/raw"
)

// A port is one port in words.
type port struct {
	name, tags, groups string
	revision           int
}

// boot makes the ports that the shop's servers would have.
func (d demo) boot(ctx context.Context) error {
	d.heading("The shop's servers have tagged ports, with the project's default group")
	network, err := d.cloud.CreateNetwork(ctx, "shop")
	if err != nil {
		return fmt.Errorf("cannot create a network: %w", err)
	}
	for name, tag := range map[string]string{"web-0": "shop-web", "web-1": "shop-web", "app-0": "shop-app", "db-0": "shop-db"} {
		p, err := d.cloud.CreatePort(ctx, raw.Port{NetworkID: network.ID, Name: name})
		if err == nil {
			err = d.cloud.SetPortTags(ctx, p.ID, tag)
		}
		if err != nil {
			return fmt.Errorf("cannot create port %s: %w", name, err)
		}
	}
	return d.showPorts(ctx, func(string) string { return defaultGroup })
}

// ports returns the project's ports by name.
func (d demo) ports(ctx context.Context) ([]port, error) {
	groups, err := d.cloud.ListGroups(ctx, nil)
	if err != nil {
		return nil, err
	}
	names := map[string]string{}
	for _, g := range groups {
		names[g.ID] = g.Name
	}
	found, err := d.cloud.ListPorts(ctx, nil)
	if err != nil {
		return nil, err
	}
	var all []port
	for _, p := range found {
		var carried []string
		for _, id := range p.Groups {
			carried = append(carried, cmp.Or(names[id], id))
		}
		slices.Sort(carried)
		all = append(all, port{name: p.Name, tags: strings.Join(p.Tags, ","), groups: strings.Join(carried, ","), revision: p.Revision})
	}
	slices.SortFunc(all, func(a, b port) int { return cmp.Compare(a.name, b.name) })
	return all, nil
}

// showPorts prints the ports. It fails unless each has just the group that its tag calls for.
func (d demo) showPorts(ctx context.Context, groupFor func(tag string) string) error {
	all, err := d.ports(ctx)
	if err != nil {
		return err
	}
	var b strings.Builder
	w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	fmt.Fprint(w, "\tPORT\tTAGS\tGROUPS")
	for _, p := range all {
		if want := groupFor(p.tags); p.groups != want {
			return fmt.Errorf("port %s has the groups %q, and should have %q", p.name, p.groups, want)
		}
		fmt.Fprintf(w, "\n\t%s\t%s\t%s", p.name, p.tags, p.groups)
	}
	_ = w.Flush() // A strings.Builder does not fail.
	d.out.Say("%s", b.String())
	return nil
}
