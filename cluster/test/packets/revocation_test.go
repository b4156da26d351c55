//go:build e2e

package packets

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/provider-neutron/provider-neutron/cluster/lab/wire"
)

// The flow that is revoked, and one that stays, so that the tiers keep some rules.
var (
	granted = edit{name: "grant", flows: "kept: web > db tcp/22; gone: web > db tcp/8080-8081,udp/8081-8090"}
	revoked = edit{name: "revoke", flows: "kept: web > db tcp/22"}
)

// An outlook is whether an established connection flows while its flow is revoked, and
// once it is granted again.
type outlook struct{ revoked, restored bool }

var (
	goesOn    = outlook{true, true}
	comesBack = outlook{false, true}
	hangs     = outlook{false, false}
)

// A phase is a step of the test, at which a connection starts to carry data.
type phase int

const (
	beforeRevocation phase = iota
	whileRevoked
	onceRestored
)

// OVN judges each packet from the client by the present rules. One that is denied marks
// its connection, which stops the server's packets too, until another one is allowed.
// A stateless tier judges each packet by itself, and the kept flow's rules for replies
// let the server's TCP packets by.
var established = []struct {
	name                string
	protocol            wire.Protocol
	pattern             wire.Pattern
	idleUntil           phase
	stateful, stateless outlook
}{
	{"request and reply", wire.TCP, wire.RequestReply, beforeRevocation, comesBack, comesBack},
	{"upload", wire.TCP, wire.Upload, beforeRevocation, comesBack, comesBack},
	{"download", wire.TCP, wire.Download, beforeRevocation, hangs, comesBack},
	{"idle, then a request while revoked", wire.TCP, wire.RequestReply, whileRevoked, comesBack, comesBack},
	{"idle, then a download once restored", wire.TCP, wire.Download, onceRestored, comesBack, comesBack},
	{"UDP request and reply", wire.UDP, wire.RequestReply, beforeRevocation, comesBack, comesBack},
	{"UDP from the client only", wire.UDP, wire.Upload, beforeRevocation, comesBack, comesBack},
	{"UDP from the server only", wire.UDP, wire.Download, beforeRevocation, goesOn, comesBack},
}

// A connection is a row of established, in one family.
type connection struct {
	name      string
	want      outlook
	idleUntil phase
	start     func() *wire.Stream
	stream    *wire.Stream
}

func TestRevocation(t *testing.T) {
	t.Parallel()
	rounds := 3
	if full {
		rounds = 15
	}
	t.Run("Stateful", func(t *testing.T) {
		t.Parallel()
		e := newEditor(t, onlyIPv4, edit{tiers: "web=client db=server", flows: granted.flows})
		delays := []time.Duration{revokeEstablished(e, true)}
		for range rounds - 1 {
			delays = append(delays, revoke(e))
			grant(e)
		}
		slices.Sort(delays)
		t.Logf("from applying the claim to the last new connection: median %s, slowest %s, of %d", delays[rounds/2], delays[rounds-1], rounds)
	})
	t.Run("Stateless", func(t *testing.T) {
		t.Parallel()
		revokeEstablished(newEditor(t, onlyIPv6, edit{tiers: "web!=client db!=server", flows: granted.flows}), false)
	})
}

// revoke returns how long after the claim was applied the last new connection began.
func revoke(e *editor) time.Duration {
	e.Helper()
	ctx, stop := context.WithCancel(e.Context())
	defer stop()
	prober := e.client.StartProber(ctx, wire.Probing{To: portsOf(e.server, probedPort), Every: 20 * time.Millisecond, Closed: true})
	e.Eventually("new connections to pass", func() error {
		got, err := prober.Take(ctx)
		if err == nil && got.Answered == 0 {
			err = errors.New("none was answered")
		}
		return err
	})

	applied := time.Now()
	e.perform(revoked)
	live := time.Since(applied)
	e.Must(ovn.Settle(ctx))
	during, err := prober.Take(ctx)
	e.Must(err)
	for attempts := 0; attempts < 20; {
		after, err := prober.Take(ctx)
		e.Must(err)
		if attempts += after.Attempts(); len(after.Lost) < after.Attempts() {
			e.Fatalf("the revocation is live, but only %d of %d new connections were dropped", len(after.Lost), after.Attempts())
		}
	}
	delay := max(0, during.LastAnswered.Sub(applied)).Round(time.Millisecond)
	e.Logf("new connections stopped after %s, and the edit was live after %s", delay, live.Round(time.Millisecond))
	return delay
}

func grant(e *editor) {
	e.Helper()
	e.perform(granted)
	e.Must(ovn.Settle(e.Context()))
}

// revokeEstablished is like revoke and grant, and checks each established connection after both.
func revokeEstablished(e *editor, stateful bool) time.Duration {
	e.Helper()
	ctx, stop := context.WithCancel(e.Context())
	defer stop()
	var all []*connection
	for i, row := range established {
		for _, to := range portsOf(e.server, streamedPort) {
			connect := map[wire.Protocol]func(context.Context, *wire.Host, *wire.Host, netip.AddrPort) (*wire.Link, error){wire.TCP: wire.LinkTCP, wire.UDP: wire.LinkUDP}
			if row.protocol == wire.UDP {
				// Each UDP link needs a port of its own.
				to = netip.AddrPortFrom(to.Addr(), to.Port()+uint16(i))
			}
			link, err := connect[row.protocol](ctx, e.client, e.server, to)
			e.Must(err)
			c := &connection{name: fmt.Sprintf("%s, at %s", row.name, to), want: row.stateless, idleUntil: row.idleUntil}
			if stateful {
				c.want = row.stateful
			}
			c.start = func() *wire.Stream { return link.Start(ctx, row.pattern, 100*time.Millisecond) }
			all = append(all, c)
		}
	}

	wantFlowing(e, all, beforeRevocation, "before the revocation", func(outlook) bool { return true })
	delay := revoke(e)
	wantFlowing(e, all, whileRevoked, "while revoked", func(f outlook) bool { return f.revoked })
	grant(e)
	wantFlowing(e, all, onceRestored, "once granted again", func(f outlook) bool { return f.restored })
	return delay
}

func wantFlowing(e *editor, all []*connection, now phase, when string, want func(outlook) bool) {
	e.Helper()
	var checks sync.WaitGroup
	for _, c := range all {
		if c.idleUntil == now {
			c.stream = c.start()
		}
		if c.stream == nil {
			continue
		}
		checks.Go(func() {
			// A slow machine can only make a stream seem stalled, so one that should be needs little patience.
			patience := map[bool]time.Duration{true: stallAfter, false: time.Second}[want(c.want)]
			if got, err := c.stream.Take(e.Context(), patience); err != nil || got.Stalled == want(c.want) {
				e.Errorf("%s, %s: want it flowing to be %t, got %+v and the error %v", c.name, when, want(c.want), got, err)
			}
		})
	}
	checks.Wait()
}
