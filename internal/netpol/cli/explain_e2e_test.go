//go:build e2e

package cli

import (
	"testing"

	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
)

func TestExplainInNeutron(t *testing.T) {
	admin, err := raw.LoginFromEnv(t.Context(), "admin")
	if err != nil {
		t.Fatal(err)
	}
	newOutage(t, admin).check(t)
}
