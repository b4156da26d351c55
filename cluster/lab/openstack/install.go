package openstack

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

var packages = []string{"python3-keystone", "python3-neutron", "python3-waitress", "mariadb-server-core", "mariadb-client-core"}

// versions returns a line for each of the packages that is installed.
func versions(ctx context.Context, packages []string) []string {
	// dpkg-query fails if it does not know a package, and still lists the others.
	out, _ := exec.CommandContext(ctx, "dpkg-query", append([]string{"--show", "--showformat=${db:Status-Status} ${Package} ${Version}\n"}, packages...)...).Output()
	return slices.DeleteFunc(strings.Split(string(out), "\n"), func(line string) bool { return !strings.HasPrefix(line, "installed ") })
}

// Installed reports whether the packages that Start needs are present.
func Installed() bool { return len(versions(context.Background(), packages)) == len(packages) }

// Installable reports whether Install can work: it needs root on Debian 12.
func Installable() bool {
	release, err := os.ReadFile("/etc/os-release")
	return err == nil && os.Geteuid() == 0 && isDebian12(string(release))
}

func isDebian12(osRelease string) bool {
	lines := strings.Split(strings.ReplaceAll(osRelease, `"`, ""), "\n")
	return slices.Contains(lines, "ID=debian") && slices.Contains(lines, "VERSION_ID=12")
}

// Install installs the packages with apt-get, after saying so. They hold
// libraries and programs only, and start no service.
func Install(ctx context.Context, progress io.Writer) error {
	if !Installable() {
		return errors.New("cannot install Keystone and Neutron: that needs root on Debian 12")
	}
	return install(ctx, progress, packages)
}

func install(ctx context.Context, progress io.Writer, packages []string) error {
	fmt.Fprintf(progress, "Installing with apt-get, along with what they depend on: %s\n", strings.Join(packages, " "))
	if err := aptGet(ctx, "", "update"); err != nil {
		return err
	}
	return aptGet(ctx, "", append([]string{"install", "--yes", "--no-install-recommends", "--no-remove", "--no-upgrade"}, packages...)...)
}

// aptGet runs in dir, or where we are if that is empty.
func aptGet(ctx context.Context, dir string, args ...string) error {
	cmd := exec.CommandContext(ctx, "apt-get", append([]string{"-qq", "-o", "DPkg::Lock::Timeout=600"}, args...)...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "DEBIAN_FRONTEND=noninteractive")
	// SIGKILL could leave dpkg's database in need of repair.
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGINT) }
	cmd.WaitDelay = time.Minute
	out, err := cmd.CombinedOutput()
	if err != nil {
		lines := strings.Split(strings.TrimSpace(string(out)), "\n")
		return fmt.Errorf("cannot run apt-get %s: %w\n%s", args[0], err, strings.Join(lines[max(0, len(lines)-20):], "\n"))
	}
	return nil
}
