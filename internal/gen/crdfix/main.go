// Command crdfix adds to the provider's CRDs what controller-gen's markers cannot say. Run it in the checkout.
package main

import (
	"io/fs"
	"log"
	"os"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/provider-neutron/provider-neutron/internal/gen/crds"
)

func main() {
	packages, err := os.OpenRoot("package")
	if err != nil {
		log.Fatal(err)
	}
	files, err := fs.Glob(packages.FS(), crds.ProviderFiles)
	for i := 0; err == nil && i < len(files); i++ {
		err = fix(packages, files[i])
	}
	if err != nil {
		log.Fatal(err)
	}
}

func fix(root *os.Root, path string) error {
	text, err := root.ReadFile(path)
	if err != nil {
		return err
	}
	var crd struct {
		extv1.CustomResourceDefinition

		// Status hides the empty one.
		Status *struct{} `json:"status,omitempty"`
	}
	if err := yaml.Unmarshal(text, &crd); err != nil {
		return err
	}
	for _, v := range crd.Spec.Versions {
		crds.KeepNullEntries(v.Schema.OpenAPIV3Schema)
	}
	if text, err = yaml.Marshal(crd); err != nil {
		return err
	}
	return root.WriteFile(path, append([]byte("---\n"), text...), 0o600)
}
