package v1alpha1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	upjet "github.com/crossplane/upjet/v2/apis/configuration/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// UnmanagedRules says what happens to rules that no spec accounts for.
// +kubebuilder:validation:Enum=Delete;Report
type UnmanagedRules string

// The ways to treat unmanaged rules.
const (
	UnmanagedRulesDelete UnmanagedRules = "Delete"
	UnmanagedRulesReport UnmanagedRules = "Report"
)

// An UpdateStrategy is the order in which rules are changed.
// +kubebuilder:validation:Enum=MakeBeforeBreak;RevokeFirst
type UpdateStrategy string

// The update strategies.
const (
	MakeBeforeBreak UpdateStrategy = "MakeBeforeBreak"
	RevokeFirst     UpdateStrategy = "RevokeFirst"
)

// A NamedRule is one entry of a group's list of rules. It stands for one Neutron
// rule for each combination of its ports and CIDRs.
type NamedRule struct {
	// Name identifies the entry in the status and in messages. Renaming an entry
	// changes nothing in Neutron.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:XValidation:rule="self.matches('^[A-Za-z0-9][A-Za-z0-9._-]*$')",message="write a name of letters, digits, dots, hyphens and underscores that starts with a letter or a digit"
	Name string `json:"name"`

	Rule `json:",inline"`
}

// Import picks exactly one existing group of the project.
// +kubebuilder:validation:XValidation:rule="has(self.id) || has(self.name) || has(self.tags)",message="an empty import would match any group: set id, or name or tags"
// +kubebuilder:validation:XValidation:rule="!has(self.id) || !has(self.name) && !has(self.tags)",message="import takes either id, or name and tags: leave one out"
type Import struct {
	// ID of the group.
	// +optional
	ID ID `json:"id,omitempty"`

	// Name of the group, in its exact case.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	Name string `json:"name,omitempty"`

	// Tags that the group has, in their exact case. It may have others too.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=50
	// +kubebuilder:validation:XValidation:rule="size(self) > 0",message="an empty list would match any group: list a tag, or leave tags out"
	Tags []Tag `json:"tags,omitempty"`
}

// SecurityGroupParameters is the wanted state of a security group.
// +kubebuilder:validation:XValidation:rule="has(self.projectID) == has(oldSelf.projectID) && (!has(self.projectID) || self.projectID == oldSelf.projectID)",message="projectID cannot change, since a group cannot move: create another SecurityGroup",fieldPath=".projectID"
type SecurityGroupParameters struct {
	// Name of the group in Neutron. It defaults to metadata.name, and an
	// adopted group keeps the name that it has.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	// +kubebuilder:validation:XValidation:rule="self.lowerAscii() != 'default'",message="Neutron reserves the name default: choose another, or leave name out and set import: {name: default} to manage the project's own default group"
	Name string `json:"name,omitempty"`

	// Description of the group.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	Description string `json:"description,omitempty"`

	// Tags are all of the group's tags, in any order.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=50
	// +kubebuilder:validation:XValidation:rule="self.all(a, self.all(b, a == b || a.lowerAscii() != b.lowerAscii()))",message="Neutron cannot store tags that differ only in case: keep one of them"
	Tags []Tag `json:"tags,omitempty"`

	// Stateful lets replies through with no rule of their own. It defaults to
	// true. Neutron refuses to change it while a port uses the group.
	// +optional
	Stateful *bool `json:"stateful,omitempty"`

	// UnmanagedRules is Delete to remove rules that no spec accounts for, or
	// Report to leave them and list them in the status. It defaults to Delete,
	// except on an adopted group whose spec lists no rules.
	// +optional
	UnmanagedRules UnmanagedRules `json:"unmanagedRules,omitempty"`

	// UpdateStrategy is MakeBeforeBreak, the default, which never cuts traffic
	// that an edit keeps, or RevokeFirst, which may, but needs no spare quota.
	// +optional
	UpdateStrategy UpdateStrategy `json:"updateStrategy,omitempty"`

	// ProjectID is the project that owns the group, for credentials that may act
	// in others. It defaults to the credentials' project, and cannot change.
	// +optional
	ProjectID ProjectID `json:"projectID,omitempty"`

	// Import adopts an existing group instead of creating one: by id, or by name
	// and tags, which must match exactly one group of the project.
	// +optional
	Import *Import `json:"import,omitempty"`

	// ExportTo lists the namespaces whose rules may name the group with a tierRef, or has
	// "*" for all. A policy sets it on the groups of its tiers, and only those can be named.
	// +optional
	ExportTo ExportTo `json:"exportTo,omitempty"`

	// Rules are what the group allows. Nothing else is allowed, egress included.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=500
	Rules []NamedRule `json:"rules,omitempty"`
}

// NamedRuleStatus is what Neutron holds of one entry of the list of rules.
type NamedRuleStatus struct {
	// Name of the entry.
	Name string `json:"name"`

	RuleStatus `json:",inline"`
}

// SecurityGroupObservation is a security group as last read from Neutron.
type SecurityGroupObservation struct {
	// ID of the group.
	// +optional
	ID string `json:"id,omitempty"`

	// Name of the group.
	// +optional
	Name string `json:"name,omitempty"`

	// Description of the group.
	// +optional
	Description string `json:"description,omitempty"`

	// ProjectID is the project that owns the group.
	// +optional
	ProjectID string `json:"projectID,omitempty"`

	// Tags of the group, without those that record its policy.
	// +optional
	// +listType=atomic
	Tags []string `json:"tags,omitempty"`

	// Stateful is absent on a cloud that has only stateful groups.
	// +optional
	Stateful *bool `json:"stateful,omitempty"`

	// RuleCount is the number of Neutron rules in the group, whoever owns them.
	// +optional
	RuleCount *int `json:"ruleCount,omitempty"`

	// Rules has the state and the Neutron ids of each entry of the spec.
	// +optional
	// +listType=atomic
	Rules []NamedRuleStatus `json:"rules,omitempty"`

	// ObservedRules are the Neutron rules that no spec accounts for, or all of
	// them on an observe-only group. The first 1,000 are listed.
	// +optional
	// +listType=atomic
	ObservedRules []ObservedRule `json:"observedRules,omitempty"`
}

// SecurityGroupSpec is the spec of a SecurityGroup.
type SecurityGroupSpec struct {
	xpv2.ManagedResourceSpec `json:",inline"`

	// ReconciliationPolicy sets the back-off between retries, in place of the config's.
	// +optional
	ReconciliationPolicy *upjet.ReconciliationPolicy `json:"reconciliationPolicy,omitempty"`

	// ForProvider is the wanted state of the group.
	// ---
	// The default corrects the null that server-side apply leaves of an emptied object.
	// +kubebuilder:default={}
	ForProvider SecurityGroupParameters `json:"forProvider"`
}

// SecurityGroupStatus is the status of a SecurityGroup.
type SecurityGroupStatus struct {
	xpv2.ManagedResourceStatus `json:",inline"`

	// AtProvider is the group as last read from Neutron.
	// +optional
	AtProvider SecurityGroupObservation `json:"atProvider,omitzero"`
}

// A SecurityGroup is a Neutron security group and its rules. Its external name
// is Neutron's id.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Namespaced,categories={crossplane,managed,neutron},shortName=nsg
// +kubebuilder:printcolumn:name="SYNCED",type=string,JSONPath=".status.conditions[?(@.type=='Synced')].status"
// +kubebuilder:printcolumn:name="READY",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].status"
// +kubebuilder:printcolumn:name="STATE",type=string,JSONPath=".status.conditions[?(@.type=='SubResourcesReady')].reason"
// +kubebuilder:printcolumn:name="RULES",type=integer,JSONPath=".status.atProvider.ruleCount"
// +kubebuilder:printcolumn:name="EXTERNAL-NAME",type=string,JSONPath=".metadata.annotations.crossplane\\.io/external-name"
// +kubebuilder:printcolumn:name="AGE",type=date,JSONPath=".metadata.creationTimestamp"
// +kubebuilder:printcolumn:name="NEUTRON-NAME",type=string,priority=1,JSONPath=".status.atProvider.name"
// +kubebuilder:printcolumn:name="MESSAGE",type=string,priority=1,JSONPath=".status.conditions[?(@.type=='SubResourcesReady')].message"
// +kubebuilder:validation:XValidation:rule="self.metadata.name != 'default' || has(self.spec.forProvider.name) && size(self.spec.forProvider.name) > 0 || has(self.spec.forProvider.__import__)",message="this defaults to metadata.name, and Neutron reserves the name default: set another, or set import: {name: default} to manage the project's own default group",fieldPath=".spec.forProvider.name"
// +kubebuilder:validation:XValidation:rule="!has(self.spec.forProvider.__import__) || !oldSelf.?status.?atProvider.?id.hasValue() || has(oldSelf.spec.forProvider.__import__) && self.spec.forProvider.__import__ == oldSelf.spec.forProvider.__import__",message="import cannot be added or changed once the object has a group, though it can be removed: create another SecurityGroup to adopt another group",fieldPath=".spec.forProvider.import"
type SecurityGroup struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is the wanted state.
	Spec SecurityGroupSpec `json:"spec"`

	// Status is the observed state.
	// +optional
	Status SecurityGroupStatus `json:"status,omitzero"`
}

// SecurityGroupList is a list of SecurityGroups.
// +kubebuilder:object:root=true
type SecurityGroupList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []SecurityGroup `json:"items"`
}

// Identity says which Neutron resource is the object's.
func (mg *SecurityGroup) Identity() Identity {
	return Identity{ProjectID: mg.Spec.ForProvider.ProjectID, Import: mg.Spec.ForProvider.Import, ObservedID: mg.Status.AtProvider.ID}
}

// References returns the objects that the spec needs the ids of.
func (mg *SecurityGroup) References() []KindReference {
	var refs []KindReference
	for _, r := range mg.Spec.ForProvider.Rules {
		refs = append(refs, r.Remote.references()...)
	}
	return refs
}
