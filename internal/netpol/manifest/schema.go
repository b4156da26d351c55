package manifest

import (
	"fmt"
	"sync"

	"github.com/crossplane/crossplane-runtime/v2/pkg/xcrd"
	xrdv1 "github.com/crossplane/crossplane/apis/v2/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"sigs.k8s.io/yaml"

	packages "github.com/provider-neutron/provider-neutron/package"
)

// A schema is what the API server makes of a CRD.
type schema struct {
	structure  *structural.Structural
	values     validation.SchemaValidator
	rules      *cel.Validator
	namespaced bool
}

// fromCRD returns a function that loads a schema when it is first needed.
func fromCRD(file string) func() (*schema, error) {
	return sync.OnceValues(func() (*schema, error) {
		crd, err := embedded[extv1.CustomResourceDefinition](file)
		if err != nil {
			return nil, err
		}
		return newSchema(crd)
	})
}

// fromXRD is fromCRD for a CRD that Crossplane derives, with its own fields.
func fromXRD(file string, claim bool) func() (*schema, error) {
	return sync.OnceValues(func() (*schema, error) {
		xrd, err := embedded[xrdv1.CompositeResourceDefinition]("configuration/" + file)
		if err != nil {
			return nil, err
		}
		derive := xcrd.ForCompositeResource
		if claim {
			derive = xcrd.ForCompositeResourceClaim
		}
		crd, err := derive(xrd)
		if err != nil {
			return nil, fmt.Errorf("cannot derive a CRD from %s: %w", file, err)
		}
		return newSchema(crd)
	})
}

func embedded[T any](file string) (*T, error) {
	text, err := packages.Schemas.ReadFile(file)
	if err != nil {
		return nil, err
	}
	out := new(T)
	return out, yaml.Unmarshal(text, out)
}

func newSchema(crd *extv1.CustomResourceDefinition) (*schema, error) {
	var props apiextensions.JSONSchemaProps
	err := extv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(crd.Spec.Versions[0].Schema.OpenAPIV3Schema, &props, nil)
	s := &schema{namespaced: crd.Spec.Scope == extv1.NamespaceScoped}
	if err == nil {
		s.structure, err = structural.NewStructural(&props)
	}
	if err == nil {
		s.values, _, err = validation.NewSchemaValidator(&props)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the schema of %s: %w", crd.Name, err)
	}
	s.rules = cel.NewValidator(s.structure, true, celconfig.PerCallLimit)
	return s, nil
}
