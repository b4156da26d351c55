package xpkg

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"golang.org/x/sync/errgroup"

	"github.com/provider-neutron/provider-neutron/cluster/lab/lockfile"
	"github.com/provider-neutron/provider-neutron/cluster/lab/proc"
)

const versionVariable = "github.com/provider-neutron/provider-neutron/internal/version.Version"

// A Builder builds the packages of a checkout.
type Builder struct {
	// Root is the checkout.
	Root string
	// WorkDir keeps the programs between builds, which spares linking them again.
	// Processes may share it.
	WorkDir string
	// CLI is the path of the Crossplane CLI.
	CLI      string
	Platform v1.Platform
}

// Compile builds only the programs, to find a broken source tree early.
func (b Builder) Compile(ctx context.Context, version string) error {
	return b.exclusively(ctx, func(procs *proc.Group) error { return b.compile(ctx, procs, version) })
}

// Build writes the packages' .xpkg files to outDir. The same source, Release and
// version of Go give the same bytes.
func (b Builder) Build(ctx context.Context, r Release, outDir string, packages ...Package) error {
	if err := r.Validate(); err != nil {
		return err
	}
	if err := os.MkdirAll(outDir, 0o755); err != nil {
		return err
	}
	return b.exclusively(ctx, func(procs *proc.Group) error {
		if slices.ContainsFunc(packages, func(p Package) bool { return p != Configuration }) {
			if err := b.compile(ctx, procs, r.Version); err != nil {
				return err
			}
		}
		g, ctx := errgroup.WithContext(ctx)
		for _, p := range packages {
			g.Go(func() error {
				if err := b.pack(ctx, procs, p, r, outDir); err != nil {
					return fmt.Errorf("cannot build the %s package: %w", p.Kind, err)
				}
				return nil
			})
		}
		return g.Wait()
	})
}

// exclusively runs do with the work folder to itself and no logs of earlier builds.
func (b Builder) exclusively(ctx context.Context, do func(*proc.Group) error) error {
	lock, err := lockfile.Acquire(ctx, filepath.Join(b.WorkDir, "lock"))
	if err != nil {
		return err
	}
	defer lock.Close()
	logs := filepath.Join(b.WorkDir, "logs")
	if err := os.RemoveAll(logs); err != nil {
		return err
	}
	return do(proc.NewGroup(logs))
}

func (b Builder) compile(ctx context.Context, procs *proc.Group, version string) error {
	args := []string{"build", "-trimpath", "-buildvcs=false", "-ldflags", "-s -w -X " + versionVariable + "=" + version, "-o", b.WorkDir + "/"}
	for _, p := range WithRuntime {
		args = append(args, "./cmd/"+p.Kind)
	}
	return procs.Run(ctx, proc.Command{
		Name: "go", Path: "go", Args: args, Dir: b.Root,
		// These replace the settings of the machine, which would reach the programs.
		Env: []string{
			"CGO_ENABLED=0", "GOOS=" + b.Platform.OS, "GOARCH=" + b.Platform.Architecture,
			"GOAMD64=v1", "GOARM64=v8.0", "GOFLAGS=-mod=readonly", "GOWORK=off",
		},
	})
}

func (b Builder) pack(ctx context.Context, procs *proc.Group, p Package, r Release, outDir string) error {
	scratch, err := os.MkdirTemp(b.WorkDir, p.Kind+"-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)

	examples := filepath.Join(scratch, "examples")
	if err := copyExamples(os.DirFS(filepath.Join(b.Root, "examples")), p.Examples, examples, r); err != nil {
		return err
	}
	args := []string{"xpkg", "build", "--examples-root", examples, "--package-file", p.File(outDir)}

	source := filepath.Join(b.Root, "package", p.Kind)
	if p == Configuration {
		rewritten := filepath.Join(scratch, "package")
		err = rewriteConfiguration(os.DirFS(source), rewritten, r)
		args = append(args, "--package-root", rewritten)
	} else {
		image := filepath.Join(scratch, "image.tar")
		err = writeImage(image, filepath.Join(b.WorkDir, p.Kind), b.Platform, labels(p, r))
		args = append(args, "--package-root", source, "--embed-runtime-image-tarball", image)
	}
	if err != nil {
		return err
	}
	return procs.Run(ctx, proc.Command{Name: "xpkg-build-" + p.Kind, Path: b.CLI, Args: args})
}
