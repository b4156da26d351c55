// Package guardrails holds the API versions of ClusterGuardrails. The kind is the provider's,
// and has a package of its own because it is made of a policy's types, which import the provider's.
package guardrails

//go:generate go run sigs.k8s.io/controller-tools/cmd/controller-gen object crd paths=./... output:crd:dir=../../package/provider/crds
