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
			c.tiers[name].allow(f, s, channels)
		}
	}
}

// allow adds, for each channel, an entry for the peers' addresses and one for each named peer.
func (t *tier) allow(f flow, s side, channels map[channel][]rule.PortRange) {
	needs := func(ch channel) bool {
		_, inFlow := channels[ch]
		return inFlow && (s.direction == rule.Ingress || !t.open.has(ch.family))
	}
	for ch, ports := range channels {
		if t.overfull() || !needs(ch) {
			continue
		}
		e := Entry{Flow: f.name, Direction: s.direction, Family: ch.family, Protocol: ch.protocol, ICMP: ch.icmp, Ports: ports}
		if prefixes := s.peers.prefixes[ch.family]; len(prefixes) > 0 {
			byAddress := e
			byAddress.Prefixes = prefixes
			t.add(byAddress)
		}
		if !f.families.has(ch.family) {
			continue
		}
		twin, hasTwin := ch.twin()
		dual := hasTwin && needs(twin) && f.families.has(twin.family)
		for _, peer := range s.peers.named {
			byName := e
			byName.Peer = peer
			// An entry waits until each of its DNS names has an address, and many
			// names have none in IPv6. So one entry serves both families.
			if dual && peer.fqdns() != nil {
				if ch.family == rule.IPv6 {
					continue
				}
				byName.Family = ""
			}
			t.add(byName)
		}
	}
}
