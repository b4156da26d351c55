package cli

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/internal/netpol/audit"
)

// checkProject asks about the whole project, in the simulator and on real Neutron.
func (o outage) checkProject(t *testing.T) {
	t.Helper()
	says := func(got outcome, code int, texts ...string) {
		t.Helper()
		got.Stdout = strings.Join(strings.Fields(got.Stdout), " ")
		planSays(t, got, code, texts...)
	}
	in := func(args ...string) outcome { return o.run(t, append(args, "--cloud", o.cloud)...) }
	says(in("explain", "--to", "db-0"), 0, "203.0.113.0/25 db-0 (10.9.0.11) tcp/22 base", "web-0 (web) db-0 (10.9.0.11) tcp/5432 db")
	says(in("explain", "--from", "web-0", "--service", "tcp"), 0, "web-0 (10.9.0.10) anywhere tcp web", "db-0 (base + db) tcp/5432", "edge-0 (edge) tcp/443")
	says(in("explain", "--to", "192.0.2.1"), 2, "is not a port")
	says(in("graph", "-o", "dot"), 0, `label="base + db\n1 port: db-0`, "Internet", `label="postgres"`, "unfiltered")
	says(in("graph", "--tier", "none"), 2, "no port has a group named none")

	var report struct{ Findings []audit.Finding }
	got := in("audit", "-o", "json")
	if err := json.Unmarshal([]byte(got.Stdout), &report); err != nil || got.Code != 1 {
		t.Fatalf("%v: %+v", err, got)
	}
	var kinds []audit.Kind
	for _, f := range report.Findings {
		kinds = append(kinds, f.Kind)
	}
	if diff := cmp.Diff([]audit.Kind{audit.NoPortSecurity, audit.NoPortSecurity, audit.FailsOpen, audit.DefaultGroupOnly, audit.DefaultGroupOnly, audit.OpenToInternet}, kinds); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
	says(in("audit", "--fail-on", "critical", "--address-groups-enforced"), 0, `"edge-0" at 10.9.0.15 Fault: it admits https from the Internet`, "5 findings: 2 high, 2 medium, 1 low.")
	says(in("audit", "--all-projects"), 1, "may not be an admin's")
	limits := file(t, "g.yaml", `{apiVersion: neutron.m.crossplane.io/v1alpha1, kind: ClusterGuardrails, metadata: {name: g},
  spec: {exposure: [{name: login, services: [ssh]}], baseline: [{name: mail, to: [anywhere], services: [smtp], action: Deny}]}}`)
	says(in("audit", "--guardrails", limits), 1, `lets tcp/22 in from 203.0.113.0/25, and guardrail "g/login"`, "lets tcp/25 out to every IPv4 address")
}

func TestAnAuditsRequestsDoNotGrowAndItsNamesStayText(t *testing.T) {
	const name = "```\x1b[31m<b>@all"
	c := newPlanCloud(t)
	network, err := c.hand.CreateNetwork(t.Context(), "net")
	c.must(err)
	c.must(c.hand.CreateSubnet(t.Context(), network.ID, "10.0.0.0/24"))
	var requests []int
	for _, more := range []int{1, 4} {
		for range more {
			_, err := c.hand.CreatePort(t.Context(), raw.Port{NetworkID: network.ID, Name: name, Groups: []string{c.group(name, "ingress 22 0.0.0.0/0")}})
			c.must(err)
		}
		before := len(c.front.Requests())
		for _, args := range [][]string{{"audit"}, {"audit", "-o", "markdown"}, {"graph"}, {"graph", "-o", "mermaid"}} {
			got := c.run(t, args...)
			if got.Code > 1 || strings.Contains(got.Stdout, "\x1b") || args[0] == "graph" && strings.Contains(got.Stdout, "<b>") || slices.Contains(args, "markdown") && !strings.Contains(got.Stdout, "````text") {
				t.Errorf("%v: %+v", args, got)
			}
		}
		requests = append(requests, len(c.front.Requests())-before)
	}
	if requests[0] != requests[1] {
		t.Errorf("want as many requests for five ports as for one, got %v", requests)
	}
}
