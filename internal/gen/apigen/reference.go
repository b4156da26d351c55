package main

import (
	"bytes"
	"cmp"
	_ "embed"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/xcrd"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/provider-neutron/provider-neutron/internal/gen/crds"
)

//go:embed intro.md
var intro string

// leading are the kinds that come first, and so hold what the others share.
var leading = []string{"CloudNetworkPolicy", "CloudNetworkPolicyClaim", "XCloudNetworkPolicy", "Guardrails", "ClusterGuardrails", "SecurityGroup", "SecurityGroupRule", "PortAttachment"}

// worthSharing is the fewest rows that are replaced by a link to their like.
const worthSharing = 3

// A place is an object whose fields the page has listed.
type place struct {
	kind, path string
	fields     fields
}

func (p place) String() string {
	return fmt.Sprintf("[%s](#%s) `%s`", p.kind, strings.ToLower(p.kind), p.path)
}

// A page is the reference so far.
type page struct {
	bytes.Buffer

	places []place
	// undescribed are fields that kubectl explain would leave blank.
	undescribed []string
}

func reference(kinds []crds.Kind) ([]byte, error) {
	rank := func(k crds.Kind) int {
		if i := slices.Index(leading, k.Spec.Names.Kind); i >= 0 {
			return i
		}
		return len(leading)
	}
	isConfig := func(k crds.Kind) int { return strings.Count(k.Name, "providerconfigs") }
	kinds = slices.SortedStableFunc(slices.Values(kinds), func(a, b crds.Kind) int {
		return cmp.Or(rank(a)-rank(b), isConfig(a)-isConfig(b))
	})

	p := &page{}
	p.WriteString(intro + "\n## Kinds\n\n| Kind | apiVersion | Scope | Short name |\n| --- | --- | --- | --- |\n")
	for _, k := range kinds {
		name, scope := k.Spec.Names.Kind, string(k.Spec.Scope)
		if _, stored := k.Schema().Properties["spec"]; !stored {
			scope = "Input of the function"
		}
		fmt.Fprintf(p, "| [%s](#%s) | `%s` | %s | %s |\n", name, strings.ToLower(name), k.APIVersion(), scope, code(k.Spec.Names.ShortNames))
	}
	for _, k := range kinds {
		p.kind(k)
	}
	if p.undescribed != nil {
		return nil, fmt.Errorf("write a comment on %s", strings.Join(p.undescribed, ", "))
	}
	return p.Bytes(), nil
}

func (p *page) kind(k crds.Kind) {
	s := k.Schema().DeepCopy()
	fmt.Fprintf(p, "\n## %s\n\n%s\n", k.Spec.Names.Kind, escape(s.Description))
	for _, name := range []string{"apiVersion", "kind", "metadata"} {
		delete(s.Properties, name)
	}
	if k.XRD != nil {
		fmt.Fprintf(p, "\nCrossplane adds its own fields to the spec: %s.\n", code(dropCrossplanes(k, s)))
	}
	p.WriteString("\n| Field | Type | Meaning |\n| --- | --- | --- |\n")
	p.object(k.Spec.Names.Kind, "", s)
}

// dropCrossplanes removes the fields that are not the XRD's, and returns those of the spec.
func dropCrossplanes(k crds.Kind, s *extv1.JSONSchemaProps) []string {
	scope := *k.XRD.Spec.Scope
	theirs := xcrd.CompositeResourceSpecProps(scope, nil)
	if k.Spec.Names.Kind != k.XRD.Spec.Names.Kind {
		theirs = xcrd.CompositeResourceClaimSpecProps(nil)
	}
	for name := range theirs {
		delete(s.Properties["spec"].Properties, name)
	}
	for name := range xcrd.CompositeResourceStatusProps(scope) {
		delete(s.Properties["status"].Properties, name)
	}
	return slices.Sorted(maps.Keys(theirs))
}

// object writes the rows of an object's fields.
func (p *page) object(kind, path string, s *extv1.JSONSchemaProps) {
	own := maps.Clone(s.Properties)
	var shared []string
	from := p.likest(own)
	if path != "" && rows(common(own, from.fields)) >= worthSharing {
		shared = slices.Sorted(maps.Keys(common(own, from.fields)))
	}
	for _, name := range shared {
		delete(own, name)
	}
	if path != "" {
		p.places = append(p.places, place{kind, path, own})
	}
	switch {
	case len(own) == 0 && len(shared) == len(from.fields) && shared != nil:
		fmt.Fprintf(p, "| `%s.*` | | As in %s. |\n", path, from)
	case shared != nil:
		fmt.Fprintf(p, "| `%s.*` | | %s: as in %s. |\n", path, code(shared), from)
	}
	for _, name := range slices.Sorted(maps.Keys(own)) {
		p.field(kind, strings.TrimPrefix(path+"."+name, "."), new(own[name]), slices.Contains(s.Required, name))
	}
}

func (p *page) field(kind, path string, s *extv1.JSONSchemaProps, required bool) {
	if s.Description == "" {
		p.undescribed = append(p.undescribed, kind+" "+path)
	}
	label := "`" + path + "`"
	if required && s.Default == nil {
		label = "**" + label + "**"
	}
	// The rows of their fields say it all.
	if !slices.Contains([]string{"spec", "status", "spec.forProvider", "status.atProvider"}, path) {
		fmt.Fprintf(p, "| %s | %s | %s |\n", label, typeOf(s), escape(s.Description))
	}
	if s.Items != nil {
		path += "[]"
	}
	if inner := element(s); inner.Properties != nil && !isReference(inner) {
		p.object(kind, path, inner)
	}
}

// likest returns the first of the places that would save the most rows.
func (p *page) likest(own fields) (best place) {
	for _, other := range p.places {
		if rows(common(own, other.fields)) > rows(common(own, best.fields)) {
			best = other
		}
	}
	return best
}

func common(a, b fields) fields {
	both := maps.Clone(a)
	maps.DeleteFunc(both, func(name string, s extv1.JSONSchemaProps) bool { return !reflect.DeepEqual(s, b[name]) })
	return both
}

func rows(all fields) int {
	n := len(all)
	for _, s := range all {
		if inner := element(&s); !isReference(inner) {
			n += rows(inner.Properties)
		}
	}
	return n
}

func code(words []string) string {
	if len(words) == 0 {
		return ""
	}
	return "`" + strings.Join(words, "`, `") + "`"
}

var markup = strings.NewReplacer(`|`, `\|`, `*`, `\*`, `<`, `&lt;`)

func escape(text string) string { return markup.Replace(oneLine(text)) }
