// Package upgrade installs the packages of an older commit, applies every example of
// that commit, and upgrades to the checkout.
//
// It has the build tag upgrade, and runs inside a lab: see `make e2e-upgrade`.
package upgrade
