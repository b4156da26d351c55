package portplan

import (
	"slices"
	"strings"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
)

// A Selector selects the ports that any one of its fields names, on any of its networks.
type Selector struct {
	PortIDs, ServerIDs IDs
	// Tags names the ports that have all of them. With none, it names nothing.
	Tags []string
	// ServerNames are patterns. A server needs one of them, or all of ServerTags, or all of ServerMetadata.
	ServerNames, ServerTags []string
	ServerMetadata          map[string]v1alpha1.MetadataValue
	// Networks are names and ids. With none, any network will do. Alone, they select all their ports.
	Networks []string
}

func selectorOf(s v1alpha1.PortSelector) Selector {
	return Selector{
		PortIDs: lowerIDs(s.PortIDs), ServerIDs: lowerIDs(s.ServerIDs), Tags: sorted(s.PortTags), Networks: sorted(s.Networks),
		ServerNames: sorted(s.ServerNames), ServerTags: sorted(s.ServerTags), ServerMetadata: s.ServerMetadata,
	}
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
	return s.names(p) && s.spans(c, p)
}

// spans reports whether a port is on one of the selector's networks.
func (s Selector) spans(c *secgroup.Cloud, p secgroup.Port) bool {
	return len(s.Networks) == 0 || slices.ContainsFunc(s.Networks, func(n string) bool { return onNetwork(c, p, n) })
}

// names is selects, whatever the port's network.
func (s Selector) names(p secgroup.Port) bool {
	onlyNetworks := len(s.PortIDs)+len(s.ServerIDs)+len(s.Tags) == 0 && !s.NeedsNova() && len(s.Networks) > 0
	return !p.Reserved() && (onlyNetworks || s.PortIDs.Has(p.ID) || s.ServerIDs.Has(p.DeviceID) || s.ServerIDs.Has(p.ServerID) || s.tagged(p) ||
		s.serverTagged(p) || s.serverDescribed(p) || slices.ContainsFunc(s.ServerNames, func(pattern string) bool { return serverNamed(p, pattern) }))
}

// NeedsNova reports whether the selector goes by a server's name, tags or metadata.
func (s Selector) NeedsNova() bool {
	return len(s.ServerNames)+len(s.ServerTags)+len(s.ServerMetadata) > 0
}

// mayName reports whether it takes a word from Nova, which is missing, to tell if the selector names a port.
func (s Selector) mayName(p secgroup.Port) bool {
	return p.ServerUnknown && s.NeedsNova() && !s.names(p)
}

// maySelect is mayName, on the selector's networks.
func (s Selector) maySelect(c *secgroup.Cloud, p secgroup.Port) bool {
	return s.mayName(p) && s.spans(c, p)
}

func (s Selector) tagged(p secgroup.Port) bool { return hasAll(p.Tags, s.Tags) }

func (s Selector) serverTagged(p secgroup.Port) bool {
	return p.Server != nil && hasAll(p.Server.Tags, s.ServerTags)
}

func (s Selector) serverDescribed(p secgroup.Port) bool {
	if p.Server == nil {
		return false
	}
	for key, want := range s.ServerMetadata {
		if value, ok := p.Server.Metadata[key]; !ok || value != string(want) {
			return false
		}
	}
	return len(s.ServerMetadata) > 0
}

func serverNamed(p secgroup.Port, pattern string) bool {
	return p.Server != nil && secgroup.MatchName(pattern, p.Server.Name)
}

// hasAll is false if no tag is wanted.
func hasAll(tags, wanted []string) bool {
	return len(wanted) > 0 && !slices.ContainsFunc(wanted, func(tag string) bool { return !slices.Contains(tags, tag) })
}

func onNetwork(c *secgroup.Cloud, p secgroup.Port, network string) bool {
	return strings.EqualFold(network, p.NetworkID) || network == c.NetworkNames[p.NetworkID]
}

// Unmatched returns s without those of its names, tags and metadata whose every port t names too, in any cloud.
func Unmatched(s, t v1alpha1.PortSelector) v1alpha1.PortSelector {
	// Fewer tags select more ports.
	if hasAll(sorted(s.PortTags), sorted(t.PortTags)) {
		s.PortTags = nil
	}
	wider := selectorOf(t)
	least := secgroup.Port{Server: &secgroup.Server{Tags: sorted(s.ServerTags), Metadata: map[string]string{}}}
	for key, value := range s.ServerMetadata {
		least.Server.Metadata[key] = string(value)
	}
	if wider.serverTagged(least) {
		s.ServerTags = nil
	}
	if wider.serverDescribed(least) {
		s.ServerMetadata = nil
	}
	// Only a * matches a *, so a pattern that fits another fits all of its names.
	var names []v1alpha1.ServerName
	for _, name := range s.ServerNames {
		if !slices.ContainsFunc(wider.ServerNames, func(pattern string) bool { return secgroup.MatchName(pattern, string(name)) }) {
			names = append(names, name)
		}
	}
	s.ServerNames = names
	return s
}
