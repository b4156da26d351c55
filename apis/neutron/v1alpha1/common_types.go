package v1alpha1

import (
	"cmp"
	"slices"
	"strings"
)

// An ID is the UUID of something in Neutron.
// +kubebuilder:validation:MaxLength=64
// +kubebuilder:validation:XValidation:rule="self.matches('^[0-9a-fA-F-]{36}$')",message="write Neutron's id, a UUID, and not a name"
type ID string

// A ProjectID is the id of a Keystone project.
// +kubebuilder:validation:MaxLength=64
// +kubebuilder:validation:XValidation:rule="self.matches('^[A-Za-z0-9_-]+$')",message="write the project's id, which has only letters, digits, hyphens and underscores"
type ProjectID string

// A Tag is a Neutron tag.
// +kubebuilder:validation:MinLength=1
// +kubebuilder:validation:MaxLength=255
type Tag string

// A Reference names an object in the same namespace.
type Reference struct {
	// Name of the object.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
}

// A TierReference names a tier of a policy, in any namespace.
type TierReference struct {
	// Namespace of the policy. The default is the one that the reference is in.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Namespace string `json:"namespace,omitempty"`

	// Policy is the name of a CloudNetworkPolicy or a CloudNetworkPolicyClaim.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Policy string `json:"policy"`

	// Tier is the name of one of its tiers.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Tier string `json:"tier"`
}

// In returns the reference as it is meant in a namespace.
func (r TierReference) In(namespace string) TierReference {
	r.Namespace = cmp.Or(r.Namespace, namespace)
	return r
}

// String returns NAMESPACE/POLICY/TIER, or POLICY/TIER.
func (r TierReference) String() string {
	return strings.TrimPrefix(r.Namespace+"/"+r.Policy+"/"+r.Tier, "/")
}

// ExportTo lists the namespaces that may name a tier, or has "*" for all.
// +listType=set
// +kubebuilder:validation:MaxItems=256
// +kubebuilder:validation:items:MinLength=1
// +kubebuilder:validation:items:MaxLength=63
type ExportTo []string

// AllNamespaces is the item of ExportTo that stands for all.
const AllNamespaces = "*"

// Admits reports whether a tier of one namespace may be named in another.
func (e ExportTo) Admits(owner, other string) bool {
	return owner == other || slices.Contains(e, other) || slices.Contains(e, AllNamespaces)
}

// A Selector picks exactly one object in the same namespace.
// +kubebuilder:validation:XValidation:rule="has(self.matchLabels) && size(self.matchLabels) > 0 || has(self.matchControllerRef) && self.matchControllerRef",message="an empty selector would match anything: set matchLabels or matchControllerRef"
type Selector struct {
	// MatchLabels are labels that the object must have.
	// +optional
	// +kubebuilder:validation:MaxProperties=16
	MatchLabels map[string]string `json:"matchLabels,omitempty"`

	// MatchControllerRef requires the object to have the same controller, such
	// as a composite resource, as this one.
	// +optional
	MatchControllerRef *bool `json:"matchControllerRef,omitempty"`
}

// ImportByName picks exactly one existing resource of the project.
// +kubebuilder:validation:XValidation:rule="has(self.id) != has(self.name)",message="import takes exactly one of id and name"
type ImportByName struct {
	// ID of the resource.
	// +optional
	ID ID `json:"id,omitempty"`

	// Name of the resource, in its exact case.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	Name string `json:"name,omitempty"`
}
