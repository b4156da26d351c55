//nolint:thelper // The functions of the suite are tests, and a failure should name their lines.
package contract

import (
	"net/url"
	"slices"
	"testing"

	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
)

func noAddressGroup(id string) refusal { return refusal{404, "AddressGroupNotFound", id} }

func fromAddresses(g raw.Group, addresses raw.AddressGroup) raw.Rule {
	return raw.Rule{GroupID: g.ID, Direction: "ingress", RemoteAddressGroupID: &addresses.ID}
}

func testAddressGroups(t *testing.T, f fixture) {
	ctx := t.Context()
	g := must(f.CreateAddressGroup(ctx, raw.AddressGroup{Name: "office", Addresses: []string{"10.0.0.5/24", "10.0.0.6/24", "10.0.0.0/8", "2001:DB8:0::1/64"}}))(t)
	holds := func(what string, want ...string) {
		t.Helper()
		same(t, what, want, slices.Sorted(slices.Values(must(f.GetAddressGroup(ctx, g.ID))(t).Addresses)))
	}
	holds("new", "10.0.0.0/24", "10.0.0.0/8", "2001:db8::/64")
	for _, bad := range [][]string{{"10.0.0.1"}, {"10/8"}, {"10.0.0.0/8", "10.0.0.0/8"}} {
		refused(t, bad[0], badRequest, errOf(f.CreateAddressGroup(ctx, raw.AddressGroup{Addresses: bad})))
	}

	check(t, f.AddAddresses(ctx, g.ID, "192.0.2.1", "::a00:1/128"))
	check(t, f.RemoveAddresses(ctx, g.ID, "10.0.0.9/24", "2001:db8::/64"))
	refused(t, "add one that is there", refusal{400, "AddressesAlreadyExist", "10.0.0.0/8"}, f.AddAddresses(ctx, g.ID, "192.0.2.2/32", "10.0.0.0/8"))
	refused(t, "remove one that is not", refusal{404, "AddressesNotFound", "192.0.2.2/32"}, f.RemoveAddresses(ctx, g.ID, "192.0.2.2/32", "10.0.0.0/8"))
	refused(t, "addresses in a PUT", badRequest, errOf(f.UpdateAddressGroup(ctx, g.ID, raw.AddressGroup{Addresses: []string{}})))
	refused(t, "If-Match", byRelease(f, serverError, stale), errOf(f.IfMatch(1).UpdateAddressGroup(ctx, g.ID, raw.AddressGroup{Name: "x"})))
	refused(t, "a 4-byte character", serverError, errOf(f.UpdateAddressGroup(ctx, g.ID, raw.AddressGroup{Name: "\U0001F525"})))
	holds("edited", "10.0.0.0/8", "192.0.2.1/32", "::10.0.0.1/128")

	must(f.UpdateAddressGroup(ctx, g.ID, raw.AddressGroup{Description: "Ours"}))(t)
	empty := must(f.CreateAddressGroup(ctx, raw.AddressGroup{Name: "empty", Addresses: []string{}}))(t)
	for _, query := range []url.Values{{"name": {"OFFICE"}}, {"description": {"Ours"}, "project_id": {f.ProjectID}}} {
		same(t, query.Encode(), []string{g.ID}, sorted(must(f.ListAddressGroups(ctx, query))(t), func(g raw.AddressGroup) string { return g.ID }))
	}

	web := f.group(t, "web")
	rule := must(f.CreateRule(ctx, fromAddresses(web, g)))(t)
	must(f.CreateRule(ctx, fromAddresses(web, empty)))(t)
	refused(t, "the same rule", refusal{409, "SecurityGroupRuleExists", rule.ID}, errOf(f.CreateRule(ctx, fromAddresses(web, g))))
	refused(t, "delete in use", refusal{409, "AddressGroupInUse", g.ID}, f.DeleteAddressGroup(ctx, g.ID))
	check(t, f.DeleteRule(ctx, rule.ID))
	check(t, f.DeleteAddressGroup(ctx, g.ID))
	refused(t, "read a deleted one", noAddressGroup(g.ID), errOf(f.GetAddressGroup(ctx, g.ID)))
	refused(t, "add to it", noAddressGroup(g.ID), f.AddAddresses(ctx, g.ID, "192.0.2.2/32"))
}
