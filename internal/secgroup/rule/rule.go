// Package rule holds a security group rule as a canonical, comparable value.
//
// Every spelling of a rule, written by a user or read from Neutron, passes
// through New. Two rules mean the same exactly when they are ==.
package rule

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"strings"
)

// A Direction is the way that traffic crosses a port, in Neutron's spelling.
type Direction string

// The directions.
const (
	Ingress Direction = "ingress"
	Egress  Direction = "egress"
)

// Opposite returns the way that replies take.
func (d Direction) Opposite() Direction {
	if d == Ingress {
		return Egress
	}
	return Ingress
}

// A Family is an IP version, in Neutron's spelling.
type Family string

// The families.
const (
	IPv4 Family = "IPv4"
	IPv6 Family = "IPv6"
)

// Families returns both, IPv4 first.
func Families() []Family { return []Family{IPv4, IPv6} }

// ParseFamily reads an ethertype in any case.
func ParseFamily(s string) (Family, error) {
	for _, f := range Families() {
		if strings.EqualFold(s, string(f)) {
			return f, nil
		}
	}
	return "", fmt.Errorf("%q is not an ethertype: write IPv4 or IPv6", s)
}

// FamilyOf returns a prefix's family. As in Neutron, an IPv4-mapped prefix is IPv6.
func FamilyOf(p netip.Prefix) Family {
	if p.Addr().Is4() {
		return IPv4
	}
	return IPv6
}

// Everything returns the prefix that holds the family's every address.
func (f Family) Everything() netip.Prefix {
	if f == IPv4 {
		return netip.PrefixFrom(netip.IPv4Unspecified(), 0)
	}
	return netip.PrefixFrom(netip.IPv6Unspecified(), 0)
}

// A Spec is the parts of a rule, not yet checked against each other.
type Spec struct {
	Direction Direction
	Family    Family
	Protocol  Protocol
	// Ports is for protocols that have them. The zero value means all.
	Ports PortRange
	// ICMP is for ICMP alone. The zero value means every message.
	ICMP   ICMP
	Remote Remote
}

// A Rule is the traffic that one Neutron rule allows. It cannot be changed and
// may be a map key. The zero value is not a rule; see IsValid.
type Rule struct{ s Spec }

// New checks a spec and reduces it to its meaning.
func New(s Spec) (Rule, error) {
	if s.Ports == (PortRange{}) {
		s.Ports = AllPorts()
	}
	// Neutron stores ICMP on IPv6 as ICMPv6, whatever it was called.
	if s.Protocol == ICMPv4 && s.Family == IPv6 {
		s.Protocol = ICMPv6
	}
	if err := s.check(); err != nil {
		return Rule{}, err
	}
	return Rule{s}, nil
}

func (s Spec) check() error {
	prefix, byAddress := s.Remote.Prefix()
	switch {
	case s.Direction != Ingress && s.Direction != Egress:
		return fmt.Errorf("%q is not a direction: write ingress or egress", s.Direction)
	case s.Family != IPv4 && s.Family != IPv6:
		return fmt.Errorf("%q is not an ethertype: write IPv4 or IPv6", s.Family)
	case s.Protocol < AnyProtocol || s.Protocol > maxProtocol:
		return fmt.Errorf("%d is not an IP protocol: write a number from 1 to 255", s.Protocol)
	case s.Family == IPv4 && s.Protocol.IPv6Only():
		return fmt.Errorf("protocol %s exists only in IPv6: set ethertype to IPv6, or use IPv6 addresses", s.Protocol)
	case s.Ports.First == 0 || s.Ports.First > s.Ports.Last:
		return fmt.Errorf("%d-%d is not a port range: write the lower port first, from 1 to 65535", s.Ports.First, s.Ports.Last)
	case s.Ports != AllPorts() && !s.Protocol.HasPorts():
		return fmt.Errorf("protocol %s has no ports: leave ports out", s.Protocol)
	case s.ICMP != (ICMP{}) && !s.Protocol.IsICMP():
		return fmt.Errorf("protocol %s has no ICMP type: leave icmp out", s.Protocol)
	case !prefix.IsValid() && s.Remote.id == "": // Neutron would take it for anywhere.
		return errors.New("a rule needs a remote")
	case byAddress && FamilyOf(prefix) != s.Family:
		return fmt.Errorf("%s is not an %s prefix: leave ethertype out, and it follows the addresses", prefix, s.Family)
	}
	return nil
}

// IsValid reports whether the rule came from New.
func (r Rule) IsValid() bool { return r != Rule{} }

// IsPlaceholder reports whether the rule's remote is a placeholder, so that it cannot be created.
func (r Rule) IsPlaceholder() bool { return r.s.Remote.kind == placeholder }

// Spec returns the rule's parts in their canonical form. Ports is AllPorts for
// a protocol without ports.
func (r Rule) Spec() Spec { return r.s }

// WithRemote returns the rule for another remote of its family.
func (r Rule) WithRemote(remote Remote) Rule {
	r.s.Remote = remote
	return r
}

// Replies returns a rule that allows every reply to this one's traffic, from a
// client on any unprivileged port.
func (r Rule) Replies() Rule {
	s := r.s
	s.Direction, s.ICMP = s.Direction.Opposite(), ICMP{}
	if s.Protocol.HasPorts() {
		s.Ports = UnprivilegedPorts()
	}
	return Rule{s}
}

// OpenEgress returns the rule that Neutron gives a new group in a family.
func OpenEgress(f Family) Rule {
	r, _ := New(Spec{Direction: Egress, Family: f, Protocol: AnyProtocol, Remote: FromPrefix(f.Everything())}) // It is valid.
	return r
}

// Loosest returns what the rule allows on a backend that ignores all that it may:
// the ports of some protocols, and an address group unless that is enforced. The
// result always allows all that the rule does.
func (r Rule) Loosest(addressGroupsEnforced bool) Rule {
	s := r.s
	if s.Protocol.PortsIgnored() {
		s.Ports = AllPorts()
	}
	if s.Remote.kind == byAddressGroup && !addressGroupsEnforced {
		s.Remote = FromPrefix(s.Family.Everything())
	}
	return Rule{s}
}

// String describes the rule for people, as in "ingress tcp/443 from 10.0.0.0/8".
func (r Rule) String() string {
	if !r.IsValid() {
		return "unreadable rule"
	}
	service := r.s.Protocol.String()
	if r.s.Ports != AllPorts() {
		service += "/" + r.s.Ports.String()
	}
	if r.s.ICMP != (ICMP{}) {
		service += "/" + r.s.ICMP.String()
	}
	way := "from"
	if r.s.Direction == Egress {
		way = "to"
	}
	text := fmt.Sprintf("%s %s %s %s", r.s.Direction, service, way, r.s.Remote)
	if r.s.Remote.kind != byPrefix {
		text += fmt.Sprintf(" (%s)", r.s.Family)
	}
	return text
}

// Compare orders rules, so that output never depends on the order of input.
func Compare(a, b Rule) int {
	x, y := a.s, b.s
	return cmp.Or(
		cmp.Compare(y.Direction, x.Direction), // Ingress first.
		cmp.Compare(x.Family, y.Family),
		cmp.Compare(x.Protocol, y.Protocol),
		cmp.Compare(x.Ports.First, y.Ports.First),
		cmp.Compare(x.Ports.Last, y.Ports.Last),
		cmp.Compare(x.ICMP.typ, y.ICMP.typ),
		cmp.Compare(x.ICMP.code, y.ICMP.code),
		x.Remote.compare(y.Remote),
	)
}

// MayOverlap reports whether some packet might be allowed by both rules. It
// says yes when it cannot tell: a group may have any members, some backends
// take protocol 0 for every protocol, and an invalid rule may mean anything.
func MayOverlap(a, b Rule) bool {
	x, y := &a.s, &b.s
	switch {
	case x.Direction == "" || y.Direction == "":
		return true
	case x.Direction != y.Direction || x.Family != y.Family:
		return false
	case x.Protocol > 0 && y.Protocol > 0 && x.Protocol != y.Protocol:
		return false
	}
	return x.Ports.Overlaps(y.Ports) && x.ICMP.Overlaps(y.ICMP) && x.Remote.mayOverlap(y.Remote)
}
