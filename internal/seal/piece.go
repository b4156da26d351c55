package seal

import (
	"crypto/sha256"
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
)

const (
	root        = "spec.forProvider"
	digestBytes = 8
)

type digest [digestBytes]byte

// A field is a value within an object, which may be set through it.
type field struct {
	path  string
	value reflect.Value
}

// A piece is what one digest stands for: an item of a keyed list, or another field of forProvider.
type piece struct {
	field

	// index is that of the field, or of the item's list, in forProvider.
	index int
	item  bool
}

func parametersOf(o Object) reflect.Value {
	switch o := o.(type) {
	case *neutron.SecurityGroup:
		return reflect.ValueOf(&o.Spec.ForProvider).Elem()
	case *neutron.PortAttachment:
		return reflect.ValueOf(&o.Spec.ForProvider).Elem()
	case *neutron.RBACPolicy:
		return reflect.ValueOf(&o.Spec.ForProvider).Elem()
	case *neutron.SecurityGroupLog:
		return reflect.ValueOf(&o.Spec.ForProvider).Elem()
	}
	return reflect.ValueOf(struct{}{})
}

// piecesOf goes by reflection, so that a field that the API gains is sealed too.
func piecesOf(o Object) []piece {
	var pieces []piece
	parameters := parametersOf(o)
	for i := range parameters.NumField() {
		name, _ := jsonName(parameters.Type().Field(i))
		switch v, path := parameters.Field(i), root+"."+name; {
		// The API server takes a projectID only at creation, so it comes from the Composition.
		case unset(v), name == "projectID":
		case name == "rules", name == "targets":
			for _, item := range v.Seq2() {
				pieces = append(pieces, piece{field{itemPath(path, item.FieldByName("Name").String()), item}, i, true})
			}
		default:
			pieces = append(pieces, piece{field{path, v}, i, false})
		}
	}
	return pieces
}

func itemPath(list, name string) string { return list + "[" + strconv.Quote(name) + "]" }

func jsonName(f reflect.StructField) (name string, omitted bool) {
	name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
	return name, strings.Contains(options, "omit")
}

func unset(v reflect.Value) bool { return v.IsZero() || v.Kind() == reflect.Slice && v.Len() == 0 }

func (p piece) digest() digest {
	text, _ := json.Marshal(p.value.Interface()) //nolint:errchkjson // No type of the API fails.
	sum := sha256.Sum256(append([]byte(p.path), text...))
	return digest(sum[:digestBytes])
}

// optional returns the optional fields that are set within a value, each before its own. A list
// is one field, since server-side apply replaces it whole.
func optional(path string, v reflect.Value) []field {
	if v = reflect.Indirect(v); v.Kind() != reflect.Struct {
		return nil
	}
	var fields []field
	for i := range v.NumField() {
		f := field{path, v.Field(i)}
		name, omitted := jsonName(v.Type().Field(i))
		if name != "" {
			f.path += "." + name
		}
		if omitted && !unset(f.value) {
			fields = append(fields, f)
		}
		fields = append(fields, optional(f.path, f.value)...)
	}
	return fields
}

// reduce takes optional fields out of a piece until it is one that was sealed, and returns their
// paths. If none will do, it leaves the piece as it was. No piece has more than ten, so
// trying each choice is cheaper than listing them all in the seal.
func (p piece) reduce(sealed sets.Set[digest]) (removed []string, ok bool) {
	var try func(fields []field) bool
	try = func(fields []field) bool {
		if len(fields) == 0 {
			return sealed.Has(p.digest())
		}
		if try(fields[1:]) {
			return true
		}
		f := fields[0]
		was := reflect.ValueOf(f.value.Interface())
		if f.value.SetZero(); try(fields[1:]) {
			removed = slices.Insert(removed, 0, f.path)
			return true
		}
		f.value.Set(was)
		return false
	}
	ok = try(optional(p.path, p.value))
	return removed, ok
}

// addTo puts the piece into another object of its kind.
func (p piece) addTo(o Object) {
	to := parametersOf(o).Field(p.index)
	if p.item {
		to.Set(reflect.Append(to, p.value))
	} else {
		to.Set(p.value)
	}
}

// dropEmptyItems closes the gaps that items leave when they are set to zero.
func dropEmptyItems(o Object) {
	switch o := o.(type) {
	case *neutron.SecurityGroup:
		o.Spec.ForProvider.Rules = slices.DeleteFunc(o.Spec.ForProvider.Rules, func(r neutron.NamedRule) bool { return r.Name == "" })
	case *neutron.PortAttachment:
		o.Spec.ForProvider.Targets = slices.DeleteFunc(o.Spec.ForProvider.Targets, func(t neutron.AttachmentTarget) bool { return t.Name == "" })
	}
}
