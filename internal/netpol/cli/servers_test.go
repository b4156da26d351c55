package cli

import (
	"net/url"
	"testing"

	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/sim"
)

// boot makes a server on a network of its own, and returns its port.
func (c planCloud) boot(name string) raw.Port {
	c.t.Helper()
	network, err := c.hand.CreateNetwork(c.t.Context(), name)
	c.must(err)
	c.must(c.hand.CreateSubnet(c.t.Context(), network.ID, "10.9.0.0/24"))
	server, err := c.hand.Boot(c.t.Context(), raw.Server{Name: name}, network.ID)
	c.must(err)
	ports, err := c.hand.ListPorts(c.t.Context(), url.Values{"device_id": {server.ID}})
	c.must(err)
	return ports[0]
}

func TestExplainTakesServersByName(t *testing.T) {
	c := newPlanCloud(t)
	web, twin := c.boot("web-1"), c.boot("twin")
	c.boot("twin")
	ask := func(to string) outcome {
		return c.run(t, "explain", "--cloud", "demo", "--from", "192.0.2.1", "--to", to, "--service", "ssh")
	}
	ask("web-1").wantVerdict(t, 1, web.ID)
	ask("twin").wantVerdict(t, 2, `2 servers have the name "twin"`, twin.DeviceID)
	ask("web-.").wantVerdict(t, 2, "is not an address")
}

func TestPlanSelectsServers(t *testing.T) {
	c := newPlanCloud(t)
	web := c.boot("web-1")
	c.boot("db-1")
	planSays(t, c.plan(planWeb(`attachTo: {serverNames: ["web-*"]}`)), 1, "1 port gets", web.ID)
}

func TestPlanKnowsTheCloudsTemplate(t *testing.T) {
	planSays(t, newPlanCloud(t, sim.WithOpenPort(3389)).plan(planWeb("")), 1, "3 rules from the cloud's template", "3389")
	planSays(t, newPlanCloud(t, sim.WithRelease(21)).plan(planWeb("")), 1, "Neutron's open egress")
}
