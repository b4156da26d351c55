package policy

import (
	"fmt"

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
	// Path is the field, as in "spec.flows[2].to[0]".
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

func (c *compiler) errorf(at *field.Path, format string, args ...any) {
	c.findings = append(c.findings, Finding{Error, at.String(), fmt.Sprintf(format, args...)})
}

func (c *compiler) warnf(at *field.Path, format string, args ...any) {
	c.findings = append(c.findings, Finding{Warning, at.String(), fmt.Sprintf(format, args...)})
}
