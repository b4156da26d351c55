// Package bench gives the same work to raw API calls, OpenTofu and the provider,
// one after the other on real Neutron, and prints what each cost.
//
// It has the build tag bench. Run it with `make bench`.
package bench
