// Package claims measures how soon claims and their edits are live, through a
// lab's Crossplane. It prints figures, and fails only if a claim goes wrong.
//
// It has the build tag bench, and runs inside a lab: see `make bench-claims`.
package claims
