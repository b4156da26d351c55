package diagram

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// DOT returns the diagram as input for Graphviz.
func (d *Diagram) DOT() string {
	var w strings.Builder
	fmt.Fprintf(&w, "digraph policy {\n  graph [label=%s, labelloc=t, fontname=Helvetica, bgcolor=%q]\n", dotText(d.title), paper)
	w.WriteString("  node [shape=box, fontname=Helvetica, fontsize=12]\n  edge [fontname=Helvetica, fontsize=11]\n")
	for i, b := range d.boxes {
		fill, stroke := b.colours()
		style, more := "filled,rounded", ""
		if b.tier {
			style = "filled"
		}
		if b.stateless {
			more = ", peripheries=2"
		}
		fmt.Fprintf(&w, "  n%d [label=%s, style=%q, fillcolor=%q, color=%q%s]\n", i, dotText(b.label()...), style, fill, stroke, more)
	}
	for _, a := range d.arrows {
		p, head := pens[a.kind], "normal"
		if a.kind == deny {
			head = "tee"
		}
		fmt.Fprintf(&w, "  n%d -> n%d [label=%s, style=%s, arrowhead=%s, color=%q, fontcolor=%[6]q]\n", a.from, a.to, dotText(a.label()...), p.dot, head, p.colour)
	}
	w.WriteString("}\n")
	return w.String()
}

func (b box) label() []string   { return append([]string{b.name}, b.lines...) }
func (a arrow) label() []string { return slices.Concat(a.services, a.notes) }

// dotText also escapes &, since Graphviz reads entities in plain labels.
func dotText(lines ...string) string {
	return `"` + dotEscaper.Replace(strings.Join(lines, "\n")) + `"`
}

var dotEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;", "\n", `\n`)

// Mermaid returns the diagram as a Mermaid flowchart.
func (d *Diagram) Mermaid() string {
	var w strings.Builder
	w.WriteString("flowchart TB\n")
	for i, b := range d.boxes {
		shape := "([%s])"
		if b.stateless {
			shape = "[[%s]]"
		} else if b.tier {
			shape = "[%s]"
		}
		fill, stroke := b.colours()
		fmt.Fprintf(&w, "  n%d%s\n  style n%[1]d fill:%[3]s,stroke:%s,color:%s\n", i, fmt.Sprintf(shape, mermaidText(b.label())), fill, stroke, ink)
	}
	for i, a := range d.arrows {
		line := [...]string{allow: "-->", oneSided: "-.->", deny: "--x", disabled: "-.->", public: "==>"}[a.kind]
		fmt.Fprintf(&w, "  n%d %s|%s| n%d\n", a.from, line, mermaidText(a.label()), a.to)
		// A plain arrow takes its colour from the page's theme.
		if p := pens[a.kind]; a.kind != allow {
			fmt.Fprintf(&w, "  linkStyle %d stroke:%s,stroke-dasharray:%s\n", i, p.colour, p.dashes)
		}
	}
	return w.String()
}

// mermaidText writes as an entity whatever could be HTML, Markdown, an icon or a directive.
func mermaidText(lines []string) string {
	var w strings.Builder
	for i, line := range lines {
		if i > 0 {
			w.WriteString("<br>")
		}
		for j, r := range line {
			if unicode.IsLetter(r) || unicode.IsDigit(r) || j > 0 && strings.ContainsRune(" ,./-", r) {
				w.WriteRune(r)
			} else {
				fmt.Fprintf(&w, "#%d;", r)
			}
		}
	}
	return `"` + w.String() + `"`
}
