//go:build e2e

package packets

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"testing"

	"golang.org/x/net/ipv4"

	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/wire"
)

// withVirtualIP takes more fields for the tier db, and more flows.
const withVirtualIP = `
tiers:
- {name: web, essentials: [], attachTo: {portTags: [shop-web]}}
- {name: db, essentials: [], attachTo: {portTags: [shop-db]}%s}
flows:
- {name: sql, from: [web], to: [db], services: [postgres]}
- {name: notify, from: [db], to: [web], services: [https]}
%s
tests:
- {name: the virtual IP answers, from: web, to: db@10.0.3.100, service: postgres, expect: Allow}`

func TestVirtualIP(t *testing.T) {
	t.Parallel()
	s := newSite(newTenant(t), "web 10.0.1.10", "db 10.0.3.10", "db 10.0.3.11", "outside 203.0.113.1", "outside 203.0.113.2")
	ctx, web, first, second := t.Context(), s.residents[0], s.residents[1], s.residents[2]
	address := netip.MustParseAddr("10.0.3.100")
	vip := []raw.PortAddress{{IP: address.String()}}
	// As OpenStack's manual has it: one port reserves the address, and the hosts may use it.
	reserved, err := s.Project.CreatePort(ctx, raw.Port{NetworkID: s.network.ID, Name: "vip", FixedIPs: vip})
	s.Must(err)
	t.Cleanup(func() { s.Must(s.Project.DeletePort(context.WithoutCancel(ctx), reserved.ID)) })
	holders := map[*resident]*resident{}
	for _, r := range []*resident{second, first} {
		_, err := s.Project.UpdatePort(ctx, r.PortID, raw.Port{AddressPairs: vip})
		s.Must(err)
		h, err := s.network.Float(ctx, address, r.Host)
		s.Must(err)
		holders[r] = &resident{h, r.tiers}
	}
	m := newMatrix(s, []uint16{22, 443, 5432}, nil)
	flows := func(db *resident) []cell { return []cell{overTCP(web, db, 5432), overTCP(db, web, 443)} }

	t.Log("Without virtualIPs the address is blocked, and the policy says so.")
	claim := s.PolicyOf(fmt.Sprintf(withVirtualIP, "", ""))
	s.Apply(claim)
	if c := s.AwaitViolation(claim, "the virtual IP answers"); !strings.Contains(c.Message, "virtualIPs") {
		t.Errorf("the message does not give the way out: %s", c.Message)
	}
	m.expect("without virtualIPs", answered, flows(first)...)
	m.expect("without virtualIPs", stopped, flows(holders[first])...)
	if s.hearsVRRP(first, second, false) {
		t.Error("an advertisement arrived with no flow for it")
	}

	t.Log("With them it works on either host, and keepalived's multicast passes within the tier.")
	enforce(s.Tenant, fmt.Sprintf(withVirtualIP, ", virtualIPs: [10.0.3.100]", "- {name: ha, from: [db], to: [db], services: [vrrp]}"))
	for holder, standby := range map[*resident]*resident{first: second, second: first} {
		_, err := s.network.Float(ctx, address, holder.Host)
		s.Must(err)
		m.expect("on "+holder.Name, answered, flows(holders[holder])...)
		m.expect("on "+holder.Name, stopped, overTCP(web, holders[holder], 22), overTCP(holders[holder], web, 22))
		if !s.hearsVRRP(holder, standby, true) {
			t.Errorf("%s does not hear the advertisements of %s", standby.Name, holder.Name)
		}
	}
	if s.hearsVRRP(first, web, false) {
		t.Error("an advertisement reached another tier")
	}
}

// hearsVRRP sends one packet to VRRP's multicast group, and reports whether a host gets it.
func (s *site) hearsVRRP(from, to *resident, expected bool) bool {
	s.Helper()
	group := &net.IPAddr{IP: net.IPv4(224, 0, 0, 18)}
	sender, receiver := s.listen(from, "ip4:112", from.Address(false).String()), s.listen(to, "ip4:112", "0.0.0.0")
	defer sender.Close()
	defer receiver.Close()
	s.Must(to.Do(func() error {
		device, err := net.InterfaceByName(wire.HostDevice)
		if err != nil {
			return err
		}
		return ipv4.NewPacketConn(receiver).JoinGroup(device, group)
	}))
	token := []byte(rand.Text())
	s.Must(ipv4.NewPacketConn(sender).SetMulticastTTL(255))
	_, err := sender.WriteTo(token, group)
	s.Must(err)
	return s.receives(receiver, token, expected)
}
