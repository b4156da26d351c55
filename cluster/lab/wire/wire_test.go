//go:build e2e

package wire_test

import (
	"context"
	"io"
	"net"
	"net/netip"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/wire"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestHosts(t *testing.T) {
	ctx := t.Context()
	sw, err := wire.Connect(ctx)
	must(t, err)
	admin, err := raw.LoginFromEnv(ctx, "admin")
	must(t, err)
	project, err := admin.NewProject(ctx)
	must(t, err)
	t.Cleanup(func() { must(t, project.Delete(context.WithoutCancel(ctx))) })
	network, err := sw.NewNetwork(ctx, project, netip.MustParsePrefix("10.0.0.0/24"), netip.MustParsePrefix("fd00::/64"))
	must(t, err)
	t.Cleanup(func() { must(t, network.Close()) })

	group, err := project.CreateGroup(ctx, raw.Group{Name: "server"})
	must(t, err)
	for _, prefix := range []string{"192.0.2.1/32", "2001:db8::1/128"} {
		ethertype := map[bool]string{false: "IPv4", true: "IPv6"}[strings.Contains(prefix, ":")]
		_, err := project.CreateRule(ctx, raw.Rule{GroupID: group.ID, Direction: "ingress", Ethertype: ethertype, RemoteIPPrefix: &prefix})
		must(t, err)
	}
	server, err := network.NewHost(ctx, wire.HostSpec{Name: "server", GroupIDs: []string{group.ID}})
	must(t, err)
	outside := func(name, v4, v6 string) *wire.Host {
		h, err := network.NewHost(ctx, wire.HostSpec{Name: name, Outside: true, Addresses: []netip.Addr{netip.MustParseAddr(v4), netip.MustParseAddr(v6)}})
		must(t, err)
		return h
	}
	friend, stranger := outside("friend", "192.0.2.1", "2001:db8::1"), outside("stranger", "192.0.2.2", "2001:db8::2")
	services := []wire.Service{{Protocol: wire.TCP, Port: 80}, {Protocol: wire.UDP, Port: 53}, {Protocol: wire.Ping}}
	for _, s := range services {
		must(t, server.Serve(s))
	}
	must(t, sw.Settle(ctx))

	var probes sync.WaitGroup
	for from, want := range map[*wire.Host]bool{friend: true, stranger: false} {
		for _, to := range []netip.Addr{server.Address(false), server.Address(true)} {
			// Nothing listens on the last, so the answer is a reset.
			for _, s := range append(services, wire.Service{Protocol: wire.TCP, Port: 81}) {
				probes.Go(func() {
					if got, err := from.Probe(ctx, to, s); err != nil || got != want {
						t.Errorf("%s to %s of %s: got %t and the error %v, want %t", from.Name, s, to, got, err, want)
					}
				})
			}
		}
	}
	probes.Wait()

	reconnect(t, friend, netip.AddrPortFrom(server.Address(false), 80))

	must(t, network.Close())
	ports, err := sw.Run(ctx, "ovs-vsctl", "--columns=external_ids", "list", "Interface")
	must(t, err)
	devices, err := net.Interfaces()
	must(t, err)
	for _, h := range []*wire.Host{server, friend, stranger} {
		if strings.Contains(ports, h.PortID) {
			t.Errorf("the switch still has the port of %s", h.Name)
		}
		for _, d := range devices {
			if strings.Contains(d.Name, h.PortID[:8]) {
				t.Errorf("the device %s of %s is still there", d.Name, h.Name)
			}
		}
	}
}

// reconnect uses one source port again and again, which aborts a switch that the
// lab has not set up to bear it.
func reconnect(t *testing.T, from *wire.Host, to netip.AddrPort) {
	t.Helper()
	dialer := net.Dialer{LocalAddr: &net.TCPAddr{Port: 2000}, Timeout: time.Minute}
	for range 5 {
		must(t, from.Do(func() error {
			conn, err := dialer.DialContext(t.Context(), "tcp", to.String())
			if err != nil {
				return err
			}
			defer conn.Close()
			if _, err := conn.Write([]byte{0}); err != nil {
				return err
			}
			if err := conn.SetDeadline(time.Now().Add(time.Minute)); err != nil {
				return err
			}
			if _, err := io.ReadFull(conn, []byte{0}); err != nil {
				return err
			}
			return conn.(*net.TCPConn).SetLinger(0) // A reset frees the port at once.
		}))
	}
}
