package portplan

import (
	"slices"
	"strings"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
)

// A Selector selects the ports that its ids, servers or tags name, on any of its networks.
type Selector struct {
	PortIDs, ServerIDs IDs
	// Tags names the ports that have all of them. With none, it names nothing.
	Tags []string
	// Networks are names and ids. With none, any network will do. Alone, they select all their ports.
	Networks []string
}

func selectorOf(s v1alpha1.PortSelector) Selector {
	return Selector{PortIDs: lowerIDs(s.PortIDs), ServerIDs: lowerIDs(s.ServerIDs), Tags: sorted(s.PortTags), Networks: sorted(s.Networks)}
}

func lowerIDs(list []v1alpha1.ID) IDs {
	set := IDs{}
	for _, id := range list {
		set.Insert(strings.ToLower(string(id)))
	}
	return set
}

func sorted[T ~string](list []T) []string {
	var out []string
	for _, item := range list {
		out = append(out, string(item))
	}
	slices.Sort(out)
	return out
}

func (s Selector) selects(c *secgroup.Cloud, p secgroup.Port) bool {
	return s.names(p) && (len(s.Networks) == 0 || slices.ContainsFunc(s.Networks, func(n string) bool { return onNetwork(c, p, n) }))
}

// names is selects, whatever the port's network.
func (s Selector) names(p secgroup.Port) bool {
	onlyNetworks := len(s.PortIDs)+len(s.ServerIDs)+len(s.Tags) == 0 && len(s.Networks) > 0
	return !p.Reserved() && (onlyNetworks || s.PortIDs.Has(p.ID) || s.ServerIDs.Has(p.DeviceID) || s.ServerIDs.Has(p.ServerID) || s.tagged(p))
}

func (s Selector) tagged(p secgroup.Port) bool {
	return len(s.Tags) > 0 && !slices.ContainsFunc(s.Tags, func(tag string) bool { return !slices.Contains(p.Tags, tag) })
}

func onNetwork(c *secgroup.Cloud, p secgroup.Port, network string) bool {
	return strings.EqualFold(network, p.NetworkID) || network == c.NetworkNames[p.NetworkID]
}
