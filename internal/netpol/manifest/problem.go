package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/provider-neutron/provider-neutron/internal/policy"
)

// A Position is a place in a file. Lines and columns count from 1, and are 0 for the
// whole file.
type Position struct {
	File   string `json:"file"`
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
}

func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// A Problem is a finding, and where it is.
type Problem struct {
	Position `json:",inline"`

	Severity policy.Severity `json:"severity"`
	// Path is the field, if the problem is with one.
	Path    string `json:"path,omitempty"`
	Message string `json:"message"`
}

// Text returns the path and the message.
func (p Problem) Text() string {
	if p.Path == "" {
		return p.Message
	}
	return p.Path + ": " + p.Message
}

func (p Problem) String() string { return p.Position.String() + ": " + p.Text() }

// Problems is a list of problems, and an error that has one on each line.
type Problems []Problem //nolint:errname // It holds warnings too.

func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = p.String()
	}
	return strings.Join(lines, "\n")
}

// Of returns the problems that have the given severity.
func (ps Problems) Of(s policy.Severity) Problems {
	return slices.DeleteFunc(slices.Clone(ps), func(p Problem) bool { return p.Severity != s })
}

// Sorted returns the problems in the order of their files and lines, each once.
func (ps Problems) Sorted() Problems {
	return slices.Compact(slices.SortedFunc(slices.Values(ps), func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column),
			cmp.Compare(a.Path, b.Path), cmp.Compare(a.Message, b.Message))
	}))
}

// Touch reports whether a problem is at a field, inside it or around it.
func (ps Problems) Touch(path string) bool {
	return slices.ContainsFunc(ps, func(p Problem) bool { return within(p.Path, path) || within(path, p.Path) })
}

// within reports whether a field is another, or a part of it.
func within(path, outer string) bool {
	rest, ok := strings.CutPrefix(path, outer)
	return ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

// AsProblems returns the problems that an error about a file stands for.
func AsProblems(file string, err error) Problems {
	if problems, ok := errors.AsType[Problems](err); ok || err == nil {
		return problems
	}
	return Problems{failure(Position{File: file}, "%v", err)}
}

func failure(at Position, format string, args ...any) Problem {
	return Problem{Position: at, Severity: policy.Error, Message: fmt.Sprintf(format, args...)}
}

// Place says where a finding is. The path of one in Guardrails may start with "guardrails".
func (d Document) Place(f policy.Finding) Problem {
	if within(f.Path, "guardrails") {
		f.Path = strings.TrimPrefix(strings.TrimPrefix(f.Path[len("guardrails"):], "["+d.Name+"]"), ".")
	}
	return Problem{d.Position(f.Path), f.Severity, f.Path, f.Message}
}

func (d Document) errorf(path, format string, args ...any) Problem {
	return Problem{d.Position(path), policy.Error, path, fmt.Sprintf(format, args...)}
}
