// Package scale measures the provider with thousands of groups, against a real API
// server and the simulated cloud.
//
// The test has the build tag scale. Run it with `make scale`.
package scale
