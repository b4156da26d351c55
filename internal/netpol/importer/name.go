package importer

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	// maxName leaves room for a number in a policy's 63 characters.
	maxName = 56
	// maxDescribedName is the longest name that is made of a description.
	maxDescribedName = 32
)

var notInNames = regexp.MustCompile(`[^a-z0-9]+`)

// slug returns a text as a name, which may be empty.
func slug(text string) string {
	name := strings.Trim(notInNames.ReplaceAllString(strings.ToLower(text), "-"), "-")
	return strings.TrimRight(name[:min(len(name), maxName)], "-")
}

// A namer holds the names that are taken.
type namer map[string]bool

// take returns the first candidate that is free, or else the last with a number.
func (n namer) take(candidates ...string) string {
	name := candidates[len(candidates)-1]
	if i := slices.IndexFunc(candidates, func(c string) bool { return !n[c] }); i >= 0 {
		name = candidates[i]
	}
	for i, base := 2, name; n[name]; i++ {
		name = base + "-" + strconv.Itoa(i)
	}
	n[name] = true
	return name
}

// describedName returns the name in a rule's description. The compiler's own is "Flow NAME".
func describedName(description string) string { return slug(strings.TrimPrefix(description, "Flow ")) }

// names returns what a flow might be called, the best first.
func (f flow) names(policy families) []string {
	var names []string
	if len(f.descriptions) == 1 {
		if name := describedName(f.descriptions[0]); name != "" && len(name) <= maxDescribedName {
			names = append(names, name)
		}
	}

	sole := func(list int) string {
		if items := f.lists[list]; len(items) == 1 && !isAddress(items[0]) {
			return items[0]
		}
		return ""
	}
	source, target, service := sole(from), sole(to), f.lists[services][0]
	if service == "any" {
		service = "all"
	}
	// One service of several would mislead.
	what := service
	if len(f.lists[services]) > 1 {
		what = ""
	}
	var name string
	switch {
	case slices.Equal(f.lists[from], f.lists[to]):
		name = source + "-internal"
	case source == anywhere && target != "":
		name = "public-" + target
	case source == anywhere:
		name = "public-" + what
	case slices.ContainsFunc([]string{anywhere, "::/0", "0.0.0.0/0"}, func(all string) bool { return slices.Equal(f.lists[to], []string{all}) }):
		name = source + "-outbound"
	case source != "" && target != "":
		name = source + "-to-" + target
	case target != "":
		name = what + "-to-" + target
	case source != "":
		name = what + "-from-" + source
	default:
		name = cmp.Or(what, "shared")
	}
	if policy != v6 && (f.families == v6 || f.lists[to][0] == "::/0") {
		name += "-ipv6"
	}
	if names = append(names, slug(name)); !strings.Contains(name, service) {
		names = append(names, slug(name+"-"+service))
	}
	return names
}
