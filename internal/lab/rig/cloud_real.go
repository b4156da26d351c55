//go:build e2e

package rig

import (
	"testing"

	"github.com/provider-neutron/provider-neutron/internal/lab/contract/raw"
)

// Real is whether the cloud is real Neutron, for tests that do less there.
const Real = true

const parallel = "5"

func admin(t *testing.T) *raw.Client {
	t.Helper()
	c, err := raw.LoginFromEnv(t.Context(), "admin")
	if err != nil {
		t.Fatalf("these tests need real Neutron, as make e2e provides: %v", err)
	}
	return c
}
