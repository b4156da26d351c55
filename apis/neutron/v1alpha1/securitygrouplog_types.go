package v1alpha1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	upjet "github.com/crossplane/upjet/v2/apis/configuration/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A LogEvent is the packets to log.
// +kubebuilder:validation:Enum=Accept;Drop;All
type LogEvent string

// The events.
const (
	LogAccept LogEvent = "Accept"
	LogDrop   LogEvent = "Drop"
	LogAll    LogEvent = "All"
)

// SecurityGroupLogParameters is the wanted state of a log.
// +kubebuilder:validation:XValidation:rule="has(self.securityGroupRef) != has(self.securityGroupID)",message="name the group to log with exactly one of securityGroupRef and securityGroupID"
// +kubebuilder:validation:XValidation:rule="has(self.projectID) == has(oldSelf.projectID) && (!has(self.projectID) || self.projectID == oldSelf.projectID)",message="projectID cannot change: create another SecurityGroupLog",fieldPath=".projectID"
type SecurityGroupLogParameters struct {
	// Name of the log in Neutron. It defaults to metadata.name.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	Name string `json:"name,omitempty"`

	// Description of the log.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	Description string `json:"description,omitempty"`

	// SecurityGroupRef names the SecurityGroup to log. Set this or securityGroupID.
	// +optional
	SecurityGroupRef *Reference `json:"securityGroupRef,omitempty"`

	// SecurityGroupID is the Neutron id of the group to log.
	// +optional
	SecurityGroupID ID `json:"securityGroupID,omitempty"`

	// Event is Accept, Drop or All, the default. Neutron cannot edit it, so a
	// change makes a new log and then deletes the old. On OVN before Neutron 29, the
	// cloud's first log of drops gets those of every group, and no other gets any.
	// +optional
	Event LogEvent `json:"event,omitempty"`

	// Enabled is true, the default, to log, and false to pause the log.
	// +optional
	Enabled *bool `json:"enabled,omitempty"`

	// ProjectID is the project that owns the log, for credentials that may act
	// in others. It defaults to the credentials' project, and cannot change.
	// +optional
	ProjectID ProjectID `json:"projectID,omitempty"`

	// Import adopts an existing log instead of creating one, by id or by name.
	// +optional
	Import *ImportByName `json:"import,omitempty"`
}

// SecurityGroupLogObservation is a log as last read from Neutron.
type SecurityGroupLogObservation struct {
	// ID of the log.
	// +optional
	ID string `json:"id,omitempty"`

	// Name of the log.
	// +optional
	Name string `json:"name,omitempty"`

	// Description of the log.
	// +optional
	Description string `json:"description,omitempty"`

	// ProjectID is the project that owns it.
	// +optional
	ProjectID string `json:"projectID,omitempty"`

	// SecurityGroupID is the group that is logged.
	// +optional
	SecurityGroupID string `json:"securityGroupID,omitempty"`

	// Event is ACCEPT, DROP or ALL.
	// +optional
	Event string `json:"event,omitempty"`

	// Enabled is whether packets are logged.
	// +optional
	Enabled *bool `json:"enabled,omitempty"`
}

// SecurityGroupLogSpec is the spec of a SecurityGroupLog.
type SecurityGroupLogSpec struct {
	xpv2.ManagedResourceSpec `json:",inline"`

	// ReconciliationPolicy sets the back-off between retries, in place of the config's.
	// +optional
	ReconciliationPolicy *upjet.ReconciliationPolicy `json:"reconciliationPolicy,omitempty"`

	// ForProvider is the wanted state.
	ForProvider SecurityGroupLogParameters `json:"forProvider"`
}

// SecurityGroupLogStatus is the status of a SecurityGroupLog.
type SecurityGroupLogStatus struct {
	xpv2.ManagedResourceStatus `json:",inline"`

	// AtProvider is what was last read from Neutron.
	// +optional
	AtProvider SecurityGroupLogObservation `json:"atProvider,omitzero"`
}

// A SecurityGroupLog has Neutron log the packets that a group accepts or drops. Its
// external name is Neutron's id.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Namespaced,categories={crossplane,managed,neutron},shortName=nsgl
// +kubebuilder:printcolumn:name="SYNCED",type=string,JSONPath=".status.conditions[?(@.type=='Synced')].status"
// +kubebuilder:printcolumn:name="READY",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].status"
// +kubebuilder:printcolumn:name="STATE",type=string,JSONPath=".status.conditions[?(@.type=='SubResourcesReady')].reason"
// +kubebuilder:printcolumn:name="EVENT",type=string,JSONPath=".status.atProvider.event"
// +kubebuilder:printcolumn:name="GROUP",type=string,JSONPath=".status.atProvider.securityGroupID"
// +kubebuilder:printcolumn:name="EXTERNAL-NAME",type=string,JSONPath=".metadata.annotations.crossplane\\.io/external-name"
// +kubebuilder:printcolumn:name="AGE",type=date,JSONPath=".metadata.creationTimestamp"
// +kubebuilder:printcolumn:name="ENABLED",type=boolean,priority=1,JSONPath=".status.atProvider.enabled"
// +kubebuilder:printcolumn:name="MESSAGE",type=string,priority=1,JSONPath=".status.conditions[?(@.type=='SubResourcesReady')].message"
// +kubebuilder:validation:XValidation:rule="!has(self.spec.forProvider.__import__) || !oldSelf.?status.?atProvider.?id.hasValue() || has(oldSelf.spec.forProvider.__import__) && self.spec.forProvider.__import__ == oldSelf.spec.forProvider.__import__",message="import cannot be added or changed once the object has an id, though it can be removed: create another SecurityGroupLog to adopt another",fieldPath=".spec.forProvider.import"
type SecurityGroupLog struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is the wanted state.
	Spec SecurityGroupLogSpec `json:"spec"`

	// Status is the observed state.
	// +optional
	Status SecurityGroupLogStatus `json:"status,omitzero"`
}

// SecurityGroupLogList is a list of SecurityGroupLogs.
// +kubebuilder:object:root=true
type SecurityGroupLogList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []SecurityGroupLog `json:"items"`
}

// Identity says which Neutron resource is the object's.
func (mg *SecurityGroupLog) Identity() Identity {
	return Identity{ProjectID: mg.Spec.ForProvider.ProjectID, Import: mg.Spec.ForProvider.Import.general(), ObservedID: mg.Status.AtProvider.ID}
}

// References returns the objects that the spec needs the ids of.
func (mg *SecurityGroupLog) References() []KindReference {
	return []KindReference{{SecurityGroupKind, mg.Spec.ForProvider.SecurityGroupRef}}
}
