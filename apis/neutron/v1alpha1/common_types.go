package v1alpha1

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
