package policy

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
)

// A portSet is the ports that some selectors select. The zero value is empty.
type portSet struct {
	anywhere picked
	narrowed []narrowed
}

// picked are the ports that some ids and tags name, on any network.
type picked struct {
	ports, servers sets.Set[neutron.ID]
	tags           []sets.Set[neutron.Tag]
}

// narrowed is a selector with networks.
type narrowed struct {
	networks sets.Set[neutron.NetworkName]
	// whole is true if it has nothing else.
	whole bool
	picked
}

func onlyNetworks(s neutron.PortSelector) bool {
	return len(s.PortIDs)+len(s.ServerIDs)+len(s.PortTags) == 0
}

func (ps *portSet) add(s neutron.PortSelector) {
	if len(s.Networks) == 0 {
		ps.anywhere.add(s)
		return
	}
	n := narrowed{networks: sets.New(s.Networks...), whole: onlyNetworks(s)}
	n.add(s)
	ps.narrowed = append(ps.narrowed, n)
}

// holds reports whether the set has every port of a selector, in any cloud.
func (ps *portSet) holds(s neutron.PortSelector) bool {
	return ps.anywhere.holds(s) || len(s.Networks) > 0 && slices.ContainsFunc(ps.narrowed, func(n narrowed) bool {
		return n.networks.HasAll(s.Networks...) && (n.whole || n.holds(s))
	})
}

func (p *picked) add(s neutron.PortSelector) {
	if p.ports == nil {
		p.ports, p.servers = sets.New[neutron.ID](), sets.New[neutron.ID]()
	}
	p.ports.Insert(s.PortIDs...)
	p.servers.Insert(s.ServerIDs...)
	if len(s.PortTags) > 0 {
		p.tags = append(p.tags, sets.New(s.PortTags...))
	}
}

// holds knows that more tags select fewer ports.
func (p *picked) holds(s neutron.PortSelector) bool {
	return !onlyNetworks(s) && p.ports.HasAll(s.PortIDs...) && p.servers.HasAll(s.ServerIDs...) &&
		(len(s.PortTags) == 0 || slices.ContainsFunc(p.tags, sets.New(s.PortTags...).IsSuperset))
}
