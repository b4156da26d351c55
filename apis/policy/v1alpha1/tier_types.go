package v1alpha1

import neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"

// Egress is what a tier may send that no flow mentions.
// +kubebuilder:validation:Enum=Open;Restricted
type Egress string

// The egress stances.
const (
	EgressOpen       Egress = "Open"
	EgressRestricted Egress = "Restricted"
)

// A Tier is a kind of host: the ports that carry one security group.
type Tier struct {
	// Name is how flows refer to the tier. Renaming a tier replaces its group.
	Name Name `json:"name"`

	// GroupName is the group's name in Neutron. The default is POLICY-TIER.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=255
	GroupName string `json:"groupName,omitempty"`

	// Egress is Restricted, the default, when the tier may open only the
	// connections that flows allow, and Open when it may open any in the
	// policy's ipFamilies.
	// +optional
	Egress Egress `json:"egress,omitempty"`

	// Description is the group's description in Neutron.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	Description string `json:"description,omitempty"`

	// Tags are the group's tags in Neutron.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=50
	Tags []neutron.Tag `json:"tags,omitempty"`

	// UnmanagedRules is what becomes of rules that others add to the group:
	// Delete, the default, or Report.
	// +optional
	UnmanagedRules neutron.UnmanagedRules `json:"unmanagedRules,omitempty"`

	// UpdateStrategy is the order of an edit: MakeBeforeBreak, the default, or
	// RevokeFirst, which needs no spare quota but may interrupt traffic.
	// +optional
	UpdateStrategy neutron.UpdateStrategy `json:"updateStrategy,omitempty"`

	// AttachTo selects the ports that get the tier's group. A port that several
	// tiers select gets the groups of all.
	// +optional
	AttachTo *neutron.PortSelector `json:"attachTo,omitempty"`

	// Logging has Neutron log the packets that the group accepts, drops, or both:
	// Accept, Drop or All. By default Neutron lets only admins do that.
	// +optional
	Logging neutron.LogEvent `json:"logging,omitempty"`

	// Stateful is true, the default. Reserved: a policy that sets it to false
	// is not applied.
	// +optional
	Stateful *bool `json:"stateful,omitempty"`

	// Reserved: a policy that sets subnets is not applied.
	// +optional
	// +listType=atomic
	Subnets []CIDR `json:"subnets,omitempty"`

	// Reserved: a policy that sets matchBy is not applied.
	// +optional
	MatchBy string `json:"matchBy,omitempty"`

	// Reserved: a policy that sets import is not applied.
	// +optional
	Import *Import `json:"import,omitempty"`

	// Reserved: a policy that sets managementPolicies is not applied.
	// +optional
	// +listType=atomic
	ManagementPolicies []string `json:"managementPolicies,omitempty"`
}

// An Import selects an existing group for a tier to adopt.
type Import struct {
	// ID of the group.
	// +optional
	ID string `json:"id,omitempty"`

	// Name of the group.
	// +optional
	Name string `json:"name,omitempty"`

	// Tags that the group has.
	// +optional
	// +listType=atomic
	Tags []string `json:"tags,omitempty"`
}
