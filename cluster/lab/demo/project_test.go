package demo

import (
	"errors"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/provider-neutron/provider-neutron/cluster/lab/sim"
)

func TestProject(t *testing.T) {
	cloud := sim.New()
	server := httptest.NewServer(cloud)
	defer server.Close()
	path := filepath.Join(t.TempDir(), "clouds.yaml")
	if err := os.WriteFile(path, cloud.CloudsYAML(server.URL), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("OS_CLIENT_CONFIG_FILE", path)
	t.Setenv("OS_CLOUD", "demo")
	ctx := t.Context()
	p, err := Login(ctx)
	if err != nil {
		t.Fatal(err)
	}

	if err := errors.Join(
		p.Boot(ctx, "web-0", "shop-web"), p.Boot(ctx, "db-0", "shop-db"),
		p.Open(ctx, "web-0", 22), p.Open(ctx, "db-0", 22), p.Open(ctx, "db-0", 80), p.Close(ctx, "db-0"),
	); err != nil {
		t.Fatal(err)
	}
	ports, err := p.Ports(ctx)
	want := `PORT   ADDRESS   TAGS      GROUPS
db-0   10.0.0.3  shop-db   default
web-0  10.0.0.2  shop-web  debug,default`
	if diff := cmp.Diff(want, ports.String()); diff != "" || err != nil {
		t.Errorf("Ports: %v: -want, +got:\n%s", err, diff)
	}
	if err := p.Open(ctx, "app-0", 22); err == nil {
		t.Error("Open took a port that does not exist")
	}
}
