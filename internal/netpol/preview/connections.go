package preview

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/provider-neutron/provider-neutron/internal/reach"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

var directions = []rule.Direction{rule.Ingress, rule.Egress}

// A comparison finds the connections that pass with one version, and not with the
// other. Run one way it finds gains, and the other way losses.
type comparison struct {
	*planner

	words         *symbols
	with, without version
	// lines has those that pass, and halves those that only one side allows.
	lines  lines
	halves map[rule.Direction]*lines
}

func (p *planner) compareTraffic(words *symbols) {
	before := version{p.before, func(who *party) sets.Set[string] { return who.before }}
	after := version{p.after, func(who *party) sets.Set[string] { return who.after }}
	parties := p.parties()
	for _, who := range parties {
		words.portCounts[who.tier] += len(who.ports)
	}
	all := slices.Concat(parties, p.bystanders())
	p.Gained = p.compare(words, all, after, before, true)
	p.Lost = p.compare(words, all, before, after, false)
	for i := 0; len(p.Gained)+len(p.Lost) > 0 && i < len(parties); i++ {
		for _, id := range sets.List(parties[i].before) {
			if !p.isTier(id) && p.cloud.group(id) == nil {
				say(&p.Unknown, "Ports of tier %s carry group %s, which this login cannot read. What it allows is neither gained nor lost.", parties[i].tier, id)
			}
		}
	}
}

func (p *planner) compare(words *symbols, parties []*party, with, without version, opens bool) []Connection {
	c := comparison{planner: p, words: words, with: with, without: without, halves: map[rule.Direction]*lines{rule.Ingress: {}, rule.Egress: {}}}
	for _, f := range rule.Families() {
		var tiers, bystanders []*view
		for _, who := range parties {
			if v := c.view(who, f); who.tier == "" {
				bystanders = append(bystanders, v)
			} else if v != nil {
				tiers = append(tiers, v)
			}
		}
		for _, near := range tiers {
			for _, d := range directions {
				c.outside(near, d, f)
				for _, far := range bystanders {
					c.beside(near, d, far, f)
				}
			}
			for _, far := range tiers {
				c.between(near, far, f)
			}
		}
	}
	for _, d := range directions {
		for _, half := range c.halves[d].connections(words) {
			p.OneSided = append(p.OneSided, OneSided{Connection: half, Side: d, Opens: opens})
		}
	}
	return c.lines.connections(words)
}

// facing returns a line between a party and what lies in a direction of it.
func facing(near *view, d rule.Direction, far place, f rule.Family) line {
	if d == rule.Egress {
		return line{from: near.place, to: far, family: f}
	}
	return line{from: far, to: near.place, family: f}
}

// outside compares what one side allows the hosts that are in no tier.
func (c *comparison) outside(near *view, d rule.Direction, f rule.Family) {
	s := near.sides[d]
	add := func(far place, memberOf []rule.Remote, services reach.Services) {
		l := facing(near, d, far, f).of(services, false)
		l.through = c.names(near.through(d, &view{home: far.addresses, memberOf: reach.Versions[[]rule.Remote]{With: memberOf}}, services))
		c.lines.add(l)
	}
	for _, r := range rectangles(s.Own.Addresses.Subtract(s.Without.Addresses)) {
		add(place{addresses: r.addresses}, nil, r.services)
	}
	for far := range s.Own.Remotes {
		if id, isGroup := far.Group(); !isGroup || !c.isTier(id) {
			add(place{peer: c.peerText(far)}, []rule.Remote{far}, s.Own.For(far).Subtract(s.Without.For(far)).Subtract(s.Without.AtAll(traffic.Everywhere(f))))
		}
	}
}

// beside compares what a bystander allows a party as a member of groups. What the party's
// own side changes is listed by outside.
func (c *comparison) beside(near *view, d rule.Direction, far *view, f rule.Family) {
	allowed := func(s reach.Side) reach.Services { return s.AtAll(far.home).Union(s.For(far.memberOf.With...)) }
	kept := allowed(near.sides[d].With).Intersect(allowed(near.sides[d].Without))
	for _, v := range c.verdicts(far, d.Opposite(), near, f) {
		l := facing(&view{place: v.far}, d, far.place, f).of(v.New.Intersect(kept), false)
		l.through = c.names(far.through(d.Opposite(), near, l.services))
		c.lines.add(l)
	}
}

// through returns the groups that ports get or lose, by which one side of a party allows
// another some of the services: its own for their rules, and the other's as remotes.
func (v *view) through(d rule.Direction, far *view, services reach.Services) []string {
	var ids []string
	for id, sides := range v.moved {
		if !sides[d].AtAny(far.home).Union(sides[d].For(far.memberOf.With...)).Intersect(services).IsEmpty() {
			ids = append(ids, id)
		}
	}
	for id := range far.moved {
		if !v.sides[d].With.For(rule.FromGroup(id)).Intersect(services).IsEmpty() {
			ids = append(ids, id)
		}
	}
	return ids
}

// names returns those of some groups, sorted. One with none goes by its id.
func (c *comparison) names(ids []string) []string {
	var names []string
	for _, id := range ids {
		names = append(names, cmp.Or(cmp.Or(c.cloud.Groups[id], &secgroup.Group{}).Name, id))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

type rectangle struct {
	addresses traffic.Addresses
	services  reach.Services
}

// rectangles cuts a set into few products of addresses and services. They may overlap.
func rectangles(set traffic.Set) []rectangle {
	var out []rectangle
	for span, a := range set.All() {
		i := slices.IndexFunc(out, func(r rectangle) bool { return r.addresses.Equal(a) })
		if i < 0 {
			i, out = len(out), append(out, rectangle{addresses: a})
		}
		out[i].services = out[i].services.Union(reach.ServicesOf(span))
	}
	for i, r := range out {
		if len(r.services.Spans()) == 1 {
			continue
		}
		// An office that gains all, as everyone gains https, gains "any" and not "any except https".
		if all := (reach.Side{Addresses: set}).AtAll(r.addresses); len(all.Spans()) < len(r.services.Spans()) {
			out[i].services = all
		}
	}
	return out
}

// A verdict is what one side allows some hosts of a party.
type verdict struct {
	reach.Verdict

	far place
}

// An assumption is the part of a home, which many parties share, that their hosts are taken to be in.
type assumption struct{ home, part traffic.Addresses }

// parts returns those of the far party's addresses that a side treats alike. Of assumed ones, only the largest counts.
func (v *view) parts(d rule.Direction, far *view) []traffic.Addresses {
	if far.located {
		return reach.Parts(v.sides[d], far.home)
	}
	if last, ok := v.assumed[d]; !ok || !last.home.Equal(far.home) {
		largest := slices.MaxFunc(reach.Parts(v.sides[d], far.home), func(a, b traffic.Addresses) int { return a.Count().Cmp(b.Count()) })
		v.assumed[d] = assumption{far.home, largest}
	}
	return []traffic.Addresses{v.assumed[d].part}
}

// verdicts has one for each part of the far party that a side treats alike.
func (c *comparison) verdicts(near *view, d rule.Direction, far *view, f rule.Family) []verdict {
	s := near.sides[d]
	var parts []reach.Verdict
	for _, at := range near.parts(d, far) {
		parts = append(parts, reach.VerdictAt(s, at, far.memberOf))
	}
	if !far.located {
		hidden := s.Own.For(far.memberOf.Own...).Subtract(s.Without.For(far.memberOf.Without...)).Intersect(parts[0].Without)
		if !hidden.IsEmpty() && !hidden.Subtract(s.Without.AtAll(traffic.Everywhere(f))).IsEmpty() && near.place.tier != "" {
			say(&c.Unknown, "Tier %s changes a rule for tier %s that its rules for addresses cover, unless hosts of %[2]s are at addresses that those leave out. To be sure, give %[2]s its subnets.",
				near.place.tier, far.place.tier)
		}
	}
	out := make([]verdict, len(parts))
	for i, part := range parts {
		if out[i] = (verdict{part, far.place}); len(parts) > 1 {
			out[i].far.addresses, out[i].far.whole = part.At, far.home
		}
	}
	return out
}

// between compares the connections from one party to another, which both must allow.
func (c *comparison) between(from, to *view, f rule.Family) {
	egress, ingress := from.sides[rule.Egress], to.sides[rule.Ingress]
	ins := c.verdicts(to, rule.Ingress, from, f)
	for _, out := range c.verdicts(from, rule.Egress, to, f) {
		for _, in := range ins {
			l, diff := line{from: in.far, to: out.far, family: f}, reach.Diff(out.Verdict, in.Verdict)
			for _, l := range []line{l.of(diff.ByGroup, false), l.of(diff.ByPrefix, true)} {
				l.through = c.names(slices.Concat(from.through(rule.Egress, to, l.services.Intersect(out.New)), to.through(rule.Ingress, from, l.services.Intersect(in.New))))
				c.lines.add(l)
			}
			c.halves[rule.Ingress].add(l.of(diff.OnlyIn, false))
			c.halves[rule.Egress].add(l.of(diff.OnlyOut, false))
			if diff.ByGroup.IsEmpty() && diff.OnlyIn.IsEmpty() && diff.OnlyOut.IsEmpty() {
				continue
			}
			mayOut, mayIn := out.Without.Union(perhaps(egress.Without, to)), in.Without.Union(perhaps(ingress.Without, from))
			mayMeet := diff.OnlyIn.Intersect(perhaps(egress.With, to)).Union(diff.OnlyOut.Intersect(perhaps(ingress.With, from)))
			if !diff.ByGroup.Intersect(mayOut).Intersect(mayIn).Union(mayMeet).IsEmpty() {
				say(&c.Unknown, "Some of what is listed for %s -> %s may pass all the same, by a rule for addresses that hosts of these tiers may have. To be sure, give them their subnets.",
					from.place.tier, to.place.tier)
			}
		}
	}
}

// perhaps returns what a side's rules for addresses may allow a party whose addresses are not known.
func perhaps(s reach.Side, far *view) reach.Services {
	if far.located {
		return reach.Services{}
	}
	return s.AtAny(traffic.Assignable)
}
