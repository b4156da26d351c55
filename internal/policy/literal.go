package policy

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// LiteralSpans returns, merged, what literals such as tcp/22 stand for in each
// family. It skips any that Compile would refuse.
func LiteralSpans(literals []string) map[rule.Family][]traffic.ServiceRange {
	var services []service
	for _, text := range literals {
		parsed, _ := parseLiteral(text)
		services = append(services, parsed...)
	}
	spans := spansOf(services)
	return map[rule.Family][]traffic.ServiceRange{rule.IPv4: spans.v4, rule.IPv6: spans.v6}
}

var errNotLiteral = errors.New("is not a literal: write it as tcp/8080, udp/1000-2000, icmp/8, vrrp, proto/112 or any")

// parseLiteral returns the services of a literal, one for each family in which
// it has a meaning.
func parseLiteral(text string) ([]service, error) {
	head, detail, hasDetail := strings.Cut(strings.ToLower(text), "/")
	head = strings.TrimSpace(head)

	if head == "proto" && hasDetail {
		p, err := rule.ParseProtocol(detail)
		if err != nil {
			return nil, err
		}
		return inFamilies(p, rule.ICMP{}, rule.AllPorts()), nil
	}
	// Someone who writes 22 means a port, and must not get protocol 22.
	if strings.Trim(head, "0123456789") == "" {
		return nil, fmt.Errorf("%q %w", text, errNotLiteral)
	}
	p, err := rule.ParseProtocol(head)
	if err != nil {
		return nil, fmt.Errorf("%q %w", text, errNotLiteral)
	}

	switch {
	case !hasDetail && p == rule.ICMPv4:
		return append(inFamilies(p, rule.ICMP{}, rule.AllPorts()), inFamilies(rule.ICMPv6, rule.ICMP{}, rule.AllPorts())...), nil
	case !hasDetail:
		return inFamilies(p, rule.ICMP{}, rule.AllPorts()), nil
	case p.HasPorts():
		ports, err := rule.ParsePorts(detail)
		if err != nil {
			return nil, err
		}
		return inFamilies(p, rule.ICMP{}, ports), nil
	case p.IsICMP():
		icmp, err := parseICMP(detail)
		if err != nil {
			return nil, err
		}
		return inFamilies(p, icmp, rule.AllPorts()), nil
	}
	return nil, fmt.Errorf("%s has no ports: write %q alone, or name tcp or udp", head, head)
}

// parseICMP reads "TYPE" or "TYPE:CODE".
func parseICMP(text string) (rule.ICMP, error) {
	typeText, codeText, hasCode := strings.Cut(text, ":")
	typ, errType := strconv.ParseUint(strings.TrimSpace(typeText), 10, 8)
	code, errCode := strconv.ParseUint(strings.TrimSpace(codeText), 10, 8)
	switch {
	case errType != nil, hasCode && errCode != nil:
		return rule.ICMP{}, fmt.Errorf("%q is not an ICMP type: write TYPE or TYPE:CODE, each from 0 to 255", text)
	case hasCode:
		return rule.ICMPTypeCode(uint8(typ), uint8(code)), nil
	}
	return rule.ICMPType(uint8(typ)), nil
}

// inFamilies returns a service for each family that has the protocol.
func inFamilies(p rule.Protocol, icmp rule.ICMP, ports rule.PortRange) []service {
	out := make([]service, 0, 2)
	for _, f := range bothFamilies() {
		// Neutron would turn protocol 1 on IPv6 into ICMPv6, whose types differ.
		if f == rule.IPv4 && p.IPv6Only() || f == rule.IPv6 && p == rule.ICMPv4 {
			continue
		}
		out = append(out, service{f, traffic.Service{Protocol: p, Ports: ports, ICMP: icmp}.ServiceRange()})
	}
	return out
}
