// Package soak runs the provider for minutes under random edits, drift, faults
// and kills, and checks that it ends exact and does not grow.
//
// The test has the build tag soak. Run it with `make soak`.
package soak
