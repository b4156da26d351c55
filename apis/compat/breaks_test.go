package compat

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/provider-neutron/provider-neutron/internal/gen/crds"
)

// breaks lists the changes that could fail a manifest, a stored object or a script.
// A change that it does not know to be harmless counts as one.
// crdify would not do: it checks neither short names nor columns, nor an XRD's claim.
func breaks(before, after []crds.Kind) []string {
	var r report
	for _, was := range before {
		if now, ok := find(after, func(k crds.Kind) bool { return k.Name == was.Name }); ok {
			r.kind(was, now)
		} else {
			r.add(was.Spec.Names.Kind, "was removed")
		}
	}
	return r
}

type report []string

func (r *report) add(path, format string, args ...any) {
	*r = append(*r, path+": "+fmt.Sprintf(format, args...))
}

func find[T any](list []T, match func(T) bool) (found T, ok bool) {
	if i := slices.IndexFunc(list, match); i >= 0 {
		return list[i], true
	}
	return found, false
}

// missing returns the elements of a that b lacks.
func missing[T any](a, b []T) []T {
	return slices.DeleteFunc(slices.Clone(a), func(x T) bool {
		return slices.ContainsFunc(b, func(y T) bool { return reflect.DeepEqual(x, y) })
	})
}

func (r *report) kind(was, now crds.Kind) {
	path := was.Spec.Names.Kind
	names := func(k crds.Kind) []string {
		n := k.Spec.Names
		return slices.Concat([]string{n.Kind, n.ListKind, n.Singular}, n.ShortNames, n.Categories)
	}
	for _, name := range missing(names(was), append(names(now), "")) {
		r.add(path, "no longer goes by %s", name)
	}
	if was.Spec.Scope != now.Spec.Scope {
		r.add(path, "changed its scope")
	}
	if was.XRD != nil && now.XRD != nil && !reflect.DeepEqual(compositionOf(was), compositionOf(now)) {
		r.add(path, "changed the Composition that it gets")
	}
	for _, v := range was.Spec.Versions {
		if same, ok := find(now.Spec.Versions, func(w extv1.CustomResourceDefinitionVersion) bool { return w.Name == v.Name }); ok && (same.Served || !v.Served) {
			r.version(path, v, same)
		} else {
			r.add(path, "no longer serves %s", v.Name)
		}
	}
}

func compositionOf(k crds.Kind) []any {
	return []any{k.XRD.Spec.DefaultCompositionRef, k.XRD.Spec.EnforcedCompositionRef}
}

func (r *report) version(path string, was, now extv1.CustomResourceDefinitionVersion) {
	if !reflect.DeepEqual(was.Subresources, now.Subresources) {
		r.add(path, "changed its subresources")
	}
	for _, column := range missing(was.AdditionalPrinterColumns, now.AdditionalPrinterColumns) {
		r.add(path, "lost or changed the column %s", column.Name)
	}
	r.schema(path, was.Schema.OpenAPIV3Schema, now.Schema.OpenAPIV3Schema)
}

// judged are the keywords that may change in some ways, or in any.
var judged = cmpopts.IgnoreFields(extv1.JSONSchemaProps{},
	"Description", "Title", "Example", "ExternalDocs", "Properties", "Items", "AdditionalProperties", "Required", "Enum", "Pattern", "Default", "XValidations",
	"Minimum", "Maximum", "MinLength", "MaxLength", "MinItems", "MaxItems", "MinProperties", "MaxProperties")

func (r *report) schema(path string, was, now *extv1.JSONSchemaProps) {
	if diff := cmp.Diff(*was, *now, judged); diff != "" {
		r.add(path, "changed its type or structure (-was +now):\n%s", diff)
	}
	r.values(path, was, now)
	for _, name := range missing(now.Required, was.Required) {
		r.add(path+"."+name, "is now required")
	}
	for _, name := range slices.Sorted(maps.Keys(was.Properties)) {
		if field, ok := now.Properties[name]; ok {
			r.schema(path+"."+name, new(was.Properties[name]), &field)
		} else {
			r.add(path+"."+name, "was removed")
		}
	}
	for name, field := range now.Properties {
		// It would appear in stored objects, and change a policy's appliedSpecHash.
		if _, old := was.Properties[name]; !old && field.Default != nil {
			r.add(path+"."+name, "is new and has a default: apply that in code")
		}
	}
	switch a, b := elements(was), elements(now); {
	case a != nil && b != nil:
		if b = new(*b); was.AdditionalProperties != nil && a.Default == nil {
			b.Default = nil // In a map it replaces only a null, which was never stored.
		}
		r.schema(path+"[]", a, b)
	case a != b:
		r.add(path, "changed what it holds")
	}
}

// elements returns the schema of a list's items or a map's values, or nil.
func elements(s *extv1.JSONSchemaProps) *extv1.JSONSchemaProps {
	switch {
	case s.Items != nil:
		return s.Items.Schema
	case s.AdditionalProperties != nil:
		return s.AdditionalProperties.Schema
	}
	return nil
}

func (r *report) values(path string, was, now *extv1.JSONSchemaProps) {
	if now.Enum != nil && (was.Enum == nil || len(missing(was.Enum, now.Enum)) > 0) {
		r.add(path, "has a narrower enum")
	}
	if now.Pattern != "" && now.Pattern != was.Pattern {
		r.add(path, "has a new pattern")
	}
	if !reflect.DeepEqual(was.Default, now.Default) {
		r.add(path, "changed its default")
	}
	for _, rule := range missing(rules(now), rules(was)) {
		if !onlyOfNewField(rule, was) && !slices.ContainsFunc(rules(was), func(old extv1.ValidationRule) bool { return widens(rule, old) }) {
			r.add(path, "has a new CEL rule: %s", rule.Rule)
		}
	}
	for keyword, narrower := range map[string]bool{
		"minimum": raised(was.Minimum, now.Minimum), "maximum": lowered(was.Maximum, now.Maximum),
		"minLength": raised(was.MinLength, now.MinLength), "maxLength": lowered(was.MaxLength, now.MaxLength),
		"minItems": raised(was.MinItems, now.MinItems), "maxItems": lowered(was.MaxItems, now.MaxItems),
		"minProperties": raised(was.MinProperties, now.MinProperties), "maxProperties": lowered(was.MaxProperties, now.MaxProperties),
	} {
		if narrower {
			r.add(path, "has a narrower %s", keyword)
		}
	}
}

// widens reports whether a rule is an old one with one more alternative.
func widens(now, was extv1.ValidationRule) bool {
	added, ok := strings.CutPrefix(now.Rule, was.Rule+" || ")
	return ok && !strings.Contains(added, "?")
}

// onlyOfNewField reports whether a rule holds for all that lacks a field which the old schema did not have.
func onlyOfNewField(rule extv1.ValidationRule, was *extv1.JSONSchemaProps) bool {
	m := regexp.MustCompile(`^!has\(self\.(\w+)\) \|\| [^?]*$`).FindStringSubmatch(rule.Rule)
	return m != nil && !slices.Contains(slices.Collect(maps.Keys(was.Properties)), m[1])
}

// rules returns what the CEL rules check, without how they word it.
func rules(s *extv1.JSONSchemaProps) (out []extv1.ValidationRule) {
	for _, v := range s.XValidations {
		out = append(out, extv1.ValidationRule{Rule: strings.TrimSpace(v.Rule), OptionalOldSelf: v.OptionalOldSelf})
	}
	return out
}

func raised[N int64 | float64](was, now *N) bool  { return now != nil && (was == nil || *now > *was) }
func lowered[N int64 | float64](was, now *N) bool { return now != nil && (was == nil || *now < *was) }
