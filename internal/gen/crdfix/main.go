// Command crdfix adds to the CRDs in a folder what controller-gen's markers cannot say.
package main

import (
	"log"
	"os"
	"path/filepath"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/provider-neutron/provider-neutron/internal/gen/crds"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: crdfix FOLDER")
	}
	files, err := filepath.Glob(filepath.Join(os.Args[1], "*.yaml"))
	for i := 0; err == nil && i < len(files); i++ {
		err = fix(files[i])
	}
	if err != nil {
		log.Fatal(err)
	}
}

func fix(path string) error {
	text, err := os.ReadFile(path)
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
	return os.WriteFile(path, append([]byte("---\n"), text...), 0o600)
}
