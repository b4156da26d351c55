//go:build e2e

package e2e

import (
	"context"
	"flag"
	"fmt"
	"os"
	"testing"

	"github.com/provider-neutron/provider-neutron/cluster/lab/tenant"
)

// root is the checkout.
const root = "../../.."

// shared is the lab of all tests.
var shared *tenant.Lab

func TestMain(m *testing.M) {
	var err error
	if shared, err = tenant.Connect(context.Background(), root); err != nil {
		fmt.Fprintf(os.Stderr, "%v\nThese tests need a lab with the packages installed: run `make e2e`.\n", err)
		os.Exit(1)
	}
	// The tests mostly wait, so more can run at once than a small machine has cores.
	// The command line is parsed later, and overrides this.
	if err := flag.Set("test.parallel", "5"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// A user is a tenant, with the steps that only these tests take.
type user struct{ *tenant.Tenant }

// newUser makes the test parallel, and gives it a tenant that has no Secret yet.
func newUser(t *testing.T) *user {
	t.Helper()
	t.Parallel()
	return &user{shared.NewTenant(t)}
}
