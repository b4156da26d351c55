package v1alpha1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	upjet "github.com/crossplane/upjet/v2/apis/configuration/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// AddressGroupParameters is the wanted state of an address group.
// +kubebuilder:validation:XValidation:rule="has(self.projectID) == has(oldSelf.projectID) && (!has(self.projectID) || self.projectID == oldSelf.projectID)",message="projectID cannot change: create another AddressGroup",fieldPath=".projectID"
type AddressGroupParameters struct {
	// Name of the address group in Neutron. It defaults to metadata.name.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	Name string `json:"name,omitempty"`

	// Description of the address group.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	Description string `json:"description,omitempty"`

	// Addresses are prefixes or single addresses of either family, in any order.
	// An adopted group keeps its own until the spec first lists one.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=2000
	Addresses []CIDR `json:"addresses,omitempty"`

	// ProjectID is the project that owns the address group, for credentials that may act
	// in others. It defaults to the credentials' project, and cannot change.
	// +optional
	ProjectID ProjectID `json:"projectID,omitempty"`

	// Import adopts an existing address group instead of creating one, by id or by name.
	// +optional
	Import *ImportByName `json:"import,omitempty"`
}

// AddressGroupObservation is an address group as last read from Neutron.
type AddressGroupObservation struct {
	// ID of the address group.
	// +optional
	ID string `json:"id,omitempty"`

	// Name of the address group.
	// +optional
	Name string `json:"name,omitempty"`

	// Description of the address group.
	// +optional
	Description string `json:"description,omitempty"`

	// ProjectID is the project that owns it.
	// +optional
	ProjectID string `json:"projectID,omitempty"`

	// AddressCount is the number of its addresses.
	// +optional
	AddressCount *int `json:"addressCount,omitempty"`

	// Addresses are the first 2,000 of them.
	// +optional
	// +listType=atomic
	Addresses []string `json:"addresses,omitempty"`
}

// AddressGroupSpec is the spec of an AddressGroup.
type AddressGroupSpec struct {
	xpv2.ManagedResourceSpec `json:",inline"`

	// ReconciliationPolicy sets the back-off between retries, in place of the config's.
	// +optional
	ReconciliationPolicy *upjet.ReconciliationPolicy `json:"reconciliationPolicy,omitempty"`

	// ForProvider is the wanted state.
	// ---
	// The default corrects the null that server-side apply leaves of an emptied object.
	// +kubebuilder:default={}
	ForProvider AddressGroupParameters `json:"forProvider"`
}

// AddressGroupStatus is the status of an AddressGroup.
type AddressGroupStatus struct {
	xpv2.ManagedResourceStatus `json:",inline"`

	// AtProvider is what was last read from Neutron.
	// +optional
	AtProvider AddressGroupObservation `json:"atProvider,omitzero"`
}

// An AddressGroup is a named set of addresses that rules can use as their remote.
// Its external name is Neutron's id.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Namespaced,categories={crossplane,managed,neutron},shortName=nag
// +kubebuilder:printcolumn:name="SYNCED",type=string,JSONPath=".status.conditions[?(@.type=='Synced')].status"
// +kubebuilder:printcolumn:name="READY",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].status"
// +kubebuilder:printcolumn:name="STATE",type=string,JSONPath=".status.conditions[?(@.type=='SubResourcesReady')].reason"
// +kubebuilder:printcolumn:name="ADDRESSES",type=integer,JSONPath=".status.atProvider.addressCount"
// +kubebuilder:printcolumn:name="EXTERNAL-NAME",type=string,JSONPath=".metadata.annotations.crossplane\\.io/external-name"
// +kubebuilder:printcolumn:name="AGE",type=date,JSONPath=".metadata.creationTimestamp"
// +kubebuilder:printcolumn:name="MESSAGE",type=string,priority=1,JSONPath=".status.conditions[?(@.type=='SubResourcesReady')].message"
// +kubebuilder:validation:XValidation:rule="!has(self.spec.forProvider.__import__) || !oldSelf.?status.?atProvider.?id.hasValue() || has(oldSelf.spec.forProvider.__import__) && self.spec.forProvider.__import__ == oldSelf.spec.forProvider.__import__",message="import cannot be added or changed once the object has an id, though it can be removed: create another AddressGroup to adopt another",fieldPath=".spec.forProvider.import"
type AddressGroup struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is the wanted state.
	Spec AddressGroupSpec `json:"spec"`

	// Status is the observed state.
	// +optional
	Status AddressGroupStatus `json:"status,omitzero"`
}

// AddressGroupList is a list of AddressGroups.
// +kubebuilder:object:root=true
type AddressGroupList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []AddressGroup `json:"items"`
}

// Identity says which Neutron resource is the object's.
func (mg *AddressGroup) Identity() Identity {
	return Identity{ProjectID: mg.Spec.ForProvider.ProjectID, Import: mg.Spec.ForProvider.Import.general(), ObservedID: mg.Status.AtProvider.ID}
}

// References returns the objects that the spec needs the ids of.
func (mg *AddressGroup) References() []KindReference { return nil }
