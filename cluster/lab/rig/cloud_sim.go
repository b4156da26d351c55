//go:build !e2e

package rig

// Real is whether the cloud is real Neutron.
const Real = false

const parallel = "10"
