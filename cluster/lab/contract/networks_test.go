//nolint:thelper // The functions of the suite are tests, and a failure should name their lines.
package contract

import (
	"net/netip"
	"net/url"
	"testing"

	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
)

func testSubnets(t *testing.T, f fixture) {
	ctx, network := t.Context(), must(f.CreateNetwork(t.Context(), "net"))(t)
	must(f.CreateNetwork(ctx, "another"))(t)
	for _, query := range []url.Values{{"id": {network.ID, missingID}}, {"name": {"net"}}} {
		same(t, query.Encode(), []raw.Network{network}, must(f.ListNetworks(ctx, query))(t))
	}

	v4 := must(f.CreateSubnetWith(ctx, raw.Subnet{NetworkID: network.ID, CIDR: "10.77.0.0/24"}))(t)
	want := raw.Subnet{ID: v4.ID, NetworkID: network.ID, CIDR: "10.77.0.0/24", IPVersion: 4, Gateway: "10.77.0.1", DHCP: new(true)}
	same(t, "defaults", want, v4)
	v6 := must(f.CreateSubnetWith(ctx, raw.Subnet{NetworkID: network.ID, CIDR: "fd00:77::/64", DHCP: new(false)}))(t)
	same(t, "an IPv6 gateway", "fd00:77::", v6.Gateway)

	want.Gateway, want.DHCP, want.Resolvers = "", new(false), []string{"10.0.0.54", "10.0.0.53"}
	must(f.UpdateSubnet(ctx, v4.ID, raw.Subnet{DHCP: want.DHCP, Resolvers: want.Resolvers}))(t)
	must(f.RemoveGateway(ctx, v4.ID))(t)
	same(t, "changed", want, must(f.GetSubnet(ctx, v4.ID))(t))
	same(t, "by id", []raw.Subnet{want}, must(f.ListSubnets(ctx, url.Values{"id": {v4.ID, missingID}}))(t))
	same(t, "by network", 2, len(must(f.ListSubnets(ctx, url.Values{"network_id": {network.ID}}))(t)))
	same(t, "to another project", nil, must(newFixture(t, f.admin).ListSubnets(ctx, url.Values{"id": {v4.ID}}))(t))
	refused(t, "a resolver by name", badRequest, errOf(f.UpdateSubnet(ctx, v4.ID, raw.Subnet{Resolvers: []string{"dns"}})))

	check(t, f.DeleteNetwork(ctx, network.ID))
	refused(t, "once its network is gone", refusal{status: 404, kind: "SubnetNotFound"}, errOf(f.GetSubnet(ctx, v4.ID)))
}

func testAllocation(t *testing.T, f fixture) {
	ctx, network := t.Context(), must(f.CreateNetwork(t.Context(), "net"))(t)
	create := func(fixed []raw.PortAddress) (raw.Port, error) {
		return f.CreatePort(ctx, raw.Port{NetworkID: network.ID, FixedIPs: fixed})
	}
	subnets := map[string]netip.Prefix{}
	for _, cidr := range []string{"10.77.0.0/24", "fd00:77::/64"} {
		subnets[must(f.CreateSubnetWith(ctx, raw.Subnet{NetworkID: network.ID, CIDR: cidr, DHCP: new(false)}))(t).ID] = netip.MustParsePrefix(cidr)
	}
	p := must(create(nil))(t)
	if len(p.FixedIPs) != len(subnets) {
		t.Fatalf("the port has %v, want an address of each family", p.FixedIPs)
	}
	for _, a := range p.FixedIPs {
		same(t, a.IP+" is in its subnet", true, subnets[a.SubnetID].Contains(netip.MustParseAddr(a.IP)))
	}
	same(t, "none asked for", nil, must(create([]raw.PortAddress{}))(t).FixedIPs)
	first := p.FixedIPs[0]
	same(t, "by subnet", []string{first.SubnetID},
		sorted(must(create([]raw.PortAddress{{SubnetID: first.SubnetID}}))(t).FixedIPs, func(a raw.PortAddress) string { return a.SubnetID }))
	same(t, "ports of the subnet", 2, len(must(f.ListPorts(ctx, url.Values{"fixed_ips": {"subnet_id=" + first.SubnetID}}))(t)))
	refused(t, "outside", refusal{status: 400, kind: "InvalidIpForNetwork"}, errOf(create([]raw.PortAddress{{IP: "10.78.0.5"}})))
	refused(t, "taken", refusal{status: 409, kind: "IpAddressAlreadyAllocated"}, errOf(create([]raw.PortAddress{{IP: first.IP}})))
	check(t, f.DeletePort(ctx, p.ID))
	must(create([]raw.PortAddress{{IP: first.IP}}))(t)
}

func testTrunks(t *testing.T, f fixture) {
	ctx, network := t.Context(), must(f.CreateNetwork(t.Context(), "net"))(t)
	port := func(name string) string {
		return must(f.CreatePort(ctx, raw.Port{Name: name, NetworkID: network.ID}))(t).ID
	}
	parent, first, second := port("parent"), port("first"), port("second")
	details := func() *raw.TrunkDetails {
		return must(f.ListPorts(ctx, url.Values{"id": {parent}, "fields": {"id", "trunk_details"}}))(t)[0].Trunk
	}
	same(t, "no trunk", nil, details())
	trunk := must(f.CreateTrunk(ctx, parent, first))(t)
	same(t, "details", &raw.TrunkDetails{TrunkID: trunk.ID, Subports: []raw.Subport{{PortID: first, SegmentationType: "vlan", SegmentationID: 1}}}, details())

	changed := f.watchPorts(t)
	check(t, f.AddSubport(ctx, trunk.ID, second, 2))
	// Only a backend that binds a subport, as OVN does, gives it an owner and so a new revision.
	sub := must(f.GetPort(ctx, second))(t)
	same(t, "a new subport has changed", sub.DeviceOwner == "trunk:subport", len(changed()) > 0)
	same(t, "its device", "", sub.DeviceID)
	refused(t, "delete the parent", refusal{status: 409, kind: "PortInUseAsTrunkParent"}, f.DeletePort(ctx, parent))
	refused(t, "delete a subport", refusal{status: 409, kind: "PortInUseAsSubPort"}, f.DeletePort(ctx, first))

	check(t, f.RemoveSubport(ctx, trunk.ID, first))
	same(t, "subports left", []string{second}, sorted(details().Subports, func(s raw.Subport) string { return s.PortID }))
	check(t, f.DeletePort(ctx, first))
	check(t, f.DeleteTrunk(ctx, trunk.ID))
	same(t, "once the trunk is gone", nil, details())
}
