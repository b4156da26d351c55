package v1alpha1

// A ReferenceState is how a reference to a tier stands.
type ReferenceState string

// The states of a reference.
const (
	// ReferenceResolved means that the tier is there, and is exported to the reference's namespace.
	ReferenceResolved ReferenceState = "Resolved"
	// ReferenceNotExported means that it is not exported there. Only its owner learns whether it exists.
	ReferenceNotExported ReferenceState = "NotExported"
	// ReferenceOneSided means that it is resolved, and that the tier's own rules stop some of the traffic.
	ReferenceOneSided ReferenceState = "OtherSideDenies"
	// ReferenceNoSuchTier tells an owner that the policy has no tier of that name.
	ReferenceNoSuchTier ReferenceState = "NoSuchTier"
)

// A ReferenceStatus is how a policy's reference to another's tier stands.
type ReferenceStatus struct {
	TierReference `json:",inline"`

	// State is Resolved, NotExported or OtherSideDenies.
	State ReferenceState `json:"state"`

	// Message says what does not pass, and the way out.
	// +optional
	Message string `json:"message,omitempty"`
}

// A Dependent names one of a policy's tiers.
type Dependent struct {
	// Namespace that it is in.
	Namespace string `json:"namespace"`

	// Kind is that of a policy, or of a managed resource that has no policy.
	Kind string `json:"kind"`

	// Name of that object.
	Name string `json:"name"`

	// Tier is the one that it names.
	Tier string `json:"tier"`

	// State is Resolved, NotExported or NoSuchTier.
	State ReferenceState `json:"state"`
}

// A Share lets a project name a tier's group in its rules.
type Share struct {
	// Tier is the one whose group is shared.
	Tier string `json:"tier"`

	// ProjectID is the project that it is shared with.
	ProjectID string `json:"projectID"`
}
