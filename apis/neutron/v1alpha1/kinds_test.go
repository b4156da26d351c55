package v1alpha1_test

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/randfill"

	guardrailsv1 "github.com/provider-neutron/provider-neutron/apis/guardrails/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/gen/crds"
)

func TestTheTableHasEveryKindThatHasACRD(t *testing.T) {
	all, err := crds.Load(os.DirFS(filepath.Join("..", "..", "..", "package")))
	if err != nil {
		t.Fatal(err)
	}
	var want, got []string
	for _, crd := range all {
		if crd.Spec.Group == v1alpha1.Group && crd.Spec.Names.Kind != guardrailsv1.Kind { // That has a package of its own.
			want = append(want, crd.Spec.Names.Kind)
		}
	}
	for _, k := range v1alpha1.Kinds() {
		got = append(got, k.Name)
		if o, l := reflect.TypeOf(k.Object).Elem().Name(), reflect.TypeOf(k.List).Elem().Name(); o != k.Name || l != k.Name+"List" {
			t.Errorf("the row of %s has the types %s and %s", k.Name, o, l)
		}
	}
	if diff := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got))); diff != "" {
		t.Errorf("-CRDs, +table:\n%s", diff)
	}
}

// A reference that References leaves out would be followed only by polls.
func TestEveryReferenceIsWatched(t *testing.T) {
	referenced := map[string]bool{}
	for _, k := range v1alpha1.Kinds() {
		referenced[k.Name] = k.Referenced
	}
	for _, k := range v1alpha1.Kinds() {
		mg, ok := k.Object.(interface {
			References() []v1alpha1.KindReference
		})
		if !ok {
			continue
		}
		spec := reflect.ValueOf(mg).Elem().FieldByName("Spec").FieldByName("ForProvider")
		randfill.NewWithSeed(1).NilChance(0).NumElements(2, 2).Fill(spec.Addr().Interface())
		var got []string
		for _, r := range mg.References() {
			if got = append(got, r.Ref.Name); !referenced[r.Kind] {
				t.Errorf("%s refers to %s, which the table does not mark as Referenced", k.Name, r.Kind)
			}
		}
		for _, name := range referencesIn(spec) {
			if !slices.Contains(got, name) {
				t.Errorf("%s has a reference that References leaves out", k.Name)
			}
		}
	}
}

func referencesIn(v reflect.Value) (names []string) {
	switch v = reflect.Indirect(v); {
	case !v.IsValid(): // The zone of a time.
	case v.Type() == reflect.TypeFor[v1alpha1.Reference]():
		return []string{v.FieldByName("Name").String()}
	case v.Type() == reflect.TypeFor[v1alpha1.PortPolicy](): // Its groups have a watch of their own.
	case v.Kind() == reflect.Struct:
		for _, field := range v.Fields() {
			names = append(names, referencesIn(field)...)
		}
	case v.Kind() == reflect.Slice:
		for i := range v.Len() {
			names = append(names, referencesIn(v.Index(i))...)
		}
	}
	return names
}
