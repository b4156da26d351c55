package packetlog

import (
	"net/netip"
	"slices"

	"github.com/provider-neutron/provider-neutron/internal/reach"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

// A key is the two ends of a connection, in an order that both directions share.
type key struct {
	addresses [2][16]byte
	numbers   [2]uint16
	protocol  rule.Protocol
	// own is set if a port of the project logged it. Other projects may have the same addresses.
	own bool
}

func (k *key) end(i int) netip.AddrPort {
	return netip.AddrPortFrom(netip.AddrFrom16(k.addresses[i]).Unmap(), k.numbers[i])
}

// A pair is what was seen of each end.
type pair struct {
	key

	sent [2]signs
	// ports are the numbers of those that logged it, or 0.
	ports [2]int32
	// first is the end whose packet came first, and lines counts up to 255.
	first, lines uint8
}

// signs tell of the packets that one end sent.
type signs uint8

const (
	// accepted is by the rules of some port, and arrived by those of the receiver's.
	accepted signs = 1 << iota
	arrived
	dropped
	// opened is set if it is known to be the client.
	opened
	// spoke is set by any packet but a reset.
	spoke
)

func (s signs) has(some signs) bool { return s&some != 0 }

// asRequest turns ICMP into a service with ports. It reports false for what needs no rule.
func (r *record) asRequest() (isRequest, needsRule bool) {
	request, reply := uint8(8), uint8(0)
	if r.protocol == rule.ICMPv6 {
		request, reply = 128, 129
	}
	if r.icmpType == reply {
		r.from = netip.AddrPortFrom(r.from.Addr(), uint16(request))
		return false, true
	}
	r.to = netip.AddrPortFrom(r.to.Addr(), uint16(r.icmpType))
	const timestamp = 13
	return true, r.icmpType == request || r.protocol == rule.ICMPv4 && r.icmpType == timestamp
}

// fold reports false if there is no room for the packet's connection.
func (l *Log) fold(r *record, port int32) bool {
	opens, answers := r.session || r.tcpFlags&(syn|ack) == syn, r.tcpFlags&(syn|ack) == syn|ack
	if r.protocol.IsICMP() {
		var needsRule bool
		if opens, needsRule = r.asRequest(); !needsRule {
			return true
		}
		answers = !opens
	}
	sender := 0
	if r.from.Compare(r.to) > 0 {
		sender = 1
	}
	k, receiver := key{protocol: r.protocol, own: port != 0}, 1-sender
	k.addresses[sender], k.numbers[sender], k.addresses[receiver], k.numbers[receiver] = r.from.Addr().As16(), r.from.Port(), r.to.Addr().As16(), r.to.Port()
	i, known := l.index[k]
	if !known {
		if len(l.pairs) == l.limit {
			return false
		}
		i = int32(len(l.pairs)) //nolint:gosec // It is below the limit.
		l.index[k], l.pairs = i, append(l.pairs, pair{key: k, first: uint8(sender)})
	}
	p := &l.pairs[i]
	p.lines = max(p.lines, p.lines+1)
	if opens {
		p.sent[sender] |= opened
	} else if answers {
		p.sent[receiver] |= opened
	}
	inbound := l.isInbound(r, port)
	if inbound {
		p.ports[receiver] = port
	} else {
		p.ports[sender] = port
	}
	p.sent[sender] |= r.signs(inbound)
	return true
}

func (r *record) signs(inbound bool) signs {
	if r.dropped {
		return dropped
	}
	s := accepted
	if inbound {
		s |= arrived
	}
	if r.tcpFlags&rst == 0 {
		s |= spoke
	}
	return s
}

// isInbound goes by the addresses for Open vSwitch, which names the port and no direction.
func (l *Log) isInbound(r *record, port int32) bool {
	if !r.byID {
		return r.inbound
	}
	return port == 0 || slices.ContainsFunc(l.cloud.Ports[port-1].FixedIPs, func(ip secgroup.FixedIP) bool { return ip.Address == r.to.Addr() }) ||
		!slices.ContainsFunc(reach.Usable(l.cloud.Ports[port-1]), func(p netip.Prefix) bool { return p.Contains(r.from.Addr()) }) && !r.from.Addr().IsUnspecified()
}
