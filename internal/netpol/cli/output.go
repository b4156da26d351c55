package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/provider-neutron/provider-neutron/internal/netpol/manifest"
	"github.com/provider-neutron/provider-neutron/internal/policy"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
)

// printableLines is textfmt.Printable for a text whose line breaks are our own.
func printableLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = textfmt.Printable(line)
	}
	return strings.Join(lines, "\n")
}

func isTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// A colour is an SGR parameter.
type colour string

const (
	red    colour = "31"
	green  colour = "32"
	yellow colour = "33"
	bold   colour = "1"
)

// A painter colours text if it is true.
type painter bool

func (e *Env) painter(w io.Writer) painter {
	return painter(isTerminal(w) && e.Getenv("NO_COLOR") == "" && e.Getenv("TERM") != "dumb")
}

func (p painter) paint(c colour, text string) string {
	if !p {
		return text
	}
	return "\x1b[" + string(c) + "m" + text + "\x1b[0m"
}

// printProblems writes lines that editors and CI systems can follow.
func (e *Env) printProblems(w io.Writer, problems manifest.Problems) {
	p := e.painter(w)
	for _, problem := range problems {
		label := p.paint(red, "error:")
		if problem.Severity == policy.Warning {
			label = p.paint(yellow, "warning:")
		}
		fmt.Fprintln(w, p.paint(bold, textfmt.Printable(problem.Position.String())+":"), label, textfmt.Printable(problem.Text()))
	}
}

func writeIndentedJSON[T any](w io.Writer, value T) error {
	out := json.NewEncoder(w)
	out.SetIndent("", "  ")
	out.SetEscapeHTML(false)
	return out.Encode(value)
}

// fenced returns a Markdown code block that its lines cannot end.
func fenced(language, lines string) string {
	fence := "```"
	for strings.Contains(lines, fence) {
		fence += "`"
	}
	return fence + language + "\n" + lines + fence + "\n\n"
}
