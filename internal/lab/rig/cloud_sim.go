//go:build !e2e

package rig

import (
	"testing"

	"github.com/provider-neutron/provider-neutron/internal/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/internal/lab/sim"
)

// Real is whether the cloud is real Neutron, for tests that do less there.
const Real = false

const parallel = "10"

func admin(t *testing.T) *raw.Client {
	t.Helper()
	return simulatedAdmin(t, sim.New())
}
