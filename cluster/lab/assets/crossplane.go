package assets

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/provider-neutron/provider-neutron/cluster/lab/proc"
)

const (
	coreModule = "github.com/crossplane/crossplane/v2"
	cliModule  = "github.com/crossplane/cli/v2"

	// Core checks a package's version constraint against this variable.
	versionFlag = "-X github.com/crossplane/crossplane-runtime/v2/pkg/version.version="
	// The RBAC manager has no flag for its metrics address. The default, :8080,
	// would keep a second lab from running on the host's network.
	metricsFlag = "-X sigs.k8s.io/controller-runtime/pkg/metrics/server.DefaultBindAddress=127.0.0.1:0"
)

// Core is a build of Crossplane itself.
type Core struct {
	Program string
	// Manifests is the "cluster" folder of its source: CRDs, webhooks and chart.
	Manifests string
}

// Core builds the version of Crossplane that the tools module requires.
func (c *Cache) Core(ctx context.Context, toolsDir string) (Core, error) {
	t, err := readTool(toolsDir, coreModule)
	if err != nil {
		return Core{}, err
	}
	dir, err := c.Entry(ctx, "crossplane-"+t.key, "Building Crossplane "+t.version+", which takes minutes the first time", func(dir string) error {
		if err := c.procs.Run(ctx, t.build(dir)); err != nil {
			return err
		}
		var source strings.Builder
		list := t.goCommand("list", "-m", "-f", "{{.Dir}}", t.module)
		list.Stdout = &source
		if err := c.procs.Run(ctx, list); err != nil {
			return err
		}
		return os.CopyFS(filepath.Join(dir, "cluster"), os.DirFS(filepath.Join(strings.TrimSpace(source.String()), "cluster")))
	})
	if err != nil {
		return Core{}, fmt.Errorf("cannot build Crossplane: %w", err)
	}
	return Core{Program: filepath.Join(dir, "crossplane"), Manifests: filepath.Join(dir, "cluster")}, nil
}

// CoreAt builds another version of Crossplane, with the dependencies of its own go.mod.
func (c *Cache) CoreAt(ctx context.Context, version string) (Core, error) {
	dir, err := c.Entry(ctx, "crossplane-"+version, "Building Crossplane "+version+", which takes minutes the first time", func(dir string) error {
		var answer bytes.Buffer
		var source struct{ Dir string }
		t := tool{dir: os.TempDir(), module: coreModule, version: version, toolchain: runtime.Version()}
		download := t.goCommand("mod", "download", "-json", coreModule+"@"+version)
		download.Stdout = &answer
		if err := c.procs.Run(ctx, download); err != nil {
			return fmt.Errorf("%w%s", err, &answer)
		}
		if err := json.Unmarshal(answer.Bytes(), &source); err != nil {
			return err
		}
		t.dir = source.Dir
		return errors.Join(c.procs.Run(ctx, t.build(dir, "-X "+coreModule+"/internal/version.version="+version)),
			os.CopyFS(filepath.Join(dir, "cluster"), os.DirFS(filepath.Join(source.Dir, "cluster"))))
	})
	return Core{Program: filepath.Join(dir, "crossplane"), Manifests: filepath.Join(dir, "cluster")}, err
}

// CLI builds the Crossplane CLI that the tools module requires, and returns its path.
func (c *Cache) CLI(ctx context.Context, toolsDir string) (string, error) {
	t, err := readTool(toolsDir, cliModule)
	if err != nil {
		return "", err
	}
	dir, err := c.Entry(ctx, "crossplane-cli-"+t.key, "Building the Crossplane CLI "+t.version+", which takes minutes the first time", func(dir string) error {
		return c.procs.Run(ctx, t.build(dir))
	})
	if err != nil {
		return "", fmt.Errorf("cannot build the Crossplane CLI: %w", err)
	}
	return filepath.Join(dir, "crossplane"), nil
}

// A tool is a module, with a cmd/crossplane, that the tools module requires.
type tool struct {
	dir       string
	module    string
	version   string
	toolchain string
	// key changes whenever the program would.
	key string
}

func readTool(dir, module string) (tool, error) {
	path := filepath.Join(dir, "go.mod")
	content, err := os.ReadFile(path)
	if err != nil {
		return tool{}, fmt.Errorf("cannot read the tools module: %w", err)
	}
	f, err := modfile.Parse(path, content, nil)
	if err != nil {
		return tool{}, fmt.Errorf("cannot read the tools module: %w", err)
	}
	i := slices.IndexFunc(f.Require, func(r *modfile.Require) bool { return r.Mod.Path == module })
	if i < 0 || f.Toolchain == nil {
		return tool{}, fmt.Errorf("%s must require %s and name a toolchain", path, module)
	}
	t := tool{dir: dir, module: module, version: f.Require[i].Mod.Version, toolchain: f.Toolchain.Name}
	sum := sha256.Sum256(append(content, t.ldflags()...))
	t.key = fmt.Sprintf("%s-%x", t.version, sum[:4])
	return t, nil
}

func (t tool) ldflags() string {
	return "-s -w " + versionFlag + t.version + " " + metricsFlag
}

func (t tool) build(outDir string, ldflags ...string) proc.Command {
	// The linker drops the debug data, which takes a tenth of the compiler's time.
	return t.goCommand("build", "-trimpath", "-buildvcs=false", "-gcflags=all=-dwarf=false", "-ldflags", strings.Join(append([]string{t.ldflags()}, ldflags...), " "),
		"-o", filepath.Join(outDir, "crossplane"), t.module+"/cmd/crossplane")
}

func (t tool) goCommand(args ...string) proc.Command {
	// GOTOOLCHAIN=local, which some distributions set, would ignore go.mod's choice.
	return proc.Command{Name: "go", Path: "go", Args: args, Dir: t.dir, Env: []string{"GOTOOLCHAIN=" + t.toolchain, "CGO_ENABLED=0"}}
}
