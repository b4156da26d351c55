//go:build e2e

package controller_test

import (
	"testing"

	"github.com/provider-neutron/provider-neutron/cluster/lab/rig"
)

// This file puts the package in make e2e, where its tests run on real Neutron.
func TestTheCloudIsRealNeutron(t *testing.T) {
	r := rig.New(t, rig.Stopped())
	var agents struct{ Agents []struct{ ID string } }
	// The simulator serves only what the provider calls.
	r.Must(r.Admin.Neutron(t.Context(), "GET", "/agents", nil, &agents))
	if agents.Agents == nil {
		t.Error("want a list of agents")
	}
}
