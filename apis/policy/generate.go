// Package policy holds the versions of the network policy API.
package policy

//go:generate go run sigs.k8s.io/controller-tools/cmd/controller-gen object crd paths=./... output:crd:dir=../../package/function/input
//go:generate go run ../../internal/gen/xrdgen ./v1alpha1 ../../package/configuration
