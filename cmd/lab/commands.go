package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/provider-neutron/provider-neutron/cluster/lab"
	"github.com/provider-neutron/provider-neutron/cluster/lab/openstack"
)

// startFlags has the fields of lab.Options.
type startFlags struct {
	Cloud            lab.Cloud         `default:"auto" enum:"auto,neutron,ovn,sim" help:"One of ${enum}. auto is real Neutron where it can run, else the simulator. ovn adds real packets, and needs root."`
	Release          openstack.Release `default:"26" enum:"21,26" env:"LAB_RELEASE" help:"The release of Neutron: 26 from Debian 13, or 21 from Debian 12."`
	HostNetwork      bool              `env:"LAB_HOST_NETWORK" help:"Run on the host's network even if a namespace is possible."`
	KubernetesAssets string            `env:"KUBEBUILDER_ASSETS" help:"A folder with etcd, kube-apiserver, kube-controller-manager and kubectl." placeholder:"DIR"`
	PollInterval     time.Duration     `help:"How often the provider checks an idle resource. The default is the provider's own." placeholder:"DURATION"`
	NoPackages       bool              `help:"Leave Crossplane empty."`
}

func (f startFlags) Validate() error {
	if f.PollInterval < 0 {
		return errors.New("--poll-interval must not be negative")
	}
	return nil
}

type commandLine struct {
	Command []string `arg:"" help:"A program and its arguments." passthrough:"partial"`
}

// argv drops the "--" that may end the lab's own flags.
func (c commandLine) argv() []string {
	if len(c.Command) > 1 && c.Command[0] == "--" {
		return c.Command[1:]
	}
	return c.Command
}

type upCmd struct{ startFlags }

func (c upCmd) Run(ctx context.Context, l lab.Lab) error { return l.Up(ctx, lab.Options(c.startFlags)) }

type prepareCmd struct{ startFlags }

func (c prepareCmd) Run(ctx context.Context, l lab.Lab) error {
	return l.Prepare(ctx, lab.Options(c.startFlags))
}

type downCmd struct{}

func (downCmd) Run(ctx context.Context, l lab.Lab) error { return l.Down(ctx) }

type statusCmd struct{}

func (statusCmd) Run(l lab.Lab) error {
	s, err := l.State()
	if err != nil {
		return err
	}
	pods, err := l.Pods()
	if err != nil {
		return err
	}
	fmt.Printf("lab %s: process %d, cloud %s, release %d, network %s, registry %s\n", l.Name, s.PID, s.Cloud, s.Release, s.Network, s.Registry)
	for _, p := range pods {
		fmt.Printf("%s: process %d", p.Role, p.PID)
		for _, port := range slices.Sorted(maps.Keys(p.Addresses)) {
			fmt.Printf(", %s %s", port, p.Addresses[port])
		}
		fmt.Println()
	}
	return nil
}

type execCmd struct{ commandLine }

func (c execCmd) Run(l lab.Lab) error { return l.Exec(c.argv()) }

type installCmd struct {
	Source string `help:"Build them from the source in this folder, such as an older commit's." placeholder:"DIR" type:"existingdir"`
}

func (c installCmd) Run(ctx context.Context, l lab.Lab) error { return l.Install(ctx, c.Source) }

type killCmd struct {
	Role string `arg:"" enum:"provider,function" help:"One of ${enum}."`
}

func (c killCmd) Run(l lab.Lab) error { return l.Kill(c.Role) }

type logsCmd struct {
	Log    string `arg:"" help:"Such as provider, function or crossplane." optional:""`
	Follow bool   `help:"Keep printing what is added." short:"f"`
}

func (c logsCmd) Run(ctx context.Context, l lab.Lab) error {
	if c.Log != "" {
		return l.PrintLog(ctx, os.Stdout, c.Log, c.Follow)
	}
	names, err := l.Logs()
	if err == nil {
		fmt.Println(strings.Join(names, "\n"))
	}
	return err
}

type runCmd struct {
	startFlags
	commandLine
}

func (c runCmd) Run(ctx context.Context, l lab.Lab) error {
	return l.Run(ctx, lab.Options(c.startFlags), c.argv())
}

type demoCmd struct{ startFlags }

func (c demoCmd) Run(ctx context.Context, l lab.Lab) error {
	if c.NoPackages {
		return errors.New("the demo needs the packages: leave out --no-packages")
	}
	return l.Demo(ctx, lab.Options(c.startFlags))
}

type assetsCmd struct {
	Version string `arg:"" default:"${kubernetes}" help:"The Kubernetes release (default: ${default})."`
}

func (c assetsCmd) Run(ctx context.Context, l lab.Lab) error {
	dir, err := l.Cache().Kubernetes(ctx, c.Version)
	if err == nil {
		fmt.Println(dir)
	}
	return err
}

type stepCmd struct {
	Step lab.Step `arg:""`
}

func (c stepCmd) Run(ctx context.Context, l lab.Lab) error { return l.Do(ctx, c.Step) }
