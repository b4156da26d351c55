package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Guardrails are a platform team's limits on every policy of a Composition. They
// are the input of its pipeline step, and are never created as an object.
// +kubebuilder:object:root=true
type Guardrails struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	GuardrailsSpec `json:",inline"`
}

// GuardrailsSpec is what Guardrails and ClusterGuardrails have in common.
type GuardrailsSpec struct {
	// Exposure limits how widely services may be open.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=100
	Exposure []Exposure `json:"exposure,omitempty"`

	// MaxRules is the most Neutron rules in a whole policy, the baseline's included.
	// A DNS name counts as one address in each family.
	// +optional
	// +kubebuilder:validation:Minimum=1
	MaxRules *int32 `json:"maxRules,omitempty"`

	// AllowedProviderConfigs are the only ones that a policy may use.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	AllowedProviderConfigs []ProviderConfigReference `json:"allowedProviderConfigs,omitempty"`

	// Networks name addresses for Exposure and Baseline. Policies may name those of a
	// ClusterGuardrails too.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=500
	Networks []Network `json:"networks,omitempty"`

	// Services name ports for Exposure and Baseline. Policies may name those of a
	// ClusterGuardrails too. A policy's own services mean nothing here.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=500
	Services []Service `json:"services,omitempty"`

	// Baseline flows are added to every tier, and rank before all of a policy's own.
	// Each has exactly one of from and to.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=100
	Baseline []BaselineFlow `json:"baseline,omitempty"`
}

// An Exposure limits the number of addresses to which a tier may open some
// services, however the addresses are cut up. What the baseline allows is not counted.
type Exposure struct {
	// Name is shown to a policy that goes beyond the limit.
	Name Name `json:"name"`

	// Services are names and literals, as in a flow.
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=256
	Services []ServiceReference `json:"services"`

	// Sides is Ingress, the default, to limit who may connect to a tier, Egress to
	// limit where a tier may connect to, or Both.
	// +optional
	Sides Sides `json:"sides,omitempty"`

	// WidestIPv4 is a prefix length: with 24, a port may be open to as many
	// addresses as a /24 has. If it is left out, then to no IPv4 address.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=32
	WidestIPv4 *int32 `json:"widestIPv4,omitempty"`

	// WidestIPv6 is a prefix length, as widestIPv4 is. If it is left out, a port may
	// be open to no IPv6 address.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=128
	WidestIPv6 *int32 `json:"widestIPv6,omitempty"`

	// Trusted are networks, prefixes and addresses that are not counted.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	Trusted []Endpoint `json:"trusted,omitempty"`
}

// A BaselineFlow is a flow with every tier at one end. It has exactly one of from
// and to.
type BaselineFlow struct {
	// Name follows "Baseline." in the name of each rule that the flow writes.
	Name Name `json:"name"`

	// From are networks and addresses that connect to every tier.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=256
	From []Endpoint `json:"from,omitempty"`

	// To are networks and addresses that every tier connects to.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=256
	To []Endpoint `json:"to,omitempty"`

	// Services are names and literals, as in a flow.
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=256
	Services []ServiceReference `json:"services"`

	// IPFamilies are those in which the flow is meant. The default is the policy's
	// for an Allow, and both for a Deny.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=2
	IPFamilies []IPFamily `json:"ipFamilies,omitempty"`

	// Action is Allow, the default, or Deny.
	// +optional
	Action Action `json:"action,omitempty"`

	// Priority ranks the baseline's flows among themselves. The default is 1000.
	// +optional
	// +kubebuilder:validation:Minimum=0
	Priority *int32 `json:"priority,omitempty"`
}
