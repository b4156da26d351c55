package ruleplan

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
)

const (
	maxDescription = 255
	maxMarker      = 63
)

// A Marker names what wanted a rule: an entry of a group's list ("https") or a
// rule object ("shop/ssh"). It follows the description in Neutron, as in
// "Public HTTPS [xp:https]", so that ownership outlives the cluster. The zero
// value is no marker.
type Marker string

var marked = regexp.MustCompile(`(?s)^(?:(.*) )?\[xp:([^\] ]+)\]$`)

// ObjectMarker returns the marker of a rule object.
func ObjectMarker(namespace, name string) Marker {
	m := namespace + "/" + name
	if len(m) <= maxMarker {
		return Marker(m)
	}
	sum := sha256.Sum256([]byte(m))
	return Marker(fmt.Sprintf("%.20s/%.29s~%x", namespace, name, sum[:6]))
}

// OfObject reports whether the marker names a rule object.
func (m Marker) OfObject() bool { return strings.Contains(string(m), "/") }

// Describe returns the description to store in Neutron. A description must
// never cost a rule, so text that Neutron would refuse is shortened or replaced.
func (m Marker) Describe(text string) string {
	if m == "" { // It is somebody else's rule, put back as it was.
		return text
	}
	marker := "[xp:" + string(m) + "]"
	if text == "" {
		return marker
	}
	runes := []rune(text)
	for i, r := range runes {
		if r > 0xFFFF { // Neutron's tables are 3-byte UTF-8.
			runes[i] = '?'
		}
	}
	if room := maxDescription - len(marker) - 1; len(runes) > room {
		runes = append(runes[:room-1], '…')
	}
	return string(runes) + " " + marker
}

// SplitDescription separates a stored description into its text and its marker.
func SplitDescription(stored string) (string, Marker) {
	if parts := marked.FindStringSubmatch(stored); parts != nil {
		return parts[1], Marker(parts[2])
	}
	return stored, ""
}
