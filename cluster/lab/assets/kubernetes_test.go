package assets

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/provider-neutron/provider-neutron/cluster/lab/progress"
)

const (
	programsPath = "/kubernetes/v" + KubernetesVersion + "/bin/linux/" + runtime.GOARCH + "/"
	etcdName     = "etcd-" + etcdVersion + "-linux-" + runtime.GOARCH
	etcdPath     = "/etcd/" + etcdVersion + "/"

	// workingMicromamba fills the folder after --prefix.
	workingMicromamba = `while [ "$1" != --prefix ]; do shift; done; /bin/mkdir -p "$2/bin"
for p in etcd kube-apiserver kube-controller-manager kubectl; do printf 'conda %s' $p >"$2/bin/$p"; done`
)

// releases maps a URL's path to its content, laid out as upstream does.
type releases map[string]string

func newReleases(t *testing.T) releases {
	t.Helper()
	r := releases{}
	for _, p := range kubernetesPrograms {
		r[programsPath+p] = "upstream " + p
		r[programsPath+p+".sha256"] = fmt.Sprintf("%x", sha256.Sum256([]byte("upstream "+p)))
	}
	r.publishEtcd(t, "etcdctl", "etcd")
	return r
}

func (r releases) publishEtcd(t *testing.T, members ...string) {
	t.Helper()
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	files := tar.NewWriter(zipped)
	for _, m := range members {
		content := "upstream " + m
		if err := files.WriteHeader(&tar.Header{Name: etcdName + "/" + m, Size: int64(len(content))}); err != nil {
			t.Fatal(err)
		}
		fmt.Fprint(files, content)
	}
	files.Close()
	zipped.Close()
	r[etcdPath+etcdName+".tar.gz"] = archive.String()
	r[etcdPath+"SHA256SUMS"] = fmt.Sprintf("%064d  etcd-other.zip\n%x  %s.tar.gz\n", 0, sha256.Sum256(archive.Bytes()), etcdName)
}

// newCache returns a Cache whose upstream is r, and whose micromamba is the
// script, if there is one.
func newCache(t *testing.T, r releases, micromamba string) *Cache {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		content, ok := r[req.URL.Path]
		if !ok {
			http.NotFound(w, req)
			return
		}
		fmt.Fprint(w, content)
	}))
	t.Cleanup(server.Close)

	path := t.TempDir()
	t.Setenv("PATH", path)
	if micromamba != "" {
		if err := os.WriteFile(filepath.Join(path, "micromamba"), []byte("#!/bin/sh\n"+micromamba), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	c := NewCache(t.TempDir(), progress.New(io.Discard))
	c.upstream = upstream{client: server.Client(), kubernetes: server.URL + "/kubernetes", etcd: server.URL + "/etcd"}
	return c
}

func checkPrograms(t *testing.T, dir, source string) {
	t.Helper()
	for _, p := range allPrograms {
		got, _ := os.ReadFile(filepath.Join(dir, p))
		if diff := cmp.Diff(source+" "+p, string(got)); diff != "" {
			t.Errorf("%s: -want +got:\n%s", p, diff)
		}
	}
}

func TestSourceOfKubernetes(t *testing.T) {
	cases := map[string]struct {
		reason     string
		given      []string
		micromamba string
		want       string
	}{
		"Given":        {reason: "KUBEBUILDER_ASSETS comes first.", given: allPrograms, micromamba: workingMicromamba, want: "given"},
		"GivenPartly":  {reason: "setup-envtest's folder has no controller manager.", given: []string{"etcd", "kube-apiserver", "kubectl"}, micromamba: workingMicromamba, want: "conda"},
		"Conda":        {reason: "conda-forge comes before upstream.", micromamba: workingMicromamba, want: "conda"},
		"CondaFails":   {reason: "conda-forge does not have every platform.", micromamba: "exit 1", want: "upstream"},
		"NoMicromamba": {reason: "Upstream needs no tool.", want: "upstream"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			t.Log(tc.reason)
			var given string
			if tc.given != nil {
				given = t.TempDir()
			}
			for _, p := range tc.given {
				if err := os.WriteFile(filepath.Join(given, p), []byte("given "+p), 0o755); err != nil {
					t.Fatal(err)
				}
			}
			dir, err := newCache(t, newReleases(t), tc.micromamba).KubernetesOr(t.Context(), given)
			if err != nil {
				t.Fatal(err)
			}
			checkPrograms(t, dir, tc.want)
		})
	}
}

func TestDownloadsAreExecutableAndKept(t *testing.T) {
	r := newReleases(t)
	c := newCache(t, r, "")
	if _, err := c.Kubernetes(t.Context(), KubernetesVersion); err != nil {
		t.Fatal(err)
	}
	clear(r)
	dir, err := c.Kubernetes(t.Context(), KubernetesVersion)
	if err != nil {
		t.Fatalf("the second call needed the server: %v", err)
	}
	for _, p := range allPrograms {
		if info, err := os.Stat(filepath.Join(dir, p)); err != nil || info.Mode()&0o100 == 0 {
			t.Errorf("%s is not executable: %v", p, err)
		}
	}
}

func TestBadDownloads(t *testing.T) {
	cases := map[string]struct {
		spoil func(releases)
		want  string
		// absent is a program that must not be left on disk.
		absent string
	}{
		"ChangedProgram":  {func(r releases) { r[programsPath+"kubectl"] += "!" }, "kubectl has the SHA-256 checksum", "kubectl"},
		"ChangedArchive":  {func(r releases) { r[etcdPath+etcdName+".tar.gz"] += "!" }, ".tar.gz has the SHA-256 checksum", "etcd"},
		"NoChecksumFile":  {func(r releases) { delete(r, programsPath+"kubectl.sha256") }, "kubectl.sha256: 404", "kubectl"},
		"EmptyChecksum":   {func(r releases) { r[programsPath+"kubectl.sha256"] = "" }, "no checksum for kubectl", "kubectl"},
		"UnlistedArchive": {func(r releases) { r[etcdPath+"SHA256SUMS"] = "00  etcd-other.zip\n" }, "no checksum for etcd-", "etcd"},
		"NoProgram":       {func(r releases) { delete(r, programsPath+"kubectl") }, "kubectl: 404", "kubectl"},
		"NoMember":        {func(r releases) { r.publishEtcd(t, "etcdctl") }, "the archive has no", "etcd"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			r := newReleases(t)
			tc.spoil(r)
			c := newCache(t, r, "")
			_, err := c.Kubernetes(t.Context(), KubernetesVersion)
			if err == nil || !strings.Contains(err.Error(), tc.want) {
				t.Fatalf("got %v, want an error with %q", err, tc.want)
			}
			if exists(filepath.Join(c.dir, "kubernetes-"+KubernetesVersion, "bin", tc.absent)) {
				t.Errorf("%s was left on disk", tc.absent)
			}

			maps.Copy(r, newReleases(t))
			dir, err := c.Kubernetes(t.Context(), KubernetesVersion)
			if err != nil {
				t.Fatalf("a failure spoilt the cache: %v", err)
			}
			checkPrograms(t, dir, "upstream")
		})
	}
}

func TestBadVersion(t *testing.T) {
	for _, version := range []string{"", "1.34", "v1.34.3", "../1.34.3"} {
		if _, err := newCache(t, nil, workingMicromamba).Kubernetes(t.Context(), version); err == nil {
			t.Errorf("version %q was accepted", version)
		}
	}
}
