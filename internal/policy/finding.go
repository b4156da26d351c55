package policy

import (
	"cmp"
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
	// kept counts the findings of each severity.
	kept map[Severity]int
}

// maxFindings of one severity are more than anyone reads, and bound the memory.
const maxFindings = 1000

func (r *reporter) errorf(at *field.Path, format string, args ...any) {
	r.errors++
	r.add(Error, at, format, args...)
}

func (r *reporter) warnf(at *field.Path, format string, args ...any) {
	r.add(Warning, at, format, args...)
}

func (r *reporter) add(s Severity, at *field.Path, format string, args ...any) {
	if r.seen == nil {
		r.seen, r.kept = map[Finding]bool{}, map[Severity]int{}
	}
	if r.kept[s] > maxFindings {
		return
	}
	f := Finding{s, at.String(), fmt.Sprintf(format, args...)}
	if r.seen[f] {
		return
	}
	if r.kept[s]++; r.kept[s] > maxFindings {
		f.Message = fmt.Sprintf("further %ss are left out: mend the first %d", strings.ToLower(string(s)), maxFindings)
	}
	r.seen[f], r.findings = true, append(r.findings, f)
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
	near := max(len(wrong)/3, min(len(wrong)-1, 2))
	best, least, longest := "", near+1, 0
	for _, list := range names {
		for name := range list {
			d, shared := distance(wrong, name)
			// Of two that are as near, the one that starts alike is more likely meant.
			if d <= near && cmp.Or(cmp.Compare(d, least), cmp.Compare(longest, shared), cmp.Compare(name, best)) < 0 {
				best, least, longest = name, d, shared
			}
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf(" (did you mean %q?)", best)
}

// distance returns the number of slips between two names, and how long a start they share.
func distance(a, b string) (slips, shared int) {
	for shared < min(len(a), len(b)) && a[shared] == b[shared] {
		shared++
	}
	x, y := a[shared:], b[shared:]
	switch {
	case len(x) > 1 && len(x) == len(y) && x[0] == y[1] && x[1] == y[0] && x[2:] == y[2:]:
		return 1, shared
	case shared > 2 && (x == "" || y == ""):
		return min(len(x)+len(y), 2), shared
	}
	return levenshtein.ComputeDistance(x, y), shared
}
