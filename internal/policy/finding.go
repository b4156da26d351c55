package policy

import (
	"fmt"
	"strings"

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
		f.Message = fmt.Sprintf("further %ss are left out: fix the first %d", strings.ToLower(string(s)), maxFindings)
	}
	r.seen[f], r.findings = true, append(r.findings, f)
}
