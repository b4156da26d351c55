package packetlog

import (
	"bytes"
	"net/netip"
	"strconv"
	"time"

	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

// A record is one logged packet.
type record struct {
	dropped bool
	// inbound is set if OVN logged it on its way into a port, and session if Open vSwitch logged it as the first of one.
	inbound, session bool
	// at is the MAC address or the id of the port that logged it. It is part of the line.
	at   []byte
	byID bool

	protocol rule.Protocol
	from, to netip.AddrPort
	// icmpType and tcpFlags are as in the header.
	icmpType, tcpFlags uint8
}

// The flags of TCP that tell who opened a connection.
const syn, rst, ack = 0x02, 0x04, 0x10

// A reading is what became of a line.
type reading int

const (
	// foreign is no packet log's.
	foreign reading = iota
	broken
	// upkeep is a packet that needs no rule, such as ARP or a later fragment.
	upkeep
	packet
)

// parse goes by the first marker, since Open vSwitch logs what a stranger put in the packet.
func parse(line []byte, r *record) reading {
	*r = record{}
	if first, rest := cut(line, '='); bytes.HasSuffix(first, []byte("action")) && bytes.Contains(rest, []byte("vm_port=")) { // This spares a search.
		return r.parseOVS(rest)
	}
	ovn := bytes.Index(line, []byte("verdict="))
	head := line
	if ovn >= 0 {
		head = line[:ovn]
	}
	if ovs := bytes.Index(head, []byte("action=")); ovs >= 0 && bytes.Contains(head[ovs:], []byte(" vm_port=")) {
		return r.parseOVS(line[ovs+len("action="):])
	}
	switch isACL := bytes.Contains(head, []byte("acl_log")); {
	case ovn >= 0 && (isACL || bytes.Contains(line[ovn:], []byte(", severity="))):
		return r.parseOVN(line[ovn+len("verdict="):])
	case isACL && bytes.Contains(head, []byte("name=")):
		return broken
	}
	return foreign
}

func cut(text []byte, at byte) (before, after []byte) {
	if i := bytes.IndexByte(text, at); i >= 0 {
		return text[:i], text[i+1:]
	}
	return text, nil
}

// fields collects the values of a packet, and notes whether one was bad.
type fields struct {
	from, to                       netip.Addr
	fromPort, toPort, number, icmp int
	bad                            bool
}

func (f *fields) address(text []byte) netip.Addr {
	a, err := netip.ParseAddr(string(text))
	f.bad = f.bad || err != nil || a.Zone() != ""
	return a.Unmap()
}

func (f *fields) integer(text []byte, bits int) int {
	n, err := strconv.ParseUint(string(text), 10, bits)
	f.bad = f.bad || err != nil
	return int(n) //nolint:gosec // It has at most 16 bits.
}

func noFields() fields { return fields{fromPort: -1, toPort: -1, number: -1, icmp: -1} }

//nolint:gosec // Each number was parsed to fit.
func (r *record) take(f fields) reading {
	r.protocol = rule.Protocol(f.number)
	switch {
	case f.bad, f.number < 0, !f.from.IsValid(), !f.to.IsValid(), f.from.Is4() != f.to.Is4(),
		r.hasPorts() && min(f.fromPort, f.toPort) < 0, r.protocol.IsICMP() && f.icmp < 0:
		return broken
	case !r.hasPorts():
		f.fromPort, f.toPort = 0, 0
	}
	r.from, r.to, r.icmpType = netip.AddrPortFrom(f.from, uint16(f.fromPort)), netip.AddrPortFrom(f.to, uint16(f.toPort)), uint8(max(f.icmp, 0))
	return packet
}

func (r *record) hasPorts() bool { return r.protocol.HasPorts() && !r.protocol.PortsIgnored() }

// layouts are those of OVN and oslo.log, less any fraction or zone, and of syslog.
var layouts = []string{"2006-01-02T15:04:05", time.DateTime, time.Stamp}

// timeOf returns the time that starts a line as it is written, or the zero value.
func timeOf(line []byte) time.Time {
	for _, layout := range layouts {
		if t, err := time.Parse(layout, string(line[:min(len(line), len(layout))])); err == nil {
			return t
		}
	}
	return time.Time{}
}
