package enforce

import (
	"fmt"
	"net/netip"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/provider-neutron/provider-neutron/internal/plan/portplan"
	"github.com/provider-neutron/provider-neutron/internal/reach"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// Ports are judged in classes, and the far end of a connection in populations, so that the
// work grows with the distinct sets of groups, and not with the pairs of ports.

// A class is the ports that have the same groups and tiers. Its host has all their usable addresses.
type class struct {
	reach.Host

	ports      []member
	population *population
	// certain are the addresses at which an Allow must hold: the fixed ones, and virtual IPs.
	certain traffic.Addresses
	open    map[side]traffic.Set
}

// A population is hosts that the policy cannot tell apart: the ports of one set of tiers, all
// that is outside the tiers, or the hosts behind a remote whose addresses are not known.
type population struct {
	reach.Host

	tiers []int
	// classes is empty for hosts outside the tiers, which are taken to filter nothing.
	classes []*class
	// name describes hosts whose addresses are not known.
	name string
	open map[side]traffic.Set
}

// A side is one direction in one family.
type side struct {
	direction rule.Direction
	family    rule.Family
}

func (s side) opposite() side { return side{s.direction.Opposite(), s.family} }

var sides = []side{{rule.Ingress, rule.IPv4}, {rule.Egress, rule.IPv4}, {rule.Ingress, rule.IPv6}, {rule.Egress, rule.IPv6}}

var everywhere = traffic.Everywhere(rule.IPv4).Union(traffic.Everywhere(rule.IPv6))

// A checker is one policy on one reading of the cloud.
type checker struct {
	Policy

	world          portplan.World
	widest, narrow reach.Network

	tiers   []tier
	classes []*class
	// populations are those of the tiers, and then outside.
	populations []*population
	outside     *population
	peers       map[string]peer
}

func newChecker(p Policy, w portplan.World) *checker {
	c := &checker{Policy: p, world: w, widest: reach.Widest(w.Cloud), narrow: reach.Narrowest(w.Cloud)}
	c.resolveTiers()
	c.classify(p.members(w.Cloud))
	var inside []traffic.Addresses
	for _, cl := range c.classes {
		inside = append(inside, c.locate(cl))
	}
	for _, pop := range c.populations {
		var all []traffic.Addresses
		for _, cl := range pop.classes {
			all = append(all, cl.Addresses)
		}
		pop.Addresses = traffic.UnionOf(all...)
	}
	for _, t := range c.tiers {
		inside = append(inside, t.virtual)
	}
	c.outside = &population{Host: reach.Host{Addresses: everywhere.Subtract(traffic.UnionOf(inside...))}}
	c.populations = append(c.populations, c.outside)
	c.resolvePeers()
	return c
}

func (c *checker) classify(members []member) {
	classes, populations := map[string]*class{}, map[string]*population{}
	for _, m := range members {
		tiers := fmt.Sprint(m.tiers)
		if populations[tiers] == nil {
			populations[tiers] = &population{tiers: m.tiers, open: map[side]traffic.Set{}}
			c.populations = append(c.populations, populations[tiers])
		}
		key := fmt.Sprint(tiers, sets.List(m.Groups), m.selected, m.Unfiltered())
		if classes[key] == nil {
			cl := &class{Host: reach.HostOf(c.world.Cloud, m.Port), population: populations[tiers], open: map[side]traffic.Set{}}
			classes[key], c.classes, cl.population.classes = cl, append(c.classes, cl), append(cl.population.classes, cl)
		}
		classes[key].ports = append(classes[key].ports, m)
	}
}

// locate sets a class's addresses, and returns those that no outsider has. A pair that is
// wider than one address, and than the tier's subnets, takes nothing from the outside.
func (c *checker) locate(cl *class) traffic.Addresses {
	var fixed, single, wide []netip.Prefix
	for _, m := range cl.ports {
		fixed = append(fixed, m.Fixed()...)
		for _, pair := range m.Pairs {
			if pair.IsSingleIP() {
				single = append(single, pair)
			} else {
				wide = append(wide, pair)
			}
		}
	}
	var subnets, virtual traffic.Addresses
	for _, i := range cl.population.tiers {
		subnets, virtual = subnets.Union(c.tiers[i].subnets), virtual.Union(c.tiers[i].virtual)
	}
	own := traffic.AddressesOf(slices.Concat(fixed, single)...)
	cl.Addresses = own.Union(traffic.AddressesOf(wide...))
	cl.certain = traffic.AddressesOf(fixed...).Union(cl.Addresses.Intersect(virtual))
	return own.Union(cl.Addresses.Intersect(subnets))
}

// unlocated returns hosts whose addresses are not known, and which some remotes hold.
func unlocated(name string, memberOf ...rule.Remote) *population {
	return &population{Host: reach.Host{Addresses: everywhere, Unlocated: true, MemberOf: memberOf}, name: name}
}

// allowed returns all that a host lets through on one side, to or from a population, on the most lenient backend.
func (c *checker) allowed(h reach.Host, s side, far reach.Host) traffic.Set {
	return c.widest.Allows(h, s.direction, far, s.family, traffic.Any())
}

// opens returns what a class lets through on one side. It may have more addresses than the far hosts'.
func (c *checker) opens(cl *class, s side, far *population) traffic.Set {
	if far.Unlocated {
		return c.allowed(cl.Host, s, far.Host)
	}
	if _, ok := cl.open[s]; !ok {
		cl.open[s] = c.allowed(cl.Host, s, reach.Host{Addresses: everywhere})
	}
	return cl.open[s]
}

// anyOpens returns what some class of a population lets through on one side.
func (c *checker) anyOpens(pop *population, s side) traffic.Set {
	if _, ok := pop.open[s]; !ok {
		var all traffic.Set
		for _, cl := range pop.classes {
			all = all.Union(c.opens(cl, s, c.outside))
		}
		pop.open[s] = all
	}
	return pop.open[s]
}

// An end is where a connection starts or stops. Outside the tiers it has no class and no port.
type end struct {
	population *population
	class      *class
	port       member
	address    netip.Addr
}

// A connection is one that passes both of its ends.
type connection struct {
	from, to end
	service  traffic.ServiceRange
}

func (x connection) packet() traffic.Packet {
	return traffic.Packet{From: x.from.address, To: x.to.address, Service: x.service}
}

// connect looks for a connection between a class, at some of its addresses, and a population.
// among has the services and the far addresses to try, all of which the class lets through.
func (c *checker) connect(near *class, at traffic.Addresses, s side, far *population, among traffic.Set) (connection, bool) {
	at = at.In(s.family)
	if among.IsEmpty() || at.IsEmpty() {
		return connection{}, false
	}
	back, candidates := traffic.Product(at, traffic.Any()), far.classes
	switch {
	case len(candidates) == 0:
		candidates = []*class{nil}
	case !traffic.Overlap(among.Spans(), back.Intersect(c.anyOpens(far, s.opposite())).Spans()):
		return connection{}, false
	}
	for _, cl := range candidates {
		addresses, answers := far.Addresses, back
		if cl != nil {
			addresses, answers = cl.Addresses, back.Intersect(c.opens(cl, s.opposite(), near.population))
		}
		// As if near were the source. The ends are swapped below if it is not.
		for found := range reach.Meet(among.Intersect(traffic.Product(addresses, traffic.Any())), answers) {
			x := connection{end{population: near.population, class: near}, end{population: far, class: cl}, found.Services.Example()}
			if !x.place(found.From, found.To) {
				continue
			}
			if s.direction == rule.Ingress {
				x.from, x.to = x.to, x.from
			}
			return x, true
		}
	}
	return connection{}, false
}

// place puts the ends at some of these addresses, on two different ports.
func (x *connection) place(from, to traffic.Addresses) bool {
	sources, targets := x.from.options(from), x.to.options(to)
	for _, x.from = range sources {
		for _, x.to = range targets {
			if x.from.port.ID != x.to.port.ID {
				return true
			}
		}
	}
	return false
}

// options returns the end at up to two ports that have some of the addresses, which is enough
// for one of them not to be the other end's.
func (e end) options(among traffic.Addresses) []end {
	if e.class == nil {
		e.address = example(among)
		return []end{e}
	}
	var ends []end
	for _, addresses := range []func(secgroup.Port) []netip.Prefix{secgroup.Port.Fixed, reach.Usable} {
		for _, m := range e.class.ports {
			own := traffic.AddressesOf(addresses(m.Port)...).Intersect(among)
			if own.IsEmpty() || len(ends) > 0 && ends[0].port.ID == m.ID {
				continue
			}
			if e.port, e.address = m, example(own); len(ends) == 1 {
				return append(ends, e)
			}
			ends = append(ends, e)
		}
	}
	return ends
}

// familiar are addresses that documentation uses. They say "any" better than 0.0.0.0 does.
var familiar = addressesOf("198.51.100.1", "2001:db8::1")

func example(among traffic.Addresses) netip.Addr {
	if known := among.Intersect(familiar); !known.IsEmpty() {
		return known.First()
	}
	if first := among.First(); among.Contains(first.Next()) {
		return first.Next()
	}
	return among.First()
}
