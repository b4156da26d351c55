package packetlog

import (
	"bytes"
	"iter"

	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

// arguments yields each KEY=VALUE of what Python prints, as far as a comma, a bracket or a space. It leaves out one that is cut short.
func arguments(text []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		start, equals := 0, -1
		for i, c := range text {
			switch {
			case c > '=':
			case c == '=':
				equals = i
			case c == ',' || c == '(' || c == ')' || c == ' ':
				if equals > start && !yield(text[start:equals], text[equals+1:i]) {
					return
				}
				start = i + 1
			}
		}
	}
}

// parseOVS reads what follows "action=". It stops before the payload.
func (r *record) parseOVS(text []byte) reading {
	action, _ := cut(text, ' ')
	if r.session, r.dropped = string(action) == "ACCEPT", string(action) == "DROP"; !r.session && !r.dropped {
		return broken
	}
	_, text, _ = bytes.Cut(text, []byte("vm_port="))
	r.at, text = cut(text, ' ')
	r.byID = true
	header := bytes.Index(text, []byte("ipv"))
	if header < 0 && bytes.Contains(text, []byte("arp(")) {
		return upkeep
	}
	f, fragment := noFields(), false
	for key, value := range arguments(text[max(header, 0):]) {
		fragment = fragment || !f.from.IsValid() && string(key) == "offset" && string(value) != "0"
		if r.readOVS(&f, key, value); f.fromPort >= 0 || f.from.IsValid() && !r.hasPorts() {
			break
		}
	}
	if fragment {
		return upkeep
	}
	if r.protocol.IsICMP() { // Its type comes after the payload.
		for _, value := range arguments(text[max(bytes.LastIndex(text, []byte("type")), 0):]) {
			if f.icmp < 0 {
				f.icmp = f.integer(value, 8)
			}
		}
	}
	r.session = r.session && r.tcpFlags&ack == 0
	return r.take(f)
}

//nolint:gosec // A protocol has 8 bits, and the higher flags do not matter.
func (r *record) readOVS(f *fields, key, value []byte) {
	switch string(key) {
	case "src":
		f.from = f.address(bytes.Trim(value, "'"))
	case "dst":
		f.to = f.address(bytes.Trim(value, "'"))
	case "proto", "nxt":
		f.number = f.integer(value, 8)
		r.protocol = rule.Protocol(f.number)
	case "src_port":
		f.fromPort = f.integer(value, 16)
	case "dst_port":
		f.toPort = f.integer(value, 16)
	case "bits":
		r.tcpFlags = uint8(f.integer(value, 16))
	}
}
