// Package e2e tests the installed packages as a user meets them: manifests go in
// through the API server, and the results are read from Neutron.
//
// The tests have the build tag e2e, and need KUBECONFIG, OS_CLIENT_CONFIG_FILE
// and OS_CLOUD to point at a lab. `make e2e` sees to all of it.
package e2e
