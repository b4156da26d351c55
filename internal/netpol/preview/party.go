package preview

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/provider-neutron/provider-neutron/internal/reach"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// A party is hosts that a change treats alike: the ports of a tier that carry the same
// groups before it and the same after, or else any host with the tier's group alone.
type party struct {
	tier string
	// ports are in order of id. They are nil for a tier that has none.
	ports []secgroup.Port
	// before and after are the ids of its groups.
	before, after sets.Set[string]
}

// groupsAfter returns those that a port carries once the plan is carried out.
func (p *planner) groupsAfter(port secgroup.Port) sets.Set[string] {
	move := p.moves[port.ID]
	return port.Groups.Union(move.Add).Difference(move.Remove).Difference(p.deleted)
}

// parties are in order of tier.
func (p *planner) parties() []*party {
	var all []*party
	for _, tier := range slices.Sorted(maps.Keys(p.ids)) {
		if onPorts := p.partiesOf(tier); onPorts != nil {
			all = append(all, onPorts...)
			continue
		}
		// A renamed tier has two ids.
		ids := sets.New[string]()
		for id, t := range p.tiers {
			if t == tier {
				ids.Insert(id)
			}
		}
		all = append(all, &party{tier: tier, before: ids, after: ids})
	}
	return all
}

// partiesOf sorts the ports that are in a tier, before the change or after it.
func (p *planner) partiesOf(tier string) []*party {
	if p.cloud == nil {
		return nil
	}
	var all []*party
	alike := map[string]*party{}
	for _, port := range p.cloud.Ports {
		if id := p.ids[tier]; !port.Groups.Has(id) && !p.moves[port.ID].Add.Has(id) {
			continue
		}
		after := p.groupsAfter(port)
		key := fmt.Sprint(sets.List(port.Groups), sets.List(after), port.Unfiltered() == "")
		if alike[key] == nil {
			alike[key] = &party{tier: tier, before: port.Groups, after: after}
			all = append(all, alike[key])
		}
		alike[key].ports = append(alike[key].ports, port)
	}
	return all
}

// bystanders has a party for each group of the ports outside the tiers whose rules name a
// group that some port gets or loses. It has no tier, and that one group.
func (p *planner) bystanders() []*party {
	moved, carried := sets.New[string](), sets.New[string]()
	for _, move := range p.moves {
		moved = moved.Union(move.Add).Union(move.Remove)
	}
	for i := 0; len(moved) > 0 && i < len(p.cloud.Ports); i++ {
		if port := p.cloud.Ports[i]; !slices.ContainsFunc(port.Groups.Union(p.groupsAfter(port)).UnsortedList(), p.isTier) {
			carried.Insert(port.Groups.UnsortedList()...)
		}
	}
	var all []*party
	for _, id := range sets.List(carried) {
		if g := p.cloud.Groups[id]; g != nil && slices.ContainsFunc(g.Rules, func(r secgroup.Rule) bool {
			remote, ok := r.Meaning.Spec().Remote.Group()
			return ok && moved.Has(remote)
		}) {
			all = append(all, &party{before: sets.New(id), after: sets.New(id)})
		}
	}
	return all
}

func (p *planner) isTier(id string) bool { return p.tiers[id] != "" }

// A version is the groups before a change, or after it.
type version struct {
	// rules are each tier's. Other groups have the cloud's.
	rules map[string][]secgroup.Rule
	of    func(*party) sets.Set[string]
}

// list returns one side of a party's hosts, as if they had just some groups.
func (p *planner) list(who *party, v version, ids []string, d rule.Direction, f rule.Family) reach.Side {
	h := reach.Host{Filtered: who.ports == nil || who.ports[0].Unfiltered() == ""}
	for _, id := range ids {
		if p.isTier(id) {
			h.Groups = append(h.Groups, &secgroup.Group{Rules: v.rules[p.tiers[id]]})
		} else if g := p.cloud.Groups[id]; g != nil {
			h.Groups = append(h.Groups, g)
		}
	}
	return reach.Network{}.List(h, d, f)
}

// A view is a party in one family, with a change and without it.
type view struct {
	// place is how its lines name it.
	place place
	// home are its addresses. They are only assumed, unless it is located.
	home     traffic.Addresses
	located  bool
	sides    map[rule.Direction]reach.Versions[reach.Side]
	memberOf reach.Versions[[]rule.Remote]
	// moved has, by id, the sides of the groups outside the policy that it has only with the change.
	moved map[string]map[rule.Direction]reach.Side
	// assumed has each side's last answer of parts.
	assumed map[rule.Direction]assumption
}

// view is nil for a party that has no part in a family. What the policy's other tiers
// allow its ports is not its own, since those tiers list it.
func (c *comparison) view(who *party, f rule.Family) *view {
	v := &view{sides: map[rule.Direction]reach.Versions[reach.Side]{}, moved: map[string]map[rule.Direction]reach.Side{}, assumed: map[rule.Direction]assumption{}}
	if !c.locate(v, who, f) {
		return nil
	}
	with, without := sets.List(c.with.of(who)), sets.List(c.without.of(who))
	own := slices.DeleteFunc(slices.Clone(with), func(id string) bool { return c.isTier(id) && c.tiers[id] != who.tier })
	v.memberOf = reach.Versions[[]rule.Remote]{With: remotesOf(with), Without: remotesOf(without), Own: remotesOf(own)}
	for _, id := range with {
		if !c.isTier(id) && !slices.Contains(without, id) {
			v.moved[id] = map[rule.Direction]reach.Side{}
		}
	}
	for _, d := range directions {
		s := reach.Versions[reach.Side]{With: c.list(who, c.with, with, d, f), Without: c.list(who, c.without, without, d, f)}
		if s.Own = s.With; len(own) < len(with) {
			s.Own = c.list(who, c.with, own, d, f)
		}
		v.sides[d] = s
		for id, sides := range v.moved {
			sides[d] = c.list(who, c.with, []string{id}, d, f)
		}
	}
	return v
}

// locate puts a party at its ports' addresses, or else where the policy does. It reports
// false for a family that neither the ports nor the tier's rules have.
func (c *comparison) locate(v *view, who *party, f rule.Family) bool {
	if v.place.tier = who.tier; who.tier == "" {
		v.place.peer, v.home = c.peerText(rule.FromGroup(sets.List(who.before)[0])), traffic.Everywhere(f)
		return true
	}
	var fixed []netip.Prefix
	for _, port := range who.ports {
		fixed, v.place.ports = append(fixed, port.Fixed()...), append(v.place.ports, port.ID)
	}
	if v.home, v.located = traffic.AddressesOf(fixed...).In(f), true; v.home.IsEmpty() {
		v.home, v.located = c.words.home(who.tier, f)
		inFamily := func(r secgroup.Rule) bool { return r.Meaning.Spec().Family == f }
		return fixed == nil || slices.ContainsFunc(c.before[who.tier], inFamily) || slices.ContainsFunc(c.after[who.tier], inFamily)
	}
	return true
}

func remotesOf(ids []string) []rule.Remote {
	remotes := make([]rule.Remote, len(ids))
	for i, id := range ids {
		remotes[i] = rule.FromGroup(id)
	}
	return remotes
}
