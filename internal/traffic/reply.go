package traffic

import "github.com/provider-neutron/provider-neutron/internal/secgroup/rule"

// LinuxPorts are those that Linux connects from.
func LinuxPorts() rule.PortRange { return rule.PortRange{First: 32768, Last: 60999} }

// Replies returns the services of the replies to a span, for a client that connects
// from the given ports. Those to "any" are only TCP's, UDP's and ping's. Where
// backends ignore a protocol's ports, they are all of that protocol.
func Replies(span ServiceRange, f rule.Family, ports rule.PortRange) []ServiceRange {
	icmp, request, reply := rule.ICMPv4, uint8(8), uint8(0)
	if f == rule.IPv6 {
		icmp, request, reply = rule.ICMPv6, 128, 129
	}
	var out []ServiceRange
	if span.Overlaps(Service{Protocol: icmp, ICMP: rule.ICMPType(request)}.ServiceRange()) {
		out = append(out, Service{Protocol: icmp, ICMP: rule.ICMPType(reply)}.ServiceRange())
	}
	switch s, _ := span.Service(); {
	case s.Protocol == rule.AnyProtocol:
		out = append(out, Service{Protocol: rule.TCP, Ports: ports}.ServiceRange(), Service{Protocol: rule.UDP, Ports: ports}.ServiceRange())
	case s.Protocol.PortsIgnored():
		out = append(out, Service{Protocol: s.Protocol, Ports: rule.AllPorts()}.ServiceRange())
	case !s.Protocol.IsICMP():
		out = append(out, Service{Protocol: s.Protocol, Ports: ports}.ServiceRange())
	}
	return out
}

// NeededReplies is Replies less the echo replies with a code but 0, which no host sends.
func NeededReplies(span ServiceRange, f rule.Family, ports rule.PortRange) []ServiceRange {
	spans := Replies(span, f, ports)
	for i, s := range spans {
		if s.protocol().IsICMP() {
			spans[i] = s.Example()
		}
	}
	return spans
}
