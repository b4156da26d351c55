//go:build e2e

package packets

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/ipv6"

	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/tenant"
	"github.com/provider-neutron/provider-neutron/cluster/lab/wire"
	"github.com/provider-neutron/provider-neutron/internal/netpol/explain"
)

// Where OVN decides and the rules do not, netpol must say so.
func TestWhatRulesDoNotTell(t *testing.T) {
	t.Parallel()
	m := newMatrix(newSite(newTenant(t),
		"open 10.0.9.9 10.0.1.10",
		"server 10.0.2.10 2001:db8:0:2::10",
		"leased 10.0.3.10",
		"outside 203.0.113.1 2001:db8:f::1", "outside 203.0.113.2",
	), nil, []uint16{1000, 1001})
	open, server, leased, outside := m.residents[0], m.residents[1], m.residents[2], m.residents[3]
	m.enableDHCP()
	file := m.install(m.PolicyOf(`
tiers:
- {name: open, egress: Open, attachTo: {portTags: [shop-open]}}
- {name: server, essentials: [], attachTo: {portTags: [shop-server]}}
- {name: leased, essentials: [], attachTo: {portTags: [shop-leased]}}
flows:
- {name: by-group, from: [open], to: [server], services: [udp/1000]}
- {name: by-address, from: [10.0.9.9], to: [server], services: [udp/1001]}
- {name: pings, from: ["2001:db8:f::1"], to: [server], services: [icmpv6/128, icmpv6/129, icmpv6/2]}
- {name: lease, from: [leased], to: [broadcast], services: [dhcp]}`))

	t.Log("DHCP needs a rule for its request, and none for the answer.")
	for r, want := range map[*resident]bool{leased: true, server: false} {
		said, _ := m.explain(file, r.tiers, "255.255.255.255", "udp/67")
		if _, got := m.lease(r.Lease, want); got != want || (said == answered) != want {
			t.Errorf("that %s gets a lease is %t, want %t; netpol says %s", r.tiers, got, want, said)
		}
	}

	t.Log("Neighbour discovery needs no rule, and a stateful group takes no answer that it did not ask for.")
	for kind, want := range map[uint8]struct {
		arrives bool
		said    fate
		doubt   string
	}{
		128: {true, answered, ""},
		129: {false, answered, "connection that it knows"},
		2:   {false, answered, "connection that it knows"},
		133: {true, stopped, "neighbour discovery"},
		134: {true, stopped, "neighbour discovery"},
		137: {false, stopped, ""},
	} {
		said, answer := m.explain(file, "2001:db8:f::1", "server", fmt.Sprintf("icmpv6/%d:0", kind))
		if got := m.arrives(outside, server, kind, want.arrives); got != want.arrives || said != want.said || !doubts(answer, want.doubt) {
			t.Errorf("icmpv6/%d: that it arrives is %t, and netpol says %s with the doubts %q; want %+v", kind, got, said, answer.Doubts, want)
		}
	}

	t.Log("A remote group holds an address while it is a fixed IP, and not as an allowed address pair.")
	for _, asPair := range []bool{false, true} {
		if asPair {
			_, err := m.Project.UpdatePort(t.Context(), open.PortID, raw.Port{
				FixedIPs: []raw.PortAddress{{IP: "10.0.1.10"}}, AddressPairs: []raw.PortAddress{{IP: "10.0.9.9"}},
			})
			m.Must(err)
			m.Must(ovn.Settle(t.Context()))
		}
		for _, port := range []uint16{1000, 1001} {
			c, doubt := cell{from: open, to: server, service: wire.Service{Protocol: wire.UDP, Port: port}, want: answered}, ""
			if asPair && port == 1000 {
				c.want, doubt = stopped, "allowed address pair"
			}
			said, answer := m.explain("--cloud="+tenant.ConfigName, "10.0.9.9", "10.0.2.10", c.service.String())
			if wrong := m.disagreements([]cell{c}); wrong != nil || said != c.want || !doubts(answer, doubt) {
				t.Errorf("%s, as a pair %t: want %s, got %v; netpol says %s with the doubts %q", c, asPair, c.want, wrong, said, answer.Doubts)
			}
		}
	}
}

// doubts reports whether an answer has the doubt, or none if that is empty.
func doubts(a explain.Answer, text string) bool {
	all := strings.Join(a.Doubts, " ")
	return strings.Contains(all, text) && (all == "") == (text == "")
}

// arrives sends one ICMPv6 message, with the hop limit of neighbour discovery.
func (s *site) arrives(from, to *resident, kind uint8, expected bool) bool {
	s.Helper()
	sender, receiver := s.listen(from, "ip6:58", from.Address(true).String()), s.listen(to, "ip6:58", "::")
	defer sender.Close()
	defer receiver.Close()
	token := []byte(rand.Text())
	s.Must(ipv6.NewPacketConn(sender).SetHopLimit(255))
	_, err := sender.WriteTo(slices.Concat([]byte{kind, 0, 0, 0, 0, kind, 0, 1}, token), &net.IPAddr{IP: to.Address(true).AsSlice()})
	s.Must(err)
	return s.receives(receiver, token, expected)
}

func (s *site) listen(r *resident, network, address string) (conn net.PacketConn) {
	s.Helper()
	s.Must(r.Do(func() (err error) {
		conn, err = new(net.ListenConfig).ListenPacket(s.Context(), network, address)
		return err
	}))
	return conn
}

// receives waits for a packet that holds the token, and far longer if one is expected.
func (s *site) receives(conn net.PacketConn, token []byte, expected bool) bool {
	s.Helper()
	s.Must(conn.SetReadDeadline(time.Now().Add(patienceFor(expected))))
	for buffer := make([]byte, 1500); ; {
		n, _, err := conn.ReadFrom(buffer)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			return false
		}
		if s.Must(err); bytes.Contains(buffer[:n], token) {
			return true
		}
	}
}
