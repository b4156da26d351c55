// Package assets fetches or builds the programs of a control plane, once.
package assets

import (
	"context"
	"net/http"
	"os"
	"path/filepath"

	"github.com/provider-neutron/provider-neutron/cluster/lab/lockfile"
	"github.com/provider-neutron/provider-neutron/cluster/lab/proc"
	"github.com/provider-neutron/provider-neutron/cluster/lab/progress"
)

// A Cache is a folder of programs. Processes may share the folder.
type Cache struct {
	dir      string
	out      *progress.Printer
	procs    *proc.Group
	upstream upstream
}

// NewCache returns the Cache in dir, an absolute path.
func NewCache(dir string, out *progress.Printer) *Cache {
	return &Cache{
		dir:   dir,
		out:   out,
		procs: proc.NewGroup(filepath.Join(dir, "logs")),
		upstream: upstream{
			client:     http.DefaultClient,
			kubernetes: "https://dl.k8s.io/release",
			etcd:       "https://github.com/etcd-io/etcd/releases/download",
		},
	}
}

// Entry returns a folder of the cache, calling fill if no earlier call finished.
// The folder does not exist when fill is called. It is filled in place, since a
// conda prefix cannot be moved.
func (c *Cache) Entry(ctx context.Context, name, step string, fill func(dir string) error) (string, error) {
	dir := filepath.Join(c.dir, name)
	marker := filepath.Join(dir, ".complete")
	if exists(marker) {
		return dir, nil
	}
	return dir, c.out.Step(step, func() error {
		lock, err := lockfile.Acquire(ctx, dir+".lock")
		if err != nil {
			return err
		}
		defer lock.Close()
		if exists(marker) {
			return nil
		}
		if err := os.RemoveAll(dir); err != nil {
			return err
		}
		if err := fill(dir); err != nil {
			return err
		}
		return os.WriteFile(marker, nil, 0o644)
	})
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
