package cli

import (
	"fmt"
	"strings"

	"github.com/provider-neutron/provider-neutron/internal/textfmt"
)

func (p planResult) text(paint painter) string {
	var b strings.Builder
	colours := map[byte]colour{'+': green, '-': red, '!': yellow, '?': yellow}
	write := func(s planSection) {
		fmt.Fprintf(&b, "\n%s\n", paint.paint(bold, s.title))
		for _, item := range s.items {
			line := strings.TrimLeft(string(item.sign)+" ", " ") + textfmt.Printable(item.text)
			if c, ok := colours[item.sign]; ok {
				line = paint.paint(c, line)
			}
			fmt.Fprintf(&b, "  %s\n", line)
		}
	}
	for i, r := range p.Policies {
		if i > 0 {
			b.WriteString("\n")
		}
		fmt.Fprintf(&b, "%s %s\n", paint.paint(bold, "Policy "+textfmt.Printable(qualified(r.Namespace, r.Name))+":"), planVerdict(r))
		for _, s := range planSections(r) {
			write(s)
		}
	}
	for _, s := range p.footer() {
		write(s)
	}
	return b.String()
}
