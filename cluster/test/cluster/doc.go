// Package cluster follows the manual on a cluster with a real kubelet, Crossplane's Helm chart,
// a private registry, Argo CD and real OpenStack. Run it with make e2e-cluster.
package cluster
