//go:build e2e

package contract

import (
	"testing"

	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
)

func TestNeutron(t *testing.T) {
	runSuite(t, must(raw.LoginFromEnv(t.Context(), "admin"))(t), raw.Release())
}
