package xpkg

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Architectures are those that a release is built for.
var Architectures = []string{"amd64", "arm64"}

// An Output is a folder of built packages. It holds the configuration, and a provider
// and a function for one architecture.
type Output struct {
	Dir string
	// Architectures each have a folder of their own as well, such as linux_amd64.
	Architectures []string
}

// Validate checks that the Architectures are known, and that none is there twice.
func (o Output) Validate() error {
	for i, arch := range o.Architectures {
		if !slices.Contains(Architectures, arch) || slices.Index(o.Architectures, arch) != i {
			return fmt.Errorf("architecture %q must be one of %s, given once", arch, strings.Join(Architectures, " and "))
		}
	}
	if len(o.Architectures) == 0 {
		return fmt.Errorf("no architecture is given: choose from %s", strings.Join(Architectures, " and "))
	}
	return nil
}

// ArchDir returns the folder of one architecture.
func (o Output) ArchDir(arch string) string { return filepath.Join(o.Dir, "linux_"+arch) }

// Files returns the files that together make a package.
func (o Output) Files(p Package) []string {
	if p == Configuration || len(o.Architectures) == 0 {
		return []string{p.File(o.Dir)}
	}
	var files []string
	for _, arch := range slices.Sorted(slices.Values(o.Architectures)) {
		files = append(files, p.File(o.ArchDir(arch)))
	}
	return files
}

// Clear removes the packages of earlier builds, which may be for another release.
func (o Output) Clear() error {
	var errs []error
	for _, p := range All {
		for _, file := range append(Output{o.Dir, Architectures}.Files(p), p.File(o.Dir)) {
			errs = append(errs, os.RemoveAll(file))
		}
	}
	return errors.Join(errs...)
}

// CopyNative copies one architecture's packages to Dir: this machine's, else the first.
func (o Output) CopyNative() error {
	arch := o.Architectures[max(0, slices.Index(o.Architectures, runtime.GOARCH))]
	for _, p := range WithRuntime {
		content, err := os.ReadFile(p.File(o.ArchDir(arch)))
		if err != nil {
			return err
		}
		if err := os.WriteFile(p.File(o.Dir), content, 0o644); err != nil {
			return err
		}
	}
	return nil
}
