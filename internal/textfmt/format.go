// Package textfmt writes lists, counts, addresses and users' text for messages.
package textfmt

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// Printable spells out what is not a visible character. That keeps a user's text from
// steering a terminal, starting a line or breaking XML.
func Printable(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRuneToGraphic(r), "'"))
		}
	}
	return b.String()
}

// Count returns a number with its noun, as in "1 rule", "2 rules" and "2 policies".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	if stem, ok := strings.CutSuffix(noun, "cy"); ok {
		noun = stem + "cie"
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
