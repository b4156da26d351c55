package secgroup

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

// A Port is a Neutron port.
type Port struct {
	ID, Name              string
	NetworkID             string
	DeviceID, DeviceOwner string
	// ServerID is the device of a trunk's parent port, for a subport. Others have only DeviceID.
	ServerID string
	Tags     []string
	Groups   sets.Set[string]
	FixedIPs []FixedIP
	// Pairs are its allowed address pairs.
	Pairs []netip.Prefix
	// Unsecured is set if port security is off, so that it takes no groups.
	Unsecured bool
	VNICType  string
	// Down is set if its admin state is.
	Down bool
}

// A FixedIP is an address that Neutron gave a port.
type FixedIP struct {
	Address  netip.Addr
	SubnetID string
}

func (p Port) String() string {
	if p.Name == "" {
		return "port " + p.ID
	}
	return fmt.Sprintf("port %s %q", p.ID, p.Name)
}

// Reserved reports whether the port is Neutron's own: a router's, or DHCP's.
func (p Port) Reserved() bool { return strings.HasPrefix(p.DeviceOwner, "network:") }

// bypassing are the kinds of NIC that take groups, and whose packets may never meet the switch.
var bypassing = []string{"direct", "direct-physical", "macvtap", "baremetal"}

// Unfiltered says why no group can be relied on for the port, or is empty if they can.
func (p Port) Unfiltered() string {
	switch {
	case p.Unsecured:
		return "port security is off, so nothing is filtered"
	case p.Reserved() && len(p.Groups) == 0:
		return "Neutron does not filter its own " + p.DeviceOwner + " port"
	case slices.Contains(bypassing, p.VNICType):
		return "its vnic_type is " + p.VNICType + ", which may ignore security groups"
	}
	return ""
}

// Fixed returns its fixed addresses.
func (p Port) Fixed() []netip.Prefix {
	prefixes := make([]netip.Prefix, len(p.FixedIPs))
	for i, ip := range p.FixedIPs {
		prefixes[i] = netip.PrefixFrom(ip.Address, ip.Address.BitLen())
	}
	return prefixes
}

// A Subnet is a Neutron subnet.
type Subnet struct {
	ID     string
	Prefix netip.Prefix
	// Gateway is the zero value if it has none.
	Gateway   netip.Addr
	DHCP      bool
	Resolvers []netip.Addr
}
