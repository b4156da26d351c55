package secgroup

import "net/netip"

// RemainderName returns that of the address group which holds what blocks leave of a prefix, for one namespace.
func RemainderName(installation, namespace string, p netip.Prefix) string {
	return "xp:unblocked " + p.String() + " " + namespace + " " + installation
}
