package packetlog

import (
	"iter"
	"net/netip"
	"slices"
	"sync"

	"github.com/provider-neutron/provider-neutron/internal/policy"
	"github.com/provider-neutron/provider-neutron/internal/reach"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// A judge places the ends of a connection, and tells which is the client.
type judge struct {
	cloud   *secgroup.Cloud
	network reach.Network
	at      map[netip.Addr][]*secgroup.Port
	hosts   map[*secgroup.Port]reach.Host
	// uses has the ends of the connections that are in doubt.
	uses map[socket]use
}

type socket struct {
	netip.AddrPort

	protocol rule.Protocol
}

// A use counts the connections of a socket. serves is set if one of them was opened to it.
type use struct {
	count  int32
	serves bool
}

func newJudge(c *secgroup.Cloud) *judge {
	j := &judge{cloud: c, network: reach.Widest(c), at: map[netip.Addr][]*secgroup.Port{}, hosts: map[*secgroup.Port]reach.Host{}, uses: map[socket]use{}}
	// A virtual IP's traffic crosses the ports that have it as a pair, and not the one that reserves it.
	for _, addresses := range []func(secgroup.Port) []netip.Prefix{func(p secgroup.Port) []netip.Prefix { return p.Pairs }, secgroup.Port.Fixed} {
		for i, p := range c.Ports {
			for _, a := range addresses(p) {
				if a.IsSingleIP() {
					j.at[a.Addr()] = append(j.at[a.Addr()], &c.Ports[i])
				}
			}
		}
	}
	return j
}

func (p *pair) inDoubt() bool { return !(p.sent[0] | p.sent[1]).has(opened) }

func (j *judge) countEnds(pairs []pair) {
	for i := range pairs {
		for p, end := &pairs[i], 0; p.inDoubt() && end < 2; end++ {
			s := socket{p.end(end), p.protocol}
			j.uses[s] = use{count: j.uses[s].count + 1}
		}
	}
	for i := 0; len(j.uses) > 0 && i < len(pairs); i++ {
		for p, end := &pairs[i], 0; end < 2; end++ {
			if s := (socket{p.end(end), p.protocol}); p.sent[1-end].has(opened) && j.uses[s].count > 0 {
				j.uses[s] = use{j.uses[s].count, true}
			}
		}
	}
}

// place prefers the port that logged an end, and then one on the other end's network, since networks may overlap.
func (j *judge) place(p *pair) (ports [2]*secgroup.Port) {
	for end, number := range p.ports {
		if number != 0 {
			ports[end] = &j.cloud.Ports[number-1]
		}
	}
	for end := range ports {
		candidates, far := j.at[p.end(end).Addr()], ports[1-end]
		if ports[end] == nil && len(candidates) > 0 {
			ports[end] = candidates[max(slices.IndexFunc(candidates, func(c *secgroup.Port) bool { return far != nil && c.NetworkID == far.NetworkID }), 0)]
		}
	}
	return ports
}

// admits reports whether a port's present rules may pass a packet.
func (j *judge) admits(p *secgroup.Port, d rule.Direction, packet traffic.Packet) bool {
	if p == nil || p.Unfiltered() != "" {
		return true
	}
	h, known := j.hosts[p]
	if !known {
		h = reach.HostOf(j.cloud, *p)
		j.hosts[p] = h
	}
	_, ok := j.network.Admits(h, d, reach.Host{}, packet)
	return ok || slices.ContainsFunc(h.Groups, func(g *secgroup.Group) bool { return g.Hidden })
}

// clients yields each end that opened the connection, and whether that is a guess.
func (j *judge) clients(p *pair, ports [2]*secgroup.Port) iter.Seq2[int, bool] {
	return func(yield func(int, bool) bool) {
		if p.inDoubt() {
			yield(j.guess(p, ports))
		}
		for end := range 2 {
			if p.sent[end].has(opened) && !yield(end, false) {
				return
			}
		}
	}
}

// exchange is the most lines of a request and its reply, retried once and logged at both ends.
const exchange = 8

// guess takes the first sign that fits only one end.
func (j *judge) guess(p *pair, ports [2]*secgroup.Port) (client int, guessed bool) {
	first := int(p.first)
	used := func(end int) use { return j.uses[socket{p.end(end), p.protocol}] }
	known := func(end int) bool { return isServicePort(p.protocol, p.numbers[end]) }
	ephemeral := func(end int) bool { return p.numbers[end] >= traffic.LinuxPorts().First }
	// A long stream may have begun before the log did.
	answered := p.protocol != rule.TCP && p.sent[0] != 0 && p.sent[1] != 0 && (p.lines <= exchange || !known(first) || !ephemeral(1-first))
	for _, sign := range []struct {
		isServer func(end int) bool
		weak     bool
	}{
		{isServer: func(end int) bool { return used(end).serves }},
		{isServer: func(end int) bool {
			request := p.request(1 - end)
			return j.admits(ports[end], rule.Ingress, request) && j.admits(ports[1-end], rule.Egress, request)
		}},
		{isServer: func(end int) bool { return answered && end != first }},
		{known, !ephemeral(0) && !ephemeral(1)},
		{func(end int) bool { return used(end).count > 1 }, true},
		{func(end int) bool { return !ephemeral(end) }, true},
	} {
		switch sender, receiver := sign.isServer(first), sign.isServer(1-first); {
		case sender == receiver:
		case sender:
			return 1 - first, sign.weak
		default:
			return first, sign.weak
		}
	}
	return first, true
}

func isServicePort(p rule.Protocol, port uint16) bool {
	return port < rule.UnprivilegedPorts().First || servicePorts()[traffic.Service{Protocol: p, Ports: rule.PortRange{First: port, Last: port}}.ServiceRange()]
}

// servicePorts are the built-in services that are one port.
var servicePorts = sync.OnceValue(func() map[traffic.ServiceRange]bool {
	ports := map[traffic.ServiceRange]bool{}
	for _, literals := range policy.Catalogue() {
		for _, span := range policy.LiteralSpans(literals)[rule.IPv4] {
			ports[span] = true
		}
	}
	return ports
})
