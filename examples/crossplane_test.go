package examples

import (
	"errors"
	"fmt"
	"strings"

	"golang.org/x/tools/go/packages"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-tools/pkg/crd"
	crdmarkers "sigs.k8s.io/controller-tools/pkg/crd/markers"
	"sigs.k8s.io/controller-tools/pkg/loader"
	"sigs.k8s.io/controller-tools/pkg/markers"
)

const crossplaneAPIs = "github.com/crossplane/crossplane/apis/v2/"

// crossplaneKinds are those of Crossplane's that users write, by their package in its API module.
var crossplaneKinds = map[string][]string{
	"apiextensions/v1":       {"Composition"},
	"apiextensions/v1alpha1": {"ManagedResourceActivationPolicy"},
	"pkg/v1":                 {"Configuration", "Function", "Provider"},
	"pkg/v1beta1":            {"DeploymentRuntimeConfig", "ImageConfig"},
	"protection/v1beta1":     {"ClusterUsage", "Usage"},
}

// crossplaneCRDs generates their CRDs as Crossplane does, from the types that this module
// requires anyway. The files are only in Crossplane's source, which needs another toolchain.
func crossplaneCRDs() ([]*extv1.CustomResourceDefinition, error) {
	var paths []string
	for path := range crossplaneKinds {
		paths = append(paths, crossplaneAPIs+path)
	}
	registry := &markers.Registry{}
	roots, err := loader.LoadRoots(paths...)
	if err := errors.Join(err, crdmarkers.Register(registry)); err != nil {
		return nil, fmt.Errorf("cannot load Crossplane's types: %w", err)
	}
	parser := &crd.Parser{
		Collector:                  &markers.Collector{Registry: registry},
		Checker:                    &loader.TypeChecker{NodeFilters: []loader.NodeFilter{crd.Generator{}.CheckFilter()}},
		GenerateEmbeddedObjectMeta: true,
	}
	crd.AddKnownTypes(parser)
	for _, root := range roots {
		parser.NeedPackage(root)
	}
	var all []*extv1.CustomResourceDefinition
	for _, root := range roots {
		for _, kind := range crossplaneKinds[strings.TrimPrefix(root.PkgPath, crossplaneAPIs)] {
			id := schema.GroupKind{Group: parser.GroupVersions[root].Group, Kind: kind}
			parser.NeedCRDFor(id, new(0))
			found, ok := parser.CustomResourceDefinitions[id]
			if !ok {
				return nil, fmt.Errorf("%s has no kind %s", root.PkgPath, kind)
			}
			crd.FixTopLevelMetadata(found)
			all = append(all, &found)
		}
	}
	// Only the types that a schema reaches are checked, so type errors are expected elsewhere.
	if loader.PrintErrors(roots, packages.TypeError) {
		return nil, errors.New("cannot read Crossplane's types")
	}
	return all, nil
}
