package policy

import (
	"cmp"
	"slices"

	"github.com/provider-neutron/provider-neutron/internal/rule"
)

// A side is one end of a flow, seen from the tiers that get rules for it.
//
//	from: [web, office], to: [app, 10.0.0.2]
//
//	direction  tiers  peers
//	ingress    app    web, office
//	egress     web    app, 10.0.0.2
type side struct {
	direction rule.Direction
	tiers     []string
	peers     end
}

// sides returns the sides of the flow that some group gets rules for.
func (f flow) sides() []side {
	var sides []side
	if f.ingress && len(f.to.tiers) > 0 {
		sides = append(sides, side{rule.Ingress, f.to.tiers, f.from})
	}
	if f.egress && len(f.from.tiers) > 0 {
		sides = append(sides, side{rule.Egress, f.from.tiers, f.to})
	}
	return sides
}

// ports returns the flow's ports on each of its channels, sorted and distinct.
// A channel whose protocol has no ports maps to nil.
func (f flow) ports() map[channel][]rule.PortRange {
	out := map[channel][]rule.PortRange{}
	for _, s := range slices.Concat(f.services...) {
		ports := out[s.channel]
		if s.protocol.HasPorts() {
			ports = append(ports, s.ports)
		}
		out[s.channel] = ports
	}
	for ch, ports := range out {
		slices.SortFunc(ports, func(a, b rule.PortRange) int {
			return cmp.Or(cmp.Compare(a.First, b.First), cmp.Compare(a.Last, b.Last))
		})
		out[ch] = slices.Compact(ports)
	}
	return out
}

// write adds a flow's entries to the groups of its tiers.
func (c *compiler) write(f flow) {
	channels := f.ports()
	for _, s := range f.sides() {
		for _, name := range s.tiers {
			for ch, ports := range channels {
				e := Entry{Flow: f.name, Direction: s.direction, Family: ch.family, Protocol: ch.protocol, ICMP: ch.icmp, Ports: ports}
				c.tiers[name].allow(e, s.peers, f.families)
			}
		}
	}
}

// allow adds e once for the peers' addresses, and once for each named peer.
func (t *tier) allow(e Entry, peers end, namedFamilies families) {
	if t.overfull() || e.Direction == rule.Egress && t.open.has(e.Family) {
		return
	}
	if prefixes := peers.prefixes[e.Family]; len(prefixes) > 0 {
		byAddress := e
		byAddress.Prefixes = prefixes
		t.add(byAddress)
	}
	if !namedFamilies.has(e.Family) {
		return
	}
	for _, peer := range peers.named {
		e.Peer = peer
		t.add(e)
	}
}
