package traffic

import (
	"net/netip"

	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

// A Packet opens a connection.
type Packet struct {
	From, To netip.Addr
	// Service is one port, one ICMP code or one other protocol.
	Service ServiceRange
}

// Remote returns the packet's address at the far end, for a rule of that direction.
func (p Packet) Remote(d rule.Direction) netip.Addr {
	if d == rule.Ingress {
		return p.From
	}
	return p.To
}

// Family returns the packet's IP family.
func (p Packet) Family() rule.Family {
	return rule.FamilyOf(netip.PrefixFrom(p.From, 0))
}
