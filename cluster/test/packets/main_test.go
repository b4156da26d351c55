//go:build e2e

package packets

import (
	"context"
	"flag"
	"fmt"
	"os"
	"testing"

	"github.com/provider-neutron/provider-neutron/cluster/lab/tenant"
	"github.com/provider-neutron/provider-neutron/cluster/lab/wire"
)

// root is the checkout.
const root = "../../.."

// The lab and its switch, shared by all tests.
var (
	shared *tenant.Lab
	ovn    *wire.Switch
)

// full asks for longer runs than CI has time for.
var full = os.Getenv("E2E_FULL") == "1"

func TestMain(m *testing.M) {
	if err := connect(context.Background()); err != nil {
		fmt.Fprintf(os.Stderr, "%v\nThese tests need a lab of `--cloud ovn` with the packages installed: run `make e2e`.\n", err)
		os.Exit(1)
	}
	// The tests mostly wait, so more can run at once than a small machine has cores.
	// The command line is parsed later, and overrides this.
	if err := flag.Set("test.parallel", "5"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func connect(ctx context.Context) (err error) {
	if shared, err = tenant.Connect(ctx, root); err != nil {
		return err
	}
	ovn, err = wire.Connect(ctx)
	return err
}

// parallelUnlessFull is for a test that, in full, would keep Neutron from serving the others.
func parallelUnlessFull(t *testing.T) {
	t.Helper()
	if !full {
		t.Parallel()
	}
}

// newTenant returns a tenant that is logged in. It does not make the test parallel.
func newTenant(t *testing.T) *tenant.Tenant {
	t.Helper()
	tn := shared.NewTenant(t)
	tn.StoreLogin(tn.Project.Cloud)
	return tn
}

// enforce applies a claim whose spec is given as YAML, and waits until the switch
// acts on it.
func enforce(t *tenant.Tenant, spec string) tenant.Status {
	t.Helper()
	status := t.RollOut(t.PolicyOf(spec))
	t.Must(ovn.Settle(t.Context()))
	return status
}
