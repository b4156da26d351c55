package textfmt

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Summarize joins the first few items of a list, to keep a message readable.
func Summarize(items []string) string {
	const most = 5
	if len(items) <= most {
		return strings.Join(items, "; ")
	}
	return fmt.Sprintf("%s; and %d more", strings.Join(items[:most], "; "), len(items)-most)
}

// Each summarizes a list whose items need describing.
func Each[T any](items []T, text func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return Summarize(texts)
}

// Differences says what is missing and what is unwanted, or is empty if nothing is.
func Differences(missing, unwanted []string) string {
	var parts []string
	if len(missing) > 0 {
		parts = append(parts, "missing: "+Summarize(missing))
	}
	if len(unwanted) > 0 {
		parts = append(parts, "unwanted: "+Summarize(unwanted))
	}
	return strings.Join(parts, ". Also ")
}

// Pairs writes a map as YAML would on one line, in order of key.
func Pairs[V ~string](m map[string]V) string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(m)) {
		pairs = append(pairs, fmt.Sprintf("%q: %q", key, m[key]))
	}
	return "{" + strings.Join(pairs, ", ") + "}"
}

// List joins up to n short items with commas, and counts the rest.
func List(items []string, n int) string {
	if len(items) > n {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:n], ", "), len(items)-n)
	}
	return strings.Join(items, ", ")
}
