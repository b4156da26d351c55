package sim

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

const (
	ingress = "ingress"
	egress  = "egress"
	ipv4    = "IPv4"
	ipv6    = "IPv6"

	maxPort = 65535
	maxByte = 255
)

var protocolNumbers = map[string]int{
	"ah": 51, "dccp": 33, "egp": 8, "esp": 50, "gre": 47, "hopopt": 0, "icmp": 1, "icmpv6": 58, "igmp": 2,
	"ip": 0, "ipip": 4, "ipv6-encap": 41, "ipv6-frag": 44, "ipv6-icmp": 58, "ipv6-nonxt": 59, "ipv6-opts": 60,
	"ipv6-route": 43, "ospf": 89, "pgm": 113, "rsvp": 46, "sctp": 132, "tcp": 6, "udp": 17, "udplite": 136, "vrrp": 112,
}

const protocolsInMessage = "[None, 'ah', 'dccp', 'egp', 'esp', 'gre', 'hopopt', 'icmp', 'igmp', 'ip', 'ipip', " +
	"'ipv6-encap', 'ipv6-frag', 'ipv6-icmp', 'icmpv6', 'ipv6-nonxt', 'ipv6-opts', 'ipv6-route', " +
	"'ospf', 'pgm', 'rsvp', 'sctp', 'tcp', 'udp', 'udplite', 'vrrp']"

var (
	portProtocols = []int{6, 17, 33, 132, 136}
	icmpProtocols = []int{1, 58}
	ipv6Protocols = []int{41, 43, 44, 58, 59, 60}
)

// parseRule converts each attribute on its own, as Neutron's API layer does.
func parseRule(a attributes) (*rule, error) {
	r := &rule{Direction: python(a["direction"]), Description: new("")}
	if r.Direction != ingress && r.Direction != egress {
		return nil, badRequest("Invalid input for direction. Reason: %s is not in valid_values.", r.Direction)
	}
	if id := a["remote_group_id"]; id != nil {
		r.RemoteGroupID = new(python(id))
	}
	if id := a["remote_address_group_id"]; id != nil {
		r.RemoteAddressGroupID = new(python(id))
	}
	return r, cmp.Or(
		a.text("security_group_id", &r.GroupID),
		r.setProtocol(a["protocol"]),
		setPort(&r.PortMin, a["port_range_min"]),
		setPort(&r.PortMax, a["port_range_max"]),
		r.setEthertype(a),
		r.setPrefix(a["remote_ip_prefix"]),
		a.text("description", r.Description),
	)
}

func (r *rule) setProtocol(v any) error {
	if v == nil {
		return nil
	}
	text := python(v)
	n, err := strconv.Atoi(strings.TrimSpace(text))
	if _, isString := v.(string); !isString && err != nil {
		return errInternal
	}
	if _, named := protocolNumbers[strings.ToLower(text)]; !named && (err != nil || n < 0 || n > maxByte) {
		return invalid("SecurityGroupRuleInvalidProtocol",
			"Security group rule protocol %s not supported. Only protocol values %s and integer representations [0 to 255] are supported.", text, protocolsInMessage)
	}
	r.Protocol = new(strings.ToLower(text))
	return nil
}

func setPort(into **int, v any) error {
	if v == nil {
		return nil
	}
	text := python(v)
	if _, isNumber := v.(json.Number); isNumber {
		text, _, _ = strings.Cut(text, ".")
	}
	n, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil || n < 0 || n > maxPort {
		return invalid("SecurityGroupInvalidPortValue", "Invalid value for port %s", python(v))
	}
	*into = &n
	return nil
}

func (r *rule) setEthertype(a attributes) error {
	v, sent := a["ethertype"]
	switch {
	case !sent || strings.EqualFold(python(v), ipv4):
		r.Ethertype = ipv4
	case strings.EqualFold(python(v), ipv6):
		r.Ethertype = ipv6
	default:
		return invalid("SecurityGroupRuleInvalidEtherType", "Security group rule for ethertype '%s' not supported. Allowed values are ['IPv4', 'IPv6'].", python(v))
	}
	return nil
}

func (r *rule) setPrefix(v any) error {
	if v == nil || v == "" {
		return nil
	}
	text, _ := v.(string)
	p, valid := parsePrefix(text)
	if !valid {
		return invalid("InvalidCIDR", "Invalid CIDR %s given as IP prefix.", python(v))
	}
	r.RemoteIPPrefix, r.NormalizedCIDR = new(formatPrefix(p)), new(formatPrefix(p.Masked()))
	return nil
}

// protocolNumber returns -1 for a rule with no protocol.
func (r *rule) protocolNumber() int {
	if r.Protocol == nil {
		return -1
	}
	if n, err := strconv.Atoi(strings.TrimSpace(*r.Protocol)); err == nil {
		return n
	}
	return protocolNumbers[*r.Protocol]
}

// settle rewrites the rule and then checks its attributes against each other.
func (r *rule) settle() error {
	if r.Ethertype == ipv6 {
		switch valueOr(r.Protocol, "") {
		case "icmp", "icmpv6":
			r.Protocol = new("ipv6-icmp")
		case "1":
			r.Protocol = new("58")
		}
	}
	if valueOr(r.PortMin, 0) == 1 && valueOr(r.PortMax, 0) == maxPort {
		r.PortMin, r.PortMax = nil, nil
	}
	return cmp.Or(r.checkPorts(), r.checkFamily(), r.checkRemotes())
}

func (r *rule) checkPorts() error {
	switch n := r.protocolNumber(); {
	case r.PortMin == nil && r.PortMax == nil:
		return nil
	case r.Protocol == nil:
		return invalid("SecurityGroupProtocolRequiredWithPorts", "Must also specify protocol if port range is given.")
	case slices.Contains(icmpProtocols, n):
		return r.checkICMP()
	case !slices.Contains(portProtocols, n):
		return invalid("SecurityGroupInvalidProtocolForPort", "Ports cannot be specified for protocol %d. Ports are only supported for DCCP, SCTP, TCP, UDP, UDPLITE.", n)
	case valueOr(r.PortMin, 1) == 0 || valueOr(r.PortMax, 1) == 0:
		return invalid("SecurityGroupInvalidPortValue", "Invalid value for port 0")
	case r.PortMin == nil || r.PortMax == nil || *r.PortMin > *r.PortMax:
		return invalid("SecurityGroupInvalidPortRange", "For TCP/UDP protocols, port_range_min must be <= port_range_max")
	}
	return nil
}

func (r *rule) checkICMP() error {
	const tooLarge = "Invalid value for ICMP %s %d. It must be 0 to 255."
	switch {
	case valueOr(r.PortMin, 0) > maxByte:
		return invalid("SecurityGroupInvalidIcmpValue", tooLarge, "type (port_range_min)", *r.PortMin)
	case valueOr(r.PortMax, 0) > maxByte:
		return invalid("SecurityGroupInvalidIcmpValue", tooLarge, "code (port_range_max)", *r.PortMax)
	case r.PortMin == nil:
		return invalid("SecurityGroupMissingIcmpType", "ICMP code (port-range-max) %d is provided but ICMP type (port-range-min) is missing.", *r.PortMax)
	}
	return nil
}

func (r *rule) checkFamily() error {
	if p := r.RemoteIPPrefix; p != nil && strings.Contains(*p, ":") != (r.Ethertype == ipv6) {
		return invalid("SecurityGroupRuleParameterConflict", "Conflicting value ethertype %s for CIDR %s", r.Ethertype, *p)
	}
	if r.Ethertype == ipv4 && slices.Contains(ipv6Protocols, r.protocolNumber()) && !r.hasOddProtocol() {
		return invalid("SecurityGroupEthertypeConflictWithProtocol", "Invalid ethertype %s for protocol %s.", r.Ethertype, *r.Protocol)
	}
	return nil
}

func (r *rule) checkRemotes() error {
	n := 0
	for _, remote := range []*string{r.RemoteIPPrefix, r.RemoteGroupID, r.RemoteAddressGroupID} {
		if valueOr(remote, "") != "" {
			n++
		}
	}
	if n > 1 {
		return invalid("SecurityGroupMultipleRemoteEntites", "Only one of remote_ip_prefix or remote_group_id or remote_address_group_id may be provided.")
	}
	return nil
}

// hasOddProtocol reports a number such as "06", which only the database refuses.
func (r *rule) hasOddProtocol() bool {
	if r.Protocol == nil {
		return false
	}
	_, named := protocolNumbers[*r.Protocol]
	return !named && *r.Protocol != strconv.Itoa(r.protocolNumber())
}

func (r *rule) hasEmptyRemoteID() bool {
	return valueOr(r.RemoteGroupID, "none") == "" || valueOr(r.RemoteAddressGroupID, "none") == ""
}

func (r *rule) storable() error {
	if r.hasOddProtocol() || r.hasEmptyRemoteID() {
		return errInternal
	}
	return storable(*r.Description)
}
