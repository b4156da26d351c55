package secgroup

import (
	"cmp"
	"fmt"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
)

// A Port is a Neutron port.
type Port struct {
	ID, Name              string
	ProjectID, NetworkID  string
	MAC                   string
	DeviceID, DeviceOwner string
	// ServerID is the device of a trunk's parent port, for a subport. Others have only DeviceID.
	ServerID string
	// Server is nil if it has none, or if ServerUnknown: Nova was not asked, or would not say.
	Server        *Server
	ServerUnknown bool
	Tags          []string
	// Untaggable is set on a cloud whose ports have no tags.
	Untaggable bool
	Groups     sets.Set[string]
	FixedIPs   []FixedIP
	// Floating are the addresses that a router translates to its own. Only an inventory has them.
	Floating []netip.Addr
	// Pairs are its allowed address pairs.
	Pairs []netip.Prefix
	// Unsecured is set if port security is off, so that it takes no groups.
	Unsecured bool
	VNICType  string
	// Down is set if its admin state is.
	Down bool
	// Idle is set if its status is DOWN, so that it has no traffic to cut.
	Idle bool
	// Revision is nil on a cloud that has none.
	Revision *int
	// Created is the zero value on a cloud that does not say.
	Created time.Time
}

// A Server is what Nova calls the device of a port.
type Server struct {
	Name     string
	Tags     []string
	Metadata map[string]string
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

// Label returns what people call it: by its server, its name or its id.
func (p Port) Label() string {
	if p.Server != nil && p.Server.Name != "" {
		return p.Server.Name
	}
	return cmp.Or(p.Name, p.ID)
}

// Labels returns those of some ports, in order and each once.
func Labels(ports []Port) []string {
	labels := sets.New[string]()
	for _, p := range ports {
		labels.Insert(p.Label())
	}
	return sets.List(labels)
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

// Changed returns each port that is not the same in two lists, which are in order of id. One
// that is in both is returned as it was and as it is.
func Changed(before, after []Port) []Port {
	if len(before) == len(after) && (len(before) == 0 || &before[0] == &after[0]) {
		return nil
	}
	var out []Port
	for len(before) > 0 && len(after) > 0 {
		switch was, is := before[0], after[0]; {
		case was.ID < is.ID:
			out, before = append(out, was), before[1:]
		case was.ID > is.ID:
			out, after = append(out, is), after[1:]
		default:
			if !reflect.DeepEqual(was, is) {
				out = append(out, was, is)
			}
			before, after = before[1:], after[1:]
		}
	}
	return slices.Concat(out, before, after)
}
