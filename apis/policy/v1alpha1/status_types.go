package v1alpha1

import neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"

// TypePolicyValid says whether the spec compiles. While it is False all that the
// policy composed stays as it was, and the message lists the causes. While it is
// True the message lists any warnings.
const TypePolicyValid = "PolicyValid"

// Reasons for PolicyValid.
const (
	ReasonCompiled = "Compiled"
	ReasonInvalid  = "InvalidPolicy"
	// ReasonInvalidComposition means that the fault is the platform team's to correct.
	ReasonInvalidComposition = "InvalidComposition"
	// ReasonInvalidGuardrails is the same for a ClusterGuardrails.
	ReasonInvalidGuardrails = "InvalidGuardrails"
)

// TypePolicyApplied says whether Neutron holds what the spec asks for. When it
// does not, the message names the tiers, the cause and the flows, and repeats what
// the provider reports. When it does, the message tells of whatever limits that,
// such as ports that carry other groups too.
const TypePolicyApplied = "PolicyApplied"

// Reasons for PolicyApplied, besides those of a False PolicyValid.
const (
	ReasonApplied          = "Applied"
	ReasonApplying         = "Applying"
	ReasonGroupFailed      = "GroupFailed"
	ReasonAttachmentFailed = "AttachmentFailed"
	ReasonLogFailed        = "LogFailed"
	ReasonShareFailed      = "ShareFailed"
	// ReasonEditNotOrdered means that an edit is held, as it is too large to be made without cutting traffic.
	ReasonEditNotOrdered = "EditNotOrdered"
	// ReasonSuperseded is on a composite whose claim is now bound to another.
	ReasonSuperseded = "Superseded"
)

// TypePolicyEnforced says whether the policy holds on its real ports, with all the
// groups that they carry. While it is False its reason is that of the first violation,
// one of neutron.ViolationReason. It keeps its status while an edit is being applied.
const TypePolicyEnforced = "PolicyEnforced"

// Reasons for PolicyEnforced, besides those of violations.
const (
	ReasonEnforced = "Enforced"
	// ReasonNotChecked means that the ports have not been judged against this spec.
	ReasonNotChecked = "NotChecked"
)

// TypeReferencesResolved says whether the tiers that a policy names in other policies are
// exported to it, and allow their side of its flows. Its reason is a neutron.ReferenceState.
// Only a policy that has had such a reference has it.
const TypeReferencesResolved = "ReferencesResolved"

// A PolicyStatus reports how much of a policy is in place.
type PolicyStatus struct {
	// AppliedSpecHash identifies the last spec that was wholly in place. It
	// changes when an edit is live, whereas a claim's Ready condition takes the
	// new generation before the edit has been looked at.
	// +optional
	AppliedSpecHash string `json:"appliedSpecHash,omitempty"`

	// AppliedRevision repeats the annotation
	// policy.neutron.m.crossplane.io/revision while the spec that came with it is
	// wholly in place, and is absent otherwise. To wait for an edit, apply it, give
	// the annotation a new value, and wait for that value here.
	// +optional
	AppliedRevision string `json:"appliedRevision,omitempty"`

	// Tiers has an entry for each composed group, sorted by name.
	// +optional
	// +listType=map
	// +listMapKey=name
	Tiers []TierStatus `json:"tiers,omitempty"`

	// Guardrails names each ClusterGuardrails that binds the policy, and has
	// "Composition" if the Composition has Guardrails.
	// +optional
	// +listType=atomic
	Guardrails []string `json:"guardrails,omitempty"`

	// Restrictions are the first 50 ways in which guardrails change what the policy allows.
	// +optional
	// +listType=atomic
	Restrictions []Restriction `json:"restrictions,omitempty"`

	// ExpiredFlows are those whose expiresAt has passed.
	// +optional
	// +listType=atomic
	ExpiredFlows []string `json:"expiredFlows,omitempty"`

	// References are the tiers of other policies that this one names.
	// +optional
	// +listType=atomic
	References []neutron.ReferenceStatus `json:"references,omitempty"`

	// Dependents are the first 50 references that others make to this policy's tiers, the broken ones first.
	// +optional
	// +listType=atomic
	Dependents []neutron.Dependent `json:"dependents,omitempty"`
}

// CompositionGuardrails stands for a Composition's in PolicyStatus. No object can have this name.
const CompositionGuardrails = "Composition"

// A RestrictionReason is a way in which guardrails bear on a policy.
type RestrictionReason string

// The reasons of restrictions.
const (
	// RestrictionBlocked means that a block takes addresses out of rules.
	RestrictionBlocked RestrictionReason = "Blocked"
	// RestrictionDenied means that a baseline Deny takes traffic out of flows.
	RestrictionDenied RestrictionReason = "Denied"
	// RestrictionNarrowed means that a flow has lost more than a baseline Deny names, since no rule can say the rest.
	RestrictionNarrowed RestrictionReason = "Narrowed"
	// RestrictionBroken means that a tier breaks a guardrail, and is valid only because it is observed.
	RestrictionBroken RestrictionReason = "Broken"
)

// A Restriction is one way in which guardrails bear on a policy.
type Restriction struct {
	// Reason is Blocked, Denied, Narrowed, or Broken for what an observe-only policy breaks.
	Reason RestrictionReason `json:"reason"`

	// Message names the guardrail, and the tiers or flows.
	Message string `json:"message"`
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
