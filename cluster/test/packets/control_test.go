//go:build e2e && linux

package packets

import (
	"context"
	"math"
	"net"
	"net/netip"
	"slices"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/tenant"
	"github.com/provider-neutron/provider-neutron/cluster/lab/wire"
)

// TestControl does by hand what the provider must never do, under the load of TestNoCut.
// Each of that test's checks has to notice.
func TestControl(t *testing.T) {
	t.Parallel()
	tn := shared.NewTenant(t)
	group := handMadeGroup(tn, "own")
	c := newCouple(tn, bothIfFull(onlyIPv4), group)
	rules := c.admitClient(group, probedPort, streamedPort)
	c.Must(ovn.Settle(t.Context()))
	loseOneSYN(c)
	l := c.startLoad()
	remove := func(rules []raw.Rule) {
		for _, r := range rules {
			c.Must(c.Project.DeleteRule(t.Context(), r.ID))
		}
	}

	wider := c.admitClient(group, probedPort, streamedPort+1)
	remove(rules)
	got := l.take()
	t.Logf("create, then delete: %s", got)
	if got.cut() || len(got.opened) > 0 || got.Answered == 0 || got.barred == 0 {
		t.Errorf("create, then delete: want attempts, no cut and nothing opened, got %+v", got)
	}

	// The switch could take both calls in one update, so wait for it between them, until
	// each stream has met the gap.
	remove(wider)
	c.Must(ovn.Settle(t.Context()))
	for _, s := range l.streams {
		_, err := s.Take(t.Context(), 0)
		c.Must(err)
	}
	c.admitClient(group, probedPort, streamedPort)
	got = l.take()
	t.Logf("delete, then create: %s", got)
	if len(got.Lost) == 0 || got.dropped == 0 {
		t.Errorf("delete, then create: want attempts and segments lost, got %s", got)
	}
	// OVN marks a connection as blocked, and only a packet from its client lifts the mark.
	for _, s := range l.streams {
		if stalled, want := slices.Contains(got.stalled, s), s.pattern == wire.Download; stalled != want {
			t.Errorf("delete, then create: the %s stays stalled: got %t, want %t", s, stalled, want)
		}
	}
	l.reconnect(got.stalled)

	c.admitClient(group, forbiddenPort, forbiddenPort)
	l.take()
	if got = l.take(); len(got.opened) == 0 {
		t.Errorf("port %d was opened, and its prober did not notice", forbiddenPort)
	}
}

// loseOneSYN checks that a prober finds one dropped packet, although TCP's retry would hide it.
func loseOneSYN(c *couple) {
	c.Helper()
	to := portsOf(c.server, streamedPort)[0]
	var listener net.Listener
	var config net.ListenConfig
	config.SetMultipathTCP(false)
	c.Must(c.server.Do(func() (err error) {
		listener, err = config.Listen(c.Context(), "tcp", to.String())
		return err
	}))
	defer listener.Close()
	// The client has not dialled yet, and counts its source ports up from 32768.
	dropFrom(c.Tenant, listener.(*net.TCPListener), 32768+20)

	ctx, stop := context.WithCancel(c.Context())
	defer stop()
	prober := c.client.StartProber(ctx, wire.Probing{To: []netip.AddrPort{to}, Every: 10 * time.Millisecond})
	var attempts, lost int
	for attempts < 100 {
		got, err := prober.Take(ctx)
		c.Must(err)
		attempts, lost = attempts+got.Attempts(), lost+len(got.Lost)
	}
	if lost != 1 {
		c.Errorf("one SYN in %d was dropped, and the prober counts %d", attempts, lost)
	}
}

// dropFrom has a listener ignore the packets from a source port.
func dropFrom(t *tenant.Tenant, listener *net.TCPListener, port uint32) {
	t.Helper()
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_H | unix.BPF_ABS},
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: port, Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K},
		{Code: unix.BPF_RET | unix.BPF_K, K: math.MaxUint32},
	}
	socket, err := listener.SyscallConn()
	t.Must(err)
	t.Must(socket.Control(func(fd uintptr) {
		err = unix.SetsockoptSockFprog(int(fd), unix.SOL_SOCKET, unix.SO_ATTACH_FILTER, &unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]})
	}))
	t.Must(err)
}
