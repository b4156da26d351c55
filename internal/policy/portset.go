package policy

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/plan/portplan"
)

// A portSet is the ports that some selectors select. The zero value is empty.
type portSet struct {
	anywhere picked
	narrowed []narrowed
}

// picked are the ports that some selectors name, on any network.
type picked struct {
	ports, servers sets.Set[neutron.ID]
	// patterns are the selectors that have more than ids.
	patterns []neutron.PortSelector
}

// narrowed is a selector with networks.
type narrowed struct {
	networks sets.Set[neutron.NetworkName]
	// whole is true if it has nothing else.
	whole bool
	picked
}

func (ps *portSet) add(s neutron.PortSelector) {
	if len(s.Networks) == 0 {
		ps.anywhere.add(s)
		return
	}
	n := narrowed{networks: sets.New(s.Networks...), whole: !s.Picks()}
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
	if len(s.PortTags) > 0 || s.NeedsNova() {
		p.patterns = append(p.patterns, s)
	}
}

func (p *picked) holds(s neutron.PortSelector) bool {
	if !s.Picks() || !p.ports.HasAll(s.PortIDs...) || !p.servers.HasAll(s.ServerIDs...) {
		return false
	}
	s.PortIDs, s.ServerIDs = nil, nil
	for i := 0; i < len(p.patterns) && s.Picks(); i++ {
		s = portplan.Unmatched(s, p.patterns[i])
	}
	return !s.Picks()
}
