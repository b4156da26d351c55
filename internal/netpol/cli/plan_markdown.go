package cli

import (
	"fmt"
	"strings"

	"github.com/provider-neutron/provider-neutron/internal/textfmt"
)

const (
	// maxComment is below GitHub's 65,536 characters, to leave room for a preamble.
	maxComment = 60_000
	// maxUnfolded is the most lines of a list that show without a click.
	maxUnfolded = 20
	// maxCommentLine keeps one long list of addresses from crowding out other lines.
	maxCommentLine = 1000
)

// markdown puts all that users wrote in code, where no mark-up, mention or link works.
// To fit a comment it shortens the steps first, then all lists, and says so.
func (p planResult) markdown() string {
	const few = 5
	most, mostDetail := maxComment, maxComment
	for policies := len(p.Policies); ; {
		switch text := p.markdownWithin(policies, most, mostDetail); {
		case len(text) <= maxComment:
			return text
		case mostDetail > few:
			mostDetail /= 2
		case most > few:
			most /= 2
		default:
			policies /= 2
		}
	}
}

func (p planResult) markdownWithin(policies, most, mostDetail int) string {
	var b strings.Builder
	for _, r := range p.Policies[:policies] {
		// A policy's name has passed validation, but its code span must hold whatever it is.
		fmt.Fprintf(&b, "### Policy `%s`\n\n%s\n\n", strings.ReplaceAll(textfmt.Printable(qualified(r.Namespace, r.Name)), "`", "'"), planVerdict(r))
		for _, s := range planSections(r) {
			if s.detail {
				s.writeMarkdown(&b, mostDetail)
			} else {
				s.writeMarkdown(&b, most)
			}
		}
	}
	if left := len(p.Policies) - policies; left > 0 {
		fmt.Fprintf(&b, "**Left out for lack of room: %s.** Run `netpol plan` to see all.\n\n", textfmt.Count(left, "policy"))
	}
	for _, s := range p.footer() {
		s.writeMarkdown(&b, most)
	}
	return strings.TrimSuffix(b.String(), "\n")
}

func (s planSection) writeMarkdown(b *strings.Builder, most int) {
	var lines strings.Builder
	for _, item := range s.items[:min(most, len(s.items))] {
		text := []rune(textfmt.Printable(item.text))
		if len(text) > maxCommentLine {
			// The end of a line has its target and services.
			text = []rune(string(text[:maxCommentLine/2]) + " [shortened] " + string(text[len(text)-maxCommentLine/2:]))
		}
		fmt.Fprintf(&lines, "%c %s\n", item.sign, string(text))
	}
	body := fenced("diff", lines.String())
	if left := len(s.items) - most; left > 0 {
		body += fmt.Sprintf("**Left out for lack of room: %s.** Run `netpol plan` to see all.\n\n", textfmt.Count(left, "line"))
	}
	if s.detail || len(s.items) > maxUnfolded {
		fmt.Fprintf(b, "<details><summary><b>%s</b>: %d</summary>\n\n%s</details>\n\n", s.title, len(s.items), body)
	} else {
		fmt.Fprintf(b, "**%s**\n\n%s", s.title, body)
	}
}
