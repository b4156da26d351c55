package compat

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/provider-neutron/provider-neutron/internal/netpol/manifest"
)

func TestEveryKindIsStoredAndStillValid(t *testing.T) {
	files, err := filepath.Glob("stored/*/*/*/objects.yaml")
	if err != nil {
		t.Fatal(err)
	}
	stored := sets.New[string]()
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		docs, err := manifest.Read(file, bytes.NewReader(text))
		if err != nil {
			t.Fatal(err)
		}
		for _, d := range docs {
			stored.Insert(d.APIVersion + " " + d.Kind)
			if _, problems := d.Validate(); len(problems) > 0 {
				t.Error(problems)
			}
		}
	}
	for _, k := range load(t, packageDir) {
		for _, v := range k.Spec.Versions {
			if kind := k.Spec.Group + "/" + v.Name + " " + k.Spec.Names.Kind; !stored.Has(kind) {
				t.Errorf("no fixture under apis/compat/stored has a %s: add one, as docs/reference/compatibility.md says", kind)
			}
		}
	}
}
