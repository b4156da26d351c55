package v1alpha1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	upjet "github.com/crossplane/upjet/v2/apis/configuration/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// SecurityGroupRuleParameters is a rule and the group that it belongs to.
// +kubebuilder:validation:XValidation:rule="[has(self.securityGroupRef), has(self.securityGroupSelector), has(self.securityGroupID)].filter(set, set).size() == 1",message="name the rule's group with exactly one of securityGroupRef, securityGroupSelector and securityGroupID"
// +kubebuilder:validation:XValidation:rule="(!has(oldSelf.securityGroupRef) || has(self.securityGroupRef) && self.securityGroupRef == oldSelf.securityGroupRef) && (!has(oldSelf.securityGroupSelector) || has(self.securityGroupSelector) && self.securityGroupSelector == oldSelf.securityGroupSelector) && (!has(oldSelf.securityGroupID) || has(self.securityGroupID) && self.securityGroupID == oldSelf.securityGroupID)",message="a rule cannot move to another group: create a SecurityGroupRule there, then delete this one"
type SecurityGroupRuleParameters struct {
	// SecurityGroupRef names the SecurityGroup that gets the rule. Set exactly one of
	// this, securityGroupSelector and securityGroupID. It cannot change.
	// +optional
	SecurityGroupRef *Reference `json:"securityGroupRef,omitempty"`

	// SecurityGroupSelector picks the SecurityGroup that gets the rule. It cannot change.
	// +optional
	SecurityGroupSelector *Selector `json:"securityGroupSelector,omitempty"`

	// SecurityGroupID is the Neutron id of the group that gets the rule. It cannot change.
	// +optional
	SecurityGroupID ID `json:"securityGroupID,omitempty"`

	Rule `json:",inline"`
}

// SecurityGroupRuleObservation is a rule as last read from Neutron.
type SecurityGroupRuleObservation struct {
	// SecurityGroupID is the Neutron id of the rule's group.
	// +optional
	SecurityGroupID string `json:"securityGroupID,omitempty"`

	RuleStatus `json:",inline"`
}

// SecurityGroupRuleSpec is the spec of a SecurityGroupRule.
type SecurityGroupRuleSpec struct {
	xpv2.ManagedResourceSpec `json:",inline"`

	// ReconciliationPolicy sets the back-off between retries, in place of the config's.
	// +optional
	ReconciliationPolicy *upjet.ReconciliationPolicy `json:"reconciliationPolicy,omitempty"`

	// ForProvider is the wanted rule.
	ForProvider SecurityGroupRuleParameters `json:"forProvider"`
}

// SecurityGroupRuleStatus is the status of a SecurityGroupRule.
type SecurityGroupRuleStatus struct {
	xpv2.ManagedResourceStatus `json:",inline"`

	// AtProvider is the rule as last read from Neutron.
	// +optional
	AtProvider SecurityGroupRuleObservation `json:"atProvider,omitzero"`
}

// A SecurityGroupRule is one entry of a group's list of rules, as an object of
// its own. It is known by its content, so it has no external name.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Namespaced,categories={crossplane,managed,neutron},shortName=nsgr
// +kubebuilder:printcolumn:name="SYNCED",type=string,JSONPath=".status.conditions[?(@.type=='Synced')].status"
// +kubebuilder:printcolumn:name="READY",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].status"
// +kubebuilder:printcolumn:name="STATE",type=string,JSONPath=".status.conditions[?(@.type=='SubResourcesReady')].reason"
// +kubebuilder:printcolumn:name="DIRECTION",type=string,JSONPath=".spec.forProvider.direction"
// +kubebuilder:printcolumn:name="PROTOCOL",type=string,JSONPath=".spec.forProvider.protocol"
// +kubebuilder:printcolumn:name="PORTS",type=string,JSONPath=".spec.forProvider.ports"
// +kubebuilder:printcolumn:name="GROUP",type=string,JSONPath=".status.atProvider.securityGroupID"
// +kubebuilder:printcolumn:name="AGE",type=date,JSONPath=".metadata.creationTimestamp"
// +kubebuilder:printcolumn:name="REMOTE",type=string,priority=1,JSONPath=".spec.forProvider.remote"
// +kubebuilder:printcolumn:name="MESSAGE",type=string,priority=1,JSONPath=".status.conditions[?(@.type=='SubResourcesReady')].message"
type SecurityGroupRule struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is the wanted state.
	Spec SecurityGroupRuleSpec `json:"spec"`

	// Status is the observed state.
	// +optional
	Status SecurityGroupRuleStatus `json:"status,omitzero"`
}

// SecurityGroupRuleList is a list of SecurityGroupRules.
// +kubebuilder:object:root=true
type SecurityGroupRuleList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []SecurityGroupRule `json:"items"`
}

// References returns the objects that the spec needs the ids of.
func (mg *SecurityGroupRule) References() []KindReference {
	return append(mg.Spec.ForProvider.Remote.references(), KindReference{SecurityGroupKind, mg.Spec.ForProvider.SecurityGroupRef})
}
