package rule

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math/bits"
	"net/netip"
	"strconv"
	"strings"
)

type remoteKind uint8

const (
	byPrefix remoteKind = iota + 1
	byGroup
	byAddressGroup
	byGroupRef
	byTierRef
	byFQDN
	placeholder
)

// A Remote is the other end of a rule's traffic. The zero value is no remote,
// and New refuses it: nothing is opened by omission.
type Remote struct {
	kind   remoteKind
	prefix netip.Prefix
	id     string
}

// FromPrefix returns the addresses of a prefix, whatever its host bits.
func FromPrefix(p netip.Prefix) Remote { return Remote{kind: byPrefix, prefix: p.Masked()} }

// FromGroup returns the members of a security group.
func FromGroup(id string) Remote { return Remote{kind: byGroup, id: id} }

// FromAddressGroup returns the addresses of an address group.
func FromAddressGroup(id string) Remote { return Remote{kind: byAddressGroup, id: id} }

// FromGroupRef returns the members of the group of a SecurityGroup object. Only the
// provider can resolve it, so a rule with it describes a policy and is never sent.
func FromGroupRef(name string) Remote { return Remote{kind: byGroupRef, id: name} }

// FromTierRef returns the hosts of a policy's tier, named NAMESPACE/POLICY/TIER. Like FromGroupRef, it is never sent.
func FromTierRef(name string) Remote { return Remote{kind: byTierRef, id: name} }

// FromFQDN returns the addresses of a DNS name. Like FromGroupRef, it is never sent.
func FromFQDN(name string) Remote { return Remote{kind: byFQDN, id: name} }

// Placeholder returns a remote that takes the place of one that is unknown or may not
// be used. It may overlap any other, and equals none that is read from Neutron.
func Placeholder(what string) Remote { return Remote{kind: placeholder, id: what} }

// Prefix returns the remote's prefix, if it is one.
func (r Remote) Prefix() (netip.Prefix, bool) { return r.prefix, r.kind == byPrefix }

// Group returns the remote's security group, if it is one.
func (r Remote) Group() (string, bool) { return r.id, r.kind == byGroup }

// AddressGroup returns the remote's address group, if it is one.
func (r Remote) AddressGroup() (string, bool) { return r.id, r.kind == byAddressGroup }

// GroupRef returns the name of the remote's SecurityGroup object, if it is one.
func (r Remote) GroupRef() (string, bool) { return r.id, r.kind == byGroupRef }

// TierRef returns the name of the remote's tier, if it is another policy's.
func (r Remote) TierRef() (string, bool) { return r.id, r.kind == byTierRef }

// FQDN returns the remote's DNS name, if it is one.
func (r Remote) FQDN() (string, bool) { return r.id, r.kind == byFQDN }

// Unresolved reports whether the remote is a groupRef, a tierRef or a DNS name.
func (r Remote) Unresolved() bool {
	return r.kind == byGroupRef || r.kind == byTierRef || r.kind == byFQDN
}

// String describes the remote for people.
func (r Remote) String() string {
	switch r.kind {
	case byPrefix:
		return r.prefix.String()
	case byGroup:
		return "group " + r.id
	case byAddressGroup:
		return "address group " + r.id
	case byGroupRef:
		return "SecurityGroup/" + r.id
	case byTierRef:
		return "tier " + r.id
	case byFQDN, placeholder:
		return r.id
	}
	return "nowhere"
}

func (r Remote) compare(q Remote) int {
	return cmp.Or(cmp.Compare(r.kind, q.kind), r.prefix.Compare(q.prefix), cmp.Compare(r.id, q.id))
}

func (r Remote) mayOverlap(q Remote) bool {
	return r.kind != byPrefix || q.kind != byPrefix || r.prefix.Overlaps(q.prefix)
}

// ParsePrefix reads an address, alone or with a length or a netmask, and clears
// its host bits. It refuses "10.1" and "010.0.0.1", which tools read differently.
func ParsePrefix(s string) (netip.Prefix, error) {
	host, suffix, hasSuffix := strings.Cut(strings.TrimSpace(s), "/")
	addr, err := netip.ParseAddr(host)
	length := addr.BitLen()
	if hasSuffix {
		length = prefixLength(suffix, addr)
	}
	p := netip.PrefixFrom(addr, length)
	if err != nil || addr.Zone() != "" || !p.IsValid() {
		return netip.Prefix{}, fmt.Errorf("%q is not an address or a CIDR: write it as 192.0.2.7, 192.0.2.0/24 or 2001:db8::/32", s)
	}
	return p.Masked(), nil
}

// prefixLength reads "24" or "255.255.255.0", and returns -1 for anything else.
func prefixLength(s string, of netip.Addr) int {
	if n, err := strconv.ParseUint(s, 10, 8); err == nil {
		return int(n)
	}
	mask, err := netip.ParseAddr(s)
	if err != nil || !mask.Is4() || !of.Is4() {
		return -1
	}
	m := binary.BigEndian.Uint32(mask.AsSlice())
	ones := bits.OnesCount32(m)
	if ones+bits.TrailingZeros32(m) != mask.BitLen() { // Its ones have a gap.
		return -1
	}
	return ones
}
