//go:build e2e

package packets

import "github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"

// An edit is the next version of a policy. Each lets the client reach tcp/8080-8081 on
// the server. A field that is left out stays as it was.
type edit struct {
	name string
	// tiers holds NAME=MEMBERS for each tier. Members are hosts, selected by port id,
	// or a #tag. A name that ends in ! is that of a stateless tier.
	tiers string
	// flows holds NAME: FROM > TO SERVICES for each flow, with semicolons between.
	flows string
	// about is the description of every tier.
	about string
	// retag holds HOST=TAG. It is done in Neutron, and the claim stays as it is.
	retag string
	// killAt kills the provider as it sends the edit's n-th write, which is then lost.
	killAt int
	// opens names the one intruder that gets through while the edit is under way.
	opens string
}

// networks are those that flows may name. The client is host 10 of each subnet and the
// server host 70. The stranger, host 200, is in none.
const networks = `
- {name: client-ip, cidrs: [10.0.0.10, "fd00::a"]}
- {name: client-low, cidrs: [10.0.0.0/28, "fd00::/124"]}
- {name: client-high, cidrs: [10.0.0.32/28, "fd00::20/124"]}
- {name: client-net, cidrs: [10.0.0.0/26, "fd00::/122"]}
- {name: client-holed, cidrs: [10.0.0.0/26, "fd00::/122"], except: [10.0.0.12/30, "fd00::c/126"]}
- {name: server-ip, cidrs: [10.0.0.70, "fd00::46"]}
- {name: server-net, cidrs: [10.0.0.64/26, "fd00::40/122"]}
`

// courses are each run on a claim of their own, from the policy in their first row.
// Only one has kills, since there is one provider.
var courses = []struct {
	name     string
	families []v1alpha1.IPFamily
	edits    []edit
}{
	{"ServicesAndKills", onlyIPv4, []edit{
		{tiers: "web=client db=server", flows: "a: web > db tcp/8080-8081"},
		{name: "widen the ports", flows: "a: web > db tcp/8070-8090"},
		{name: "narrow the ports", flows: "a: web > db tcp/8080-8082"},
		{name: "shift the ports", flows: "a: web > db tcp/8078-8081"},
		{name: "widen the ports again", flows: "a: web > db tcp/8070-8090"},
		{name: "split the port range", flows: "a: web > db tcp/8070-8074,tcp/8078-8082,tcp/8086-8090"},
		{name: "merge the port ranges", flows: "a: web > db tcp/8070-8090"},
		{name: "split the flow", flows: "a: web > db tcp/8080; b: web > db tcp/8081,udp/53"},
		{name: "reorder flows, services and tiers", tiers: "db=server web=client", flows: "b: web > db udp/53,tcp/8081; a: web > db tcp/8080"},
		{name: "merge the flows", flows: "c: web > db tcp/8079-8081"},
		{name: "reword the flow and the tiers", about: "Reworded", flows: "d: web > db tcp/8079,tcp/8080,tcp/8081"},
		{name: "widen to all UDP and ping", flows: "a: web > db tcp/8080-8090,udp,ping"},
		{name: "narrow from all UDP and ping", flows: "a: web > db tcp/8080-8081"},
		{name: "widen the ports, killed", killAt: 2, flows: "a: web > db tcp/8070-8090"},
		{name: "tier to CIDR, killed", killAt: 3, flows: "out: web > server-ip tcp/8080-8081; in: client-ip > db tcp/8080-8081"},
		{name: "CIDR to tier, killed", killAt: 2, flows: "a: web > db tcp/8080-8081"},
		{name: "rename both tiers, killed", killAt: 8, tiers: "front=client back=server", flows: "a: front > back tcp/8080-8081"},
	}},
	{"AddressesAndPorts", onlyIPv6, []edit{
		{tiers: "web=client db=server", flows: "a: web > db tcp/8080-8081"},
		{name: "tier to CIDR", flows: "out: web > server-ip tcp/8080-8081; in: client-ip > db tcp/8080-8081"},
		{name: "widen the CIDRs", flows: "out: web > server-net tcp/8080-8081; in: client-net > db tcp/8080-8081"},
		{name: "split the CIDR", flows: "out: web > server-net tcp/8080-8081; in: client-low,client-high > db tcp/8080-8081"},
		{name: "merge the CIDRs", flows: "out: web > server-net tcp/8080-8081; in: client-net > db tcp/8080-8081"},
		{name: "cut a hole in the CIDR", flows: "out: web > server-net tcp/8080-8081; in: client-holed > db tcp/8080-8081"},
		{name: "narrow the CIDRs and widen the ports", flows: "out: web > server-ip tcp/8070-8090; in: client-ip > db tcp/8070-8090"},
		{name: "widen the CIDRs and narrow the ports", flows: "out: web > server-net tcp/8080-8081; in: client-net > db tcp/8080-8081"},
		{name: "CIDR to tier", flows: "a: web > db tcp/8080-8081"},
		{name: "add empty tiers", tiers: "web=client app= db=server store=", flows: "a: web,app > db,store tcp/8080-8081"},
		{name: "move the client by id", tiers: "web= app=client db=server store="},
		{name: "move the server by id", tiers: "web= app=client db= store=server"},
		{name: "move both by id", tiers: "web=client app= db=server store="},
		{name: "tag the hosts", retag: "client=web server=db"},
		{name: "select by tag instead of id", tiers: "web=#web app=#app db=#db store=#store"},
		{name: "move the client by retagging", retag: "client=app"},
		{name: "move the server by retagging", retag: "server=store"},
		{name: "drop the flows of the empty tiers", flows: "a: app > store tcp/8080-8081"},
		{name: "move both hosts and their flow", tiers: "web=client app= db=server store=", flows: "a: web > db tcp/8080-8081"},
		// The turned flow must be there before the ports move, and until they have it points the wrong way.
		{
			name: "swap the hosts' tiers and turn the flow", tiers: "web=server app= db=client store=", flows: "a: db > web tcp/8080-8081",
			opens: "server to port 8080 of the client",
		},
		{name: "put each host in a second tier", tiers: "web=server app=client db=client store=server"},
		{name: "move the flow to the server's other tier", flows: "a: db > store tcp/8080-8081"},
		{name: "move the flow to the client's other tier", flows: "a: app > store tcp/8080-8081"},
		{name: "move the flow to the other tiers of both", flows: "a: db > web tcp/8080-8081"},
	}},
	{"Tiers", onlyIPv4, []edit{
		{tiers: "web=client db=server", flows: "a: web > db tcp/8080-8081"},
		{name: "rename the server's tier", tiers: "web=client store=server", flows: "a: web > store tcp/8080-8081"},
		{name: "rename the client's tier", tiers: "app=client store=server", flows: "a: app > store tcp/8080-8081"},
		{name: "rename both tiers", tiers: "front=client back=server", flows: "a: front > back tcp/8080-8081"},
		{name: "merge the tiers into one of them", tiers: "back=client,server", flows: "a: back > back tcp/8080-8081"},
		{name: "rename a tier with a flow to itself", tiers: "mesh=client,server", flows: "a: mesh > mesh tcp/8080-8081"},
		{name: "split the tier into two new ones", tiers: "left=client right=server", flows: "a: left > right tcp/8080-8081"},
		{name: "merge the tiers into a new one", tiers: "all=client,server", flows: "a: all > all tcp/8080-8081"},
		{name: "split the client off", tiers: "edge=client all=server", flows: "a: edge > all tcp/8080-8081"},
		{name: "replace the client's tier by a CIDR", tiers: "all=server", flows: "a: client-ip > all tcp/8080-8081"},
		{name: "replace the CIDR by a new tier of the client", tiers: "caller=client all=server", flows: "a: caller > all tcp/8080-8081"},
		{name: "replace the server's tier by a CIDR", tiers: "caller=client", flows: "a: caller > server-ip tcp/8080-8081"},
		{name: "replace the CIDR by a new tier of the server", tiers: "caller=client callee=server", flows: "a: caller > callee tcp/8080-8081"},
		{name: "take the client out of a tier that stays", tiers: "caller= callee=server", flows: "a: client-ip > callee tcp/8080-8081"},
		{name: "put the client in a tier that has no rules yet", tiers: "caller=client callee=server", flows: "a: caller > callee tcp/8080-8081"},
	}},
}

// stateChanges rename tiers and change whether they are stateful. Only a full run goes past the first.
var stateChanges = []edit{
	{tiers: "web=client store!=server", flows: "a: web > store tcp/8080-8081"},
	{name: "make the server stateful", tiers: "web=client back=server", flows: "a: web > back tcp/8080-8081"},
	{name: "make both stateless", tiers: "left!=client right!=server", flows: "a: left > right tcp/8080-8081"},
	{name: "make both stateful", tiers: "caller=client callee=server", flows: "a: caller > callee tcp/8080-8081"},
	{name: "make the server stateless", tiers: "caller=client db!=server", flows: "a: caller > db tcp/8080-8081"},
}
