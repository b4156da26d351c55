//go:build e2e

package packets

import (
	"fmt"
	"net/netip"
	"testing"
	"time"

	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/wire"
)

// shortest says nothing of the default group, or of DNS.
const shortest = `
tiers:
- {name: web, attachTo: {portTags: [shop-web]}}
- {name: db, attachTo: {portTags: [shop-db]}}
flows:
- {name: sql, from: [web], to: [db], services: [tcp/8080-8081]}
`

const shortestTests = `tests:
- {from: web, to: db, service: ssh, expect: Deny}
- {from: db, to: anywhere, service: https, expect: Deny}
`

// TestDefaultComesOff puts the shortest policy on hosts that are talking through the
// project's default group.
func TestDefaultComesOff(t *testing.T) {
	t.Parallel()
	for name, versions := range map[string][]string{
		"AtOnce":        {shortest + shortestTests},
		"AfterAdditive": {shortest + "attachmentMode: Additive", shortest + shortestTests},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			takeDefaultOff(t, versions)
		})
	}
}

func takeDefaultOff(t *testing.T, versions []string) {
	t.Helper()
	ctx, tn := t.Context(), newTenant(t)
	c := newCouple(tn, onlyIPv4, tn.DefaultGroupID())
	web, db := &resident{c.client, "web"}, &resident{c.server, "db"}
	other := &resident{Host: c.plug(wire.HostSpec{Name: "other", GroupIDs: []string{tn.DefaultGroupID()}}, 100)}
	resolver := &resident{Host: c.plug(wire.HostSpec{Name: "resolver", Outside: true}, 53)}
	internet := &resident{Host: c.plug(wire.HostSpec{Name: "internet", Outside: true}, 200)}
	m := newMatrix(&site{Tenant: tn, network: c.network, residents: []*resident{web, db, other, resolver, internet}}, []uint16{22, 53, 443}, []uint16{53})
	m.changeSubnet(raw.Subnet{Resolvers: []string{resolver.Address(false).String()}})
	for _, r := range []*resident{web, db} {
		c.Must(c.Project.SetPortTags(ctx, r.PortID, "shop-"+r.tiers))
	}
	unwanted := []cell{overTCP(web, db, 22), overTCP(db, web, 22), overTCP(other, db, probedPort), overTCP(db, internet, 443), overUDP(db, internet, 53)}
	wanted := []cell{overTCP(web, db, probedPort), overUDP(web, resolver, 53), overUDP(db, resolver, 53)}
	m.expect("with no policy", answered, append(wanted, unwanted...)...)

	l := c.startLoad()
	lookups := map[*resident]*wire.Prober{}
	for _, r := range []*resident{web, db} {
		lookups[r] = r.StartProber(ctx, wire.Probing{To: []netip.AddrPort{netip.AddrPortFrom(resolver.Address(false), 53)}, Every: 20 * time.Millisecond})
	}
	for i, spec := range versions {
		enforce(tn, spec)
		when, got := fmt.Sprint("version ", i+1), l.take()
		if t.Logf("%s: %s", when, got); got.cut() || got.Answered == 0 {
			t.Errorf("%s: traffic that the policy allows was cut", when)
		}
		l.reconnect(got.stalled)
		for r, p := range lookups {
			tally, err := p.Take(ctx)
			if c.Must(err); tally.Answered == 0 || tally.Answered < tally.Attempts() {
				t.Errorf("%s: %s reached its resolver in only %d of %d attempts", when, r.tiers, tally.Answered, tally.Attempts())
			}
		}
	}
	m.expect("once the policy is Ready", answered, wanted...)
	m.expect("once the policy is Ready", stopped, unwanted...)
}
