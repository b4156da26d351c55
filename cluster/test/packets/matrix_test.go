//go:build e2e

package packets

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/provider-neutron/provider-neutron/cluster/lab/tenant"
	"github.com/provider-neutron/provider-neutron/cluster/lab/wire"
)

// Tests with large policies are not parallel. Neutron serves all requests in turn from one
// process, so beside other tests a bulk of rules can outlast the provider's timeout.

func TestMatrixOfTheShop(t *testing.T) {
	m := newMatrix(newSite(newTenant(t),
		"web 10.0.1.10 2001:db8:0:1::10",
		"web 10.0.1.11 2001:db8:0:1::11",
		"app 10.0.2.10 2001:db8:0:2::10",
		"db 10.0.3.10 2001:db8:0:3::10",
		// A host on the same subnet, and the office's last address with its neighbour.
		"outside 10.0.0.2",
		"outside 203.0.113.255 2001:db8:f::1", "outside 203.0.114.0",
	), []uint16{22, 23, 53, 443, 444, 5431, 5432, 8080, 8081, 8999, 9000, 9100, 9101}, []uint16{52, 53, 443, 8080})
	cells := m.cells(m.install(m.Policy(tenant.ShopClaim)))
	m.wantAgreement(cells, answered, stopped)

	t.Log("As a control, rules that are off by one port must show, in both ways.")
	m.install(m.Policy(tenant.ShopClaim, "tcp/9000-9100", "tcp/9001-9101"))
	cells = slices.DeleteFunc(cells, func(c cell) bool { return c.service.Port < 9000 || c.to.tiers != "app" })
	var want []string
	for _, c := range cells {
		if c.from.tiers == "web" && c.service.Port == 9000 {
			want = append(want, c.String()+" is stopped, not answered")
		} else if c.from.tiers == "web" && c.service.Port == 9101 {
			want = append(want, c.String()+" is answered, not stopped")
		}
	}
	if diff := cmp.Diff(want, m.disagreements(cells), cmpopts.SortSlices(strings.Compare)); diff != "" || len(want) != 8 {
		t.Errorf("want 8 disagreements: -want, +got:\n%s", diff)
	}
}

// intricate is kept to about 70 rules, since Neutron hands them to OVN one by one.
const intricate = `
attachmentMode: Exclusive
ipFamilies: [IPv4, IPv6]
networks:
- {name: office, cidrs: [203.0.113.0/24, "2001:db8:f::/120"], except: [203.0.113.128/25, "2001:db8:f::80/121"]}
- {name: blocked, cidrs: [203.0.113.0/26, "2001:db8:f::/122"]}
tiers:
- {name: edge, stateful: false, subnets: [10.0.1.0/24, "2001:db8:0:1::/64"], attachTo: {portTags: [shop-edge]}}
- {name: mute, stateful: false, replyRules: false, attachTo: {portTags: [shop-mute]}}
- {name: app, subnets: [10.0.2.0/24, "2001:db8:0:2::/64"], attachTo: {portTags: [shop-app]}}
- {name: base, attachTo: {portTags: [shop-base]}}
- {name: lab, egress: Open, subnets: [10.0.3.0/24, "2001:db8:0:3::/64"], matchBy: Subnets, attachTo: {portTags: [shop-lab]}}
flows:
- {name: front, from: [office, lab], to: [edge], services: [https, udp/443, ping]}
- {name: abuse, from: [blocked], to: [edge], services: [any], action: Deny, priority: 100}
- {name: back, from: [edge], to: [app], services: [tcp/8000-8002, ping]}
- {name: hole, from: [edge], to: [app], services: [tcp/8001], action: Deny}

# A host in both tiers gets what either allows.
- {name: admin, from: [office], to: [app], services: [ssh, ping]}
- {name: no-admin, from: [office], to: [app], services: [ssh], action: Deny}
- {name: console, from: [office], to: [base], services: [telnet, ping]}

# Replies are lost to a Deny in each direction, and for want of a rule. One is written by hand.
- {name: resolve, from: [edge], to: [office], services: [udp/53]}
- {name: quiet, from: [edge], to: [lab], services: [udp], action: Deny, priority: 100}
- {name: logs, from: [app], to: [mute], services: [https, ping]}
- {name: sync, from: [edge], to: [mute], services: [udp/443]}
- {name: receipts, from: [mute], to: [edge], services: [udp/32768-60999], sides: Egress}
`

func TestMatrixOfDenyAndStateless(t *testing.T) {
	m := newMatrix(newSite(newTenant(t),
		"edge 10.0.1.10 2001:db8:0:1::10",
		"mute 10.0.0.10 2001:db8::10",
		"app 10.0.2.10 2001:db8:0:2::10",
		"app+base 10.0.2.254 2001:db8:0:2:ffff:ffff:ffff:fffe",
		"lab 10.0.3.0 2001:db8:0:3::",
		// Each side of the end of blocked, and of the start of except.
		"outside 203.0.113.63 2001:db8:f::3f", "outside 203.0.113.64 2001:db8:f::40",
		"outside 203.0.113.127 2001:db8:f::7f", "outside 203.0.113.128 2001:db8:f::80",
	), []uint16{22, 23, 443, 1023, 1024, 7999, 8000, 8001, 8002, 8003, 32767, 32768}, []uint16{53, 54, 443, 1023, 1024, 32767, 32768})
	m.wantAgreement(m.cells(m.install(m.PolicyOf(intricate))), answered, oneWay, stopped)
}

// wantAgreement also requires each of the fates for each protocol in each family.
func (m *matrix) wantAgreement(cells []cell, fates ...fate) {
	m.Helper()
	for _, text := range m.disagreements(cells) {
		m.Error(text)
	}
	type kind struct {
		protocol wire.Protocol
		ipv6     bool
		fate     fate
	}
	counts, totals := map[kind]int{}, map[fate]int{}
	for _, c := range cells {
		counts[kind{c.service.Protocol, c.ipv6, c.want}]++
		totals[c.want]++
	}
	m.Logf("%d connections between %d hosts: %v", len(cells), len(m.residents), totals)
	for _, protocol := range []wire.Protocol{wire.TCP, wire.UDP, wire.Ping} {
		for family, ipv6 := range map[string]bool{"IPv4": false, "IPv6": true} {
			var figures []string
			for _, f := range fates {
				n := counts[kind{protocol, ipv6, f}]
				if figures = append(figures, fmt.Sprint(n, " ", f)); n < 2 {
					m.Errorf("only %d connections of %s in %s are %s", n, protocol, family, f)
				}
			}
			m.Logf("%s in %s: %s", protocol, family, strings.Join(figures, ", "))
		}
	}
	if totals[answered] < 100 || totals[stopped] < 100 {
		m.Error("want at least 100 connections with each verdict")
	}
}
