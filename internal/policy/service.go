package policy

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/rule"
)

// A channel is the traffic of one protocol in one family, ports aside.
type channel struct {
	family   rule.Family
	protocol rule.Protocol
	icmp     rule.ICMP
}

// twin returns the channel that is spelt the same in the other family. An ICMP
// type has none, since the families number them differently.
func (ch channel) twin() (channel, bool) {
	twin := channel{family: rule.IPv4, protocol: ch.protocol}
	if ch.family == rule.IPv4 {
		twin.family = rule.IPv6
	}
	if ch.protocol.IsICMP() {
		twin.protocol = map[rule.Family]rule.Protocol{rule.IPv4: rule.ICMPv4, rule.IPv6: rule.ICMPv6}[twin.family]
	}
	return twin, ch.icmp == rule.ICMP{}
}

// A service is a range of ports on a channel. The range is the zero value for a
// protocol that has no ports.
type service struct {
	channel
	ports rule.PortRange
}

func (c *compiler) declareServices(list *field.Path, services []v1alpha1.Service) {
	seen := map[v1alpha1.Name]bool{}
	for i, s := range services {
		at := list.Index(i)
		c.checkName(at.Child("name"), s.Name, seen)
		if _, err := parseLiteral(string(s.Name)); err == nil {
			c.errorf(at.Child("name"), "%q is a protocol: choose another name", s.Name)
		}
		if len(s.Ports) == 0 {
			c.errorf(at.Child("ports"), "service %q has no ports: list at least one, such as tcp/8080", s.Name)
		}
		var all []service
		for j, text := range s.Ports {
			parsed, err := parseLiteral(string(text))
			if err != nil {
				c.errorf(at.Child("ports").Index(j), "%v", err)
			}
			all = append(all, parsed...)
		}
		c.services[string(s.Name)] = all
	}
}

// lookUpService returns what an item of a flow's services stands for.
func (c *compiler) lookUpService(text string) ([]service, error) {
	name := strings.ToLower(strings.TrimSpace(text))
	if declared, ok := c.services[name]; ok {
		return declared, nil
	}
	if literals, ok := catalogue[name]; ok {
		var all []service
		for _, literal := range literals {
			parsed, err := parseLiteral(literal)
			if err != nil {
				return nil, err
			}
			all = append(all, parsed...)
		}
		return all, nil
	}
	parsed, err := parseLiteral(text)
	if errors.Is(err, errNotLiteral) {
		return nil, fmt.Errorf("%q is not a service: declare it in spec.services, or write a literal such as tcp/8080", text)
	}
	return parsed, err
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
	if !p.HasPorts() {
		ports = rule.PortRange{}
	}
	var out []service
	for _, f := range bothFamilies() {
		// Neutron would turn protocol 1 on IPv6 into ICMPv6, whose types differ.
		if f == rule.IPv4 && p.IPv6Only() || f == rule.IPv6 && p == rule.ICMPv4 {
			continue
		}
		out = append(out, service{channel{f, p, icmp}, ports})
	}
	return out
}
