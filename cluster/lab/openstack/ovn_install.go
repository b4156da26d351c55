package openstack

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

var (
	// ovnPackages would start services if they were installed.
	ovnPackages = []string{"ovn-central", "ovn-common", "ovn-host", "openvswitch-common", "openvswitch-switch"}
	// ovnLibraries are what their programs link to, beyond Debian's base system.
	ovnLibraries = []string{"libbpf1", "libcap-ng0", "libnuma1", "libssl3", "libunbound8", "libxdp1"}
)

// MissingOVNLibraries returns the packages that OVN's programs need and lack.
func MissingOVNLibraries(ctx context.Context) []string {
	return slices.DeleteFunc(slices.Clone(ovnLibraries), func(name string) bool { return len(versions(ctx, []string{name})) > 0 })
}

// InstallOVNLibraries installs those that are missing with apt-get, after saying so.
func InstallOVNLibraries(ctx context.Context, progress io.Writer) error {
	return install(ctx, progress, MissingOVNLibraries(ctx))
}

// UnpackOVN downloads Debian's OVN and Open vSwitch into a new folder, after
// saying so. It runs none of the packages' scripts.
func UnpackOVN(ctx context.Context, progress io.Writer, dir string) error {
	fmt.Fprintf(progress, "Downloading with apt-get, to unpack in %s without installing: %s\n", dir, strings.Join(ovnPackages, " "))
	downloads := filepath.Join(dir, "downloads")
	if err := os.MkdirAll(downloads, 0o755); err != nil {
		return err
	}
	if err := aptGet(ctx, "", "update"); err != nil {
		return err
	}
	if err := aptGet(ctx, downloads, append([]string{"download"}, ovnPackages...)...); err != nil {
		return err
	}
	files, err := os.ReadDir(downloads)
	if err != nil {
		return err
	}
	for _, f := range files {
		if out, err := exec.CommandContext(ctx, "dpkg-deb", "--extract", filepath.Join(downloads, f.Name()), dir).CombinedOutput(); err != nil {
			return fmt.Errorf("cannot unpack %s: %w\n%s", f.Name(), err, out)
		}
	}
	return os.RemoveAll(downloads)
}
