package v1alpha1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
)

// A Name identifies a tier, network, service or flow within its policy.
// +kubebuilder:validation:MaxLength=63
// +kubebuilder:validation:XValidation:rule="self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')",message="write a name of lower-case letters, digits and inner hyphens, such as web-db"
type Name string

// An IPFamily is a version of the Internet Protocol.
// +kubebuilder:validation:Enum=IPv4;IPv6
type IPFamily string

// The IP families.
const (
	IPv4 IPFamily = "IPv4"
	IPv6 IPFamily = "IPv6"
)

// PolicySpec says which tiers exist and what traffic may reach and leave them.
type PolicySpec struct {
	// ProviderConfigRef names the cloud and project that hold the groups.
	// +optional
	// +kubebuilder:default={kind: ClusterProviderConfig, name: default}
	ProviderConfigRef *ProviderConfigReference `json:"providerConfigRef,omitempty"`

	// IPFamilies are the families in which tiers, DNS names, groups, "anywhere",
	// "metadata" and Open egress are meant. An address that is written out keeps
	// its own family. The default is IPv4 alone.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=2
	IPFamilies []IPFamily `json:"ipFamilies,omitempty"`

	// Networks name sets of addresses, each with exactly one of cidrs, fqdns,
	// tierRef, groupRef, groupID and addressGroupID. "anywhere", "metadata" and "broadcast"
	// are built in. Only the last may be redefined. Those of a ClusterGuardrails need no repeating.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=500
	Networks []Network `json:"networks,omitempty"`

	// Services name sets of protocols and ports. One that has the name of a
	// built-in service, such as "https", takes its place.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=500
	Services []Service `json:"services,omitempty"`

	// Tiers are the kinds of host. Each becomes one security group.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=200
	Tiers []Tier `json:"tiers"`

	// Flows allow and deny connections. Their order in the list has no meaning.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=2000
	Flows []Flow `json:"flows,omitempty"`

	// AttachmentMode is what becomes of the other groups on the ports that tiers
	// attach to. ReplaceDefault, the default, takes the project's default group off.
	// Exclusive takes them all off. Both give back what they took when a port leaves
	// the policy. Additive leaves them on, and accepts what they allow.
	// +optional
	AttachmentMode neutron.AttachmentMode `json:"attachmentMode,omitempty"`

	// KeepGroups are the groups that may share the policy's ports, and allow more there
	// than its tiers do. No mode takes them off. Tests and Deny flows still bind them.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	KeepGroups []neutron.GroupSelector `json:"keepGroups,omitempty"`

	// ManagementPolicies are what the provider may do to all that the policy
	// composes, unless a tier has its own. The default is ["*"]. [Observe] changes
	// nothing, and a list without Delete leaves the groups behind.
	// +optional
	ManagementPolicies ManagementPolicies `json:"managementPolicies,omitempty"`

	// Tests are checked against the compiled rules, and a policy that fails one is not
	// applied. Then they are checked on the real ports, for PolicyEnforced.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=500
	Tests []Test `json:"tests,omitempty"`
}

// ManagementPolicies are "*" alone, or Observe with any of the other actions.
// +listType=set
// +kubebuilder:validation:MinItems=1
// +kubebuilder:validation:MaxItems=5
type ManagementPolicies []xpv2.ManagementAction

// A ProviderConfigReference names a provider config.
type ProviderConfigReference struct {
	// Kind is ProviderConfig, for one in the policy's namespace, or
	// ClusterProviderConfig.
	// +kubebuilder:validation:Enum=ProviderConfig;ClusterProviderConfig
	Kind string `json:"kind"`

	// Name of the provider config.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
}

// A CIDR is a prefix such as 203.0.113.0/24, or a single address.
// +kubebuilder:validation:MinLength=1
// +kubebuilder:validation:MaxLength=49
type CIDR string

// A Network is a named set of addresses outside the policy's tiers. It has exactly
// one of cidrs, fqdns, tierRef, groupRef, groupID and addressGroupID.
type Network struct {
	// Name is how flows refer to the network. No tier may have the same one.
	Name Name `json:"name"`

	// CIDRs are the prefixes and single addresses of the network, of either
	// family.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=5000
	CIDRs []CIDR `json:"cidrs,omitempty"`

	// Except are taken out of cidrs.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=5000
	Except []CIDR `json:"except,omitempty"`

	// FQDNs are DNS names, which the provider resolves and keeps fresh.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=100
	FQDNs []neutron.FQDN `json:"fqdns,omitempty"`

	// TierRef is the hosts of another policy's tier, which must be exported to this
	// namespace. That policy writes its own side of each flow.
	// +optional
	TierRef *neutron.TierReference `json:"tierRef,omitempty"`

	// GroupRef is the members of a SecurityGroup in the policy's namespace, other
	// than a tier's. The policy writes no rule into that group.
	// +optional
	GroupRef *neutron.Reference `json:"groupRef,omitempty"`

	// GroupID is the members of the Neutron security group with this id. The
	// policy writes no rule into that group.
	// +optional
	GroupID neutron.ID `json:"groupID,omitempty"`

	// AddressGroupID is the addresses of the Neutron address group with this id.
	// It needs a config with addressGroupsEnforced.
	// +optional
	AddressGroupID neutron.ID `json:"addressGroupID,omitempty"`
}

// A ServiceLiteral spells out a protocol and its ports: tcp/22, udp/1000-2000,
// tcp, icmp, icmp/8, icmp/8:0, icmpv6/128, vrrp, proto/112 or any.
// +kubebuilder:validation:MinLength=1
// +kubebuilder:validation:MaxLength=63
type ServiceLiteral string

// A Service is a named set of protocols and ports.
type Service struct {
	// Name is how flows refer to the service.
	Name Name `json:"name"`

	// Ports are literals such as tcp/8080, udp/9000-9100, icmp/8 or vrrp.
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=256
	Ports []ServiceLiteral `json:"ports"`
}

// A Host is one end of a tested connection: a tier, several tiers as in web+base,
// tiers at an address as in web@10.0.1.5, a network, or an address or prefix
// outside every tier.
// +kubebuilder:validation:MinLength=1
// +kubebuilder:validation:MaxLength=255
type Host string

// A Test states the verdict that the policy must give some connections. Where it
// names several addresses or ports, each must get that verdict.
type Test struct {
	// Name is shown when the test fails.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	Name string `json:"name,omitempty"`

	// From opens the connection: a tier, several as in web+base, a tier at an address
	// as in web@10.0.1.5, a network, or an address or prefix outside every tier.
	From Host `json:"from"`

	// To accepts the connection, and is written as from is.
	To Host `json:"to"`

	// Service is the name of a service, or a literal such as tcp/22.
	Service ServiceReference `json:"service"`

	// IPFamilies narrows the test. The default is the families of its addresses, or
	// else the policy's.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=2
	IPFamilies []IPFamily `json:"ipFamilies,omitempty"`

	// Expect is Allow or Deny.
	Expect Action `json:"expect"`
}
