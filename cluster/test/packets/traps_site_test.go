//go:build e2e

package packets

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/proxy"
	"github.com/provider-neutron/provider-neutron/cluster/lab/tenant"
	"github.com/provider-neutron/provider-neutron/cluster/lab/wire"
)

// A trap is a server in the hand-made group "legacy", and a visitor at 192.0.2.10
// and 2001:db8::10 that no group filters.
type trap struct {
	*tenant.Tenant

	group           raw.Group
	server, visitor *wire.Host
	// neutron sees all that the provider sends.
	neutron *proxy.Proxy
	served  map[wire.Service]bool
}

func newTrap(t *testing.T) *trap {
	t.Helper()
	ctx, p := t.Context(), &trap{Tenant: shared.NewTenant(t), served: map[wire.Service]bool{}}
	var err error
	p.neutron, err = proxy.Start(p.Project.NetworkURL)
	p.Must(err)
	t.Cleanup(p.neutron.Close)
	p.StoreLogin(p.Project.Cloud.Via(raw.Endpoints{NetworkURL: p.neutron.URL}))

	p.group, err = p.Project.CreateGroup(ctx, raw.Group{Name: "legacy"})
	p.Must(err)
	network, err := ovn.NewNetwork(ctx, p.Project, netip.MustParsePrefix("10.0.0.0/24"), netip.MustParsePrefix("fd00::/64"))
	p.Must(err)
	t.Cleanup(func() { p.Must(network.Close()) })
	p.server, err = network.NewHost(ctx, wire.HostSpec{Name: "server", GroupIDs: []string{p.group.ID}})
	p.Must(err)
	addresses := []netip.Addr{netip.MustParseAddr("192.0.2.10"), netip.MustParseAddr("2001:db8::10")}
	p.visitor, err = network.NewHost(ctx, wire.HostSpec{Name: "visitor", Addresses: addresses, Outside: true})
	p.Must(err)
	return p
}

// byHand adds ingress rules, each given as YAML with Neutron's field names, but
// for min, max and prefix.
func (p *trap) byHand(rules ...string) []raw.Rule {
	p.Helper()
	names := strings.NewReplacer("min:", "port_range_min:", "max:", "port_range_max:", "prefix:", "remote_ip_prefix:")
	sent := make([]raw.Rule, len(rules))
	for i, text := range rules {
		sent[i] = raw.Rule{GroupID: p.group.ID, Direction: "ingress"}
		p.Must(yaml.UnmarshalStrict([]byte("{"+names.Replace(text)+"}"), &sent[i]))
	}
	made, err := p.Project.CreateRules(p.Context(), sent...)
	p.Must(err)
	return made
}

// addressGroup returns the id of a new one that does not hold the visitor.
func (p *trap) addressGroup() string {
	p.Helper()
	g, err := p.Project.CreateAddressGroup(p.Context(), raw.AddressGroup{Addresses: []string{"198.51.100.1/32"}})
	p.Must(err)
	return g.ID
}

// ruleWrites returns the provider's requests that create or delete rules.
func (p *trap) ruleWrites() []proxy.Request {
	return slices.DeleteFunc(p.neutron.Writes(), func(r proxy.Request) bool { return !strings.Contains(r.Path, "security-group-rules") })
}

// A knock tries once whether the visitor gets through.
type knock func() (bool, error)

// knock reads "tcp/80", "udp/53", "ping", or a protocol's number and a port, as
// in "33/80". The prefix "v6:" chooses IPv6.
func (p *trap) knock(text string) knock {
	p.Helper()
	rest, ipv6 := strings.CutPrefix(text, "v6:")
	protocol, digits, _ := strings.Cut(rest, "/")
	port, _ := strconv.ParseUint(digits, 10, 16)
	to := p.server.Address(ipv6)
	if number, err := strconv.ParseUint(protocol, 10, 8); err == nil {
		// DCCP, SCTP and UDP-Lite all begin with the two ports.
		header := make([]byte, 16)
		binary.BigEndian.PutUint32(header, 40000<<16|uint32(port))
		if number == syscall.IPPROTO_AH {
			copy(header, []byte{syscall.IPPROTO_GRE, 2, 0, 0}) // What it carries, and its own length.
		}
		return func() (bool, error) { return p.visitor.Deliver(p.Context(), p.server, to, uint8(number), header) }
	}
	service := wire.Service{Protocol: wire.Protocol(protocol), Port: uint16(port)}
	if !p.served[service] {
		p.Must(p.server.Serve(service))
		p.served[service] = true
	}
	return func() (bool, error) { return p.visitor.Probe(p.Context(), to, service) }
}

// want checks which knocks get through, of two lists with spaces between.
func (p *trap) want(when, open, closed string) {
	p.Helper()
	p.Must(ovn.Settle(p.Context()))
	var all sync.WaitGroup
	for want, list := range map[bool]string{true: open, false: closed} {
		for text := range strings.FieldsSeq(list) {
			k := p.knock(text)
			all.Go(func() {
				if got, err := k(); err != nil || got != want {
					p.Errorf("%s: %s: got through: %t, want %t (error: %v)", when, text, got, want, err)
				}
			})
		}
	}
	all.Wait()
}

// keepsOpen knocks on each of a list again and again, from before a change until after it.
func (p *trap) keepsOpen(when, open string, change func()) {
	p.Helper()
	p.Must(ovn.Settle(p.Context()))
	var all sync.WaitGroup
	done := make(chan struct{})
	defer all.Wait()
	defer close(done)
	for text := range strings.FieldsSeq(open) {
		k := p.knock(text)
		all.Go(func() {
			if err := k.until(done); err != nil {
				p.Errorf("%s: %s: %v", when, text, err)
			}
		})
	}
	change()
	p.Must(ovn.Settle(p.Context()))
}

// until knocks a last time once done is closed.
func (k knock) until(done <-chan struct{}) error {
	for n, last := 1, false; ; n++ {
		if ok, err := k(); !ok {
			return errors.Join(fmt.Errorf("attempt %d did not get through", n), err)
		}
		if last {
			return nil
		}
		select {
		case <-done:
			last = true
		case <-time.After(100 * time.Millisecond):
		}
	}
}
