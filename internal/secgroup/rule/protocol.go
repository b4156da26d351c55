package rule

import (
	"fmt"
	"strconv"
	"strings"
)

// A Protocol is an IP protocol number, or AnyProtocol. The zero value is
// protocol 0, which one backend takes literally and another for any protocol:
// it can be read from a cloud, but ParseProtocol refuses it.
type Protocol int16

// Protocols with a meaning of their own here.
const (
	AnyProtocol Protocol = -1
	ICMPv4      Protocol = 1
	TCP         Protocol = 6
	UDP         Protocol = 17
	DCCP        Protocol = 33
	ICMPv6      Protocol = 58
	SCTP        Protocol = 132
	UDPLite     Protocol = 136

	maxProtocol Protocol = 255
)

// protocolNames are the names that Neutron returns or accepts. The first of a
// number's names is the one shown.
var protocolNames = []struct {
	name   string
	number Protocol
}{
	{"any", AnyProtocol},
	{"tcp", TCP},
	{"udp", UDP},
	{"icmp", ICMPv4},
	{"ipv6-icmp", ICMPv6},
	{"icmpv6", ICMPv6},
	{"hopopt", 0},
	{"ip", 0},
	{"igmp", 2},
	{"ipip", 4},
	{"egp", 8},
	{"dccp", DCCP},
	{"ipv6-encap", 41},
	{"ipv6-route", 43},
	{"ipv6-frag", 44},
	{"rsvp", 46},
	{"gre", 47},
	{"esp", 50},
	{"ah", 51},
	{"ipv6-nonxt", 59},
	{"ipv6-opts", 60},
	{"ospf", 89},
	{"vrrp", 112},
	{"pgm", 113},
	{"sctp", SCTP},
	{"udplite", UDPLite},
}

// ParseProtocol reads what a user wrote: a name in any case, a number, or "any".
func ParseProtocol(s string) (Protocol, error) {
	p, err := lookUpProtocol(s)
	if err == nil && p == 0 {
		return 0, fmt.Errorf("%q is protocol 0, which backends read differently: write \"any\" for every protocol", s)
	}
	return p, err
}

func lookUpProtocol(s string) (Protocol, error) {
	text := strings.ToLower(strings.TrimSpace(s))
	for _, known := range protocolNames {
		if known.name == text {
			return known.number, nil
		}
	}
	n, err := strconv.ParseUint(text, 10, 8)
	if err != nil {
		return 0, fmt.Errorf("%q is not a protocol: write a name such as tcp, a number from 1 to 255, or \"any\"", s)
	}
	return Protocol(n), nil
}

// String returns the protocol's name in Neutron, or else its number.
func (p Protocol) String() string {
	for _, known := range protocolNames {
		if known.number == p {
			return known.name
		}
	}
	return strconv.Itoa(int(p))
}

// HasPorts reports whether Neutron accepts ports with the protocol.
func (p Protocol) HasPorts() bool {
	return p == TCP || p == UDP || p == DCCP || p == SCTP || p == UDPLite
}

// PortsIgnored reports whether Neutron accepts ports with the protocol that its OVN
// and Open vSwitch drivers then leave out, so that every port is open.
func (p Protocol) PortsIgnored() bool { return p == DCCP || p == UDPLite }

// IsICMP reports whether the protocol is ICMP of either family.
func (p Protocol) IsICMP() bool { return p == ICMPv4 || p == ICMPv6 }

// IPv6Only reports whether Neutron refuses the protocol on IPv4.
func (p Protocol) IPv6Only() bool { return p > 0 && strings.HasPrefix(p.String(), "ipv6-") }
