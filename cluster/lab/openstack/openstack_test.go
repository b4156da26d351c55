//go:build e2e

package openstack_test

import (
	"io"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/provider-neutron/provider-neutron/cluster/lab/assets"
	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/openstack"
	"github.com/provider-neutron/provider-neutron/cluster/lab/proc"
	"github.com/provider-neutron/provider-neutron/cluster/lab/progress"
)

func TestTwoCloudsSideBySide(t *testing.T) {
	ctx := t.Context()
	cache, err := filepath.Abs("../../../.cache")
	if err != nil {
		t.Fatal(err)
	}
	root, err := openstack.Fetch(ctx, assets.NewCache(cache, progress.New(io.Discard)), openstack.Release(raw.Release()))
	if err != nil {
		t.Fatal(err)
	}
	var clouds [2]*openstack.Cloud
	var starts errgroup.Group
	for i := range clouds {
		// Too long a path for a Unix socket.
		dir, g := filepath.Join(t.TempDir(), strings.Repeat("deep", 30)), proc.NewGroup(t.TempDir())
		t.Cleanup(g.Stop)
		starts.Go(func() (err error) {
			clouds[i], err = openstack.Start(ctx, g, openstack.Options{Dir: dir, Root: root})
			return err
		})
	}
	if err := starts.Wait(); err != nil {
		t.Fatal(err)
	}

	for _, cloud := range clouds {
		for _, name := range []string{"admin", "demo", "other"} {
			client, err := raw.Login(ctx, cloud.CloudsYAML(), name)
			if err != nil {
				t.Fatal(err)
			}
			if _, err := client.CreateGroup(ctx, raw.Group{Name: "web"}); err != nil {
				t.Fatal(err)
			}
			// The default group and this one: nothing of the other cloud's.
			want := raw.Usage{Limit: raw.Unlimited, Used: 2}
			if got, err := client.GetQuota(ctx, client.ProjectID); err != nil || got.Groups != want {
				t.Errorf("%s: want %+v, got %+v, %v", name, want, got.Groups, err)
			}
		}
	}
}
