package policy

import (
	"cmp"
	"slices"
	"strings"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/fqdn"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

// maxFQDNs is the most DNS names in one entry of a SecurityGroup.
const maxFQDNs = 32

// writeEntries folds a tier's rules into the entries of its group.
func (c *compiler) writeEntries(t *tier) {
	entries := c.spare.entries[:0]
	for s := range t.eachSide() {
		c.spare.grants = append(c.spare.grants[:0], s.rules...)
		entries = s.appendEntries(entries, c.spare.grants)
	}
	c.spare.entries = entries
	t.parts = make(map[string]int, len(entries))
	t.written = t.appendNamed(nil, entries, t.parts)
	c.setEntries(t, t.written)
}

// appendNamed adds entries that fit a SecurityGroup. parts counts those of each base name.
func (t *tier) appendNamed(list, entries []Entry, parts map[string]int) []Entry {
	list = slices.Grow(list, len(entries))
	for _, whole := range t.withExceptions(shareNames(entries)) {
		base, first := whole.baseName(), len(list)
		list = whole.appendParts(list)
		for i := first; i < len(list); i++ {
			parts[base]++
			list[i].Name = entryName(base, parts[base])
		}
	}
	return list
}

func (c *compiler) setEntries(t *tier, entries []Entry) {
	slices.SortStableFunc(entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	t.group.Entries, t.group.Expired, t.size = entries, nil, 0
	for i := range entries {
		if t.size += entries[i].size(); c.past(entries[i].ExpiresAt) {
			t.group.Expired = append(t.group.Expired, entries[i])
		}
	}
	if t.group.Expired != nil {
		t.group.Entries = slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool { return c.past(e.ExpiresAt) })
	}
}

// checkSize reports a tier whose entries no SecurityGroup holds.
func (c *compiler) checkSize(t *tier) {
	entries := t.group.all()
	if n := len(entries); n > neutron.MaxRules || t.size > neutron.MaxNeutronRules {
		c.errorf(t.at, "tier %q needs %d entries and %d Neutron rules, and a SecurityGroup holds %d and %d: name fewer peers, addresses or ports, or split the tier",
			t.group.Tier, n, t.size, neutron.MaxRules, neutron.MaxNeutronRules)
	}
	var names []neutron.FQDN
	for i := range entries {
		names = append(names, entries[i].Peer.fqdns()...)
	}
	if n := len(distinct(names)); n > fqdn.MaxNames {
		c.errorf(t.at, "the flows of tier %q have %d DNS names, and a SecurityGroup follows %d: write some as cidrs, or split the tier", t.group.Tier, n, fqdn.MaxNames)
	}
}

// appendEntries adds an entry for each remote, protocol and set of flows, and then
// makes one of those that differ only in their prefix. It reorders the rules.
func (s *side) appendEntries(list []Entry, rules []grant) []Entry {
	slices.SortFunc(rules, func(a, b grant) int {
		if n := compareOrigins(a, b); n != 0 {
			return n
		}
		return cmp.Or(compareRemotes(a, b), a.span.Compare(b.span))
	})
	list = slices.Grow(list, len(rules))
	single := list[len(list):]
	for i, g := range rules {
		service, _ := g.span.Service() // A grant always is one.
		if n := len(single) - 1; service.Protocol.HasPorts() && i > 0 && single[n].Protocol == service.Protocol &&
			compareOrigins(rules[i-1], g) == 0 && compareRemotes(rules[i-1], g) == 0 {
			single[n].Ports = append(single[n].Ports, service.Ports)
			continue
		}
		e := Entry{Reply: g.reply, Direction: s.direction, Family: s.family, Protocol: service.Protocol, ICMP: service.ICMP, ExpiresAt: g.expires()}
		for _, f := range g.flows {
			if e.Flows = append(e.Flows, f.name); f.description != "" {
				e.notes = append(e.notes, f.description)
			}
		}
		if service.Protocol.HasPorts() {
			e.Ports = []rule.PortRange{service.Ports}
		}
		if g.peer == nil {
			e.Prefixes = append(e.Prefixes, g.prefix)
		} else {
			e.Peer = g.peer.Peer
		}
		single = append(single, e)
	}

	slices.SortStableFunc(single, compareShapes)
	out := single[:0]
	for _, e := range single {
		if n := len(out) - 1; n >= 0 && compareShapes(out[n], e) == 0 {
			out[n].Prefixes = append(out[n].Prefixes, e.Prefixes...)
		} else {
			out = append(out, e)
		}
	}
	return list[:len(list)+len(out)]
}

func compareOrigins(a, b grant) int {
	return cmp.Or(trueFirst(a.reply, b.reply), slices.CompareFunc(a.flows, b.flows, compareRank))
}

// compareShapes orders entries by all but their families and prefixes.
func compareShapes(a, b Entry) int {
	if n := slices.Compare(a.Flows, b.Flows); n != 0 {
		return n
	}
	if n := cmp.Or(trueFirst(a.Reply, b.Reply), cmp.Compare(a.Direction, b.Direction),
		cmp.Compare(a.Peer.Name, b.Peer.Name), cmp.Compare(a.Protocol, b.Protocol)); n != 0 {
		return n
	}
	if a.ICMP != b.ICMP {
		return cmp.Compare(a.ICMP.String(), b.ICMP.String())
	}
	return slices.CompareFunc(a.Ports, b.Ports, func(p, q rule.PortRange) int {
		return cmp.Or(cmp.Compare(p.First, q.First), cmp.Compare(p.Last, q.Last))
	})
}

// shareNames makes one entry of two that have the same DNS names in each family.
// An entry waits until each of its names has an address, and many have none in IPv6.
func shareNames(entries []Entry) []Entry {
	out := entries[:0]
	var named []int
	for _, e := range entries {
		// The families number their ICMP types differently.
		if e.Peer.fqdns() != nil && e.ICMP == (rule.ICMP{}) {
			twin := e
			if twin.Protocol == rule.ICMPv6 {
				twin.Protocol = rule.ICMPv4
			}
			if i := slices.IndexFunc(named, func(i int) bool { return compareShapes(out[i], twin) == 0 }); i >= 0 {
				out[named[i]].Family = ""
				continue
			}
			if e.Family == rule.IPv4 && len(named) <= neutron.MaxRules {
				named = append(named, len(out))
			}
		}
		out = append(out, e)
	}
	return out
}

// appendParts adds the entry in as many parts as a SecurityGroup's limits call for.
func (e Entry) appendParts(parts []Entry) []Entry {
	if len(e.Prefixes) <= neutron.MaxCIDRs && len(e.Ports) <= neutron.MaxPorts && e.Peer.fqdns() == nil {
		return append(parts, e)
	}
	for _, prefixes := range chunks(e.Prefixes, neutron.MaxCIDRs) {
		for _, names := range chunks(e.Peer.fqdns(), maxFQDNs) {
			for _, ports := range chunks(e.Ports, neutron.MaxPorts) {
				part := e
				part.Prefixes, part.Ports = prefixes, ports
				if names != nil {
					part.Peer.Remote = &neutron.Remote{FQDNs: names, Except: e.Peer.Remote.Except}
				}
				parts = append(parts, part)
			}
		}
	}
	return parts
}

// chunks splits a list into parts of up to n items. An empty list is one part.
func chunks[T any](list []T, n int) [][]T {
	if len(list) <= n {
		return [][]T{list}
	}
	return slices.Collect(slices.Chunk(list, n))
}
