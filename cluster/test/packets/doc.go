// Package packets tests what happens to connections: policies go in as claims, and
// real packets cross a real OVN switch between hosts that are network namespaces.
//
// The tests have the build tag e2e, and run in a lab of `--cloud ovn`. `make e2e`
// sees to that. With E2E_FULL=1 they run longer.
package packets
