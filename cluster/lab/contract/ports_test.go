//nolint:thelper // The functions of the suite are tests, and a failure should name their lines.
package contract

import (
	"net/url"
	"slices"
	"testing"

	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
)

func testPorts(t *testing.T, f fixture) {
	ctx, web, db := t.Context(), f.group(t, "web"), f.group(t, "db")
	network := must(f.CreateNetwork(ctx, "net"))(t)
	plain := must(f.CreatePort(ctx, raw.Port{NetworkID: network.ID}))(t)
	same(t, "groups left out", []string{f.defaultGroup(t).ID}, plain.Groups)
	p := must(f.CreatePort(ctx, raw.Port{NetworkID: network.ID, DeviceID: "server", Groups: []string{}}))(t)
	same(t, "no groups", nil, p.Groups)

	p = must(f.SetPortGroups(ctx, p.ID, web.ID))(t)
	same(t, "the group's revision", web.Revision, f.reread(t, web).Revision)
	check(t, f.SetPortTags(ctx, p.ID, "front"))
	for _, query := range []url.Values{{"security_groups": {web.ID}}, {"device_id": {"server"}}, {"tags": {"front"}}} {
		same(t, query.Encode(), []string{p.ID}, sorted(must(f.ListPorts(ctx, query))(t), func(p raw.Port) string { return p.ID }))
	}

	inUse := refusal{409, "SecurityGroupInUse", "Security Group " + web.ID + " in use."}
	refused(t, "delete the group", inUse, f.DeleteGroup(ctx, web.ID))
	refused(t, "make it stateless", inUse, errOf(f.UpdateGroup(ctx, web.ID, raw.GroupUpdate{Stateful: new(false)})))
	must(f.UpdateGroup(ctx, web.ID, raw.GroupUpdate{Stateful: new(true)}))(t)
	refused(t, "delete the network", refusal{status: 409, kind: "NetworkInUse"}, f.DeleteNetwork(ctx, network.ID))
	refused(t, "a stale change", stale, errOf(f.IfMatch(1).SetPortGroups(ctx, p.ID, db.ID)))

	before := must(f.GetPort(ctx, p.ID))(t)
	same(t, "the answer to a stale PUT of the same groups", before, must(f.IfMatch(1).SetPortGroups(ctx, p.ID, web.ID))(t))
	same(t, "the revision after it", before.Revision+byRelease(f, 1, 0), must(f.GetPort(ctx, p.ID))(t).Revision)

	same(t, "replaced", []string{db.ID}, must(f.SetPortGroups(ctx, p.ID, db.ID))(t).Groups)
	check(t, f.DeleteGroup(ctx, web.ID))
	check(t, f.DeletePort(ctx, p.ID))
	check(t, f.DeleteGroup(ctx, db.ID))
	refused(t, "a deleted port", refusal{status: 404, kind: "PortNotFound"}, errOf(f.GetPort(ctx, p.ID)))
}

func testPortRefusals(t *testing.T, f fixture) {
	ctx, web := t.Context(), f.group(t, "web")
	stateless := must(f.CreateGroup(ctx, raw.Group{Stateful: new(false)}))(t)
	foreign := newFixture(t, f.admin).group(t, "theirs")
	p := must(f.CreatePort(ctx, raw.Port{NetworkID: must(f.CreateNetwork(ctx, "net"))(t).ID, Groups: []string{web.ID}}))(t)

	cases := map[string]struct {
		sent raw.Port
		want refusal
	}{
		"Twice":             {raw.Port{Groups: []string{web.ID, web.ID}}, badRequest},
		"ByName":            {raw.Port{Groups: []string{"web"}}, badRequest},
		"Missing":           {raw.Port{Groups: []string{missingID}}, noGroup(missingID)},
		"Foreign":           {raw.Port{Groups: []string{foreign.ID}}, noGroup(foreign.ID)},
		"Mixed":             {raw.Port{Groups: []string{web.ID, stateless.ID}}, refusal{status: 409, kind: "SecurityGroupConflict"}},
		"SecurityTurnedOff": {raw.Port{PortSecurity: new(false)}, refusal{status: 409, kind: "PortSecurityPortHasSecurityGroup"}},
		"WithoutSecurity":   {raw.Port{PortSecurity: new(false), Groups: []string{web.ID}}, refusal{status: 400, kind: "PortSecurityAndIPRequiredForSecurityGroups"}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) { refused(t, "update", tc.want, errOf(f.UpdatePort(ctx, p.ID, tc.sent))) })
	}
	same(t, "groups", []string{web.ID}, must(f.GetPort(ctx, p.ID))(t).Groups)
}

func testPortFilters(t *testing.T, f fixture) {
	ctx, web, network := t.Context(), f.group(t, "web"), must(f.CreateNetwork(t.Context(), "net"))(t)
	port := func(p raw.Port, tags ...string) string {
		p.NetworkID = network.ID
		id := must(f.CreatePort(ctx, p))(t).ID
		check(t, f.SetPortTags(ctx, id, tags...))
		return id
	}
	server := port(raw.Port{Name: "server", DeviceID: "vm", DeviceOwner: "compute:nova", Groups: []string{web.ID}}, "front", "blue")
	open := port(raw.Port{Name: "open", PortSecurity: new(false)}, "front")
	dhcp := must(f.GetPort(ctx, port(raw.Port{Name: "dhcp", DeviceOwner: "network:dhcp"}, "back")))(t)
	same(t, "a DHCP port's security", new(false), dhcp.PortSecurity)
	same(t, "its groups", nil, dhcp.Groups)

	for query, want := range map[string][]string{
		"id=" + server + "&id=" + open + "&id=" + missingID: {"open", "server"},
		"device_id=vm&device_id=none":                       {"server"},
		"device_owner=network:dhcp":                         {"dhcp"},
		"tags=front,blue":                                   {"server"},
		"tags=FRONT":                                        {"open", "server"},
		"tags-any=blue,back":                                {"dhcp", "server"},
		"project_id=" + f.ProjectID:                         {"dhcp", "open", "server"},
		"project_id=" + f.admin.ProjectID:                   nil,
		"security_groups=" + web.ID:                         {"server"},
	} {
		same(t, query, want, sorted(must(f.ListPorts(ctx, must(url.ParseQuery(query))(t)))(t), func(p raw.Port) string { return p.Name }))
	}
	refused(t, "groups without port security", refusal{status: 400, kind: "PortSecurityAndIPRequiredForSecurityGroups"}, errOf(f.SetPortGroups(ctx, open, web.ID)))

	before := must(f.GetPort(ctx, server))(t)
	after := must(f.IfMatch(before.Revision).SetPortGroups(ctx, server))(t)
	same(t, "groups after a current If-Match", nil, after.Groups)
	same(t, "the revision rose", true, must(f.GetPort(ctx, server))(t).Revision > before.Revision)
}

func testPortAddresses(t *testing.T, f fixture) {
	ctx, network := t.Context(), must(f.CreateNetwork(t.Context(), "net"))(t)
	subnet := must(f.CreateSubnetWith(ctx, raw.Subnet{NetworkID: network.ID, CIDR: "10.77.0.0/24", DHCP: new(false)}))(t)
	fixed, pairs := []raw.PortAddress{{IP: "10.77.0.5"}}, []raw.PortAddress{{IP: "10.78.0.0/24"}}
	p := must(f.CreatePort(ctx, raw.Port{Name: "a", NetworkID: network.ID, FixedIPs: fixed, AddressPairs: pairs}))(t)
	must(f.CreatePort(ctx, raw.Port{Name: "b", NetworkID: network.ID, FixedIPs: []raw.PortAddress{{IP: "10.77.0.50"}}}))(t)
	same(t, "addresses", []raw.PortAddress{{IP: "10.77.0.5", SubnetID: subnet.ID}}, p.FixedIPs)
	same(t, "pairs", pairs, p.AddressPairs)
	same(t, "admin state", new(true), p.AdminStateUp)
	same(t, "admin state once set", new(false), must(f.UpdatePort(ctx, p.ID, raw.Port{AdminStateUp: new(false)}))(t).AdminStateUp)
	for address, want := range map[string][]string{"10.77.0.5": {"a"}, "10.78.0.1": nil} {
		found := must(f.ListPorts(ctx, url.Values{"fixed_ips": {"ip_address=" + address}}))(t)
		same(t, address, want, sorted(found, func(p raw.Port) string { return p.Name }))
	}
}

// watchPorts returns a function that names the ports which are new or have another revision.
func (f fixture) watchPorts(t *testing.T) func() []string {
	list := func() []raw.Port {
		return must(f.ListPorts(t.Context(), url.Values{"project_id": {f.ProjectID}, "fields": {"id", "name", "revision_number"}}))(t)
	}
	seen := map[string]int{}
	for _, p := range list() {
		seen[p.ID] = p.Revision
	}
	return func() []string {
		changed := slices.DeleteFunc(list(), func(p raw.Port) bool { return seen[p.ID] == p.Revision })
		return sorted(changed, func(p raw.Port) string { return p.Name })
	}
}

func testPortChanges(t *testing.T, f fixture) {
	ctx, web, network := t.Context(), f.group(t, "web"), must(f.CreateNetwork(t.Context(), "net"))(t)
	ids := map[string]string{}
	for _, name := range []string{"deleted", "grouped", "idle", "paired", "plugged", "tagged", "ungrouped", "untagged"} {
		ids[name] = must(f.CreatePort(ctx, raw.Port{Name: name, NetworkID: network.ID}))(t).ID
	}
	check(t, f.SetPortTags(ctx, ids["untagged"], "front"))

	changed := f.watchPorts(t)
	same(t, "before any change", nil, changed())
	check(t, f.DeletePort(ctx, ids["deleted"]))
	must(f.SetPortGroups(ctx, ids["grouped"], web.ID))(t)
	must(f.SetPortGroups(ctx, ids["ungrouped"]))(t)
	must(f.UpdatePort(ctx, ids["paired"], raw.Port{AddressPairs: []raw.PortAddress{{IP: "10.0.0.9"}}}))(t)
	must(f.UpdatePort(ctx, ids["plugged"], raw.Port{DeviceID: "vm"}))(t)
	check(t, f.SetPortTags(ctx, ids["tagged"], "front"))
	check(t, f.SetPortTags(ctx, ids["untagged"]))
	must(f.CreateRule(ctx, tcp(f.defaultGroup(t), 22)))(t)
	last := must(f.CreatePort(ctx, raw.Port{Name: "new", NetworkID: network.ID, VNICType: "direct"}))(t)
	same(t, "changed", []string{"grouped", "new", "paired", "plugged", "tagged", "ungrouped", "untagged"}, changed())

	same(t, "vnic type", "direct", last.VNICType)
	same(t, "vnic type left out", "normal", must(f.GetPort(ctx, ids["idle"]))(t).VNICType)

	// So nothing asks Neutron for the latest changes alone.
	for _, query := range []url.Values{{"changed_since": {"2020-01-01T00:00:00Z"}}, {"sort_key": {"updated_at"}, "sort_dir": {"desc"}}} {
		refused(t, query.Encode(), badRequest, errOf(f.ListPorts(ctx, query)))
	}
}

func testHiddenGroups(t *testing.T, f fixture) {
	ctx, web, hidden := t.Context(), f.group(t, "web"), newFixture(t, f.admin).group(t, "operator")
	p := must(f.CreatePort(ctx, raw.Port{NetworkID: must(f.CreateNetwork(ctx, "net"))(t).ID}))(t)
	must(f.admin.SetPortGroups(ctx, p.ID, hidden.ID))(t)

	same(t, "the port shows it", []string{hidden.ID}, must(f.GetPort(ctx, p.ID))(t).Groups)
	refused(t, "read it", noGroup(hidden.ID), errOf(f.GetGroup(ctx, hidden.ID)))
	same(t, "list it", nil, must(f.ListGroups(ctx, url.Values{"id": {hidden.ID}}))(t))
	refused(t, "keep it and add one", noGroup(hidden.ID), errOf(f.SetPortGroups(ctx, p.ID, hidden.ID, web.ID)))
	same(t, "after another change", []string{hidden.ID}, must(f.UpdatePort(ctx, p.ID, raw.Port{Name: "renamed"}))(t).Groups)
	must(f.SetPortGroups(ctx, p.ID, web.ID))(t)
	same(t, "left out", []string{web.ID}, must(f.admin.GetPort(ctx, p.ID))(t).Groups)
}
