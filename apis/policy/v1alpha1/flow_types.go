package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// An Endpoint is the name of a tier or a network, or an address or prefix.
// +kubebuilder:validation:MinLength=1
// +kubebuilder:validation:MaxLength=63
type Endpoint string

// A ServiceReference is the name of a service, or a literal such as tcp/22.
// +kubebuilder:validation:MinLength=1
// +kubebuilder:validation:MaxLength=63
type ServiceReference string

// An Action is a verdict on a connection.
// +kubebuilder:validation:Enum=Allow;Deny
type Action string

// The actions.
const (
	ActionAllow Action = "Allow"
	ActionDeny  Action = "Deny"
)

// Sides says which ends of a connection a flow writes rules for.
// +kubebuilder:validation:Enum=Both;Ingress;Egress
type Sides string

// The sides.
const (
	SidesBoth    Sides = "Both"
	SidesIngress Sides = "Ingress"
	SidesEgress  Sides = "Egress"
)

// A Flow allows or denies the connections that any source in from opens to any
// target in to. Replies need no flow of their own.
type Flow struct {
	// Name starts the name of each rule that the flow writes.
	Name Name `json:"name"`

	// Description goes into that of each rule that the flow writes. Neutron cannot
	// edit a description, so rewording it changes no rule that exists.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	Description string `json:"description,omitempty"`

	// From are the sources: tiers, networks and literal addresses.
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=256
	From []Endpoint `json:"from"`

	// To are the targets: tiers, networks and literal addresses.
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=256
	To []Endpoint `json:"to"`

	// Services are names of services, and literals: tcp/22, udp/1000-2000, tcp,
	// icmp, icmp/8, icmp/8:0, icmpv6/128, vrrp, proto/112 or any.
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=256
	Services []ServiceReference `json:"services"`

	// IPFamilies replaces the policy's ipFamilies for this flow, and also
	// leaves out the flow's addresses of any other family.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=2
	IPFamilies []IPFamily `json:"ipFamilies,omitempty"`

	// Sides is Both, the default, to let the connection out of the source tiers
	// and into the target tiers. Ingress writes only the targets' rules, and
	// Egress only the sources'.
	// +optional
	Sides Sides `json:"sides,omitempty"`

	// Disabled keeps the flow in the policy, and checked, but without effect.
	// +optional
	Disabled bool `json:"disabled,omitempty"`

	// ExpiresAt is when an Allow ends, as in 2030-01-31T18:00:00Z. The provider then
	// revokes its rules. The flow may stay in the policy, and has no effect.
	// +optional
	ExpiresAt *metav1.Time `json:"expiresAt,omitempty"`

	// Action is Allow, the default, or Deny. A Deny takes its traffic out of the
	// flows that rank after it, and out of an Open tier's egress.
	// +optional
	Action Action `json:"action,omitempty"`

	// Priority ranks the flows that match one connection: the lowest decides, and
	// Deny wins a tie. The default is 1000.
	// +optional
	// +kubebuilder:validation:Minimum=0
	Priority *int32 `json:"priority,omitempty"`
}

// DefaultPriority is the priority of a flow that sets none.
const DefaultPriority = 1000
