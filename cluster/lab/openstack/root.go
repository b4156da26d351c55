package openstack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/provider-neutron/provider-neutron/cluster/lab/assets"
)

// A Release is a major version of Neutron, with the Keystone and OVN of its time.
type Release int

// The releases that the lab runs.
const (
	Oldest  Release = 21
	Current Release = 26
)

// suites has the Debian release that packages each.
var suites = map[Release]string{Oldest: "bookworm", Current: "trixie"}

// HasNova reports whether the lab runs Nova with it.
func (r Release) HasNova() bool { return r == Current }

func (r Release) packages() []string {
	packages := []string{
		"python3-keystone", "python3-neutron", "python3-openstackclient", "python3-waitress", "mariadb-server-core",
		"ovn-central", "ovn-host", "openvswitch-switch",
	}
	if r.HasNova() {
		packages = append(packages, "python3-nova", "python3-placement")
	}
	return packages
}

// A Root is a folder with a release's packages unpacked in it, down to their own Python and C
// library. Their programs run through that library's loader, so they need no chroot and no root.
type Root struct {
	Dir     string  `json:"dir"`
	Release Release `json:"release"`
}

// programs has the command line of each program that a Root offers, below the root.
var programs = map[string]string{
	"python": "usr/bin/python3", "openstack": "usr/bin/python3 -m openstackclient.shell", "mariadbd": "usr/sbin/mariadbd",
	"ovn-northd": "", "ovn-controller": "", "ovn-appctl": "", "ovn-nbctl": "", "ovn-sbctl": "", "ovn-trace": "",
	"ovs-appctl": "", "ovs-ofctl": "", "ovs-vsctl": "", "ovsdb-client": "", "ovsdb-tool": "",
	"ovsdb-server": "usr/sbin/ovsdb-server", "ovs-vswitchd": "usr/lib/openvswitch-switch/ovs-vswitchd",
}

// Program returns the path of a program, such as "openstack" or "ovn-nbctl".
func (r Root) Program(name string) string { return r.path("programs", name) }

func (r Root) path(elem ...string) string { return filepath.Join(r.Dir, filepath.Join(elem...)) }

// keyring signs Debian's archive. Ubuntu has it in the package debian-archive-keyring too.
const keyring = "/usr/share/keyrings/debian-archive-keyring.gpg"

// Fetchable returns what this machine lacks for Fetch.
func Fetchable() error {
	_, errAPT := exec.LookPath("apt-get")
	_, errKeyring := os.Stat(keyring)
	if errAPT != nil || errKeyring != nil {
		return errors.New("real OpenStack comes from Debian's archive, which takes apt-get and the package debian-archive-keyring")
	}
	return nil
}

// Fetch returns a release's root, which it downloads into the cache the first time. It installs nothing,
// leaves the machine's own apt as it is, and runs none of the packages' scripts.
func Fetch(ctx context.Context, cache *assets.Cache, release Release) (Root, error) {
	if suites[release] == "" {
		return Root{}, fmt.Errorf("the lab has no release %d: choose %d or %d", release, Oldest, Current)
	}
	dir, err := cache.Entry(ctx, fmt.Sprint("openstack-", release), fmt.Sprintf("Fetching Neutron %d from Debian %s", release, suites[release]), func(dir string) error {
		r, apt := Root{dir, release}, filepath.Join(dir, "apt")
		debs, err := Download(ctx, apt, suites[release], release.packages())
		if err == nil {
			err = Unpack(ctx, dir, debs)
		}
		if err != nil {
			return err
		}
		return errors.Join(r.writePrograms(), os.RemoveAll(apt))
	})
	return Root{dir, release}, err
}

var debianMirror = regexp.MustCompile(`'(\w+://[^']+/debian)/dists/`)

// Download fetches packages of a Debian suite and all that they depend on, with a state of its own in dir.
func Download(ctx context.Context, dir, suite string, packages []string) (debs []string, _ error) {
	if err := Fetchable(); err != nil {
		return nil, err
	}
	mirror := "http://deb.debian.org/debian"
	own, _ := exec.CommandContext(ctx, "apt-get", "--print-uris", "update").Output()
	if found := debianMirror.FindSubmatch(own); found != nil {
		mirror = string(found[1])
	}
	// The machine's settings give the proxy. Its hooks would act on its own cache.
	settings := strings.ReplaceAll(`#clear APT::Update::Pre-Invoke; #clear APT::Update::Post-Invoke; #clear APT::Update::Post-Invoke-Success;
Dir::Etc::sourcelist "DIR/sources.list"; Dir::Etc::sourceparts "DIR/none"; Dir::Etc::preferences "DIR/none"; Dir::Etc::preferencesparts "DIR/none";
Dir::State "DIR"; Dir::State::lists "DIR/lists"; Dir::State::status "DIR/status"; Dir::Cache "DIR"; Dir::Cache::archives "DIR/archives";
APT::Install-Recommends "false"; APT::Default-Release ""; APT::Sandbox::User "root"; Acquire::Languages "none"; Acquire::Retries "3";
`, "DIR", dir)
	var errs []error
	for _, folder := range []string{"lists/partial", "archives/partial", "none"} {
		errs = append(errs, os.MkdirAll(filepath.Join(dir, folder), 0o755))
	}
	for name, text := range map[string]string{"apt.conf": settings, "status": "", "sources.list": fmt.Sprintf("deb [signed-by=%s] %s %s main\n", keyring, mirror, suite)} {
		errs = append(errs, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	for _, args := range [][]string{{"update", "--error-on=any"}, append([]string{"install", "--download-only", "--yes"}, packages...)} {
		if err := run(ctx, "apt-get", slices.Concat([]string{"-qq", "--config-file", filepath.Join(dir, "apt.conf")}, args)...); err != nil {
			return nil, err
		}
	}
	return filepath.Glob(filepath.Join(dir, "archives", "*.deb"))
}

// Unpack extracts packages into a folder.
func Unpack(ctx context.Context, dir string, debs []string) error {
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(runtime.NumCPU())
	for _, deb := range debs {
		g.Go(func() error { return run(ctx, "dpkg-deb", "--extract", deb, dir) })
	}
	return g.Wait()
}

func run(ctx context.Context, program string, args ...string) error {
	if out, err := exec.CommandContext(ctx, program, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("cannot run %s: %w\n%s", program, err, out[max(0, len(out)-2000):])
	}
	return nil
}

// writePrograms writes a script for each program, which finds the root from wherever it is linked.
func (r Root) writePrograms() error {
	loaders, _ := filepath.Glob(r.path("usr/lib/*/ld-linux*.so.*"))
	unmerged, _ := filepath.Glob(r.path("lib/*/ld-linux*.so.*"))
	if loaders = append(loaders, unmerged...); len(loaders) == 0 {
		return errors.New("the packages have no dynamic loader")
	}
	script := strings.NewReplacer("LOADER", strings.TrimPrefix(loaders[0], r.Dir), "ARCH", filepath.Base(filepath.Dir(loaders[0]))).Replace(`#!/bin/sh
root=$(readlink -f "$0") && root=${root%%/programs/*}
export PYTHONHOME="$root/usr" PYTHONNOUSERSITE=1 OPENSSL_CONF=/dev/null OPENSSL_MODULES="$root/usr/lib/ARCH/ossl-modules"
exec "$root"LOADER --inhibit-cache --library-path "$root/usr/lib/ARCH:$root/lib/ARCH:$root/usr/lib" "$root"/%s "$@"
`)
	errs := []error{os.Mkdir(r.Program(""), 0o755)}
	for name, line := range programs {
		errs = append(errs, os.WriteFile(r.Program(name), fmt.Appendf(nil, script, cmp.Or(line, "usr/bin/"+name)), 0o755))
	}
	return errors.Join(errs...)
}
