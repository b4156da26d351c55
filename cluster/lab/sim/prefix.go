package sim

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// parsePrefix reads a prefix as loosely as Python's netaddr 0.8 does, and keeps
// its host bits.
func parsePrefix(s string) (netip.Prefix, bool) {
	host, mask, hasMask := strings.Cut(s, "/")
	addr, valid := parseAddr(host)
	if !valid {
		return netip.Prefix{}, false
	}
	bits := addr.BitLen()
	if hasMask {
		bits = parseMask(mask, bits)
	}
	p := netip.PrefixFrom(addr, bits)
	return p, p.IsValid()
}

// parseAddr takes IPv4 octets as decimal, and missing ones as zero.
func parseAddr(s string) (netip.Addr, bool) {
	if strings.Contains(s, ":") {
		addr, err := netip.ParseAddr(s)
		return addr, err == nil && addr.Zone() == ""
	}
	var octets []byte
	for part := range strings.SplitSeq(s, ".") {
		n, err := strconv.ParseUint(strings.TrimSpace(part), 10, 8)
		if err != nil || len(octets) == net.IPv4len {
			return netip.Addr{}, false
		}
		octets = append(octets, byte(n))
	}
	return netip.AddrFrom4([4]byte(append(octets, 0, 0, 0))), true
}

// parseMask reads a length, a netmask or a host mask. It returns -1 for anything else.
func parseMask(s string, size int) int {
	if n, err := strconv.Atoi(strings.TrimSpace(s)); err == nil {
		return n
	}
	addr, err := netip.ParseAddr(s)
	if err != nil || addr.BitLen() != size {
		return -1
	}
	mask := net.IPMask(addr.AsSlice())
	for range 2 {
		if ones, bits := mask.Size(); bits != 0 {
			return ones
		}
		for i := range mask {
			mask[i] = ^mask[i]
		}
	}
	return -1
}

// formatPrefix ends an IPv4-compatible address in dotted form, as inet_ntop does.
func formatPrefix(p netip.Prefix) string {
	b := p.Addr().As16()
	if p.Addr().Is6() && slices.Max(b[:12]) == 0 && slices.Max(b[12:14]) != 0 {
		return fmt.Sprintf("::%s/%d", netip.AddrFrom4([4]byte(b[12:])), p.Bits())
	}
	return p.String()
}
