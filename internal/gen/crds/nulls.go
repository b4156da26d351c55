package crds

import extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

// KeepNullEntries has the API server read a null in any map of strings as "". It would otherwise
// drop the entry, and a selector such as {role: web, env: } would select more than it says.
// No marker of controller-gen can give a map's values a default.
func KeepNullEntries(s *extv1.JSONSchemaProps) {
	if values := s.AdditionalProperties; values != nil && values.Schema != nil && values.Schema.Type == "string" {
		values.Schema.Default = &extv1.JSON{Raw: []byte(`""`)}
	}
	if s.Items != nil && s.Items.Schema != nil {
		KeepNullEntries(s.Items.Schema)
	}
	for _, property := range s.Properties {
		KeepNullEntries(&property) // What it changes is behind a pointer.
	}
}
