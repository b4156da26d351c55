package v1alpha1

// TypePolicyValid says whether the spec compiles. While it is False all that the
// policy composed stays as it was, and the message lists the causes. While it is
// True the message lists any warnings.
const TypePolicyValid = "PolicyValid"

// Reasons for PolicyValid.
const (
	ReasonCompiled = "Compiled"
	ReasonInvalid  = "InvalidPolicy"
)

// TypePolicyApplied says whether Neutron holds what the spec asks for. When it
// does not, the message names the tiers and repeats what the provider reports. When
// it does, the message names tiers whose ports carry other groups too, and tiers
// that select no port.
const TypePolicyApplied = "PolicyApplied"

// Reasons for PolicyApplied, besides ReasonInvalid.
const (
	ReasonApplied          = "Applied"
	ReasonApplying         = "Applying"
	ReasonGroupFailed      = "GroupFailed"
	ReasonAttachmentFailed = "AttachmentFailed"
	ReasonLogFailed        = "LogFailed"
)

// A PolicyStatus reports how much of a policy is in place.
type PolicyStatus struct {
	// AppliedSpecHash identifies the last spec that was wholly in place. It
	// changes when an edit is live, whereas a claim's Ready condition takes the
	// new generation before the edit has been looked at.
	// +optional
	AppliedSpecHash string `json:"appliedSpecHash,omitempty"`

	// Tiers has an entry for each composed group, sorted by name.
	// +optional
	// +listType=map
	// +listMapKey=name
	Tiers []TierStatus `json:"tiers,omitempty"`
}

// A TierStatus reports on the group of one tier.
type TierStatus struct {
	// Name of the tier.
	Name string `json:"name"`

	// GroupID is the group's id in Neutron, once it exists.
	// +optional
	GroupID string `json:"groupID,omitempty"`

	// Rules is the number of Neutron rules that the tier compiles to, less those
	// of DNS names, which only the provider knows.
	Rules int `json:"rules"`

	// Ready is true when the group holds what the current spec asks for.
	Ready bool `json:"ready"`
}
