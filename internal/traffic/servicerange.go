// Package traffic is exact arithmetic on what rules allow: services, addresses,
// and the connections that pass between two hosts. It does no I/O. Its values
// never change, so goroutines may share them.
package traffic

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

// A ServiceRange is a stretch of the line on which all services lie in order, by protocol
// and then by port, or by ICMP type and code. So the services of any rule are one
// span, and subtracting rules is subtracting intervals:
//
//	any       000000-ffffff      icmp/8    010800-0108ff
//	tcp       060000-06ffff      icmp/8:0  010800-010800
//	tcp/22    060016-060016      vrrp      700000-70ffff
//
// Port 0 goes with port 1, since Neutron takes 1-65535 for all ports.
type ServiceRange struct{ first, last int }

const (
	perType     = 1 << 8
	perProtocol = 1 << 16
	perLine     = 1 << 24
)

// Any returns every service.
func Any() ServiceRange { return ServiceRange{0, perLine - 1} }

// A Service is what one rule says of a packet, beside its addresses. Ports and
// ICMP are as in rule.Spec.
type Service struct {
	Protocol rule.Protocol
	Ports    rule.PortRange
	ICMP     rule.ICMP
}

// SpanOf returns the services of a rule.
func SpanOf(r rule.Rule) ServiceRange {
	s := r.Spec()
	return Service{s.Protocol, s.Ports, s.ICMP}.ServiceRange()
}

// ServiceRange returns the service's place on the line.
func (s Service) ServiceRange() ServiceRange {
	base := int(s.Protocol) * perProtocol
	switch typ, code := s.ICMP.Type(), s.ICMP.Code(); {
	case s.Protocol == rule.AnyProtocol:
		return Any()
	case code != nil:
		return ServiceRange{base + *typ*perType + *code, base + *typ*perType + *code}
	case typ != nil:
		return ServiceRange{base + *typ*perType, base + (*typ+1)*perType - 1}
	case !s.Protocol.HasPorts() || s.Ports == rule.PortRange{}:
		return ServiceRange{base, base + perProtocol - 1}
	case s.Ports.First == 1:
		return ServiceRange{base, base + int(s.Ports.Last)}
	}
	return ServiceRange{base + int(s.Ports.First), base + int(s.Ports.Last)}
}

// String returns the service as a policy spells it, such as "tcp/22".
func (s Service) String() string {
	name := s.Protocol.String()
	switch {
	case s.Protocol == rule.ICMPv6:
		name = "icmpv6"
	case name == fmt.Sprint(int(s.Protocol)) || s.Protocol == 0:
		name = fmt.Sprint("proto/", int(s.Protocol))
	}
	switch {
	case s.ICMP != rule.ICMP{}:
		return name + "/" + s.ICMP.String()
	case s.Protocol.HasPorts() && s.Ports != rule.AllPorts() && s.Ports != rule.PortRange{}:
		return name + "/" + s.Ports.String()
	}
	return name
}

// Service returns the span as one rule's service, if it is one. Ports is set
// exactly when the protocol has them.
//
//nolint:gosec // Each conversion is of a remainder that fits.
func (s ServiceRange) Service() (Service, bool) {
	if s == Any() {
		return Service{Protocol: rule.AnyProtocol}, true
	}
	p, first, last := s.protocol(), s.first%perProtocol, s.last%perProtocol
	switch {
	case s.first/perProtocol != s.last/perProtocol:
	case p.HasPorts():
		return Service{Protocol: p, Ports: rule.PortRange{First: uint16(max(first, 1)), Last: uint16(max(last, 1))}}, true
	case first == 0 && last == math.MaxUint16:
		return Service{Protocol: p}, true
	case p.IsICMP() && first == last:
		return Service{Protocol: p, ICMP: rule.ICMPTypeCode(uint8(first/perType), uint8(first%perType))}, true
	case p.IsICMP() && first%perType == 0 && last == first+perType-1:
		return Service{Protocol: p, ICMP: rule.ICMPType(uint8(first / perType))}, true
	}
	return Service{}, false
}

func (s ServiceRange) protocol() rule.Protocol { return rule.Protocol(s.first / perProtocol) } //nolint:gosec // It is below 256.

// IsPorts reports whether the span is ports of one protocol. Any part of such a
// span fits a rule, whereas no rule says "any but tcp" or "icmp but type 8".
func (s ServiceRange) IsPorts() bool {
	return s.first/perProtocol == s.last/perProtocol && s.protocol().HasPorts()
}

// Overlaps reports whether the spans share a service.
func (s ServiceRange) Overlaps(t ServiceRange) bool { return s.first <= t.last && t.first <= s.last }

// Contains reports whether s has every service of t.
func (s ServiceRange) Contains(t ServiceRange) bool { return s.first <= t.first && t.last <= s.last }

// Intersect returns the services of both spans, if there are any.
func (s ServiceRange) Intersect(t ServiceRange) (ServiceRange, bool) {
	return ServiceRange{max(s.first, t.first), min(s.last, t.last)}, s.Overlaps(t)
}

// Before reports whether all of s lies before t.
func (s ServiceRange) Before(t ServiceRange) bool { return s.last < t.first }

// After returns what is left of s once t has covered its start. It reports false
// if t does not cover the start, or leaves nothing.
func (s ServiceRange) After(t ServiceRange) (ServiceRange, bool) {
	return ServiceRange{t.last + 1, s.last}, t.first <= s.first && s.first <= t.last && t.last < s.last
}

// Join returns both spans as one range of ports, if they overlap or touch.
func (s ServiceRange) Join(t ServiceRange) (ServiceRange, bool) {
	both := ServiceRange{min(s.first, t.first), max(s.last, t.last)}
	return both, both.IsPorts() && s.first <= t.last+1 && t.first <= s.last+1
}

// Compare orders spans by their start, and puts a span before those that it contains.
func (s ServiceRange) Compare(t ServiceRange) int {
	return cmp.Or(cmp.Compare(s.first, t.first), cmp.Compare(t.last, s.last))
}

// Example returns one port, one ICMP code or one other protocol out of the span,
// a familiar one if it can.
func (s ServiceRange) Example() ServiceRange {
	for _, p := range []rule.Protocol{rule.TCP, rule.UDP, s.protocol(), s.protocol() + 1} {
		whole := Service{Protocol: p}.ServiceRange()
		part, ok := s.Intersect(whole)
		switch {
		case !ok, p == 0 && s.last > whole.last:
		case p.HasPorts() && part.first == whole.first:
			return ServiceRange{part.first, part.first + 1}
		case p.HasPorts() || p.IsICMP():
			return ServiceRange{part.first, part.first}
		default:
			return part
		}
	}
	return s
}

// String returns the span as a policy spells it, or else its two ends.
func (s ServiceRange) String() string {
	if service, ok := s.Service(); ok {
		return service.String()
	}
	end := func(at int) string {
		point := ServiceRange{at, at}
		if service, ok := point.Service(); ok {
			return service.String()
		}
		return Service{Protocol: point.protocol()}.String()
	}
	return end(s.first) + " to " + end(s.last)
}

// Merge returns the services of some rules in order, with no overlap and in as few
// spans as still fit one rule each.
func Merge(spans []ServiceRange) []ServiceRange {
	var out []ServiceRange
	for _, s := range slices.SortedFunc(slices.Values(spans), ServiceRange.Compare) {
		if n := len(out) - 1; n >= 0 {
			if out[n].Contains(s) {
				continue
			}
			if both, ok := out[n].Join(s); ok {
				out[n] = both
				continue
			}
		}
		out = append(out, s)
	}
	return out
}

// Overlap reports whether two results of Merge share a service. It searches the
// longer once for each span of the shorter.
func Overlap(a, b []ServiceRange) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	for _, s := range a {
		b = b[sort.Search(len(b), func(i int) bool { return !b[i].Before(s) }):]
		if len(b) > 0 && b[0].Overlaps(s) {
			return true
		}
	}
	return false
}
