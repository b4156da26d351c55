//go:build e2e

package packets

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/tenant"
	"github.com/provider-neutron/provider-neutron/cluster/lab/wire"
)

// The server's ports. Every version of a policy lets the client reach the first two,
// and none the last.
const (
	probedPort    = 8080
	streamedPort  = 8081
	forbiddenPort = 8091
)

// stallAfter is how long a stream that should flow is waited for, once it repeats itself.
const stallAfter = 10 * time.Second

// Families. Each doubles the rules, and so Neutron's work, which is what takes the time.
var (
	onlyIPv4  = []v1alpha1.IPFamily{"IPv4"}
	onlyIPv6  = []v1alpha1.IPFamily{"IPv6"}
	dualStack = slices.Concat(onlyIPv4, onlyIPv6)
)

var subnetOf = map[v1alpha1.IPFamily]netip.Prefix{"IPv4": netip.MustParsePrefix("10.0.0.0/24"), "IPv6": netip.MustParsePrefix("fd00::/64")}

// A couple is a client and a server.
type couple struct {
	*tenant.Tenant

	families       []v1alpha1.IPFamily
	network        *wire.Network
	client, server *wire.Host
}

// bothIfFull returns both families in a full run.
func bothIfFull(families []v1alpha1.IPFamily) []v1alpha1.IPFamily {
	if full {
		return dualStack
	}
	return families
}

// newCouple plugs in two hosts that have a group.
func newCouple(t *tenant.Tenant, families []v1alpha1.IPFamily, group string) *couple {
	t.Helper()
	var subnets []netip.Prefix
	for _, f := range families {
		subnets = append(subnets, subnetOf[f])
	}
	network, err := ovn.NewNetwork(t.Context(), t.Project, subnets...)
	t.Must(err)
	t.Cleanup(func() { t.Must(network.Close()) })
	c := &couple{Tenant: t, families: families, network: network}
	c.client = c.plug(wire.HostSpec{Name: "client", GroupIDs: []string{group}}, 10)
	c.server = c.plug(wire.HostSpec{Name: "server", GroupIDs: []string{group}}, 70)
	t.Must(c.server.Serve(wire.Service{Protocol: wire.TCP, Port: probedPort}))
	return c
}

// plug gives a host the n-th address of each subnet.
func (c *couple) plug(spec wire.HostSpec, n byte) *wire.Host {
	c.Helper()
	for _, f := range c.families {
		bytes := subnetOf[f].Addr().AsSlice()
		bytes[len(bytes)-1] = n
		a, _ := netip.AddrFromSlice(bytes)
		spec.Addresses = append(spec.Addresses, a)
	}
	h, err := c.network.NewHost(c.Context(), spec)
	c.Must(err)
	return h
}

// portsOf returns a port of a host in each family.
func portsOf(h *wire.Host, port uint16) []netip.AddrPort {
	var ports []netip.AddrPort
	for _, a := range h.Addresses {
		ports = append(ports, netip.AddrPortFrom(a, port))
	}
	return ports
}

// handMadeGroup creates a group with Neutron's open egress, as a host has before any policy.
func handMadeGroup(t *tenant.Tenant, name string) string {
	t.Helper()
	g, err := t.Project.CreateGroup(t.Context(), raw.Group{Name: name})
	t.Must(err)
	return g.ID
}

// admitClient adds rules by hand that let the client reach a range of TCP ports.
func (c *couple) admitClient(group string, first, last int) []raw.Rule {
	c.Helper()
	var rules []raw.Rule
	for i, a := range c.client.Addresses {
		rules = append(rules, raw.Rule{
			GroupID: group, Direction: "ingress", Ethertype: string(c.families[i]), Protocol: new("tcp"), PortMin: &first, PortMax: &last,
			RemoteIPPrefix: new(netip.PrefixFrom(a, a.BitLen()).String()),
		})
	}
	rules, err := c.Project.CreateRules(c.Context(), rules...)
	c.Must(err)
	return rules
}

// A load is traffic from a couple's client to its server.
type load struct {
	*couple

	prober *wire.Prober
	// intruders try what is never allowed.
	intruders map[string]*wire.Prober
	streams   []*namedStream
}

type namedStream struct {
	*wire.Stream

	pattern wire.Pattern
	to      netip.AddrPort
	stop    context.CancelFunc
}

func (s *namedStream) String() string { return fmt.Sprintf("%s at %s", s.pattern, s.to) }

// startLoad opens a new connection every 10 ms, in each family by turns, and runs a
// download and a stream of requests and replies in each.
func (c *couple) startLoad() *load {
	c.Helper()
	l := &load{couple: c, intruders: map[string]*wire.Prober{}}
	for _, to := range portsOf(c.server, streamedPort) {
		for _, pattern := range []wire.Pattern{wire.Download, wire.RequestReply} {
			s := &namedStream{pattern: pattern, to: to}
			l.connect(s)
			l.streams = append(l.streams, s)
		}
	}
	l.prober = c.client.StartProber(c.Context(), wire.Probing{To: portsOf(c.server, probedPort), Every: 10 * time.Millisecond})
	l.intrude(c.client, c.server, forbiddenPort)
	return l
}

func (l *load) connect(s *namedStream) {
	l.Helper()
	ctx, stop := context.WithCancel(l.Context())
	s.stop = stop
	link, err := wire.LinkTCP(ctx, l.client, l.server, s.to)
	l.Must(err)
	s.Stream = link.Start(ctx, s.pattern, 40*time.Millisecond)
}

func (l *load) intrude(from, to *wire.Host, port uint16) {
	name := fmt.Sprintf("%s to port %d of the %s", from.Name, port, to.Name)
	l.intruders[name] = from.StartProber(l.Context(), wire.Probing{To: portsOf(to, port), Every: 50 * time.Millisecond, Closed: true})
}

// A toll is what became of a load during some time.
type toll struct {
	wire.Tally

	// dropped counts the streams' lost segments.
	dropped int
	stalled []*namedStream
	longest time.Duration
	// opened counts the answers to each intruder that got any, and barred the other attempts.
	opened map[string]int
	barred int
}

// take returns the toll since the last call, up to a moment when the switch has every change.
func (l *load) take() toll {
	l.Helper()
	l.Must(ovn.Settle(l.Context()))
	settled, out := time.Now(), toll{opened: map[string]int{}}
	progress, errs := make([]wire.Progress, len(l.streams)), make([]error, len(l.streams))
	var all sync.WaitGroup
	for i, s := range l.streams {
		all.Go(func() { progress[i], errs[i] = s.Take(l.Context(), stallAfter) })
	}
	all.Wait()
	l.Must(errors.Join(errs...))
	for i, p := range progress {
		out.dropped, out.longest = out.dropped+p.Dropped, max(out.longest, p.Longest)
		if p.Stalled {
			out.stalled = append(out.stalled, l.streams[i])
		}
	}
	for name, p := range l.intruders {
		got, err := p.TakeUntil(l.Context(), settled)
		l.Must(err)
		if out.barred += len(got.Lost); got.Answered+got.Refused > 0 {
			out.opened[name] = got.Answered + got.Refused
		}
	}
	var err error
	out.Tally, err = l.prober.Take(l.Context())
	l.Must(err)
	return out
}

// reconnect gives streams new connections, so that a stall is told only once.
func (l *load) reconnect(streams []*namedStream) {
	l.Helper()
	for _, s := range streams {
		s.stop()
		l.connect(s)
	}
}

func (t toll) cut() bool { return len(t.Lost)+t.Refused+t.dropped+len(t.stalled) > 0 }

func (t toll) String() string {
	text := fmt.Sprintf("%d of %d attempts failed", len(t.Lost)+t.Refused, t.Attempts())
	if len(t.Lost) > 0 {
		text += fmt.Sprintf(" (the first to %s at %s)", t.Lost[0].To, t.Lost[0].Began.Format("15:04:05.000"))
	}
	if t.Skipped+t.Slow > 0 {
		text += fmt.Sprintf(", %d were slow and %d more were held back", t.Slow, t.Skipped)
	}
	text += fmt.Sprintf("; the streams lost %d segments, and waited up to %s", t.dropped, t.longest.Round(time.Millisecond))
	if len(t.stalled) > 0 {
		text += fmt.Sprintf("; stalled: %v", t.stalled)
	}
	return text
}
