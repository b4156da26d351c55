package manifest

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/provider-neutron/provider-neutron/internal/policy"
)

// add words Kubernetes' errors for someone who has the file open, one for each field.
func (v *validator) add(errs field.ErrorList) {
	// A value of the wrong type fails every other check too, of which only a list of the
	// right values says more. The rest come in no set order.
	rank := func(e *field.Error) int {
		return slices.Index([]field.ErrorType{field.ErrorTypeTypeInvalid, field.ErrorTypeNotSupported}, e.Type)
	}
	slices.SortStableFunc(errs, func(a, b *field.Error) int {
		return cmp.Or(cmp.Compare(rank(b), rank(a)), cmp.Compare(a.Field, b.Field))
	})
	for _, e := range errs[:min(len(errs), maxProblems)] {
		path := pathOf(e)
		// Such an error sums up others, as that no branch of an int-or-string fits.
		if path == "" && len(errs) > 1 && e.Type == field.ErrorTypeInvalid {
			continue
		}
		if !slices.ContainsFunc(v.problems, func(p Problem) bool { return p.Severity == policy.Error && p.Path == path }) {
			v.problems = append(v.problems, v.errorf(path, "%s", v.describe(path, e)))
		}
	}
}

// addRules adds the errors of CEL rules, but not those that another fault may have caused.
func (v *validator) addRules(errs field.ErrorList) {
	earlier := v.problems.Of(policy.Error)
	for _, e := range errs[:min(len(errs), maxProblems)] {
		path := pathOf(e)
		if p := v.errorf(path, "%s", e.Detail); !v.problems.reword(p) && !earlier.Touch(path) && (path != "" || len(earlier) == 0) {
			v.problems = append(v.problems, p)
		}
	}
}

// reword puts p in the place of an error that only shows its field's pattern, if there is one.
func (ps Problems) reword(p Problem) bool {
	i := slices.IndexFunc(ps, func(q Problem) bool { return q.Path == p.Path && strings.Contains(q.Message, "should match") })
	if i >= 0 {
		ps[i] = p
	}
	return i >= 0
}

func pathOf(e *field.Error) string { return strings.TrimPrefix(e.Field, "<nil>") }

var (
	wantedType = regexp.MustCompile(`must be of type ([a-z0-9,]+)`)
	// quotable is a type, and a text that would be of it without its quotes.
	quotable     = regexp.MustCompile(`^(integer -?\d+|boolean (?i:true|false))$`)
	serviceField = regexp.MustCompile(`((services|ports)\[\d+\]|\.service)$`)
	typeNames    = map[string]string{
		"string": "text", "integer": "a whole number", "boolean": "true or false", "array": "a list, as in [a, b]",
		"object": "an object with fields", "integer,string": "a whole number or text",
	}
)

func (v *validator) describe(path string, e *field.Error) string {
	_, detail, found := strings.Cut(e.Detail, " in body ")
	if !found {
		detail = e.Detail
	}
	switch e.Type {
	case field.ErrorTypeRequired:
		return "is missing: add it"
	case field.ErrorTypeNotSupported:
		return fmt.Sprintf("%.80q is not known: write one of %s", fmt.Sprint(e.BadValue), strings.TrimPrefix(detail, "supported values: "))
	case field.ErrorTypeDuplicate:
		value := e.BadValue
		if keys, ok := value.(object); ok && len(keys) == 1 {
			value = slices.Collect(maps.Values(keys))[0]
		}
		return fmt.Sprintf("%.80q is listed twice: rename or remove one", fmt.Sprint(value))
	case field.ErrorTypeTypeInvalid:
		if strings.HasPrefix(detail, "must be of type date-time") {
			return "is not a time with its zone: write it as in 2030-01-31T18:00:00Z or 2030-01-31T19:00:00+01:00"
		}
		if m := wantedType.FindStringSubmatch(detail); m != nil && typeNames[m[1]] != "" {
			return v.describeType(path, m[1])
		}
	case field.ErrorTypeInvalid:
		if detail == "should have at least 1 items" {
			return "is empty: list at least one item"
		}
		if text, ok := e.BadValue.(string); ok && path != "" {
			return fmt.Sprintf("%.80q is not valid: %s", text, detail)
		}
	default:
	}
	return cmp.Or(detail, e.ErrorBody())
}

func (v *validator) describeType(path, want string) string {
	at, rest := find(v.node, path)
	switch n := resolve(at.value); {
	case rest == "" && n.Kind == yaml.SequenceNode && want == "string":
		return "takes one value, and not a list"
	case rest != "" || n.Kind != yaml.ScalarNode:
		return "must be " + typeNames[want]
	case n.Value == "" && n.Style == 0:
		return "is empty: write " + typeNames[want] + ", or remove it"
	case want == "string" && n.ShortTag() == "!!int" && serviceField.MatchString(path):
		return fmt.Sprintf("a port needs its protocol: write tcp/%s or udp/%[1]s", n.Value)
	case want == "string":
		return fmt.Sprintf("YAML does not read %s as text: write %q, with the quotes", n.Value, n.Value)
	case n.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0 && quotable.MatchString(want+" "+n.Value):
		return fmt.Sprintf("must be %s, without quotes, and not %.80q", typeNames[want], n.Value)
	default:
		return fmt.Sprintf("must be %s, and not %.80q", typeNames[want], n.Value)
	}
}
