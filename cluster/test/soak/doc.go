// Package soak runs the provider for minutes under random edits, drift, faults
// and kills, and checks that it ends exact and does not grow.
//
// The tests have the build tag soak, and that of policies needs a lab. Run them with `make soak`.
package soak
