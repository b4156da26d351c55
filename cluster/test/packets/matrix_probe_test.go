//go:build e2e

package packets

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/provider-neutron/provider-neutron/cluster/lab/wire"
)

// A cell of the matrix is one connection, and what should become of it.
type cell struct {
	from, to *resident
	ipv6     bool
	service  wire.Service
	want     fate
}

func (c cell) String() string {
	return fmt.Sprintf("%s from %s to %s", c.service, c.from.at(c.from.Address(c.ipv6)), c.to.at(c.to.Address(c.ipv6)))
}

func overTCP(from, to *resident, port uint16) cell {
	return cell{from: from, to: to, service: wire.Service{Protocol: wire.TCP, Port: port}}
}

func overUDP(from, to *resident, port uint16) cell {
	return cell{from: from, to: to, service: wire.Service{Protocol: wire.UDP, Port: port}}
}

// A matrix is a site whose hosts all serve the same services.
type matrix struct {
	*site

	services []wire.Service
	// arrived has each datagram that a host received.
	arrived sync.Map
}

type datagram struct {
	from netip.Addr
	to   netip.AddrPort
}

// newMatrix serves ping and the given ports. The site's last two hosts must be outside.
func newMatrix(s *site, tcp, udp []uint16) *matrix {
	s.Helper()
	m := &matrix{site: s, services: []wire.Service{{Protocol: wire.Ping}}}
	for _, port := range tcp {
		service := wire.Service{Protocol: wire.TCP, Port: port}
		m.services = append(m.services, service)
		for _, r := range s.residents {
			s.Must(r.Serve(service))
		}
	}
	for _, port := range udp {
		m.services = append(m.services, wire.Service{Protocol: wire.UDP, Port: port})
		for _, r := range s.residents {
			for _, a := range r.Addresses {
				m.serveUDP(r, netip.AddrPortFrom(a, port))
			}
		}
	}
	return m
}

// serveUDP echoes, and notes what arrives: silence alone does not show that a
// datagram was kept out.
func (m *matrix) serveUDP(r *resident, at netip.AddrPort) {
	var conn *net.UDPConn
	m.Must(r.Do(func() (err error) {
		conn, err = net.ListenUDP("udp", net.UDPAddrFromAddrPort(at))
		return err
	}))
	m.Cleanup(func() { m.Must(conn.Close()) })
	go func() {
		for buffer := make([]byte, 1500); ; {
			n, from, err := conn.ReadFromUDPAddrPort(buffer)
			if err != nil {
				return
			}
			m.arrived.Store(datagram{from.Addr().Unmap(), at}, true)
			_, _ = conn.WriteToUDPAddrPort(buffer[:n], from) // The sender sees a failure as silence.
		}
	}()
}

// cells asks netpol about each service between each two hosts, unless both are outside.
func (m *matrix) cells(file string) []cell {
	m.Helper()
	var cells []cell
	for _, service := range m.services {
		for _, from := range m.residents {
			for _, to := range m.residents {
				for _, ipv6 := range []bool{false, true} {
					a, b := from.Address(ipv6), to.Address(ipv6)
					if from != to && from.tiers+to.tiers != "" && a.IsValid() && b.IsValid() {
						want, _ := m.explain(file, from.at(a), to.at(b), service.String())
						cells = append(cells, cell{from, to, ipv6, service, want})
					}
				}
			}
		}
	}
	return cells
}

// expect checks that the cells all meet one fate, once the switch has every change.
func (m *matrix) expect(when string, want fate, cells ...cell) {
	m.Helper()
	m.Must(ovn.Settle(m.Context()))
	cells = slices.Clone(cells)
	for i := range cells {
		cells[i].want = want
	}
	for _, text := range m.disagreements(cells) {
		m.Errorf("%s: %s", when, text)
	}
}

// passing returns the cells that are answered.
func (m *matrix) passing(cells []cell) []cell {
	m.Helper()
	answers, stalled := m.attempt(cells)
	for void := 0; stalled && void < mostVoid; void++ {
		answers, stalled = m.attempt(cells)
	}
	var passed []cell
	for i, c := range cells {
		if answers[i] {
			passed = append(passed, c)
		}
	}
	return passed
}

// mostVoid bounds the probes that are repeated because the switch had no CPU.
const mostVoid = 10

// disagreements probes each cell, and describes those that are not as wanted.
func (m *matrix) disagreements(cells []cell) []string {
	m.Helper()
	const batchSize = 500
	var all []string
	void := 0
	for batch := range slices.Chunk(cells, batchSize) {
		// Silence means nothing while the switch has no CPU. Only that, as seen
		// between two unfiltered hosts, earns a batch another go.
		wrong, silent, stalled := m.probe(batch)
		for ; len(wrong) > 0 && silent == len(wrong) && stalled && void < mostVoid; void++ {
			m.Logf("The switch stalled, and %d probes were not answered in time.", silent)
			wrong, silent, stalled = m.probe(batch)
		}
		all = append(all, wrong...)
	}
	return all
}

// attempt tries each cell once.
func (m *matrix) attempt(cells []cell) (answers []bool, stalled bool) {
	m.Helper()
	const pace = 3 * time.Millisecond
	m.arrived.Clear()
	stop := m.watchSwitch()
	answers, errs := make([]bool, len(cells)), make([]error, len(cells))
	var wg sync.WaitGroup
	for i, c := range cells {
		wg.Go(func() { answers[i], errs[i] = c.from.Probe(m.Context(), c.to.Address(c.ipv6), c.service) })
		time.Sleep(pace)
	}
	wg.Wait()
	stalled, err := stop()
	m.Must(errors.Join(err, errors.Join(errs...)))
	return answers, stalled
}

// probe describes the cells that are wrong. silent counts those in which less passed than should.
func (m *matrix) probe(cells []cell) (wrong []string, silent int, stalled bool) {
	m.Helper()
	answers, stalled := m.attempt(cells)
	for i, c := range cells {
		got, want := stopped, c.want
		_, arrived := m.arrived.Load(datagram{c.from.Address(c.ipv6), netip.AddrPortFrom(c.to.Address(c.ipv6), c.service.Port)})
		switch udp := c.service.Protocol == wire.UDP; {
		case answers[i]:
			got = answered
		case udp && arrived, !udp && want == oneWay: // Only UDP tells the two silences apart.
			got = oneWay
		}
		if got != want {
			wrong = append(wrong, fmt.Sprintf("%s is %s, not %s", c, got, want))
			if got == stopped || want == answered {
				silent++
			}
		}
	}
	return wrong, silent, stalled
}

// watchSwitch pings between two hosts outside until it is stopped, and then tells
// whether some ping took a good part of the time that a probe waits.
func (m *matrix) watchSwitch() (stop func() (stalled bool, err error)) {
	const pause, slow = 20 * time.Millisecond, 300 * time.Millisecond
	from, to := m.residents[len(m.residents)-2], m.residents[len(m.residents)-1]
	ctx, cancel := context.WithCancel(m.Context())
	var wg sync.WaitGroup
	var stalled bool
	var err error
	wg.Go(func() {
		for ctx.Err() == nil && err == nil {
			start := time.Now()
			_, err = from.Probe(m.Context(), to.Address(false), wire.Service{Protocol: wire.Ping})
			time.Sleep(pause)
			stalled = stalled || time.Since(start) > slow
		}
	})
	return func() (bool, error) {
		cancel()
		wg.Wait()
		return stalled, err
	}
}
