package v1alpha1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Before Kubernetes 1.34, CEL prices an int-or-string as if it were megabytes
// long, which rules out matches, split, lowerAscii and string on ports and
// protocols. A pattern would be shorter, but the user would get it in place of a
// message. So their rules use only what has a fixed price:
//
//   - "in" stands for "==", which is priced by the length of its operands.
//   - A protocol's name is compared, letter by letter, with both halves of a word
//     such as tcpTCP. Other rules tell it by its first letters: only those with
//     ports start with tc, ud, sc or dc.
//   - One rule may spend about 300 on a port, so four check its text: the
//     characters, the number of dashes, what is around a dash, and that the last
//     number is at most 65535. They share a message, which kubectl prints once.
//   - A range is reversed if its dash is past the middle, or is in the middle and
//     the ends, compared digit by digit, are in the wrong order.

// A Direction is the way that traffic crosses a port.
// +kubebuilder:validation:Enum=ingress;egress
type Direction string

// The directions.
const (
	DirectionIngress Direction = "ingress"
	DirectionEgress  Direction = "egress"
)

// An Ethertype is an IP family.
// +kubebuilder:validation:Enum=IPv4;IPv6
type Ethertype string

// The ethertypes.
const (
	EthertypeIPv4 Ethertype = "IPv4"
	EthertypeIPv6 Ethertype = "IPv6"
)

// A CIDR is a prefix or a single address. Host bits are ignored, and a netmask
// may stand for the length.
// +kubebuilder:validation:MaxLength=49
// +kubebuilder:validation:XValidation:rule="isCIDR(self) || isIP(self) || self.contains('/255.') || self.startsWith('::ffff:')",message="write an address or a CIDR, such as 192.0.2.7, 192.0.2.0/24 or 2001:db8::/32"
type CIDR string

// The pattern of an FQDN is over CEL's cost budget, so rules only put the usual mistakes into
// words. Each is as much as one rule may cost, and kubectl prints equal messages once.

// An FQDN is a DNS name, with no wildcard.
// +kubebuilder:validation:MaxLength=253
// +kubebuilder:validation:Pattern=`^([A-Za-z0-9_]([A-Za-z0-9_-]{0,61}[A-Za-z0-9])?\.)+[A-Za-z]([A-Za-z0-9-]{0,61}[A-Za-z0-9])?\.?$`
// +kubebuilder:validation:XValidation:rule="!self.matches('[*/]')",message="write one DNS name in full, such as api.example.org, with no wildcard, scheme or port (an address goes in cidrs)"
// +kubebuilder:validation:XValidation:rule="!self.matches('[: ]')",message="write one DNS name in full, such as api.example.org, with no wildcard, scheme or port (an address goes in cidrs)"
// +kubebuilder:validation:XValidation:rule="self.contains('.')",message="write one DNS name in full, such as api.example.org, with no wildcard, scheme or port (an address goes in cidrs)"
// +kubebuilder:validation:XValidation:rule="!isIP(self)",message="write one DNS name in full, such as api.example.org, with no wildcard, scheme or port (an address goes in cidrs)"
type FQDN string

// Limits of a spec. The schema's markers repeat all but the last.
const (
	// MaxRules is the most entries in a group's list of rules.
	MaxRules = 500
	// MaxCIDRs is the most CIDRs in one entry.
	MaxCIDRs = 256
	// MaxPorts is the most ports and ranges in one entry.
	MaxPorts = 64
	// MaxTargets is the most targets of an attachment.
	MaxTargets = 256
	// MaxNameLength is the longest name of an entry or a target.
	MaxNameLength = 63
	// MaxNeutronRules is the most Neutron rules that one object may stand for.
	MaxNeutronRules = 10000
)

// A Rule allows some traffic. It stands for one Neutron rule for each
// combination of its ports and CIDRs.
// +kubebuilder:validation:XValidation:rule="has(self.ports) || !(type(self.protocol) in [int] ? self.protocol in [6, 17, 33, 132, 136] : self.protocol.charAt(0) in ['t', 'T', 'u', 'U', 's', 'S', 'd', 'D'] && self.protocol.charAt(1) in ['c', 'C', 'd', 'D'] || self.protocol in ['6', '17', '33', '132', '136'])",message="this protocol needs ports: list them, or write [\"1-65535\"] for all",fieldPath=".ports"
// +kubebuilder:validation:XValidation:rule="!has(self.ports) || (type(self.protocol) in [int] ? self.protocol in [6, 17, 33, 132, 136] || self.protocol < 1 || self.protocol > 255 : !(self.protocol.charAt(0) in ['a', 'A', 'e', 'E', 'g', 'G', 'i', 'I', 'o', 'O', 'p', 'P', 'r', 'R', 'v', 'V', '1', '2', '3', '4', '5', '6', '7', '8', '9']) || self.protocol in ['6', '17', '33', '132', '136'])",message="only tcp, udp, sctp, dccp and udplite have ports: name one of them or leave ports out (an ICMP type goes in icmp.type)",fieldPath=".ports"
// +kubebuilder:validation:XValidation:rule="!has(self.icmp) || (type(self.protocol) in [int] ? self.protocol in [1, 58] : self.protocol in ['1', '58'] || size(self.protocol) > 3 && self.protocol.charAt(0) in ['i', 'I'] && (self.protocol.charAt(1) in ['c', 'C'] || size(self.protocol) == 9 && self.protocol.charAt(5) in ['i', 'I']))",message="only ICMP has a type and code: set protocol to icmp, or leave icmp out",fieldPath=".icmp"
// +kubebuilder:validation:XValidation:rule="!has(self.ethertype) || !has(self.remote.cidrs) || self.remote.cidrs.all(c, c.contains(':') == (self.ethertype == 'IPv6'))",message="ethertype and remote.cidrs are of different families: leave ethertype out, and it follows the CIDRs (anywhere is 0.0.0.0/0 in IPv4 and ::/0 in IPv6)",fieldPath=".ethertype"
// +kubebuilder:validation:XValidation:rule="!(type(self.protocol) in [int] ? self.protocol in [41, 43, 44, 58, 59, 60] : self.protocol in ['41', '43', '44', '58', '59', '60'] || size(self.protocol) > 5 && self.protocol.charAt(0) in ['i', 'I']) || (has(self.ethertype) ? self.ethertype == 'IPv6' : has(self.remote.fqdns) || has(self.remote.cidrs) && self.remote.cidrs.all(c, c.contains(':')))",message="this protocol exists only in IPv6: set ethertype to IPv6, and list only IPv6 CIDRs",fieldPath=".protocol"
type Rule struct {
	// Description is stored on the Neutron rules, followed by a short ownership
	// marker. Neutron cannot edit a description, so rewording replaces nothing.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	Description string `json:"description,omitempty"`

	// Direction is ingress for traffic to the group's ports, or egress for
	// traffic from them.
	Direction Direction `json:"direction"`

	// Ethertype is the IP family. It follows the addresses of remote.cidrs or
	// remote.fqdns, and is otherwise IPv4.
	// +optional
	Ethertype Ethertype `json:"ethertype,omitempty"`

	// Protocol is a name in any case, a number from 1 to 255, or "any". On IPv6,
	// icmp means ICMPv6. The names are tcp, udp, icmp, icmpv6, sctp, dccp, udplite,
	// ah, egp, esp, gre, igmp, ipip, ospf, pgm, rsvp, vrrp, ipv6-encap, ipv6-frag,
	// ipv6-icmp, ipv6-nonxt, ipv6-opts and ipv6-route.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:MaxLength=16
	// +kubebuilder:validation:XValidation:rule="type(self) in [int] || self in ['tcp', 'udp', 'icmp', 'any'] || ['anyANY', 'tcpTCP', 'udpUDP', 'icmpICMP', 'icmpv6ICMPV6', 'sctpSCTP', 'dccpDCCP', 'udpliteUDPLITE', 'ahAH', 'egpEGP', 'espESP', 'greGRE', 'igmpIGMP', 'ipipIPIP', 'ospfOSPF', 'pgmPGM', 'rsvpRSVP', 'vrrpVRRP', 'ipIP', 'hopoptHOPOPT', 'ipv6-encapIPV6-ENCAP', 'ipv6-fragIPV6-FRAG', 'ipv6-icmpIPV6-ICMP', 'ipv6-nonxtIPV6-NONXT', 'ipv6-optsIPV6-OPTS', 'ipv6-routeIPV6-ROUTE'].exists(n, size(n) == 2 * size(self) && [0, 1, 2, 3, 4, 5, 6, 7, 8, 9].all(i, i >= size(self) || self.charAt(i) in [n.charAt(i), n.charAt(i + size(self))])) || size(self) in [1, 2, 3] && [0, 1, 2].all(i, i >= size(self) || self.charAt(i) >= '0' && self.charAt(i) <= '9') && (size(self) == 1 || self.charAt(0) != '0') && int(self) <= 255",message="write an IP protocol such as tcp, udp, icmp, sctp, gre, esp or vrrp, its number from 1 to 255, or \"any\": a service such as https is tcp with ports"
	// +kubebuilder:validation:XValidation:rule="!(type(self) in [int] ? self in [0] : self in ['0', 'ip', 'iP', 'Ip', 'IP'] || size(self) == 6 && self.charAt(0) in ['h', 'H'])",message="backends read protocol 0 (ip, hopopt) differently: write \"any\" for every protocol"
	// +kubebuilder:validation:XValidation:rule="type(self) in [string] || self >= 0 && self <= 255",message="a protocol number runs from 1 to 255: write \"any\" for every protocol"
	Protocol intstr.IntOrString `json:"protocol"`

	// Ports are destination ports and ranges, such as 443 and "8000-8100". They
	// are required for tcp, udp, sctp, dccp and udplite; "1-65535" is all.
	// Some backends ignore the ports of dccp and udplite, so the provider rejects
	// any but "1-65535" for those two.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:XValidation:rule="size(self) > 0",message="an empty list allows nothing: list a port, or write [\"1-65535\"] for all"
	// +kubebuilder:validation:items:XIntOrString
	// +kubebuilder:validation:items:MaxLength=11
	// +kubebuilder:validation:items:XValidation:rule="type(self) in [int] || [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10].all(i, i >= size(self) || self.charAt(i) >= '0' && self.charAt(i) <= '9' || self.charAt(i) == '-')",message="write a port from 1 to 65535, or a range such as \"8000-8100\""
	// +kubebuilder:validation:items:XValidation:rule="type(self) in [int] || self in ['0-65535'] || self.charAt(0) > '0' && ([1, 2, 3, 4, 5, 6, 7, 8, 9, 10].exists_one(i, i < size(self) && self.charAt(i) == '-') || size(self) <= 5 && [1, 2, 3, 4].all(i, i >= size(self) || self.charAt(i) != '-'))",message="write a port from 1 to 65535, or a range such as \"8000-8100\""
	// +kubebuilder:validation:items:XValidation:rule="type(self) in [int] || [1, 2, 3, 4, 5, 6, 7, 8, 9, 10].all(i, i >= size(self) || self.charAt(i) != '-' || i <= 5 && size(self) - i <= 6 && self.charAt(i + 1) > '0')",message="write a port from 1 to 65535, or a range such as \"8000-8100\""
	// +kubebuilder:validation:items:XValidation:rule="type(self) in [int] || size(self) < 5 || [1, 2, 3, 4].exists(i, self.charAt(size(self) - i) == '-') || self.charAt(size(self) - 5) < '6' || self.charAt(size(self) - 5) == '6' && (self.charAt(size(self) - 4) < '5' || self.charAt(size(self) - 4) == '5' && (self.charAt(size(self) - 3) < '5' || self.charAt(size(self) - 3) == '5' && (self.charAt(size(self) - 2) < '3' || self.charAt(size(self) - 2) == '3' && (self.charAt(size(self) - 1) <= '5'))))",message="write a port from 1 to 65535, or a range such as \"8000-8100\""
	// +kubebuilder:validation:items:XValidation:rule="type(self) in [string] || self >= 1 && self <= 65535",message="a port runs from 1 to 65535: write \"1-65535\" for all"
	// +kubebuilder:validation:items:XValidation:rule="type(self) in [int] || size(self) < 3 || !(self.charAt(0) in ['0', '1', '2', '3', '4', '5', '6', '7', '8', '9'] && self.charAt(size(self) - 1) in ['0', '1', '2', '3', '4', '5', '6', '7', '8', '9']) || self.charAt(size(self) / 2 + 1) == ' ' || (self.charAt(size(self) / 2) == '-' ? size(self) % 2 == 1 && (int(self.charAt(size(self) / 2 + 1)) - int(self.charAt(0))) * 10000 + (size(self) > 3 ? (int(self.charAt(size(self) / 2 + 2)) - int(self.charAt(1))) * 1000 : 0) + (size(self) > 5 ? (int(self.charAt(size(self) / 2 + 3)) - int(self.charAt(2))) * 100 : 0) + (size(self) > 7 ? (int(self.charAt(size(self) / 2 + 4)) - int(self.charAt(3))) * 10 : 0) + (size(self) > 9 ? (int(self.charAt(size(self) / 2 + 5)) - int(self.charAt(4))) * 1 : 0) >= 0 : self.charAt(size(self) / 2 + 1) != '-' && self.charAt(size(self) / 2 + 2) != '-')",message="this range is reversed: write the lower port first, as in \"8000-8100\""
	Ports []intstr.IntOrString `json:"ports,omitempty"`

	// ICMP narrows an ICMP rule to one type, or one code of it. Leave it out to
	// allow every type. The two families number their types differently.
	// +optional
	ICMP *ICMP `json:"icmp,omitempty"`

	// Remote is the other end of the traffic. Set exactly one of its fields.
	Remote Remote `json:"remote"`

	// ExpiresAt is when the provider revokes the rule, as in 2030-01-31T18:00:00Z.
	// After that it allows nothing.
	// +optional
	ExpiresAt *metav1.Time `json:"expiresAt,omitempty"`
}

// ICMP selects ICMP messages. 0 is a type and a code like any other.
// +kubebuilder:validation:XValidation:rule="has(self.type)",message="icmp needs a type: set one, or leave icmp out to allow every type"
type ICMP struct {
	// Type of the message, from 0 to 255, such as 8 for an IPv4 echo request or 128 for an IPv6 one.
	// +optional
	// +kubebuilder:validation:XValidation:rule="self >= 0 && self <= 255",message="an ICMP type runs from 0 to 255: leave icmp out to allow every type"
	Type *int32 `json:"type,omitempty"`

	// Code of the message, from 0 to 255. Leave it out to allow every code of the type.
	// +optional
	// +kubebuilder:validation:XValidation:rule="self >= 0 && self <= 255",message="an ICMP code runs from 0 to 255: leave code out to allow every code"
	Code *int32 `json:"code,omitempty"`
}

// A Remote is the other end of a rule's traffic. Exactly one field is set, beside except.
// +kubebuilder:validation:XValidation:rule="has(self.cidrs) || has(self.self) || has(self.groupRef) || has(self.groupID) || has(self.fqdns) || has(self.addressGroupRef) || has(self.addressGroupID) || has(self.tierRef)",message="remote needs one of cidrs, fqdns, self, groupRef, groupID, tierRef, addressGroupRef and addressGroupID: for anywhere, write cidrs: [0.0.0.0/0, \"::/0\"]"
// +kubebuilder:validation:XValidation:rule="[has(self.cidrs), has(self.self), has(self.groupRef), has(self.groupID), has(self.fqdns), has(self.addressGroupRef), has(self.addressGroupID)].filter(set, set).size() <= 1",message="remote takes only one of cidrs, fqdns, self, groupRef, groupID, addressGroupRef and addressGroupID: write a rule for each"
// +kubebuilder:validation:XValidation:rule="!has(self.tierRef) || !(has(self.cidrs) || has(self.self) || has(self.groupRef) || has(self.groupID) || has(self.fqdns) || has(self.addressGroupRef) || has(self.addressGroupID))",message="tierRef goes with no other remote: write a rule for each"
// +kubebuilder:validation:XValidation:rule="!has(self.except) || has(self.fqdns)",message="except is only for fqdns: leave the addresses out of cidrs instead"
type Remote struct {
	// CIDRs are prefixes or single addresses, of either family.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:XValidation:rule="size(self) > 0",message="an empty list allows nothing: list a CIDR, or remove the rule"
	CIDRs []CIDR `json:"cidrs,omitempty"`

	// FQDNs are DNS names, which the provider resolves into a rule for each address:
	// of both families, unless the rule sets ethertype, an ICMP type or an IPv6 protocol.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:XValidation:rule="size(self) > 0",message="an empty list allows nothing: list a name, or remove the rule"
	FQDNs []FQDN `json:"fqdns,omitempty"`

	// Except are prefixes and addresses that fqdns never stand for, whatever DNS answers.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=49
	Except []string `json:"except,omitempty"`

	// Self is the members of the rule's own group.
	// +optional
	// +kubebuilder:validation:XValidation:rule="self",message="self can only be true: for another remote, write cidrs, groupRef or groupID instead"
	Self *bool `json:"self,omitempty"`

	// GroupRef is the members of a SecurityGroup in the same namespace. The rule
	// waits until that group has an id, and follows it if it gets a new one.
	// +optional
	GroupRef *Reference `json:"groupRef,omitempty"`

	// GroupID is the members of the Neutron security group with this id.
	// +optional
	GroupID ID `json:"groupID,omitempty"`

	// TierRef is the members of a policy's tier. The rule follows that tier's group,
	// and allows nothing unless the tier is exported to this namespace.
	// +optional
	TierRef *TierReference `json:"tierRef,omitempty"`

	// AddressGroupRef is the addresses of an AddressGroup in the same namespace. It
	// needs a config with addressGroupsEnforced.
	// +optional
	AddressGroupRef *Reference `json:"addressGroupRef,omitempty"`

	// AddressGroupID is the addresses of the Neutron address group with this id. It
	// needs a config with addressGroupsEnforced.
	// +optional
	AddressGroupID ID `json:"addressGroupID,omitempty"`
}

// A RuleState says how far a rule has come.
type RuleState string

// The states of a rule.
const (
	// RuleApplied means that all of its Neutron rules exist.
	RuleApplied RuleState = "Applied"
	// RulePending means that some do not exist yet.
	RulePending RuleState = "Pending"
	// RuleRejected means that some were refused.
	RuleRejected RuleState = "Rejected"
)

// RuleStatus is what Neutron holds of a rule.
type RuleStatus struct {
	// State is Applied, Pending or Rejected.
	// +optional
	State RuleState `json:"state,omitempty"`

	// Reason is why the rule is not applied: Applying, WaitingForReference, Drifted,
	// Rejected or QuotaExceeded, or NotFound for a SecurityGroupRule that has no group.
	// On an applied rule it says why that allows less than it reads: Expired, NotExported or Blocked.
	// +optional
	Reason xpv2.ConditionReason `json:"reason,omitempty"`

	// BlocksRevocation is true if an unwanted rule stays in force for this one's sake.
	// +optional
	BlocksRevocation bool `json:"blocksRevocation,omitempty"`

	// Message says why the rule is not applied, that a look-up of its names is
	// failing, or that Neutron holds another description of it.
	// +optional
	Message string `json:"message,omitempty"`

	// IDs of the Neutron rules that it stands for.
	// +optional
	// +listType=atomic
	IDs []string `json:"ids,omitempty"`
}

// An ObservedRule is a Neutron rule as Neutron spells it.
type ObservedRule struct {
	// ID of the rule.
	ID string `json:"id"`

	// Description of the rule.
	// +optional
	Description string `json:"description,omitempty"`

	// Direction is ingress or egress.
	// +optional
	Direction string `json:"direction,omitempty"`

	// Ethertype is IPv4 or IPv6.
	// +optional
	Ethertype string `json:"ethertype,omitempty"`

	// Protocol is a name or a number, and is absent for any.
	// +optional
	Protocol string `json:"protocol,omitempty"`

	// PortRangeMin is the first port, or the ICMP type.
	// +optional
	PortRangeMin *int `json:"portRangeMin,omitempty"`

	// PortRangeMax is the last port, or the ICMP code.
	// +optional
	PortRangeMax *int `json:"portRangeMax,omitempty"`

	// RemoteIPPrefix is the remote addresses. A rule with no remote allows any.
	// +optional
	RemoteIPPrefix string `json:"remoteIPPrefix,omitempty"`

	// RemoteGroupID is the remote security group.
	// +optional
	RemoteGroupID string `json:"remoteGroupID,omitempty"`

	// RemoteAddressGroupID is the remote address group.
	// +optional
	RemoteAddressGroupID string `json:"remoteAddressGroupID,omitempty"`
}
