package v1alpha1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	policy "github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
)

// ClusterGuardrailsSpec says whom the guardrails bind, and to what.
type ClusterGuardrailsSpec struct {
	policy.GuardrailsSpec `json:",inline"`

	// NamespaceSelector picks the namespaces that are bound. The default is all. Any label
	// but kubernetes.io/metadata.name needs the provider and Crossplane to read namespaces.
	// +optional
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`

	// Block lists addresses that no managed group passes traffic to or from.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=100
	Block []Block `json:"block,omitempty"`

	// AttachmentModes are the only ones that a policy with attachTo may use.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=3
	AttachmentModes []neutron.AttachmentMode `json:"attachmentModes,omitempty"`
}

// A Block is addresses that the provider takes out of every rule that it writes.
type Block struct {
	// Name is shown to those whose rules it changes.
	Name policy.Name `json:"name"`

	// CIDRs are prefixes and single addresses, of either family.
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=2000
	// +kubebuilder:validation:items:XValidation:rule="isCIDR(self) || isIP(self)",message="write an address or a CIDR, such as 192.0.2.7, 192.0.2.0/24 or 2001:db8::/32"
	CIDRs []policy.CIDR `json:"cidrs"`

	// Description is shown beside the name.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	Description string `json:"description,omitempty"`

	// ExpiresAt is when the block ends by itself, as in 2030-01-31T18:00:00Z.
	// +optional
	ExpiresAt *metav1.Time `json:"expiresAt,omitempty"`
}

// TypeEnforced says whether the guardrails are in force in all that they bind. While it is
// not True, its reason is one of those below, or that of the first gap.
const TypeEnforced xpv2.ConditionType = "Enforced"

// Reasons of Enforced, besides those of gaps.
const (
	ReasonEnforced xpv2.ConditionReason = "Enforced"
	// ReasonInvalid means that the spec has a fault, so that the policies that it binds take no edit.
	ReasonInvalid xpv2.ConditionReason = "Invalid"
	// ReasonNamespacesUnreadable means that the provider may not read the labels that the selector names.
	ReasonNamespacesUnreadable xpv2.ConditionReason = "NamespacesUnreadable"
)

// A GapReason is why guardrails are not in force somewhere.
type GapReason string

// The reasons of gaps.
const (
	// GapApplying means that the provider is still at work.
	GapApplying GapReason = "Applying"
	// GapQuota means that the rules that a block leaves do not fit the project's quota.
	GapQuota GapReason = "QuotaExceeded"
	// GapObserved means that a group's management policies forbid changing it.
	GapObserved GapReason = "Observed"
	// GapPaused means that a group's object is paused.
	GapPaused GapReason = "Paused"
	// GapFailed means that the provider cannot change a group for another reason.
	GapFailed GapReason = "GroupFailed"
	// GapForeignGroup means that a port has a managed group, and another that breaks the guardrails.
	GapForeignGroup GapReason = "ForeignGroup"
	// GapPeer means that a rule names a group or an address group that holds a blocked address.
	GapPeer GapReason = "PeerAtBlockedAddress"
	// GapExposure means that rules go beyond a limit on exposure, as those from before it may.
	GapExposure GapReason = "ExposureExceeded"
	// GapPolicy means that a policy has not been composed under the present spec.
	GapPolicy GapReason = "PolicyNotUpdated"
	// GapReference means that a baseline names a tier that is not exported to a namespace.
	GapReference GapReason = "NotExported"
	// GapUnreachable means that a project cannot be read.
	GapUnreachable GapReason = "Unreachable"
)

// A Gap is one place where guardrails are not in force.
type Gap struct {
	// Reason is Applying, QuotaExceeded, Observed, Paused, GroupFailed, ForeignGroup,
	// PeerAtBlockedAddress, ExposureExceeded, PolicyNotUpdated, NotExported or Unreachable.
	Reason GapReason `json:"reason"`

	// Namespace of the object.
	Namespace string `json:"namespace"`

	// Kind is that of a policy or of a managed resource.
	Kind string `json:"kind"`

	// Name of the object.
	Name string `json:"name"`

	// Message names the rule and the guardrail, and gives the way out.
	Message string `json:"message"`
}

// ClusterGuardrailsStatus says whether the guardrails are in force everywhere.
type ClusterGuardrailsStatus struct {
	xpv2.ConditionedStatus `json:",inline"`

	// Policies is the number of policies that are bound.
	// +optional
	Policies int `json:"policies"`

	// Groups is the number of security groups that are bound, those of policies included.
	// +optional
	Groups int `json:"groups"`

	// GapCount is the number of places where the guardrails are not in force.
	// +optional
	GapCount int `json:"gapCount"`

	// Gaps are the first 20 of those.
	// +optional
	// +listType=atomic
	Gaps []Gap `json:"gaps,omitempty"`

	// ExpiredBlocks are those whose expiresAt has passed.
	// +optional
	// +listType=atomic
	ExpiredBlocks []string `json:"expiredBlocks,omitempty"`
}

// ClusterGuardrails are a security team's limits on the policies and the managed resources
// of many namespaces. Every object that matches a namespace applies there.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,path=clusterguardrails,singular=clusterguardrail,categories={crossplane,neutron}
// +kubebuilder:printcolumn:name="ENFORCED",type=string,JSONPath=".status.conditions[?(@.type=='Enforced')].status"
// +kubebuilder:printcolumn:name="REASON",type=string,JSONPath=".status.conditions[?(@.type=='Enforced')].reason"
// +kubebuilder:printcolumn:name="POLICIES",type=integer,JSONPath=".status.policies"
// +kubebuilder:printcolumn:name="GROUPS",type=integer,JSONPath=".status.groups"
// +kubebuilder:printcolumn:name="GAPS",type=integer,JSONPath=".status.gapCount"
// +kubebuilder:printcolumn:name="AGE",type=date,JSONPath=".metadata.creationTimestamp"
// +kubebuilder:printcolumn:name="MESSAGE",type=string,priority=1,JSONPath=".status.conditions[?(@.type=='Enforced')].message"
type ClusterGuardrails struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says whom the guardrails bind, and to what.
	Spec ClusterGuardrailsSpec `json:"spec"`

	// Status says whether they are in force everywhere.
	// +optional
	Status ClusterGuardrailsStatus `json:"status,omitzero"`
}

// ClusterGuardrailsList is a list of ClusterGuardrails.
// +kubebuilder:object:root=true
type ClusterGuardrailsList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ClusterGuardrails `json:"items"`
}
