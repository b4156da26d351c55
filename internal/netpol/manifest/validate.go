package manifest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	metavalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/provider-neutron/provider-neutron/internal/policy"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
)

// maxObjectMiB is the largest request that the API server takes.
const maxObjectMiB = 3

// An object is decoded JSON, as Kubernetes' validators take it.
type object = map[string]any

// Validate returns what the API server would say to the creation of a document of one of
// this project's kinds, and reports a near miss of one. It also returns the document as
// the server would store it. In that, a misspelt field has its right name, so that later
// checks find further faults and not the echoes of this one.
func (d Document) Validate() (Document, Problems) {
	k, ok := d.kind()
	if !ok {
		return d, d.checkKind()
	}
	s, err := k.schema()
	var o object
	if err == nil {
		err = decodeLeniently(d.JSON, &o)
	}
	if err != nil {
		return d, Problems{d.errorf("", "%v", err)}
	}
	delete(o, "status")
	if text, _ := json.Marshal(o); len(text) > maxObjectMiB<<20 { //nolint:errchkjson // It came from JSON.
		return d, Problems{d.errorf("", "the object is larger than the %d MiB that the API server takes: split it", maxObjectMiB)}
	}

	v := validator{Document: d}
	v.prune("", o, s.structure)
	defaulting.PruneNonNullableNullsWithoutDefaults(o, s.structure)
	defaulting.Default(o, s.structure)
	// Guardrails are never created, and so need no name.
	if k.role != guardrailsRole {
		v.checkMetadata(o, s.namespaced)
	}
	errs := slices.Concat(validation.ValidateCustomResource(nil, o, s.values), listtype.ValidateListSetsAndMaps(nil, s.structure, o))
	v.add(errs)
	// The server leaves out its rules after most errors. Here only their cost is a reason to.
	if !slices.ContainsFunc(errs, func(e *field.Error) bool { return e.Type == field.ErrorTypeTooMany }) {
		errs, _ = s.rules.Validate(context.Background(), nil, s.structure, o, nil, celconfig.RuntimeCELCostBudget)
		v.addRules(errs)
	}

	var whole struct {
		Status json.RawMessage `json:"status"`
	}
	if decodeLeniently(d.JSON, &whole) == nil && whole.Status != nil {
		o["status"] = whole.Status
	}
	if d.JSON, err = json.Marshal(o); err != nil {
		v.problems = append(v.problems, d.errorf("", "%v", err))
	}
	return d, v.problems
}

// A validator gathers the problems of one document.
type validator struct {
	Document

	problems Problems
}

// prune reports and removes unknown fields. Kubernetes' own pruning would not tell
// which fields an object could have had.
func (v *validator) prune(path string, value any, s *structural.Structural) {
	switch value := value.(type) {
	case []any:
		for i := 0; s.Items != nil && i < len(value); i++ {
			v.prune(fmt.Sprintf("%s[%d]", path, i), value[i], s.Items)
		}
	case object:
		if s.Type == "object" && s.AdditionalProperties == nil && !s.XPreserveUnknownFields && path != "metadata" {
			v.pruneFields(path, value, s.Properties)
		}
	case int64:
		v.checkOctal(path, value)
	}
}

func (v *validator) pruneFields(path string, o object, known map[string]structural.Structural) {
	child := func(name string) string { return strings.TrimPrefix(path+"."+name, ".") }
	for _, name := range slices.Sorted(maps.Keys(o)) {
		if s, ok := known[name]; ok {
			// The validator's time grows with the square of its errors, and one item too many shows the fault.
			if list, ok := o[name].([]any); ok && s.ValueValidation != nil && s.ValueValidation.MaxItems != nil {
				o[name] = list[:min(int64(len(list)), *s.ValueValidation.MaxItems+1)]
			}
			v.prune(child(name), o[name], &s)
			continue
		}
		value := o[name]
		delete(o, name)
		if len(v.problems) >= maxProblems {
			continue
		}
		names := slices.Sorted(maps.Keys(known))
		meant, ok := textfmt.Nearest(name, slices.Values(names))
		if _, taken := o[meant]; !ok || taken {
			v.unknown(child(name), "write one of "+strings.Join(names, ", "))
			continue
		}
		v.unknown(child(name), fmt.Sprintf("did you mean %q?", meant))
		o[meant] = value
		v.prune(child(name), value, new(known[meant]))
	}
}

func (v *validator) unknown(path, advice string) {
	p := v.errorf(path, "unknown field: %s", advice)
	if at, _ := find(v.node, path); at.key != nil {
		p.Position = v.origin.of(at.key)
	}
	v.problems = append(v.problems, p)
}

var leadingZero = regexp.MustCompile(`^[-+]?0[0-9]+$`)

// checkOctal warns of a number such as 0100, which a reviewer takes for a hundred.
func (v *validator) checkOctal(path string, value int64) {
	at, rest := find(v.node, path)
	if text := resolve(at.value).Value; rest == "" && leadingZero.MatchString(text) && strings.TrimLeft(text, "+0") != fmt.Sprint(value) && value != 0 {
		p := v.errorf(path, "YAML reads %s as octal, so this is %d: remove the leading zeros", text, value)
		p.Severity = policy.Warning
		v.problems = append(v.problems, p)
	}
}

// checkTexts reports and replaces metadata that is no text. The decoder's error would
// name no label, and hide the other faults.
func (v *validator) checkTexts(o object) {
	check := func(path string, in object, key string) {
		if _, ok := in[key].(string); !ok && in[key] != nil {
			v.problems = append(v.problems, v.errorf(path+"."+key, "%s", v.describeType(path+"."+key, "string")))
			in[key] = "text"
		}
	}
	fields, _ := o["metadata"].(object)
	check("metadata", fields, "name")
	check("metadata", fields, "namespace")
	for _, list := range []string{"labels", "annotations"} {
		entries, _ := fields[list].(object)
		for key := range entries {
			check("metadata."+list, entries, key)
		}
	}
}

func (v *validator) checkMetadata(o object, namespaced bool) {
	v.checkTexts(o)
	meta, _, unknown, err := objectmeta.GetObjectMetaWithOptions(o, objectmeta.ObjectMetaOptions{ReturnUnknownFieldPaths: true})
	if err != nil {
		v.problems = append(v.problems, v.errorf("metadata", "%v", err))
		return
	}
	for _, path := range unknown {
		advice := "remove it"
		if meant, ok := textfmt.Nearest(strings.TrimPrefix(path, "metadata."), slices.Values([]string{"name", "namespace", "labels", "annotations"})); ok {
			advice = fmt.Sprintf("did you mean %q?", meant)
		}
		v.unknown(path, advice)
	}
	meta = cmp.Or(meta, &metav1.ObjectMeta{})
	// kubectl supplies a namespace, and the server the end of a name and the managedFields.
	meta.Namespace, meta.ManagedFields = cmp.Or(meta.Namespace, metav1.NamespaceDefault), nil
	if !namespaced {
		meta.Namespace = ""
	}
	if meta.Name == "" && (meta.GenerateName != "" || len(unknown) > 0) {
		meta.Name = "generated"
	}
	v.add(metavalidation.ValidateObjectMeta(meta, namespaced, metavalidation.NameIsDNSSubdomain, field.NewPath("metadata")))
}
