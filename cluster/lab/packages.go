package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/provider-neutron/provider-neutron/cluster/lab/controlplane"
	"github.com/provider-neutron/provider-neutron/cluster/lab/proc"
	"github.com/provider-neutron/provider-neutron/cluster/lab/xpkg"
)

// BuildPackages builds the three packages for Linux.
func (c Checkout) BuildPackages(ctx context.Context, r xpkg.Release, o xpkg.Output) error {
	if err := errors.Join(r.Validate(), o.Validate()); err != nil {
		return err
	}
	if err := o.Clear(); err != nil {
		return err
	}
	for _, arch := range o.Architectures {
		platform := v1.Platform{OS: "linux", Architecture: arch}
		if err := c.build(ctx, "the provider and the function for "+arch, "", r, platform, o.ArchDir(arch), xpkg.WithRuntime...); err != nil {
			return err
		}
	}
	if err := c.build(ctx, "the configuration", "", r, hostPlatform(), o.Dir, xpkg.Configuration); err != nil {
		return err
	}
	return o.CopyNative()
}

// PublishPackages builds the packages and pushes them.
func (c Checkout) PublishPackages(ctx context.Context, r xpkg.Release, o xpkg.Output) error {
	if err := r.ValidatePublic(); err != nil {
		return err
	}
	if err := c.BuildPackages(ctx, r, o); err != nil {
		return err
	}
	cli, err := c.Cache().CLI(ctx, c.ToolsDir())
	if err != nil {
		return err
	}
	// An error quotes the end of the log, which should hold nothing from earlier.
	logs, err := os.MkdirTemp("", "publish-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(logs)
	return c.Out.Step("Pushing the packages to "+r.Registry, func() error {
		return xpkg.Publisher{CLI: cli, Procs: proc.NewGroup(logs)}.Publish(ctx, r, o)
	})
}

func (c Checkout) build(ctx context.Context, what, source string, r xpkg.Release, platform v1.Platform, outDir string, packages ...xpkg.Package) error {
	cli, err := c.Cache().CLI(ctx, c.ToolsDir())
	if err != nil {
		return err
	}
	b := c.builder(cli, platform)
	b.Root = cmp.Or(source, b.Root)
	return c.Out.Step("Building "+what+" as "+r.Version, func() error { return b.Build(ctx, r, outDir, packages...) })
}

func (c Checkout) builder(cli string, p v1.Platform) xpkg.Builder {
	return xpkg.Builder{Root: c.Root, WorkDir: filepath.Join(c.cacheDir(), "build-"+p.OS+"-"+p.Architecture), CLI: cli, Platform: p}
}

// hostPlatform is what a lab's packages are built for, since it runs them as processes.
func hostPlatform() v1.Platform { return v1.Platform{OS: runtime.GOOS, Architecture: runtime.GOARCH} }

// Install builds the packages and installs them in the lab, as an upgrade if it has
// them already. source is a folder to build them from, or "" for the checkout.
func (l Lab) Install(ctx context.Context, source string) error {
	s, err := l.State()
	if err != nil {
		return err
	}
	n, err := l.installs()
	if err != nil {
		return err
	}
	if err := l.build(ctx, "the packages", source, s.release(n+1), hostPlatform(), l.path(packagesDir), xpkg.All...); err != nil {
		return err
	}
	if err := os.WriteFile(l.path(installsFile), []byte(strconv.Itoa(n+1)), 0o600); err != nil {
		return err
	}
	return l.doInside(ctx, StepInstall)
}

func (l Lab) installBuilt(ctx context.Context) error {
	s, err := l.State()
	if err != nil {
		return err
	}
	n, err := l.installs()
	if err != nil {
		return err
	}
	cfg, err := clientcmd.BuildConfigFromFlags("", l.path(kubeconfigFile))
	if err != nil {
		return err
	}
	kube, err := controlplane.NewClient(cfg)
	if err != nil {
		return err
	}
	installer := xpkg.Installer{Kube: kube, Procs: proc.NewGroup(l.path(logsDir)), Out: l.Out}
	if err := installer.Install(ctx, s.release(n), l.path(packagesDir)); err != nil {
		return fmt.Errorf("cannot install the packages: %w", err)
	}
	// A kubectl that ran earlier has cached a list of kinds without the packages'.
	return errors.Join(createProviderConfig(ctx, kube), os.RemoveAll(l.path(kubeCacheDir)))
}

// installs returns how many times packages were built for the lab.
func (l Lab) installs() (int, error) {
	content, err := os.ReadFile(l.path(installsFile))
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(string(content))
}

// release is that of a lab's nth install. Crossplane pulls a tag only once.
func (s State) release(n int) xpkg.Release {
	return xpkg.Release{Registry: s.Registry + "/provider-neutron", Version: installVersion(n)}
}

func installVersion(n int) string { return "v0.0." + strconv.Itoa(n) }
