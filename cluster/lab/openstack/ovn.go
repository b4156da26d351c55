package openstack

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/provider-neutron/provider-neutron/cluster/lab/proc"
)

const (
	// ovnDir keeps the databases and sockets, under the names that the tools expect.
	ovnDir     = "ovn"
	northbound = "unix:ovnnb_db.sock"
	southbound = "unix:ovnsb_db.sock"
)

// Chassis names the one hypervisor, to which ports can be bound.
const Chassis = "lab"

// OVNTools are the programs that inspect a running OVN.
var OVNTools = []string{"ovn-appctl", "ovn-nbctl", "ovn-sbctl", "ovn-trace", "ovs-appctl", "ovs-ofctl", "ovs-vsctl", "ovsdb-client"}

// OVNEnvironment leads the tools to the OVN of the cloud in dir. They take socket
// names from the run folder, and get round the limit on a socket's path by themselves.
func OVNEnvironment(dir string) []string {
	run := filepath.Join(dir, ovnDir)
	return []string{
		"OVN_NB_DB=" + northbound, "OVN_SB_DB=" + southbound,
		"OVN_RUNDIR=" + run, "OVS_RUNDIR=" + run, "OVN_SYSCONFDIR=" + run, "OVS_SYSCONFDIR=" + run,
	}
}

// An ovnStart starts the processes of one OVN.
type ovnStart struct {
	config  config
	procs   *proc.Group
	started []*proc.Process
}

// startOVN starts the databases, ovn-northd and one chassis with a userspace switch.
func (c config) startOVN(ctx context.Context, g *proc.Group) ([]*proc.Process, error) {
	if err := os.RemoveAll(c.path(ovnDir)); err != nil {
		return nil, err
	}
	if err := os.Mkdir(c.path(ovnDir), 0o700); err != nil {
		return nil, err
	}
	s := &ovnStart{config: c, procs: g}
	for _, db := range []struct{ name, file, schema string }{
		{"ovn-nb", "ovnnb_db", "ovn/ovn-nb.ovsschema"},
		{"ovn-sb", "ovnsb_db", "ovn/ovn-sb.ovsschema"},
		{"ovs-db", "db", "openvswitch/vswitch.ovsschema"},
	} {
		if err := s.database(ctx, db.name, db.file, db.schema); err != nil {
			return nil, err
		}
	}
	northd := s.config.command("ovn-northd", "ovn-northd", "--pidfile")
	if err := s.serve(ctx, northd, s.succeeds("ovn-nbctl", "--wait=sb", "sync")); err != nil {
		return nil, err
	}
	if err := s.chassis(ctx); err != nil {
		return nil, err
	}
	if err := s.avoidNullNAT(ctx); err != nil {
		return nil, err
	}
	return s.started, nil
}

func (s *ovnStart) database(ctx context.Context, name, file, schema string) error {
	path := filepath.Join(ovnDir, file+".db")
	if err := s.procs.Run(ctx, s.config.command(name, "ovsdb-tool", "create", path, s.config.Root.path("usr/share", schema))); err != nil {
		return err
	}
	server := s.config.command(name, "ovsdb-server", path, "--remote=punix:"+file+".sock", "--unixctl="+file+".ctl")
	return s.serve(ctx, server, s.succeeds("ovsdb-client", "list-dbs", "unix:"+file+".sock"))
}

func (s *ovnStart) chassis(ctx context.Context) error {
	err := s.procs.Run(ctx, s.config.command("ovs-db", "ovs-vsctl", "--no-wait", "init", "--", "set", "Open_vSwitch", ".",
		"external_ids:system-id="+Chassis, "external_ids:hostname="+Chassis, "external_ids:ovn-remote="+southbound,
		"external_ids:ovn-encap-type=geneve", "external_ids:ovn-encap-ip=127.0.0.1",
		"external_ids:ovn-bridge-datapath-type=netdev",
		"other_config:max-revalidator=100")) // Milliseconds. Tests wait for whole rounds.
	if err != nil {
		return err
	}
	// The switch moves every packet itself, so it goes first on a busy machine, as
	// a kernel would. Where that is not allowed, nice warns and carries on.
	vswitchd := s.config.command("ovs-vswitchd", "ovs-vswitchd")
	vswitchd.Path, vswitchd.Args = "nice", []string{"-n", "-15", vswitchd.Path, "--pidfile", "--disable-system"}
	if err := s.serve(ctx, vswitchd, s.succeeds("ovs-appctl", "version")); err != nil {
		return err
	}
	bridge, registered := s.succeeds("ovs-ofctl", "show", "br-int"), s.succeeds("ovn-sbctl", "get", "Chassis", Chassis, "name")
	return s.serve(ctx, s.config.command("ovn-controller", "ovn-controller", "--pidfile"), func(ctx context.Context) error {
		if err := bridge(ctx); err != nil {
			return err
		}
		return registered(ctx)
	})
}

// avoidNullNAT stops ovn-controller from passing each connection through a NAT that
// changes nothing. Only load balancers need it, and with it the userspace switch of
// Open vSwitch 3.1 aborts when a new connection has the ports of a recent one.
func (s *ovnStart) avoidNullNAT(ctx context.Context) error {
	var datapath strings.Builder
	get := s.config.command("ovs-db", "ovs-vsctl", "get", "Open_vSwitch", ".", "datapaths:netdev")
	get.Stdout = &datapath
	if err := s.procs.Run(ctx, get); err != nil {
		return err
	}
	// The switch notes its features once, and must not overwrite ours.
	id := strings.TrimSpace(datapath.String())
	if err := s.procs.Run(ctx, s.config.command("ovs-db", "ovs-vsctl", "wait-until", "Datapath", id, "capabilities:ct_zero_snat!=unknown")); err != nil {
		return err
	}
	return s.procs.Run(ctx, s.config.command("ovs-db", "ovs-vsctl", "set", "Datapath", id, "capabilities:ct_zero_snat=false"))
}

func (s *ovnStart) serve(ctx context.Context, cmd proc.Command, ready proc.Check) error {
	p, err := s.procs.Serve(ctx, cmd, ready)
	if err == nil {
		s.started = append(s.started, p)
	}
	return err
}

// succeeds checks that a tool does.
func (s *ovnStart) succeeds(tool string, args ...string) proc.Check {
	c := s.config.command(tool, tool, args...)
	return func(ctx context.Context) error {
		cmd := exec.CommandContext(ctx, c.Path, c.Args...)
		cmd.Env = c.Env
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w: %s", tool, err, out)
		}
		return nil
	}
}
