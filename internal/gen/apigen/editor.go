package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/provider-neutron/provider-neutron/internal/gen/crds"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

type fields = map[string]extv1.JSONSchemaProps

// editorSchema returns a kind's schema as plain JSON Schema that takes no unknown field.
func editorSchema(k crds.Kind) ([]byte, error) {
	s := k.Schema().DeepCopy()
	s.Schema, s.Title = "http://json-schema.org/draft-07/schema#", k.Spec.Names.Kind
	s.Required = append([]string{"apiVersion", "kind"}, s.Required...)
	s.Properties["apiVersion"], s.Properties["kind"] = constant(k.APIVersion()), constant(k.Spec.Names.Kind)
	s.Properties["metadata"] = metadata()
	if _, ok := s.Properties["status"]; ok {
		s.Properties["status"] = extv1.JSONSchemaProps{Type: "object", Description: "Status is not for you to write."}
	}
	if err := translate("", s); err != nil {
		return nil, err
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(s)
	return out.Bytes(), err
}

func constant(value string) extv1.JSONSchemaProps {
	return extv1.JSONSchemaProps{Type: "string", Enum: []extv1.JSON{{Raw: []byte(strconv.Quote(value))}}}
}

// metadata is ObjectMeta, which a CRD leaves to the API server.
func metadata() extv1.JSONSchemaProps {
	text := extv1.JSONSchemaProps{Type: "string"}
	texts := extv1.JSONSchemaProps{Type: "object", AdditionalProperties: &extv1.JSONSchemaPropsOrBool{Allows: true, Schema: &text}}
	all := fields{"name": text, "generateName": text, "namespace": text, "labels": texts, "annotations": texts}
	for name := range strings.FieldsSeq("creationTimestamp deletionGracePeriodSeconds deletionTimestamp finalizers generation managedFields ownerReferences resourceVersion uid") {
		all[name] = extv1.JSONSchemaProps{}
	}
	return extv1.JSONSchemaProps{Type: "object", Properties: all}
}

// translate replaces Kubernetes' extensions in the schema of a field.
func translate(name string, s *extv1.JSONSchemaProps) error {
	if s.XIntOrString {
		bounds, ok := intOrString[name]
		if !ok {
			return fmt.Errorf("%s is an int-or-string, whose CEL an editor cannot run: add its bounds to internal/gen/apigen", name)
		}
		s.Minimum, s.Maximum, s.Pattern = bounds.Minimum, bounds.Maximum, bounds.Pattern
		s.AnyOf = []extv1.JSONSchemaProps{{Type: "integer"}, {Type: "string"}}
	}
	for _, v := range s.XValidations {
		if m := plainMatch.FindStringSubmatch(v.Rule); m != nil {
			s.Pattern = m[1]
		}
	}
	if s.Properties != nil && s.XPreserveUnknownFields == nil {
		s.AdditionalProperties = &extv1.JSONSchemaPropsOrBool{}
	}
	s.Required = slices.DeleteFunc(s.Required, func(field string) bool { return s.Properties[field].Default != nil })
	s.UniqueItems = s.XListType != nil && *s.XListType == "set"
	s.Description, s.Format = oneLine(s.Description), ""
	s.XIntOrString, s.XPreserveUnknownFields, s.XValidations = false, nil, nil
	s.XListType, s.XListMapKeys, s.XMapType = nil, nil, nil

	if s.Items != nil {
		return translate(name, s.Items.Schema)
	}
	for name, field := range s.Properties {
		if err := translate(name, &field); err != nil {
			return err
		}
		s.Properties[name] = field
	}
	return nil
}

// plainMatch is a pattern that is written in CEL for the sake of its message.
var plainMatch = regexp.MustCompile(`^self\.matches\('([^'\\]+)'\)$`)

const portPattern = `([1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5])`

// intOrString has, by field, what the CRDs say in CEL for the sake of its messages.
var intOrString = fields{
	"ports":    {Minimum: new(1.0), Maximum: new(65535.0), Pattern: "^(0-65535|" + portPattern + "(-" + portPattern + ")?)$"},
	"protocol": {Minimum: new(1.0), Maximum: new(255.0), Pattern: protocolPattern()},
}

// protocolPattern spells out both cases of each letter: an editor's JavaScript has no (?i).
func protocolPattern() string {
	names := []string{"any", "icmpv6"}
	for n := 1; n <= 255; n++ {
		if name := rule.Protocol(n).String(); name != strconv.Itoa(n) {
			names = append(names, name)
		}
	}
	var pattern strings.Builder
	for _, r := range strings.Join(names, "|") {
		if unicode.IsLetter(r) {
			fmt.Fprintf(&pattern, "[%c%c]", r, unicode.ToUpper(r))
		} else {
			pattern.WriteRune(r)
		}
	}
	return "^(" + pattern.String() + "|[1-9][0-9]?|1[0-9]{2}|2[0-4][0-9]|25[0-5])$"
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
