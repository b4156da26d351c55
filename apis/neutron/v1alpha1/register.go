// Package v1alpha1 holds the provider's managed resources and their configs.
// +kubebuilder:object:generate=true
// +groupName=neutron.m.crossplane.io
// +versionName=v1alpha1
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The API group and version of this package's kinds.
const (
	Group   = "neutron.m.crossplane.io"
	Version = "v1alpha1"
)

// GroupVersion of this package's kinds.
var GroupVersion = schema.GroupVersion{Group: Group, Version: Version}

// AddToScheme registers this package's kinds.
func AddToScheme(s *runtime.Scheme) error {
	for _, k := range Kinds() {
		s.AddKnownTypes(GroupVersion, k.Object, k.List)
	}
	metav1.AddToGroupVersion(s, GroupVersion)
	return nil
}
