// Package v1alpha1 holds the schema that a CloudNetworkPolicy and a
// CloudNetworkPolicyClaim share. Crossplane serves both kinds, from XRDs that
// are generated from PolicySpec and PolicyStatus.
//
// It also holds Guardrails, the input of the composition function.
//
// +kubebuilder:object:generate=true
// +groupName=policy.neutron.fn.crossplane.io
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

// The function's input.
const (
	InputGroup     = "policy.neutron.fn.crossplane.io"
	GuardrailsKind = "Guardrails"
)

// AnnotationRevision is a user's name for an edit, on a policy or a claim. It
// appears as status.appliedRevision once that edit is live.
const AnnotationRevision = Group + "/revision"

// AnnotationSubnets is on the SecurityGroup of a tier with essentials. It holds the subnets
// that the rules were compiled on, for when a restore has lost the attachment's status.
const AnnotationSubnets = Group + "/subnets"

// AnnotationPolicy is on each composed object, and holds KIND/NAME of the policy or the claim.
const AnnotationPolicy = Group + "/policy"

// AnnotationSeenUID is on a composed object that its policy must confirm: one that was restored,
// has found its group again, or may create and not delete. It holds the UID that the function
// last confirmed, or NotSeen. The provider leaves the cloud alone until that is the object's own.
const AnnotationSeenUID = Group + "/seen-uid"

// NotSeen is the value of AnnotationSeenUID until the function confirms the object.
const NotSeen = "none"

// LabelTier is on each composed SecurityGroup and SecurityGroupLog, and holds the
// name of its tier.
const LabelTier = Group + "/tier"
