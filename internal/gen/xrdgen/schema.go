package main

import (
	"encoding/json"
	"fmt"
	"strings"

	"golang.org/x/tools/go/packages"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-tools/pkg/crd"
	crdmarkers "sigs.k8s.io/controller-tools/pkg/crd/markers"
	"sigs.k8s.io/controller-tools/pkg/loader"
	"sigs.k8s.io/controller-tools/pkg/markers"

	"github.com/provider-neutron/provider-neutron/internal/gen/crds"
)

// loadSchema returns the OpenAPI schema of a policy, as JSON, read from the
// types and markers of the package at path as controller-gen reads them.
func loadSchema(path string) ([]byte, error) {
	roots, err := loader.LoadRoots(path)
	if err != nil {
		return nil, fmt.Errorf("cannot load %s: %w", path, err)
	}
	if len(roots) != 1 {
		return nil, fmt.Errorf("%s matches %d packages, want one", path, len(roots))
	}
	registry := &markers.Registry{}
	if err := crdmarkers.Register(registry); err != nil {
		return nil, fmt.Errorf("cannot register markers: %w", err)
	}
	parser := &crd.Parser{
		Collector: &markers.Collector{Registry: registry},
		Checker:   &loader.TypeChecker{NodeFilters: []loader.NodeFilter{crd.Generator{}.CheckFilter()}},
	}
	crd.AddKnownTypes(parser)
	parser.NeedPackage(roots[0])

	schemaOf := func(name string) extv1.JSONSchemaProps {
		id := crd.TypeIdent{Package: roots[0], Name: name}
		parser.NeedFlattenedSchemaFor(id)
		return parser.FlattenedSchemata[id]
	}
	schema := extv1.JSONSchemaProps{
		Description: "A network policy for OpenStack. Each of its tiers becomes a Neutron security group.",
		Type:        "object",
		Required:    []string{"spec"},
		Properties:  map[string]extv1.JSONSchemaProps{"spec": schemaOf("PolicySpec"), "status": schemaOf("PolicyStatus")},
	}

	// Only the types that the schema reaches are checked, so type errors are
	// expected elsewhere. controller-gen drops them too.
	if loader.PrintErrors(roots, packages.TypeError) {
		return nil, fmt.Errorf("cannot read the types of %s", path)
	}
	crd.EditSchema(&schema, unwrapper{})
	crds.KeepNullEntries(&schema)
	return json.Marshal(schema)
}

// An unwrapper joins the lines of each description: kubectl explain keeps a comment's
// line breaks, and adds its own.
type unwrapper struct{}

func (u unwrapper) Visit(s *extv1.JSONSchemaProps) crd.SchemaVisitor {
	if s != nil {
		s.Description = strings.Join(strings.Fields(s.Description), " ")
	}
	return u
}
