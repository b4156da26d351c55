package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/provider-neutron/provider-neutron/internal/netpol/explain"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
)

func (c *explainCmd) printAnswer(env *Env, a explain.Answer) error {
	verdict, shade, mixed := "DENY", red, !a.All(true) && !a.All(false)
	if a.All(true) {
		verdict, shade = "ALLOW", green
	}
	if c.Output == "json" {
		return writeIndentedJSON(env.Stdout, struct {
			Verdict string `json:"verdict"`
			Mixed   bool   `json:"mixed"`
			explain.Answer
		}{verdict, mixed, a})
	}

	var w strings.Builder
	p := env.painter(env.Stdout)
	fmt.Fprintf(&w, "%s %s", p.paint(shade, verdict), textfmt.Printable(fmt.Sprintf("%s from %s to %s", c.Service, c.From, c.To)))
	if mixed {
		w.WriteString(": only part of it passes")
		var passing []string
		for _, k := range a.Cases {
			passing = append(passing, slices.DeleteFunc(slices.Clone(k.Passing), func(s string) bool { return slices.Contains(passing, s) })...)
		}
		if passing != nil {
			w.WriteString(", namely " + strings.Join(passing, ", "))
		}
	} else if slices.ContainsFunc(a.Cases, func(k explain.Case) bool { return k.OneWay }) {
		w.WriteString(": packets arrive, but replies are stopped")
	}
	w.WriteString("\n")
	for _, k := range a.Cases {
		printCase(&w, p, k)
	}
	if len(a.Notes)+len(a.Doubts) > 0 {
		w.WriteString("\n")
	}
	for _, note := range a.Notes {
		fmt.Fprintln(&w, "Note:", textfmt.Printable(note))
	}
	for _, doubt := range a.Doubts {
		fmt.Fprintln(&w, p.paint(yellow, "Doubt:"), textfmt.Printable(doubt))
	}
	_, err := io.WriteString(env.Stdout, w.String())
	return err
}

func printCase(w *strings.Builder, p painter, k explain.Case) {
	outcome := map[bool]string{true: p.paint(green, "passes "), false: p.paint(red, "stopped")}
	text := fmt.Sprintf("%s %s from %s to %s", k.Family, k.Service, k.From, k.To)
	if k.Example != "" {
		text = "part of " + text + ", such as " + k.Example
	}
	label := outcome[k.Allowed]
	if k.OneWay {
		label = p.paint(yellow, "one-way")
	}
	fmt.Fprintf(w, "\n%s %s\n", label, textfmt.Printable(text))
	width := 0
	for _, s := range k.Steps {
		width = max(width, len(s.Stage))
	}
	for _, s := range k.Steps {
		if s.Position != "" {
			s.Reason += " (" + s.Position + ")"
		}
		fmt.Fprintf(w, "  %-*s  %s  %s\n", width, s.Stage, outcome[s.Allowed], textfmt.Printable(s.Reason))
		if s.Rule != "" {
			which := cmp.Or(s.RuleID, "in "+cmp.Or(s.Group, "its group"))
			fmt.Fprintf(w, "  %*s  rule %s\n", width+len("  stopped"), "", textfmt.Printable(which+": "+s.Rule))
		}
	}
}
