//go:build e2e

package rig

// Real is whether the cloud is real Neutron.
const Real = true

const parallel = "5"
