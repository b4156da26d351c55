package change

import (
	"maps"
	"slices"

	"github.com/provider-neutron/provider-neutron/internal/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// A comparison finds the connections that pass with one set of rules, and not
// without. Run one way it finds gains, and the other way losses.
type comparison struct {
	*planner

	words         *vocabulary
	with, without map[sideKey]side
	// lines has those that pass, and halves those that only one side allows.
	lines  lines
	halves map[rule.Direction]*lines
}

func (p *planner) compareTraffic(words *vocabulary) {
	before, after := p.sides(p.before), p.sides(p.after)
	p.Gained = p.compare(words, after, before, true)
	p.Lost = p.compare(words, before, after, false)
}

func (p *planner) compare(words *vocabulary, with, without map[sideKey]side, opens bool) []Connection {
	c := comparison{planner: p, words: words, with: with, without: without, halves: map[rule.Direction]*lines{rule.Ingress: {}, rule.Egress: {}}}
	tiers := slices.Sorted(maps.Keys(p.ids))
	for _, f := range rule.Families() {
		for _, tier := range tiers {
			c.outside(sideKey{tier, rule.Ingress, f})
			c.outside(sideKey{tier, rule.Egress, f})
			for _, target := range tiers {
				c.between(tier, target, f)
			}
		}
	}
	for _, d := range []rule.Direction{rule.Ingress, rule.Egress} {
		for _, half := range c.halves[d].connections(words) {
			p.OneSided = append(p.OneSided, OneSided{Connection: half, Side: d, Opens: opens})
		}
	}
	return c.lines.connections(words)
}

// outside compares what one side allows the hosts that are in no tier.
func (c *comparison) outside(key sideKey) {
	with, without := c.with[key], c.without[key]
	add := func(far place, s services) {
		l := line{from: far, to: place{tier: key.tier}, family: key.family, services: s}
		if key.direction == rule.Egress {
			l.from, l.to = l.to, l.from
		}
		c.lines.add(l)
	}
	for _, r := range rectangles(with.addresses.Subtract(without.addresses)) {
		add(place{addresses: r.addresses}, r.services)
	}
	for far, spans := range with.peers {
		if far.tier == "" {
			add(place{peer: c.peerText(far.remote)},
				servicesOf(spans...).Subtract(servicesOf(without.peers[far]...)).Subtract(without.to(traffic.Everywhere(key.family))))
		}
	}
}

type rectangle struct {
	addresses traffic.Addresses
	services  services
}

// rectangles cuts a set into few products of addresses and services. They may overlap.
func rectangles(set traffic.Set) []rectangle {
	var out []rectangle
	for span, a := range set.All() {
		i := slices.IndexFunc(out, func(r rectangle) bool { return r.addresses.Equal(a) })
		if i < 0 {
			i, out = len(out), append(out, rectangle{addresses: a})
		}
		out[i].services = out[i].services.Union(servicesOf(span))
	}
	for i, r := range out {
		// An office that gains all, as everyone gains https, gains "any" and not "any except https".
		if all := (side{addresses: set}).to(r.addresses); len(all.Spans()) < len(r.services.Spans()) {
			out[i].services = all
		}
	}
	return out
}

// A verdict is what one side allows some hosts of a tier.
type verdict struct {
	far place
	// with and without are all that it allows. Of what differs, byGroup is the part
	// that no change to its rules for addresses accounts for.
	with, without, byGroup services
}

// verdicts has one for each part of the far tier that the side treats alike.
func (c *comparison) verdicts(key sideKey, far string) []verdict {
	with, without := c.with[key], c.without[key]
	home, declared := c.words.home(far, key.family)
	parts := split(home, with.addresses, without.addresses)
	if !declared {
		parts = []traffic.Addresses{slices.MaxFunc(parts, func(a, b traffic.Addresses) int { return a.Count().Cmp(b.Count()) })}
	}
	out := make([]verdict, len(parts))
	for i, part := range parts {
		byAddress := with.to(part)
		v := verdict{
			far:  place{tier: far},
			with: byAddress.Union(servicesOf(with.peers[peer{tier: far}]...)), without: without.to(part).Union(servicesOf(without.peers[peer{tier: far}]...)),
		}
		v.byGroup = v.with.Subtract(v.without).Subtract(byAddress)
		hidden := servicesOf(with.peers[peer{tier: far}]...).Subtract(servicesOf(without.peers[peer{tier: far}]...)).Intersect(without.to(part))
		if !declared && !hidden.Subtract(without.to(traffic.Everywhere(key.family))).IsEmpty() {
			say(&c.Unknown, "Tier %s changes a rule for tier %s that its rules for addresses cover, unless hosts of %[2]s are at addresses that those leave out. To be sure, give %[2]s its subnets.", key.tier, far)
		}
		if len(parts) > 1 {
			v.far.addresses = part
		}
		out[i] = v
	}
	return out
}

// split cuts addresses wherever the sets treat them differently.
func split(whole traffic.Addresses, sets ...traffic.Set) []traffic.Addresses {
	parts := []traffic.Addresses{whole}
	for _, set := range sets {
		for _, a := range set.All() {
			for i, part := range parts {
				if in := part.Intersect(a); !in.IsEmpty() && !in.Equal(part) {
					parts = append(parts, part.Subtract(a))
					parts[i] = in
				}
			}
		}
	}
	return parts
}

// between compares the connections from one tier to another, which both must allow.
func (c *comparison) between(from, to string, f rule.Family) {
	ins := c.verdicts(sideKey{to, rule.Ingress, f}, from)
	for _, out := range c.verdicts(sideKey{from, rule.Egress, f}, to) {
		for _, in := range ins {
			l := line{from: in.far, to: out.far, family: f}
			passes := out.with.Intersect(in.with).Subtract(out.without.Intersect(in.without))
			named := passes.Intersect(out.byGroup.Union(in.byGroup))
			c.lines.add(l.of(named, false))
			c.lines.add(l.of(passes.Subtract(named), true))
			onlyIn, onlyOut := in.byGroup.Subtract(out.with), out.byGroup.Subtract(in.with)
			c.halves[rule.Ingress].add(l.of(onlyIn, false))
			c.halves[rule.Egress].add(l.of(onlyOut, false))
			if named.IsEmpty() && onlyIn.IsEmpty() && onlyOut.IsEmpty() {
				continue
			}
			egress, ingress := sideKey{from, rule.Egress, f}, sideKey{to, rule.Ingress, f}
			mayOut, mayIn := out.without.Union(c.perhaps(c.without[egress], to, f)), in.without.Union(c.perhaps(c.without[ingress], from, f))
			mayMeet := onlyIn.Intersect(c.perhaps(c.with[egress], to, f)).Union(onlyOut.Intersect(c.perhaps(c.with[ingress], from, f)))
			if !named.Intersect(mayOut).Intersect(mayIn).Union(mayMeet).IsEmpty() {
				say(&c.Unknown, "Some of what is listed for %s -> %s may pass all the same, by a rule for addresses that hosts of these tiers may have. To be sure, give them their subnets.", from, to)
			}
		}
	}
}

// perhaps returns what a side's rules for addresses may allow a tier that declares no subnets.
func (c *comparison) perhaps(s side, far string, f rule.Family) services {
	var spans []traffic.Span
	if _, declared := c.words.home(far, f); !declared {
		for span, a := range s.addresses.All() {
			if a.Overlaps(traffic.Assignable) {
				spans = append(spans, span)
			}
		}
	}
	return servicesOf(spans...)
}
