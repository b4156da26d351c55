package policy

import (
	"fmt"
	"iter"
	"strings"

	"github.com/agnivade/levenshtein"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// A Severity says whether a finding keeps a policy from being applied.
type Severity string

// The severities.
const (
	// Error means that the policy must not be applied.
	Error Severity = "Error"
	// Warning means that part of the policy probably misses its purpose.
	Warning Severity = "Warning"
)

// A Finding is something wrong with one field of a policy.
type Finding struct {
	Severity Severity
	// Path is the field, as in "spec.flows[2].to[0]" or "guardrails.baseline[0]".
	Path string
	// Message gives the fault and the way out.
	Message string
}

// String returns the path and the message.
func (f Finding) String() string { return f.Path + ": " + f.Message }

// Findings is a list of findings. One policy always gives the same list.
type Findings []Finding

// Of returns the findings that have the given severity.
func (fs Findings) Of(s Severity) Findings {
	var out Findings
	for _, f := range fs {
		if f.Severity == s {
			out = append(out, f)
		}
	}
	return out
}

// A reporter gathers findings, each once.
type reporter struct {
	findings Findings
	errors   int
	seen     map[Finding]bool
}

func (r *reporter) errorf(at *field.Path, format string, args ...any) {
	r.errors++
	r.add(Finding{Error, at.String(), fmt.Sprintf(format, args...)})
}

func (r *reporter) warnf(at *field.Path, format string, args ...any) {
	r.add(Finding{Warning, at.String(), fmt.Sprintf(format, args...)})
}

func (r *reporter) add(f Finding) {
	if r.seen == nil {
		r.seen = map[Finding]bool{}
	}
	if !r.seen[f] {
		r.seen[f], r.findings = true, append(r.findings, f)
	}
}

// maxSuggestions bounds the errors that get one, since each reads every name.
const maxSuggestions = 100

// suggest returns ` (did you mean "NAME"?)` for the name nearest to a wrong one,
// or nothing if none is near.
func (r *reporter) suggest(wrong string, names ...iter.Seq[string]) string {
	if r.errors > maxSuggestions || len(wrong) > validation.DNS1123LabelMaxLength {
		return ""
	}
	wrong = strings.ToLower(wrong)
	best, least := "", max(len(wrong)/3, min(len(wrong)-1, 2))+1
	for _, list := range names {
		for name := range list {
			d := levenshtein.ComputeDistance(wrong, name)
			if len(wrong) > 2 && len(name) > 2 && (strings.HasPrefix(name, wrong) || strings.HasPrefix(wrong, name)) {
				d = min(d, 2)
			}
			if d < least || d == least && name < best {
				best, least = name, d
			}
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf(" (did you mean %q?)", best)
}
