// Package contract states, as one suite of tests, what the provider relies on in
// Keystone and Neutron. The suite runs against the simulator, and with the build
// tag e2e against the cloud admin of OS_CLIENT_CONFIG_FILE, which keeps the two alike.
package contract
