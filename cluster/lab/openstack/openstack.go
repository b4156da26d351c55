// Package openstack runs real Keystone, Neutron and Nova on MariaDB, from a private root of
// Debian's packages, as child processes on loopback. Only OVN, which can carry packets
// for them, needs root.
package openstack

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/proc"
)

// Options configure a Cloud.
type Options struct {
	// Dir holds the configuration and the database. What an earlier cloud left
	// there is discarded.
	Dir  string
	Root Root
	// OVN, if set, enforces the rules on a switch, br-int. That makes devices of
	// fixed names, so this process must be root in a network namespace of its own.
	OVN bool
}

// A Cloud is a running Keystone and Neutron.
type Cloud struct {
	// AuthURL is Keystone's, ending in /v3.
	AuthURL string
	// NetworkURL is Neutron's, without /v2.0.
	NetworkURL string
	// DataPlane holds OVN's processes, if there are any.
	DataPlane []*proc.Process

	cloudsYAML []byte
}

// CloudsYAML returns a clouds.yaml with the clouds admin, demo and other. The
// last two are members of a project each, with no quota limits.
func (c *Cloud) CloudsYAML() []byte { return slices.Clone(c.cloudsYAML) }

// Start starts an empty cloud on free ports. It runs until the group is stopped,
// which the caller must also do after an error. The context bounds only the start.
func Start(ctx context.Context, g *proc.Group, o Options) (*Cloud, error) {
	o, err := o.complete()
	if err != nil {
		return nil, err
	}
	c := config{Dir: o.Dir, Backend: apiOnly, Root: o.Root, OVN: o.OVN}
	if c.OVN {
		c.Backend = withOVN
	}
	if err := proc.FreePorts(&c.KeystonePort, &c.NeutronPort, &c.NovaPort, &c.PlacementPort, &c.ImagePort); err != nil {
		return nil, err
	}
	if err := c.write(); err != nil {
		return nil, fmt.Errorf("cannot configure Keystone and Neutron: %w", err)
	}
	cloudsYAML, err := os.ReadFile(c.path("clouds.yaml"))
	if err != nil {
		return nil, err
	}
	if err := c.prepareDatabase(ctx, g); err != nil {
		return nil, fmt.Errorf("cannot prepare the cloud's database: %w", err)
	}
	cloud := &Cloud{AuthURL: c.AuthURL(), NetworkURL: c.NetworkURL(), cloudsYAML: cloudsYAML}
	if c.OVN {
		if cloud.DataPlane, err = c.startOVN(ctx, g); err != nil {
			return nil, fmt.Errorf("cannot start OVN: %w", err)
		}
	}
	if err := c.serve(ctx, g, cloudsYAML); err != nil {
		return nil, err
	}
	return cloud, nil
}

// complete makes Dir, and its path absolute.
func (o Options) complete() (Options, error) {
	if o.Dir == "" {
		return o, errors.New("cannot start Keystone and Neutron: Options.Dir is empty")
	}
	var err error
	if o.Dir, err = filepath.Abs(o.Dir); err != nil {
		return o, err
	}
	if err := os.MkdirAll(o.Dir, 0o700); err != nil {
		return o, err
	}
	// The database asks no password of whoever reaches its socket.
	return o, os.Chmod(o.Dir, 0o700)
}

// serve starts the servers at once, and sets up Keystone while Neutron loads.
func (c config) serve(ctx context.Context, g *proc.Group, cloudsYAML []byte) error {
	if _, err := c.startDatabase(ctx, g); err != nil {
		return err
	}
	keystone, err := g.Start(c.command("keystone", "python", "serve-keystone.py", "--config-file", "keystone.conf"))
	if err != nil {
		return err
	}
	neutron, err := g.Start(c.python("neutron", "neutron.cmd.eventlet.server", "--config-file", "neutron.conf"))
	if err != nil {
		return err
	}
	var nova *proc.Process
	if c.Root.Release.HasNova() {
		if nova, err = g.Start(c.command("nova", "python", "serve-nova.py")); err != nil {
			return err
		}
	}
	if err := keystone.Await(ctx, proc.HTTP(c.AuthURL())); err != nil {
		return err
	}
	client, err := c.fillCatalog(ctx, cloudsYAML)
	if err != nil {
		return fmt.Errorf("cannot fill Keystone's catalog: %w%s", err, keystone.Tail())
	}
	if err := neutron.Await(ctx, proc.HTTP(c.NetworkURL())); err != nil {
		return err
	}
	if err := c.addProjects(ctx, client); err != nil {
		return fmt.Errorf("cannot make the lab's projects: %w%s", err, neutron.Tail())
	}
	if nova == nil {
		return nil
	}
	return nova.Await(ctx, proc.HTTP(strings.TrimSuffix(c.ComputeURL(), "v2.1")))
}

// fillCatalog returns an admin who has seen the full catalog.
func (c config) fillCatalog(ctx context.Context, cloudsYAML []byte) (*raw.Client, error) {
	client, err := raw.Login(ctx, cloudsYAML, admin)
	if err != nil {
		return nil, err
	}
	type service struct{ name, kind, url string }
	services := []service{{"keystone", "identity", c.AuthURL()}, {"neutron", "network", c.NetworkURL()}}
	if c.Root.Release.HasNova() {
		services = append(services, service{"nova", "compute", c.ComputeURL()})
	}
	for _, s := range services {
		var made struct{ Service struct{ ID string } }
		if err := client.Keystone(ctx, http.MethodPost, "/services", raw.Object{"service": raw.Object{"name": s.name, "type": s.kind}}, &made); err != nil {
			return nil, err
		}
		endpoint := raw.Object{"service_id": made.Service.ID, "interface": "public", "region_id": region, "url": s.url}
		if err := client.Keystone(ctx, http.MethodPost, "/endpoints", raw.Object{"endpoint": endpoint}, nil); err != nil {
			return nil, err
		}
	}
	return raw.Login(ctx, cloudsYAML, admin)
}

func (c config) addProjects(ctx context.Context, client *raw.Client) error {
	for _, name := range members {
		if _, err := client.CreateProject(ctx, name, c.Password(name)); err != nil {
			return err
		}
	}
	return client.LiftQuota(ctx, client.ProjectID)
}
