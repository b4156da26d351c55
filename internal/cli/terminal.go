package cli

import (
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/provider-neutron/provider-neutron/internal/spell"
)

// printableLines is printable for a text whose line breaks are our own.
func printableLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = spell.Printable(line)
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
