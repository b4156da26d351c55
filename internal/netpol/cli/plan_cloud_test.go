package cli

import (
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/proxy"
	"github.com/provider-neutron/provider-neutron/cluster/lab/sim"
)

// A planCloud is a simulated project. Its test fails if netpol writes to it.
type planCloud struct {
	shell

	t           *testing.T
	hand, admin *raw.Client
	front       *proxy.Proxy
}

func (c planCloud) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

func newPlanCloud(t *testing.T, with ...sim.Option) planCloud {
	t.Helper()
	c, simulator := planCloud{t: t}, sim.New(with...)
	server := httptest.NewServer(simulator)
	t.Cleanup(server.Close)
	clouds := simulator.CloudsYAML(server.URL)
	front, err := proxy.Start(server.URL + sim.NetworkPath)
	c.must(err)
	t.Cleanup(func() {
		if front.Close(); len(front.Requests()) == 0 || len(front.Writes()) > 0 {
			t.Errorf("want reads alone, got %v", front.Requests())
		}
	})
	c.front = front
	c.hand, err = raw.Login(t.Context(), clouds, "demo")
	c.must(err)
	c.admin, err = raw.Login(t.Context(), clouds, "admin")
	c.must(err)
	demo, err := raw.ParseCloud(clouds, "demo")
	c.must(err)
	demo.NetworkEndpoint = front.URL
	c.env = map[string]string{"OS_CLOUD": "demo", "OS_CLIENT_CONFIG_FILE": file(t, "clouds.yaml", string(demo.YAML("demo")))}
	return c
}

// group makes one whose rules are each "DIRECTION TCP-PORT CIDR DESCRIPTION".
func (c planCloud) group(name string, rules ...string) string {
	c.t.Helper()
	g, err := c.hand.CreateGroup(c.t.Context(), raw.Group{Name: name})
	c.must(err)
	for _, r := range g.Rules {
		c.must(c.hand.DeleteRule(c.t.Context(), r.ID))
	}
	for _, r := range rules {
		w := strings.SplitN(r+" ", " ", 4)
		c.must(c.hand.Neutron(c.t.Context(), "POST", "/security-group-rules", map[string]map[string]string{"security_group_rule": {
			"security_group_id": g.ID, "direction": w[0], "protocol": "tcp", "port_range_min": w[1], "port_range_max": w[1],
			"remote_ip_prefix": w[2], "description": strings.TrimSpace(w[3]),
		}}, nil))
	}
	return g.ID
}

func (c planCloud) plan(spec string, flags ...string) outcome {
	c.t.Helper()
	return c.run(c.t, append([]string{"plan", planFile(c.t, spec)}, flags...)...)
}

func planWeb(tier string) string {
	return "tiers: [{name: web, " + tier + "}], flows: [{name: public, from: [anywhere], to: [web], services: [https]}]"
}

const planHTTPS = "ingress 443 0.0.0.0/0"

func TestPlanFindsEachTiersGroup(t *testing.T) {
	c := newPlanCloud(t)
	planSays(t, c.plan(planWeb("")), 1, "create group", "+ anywhere -> web: https", `Project "demo"`)
	planSays(t, c.plan(planWeb("import: {name: shop-web}")), 2, `no group has name "shop-web"`)

	byHand := c.group("shop-web", planHTTPS)
	planSays(t, c.plan(planWeb("")), 1, "create group", "adopts no group by its name", byHand)
	planSays(t, c.plan(planWeb("import: {name: shop-web}"), "--os-cloud", "demo"), 0, "No changes.")
	planSays(t, c.plan(planWeb("import: {id: "+byHand+"}, managementPolicies: [Observe]")), 0, "No changes.", "only observe")

	made := c.group("shop-web", planHTTPS+" [xp:public]")
	planSays(t, c.plan(planWeb("")), 2, "2 groups are named", byHand, made)
	planSays(t, c.plan(planWeb("import: {name: shop-web}")), 2, "import matches 2 groups")
	c.stdin = planDocument("shop", planWeb("")) + fmt.Sprintf("status: {tiers: [{name: web, groupID: %s, rules: 1, ready: true}, {name: gone, groupID: %s, rules: 1, ready: true}]}", made, byHand)
	planSays(t, c.run(t, "plan", "-"), 1, "in 1 step.", "- anywhere -> gone: https", "gone: delete group")

	c.must(c.hand.DeleteGroup(t.Context(), byHand))
	planSays(t, c.plan(planWeb("")), 0, "No changes.")
}

func TestPlanKnowsWhoseEachRuleIs(t *testing.T) {
	c := newPlanCloud(t)
	c.group("shop-web", planHTTPS+" [xp:public]", "ingress 80 0.0.0.0/0 [xp:old]", "ingress 22 0.0.0.0/0", "ingress 25 0.0.0.0/0 [xp:shop/mail]", "ingress 23 0.0.0.0/0 [xp:other/telnet]")
	planSays(t, c.plan(planWeb("")), 1, "- anywhere -> web: http, tcp/22-23\n", "keeps 1 rule of SecurityGroupRule objects")
	planSays(t, c.plan(planWeb("unmanagedRules: Report")), 1, "- anywhere -> web: http\n", "keeps 1 rule that the policy does not list")
}

// OVN ignores the ports of udplite, so two such rules may share one ACL, but not if only one has a prefix.
func TestPlanSparesWhatTheProviderWould(t *testing.T) {
	for name, tc := range map[string]struct {
		prefix *string
		code   int
		want   string
	}{
		"SharedACL": {nil, 0, "No changes."},
		"OwnACL":    {new("0.0.0.0/0"), 1, "revoke ingress udplite/5000"},
	} {
		t.Run(name, func(t *testing.T) {
			c := newPlanCloud(t)
			group, direction, protocol, port := c.group("shop-web"), "ingress", "udplite", "5000"
			for _, r := range []map[string]*string{
				{"description": new("[xp:all]")},
				{"port_range_min": &port, "port_range_max": &port, "remote_ip_prefix": tc.prefix},
			} {
				r["security_group_id"], r["direction"], r["protocol"] = &group, &direction, &protocol
				c.must(c.hand.Neutron(t.Context(), "POST", "/security-group-rules", map[string]map[string]*string{"security_group_rule": r}, nil))
			}
			planSays(t, c.plan("tiers: [{name: web}], flows: [{name: all, from: [anywhere], to: [web], services: [udplite]}]"), tc.code, tc.want)
		})
	}
}

func TestPlanTakesTheRulesOfNamesToBeRight(t *testing.T) {
	c := newPlanCloud(t)
	const spec = "networks: [{name: pay, fqdns: [pay.example.org]}], tiers: [{name: web}], flows: [{name: pay, from: [web], to: [pay], services: [https]}]"
	loaded, err := (&explainCmd{Files: []string{planFile(t, spec)}}).load(&Env{Stderr: io.Discard, Getenv: func(string) string { return "" }})
	c.must(err)
	c.group("shop-web", "egress 443 192.0.2.1/32 [xp:"+loaded.Groups[0].Entries[0].Name+"]")
	planSays(t, c.plan(spec), 0, "No changes.", "resolve pay.example.org")
	planSays(t, c.plan(strings.Replace(spec, "https", "http", 1)), 1, "Unknown", "resolve pay.example.org")
}

func TestPlanReadsPorts(t *testing.T) {
	c := newPlanCloud(t)
	id := c.group("shop-web", planHTTPS+" [xp:public]")
	network, err := c.hand.CreateNetwork(t.Context(), "net")
	c.must(err)
	port, err := c.hand.CreatePort(t.Context(), raw.Port{NetworkID: network.ID})
	c.must(err)
	c.must(c.hand.SetPortTags(t.Context(), port.ID, "web"))
	spec := "attachmentMode: Exclusive, " + planWeb("essentials: [], attachTo: {portTags: [web]}")
	planSays(t, c.plan(spec), 1, `1 port gets tier web and loses group "default"`, port.ID)

	_, err = c.hand.SetPortGroups(t.Context(), port.ID, id)
	c.must(err)
	planSays(t, c.plan(spec), 0, "No changes.")
	planSays(t, c.plan(planWeb("attachTo: {portTags: [other]}")), 1, "the provider holds the edit", port.ID)
	planSays(t, c.plan(planWeb("stateful: false")), 1, "until the group is off its 1 port")
	planSays(t, c.plan(planWeb("logging: Drop")), 1, "web: create a log of event Drop")
}

func TestALoginFailureNamesNoProviderConfig(t *testing.T) {
	server := httptest.NewUnstartedServer(sim.New())
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	sh := shell{env: map[string]string{"OS_AUTH_URL": server.URL + sim.IdentityPath, "OS_USERNAME": "u", "OS_PASSWORD": "p"}}
	planSays(t, sh.run(t, "plan", planFile(t, planWeb(""))), 2, "for a private CA, set cacert or OS_CACERT")
}

func TestPlanReadsTheQuota(t *testing.T) {
	c := newPlanCloud(t)
	c.group("other", planHTTPS)
	c.must(c.admin.Neutron(t.Context(), "PUT", "/quotas/"+c.hand.ProjectID, map[string]map[string]int{"quota": {"security_group": 3, "security_group_rule": 7}}, nil))
	planSays(t, c.plan(planWeb("")), 1, "Rules: 5 now, 8 at the peak, 6 after. The peak is 1 over the limit of 7", "Groups: 2 now, 3 at the peak, 3 after. The limit of 3 leaves 0 spare.")

	c = newPlanCloud(t, sim.WithoutExtensions(sim.ExtensionQuotaDetails))
	c.group("other", planHTTPS)
	planSays(t, c.plan(planWeb("")), 1, "Cannot read the quota")
	planSays(t, c.plan(planWeb(""), "--quota", "10"), 1, "Rules: 5 now, 8 at the peak, 6 after. The limit of 10 leaves 2 spare.")
}

func TestPlanCannotTellWhetherARemovedTiersGroupIsDeleted(t *testing.T) {
	c := newPlanCloud(t)
	status := fmt.Sprintf("status: {tiers: [{name: gone, groupID: %s, rules: 1, ready: true}]}", c.group("shop-gone", planHTTPS+" [xp:public]"))
	for policies, step := range map[string]string{`["*"]`: "gone: delete group", "[Observe, Create, Update]": "gone: leave group"} {
		c.stdin = planDocument("shop", "managementPolicies: "+policies+", "+planWeb("")) + status
		planSays(t, c.run(t, "plan", "-"), 1, step, "? Whether the group of tier gone is deleted", "if it had the policy's managementPolicies")
	}
}
