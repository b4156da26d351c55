// Command lab runs Crossplane and an OpenStack cloud on this machine.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"
	"github.com/go-logr/logr"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/provider-neutron/provider-neutron/cluster/lab"
	"github.com/provider-neutron/provider-neutron/cluster/lab/assets"
	"github.com/provider-neutron/provider-neutron/cluster/lab/progress"
	"github.com/provider-neutron/provider-neutron/cluster/lab/xpkg"
	"github.com/provider-neutron/provider-neutron/internal/version"
)

// interrupted is the exit code that shells give a command ended by Ctrl-C.
const interrupted = 130

type cli struct {
	Name string `default:"${name}" env:"LAB_NAME" help:"Which lab. Labs of different names run side by side."`
	Root string `env:"LAB_ROOT" help:"The checkout. The default is the one that holds this program, else the working directory." placeholder:"DIR"`

	Up       upCmd       `cmd:"" help:"Start a lab with the packages installed, and leave it up."`
	Down     downCmd     `cmd:"" help:"Stop the lab."`
	Status   statusCmd   `cmd:"" help:"Show the lab's cloud, network and pods."`
	Exec     execCmd     `cmd:"" help:"Run a command in the lab, with kubectl, crossplane and their credentials."`
	Install  installCmd  `aliases:"reinstall" cmd:"" help:"Build the packages again and upgrade the lab to them."`
	Kill     killCmd     `cmd:"" help:"Send SIGKILL to the provider or the function. The lab starts it again."`
	Port     portCmd     `cmd:"" help:"Create, list and open ports in the lab's cloud. Run it in the lab."`
	Logs     logsCmd     `cmd:"" help:"Print a log, or list the logs."`
	Run      runCmd      `cmd:"" help:"Start a lab, run a command in it, and stop it."`
	Demo     demoCmd     `cmd:"" help:"Start a lab, show a policy's life in it, and stop it."`
	Prepare  prepareCmd  `cmd:"" help:"Install, fetch and build what a lab needs, without starting one."`
	Packages packagesCmd `cmd:"" help:"Build the three packages as .xpkg files."`
	Publish  publishCmd  `cmd:"" help:"Build the three packages and push them to a registry."`
	Assets   assetsCmd   `cmd:"" help:"Fetch Kubernetes and etcd if need be, and print their folder."`
	Step     stepCmd     `cmd:"" hidden:""`
}

func main() {
	ctrllog.SetLogger(logr.Discard())
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)

	var c cli
	parsed := kong.Parse(&c,
		kong.Description("Runs Crossplane and an OpenStack cloud on this machine, without containers."),
		kong.ShortUsageOnError(),
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.BindToProvider(c.lab),
		kong.BindToProvider(labProject),
		kong.Vars{
			"name": lab.DefaultName, "kubernetes": assets.KubernetesVersion, "registry": xpkg.SourceRegistry,
			"version": version.Development, "architectures": strings.Join(xpkg.Architectures, ","),
		})
	err := parsed.Run()
	if err != nil && ctx.Err() != nil {
		os.Exit(interrupted)
	}
	stop()
	if exit, ok := errors.AsType[lab.ExitError](err); ok {
		os.Exit(exit.Code)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "lab:", err)
		os.Exit(1)
	}
}

func (c *cli) lab() (lab.Lab, error) {
	folders := []string{c.Root}
	if program, err := os.Executable(); err == nil && c.Root == "" {
		folders = []string{filepath.Dir(program), "."}
	}
	// Progress goes to standard error, which leaves standard output to results.
	checkout, err := lab.FindCheckout(progress.New(os.Stderr), folders...)
	if err != nil {
		return lab.Lab{}, err
	}
	return checkout.Lab(c.Name)
}
