// Package neutron holds the API versions of the provider's kinds.
package neutron

//go:generate go tool controller-gen object crd paths=./... output:crd:dir=../../package/provider/crds
//go:generate go tool angryjet generate-methodsets ./...
