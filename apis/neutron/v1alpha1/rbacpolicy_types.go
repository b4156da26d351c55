package v1alpha1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	upjet "github.com/crossplane/upjet/v2/apis/configuration/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// RBACPolicyParameters says what is shared, and with whom.
// +kubebuilder:validation:XValidation:rule="[has(self.securityGroupRef), has(self.securityGroupID), has(self.addressGroupRef), has(self.addressGroupID)].filter(set, set).size() == 1",message="name what to share with exactly one of securityGroupRef, securityGroupID, addressGroupRef and addressGroupID"
// +kubebuilder:validation:XValidation:rule="has(self.projectID) == has(oldSelf.projectID) && (!has(self.projectID) || self.projectID == oldSelf.projectID)",message="projectID cannot change: create another RBACPolicy",fieldPath=".projectID"
type RBACPolicyParameters struct {
	// SecurityGroupRef names a SecurityGroup to share. Set exactly one of this,
	// securityGroupID, addressGroupRef and addressGroupID.
	// +optional
	SecurityGroupRef *Reference `json:"securityGroupRef,omitempty"`

	// SecurityGroupID is the Neutron id of a security group to share.
	// +optional
	SecurityGroupID ID `json:"securityGroupID,omitempty"`

	// AddressGroupRef names an AddressGroup to share.
	// +optional
	AddressGroupRef *Reference `json:"addressGroupRef,omitempty"`

	// AddressGroupID is the Neutron id of an address group to share.
	// +optional
	AddressGroupID ID `json:"addressGroupID,omitempty"`

	// TargetProjectID is the id of the project to share with, or "*" for every
	// project, which by default only an admin may write.
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:XValidation:rule="self.matches('^([*]|[0-9a-f]{32}|[0-9a-f-]{36})$')",message="write the project's id and not its name, which Neutron would accept to no effect, or \"*\" for every project"
	TargetProjectID string `json:"targetProjectID"`

	// ProjectID is the project that owns the policy, for credentials that may act
	// in others. It defaults to the credentials' project, and cannot change.
	// +optional
	ProjectID ProjectID `json:"projectID,omitempty"`
}

// RBACPolicyObservation is an RBAC policy as last read from Neutron.
type RBACPolicyObservation struct {
	// ID of the policy.
	// +optional
	ID string `json:"id,omitempty"`

	// ObjectType is security_group or address_group.
	// +optional
	ObjectType string `json:"objectType,omitempty"`

	// ObjectID is the Neutron id of what is shared.
	// +optional
	ObjectID string `json:"objectID,omitempty"`

	// TargetProjectID is the project that it is shared with.
	// +optional
	TargetProjectID string `json:"targetProjectID,omitempty"`

	// ProjectID is the project that owns the policy.
	// +optional
	ProjectID string `json:"projectID,omitempty"`
}

// RBACPolicySpec is the spec of an RBACPolicy.
type RBACPolicySpec struct {
	xpv2.ManagedResourceSpec `json:",inline"`

	// ReconciliationPolicy sets the back-off between retries, in place of the config's.
	// +optional
	ReconciliationPolicy *upjet.ReconciliationPolicy `json:"reconciliationPolicy,omitempty"`

	// ForProvider is the wanted state.
	ForProvider RBACPolicyParameters `json:"forProvider"`
}

// RBACPolicyStatus is the status of an RBACPolicy.
type RBACPolicyStatus struct {
	xpv2.ManagedResourceStatus `json:",inline"`

	// AtProvider is what was last read from Neutron.
	// +optional
	AtProvider RBACPolicyObservation `json:"atProvider,omitzero"`
}

// An RBACPolicy shares a security group or an address group with a project. Its
// external name is Neutron's id.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Namespaced,categories={crossplane,managed,neutron},shortName=nrbac
// +kubebuilder:printcolumn:name="SYNCED",type=string,JSONPath=".status.conditions[?(@.type=='Synced')].status"
// +kubebuilder:printcolumn:name="READY",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].status"
// +kubebuilder:printcolumn:name="STATE",type=string,JSONPath=".status.conditions[?(@.type=='SubResourcesReady')].reason"
// +kubebuilder:printcolumn:name="TYPE",type=string,JSONPath=".status.atProvider.objectType"
// +kubebuilder:printcolumn:name="TARGET",type=string,JSONPath=".status.atProvider.targetProjectID"
// +kubebuilder:printcolumn:name="EXTERNAL-NAME",type=string,JSONPath=".metadata.annotations.crossplane\\.io/external-name"
// +kubebuilder:printcolumn:name="AGE",type=date,JSONPath=".metadata.creationTimestamp"
// +kubebuilder:printcolumn:name="OBJECT",type=string,priority=1,JSONPath=".status.atProvider.objectID"
// +kubebuilder:printcolumn:name="MESSAGE",type=string,priority=1,JSONPath=".status.conditions[?(@.type=='SubResourcesReady')].message"
type RBACPolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is the wanted state.
	Spec RBACPolicySpec `json:"spec"`

	// Status is the observed state.
	// +optional
	Status RBACPolicyStatus `json:"status,omitzero"`
}

// RBACPolicyList is a list of RBACPolicies.
// +kubebuilder:object:root=true
type RBACPolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []RBACPolicy `json:"items"`
}

// Identity says which Neutron resource is the object's.
func (mg *RBACPolicy) Identity() Identity {
	return Identity{ProjectID: mg.Spec.ForProvider.ProjectID, ObservedID: mg.Status.AtProvider.ID}
}

// References returns the objects that the spec needs the ids of.
func (mg *RBACPolicy) References() []KindReference {
	return []KindReference{{SecurityGroupKind, mg.Spec.ForProvider.SecurityGroupRef}, {AddressGroupKind, mg.Spec.ForProvider.AddressGroupRef}}
}
