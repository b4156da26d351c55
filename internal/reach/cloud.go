package reach

import (
	"net/netip"

	"github.com/provider-neutron/provider-neutron/internal/secgroup"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// Narrowest returns a cloud's network as the strictest backend runs it, so that what passes
// there passes everywhere. A group holds only its members' fixed addresses, as on OVN.
func Narrowest(c *secgroup.Cloud) Network {
	return Network{Members: members(c, secgroup.Port.Fixed), read: func(r rule.Rule) rule.Rule {
		if r.Spec().Protocol == 0 {
			return rule.Rule{}
		}
		return r
	}}
}

// Widest returns a cloud's network as the most lenient backend runs it, so that what it
// stops is stopped everywhere. A group holds its members' address pairs too, as on Open vSwitch.
func Widest(c *secgroup.Cloud) Network {
	return Network{Members: members(c, Usable), read: func(r rule.Rule) rule.Rule {
		s := r.Loosest(c.AddressGroupsEnforced).Spec()
		if s.Protocol == 0 {
			s.Protocol = rule.AnyProtocol
		}
		widest, _ := rule.New(s) // It is as valid as r.
		return widest
	}}
}

// Usable returns the addresses that a port may send from and receive at.
func Usable(p secgroup.Port) []netip.Prefix { return append(p.Fixed(), p.Pairs...) }

func members(c *secgroup.Cloud, addresses func(secgroup.Port) []netip.Prefix) map[rule.Remote]traffic.Addresses {
	prefixes := map[string][]netip.Prefix{}
	for _, p := range c.Ports {
		own := addresses(p)
		for id := range p.Groups {
			prefixes[id] = append(prefixes[id], own...)
		}
	}
	out := map[rule.Remote]traffic.Addresses{}
	for id, list := range prefixes {
		out[rule.FromGroup(id)] = traffic.AddressesOf(list...)
	}
	for id, list := range c.AddressGroups {
		out[rule.FromAddressGroup(id)] = traffic.AddressesOf(list...)
	}
	return out
}

// HostOf returns a port as a host at some addresses.
func HostOf(c *secgroup.Cloud, p secgroup.Port, addresses ...netip.Prefix) Host {
	return Host{Addresses: traffic.AddressesOf(addresses...), Filtered: p.Unfiltered() == "", Groups: c.GroupsOf(p)}
}

// HostOfClass returns the ports of a class as one host.
func HostOfClass(cl *secgroup.Class) Host {
	return Host{Addresses: traffic.AddressesOf(cl.Fixed()...), Filtered: !cl.Unfiltered, Groups: cl.Groups}
}
