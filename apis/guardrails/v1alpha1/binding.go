package v1alpha1

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// Binds reports whether the guardrails bind a namespace. namespaceLabels is called only if the
// name does not tell, since reading namespaces takes a permission that no package can bring.
// A selector that cannot be read binds nothing, and is a fault of the spec.
func (s *ClusterGuardrailsSpec) Binds(namespace string, namespaceLabels func() (map[string]string, error)) (bool, error) {
	if s.NamespaceSelector == nil {
		return true, nil
	}
	selector, err := metav1.LabelSelectorAsSelector(s.NamespaceSelector)
	if err != nil {
		return false, nil //nolint:nilerr // The compiler reports it.
	}
	name := labels.Set{corev1.LabelMetadataName: namespace}
	requirements, _ := selector.Requirements()
	if slices.ContainsFunc(requirements, func(r labels.Requirement) bool { return name.Has(r.Key()) && !r.Matches(name) }) {
		return false, nil
	}
	if !s.NeedsLabels() {
		return true, nil
	}
	found, err := namespaceLabels()
	return err == nil && selector.Matches(labels.Merge(found, name)), err
}

// NeedsLabels reports whether the selector goes by more than a namespace's name.
func (s *ClusterGuardrailsSpec) NeedsLabels() bool {
	selector, err := metav1.LabelSelectorAsSelector(s.NamespaceSelector)
	if err != nil {
		return false
	}
	requirements, _ := selector.Requirements()
	return slices.ContainsFunc(requirements, func(r labels.Requirement) bool { return r.Key() != corev1.LabelMetadataName })
}

// Digest identifies all that a policy is compiled with. It is empty if there is nothing. Blocks are
// left out: the provider applies them, so no policy need be composed again.
func (s *ClusterGuardrailsSpec) Digest() string {
	compiled := ClusterGuardrailsSpec{GuardrailsSpec: s.GuardrailsSpec, AttachmentModes: s.AttachmentModes}
	text, _ := json.Marshal(compiled) //nolint:errchkjson // Only a time could fail, and it has none.
	if string(text) == "{}" {
		return ""
	}
	sum := sha256.Sum256(text)
	return fmt.Sprintf("%x", sum[:8])
}
