package cli

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/sim"
)

const outageServer = "5e77e700-0000-4000-8000-000000000001"

// An outage is a project with ports in every state that matters.
type outage struct {
	shell

	cloud          string
	web, db, byWeb string
}

func newOutage(t *testing.T, admin *raw.Client) outage {
	t.Helper()
	ctx := t.Context()
	ok := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	p, err := admin.NewProject(ctx)
	ok(err)
	t.Cleanup(func() { ok(p.Delete(context.WithoutCancel(ctx))) })
	network, err := p.CreateNetwork(ctx, "net")
	ok(err)
	ok(p.CreateSubnet(ctx, network.ID, "10.9.0.0/24"))
	partners, err := p.CreateAddressGroup(ctx, raw.AddressGroup{Name: "partners", Addresses: []string{"192.0.2.0/25"}})
	ok(err)
	group := func(name string, stateful bool) string {
		g, err := p.CreateGroup(ctx, raw.Group{Name: name, Stateful: &stateful})
		ok(err)
		return g.ID
	}
	allow := func(group string, port int, r raw.Rule) string {
		r.GroupID, r.Direction, r.Protocol, r.PortMin, r.PortMax = group, "ingress", new("tcp"), &port, &port
		r, err := p.CreateRule(ctx, r)
		ok(err)
		return r.ID
	}
	web, db, base, edge := group("web", true), group("db", true), group("base", true), group("edge", false)
	byWeb := allow(db, 5432, raw.Rule{RemoteGroupID: &web})
	allow(base, 22, raw.Rule{RemoteIPPrefix: new("203.0.113.0/25")})
	allow(web, 443, raw.Rule{RemoteAddressGroupID: &partners.ID})
	allow(edge, 443, raw.Rule{})
	for address, port := range map[string]raw.Port{
		"10.9.0.10": {Name: "web-0", Groups: []string{web}, AddressPairs: []raw.PortAddress{{IP: "172.16.0.0/24"}}},
		"10.9.0.11": {Name: "db-0", Groups: []string{db, base}, DeviceID: outageServer, AddressPairs: []raw.PortAddress{{IP: "10.9.0.99"}}},
		"10.9.0.12": {Name: "bare", Groups: []string{}, DeviceID: outageServer},
		"10.9.0.13": {Name: "open", PortSecurity: new(false)},
		"10.9.0.14": {Name: "down", Groups: []string{db}, AdminStateUp: new(false)},
		"10.9.0.15": {Name: "edge-0", Groups: []string{edge}},
		"10.9.0.16": {Name: "twin"},
		"10.9.0.17": {Name: "twin"},
		"10.9.0.18": {Name: "sriov", Groups: []string{db}, VNICType: "direct"},
		"10.9.0.99": {Name: "vip", AdminStateUp: new(false)},
	} {
		port.NetworkID, port.FixedIPs = network.ID, []raw.PortAddress{{IP: address}}
		_, err := p.CreatePort(ctx, port)
		ok(err)
	}
	env := map[string]string{"OS_CLIENT_CONFIG_FILE": file(t, "clouds.yaml", string(p.CloudsYAML(raw.Endpoints{})))}
	return outage{shell{env: env}, p.Name, web, db, byWeb}
}

func (o outage) ask(t *testing.T, question string) outcome {
	t.Helper()
	words := strings.Fields(question)
	return o.run(t, append([]string{"explain", "--cloud", o.cloud, "--from", words[0], "--to", words[1], "--service"}, words[2:]...)...)
}

func (o outage) check(t *testing.T) {
	t.Helper()
	cases := map[string]struct {
		question string
		code     int
		says     []string
	}{
		"RemoteGroup":       {"web-0 db-0 postgres", 0, []string{"group db (" + o.db + ") allows it rule " + o.byWeb, "from group web", "group web (" + o.web}},
		"ByAddress":         {"10.9.0.10 10.9.0.11 postgres", 0, []string{"from web-0 (10.9.0.10) to db-0 (10.9.0.11)"}},
		"NotAMember":        {"open db-0 postgres", 1, []string{"port security is off", "no rule allows it in", "db (" + o.db, "base ("}},
		"SecondGroup":       {"203.0.113.5 db-0 ssh", 0, []string{"taken to be outside", "group base"}},
		"WhatPasses":        {"anywhere edge-0 any", 1, []string{"only part of it passes, namely tcp/443"}},
		"PartOfAPrefix":     {"203.0.113.0/24 db-0 ssh", 1, []string{"only part", "such as tcp/22 from 203.0.113.128"}},
		"Server":            {"web-0 " + outageServer + " postgres", 1, []string{"only part", "passes IPv4 tcp/5432 from web-0 (10.9.0.10) to db-0", "no security group"}},
		"MemberByPair":      {"172.16.0.9 db-0 postgres", 1, []string{"only as an allowed address pair"}},
		"VirtualIP":         {"web-0 10.9.0.99 postgres", 0, []string{"to db-0 (10.9.0.99)"}},
		"InAddressGroup":    {"192.0.2.1 web-0 https", 0, []string{"address group partners"}},
		"NotInAddressGroup": {"192.0.2.200 web-0 https", 1, []string{"OVN before Neutron 24.2 or 25.2"}},
		"Unfiltered":        {"anywhere open any", 0, []string{"port security is off"}},
		"Passthrough":       {"anywhere sriov ssh", 0, []string{"vnic_type is direct"}},
		"Down":              {"web-0 down postgres", 1, []string{"admin state is down"}},
		"StatelessServer":   {"web-0 edge-0 https", 0, []string{"reply egress passes"}},
		"StatelessClient":   {"edge-0 192.0.2.1 https", 1, []string{"reply ingress stopped", "Open vSwitch firewall"}},
		"Ambiguous":         {"twin db-0 ssh", 2, []string{`2 ports have the name "twin"`}},
		"NoSuchName":        {"WEB-0 db-0 ssh", 2, []string{`"WEB-0" is not an address`}},
		"NoPort":            {"192.0.2.1 192.0.2.2 ssh", 2, []string{"neither end is a port"}},
		"OnePort":           {"web-0 web-0 ssh", 2, []string{"both ends are one port"}},
		"NoFamily":          {"web-0 db-0 ssh --family IPv6", 2, []string{"share no IP family"}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) { o.ask(t, tc.question).wantVerdict(t, tc.code, tc.says...) })
	}
	o.checkProject(t)
}

func TestExplainInTheSimulator(t *testing.T) {
	cloud := sim.New()
	var writes atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet && strings.HasPrefix(r.URL.Path, sim.NetworkPath) {
			writes.Add(1)
		}
		if r.URL.Query().Get("floating_ip_address") == "198.51.100.1" { // The simulator has no routers.
			_, _ = io.WriteString(w, `{"floatingips": [{"floating_ip_address": "198.51.100.1", "fixed_ip_address": "10.9.0.10", "port_id": "p"}]}`)
			return
		}
		cloud.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	admin, err := raw.Login(t.Context(), cloud.CloudsYAML(server.URL), "admin")
	if err != nil {
		t.Fatal(err)
	}
	o := newOutage(t, admin)
	writes.Store(0)
	o.check(t)
	o.ask(t, "db-0 198.51.100.1 https").wantVerdict(t, 2, "is a floating IP", "10.9.0.10")

	o.env["OS_CLOUD"] = o.cloud
	o.run(t, strings.Fields("explain --from web-0 --to db-0 --service postgres -o json")...).wantSaid(t, 0, `"verdict": "ALLOW"`, `"ruleID": "`+o.byWeb)
	if n := writes.Load(); n != 0 {
		t.Errorf("explain made %d writes", n)
	}
}
