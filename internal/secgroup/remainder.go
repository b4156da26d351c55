package secgroup

import (
	"net/netip"
	"strings"
)

const remainderPrefix = "xp:unblocked "

// RemainderName returns that of the address group which holds what blocks leave of a prefix, for one namespace.
func RemainderName(installation, namespace string, p netip.Prefix) string {
	return remainderPrefix + p.String() + " " + namespace + " " + installation
}

// IsRemainder reports whether an address group has such a name.
func IsRemainder(name string) bool { return strings.HasPrefix(name, remainderPrefix) }
