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

// MatchBy is how rules name a tier as a peer.
// +kubebuilder:validation:Enum=Group;Subnets
type MatchBy string

// The ways to name a tier.
const (
	MatchByGroup   MatchBy = "Group"
	MatchBySubnets MatchBy = "Subnets"
)

// An Essential is a service of the cloud that a host needs in order to boot.
// +kubebuilder:validation:Enum=DHCP;Metadata;DNS
type Essential string

// The essentials.
const (
	EssentialDHCP     Essential = "DHCP"
	EssentialMetadata Essential = "Metadata"
	EssentialDNS      Essential = "DNS"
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

	// ExportTo lists the namespaces whose policies may name the tier with a tierRef, or has
	// "*" for all. Its own namespace always may. It allows no traffic by itself, and has the
	// group shared with those policies' projects.
	// +optional
	ExportTo neutron.ExportTo `json:"exportTo,omitempty"`

	// Essentials lets the tier's hosts reach the DHCP servers and the resolvers of their
	// subnets, and the metadata service. The default is all three for a Restricted tier
	// whose ports lose the default group, and otherwise none. [] is none. Every Deny
	// ranks before them.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=3
	Essentials []Essential `json:"essentials,omitzero"`

	// VirtualIPs are addresses that move between the tier's hosts, which have them as
	// allowed address pairs. Flows to and from the tier cover them.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=256
	VirtualIPs []CIDR `json:"virtualIPs,omitempty"`

	// Logging has Neutron log the packets that the group accepts, drops, or both:
	// Accept, Drop or All. By default Neutron lets only admins and managers do that. On OVN before
	// Neutron 29, the cloud's first log of drops gets those of every group, and no other gets any.
	// +optional
	Logging neutron.LogEvent `json:"logging,omitempty"`

	// Stateful is true, the default, for a group that lets replies through by
	// itself. A stateless tier gets a rule for the replies to each of its flows.
	// Neutron refuses a change while a port has the group.
	// +optional
	Stateful *bool `json:"stateful,omitempty"`

	// ReplyRules is true, the default, to give a stateless tier a rule for the replies
	// to each of its flows. With false, a reply passes only if a flow allows it.
	// +optional
	ReplyRules *bool `json:"replyRules,omitempty"`

	// EphemeralPorts are the ports that the hosts of a stateless tier connect from,
	// and so those on which it lets replies in. The default is 32768-65535.
	// +optional
	// +kubebuilder:validation:MaxLength=11
	EphemeralPorts string `json:"ephemeralPorts,omitempty"`

	// Subnets hold every address of the tier's hosts, in the families listed. They
	// let the compiler prove that a Deny is exact, and give tests the hosts' addresses.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=256
	Subnets []CIDR `json:"subnets,omitempty"`

	// MatchBy is how rules name the tier as a peer. Group, the default, means the
	// ports that carry its group. Subnets means every address in its subnets.
	// +optional
	MatchBy MatchBy `json:"matchBy,omitempty"`

	// MergeRules is true, the default, to join neighbouring rules and drop those that
	// others cover. With false the tier has a rule for each service and peer as the
	// flows list them, which can match an imported group. The traffic is the same.
	// +optional
	MergeRules *bool `json:"mergeRules,omitempty"`

	// Import adopts an existing group instead of creating one. Unless groupName is
	// set, a group that is imported by name keeps that name.
	// +optional
	Import *neutron.Import `json:"import,omitempty"`

	// ManagementPolicies replace the policy's for this tier's group, log and ports.
	// +optional
	ManagementPolicies ManagementPolicies `json:"managementPolicies,omitempty"`
}
