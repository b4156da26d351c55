package lab

import (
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

	"github.com/provider-neutron/provider-neutron/internal/lab/controlplane"
	"github.com/provider-neutron/provider-neutron/internal/lab/proc"
	"github.com/provider-neutron/provider-neutron/internal/lab/xpkg"
)

// BuildPackages writes the three packages, for Linux on arch, to outDir.
func (c Checkout) BuildPackages(ctx context.Context, r xpkg.Release, arch, outDir string) error {
	return c.buildPackages(ctx, r, v1.Platform{OS: "linux", Architecture: arch}, outDir)
}

func (c Checkout) buildPackages(ctx context.Context, r xpkg.Release, platform v1.Platform, outDir string) error {
	if err := r.Validate(); err != nil {
		return err
	}
	cli, err := c.Cache().CLI(ctx, c.toolsDir())
	if err != nil {
		return err
	}
	return c.Out.Step("Building the packages as "+r.Version, func() error { return c.builder(cli, platform).Build(ctx, r, outDir) })
}

func (c Checkout) builder(cli string, p v1.Platform) xpkg.Builder {
	return xpkg.Builder{Root: c.Root, WorkDir: filepath.Join(c.cacheDir(), "build-"+p.OS+"-"+p.Architecture), CLI: cli, Platform: p}
}

// hostPlatform is what a lab's packages are built for, since it runs them as processes.
func hostPlatform() v1.Platform { return v1.Platform{OS: runtime.GOOS, Architecture: runtime.GOARCH} }

// Install builds the packages from the checkout and installs them in the lab, as
// an upgrade if it has them already.
func (l Lab) Install(ctx context.Context) error {
	s, err := l.State()
	if err != nil {
		return err
	}
	n, err := l.installs()
	if err != nil {
		return err
	}
	if err := l.buildPackages(ctx, s.release(n+1), hostPlatform(), l.path(packagesDir)); err != nil {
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
