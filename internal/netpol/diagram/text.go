package diagram

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/provider-neutron/provider-neutron/internal/textfmt"
)

const (
	labelColumns, boxColumns  = 24, 30
	maxServices, maxAddresses = 16, 4
	// maxWord keeps an IPv6 prefix or an id in one piece.
	maxWord = 44
)

// wrap breaks a text into printable lines.
func wrap(text string, columns int) []string {
	var lines []string
	for word := range strings.FieldsSeq(text) {
		for part := range slices.Chunk([]rune(textfmt.Printable(word)), maxWord) {
			if n := len(lines) - 1; n >= 0 && utf8.RuneCountInString(lines[n])+len(part) < columns {
				lines[n] += " " + string(part)
			} else {
				lines = append(lines, string(part))
			}
		}
	}
	return lines
}

func shorten(text string, n int) string {
	if runes := []rune(text); len(runes) > n {
		return string(runes[:n]) + "…"
	}
	return text
}

func trimmed[S ~string](items []S) []string {
	out := make([]string, len(items))
	for i, item := range items {
		out[i] = strings.TrimSpace(string(item))
	}
	return out
}

func distinct(items []string) []string { return slices.Compact(slices.Sorted(slices.Values(items))) }

// textWidth guesses at the widest line, on the generous side: the viewer picks the font.
func textWidth(size float64, lines ...string) float64 {
	widest := 0
	for _, line := range lines {
		percent := 0
		for _, r := range line {
			switch {
			case strings.ContainsRune(" .,:;/'!|()ijlft", r):
				percent += 34
			case r >= utf8.RuneSelf || strings.ContainsRune("mwMW@%", r):
				percent += 100
			case unicode.IsLower(r) || unicode.IsDigit(r) || r == '-':
				percent += 60
			default:
				percent += 78
			}
		}
		widest = max(widest, percent)
	}
	return float64(widest * int(size) / 100)
}
