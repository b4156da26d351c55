//go:build e2e

package xpkg

import (
	"bytes"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/provider-neutron/provider-neutron/cluster/lab/proc"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newBuilder returns one for a new checkout, with the real manifests and empty programs.
func newBuilder(t *testing.T, arch string) Builder {
	t.Helper()
	cli, err := exec.LookPath("crossplane")
	if err != nil {
		t.Fatalf("%v\nThese tests need the Crossplane CLI: run `make e2e`.", err)
	}
	root, program := t.TempDir(), &fstest.MapFile{Data: []byte("package main\n\nfunc main() {}\n")}
	must(t, os.CopyFS(root, fstest.MapFS{
		"go.mod": {Data: []byte("module example.org/empty\n\ngo 1.26\n")}, "cmd/provider/main.go": program, "cmd/function/main.go": program,
	}))
	for _, dir := range []string{"package", "examples"} {
		must(t, os.CopyFS(filepath.Join(root, dir), os.DirFS("../../../"+dir)))
	}
	return Builder{Root: root, WorkDir: t.TempDir(), CLI: cli, Platform: v1.Platform{OS: "linux", Architecture: arch}}
}

func TestBuildsAreEqual(t *testing.T) {
	first, second := t.TempDir(), t.TempDir()
	must(t, newBuilder(t, runtime.GOARCH).Build(t.Context(), mirror, first, All...))
	for name, value := range map[string]string{"GOFLAGS": "-tags=other", "GOAMD64": "v3", "GOARM64": "v9.0", "CGO_ENABLED": "1", "TZ": "Asia/Tokyo"} {
		t.Setenv(name, value)
	}
	must(t, newBuilder(t, runtime.GOARCH).Build(t.Context(), mirror, second, All...))
	for _, p := range All {
		a, err := os.ReadFile(p.File(first))
		must(t, err)
		b, err := os.ReadFile(p.File(second))
		must(t, err)
		if !bytes.Equal(a, b) {
			t.Errorf("the %s differs between two checkouts and environments", p.Kind)
		}
	}
}

func TestPublish(t *testing.T) {
	var mu sync.Mutex
	var tagged []string
	images := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if repository, ok := strings.CutSuffix(r.URL.Path, "/manifests/v1.2.3"); ok && r.Method == http.MethodPut {
			mu.Lock()
			tagged = append(tagged, strings.TrimPrefix(repository, "/v2/"))
			mu.Unlock()
		}
		images.ServeHTTP(w, r)
	}))
	defer server.Close()
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	r := Release{Registry: server.Listener.Addr().String() + "/a/b", Version: "v1.2.3"}
	out, procs := Output{Dir: t.TempDir(), Architectures: Architectures}, proc.NewGroup(t.TempDir())

	// Text stands in for the programs, since compiling for another architecture is slow.
	pack := func(p Package, arch, program, dir string) {
		t.Helper()
		b := newBuilder(t, arch)
		must(t, os.MkdirAll(dir, 0o755))
		must(t, os.WriteFile(filepath.Join(b.WorkDir, p.Kind), []byte(program), 0o600))
		must(t, b.pack(t.Context(), procs, p, r, dir))
	}
	for _, arch := range Architectures {
		pack(Provider, arch, "old", out.ArchDir(arch))
		pack(Function, arch, "old", out.ArchDir(arch))
	}
	pack(Configuration, runtime.GOARCH, "", out.Dir)
	publisher := Publisher{CLI: "crossplane", Procs: procs}
	must(t, publisher.Publish(t.Context(), r, out))

	for _, p := range WithRuntime {
		d, err := fetch(t.Context(), r.Ref(p))
		must(t, err)
		index, err := v1.ParseIndexManifest(bytes.NewReader(d.Manifest))
		must(t, err)
		var platforms []string
		for _, m := range index.Manifests {
			platforms = append(platforms, m.Platform.String())
		}
		if diff := cmp.Diff([]string{"linux/amd64", "linux/arm64"}, platforms); diff != "" {
			t.Errorf("the %s's platforms: -want +got:\n%s", p.Kind, diff)
		}
	}
	mu.Lock()
	if diff := cmp.Diff([]string{"a/b/provider-neutron", "a/b/function-network-policy", "a/b/configuration-network-policy"}, tagged); diff != "" {
		t.Errorf("the order of pushes: -want +got:\n%s", diff)
	}
	mu.Unlock()

	t.Log("A push can be repeated, but not with other content.")
	must(t, publisher.Publish(t.Context(), r, out))
	pack(Function, "arm64", "new", out.ArchDir("arm64"))
	if err := publisher.Publish(t.Context(), r, out); err == nil || !strings.Contains(err.Error(), r.Ref(Function)+" exists with other content") {
		t.Errorf("want a refusal that names the function, got %v", err)
	}
}
