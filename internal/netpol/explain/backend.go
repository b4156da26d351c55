package explain

import (
	"slices"

	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// doubtUpkeep notes where a packet that no rule allows may pass all the same.
func (a *Answer) doubtUpkeep(packet traffic.ServiceRange) {
	s, _ := packet.Service()
	switch {
	case isICMP(s, rule.ICMPv6, 130, 131, 132, 133, 134, 135, 136, 143):
		a.doubt("IPv6 neighbour discovery and multicast listener messages need no rule.")
	case s.Protocol == rule.UDP && slices.Contains([]uint16{67, 68, 546, 547}, s.Ports.First):
		a.doubt("The cloud's answers to DHCP need no rule. A port's requests need one on OVN, and none with Neutron's Open vSwitch driver.")
	}
}

// doubtUnasked notes where a stateful group may drop a packet that its rules allow:
// an echo reply or an ICMP error.
func (a *Answer) doubtUnasked(asked traffic.ServiceRange) {
	if s, _ := asked.Service(); isICMP(s, rule.ICMPv4, 0, 3, 11, 12) || isICMP(s, rule.ICMPv6, 1, 2, 3, 4, 129) {
		a.doubt("A stateful group passes %s only as part of a connection that it knows, and then needs no rule.", asked)
	}
}

func isICMP(s traffic.Service, p rule.Protocol, types ...int) bool {
	return s.Protocol == p && s.ICMP.Type() != nil && slices.Contains(types, *s.ICMP.Type())
}
