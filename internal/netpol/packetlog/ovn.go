package packetlog

import (
	"bytes"

	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

var ovnProtocols = map[string]rule.Protocol{
	"tcp": rule.TCP, "tcp6": rule.TCP, "udp": rule.UDP, "udp6": rule.UDP, "sctp": rule.SCTP, "sctp6": rule.SCTP,
	"icmp": rule.ICMPv4, "icmp6": rule.ICMPv6, "ip": rule.AnyProtocol, "ipv6": rule.AnyProtocol,
}

// parseOVN reads what follows "verdict=".
func (r *record) parseOVN(text []byte) reading {
	head, text := cut(text, ':')
	switch verdict, _ := cut(head, ','); string(verdict) {
	case "allow":
	case "drop", "reject":
		r.dropped = true
	case "pass":
		return upkeep
	default:
		return broken
	}
	// Releases that do not tell the direction had only ACLs for ingress logged.
	r.inbound = !bytes.HasSuffix(head, []byte("from-lport"))
	name, text := cut(bytes.TrimSpace(text), ',')
	protocol, known := ovnProtocols[string(name)]
	if string(name) == "arp" || string(name) == "rarp" || string(name) == "igmp" {
		return upkeep
	} else if !known {
		return broken
	}
	f := noFields()
	for f.number = int(protocol); len(text) > 0; {
		var field []byte
		field, text = cut(text, ',')
		key, value := cut(field, '=')
		if string(key) == "nw_frag" && string(value) == "later" {
			return upkeep
		}
		// A collector may quote the line, or add to it.
		if end := bytes.IndexAny(value, ` "`); len(text) == 0 && end >= 0 {
			value = value[:end]
		}
		r.readOVN(&f, key, value)
	}
	return r.take(f)
}

func (r *record) readOVN(f *fields, key, value []byte) {
	switch string(key) {
	case "dl_src", "dl_dst":
		if r.inbound == (string(key) == "dl_dst") {
			r.at = value
		}
	case "nw_src", "ipv6_src":
		f.from = f.address(value)
	case "nw_dst", "ipv6_dst":
		f.to = f.address(value)
	case "nw_proto":
		f.number = f.integer(value, 8)
	case "tp_src":
		f.fromPort = f.integer(value, 16)
	case "tp_dst":
		f.toPort = f.integer(value, 16)
	case "icmp_type":
		f.icmp = f.integer(value, 8)
	case "tcp_flags":
		for flag := range bytes.SplitSeq(value, []byte("|")) {
			switch string(flag) {
			case "syn":
				r.tcpFlags |= syn
			case "rst":
				r.tcpFlags |= rst
			case "ack":
				r.tcpFlags |= ack
			}
		}
	}
}
