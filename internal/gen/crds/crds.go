// Package crds lists the kinds that the packages define, for generators and tests.
package crds

import (
	"fmt"
	"io/fs"

	"github.com/crossplane/crossplane-runtime/v2/pkg/xcrd"
	xrdv1 "github.com/crossplane/crossplane/apis/v2/apiextensions/v1"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

// Where the definitions are in the package folder.
const (
	ProviderFiles = "provider/crds/*.yaml"
	InputFiles    = "function/input/*.yaml"
	XRDFiles      = "configuration/xrd-*.yaml"
)

// A Kind is a CRD as a cluster gets it.
type Kind struct {
	*extv1.CustomResourceDefinition

	// XRD is what Crossplane derives the CRD from, if it does.
	XRD *xrdv1.CompositeResourceDefinition
}

// Version returns the version in which objects are stored.
func (k Kind) Version() extv1.CustomResourceDefinitionVersion {
	for _, v := range k.Spec.Versions {
		if v.Storage {
			return v
		}
	}
	return k.Spec.Versions[0]
}

// APIVersion returns the group and that version.
func (k Kind) APIVersion() string { return k.Spec.Group + "/" + k.Version().Name }

// Schema returns the schema of that version.
func (k Kind) Schema() *extv1.JSONSchemaProps { return k.Version().Schema.OpenAPIV3Schema }

// Load reads a tree that is laid out as the package folder is.
func Load(tree fs.FS) ([]Kind, error) {
	var kinds []Kind
	for _, pattern := range []string{ProviderFiles, InputFiles} {
		found, err := read[extv1.CustomResourceDefinition](tree, pattern)
		if err != nil {
			return nil, err
		}
		for _, crd := range found {
			kinds = append(kinds, Kind{CustomResourceDefinition: crd})
		}
	}
	xrds, err := read[xrdv1.CompositeResourceDefinition](tree, XRDFiles)
	if err != nil {
		return nil, err
	}
	for _, xrd := range xrds {
		derivations := []func(*xrdv1.CompositeResourceDefinition) (*extv1.CustomResourceDefinition, error){xcrd.ForCompositeResource}
		if xrd.OffersClaim() {
			derivations = append(derivations, xcrd.ForCompositeResourceClaim)
		}
		for _, derive := range derivations {
			crd, err := derive(xrd)
			if err != nil {
				return nil, fmt.Errorf("cannot derive a CRD from %s: %w", xrd.Name, err)
			}
			crd.OwnerReferences = nil // An XRD in a file has no UID to refer to.
			kinds = append(kinds, Kind{crd, xrd})
		}
	}
	return kinds, nil
}

func read[T any](tree fs.FS, pattern string) ([]*T, error) {
	files, err := fs.Glob(tree, pattern)
	if err != nil || len(files) == 0 {
		return nil, fmt.Errorf("no file matches %s", pattern)
	}
	all := make([]*T, len(files))
	for i, file := range files {
		text, err := fs.ReadFile(tree, file)
		if err == nil {
			err = yaml.Unmarshal(text, &all[i])
		}
		if err != nil {
			return nil, fmt.Errorf("cannot read %s: %w", file, err)
		}
	}
	return all, nil
}
