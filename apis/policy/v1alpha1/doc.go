// Package v1alpha1 holds the schema that a CloudNetworkPolicy and a
// CloudNetworkPolicyClaim share. Crossplane serves both kinds, from XRDs that
// are generated from PolicySpec and PolicyStatus.
//
// A field marked "Reserved" is in the schema so that the compiler can refuse
// it. Were it left out, the API server would prune it for a client that does
// not ask for strict validation, and a Deny would turn into an Allow.
//
// +kubebuilder:object:generate=true
package v1alpha1

// Version is the API version of every kind below.
const Version = "v1alpha1"

// The namespaced composite resource.
const (
	Group = "policy.neutron.m.crossplane.io"
	Kind  = "CloudNetworkPolicy"
)

// The claim, and the cluster-scoped composite resource behind it.
const (
	LegacyGroup = "policy.neutron.crossplane.io"
	LegacyKind  = "XCloudNetworkPolicy"
	ClaimKind   = "CloudNetworkPolicyClaim"
)

// LabelTier is on each composed SecurityGroup and SecurityGroupLog, and holds the
// name of its tier.
const LabelTier = Group + "/tier"
