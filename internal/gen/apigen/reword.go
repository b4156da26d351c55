package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"
)

// inherited describes, as this provider treats them, the fields that its kinds get
// from Crossplane's types. No marker can reach those.
//
//nolint:gosec // These describe fields, and hold no credential.
var inherited = map[string]string{
	"spec.managementPolicies": `ManagementPolicies are what the provider may do in Neutron: "*" alone, or Observe with any of the others. ` +
		`[Observe] changes nothing, and a list without Delete leaves the resource behind.`,
	"spec.providerConfigRef":                                  "ProviderConfigRef names the login, and so the cloud and the project.",
	"spec.providerConfigRef.kind":                             "Kind is ProviderConfig, for one in the same namespace, or ClusterProviderConfig.",
	"spec.providerConfigRef.name":                             "Name of the config.",
	"spec.writeConnectionSecretToRef":                         "WriteConnectionSecretToRef is of no use here: this kind has no connection details.",
	"spec.reconciliationPolicy.exponentialFailureRateLimiter": "ExponentialFailureRateLimiter doubles the wait after each failure, from baseDelay (1s at least) to maxDelay (60s at least).",
	"status.observedGeneration":                               "ObservedGeneration is the metadata.generation that the status describes.",
	"status.lastHandledReconcileAt":                           "LastHandledReconcileAt repeats the annotation crossplane.io/reconcile-requested-at once that pass has run.",

	"spec.credentials.secretRef.key":       "Key of the Secret that holds clouds.yaml.",
	"status.conditions.observedGeneration": "ObservedGeneration is the metadata.generation that the condition describes.",
}

func rewordCRDs(pattern string) error {
	files, err := filepath.Glob(pattern)
	if err != nil {
		return err
	}
	for _, file := range files {
		text, err := os.ReadFile(file) //nolint:gosec // A file of the checkout.
		if err == nil {
			text, err = rewordCRD(text)
		}
		if err == nil {
			err = write(file, text)
		}
		if err != nil {
			return fmt.Errorf("cannot reword %s: %w", file, err)
		}
	}
	return nil
}

func rewordCRD(text []byte) ([]byte, error) {
	crd := &extv1.CustomResourceDefinition{}
	if err := yaml.UnmarshalStrict(text, crd); err != nil {
		return nil, err
	}
	for _, v := range crd.Spec.Versions {
		reword("", v.Schema.OpenAPIV3Schema)
	}
	object, err := runtime.DefaultUnstructuredConverter.ToUnstructured(crd)
	if err != nil {
		return nil, err
	}
	delete(object, "status")
	text, err = yaml.Marshal(object)
	return append([]byte("---\n"), text...), err
}

func reword(path string, s *extv1.JSONSchemaProps) {
	if text, ok := inherited[path]; ok {
		s.Description = text
	}
	// kubectl explain keeps a comment's line breaks, and adds its own.
	s.Description, element(s).Description = oneLine(s.Description), oneLine(element(s).Description)
	fields := element(s).Properties
	for name, field := range fields {
		reword(strings.TrimPrefix(path+"."+name, "."), &field)
		fields[name] = field
	}
}

// element returns the schema of a list's items, or else the schema itself.
func element(s *extv1.JSONSchemaProps) *extv1.JSONSchemaProps {
	if s.Items != nil {
		return s.Items.Schema
	}
	return s
}
