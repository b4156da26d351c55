package neutron

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/provider-neutron/provider-neutron/internal/secgroup"
)

// portFields are all that Port has.
var portFields = []string{
	"id", "name", "project_id", "tenant_id", "device_id", "device_owner", "tags", "security_groups", "port_security_enabled",
	"revision_number", "admin_state_up", "fixed_ips", "allowed_address_pairs", "network_id", "status", "binding:vnic_type",
	"trunk_details", "created_at", "mac_address",
}

// A Project is what one login has read of one project, for its readers to share. It is
// safe for concurrent use, and what it returns must not be changed.
type Project struct {
	ID string

	client *Client
	ports  atomic.Pointer[[]secgroup.Port]
	// defaultGroup is nil until it is needed.
	defaultGroup atomic.Pointer[string]

	// reading keeps answers in the order of their requests, and guards the rest.
	reading *semaphore.Weighted
	byID    map[string]secgroup.Port
	// parents has the parent of each subport.
	parents map[string]string
	// listed is when the last whole list began.
	listed  time.Time
	servers servers

	related related
}

// Project returns a project of which nothing has been read.
func (c *Client) Project(id string) *Project {
	p := &Project{ID: id, client: c, reading: semaphore.NewWeighted(1), related: newRelated(c)}
	p.ports.Store(&[]secgroup.Port{})
	return p
}

// Ports returns the ports as last read, in order of id. The slice is the same until one changes.
func (p *Project) Ports() []secgroup.Port { return *p.ports.Load() }

// ReadPorts sees to it that all ports have been listed since a time. It reports whether this call listed them.
func (p *Project) ReadPorts(ctx context.Context, since time.Time) (listed bool, err error) {
	if err := p.reading.Acquire(ctx, 1); err != nil {
		return false, err
	}
	defer p.reading.Release(1)
	if !p.listed.IsZero() && !p.listed.Before(since) {
		return false, nil
	}
	return true, p.listAll(ctx)
}

func (p *Project) listAll(ctx context.Context) error {
	began := time.Now()
	ports, err := p.list(ctx, url.Values{})
	if err != nil {
		return err
	}
	p.listed = began
	p.merge(ports, slices.Collect(maps.Keys(p.byID)))
	return nil
}

// Reread reads some ports afresh. It drops one only if a GET says that it is missing.
func (p *Project) Reread(ctx context.Context, ids []string) error {
	if err := p.reading.Acquire(ctx, 1); err != nil {
		return err
	}
	defer p.reading.Release(1)
	return p.reread(ctx, ids)
}

func (p *Project) reread(ctx context.Context, ids []string) error {
	found := map[string]Port{}
	for _, query := range idQueries(ids) {
		ports, err := p.list(ctx, query)
		if err != nil {
			return err
		}
		for _, port := range ports {
			found[port.ID] = port
		}
	}
	for _, id := range ids {
		if found[id].ID != "" || !IsID(id) {
			continue
		}
		switch port, err := p.client.GetPort(ctx, id); {
		case err == nil && port.ProjectID == p.ID:
			found[id] = port
		case err != nil && !errors.Is(err, ErrNotFound):
			return fmt.Errorf("cannot read port %s: %w", id, err)
		}
	}
	ports := slices.Collect(maps.Values(found))
	// Only its parent says whose a subport is, and the parent's revision stays as it was. What
	// shows is the owner that a backend gives the subport once it binds it.
	if slices.ContainsFunc(ports, p.changesTrunk) {
		return p.listAll(ctx)
	}
	p.merge(ports, ids)
	return nil
}

func (p *Project) changesTrunk(port Port) bool {
	const subport = "trunk:subport"
	return (port.DeviceOwner == subport) != (p.byID[port.ID].DeviceOwner == subport)
}

func (p *Project) list(ctx context.Context, query url.Values) ([]Port, error) {
	if p.ID == "" {
		return nil, failure(ErrRefused, "a list of ports needs a project")
	}
	query["project_id"], query["fields"] = []string{p.ID}, portFields
	ports, err := list[Port](ctx, p.client, "ports", "ports", query)
	for i := 0; err == nil && i < len(ports); i++ {
		err = ports[i].complete()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot list ports: %w", err)
	}
	return slices.DeleteFunc(ports, func(port Port) bool { return port.ProjectID != p.ID }), nil
}

// merge takes in ports that were just read, in place of those that were asked for.
func (p *Project) merge(read []Port, asked []string) {
	if len(read)+len(asked) == 0 {
		return
	}
	if p.byID == nil {
		p.byID, p.parents = map[string]secgroup.Port{}, map[string]string{}
	}
	stale := map[string]bool{}
	for _, id := range asked {
		stale[id] = true
		delete(p.byID, id)
	}
	for _, port := range read {
		stale[port.ID] = true
	}
	maps.DeleteFunc(p.parents, func(_, parent string) bool { return stale[parent] })
	for _, port := range read {
		p.byID[port.ID] = port.Model()
		for _, sub := range port.Trunk.SubPorts {
			p.parents[sub.ID] = port.ID
		}
	}
	p.publish()
}

// publish joins the ports to their servers.
func (p *Project) publish() {
	ports := make([]secgroup.Port, 0, len(p.byID))
	for _, id := range slices.Sorted(maps.Keys(p.byID)) {
		port := p.byID[id]
		port.ServerID = p.byID[p.parents[id]].DeviceID
		if server := serverOfPort(port, p.byID[p.parents[id]]); server != "" {
			var known bool
			port.Server, known = p.servers.byID[server]
			port.ServerUnknown = !known
		}
		ports = append(ports, port)
	}
	if len(secgroup.Changed(p.Ports(), ports)) > 0 {
		p.ports.Store(&ports)
	}
}
