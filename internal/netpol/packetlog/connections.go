package packetlog

import (
	"cmp"
	"slices"

	"github.com/provider-neutron/provider-neutron/internal/netpol/replay"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// Traffic is what the logs show of a project.
type Traffic struct {
	// Accepted are in order of server, service and client.
	Accepted []replay.Connection
	// Dropped counts the connections that a group stopped, and Refused those to a port on which nothing listened.
	Dropped, Refused int
	// ByAddress is set if no record names a port of the project, so that only addresses place them.
	ByAddress bool
}

// Traffic tells requests from replies, and places their ends. Nothing can be read after it.
func (l *Log) Traffic() Traffic {
	t, j := Traffic{ByAddress: !slices.ContainsFunc(l.pairs, func(p pair) bool { return p.own })}, newJudge(l.cloud)
	l.index, l.pairs = nil, slices.DeleteFunc(l.pairs, func(p pair) bool { return p.own == t.ByAddress })
	j.countEnds(l.pairs)
	index := map[replay.Connection]int{}
	for i := range l.pairs {
		p := &l.pairs[i]
		ports := j.place(p)
		if ports[0] == ports[1] { // Both are outside.
			continue
		}
		for client, guessed := range j.clients(p, ports) {
			c := replay.Connection{Packet: p.request(client), FromPort: ports[client], ToPort: ports[1-client]}
			switch request, reply := p.sent[client], p.sent[1-client]; {
			case p.needsNoRule(client):
			case !request.has(arrived) && !reply.has(accepted) && (request.has(dropped) || !request.has(accepted) || !j.admits(c.ToPort, rule.Ingress, c.Packet)):
				t.Dropped++
			case request.has(opened) && reply.has(accepted) && !reply.has(spoke):
				t.Refused++
			default:
				t.accept(index, c, guessed)
			}
		}
	}
	id := func(p *secgroup.Port) string { return cmp.Or(p, &secgroup.Port{}).ID }
	slices.SortFunc(t.Accepted, func(a, b replay.Connection) int {
		if n := cmp.Or(a.To.Compare(b.To), a.Service.Compare(b.Service), a.From.Compare(b.From)); n != 0 {
			return n
		}
		return cmp.Or(cmp.Compare(id(a.ToPort), id(b.ToPort)), cmp.Compare(id(a.FromPort), id(b.FromPort)))
	})
	return t
}

func (t *Traffic) accept(index map[replay.Connection]int, c replay.Connection, guessed bool) {
	i, known := index[c]
	if !known {
		i, index[c] = len(t.Accepted), len(t.Accepted)
		t.Accepted = append(t.Accepted, c)
	}
	sum := &t.Accepted[i]
	sum.Count, sum.Guessed = sum.Count+1, guessed && (sum.Guessed || !known)
}

// request returns the packet by which one end would open the connection.
func (k *key) request(client int) traffic.Packet {
	server, service := k.end(1-client), traffic.Service{Protocol: k.protocol}
	if k.protocol.IsICMP() {
		service.ICMP = rule.ICMPTypeCode(uint8(server.Port()), 0) //nolint:gosec // It is a type.
	} else if server.Port() != 0 {
		service.Ports = rule.PortRange{First: server.Port(), Last: server.Port()}
	}
	return traffic.Packet{From: k.end(client).Addr(), To: server.Addr(), Service: service.ServiceRange()}
}

// needsNoRule is true of the answers to DHCP, which start no session. No rule can name port 0.
func (k *key) needsNoRule(client int) bool {
	const dhcpClient, dhcpv6Client, igmp = 68, 546, 2
	port := k.numbers[1-client]
	return k.protocol == igmp || k.protocol == 0 || k.protocol == rule.UDP && (port == dhcpClient || port == dhcpv6Client) ||
		port == 0 && k.protocol.HasPorts() && !k.protocol.PortsIgnored()
}
