// Package v1alpha1 holds ClusterGuardrails.
// +kubebuilder:object:generate=true
// +groupName=neutron.m.crossplane.io
// +versionName=v1alpha1
package v1alpha1

import (
	"k8s.io/apimachinery/pkg/runtime"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
)

// The names of the kind and of its resource.
const (
	Kind     = "ClusterGuardrails"
	Resource = "clusterguardrails"
)

// AddToScheme registers the kind.
func AddToScheme(s *runtime.Scheme) error {
	s.AddKnownTypes(neutron.GroupVersion, &ClusterGuardrails{}, &ClusterGuardrailsList{})
	return nil
}
