// Package claims measures how soon policies and their edits are live, and what they cost, through a
// lab's Crossplane. It prints figures, and fails only if a policy goes wrong or memory runs out.
//
// It has the build tag bench, and runs inside a lab: see `make bench-claims`.
package claims
