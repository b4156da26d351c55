package v1alpha1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	upjet "github.com/crossplane/upjet/v2/apis/configuration/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// An AttachmentMode says what happens to the other groups on a port.
// +kubebuilder:validation:Enum=Additive;ReplaceDefault;Exclusive
type AttachmentMode string

// The attachment modes.
const (
	Additive       AttachmentMode = "Additive"
	ReplaceDefault AttachmentMode = "ReplaceDefault"
	Exclusive      AttachmentMode = "Exclusive"
)

// A GroupSelector picks security groups by exactly one of its fields.
// +kubebuilder:validation:XValidation:rule="[has(self.name), has(self.tag), has(self.__namespace__), has(self.id)].filter(set, set).size() == 1",message="set exactly one of name, tag, namespace and id: write an item for each"
type GroupSelector struct {
	// Name is a group's name in Neutron, in which * stands for any text, as in lb-sg-*.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	Name string `json:"name,omitempty"`

	// Tag is one of a group's tags in Neutron.
	// +optional
	Tag Tag `json:"tag,omitempty"`

	// Namespace picks the groups of that namespace's policies and SecurityGroups.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Namespace string `json:"namespace,omitempty"`

	// ID is a group's id, for one that the login cannot read.
	// +optional
	ID ID `json:"id,omitempty"`
}

// A NetworkName is the name or the id of a Neutron network.
// +kubebuilder:validation:MinLength=1
// +kubebuilder:validation:MaxLength=255
type NetworkName string

// A ServerName is the name of a Nova server, in which * stands for any text.
// +kubebuilder:validation:MinLength=1
// +kubebuilder:validation:MaxLength=255
type ServerName string

// A ServerTag is a tag of a Nova server.
// +kubebuilder:validation:MinLength=1
// +kubebuilder:validation:MaxLength=60
// +kubebuilder:validation:Pattern=`^[^,/]*$`
type ServerTag string

// A MetadataValue is a value in a Nova server's metadata.
// +kubebuilder:validation:MaxLength=255
type MetadataValue string

// A PortSelector selects the ports that any one of its fields names, on any of its networks.
type PortSelector struct {
	// PortIDs selects ports by id.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:XValidation:rule="size(self) > 0",message="an empty list selects nothing: list something, or leave portIDs out"
	PortIDs []ID `json:"portIDs,omitempty"`

	// ServerIDs selects every port of these servers.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:XValidation:rule="size(self) > 0",message="an empty list selects nothing: list something, or leave serverIDs out"
	ServerIDs []ID `json:"serverIDs,omitempty"`

	// ServerNames selects every port of the servers that have any of these names, in their
	// exact case. A * stands for any text.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:XValidation:rule="size(self) > 0",message="an empty list selects nothing: list something, or leave serverNames out"
	ServerNames []ServerName `json:"serverNames,omitempty"`

	// ServerTags selects every port of the servers that have all of these tags, in their exact case.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:XValidation:rule="size(self) > 0",message="an empty list selects nothing: list something, or leave serverTags out"
	ServerTags []ServerTag `json:"serverTags,omitempty"`

	// ServerMetadata selects every port of the servers whose metadata has all of these keys and values.
	// +optional
	// +mapType=atomic
	// +kubebuilder:validation:MaxProperties=16
	// +kubebuilder:validation:XValidation:rule="size(self) > 0",message="an empty map selects nothing: give a key and its value, or leave serverMetadata out"
	ServerMetadata map[string]MetadataValue `json:"serverMetadata,omitempty"`

	// PortTags selects the ports that have all of these tags, in their exact case.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:XValidation:rule="size(self) > 0",message="an empty list selects nothing: list something, or leave portTags out"
	PortTags []Tag `json:"portTags,omitempty"`

	// Networks, by name or id, narrows the selection to the ports on these networks.
	// Alone, it selects all of the project's ports on them.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:XValidation:rule="size(self) > 0",message="an empty list selects nothing: list something, or leave networks out"
	Networks []NetworkName `json:"networks,omitempty"`
}

// NeedsNova reports whether only Nova can tell which ports the selector names.
func (s PortSelector) NeedsNova() bool {
	return len(s.ServerNames)+len(s.ServerTags)+len(s.ServerMetadata) > 0
}

// Picks reports whether the selector takes only some of its networks' ports.
func (s PortSelector) Picks() bool {
	return len(s.PortIDs)+len(s.ServerIDs)+len(s.PortTags) > 0 || s.NeedsNova()
}

// An AttachmentTarget is some groups and the ports that carry them.
// +kubebuilder:validation:XValidation:rule="has(self.groupRefs) || has(self.groupIDs)",message="a target needs groups: set groupRefs or groupIDs"
// +kubebuilder:validation:XValidation:rule="has(self.portIDs) || has(self.serverIDs) || has(self.portTags) || has(self.networks) || has(self.serverNames) || has(self.serverTags) || has(self.serverMetadata)",message="a target needs ports: set serverNames, serverTags, serverMetadata, serverIDs, portTags, portIDs or networks"
type AttachmentTarget struct {
	// Name identifies the target in the status and in messages.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:XValidation:rule="self.matches('^[A-Za-z0-9][A-Za-z0-9._-]*$')",message="write a name of letters, digits, dots, hyphens and underscores that starts with a letter or a digit"
	Name string `json:"name"`

	// GroupRefs are SecurityGroups of the same namespace. Each goes on a port only
	// once it is Ready.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:XValidation:rule="size(self) > 0",message="an empty list selects nothing: list something, or leave groupRefs out"
	GroupRefs []Reference `json:"groupRefs,omitempty"`

	// GroupIDs are Neutron security groups.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:XValidation:rule="size(self) > 0",message="an empty list selects nothing: list something, or leave groupIDs out"
	GroupIDs []ID `json:"groupIDs,omitempty"`

	PortSelector `json:",inline"`
}

// PortAttachmentParameters says which ports carry which groups.
// +kubebuilder:validation:XValidation:rule="has(self.projectID) == has(oldSelf.projectID) && (!has(self.projectID) || self.projectID == oldSelf.projectID)",message="projectID cannot change: create another PortAttachment",fieldPath=".projectID"
type PortAttachmentParameters struct {
	// Mode is Additive, the default, which leaves a port's other groups on it,
	// ReplaceDefault, which takes the project's default group off, or Exclusive, which
	// takes them all off. What is taken goes back when the port is released.
	// +optional
	Mode AttachmentMode `json:"mode,omitempty"`

	// Targets say which ports carry which groups. Each needs groups and ports, and
	// selects the ports that any of its fields names. A port that several select
	// carries the groups of all.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=256
	Targets []AttachmentTarget `json:"targets,omitempty"`

	// KeepGroups are the groups that may share the ports. No mode takes them off, and
	// an attachment of another namespace may put them on.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	KeepGroups []GroupSelector `json:"keepGroups,omitempty"`

	// Policy is what must hold on the ports. A policy sets it on the attachment that it
	// composes, and the provider reports in status.atProvider.policy.
	// +optional
	Policy *PortPolicy `json:"policy,omitempty"`

	// ProjectID is the project that owns the ports, for credentials that may act
	// in others. It defaults to the credentials' project, and cannot change.
	// +optional
	ProjectID ProjectID `json:"projectID,omitempty"`
}

// TargetStatus is how one target stands.
type TargetStatus struct {
	// Name of the target.
	Name string `json:"name"`

	// State is Applied, Pending or Rejected.
	// +optional
	State RuleState `json:"state,omitempty"`

	// Reason is the one that SubResourcesReady would have for this target alone.
	// +optional
	Reason xpv2.ConditionReason `json:"reason,omitempty"`

	// Message says why the target is not applied.
	// +optional
	Message string `json:"message,omitempty"`

	// PortCount is the number of ports that it selects.
	// +optional
	PortCount int `json:"portCount"`

	// PortIDs are the first 32 of those ports.
	// +optional
	// +listType=atomic
	PortIDs []string `json:"portIDs,omitempty"`

	// ForeignGroupIDs are the first 32 groups on its ports that no attachment wants.
	// +optional
	// +listType=atomic
	ForeignGroupIDs []string `json:"foreignGroupIDs,omitempty"`
}

// PortAttachmentObservation is the ports as last read from Neutron.
type PortAttachmentObservation struct {
	// PortCount is the number of ports that the targets select.
	// +optional
	PortCount *int `json:"portCount,omitempty"`

	// Targets has the state of each target of the spec.
	// +optional
	// +listType=atomic
	Targets []TargetStatus `json:"targets,omitempty"`

	// AdoptedGroupIDs are the groups that were on a port before a target named them.
	// +optional
	// +listType=atomic
	AdoptedGroupIDs []string `json:"adoptedGroupIDs,omitempty"`

	// Policy is what was found of spec.forProvider.policy.
	// +optional
	Policy *PortPolicyObservation `json:"policy,omitempty"`
}

// PortAttachmentSpec is the spec of a PortAttachment.
type PortAttachmentSpec struct {
	xpv2.ManagedResourceSpec `json:",inline"`

	// ReconciliationPolicy sets the back-off between retries, in place of the config's.
	// +optional
	ReconciliationPolicy *upjet.ReconciliationPolicy `json:"reconciliationPolicy,omitempty"`

	// ForProvider is the wanted state.
	// ---
	// The default corrects the null that server-side apply leaves of an emptied object.
	// +kubebuilder:default={}
	ForProvider PortAttachmentParameters `json:"forProvider"`
}

// PortAttachmentStatus is the status of a PortAttachment.
type PortAttachmentStatus struct {
	xpv2.ManagedResourceStatus `json:",inline"`

	// AtProvider is what was last read from Neutron.
	// +optional
	AtProvider PortAttachmentObservation `json:"atProvider,omitzero"`
}

// A PortAttachment puts security groups on ports, with one write for each port. It
// is known by its content, so it has no external name.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Namespaced,categories={crossplane,managed,neutron},shortName=npa
// +kubebuilder:printcolumn:name="SYNCED",type=string,JSONPath=".status.conditions[?(@.type=='Synced')].status"
// +kubebuilder:printcolumn:name="READY",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].status"
// +kubebuilder:printcolumn:name="STATE",type=string,JSONPath=".status.conditions[?(@.type=='SubResourcesReady')].reason"
// +kubebuilder:printcolumn:name="MODE",type=string,JSONPath=".spec.forProvider.mode"
// +kubebuilder:printcolumn:name="PORTS",type=integer,JSONPath=".status.atProvider.portCount"
// +kubebuilder:printcolumn:name="AGE",type=date,JSONPath=".metadata.creationTimestamp"
// +kubebuilder:printcolumn:name="MESSAGE",type=string,priority=1,JSONPath=".status.conditions[?(@.type=='SubResourcesReady')].message"
type PortAttachment struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is the wanted state.
	Spec PortAttachmentSpec `json:"spec"`

	// Status is the observed state.
	// +optional
	Status PortAttachmentStatus `json:"status,omitzero"`
}

// PortAttachmentList is a list of PortAttachments.
// +kubebuilder:object:root=true
type PortAttachmentList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []PortAttachment `json:"items"`
}

// References returns the objects that the spec needs the ids of.
func (mg *PortAttachment) References() []KindReference {
	var refs []KindReference
	for _, t := range mg.Spec.ForProvider.Targets {
		for _, r := range t.GroupRefs {
			refs = append(refs, KindReference{SecurityGroupKind, &r})
		}
	}
	if p := mg.Spec.ForProvider.Policy; p != nil {
		for _, t := range p.Tiers {
			refs = append(refs, KindReference{SecurityGroupKind, &t.GroupRef})
		}
	}
	return refs
}
