package v1alpha1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	upjet "github.com/crossplane/upjet/v2/apis/configuration/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A CredentialsSource is where credentials are kept. Only Secret is offered, so
// that a config cannot make the provider read its own files or environment.
// +kubebuilder:validation:Enum=Secret
type CredentialsSource string

// CredentialsSourceSecret is a Kubernetes Secret.
const CredentialsSourceSecret CredentialsSource = "Secret"

// CloudSettings are what both kinds of config say about their cloud.
type CloudSettings struct {
	// Cloud is the entry of clouds.yaml to use. It may be left out when there is one.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	Cloud string `json:"cloud,omitempty"`

	// Region is the region to use, in place of the one in clouds.yaml.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	Region string `json:"region,omitempty"`

	// CABundleKey is the key of the same Secret that holds the PEM certificates
	// to trust, in place of the system's.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	CABundleKey string `json:"caBundleKey,omitempty"`

	// AddressGroupsEnforced says that this cloud's backend enforces a rule whose
	// remote is an address group. Such rules are rejected unless it is true, because
	// OVN before Neutron 24.2 or 25.2 accepts them and then lets every source in.
	// +optional
	AddressGroupsEnforced bool `json:"addressGroupsEnforced,omitempty"`

	// TakeOverFrom lists the installations whose groups this cluster's policies may take
	// over, as after a restore into a new cluster. The other cluster then stops writing
	// to them. A list that has this cluster's own installation takes nothing.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MaxLength=64
	TakeOverFrom []string `json:"takeOverFrom,omitempty"`

	// ReconciliationPolicy sets the back-off between retries for each resource
	// that uses this config and has no policy of its own.
	// +optional
	ReconciliationPolicy *upjet.ReconciliationPolicy `json:"reconciliationPolicy,omitempty"`
}

// LocalCredentials are in a Secret of the config's own namespace.
type LocalCredentials struct {
	// Source is Secret.
	// +optional
	// +kubebuilder:default=Secret
	Source CredentialsSource `json:"source,omitempty"`

	// SecretRef is the Secret and the key that holds clouds.yaml.
	// +kubebuilder:validation:XValidation:rule="size(self.name) > 0 && size(self.key) > 0",message="write the Secret's name and the key that holds clouds.yaml"
	SecretRef xpv2.LocalSecretKeySelector `json:"secretRef"`
}

// ClusterCredentials are in a Secret of any namespace.
type ClusterCredentials struct {
	// Source is Secret.
	// +optional
	// +kubebuilder:default=Secret
	Source CredentialsSource `json:"source,omitempty"`

	// SecretRef is the Secret and the key that holds clouds.yaml.
	// +kubebuilder:validation:XValidation:rule="size(self.__namespace__) > 0 && size(self.name) > 0 && size(self.key) > 0",message="write the Secret's namespace and name, and the key that holds clouds.yaml"
	SecretRef xpv2.SecretKeySelector `json:"secretRef"`
}

// ProviderConfigSpec is the spec of a ProviderConfig.
type ProviderConfigSpec struct {
	CloudSettings `json:",inline"`

	// Credentials says where clouds.yaml is.
	Credentials LocalCredentials `json:"credentials"`
}

// ClusterProviderConfigSpec is the spec of a ClusterProviderConfig.
type ClusterProviderConfigSpec struct {
	CloudSettings `json:",inline"`

	// Credentials says where clouds.yaml is.
	Credentials ClusterCredentials `json:"credentials"`

	// AllowedNamespaces are the namespaces whose resources may use this config.
	// Leave it out to allow all.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=10000
	// +kubebuilder:validation:items:MaxLength=63
	// +kubebuilder:validation:items:XValidation:rule="self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')",message="write a namespace's exact name, in lower case and with no wildcard, or leave allowedNamespaces out to allow all"
	// +kubebuilder:validation:XValidation:rule="size(self) > 0",message="list at least one namespace, or leave allowedNamespaces out to allow all"
	AllowedNamespaces []string `json:"allowedNamespaces,omitempty"`
}

// ProviderConfigStatus says whether a config's login works, and for which project.
type ProviderConfigStatus struct {
	xpv2.ProviderConfigStatus `json:",inline"`

	// ProjectID is the id of the project that the credentials are for.
	// +optional
	ProjectID string `json:"projectID,omitempty"`

	// ProjectName is the name of that project.
	// +optional
	ProjectName string `json:"projectName,omitempty"`

	// Endpoint is the Neutron URL in use.
	// +optional
	Endpoint string `json:"endpoint,omitempty"`

	// Installation is how the groups of this cluster's policies are known in Neutron.
	// +optional
	Installation string `json:"installation,omitempty"`

	// MissingFeatures lists what the cloud lacks, of Tags, StatelessGroups, AddressGroups and Logging.
	// +optional
	// +listType=atomic
	MissingFeatures []Feature `json:"missingFeatures,omitempty"`
}

// A Feature is something that only some clouds have.
type Feature string

// The features.
const (
	FeatureTags            Feature = "Tags"
	FeatureStatelessGroups Feature = "StatelessGroups"
	FeatureAddressGroups   Feature = "AddressGroups"
	FeatureLogging         Feature = "Logging"
)

// A ProviderConfig is a login to an OpenStack project, for the resources of its
// own namespace.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Namespaced,categories={crossplane,provider,neutron}
// +kubebuilder:printcolumn:name="READY",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].status"
// +kubebuilder:printcolumn:name="PROJECT",type=string,JSONPath=".status.projectName"
// +kubebuilder:printcolumn:name="USERS",type=integer,JSONPath=".status.users"
// +kubebuilder:printcolumn:name="SECRET",type=string,JSONPath=".spec.credentials.secretRef.name"
// +kubebuilder:printcolumn:name="AGE",type=date,JSONPath=".metadata.creationTimestamp"
// +kubebuilder:printcolumn:name="ENDPOINT",type=string,priority=1,JSONPath=".status.endpoint"
// +kubebuilder:printcolumn:name="MESSAGE",type=string,priority=1,JSONPath=".status.conditions[?(@.type=='Ready')].message"
type ProviderConfig struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says how to log in.
	Spec ProviderConfigSpec `json:"spec"`

	// Status says whether that works.
	// +optional
	Status ProviderConfigStatus `json:"status,omitzero"`
}

// ProviderConfigList is a list of ProviderConfigs.
// +kubebuilder:object:root=true
type ProviderConfigList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ProviderConfig `json:"items"`
}

// A ClusterProviderConfig is a login to an OpenStack project, for the resources
// of every namespace that it allows.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,categories={crossplane,provider,neutron}
// +kubebuilder:printcolumn:name="READY",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].status"
// +kubebuilder:printcolumn:name="PROJECT",type=string,JSONPath=".status.projectName"
// +kubebuilder:printcolumn:name="USERS",type=integer,JSONPath=".status.users"
// +kubebuilder:printcolumn:name="SECRET",type=string,JSONPath=".spec.credentials.secretRef.name"
// +kubebuilder:printcolumn:name="AGE",type=date,JSONPath=".metadata.creationTimestamp"
// +kubebuilder:printcolumn:name="ENDPOINT",type=string,priority=1,JSONPath=".status.endpoint"
// +kubebuilder:printcolumn:name="MESSAGE",type=string,priority=1,JSONPath=".status.conditions[?(@.type=='Ready')].message"
type ClusterProviderConfig struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says how to log in.
	Spec ClusterProviderConfigSpec `json:"spec"`

	// Status says whether that works.
	// +optional
	Status ProviderConfigStatus `json:"status,omitzero"`
}

// ClusterProviderConfigList is a list of ClusterProviderConfigs.
// +kubebuilder:object:root=true
type ClusterProviderConfigList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ClusterProviderConfig `json:"items"`
}
