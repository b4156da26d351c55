//go:build e2e

package packets

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/wire"
)

func TestEssentials(t *testing.T) {
	t.Parallel()
	s := newSite(newTenant(t))
	s.enableDHCP()
	s.changeSubnet(raw.Subnet{Resolvers: []string{"10.0.0.53"}})
	booted, bare := s.plug("booted 10.0.1.10", s.DefaultGroupID()), s.plug("bare 10.0.2.10", s.DefaultGroupID())
	// OVN itself answers DHCP at the gateway's address. This host only stands in for the router.
	gateway := s.plug("outside 10.0.0.1")
	resolver, next := s.plug("outside 10.0.0.53"), s.plug("outside 10.0.0.54")
	m := newMatrix(s, []uint16{22, 53}, []uint16{53})
	s.Must(ovn.Settle(t.Context()))
	// OVN tracks its answer as a connection, on which a renewal passes with no rule for a
	// while. So each host renews before it has had any answer, as it would after hours.
	renewal := func(r *resident) leaseRequest {
		return func(ctx context.Context) (wire.Lease, error) {
			return r.Renew(ctx, wire.Lease{Address: r.Address(false), Server: gateway.Address(false)})
		}
	}

	enforce(s.Tenant, `
tiers:
- {name: booted, attachTo: {portTags: [shop-booted]}}
- {name: bare, essentials: [], attachTo: {portTags: [shop-bare]}}`)

	t.Log("A Restricted tier with no flow gets a lease, renews it, and reaches the resolver that it names.")
	if _, ok := s.lease(renewal(booted), true); !ok {
		t.Error("the lease was not renewed")
	}
	lease, ok := s.lease(booted.Lease, true)
	if !ok || lease.Address != booted.Address(false) || lease.Server != gateway.Address(false) || !slices.Equal(lease.Resolvers, []netip.Addr{resolver.Address(false)}) {
		t.Fatalf("got the lease %+v", lease)
	}
	m.expect("with essentials", answered, overUDP(booted, resolver, 53), overTCP(booted, resolver, 53))
	m.expect("with essentials", stopped, overTCP(booted, resolver, 22), overTCP(booted, gateway, 22), overUDP(booted, next, 53))

	t.Log("As a control, a tier with essentials: [] does none of that.")
	for what, ask := range map[string]leaseRequest{"got": bare.Lease, "renewed": renewal(bare)} {
		if _, ok := s.lease(ask, false); ok {
			t.Errorf("it %s a lease", what)
		}
	}
	m.expect("without essentials", stopped, overUDP(bare, resolver, 53), overTCP(bare, resolver, 53))

	t.Log("The rules follow a change of the subnet's resolver.")
	s.changeSubnet(raw.Subnet{Resolvers: []string{"10.0.0.54"}})
	s.Eventually("the old resolver's rules to go", func() error {
		if rules := fmt.Sprint(s.Groups()["shop-booted"].Rules); strings.Contains(rules, "10.0.0.53") || !strings.Contains(rules, "10.0.0.54") {
			return fmt.Errorf("the rules are %s", rules)
		}
		return nil
	})
	m.expect("with a new resolver", answered, overUDP(booted, next, 53), overTCP(booted, next, 53))
	m.expect("with a new resolver", stopped, overUDP(booted, resolver, 53))
}

type leaseRequest func(context.Context) (wire.Lease, error)

// lease reports whether a request is answered.
func (s *site) lease(ask leaseRequest, expected bool) (wire.Lease, bool) {
	s.Helper()
	ctx, cancel := context.WithTimeout(s.Context(), patienceFor(expected))
	defer cancel()
	l, err := ask(ctx)
	if errors.Is(err, wire.ErrNoLease) {
		return l, false
	}
	s.Must(err)
	return l, true
}

// patienceFor is how long a packet is waited for, which is far longer if it is expected.
func patienceFor(expected bool) time.Duration {
	if expected {
		return 30 * time.Second
	}
	return 2 * time.Second
}
