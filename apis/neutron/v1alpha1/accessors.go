package v1alpha1

import (
	"slices"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
)

// Settings returns what the config says about its cloud.
func (p *ProviderConfig) Settings() CloudSettings { return p.Spec.CloudSettings }

// Settings returns what the config says about its cloud.
func (p *ClusterProviderConfig) Settings() CloudSettings { return p.Spec.CloudSettings }

// SecretRef returns where the credentials are: always in the config's namespace.
func (p *ProviderConfig) SecretRef() xpv2.SecretKeySelector {
	return *p.Spec.Credentials.SecretRef.ToSecretKeySelector(p.Namespace)
}

// SecretRef returns where the credentials are.
func (p *ClusterProviderConfig) SecretRef() xpv2.SecretKeySelector {
	return p.Spec.Credentials.SecretRef
}

// Admits reports whether the resources of a namespace may use the config.
func (p *ProviderConfig) Admits(namespace string) bool { return namespace == p.Namespace }

// Admits reports whether the resources of a namespace may use the config.
func (p *ClusterProviderConfig) Admits(namespace string) bool {
	return p.Spec.AllowedNamespaces == nil || slices.Contains(p.Spec.AllowedNamespaces, namespace)
}

// ConfigStatus returns the config's status.
func (p *ProviderConfig) ConfigStatus() *ProviderConfigStatus { return &p.Status }

// ConfigStatus returns the config's status.
func (p *ClusterProviderConfig) ConfigStatus() *ProviderConfigStatus { return &p.Status }
