package main

import (
	"fmt"
	"strings"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// isReference reports whether an object is just a name, which needs no row of its own.
func isReference(s *extv1.JSONSchemaProps) bool {
	_, named := s.Properties["name"]
	return named && len(s.Properties) == 1
}

// typeOf words a field's type, bounds and default, as in "list (1 to 256) of string".
func typeOf(s *extv1.JSONSchemaProps) string {
	text := s.Type
	switch {
	case s.Items != nil:
		text = "list" + bounds(s.MinItems, s.MaxItems, "") + " of " + typeOf(s.Items.Schema)
		if len(s.XListMapKeys) > 0 {
			text += ", by " + code(s.XListMapKeys)
		}
	case s.XIntOrString:
		text = "integer or string"
	case s.Enum != nil:
		var values []string
		for _, v := range s.Enum {
			values = append(values, strings.Trim(string(v.Raw), `"`))
		}
		text = code(values)
	case isReference(s):
		text = "`{name}`"
	case s.AdditionalProperties != nil:
		values := *s.AdditionalProperties.Schema
		values.Default = nil // It only stands for a null.
		text = "map" + bounds(s.MinProperties, s.MaxProperties, "") + " of " + typeOf(&values)
	default:
		text += bounds(s.Minimum, s.Maximum, "") + bounds(nil, s.MaxLength, " characters")
	}
	if s.Default != nil {
		text += "; default `" + strings.NewReplacer(`":`, `": `, `,`, `, `).Replace(string(s.Default.Raw)) + "`"
	}
	return text
}

func bounds[N int64 | float64](least, most *N, unit string) string {
	switch {
	case least != nil && most != nil:
		return fmt.Sprintf(" (%v to %v%s)", *least, *most, unit)
	case least != nil:
		return fmt.Sprintf(" (≥ %v%s)", *least, unit)
	case most != nil:
		return fmt.Sprintf(" (≤ %v%s)", *most, unit)
	}
	return ""
}
