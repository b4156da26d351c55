package node

import (
	"archive/tar"
	"bytes"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func openRoot(t *testing.T, dir string) *os.Root {
	t.Helper()
	if err := os.MkdirAll(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { root.Close() })
	return root
}

func TestUnpack(t *testing.T) {
	var stream bytes.Buffer
	files := tar.NewWriter(&stream)
	for _, h := range []*tar.Header{
		{Name: "program", Mode: 0o700, Size: 1},
		{Name: "/etc/deep/file", Mode: 0o600, Size: 1},
		{Name: "../above", Mode: 0o600, Size: 1},
		{Name: "link", Typeflag: tar.TypeSymlink, Linkname: ".."},
		{Name: "link/through", Mode: 0o600, Size: 1},
	} {
		if err := files.WriteHeader(h); err != nil {
			t.Fatal(err)
		}
		fmt.Fprint(files, strings.Repeat("x", int(h.Size)))
	}
	files.Close()

	parent := t.TempDir()
	if err := unpack(&stream, openRoot(t, filepath.Join(parent, "root"))); err != nil {
		t.Fatal(err)
	}
	got := map[string]string{}
	err := fs.WalkDir(os.DirFS(parent), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			got[path] = fmt.Sprint(info.Mode(), " ", info.Size())
		}
		return err
	})
	want := map[string]string{
		"root/program":       "-rwx------ 1",
		"root/etc/deep/file": "-rw------- 1",
		"root/above":         "-rw------- 1",
		"root/link/through":  "-rw------- 1",
	}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("Regular files keep their modes and stay in the root.\nerror %v, -want +got:\n%s", err, diff)
	}
}

func TestPullRefusesAnotherRegistry(t *testing.T) {
	asked := false
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { asked = true }))
	_, err := pull(t.Context(), "127.0.0.1:5000", other.Listener.Addr().String()+"/some/image:v1", openRoot(t, t.TempDir()))
	other.Close()
	if err == nil || asked {
		t.Errorf("got the error %v; the other registry was asked: %t", err, asked)
	}
}
