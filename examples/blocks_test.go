package examples

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/provider-neutron/provider-neutron/internal/clients/credentials"
)

// An object is decoded YAML, as Kubernetes' validators take it.
type object = map[string]any

var (
	wholeObject = regexp.MustCompile(`(?m)^apiVersion:`)
	cloudsYAML  = regexp.MustCompile(`(?m)^clouds:`)
)

// checkBlock checks whole objects, a clouds.yaml, or a part of an object.
func (c cluster) checkBlock(ctx context.Context, text string) error {
	switch {
	case wholeObject.MatchString(text):
		return c.check(ctx, "block", text)
	case cloudsYAML.MatchString(text):
		_, err := credentials.Parse(map[string][]byte{"clouds.yaml": []byte(text)}, credentials.Source{Key: "clouds.yaml"})
		return err
	}
	var value any
	if err := yaml.UnmarshalStrict([]byte(text), &value); err != nil {
		return err
	}
	// A part needs no label: it is enough that some place in some kind takes it.
	refusals := errors.New("no kind has a place that takes this")
	for _, k := range c.kinds {
		for _, p := range placesFor(value, k.Spec.Names.Kind, k.Schema()) {
			err := p.check(ctx, value)
			if err == nil {
				return c.checkInputs(ctx, value)
			}
			refusals = errors.Join(refusals, fmt.Errorf("as %s: %w", p.path, err))
		}
	}
	return refusals
}

// checkInputs checks the whole objects within a part, such as a pipeline step's input.
func (c cluster) checkInputs(ctx context.Context, value any) (err error) {
	switch v := value.(type) {
	case []any:
		for _, item := range v {
			err = errors.Join(err, c.checkInputs(ctx, item))
		}
	case object:
		if input, ok := v["input"].(object); ok {
			text, _ := json.Marshal(input)
			return c.check(ctx, "input", string(text))
		}
		return c.checkInputs(ctx, slices.Collect(maps.Values(v)))
	}
	return err
}

// A place is an object or a list within a kind.
type place struct {
	path   string
	schema *extv1.JSONSchemaProps
}

// placesFor returns the places under s that have the fields of an object, or of a list's first.
func placesFor(value any, path string, s *extv1.JSONSchemaProps) (found []place) {
	first, inner := value, s
	if list, ok := value.([]any); ok && len(list) > 0 && s.Items != nil {
		first, inner = list[0], s.Items.Schema
	}
	fields, _ := first.(object)
	unknown := func(name string) bool { _, ok := inner.Properties[name]; return !ok }
	if len(fields) > 0 && !slices.ContainsFunc(slices.Collect(maps.Keys(fields)), unknown) {
		found = append(found, place{path, s})
	}
	if s.Items != nil {
		return append(found, placesFor(value, path+"[]", s.Items.Schema)...)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		found = append(found, placesFor(value, path+"."+name, new(s.Properties[name]))...)
	}
	return found
}

// check runs the API server's validators. The outermost object may leave out any field.
func (p place) check(ctx context.Context, value any) error {
	partial := p.schema.DeepCopy()
	partial.Required, partial.XValidations = nil, nil
	if spec, ok := partial.Properties["spec"]; ok {
		spec.Required, spec.XValidations = nil, nil
		partial.Properties["spec"] = spec
	}
	var props apiextensions.JSONSchemaProps
	if err := extv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(partial, &props, nil); err != nil {
		return err
	}
	structure, err := structural.NewStructural(&props)
	if err != nil {
		return err
	}
	validator, _, err := validation.NewSchemaValidator(&props)
	if err != nil {
		return err
	}
	_, isRoot := partial.Properties["apiVersion"]
	track := structural.UnknownFieldPathOptions{TrackUnknownFieldPaths: true}
	if unknown := pruning.PruneWithOptions(runtime.DeepCopyJSONValue(value), structure, isRoot, track); len(unknown) > 0 {
		return fmt.Errorf("unknown field %s", strings.Join(unknown, ", "))
	}
	errs := validation.ValidateCustomResource(nil, value, validator)
	if len(errs) == 0 {
		errs, _ = cel.NewValidator(structure, false, celconfig.PerCallLimit).Validate(ctx, nil, structure, value, nil, celconfig.RuntimeCELCostBudget)
	}
	return errs.ToAggregate()
}

// unindented is text with no space at the start of a line.
func unindented(text string) string {
	return regexp.MustCompile(`(?m)^ +`).ReplaceAllString("\n"+text, "")
}

func TestYAMLInTheManualIsValid(t *testing.T) {
	c, count := theCluster(t), 0
	// Other tools' YAML must be quoted from a file that has tests of its own.
	var tested strings.Builder
	for _, file := range glob(t, platform+"/*", "cluster/monitoring/*.yaml") {
		tested.WriteString(unindented(read(t, file)))
	}
	for _, file := range manual(t) {
		for _, b := range parsePage(read(t, file)).blocks {
			if count++; strings.Contains(tested.String(), unindented(b.text)) {
				continue
			}
			if err := c.checkBlock(t.Context(), b.text); err != nil {
				t.Errorf("%s:%d: %v", file, b.line, err)
			}
		}
	}
	if count == 0 {
		t.Error("found no YAML in the manual")
	}
}

func TestFaultsInBlocksAreFound(t *testing.T) {
	const (
		policy     = "apiVersion: policy.neutron.m.crossplane.io/v1alpha1\nkind: CloudNetworkPolicy\nmetadata: {name: a}\n"
		guardrails = "{apiVersion: policy.neutron.fn.crossplane.io/v1alpha1, kind: Guardrails, "
	)
	c := theCluster(t)
	for text, want := range map[string]string{
		policy + "spec: {tiers: [{name: a, egres: Open}]}":                                             "egres",
		policy + "spec: {tiers: [{name: a}], flows: [{name: f, from: [b], to: [a], services: [ssh]}]}": `"b"`,

		"apiVersion: pkg.crossplane.io/v1\nkind: Provider\nmetadata: {name: a}\nspec: {parcel: a}":  "parcel",
		"apiVersion: pkg.crossplane.io/v1\nkind: Provider\nmetadata: {name: a}\nspec: {package: a}": "fully qualified",
		"apiVersion: example.org/v1\nkind: Other\nmetadata: {name: a}":                              "Other",

		"flows: [{name: f, from: [a], to: [a], service: [ssh]}]":                          "unknown field flows[0].service",
		"- {name: f, from: [a], to: [a], services: [ssh], action: Drop}":                  "Drop",
		"rules: [{name: a, direction: ingress, protocol: tcp, remote: {self: true}}]":     "needs ports",
		"pipeline: [{step: a, functionRef: {name: a}, input: " + guardrails + "max: 1}}]": "max",

		"tires: []":            "no kind has a place",
		"tiers: []\ntiers: []": "already set",
		"clouds: {a: {}}":      "auth",
	} {
		if err := c.checkBlock(t.Context(), text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\nwant an error with %q, got %v", text, want, err)
		}
	}
}
