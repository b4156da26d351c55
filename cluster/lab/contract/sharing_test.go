//nolint:thelper // The functions of the suite are tests, and a failure should name their lines.
package contract

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
)

var (
	notAllowed  = refusal{status: 403, kind: "PolicyNotAuthorized"}
	noPolicy    = refusal{status: 404, kind: "RbacPolicyNotFound"}
	policyInUse = refusal{status: 409, kind: "RbacPolicyInUse"}
)

func testRBACPolicies(t *testing.T, f fixture) {
	ctx, web := t.Context(), f.group(t, "web")
	first, second := must(f.Share(ctx, raw.TypeGroup, web.ID, "first"))(t), must(f.Share(ctx, raw.TypeGroup, web.ID, "second"))(t)
	same(t, "a new policy", raw.RBACPolicy{
		ID: first.ID, ProjectID: f.ProjectID, ObjectType: raw.TypeGroup, ObjectID: web.ID, Action: "access_as_shared", Target: "first",
	}, must(f.GetRBACPolicy(ctx, first.ID))(t))
	same(t, "the group", web.Revision, f.reread(t, web).Revision)

	refused(t, "the same again", refusal{status: 409, kind: "DuplicateRbacPolicy"}, errOf(f.Share(ctx, raw.TypeGroup, web.ID, "first")))
	refused(t, "with everyone", notAllowed, errOf(f.Share(ctx, raw.TypeGroup, web.ID, "*")))
	refused(t, "widen to everyone", notAllowed, errOf(f.SetRBACTarget(ctx, first.ID, "*")))
	refused(t, "a missing group", refusal{400, "InvalidInput", "NoneType"}, errOf(f.Share(ctx, raw.TypeGroup, missingID, "first")))
	refused(t, "a missing group, as admin", serverError, errOf(f.admin.Share(ctx, raw.TypeGroup, missingID, "first")))

	first = must(f.SetRBACTarget(ctx, first.ID, "third"))(t)
	query := url.Values{"project_id": {f.ProjectID}, "object_id": {web.ID}, "target_tenant": {"third"}}
	same(t, query.Encode(), []raw.RBACPolicy{first}, must(f.ListRBACPolicies(ctx, query))(t))

	check(t, f.DeleteRBACPolicy(ctx, first.ID))
	refused(t, "delete twice", noPolicy, f.DeleteRBACPolicy(ctx, first.ID))
	check(t, f.DeleteGroup(ctx, web.ID))
	refused(t, "the policy of a deleted group", noPolicy, errOf(f.GetRBACPolicy(ctx, second.ID)))
}

func testSharedGroups(t *testing.T, f fixture) {
	ctx, web, guest := t.Context(), f.group(t, "web"), newFixture(t, f.admin)
	policy := must(f.Share(ctx, raw.TypeGroup, web.ID, guest.ProjectID))(t)
	seen := guest.reread(t, web)
	same(t, "shared, to the guest and the owner", []bool{true, false}, []bool{seen.Shared, f.reread(t, web).Shared})
	same(t, "its rules", defaultEgress, spell(seen.Rules))
	same(t, "found by name", 1, len(must(guest.ListGroups(ctx, url.Values{"name": {"web"}}))(t)))
	same(t, "its rules in a list", nil, must(guest.ListRules(ctx, url.Values{"security_group_id": {web.ID}}))(t))
	same(t, "the guest's policies", nil, must(guest.ListRBACPolicies(ctx, nil))(t))
	refused(t, "read the policy", noPolicy, errOf(guest.GetRBACPolicy(ctx, policy.ID)))
	refused(t, "rename it", notAllowed, errOf(guest.UpdateGroup(ctx, web.ID, raw.GroupUpdate{Name: new("mine")})))
	refused(t, "delete it", notAllowed, guest.DeleteGroup(ctx, web.ID))
	refused(t, "pass it on", refusal{400, "InvalidInput", "do not own"}, errOf(guest.Share(ctx, raw.TypeGroup, web.ID, "third")))
	refused(t, "read the owner's quota", notAllowed, guest.Neutron(ctx, http.MethodGet, "/quotas/"+f.ProjectID, nil, nil))
	check(t, f.Neutron(ctx, http.MethodGet, "/quotas/"+f.ProjectID, nil, nil))
	same(t, "tag it", byRelease(f, 0, 403), raw.Status(guest.SetGroupTags(ctx, web.ID, "guest")))
	added, err := guest.CreateRule(ctx, tcp(web, 22))
	if same(t, "add a rule", byRelease(f, 0, 403), raw.Status(err)); f.old {
		refused(t, "the owner deletes the guest's rule", notAllowed, f.DeleteRule(ctx, added.ID))
	}

	rule := must(guest.CreateRule(ctx, raw.Rule{GroupID: guest.group(t, "own").ID, Direction: "ingress", RemoteGroupID: &web.ID}))(t)
	port := must(guest.CreatePort(ctx, raw.Port{NetworkID: must(guest.CreateNetwork(ctx, "net"))(t).ID, Groups: []string{web.ID}}))(t)
	same(t, "the ports that the owner sees", nil, must(f.ListPorts(ctx, url.Values{"security_groups": {web.ID}}))(t))
	refused(t, "unshare from a port", policyInUse, f.DeleteRBACPolicy(ctx, policy.ID))
	refused(t, "retarget", policyInUse, errOf(f.SetRBACTarget(ctx, policy.ID, "third")))
	check(t, guest.DeletePort(ctx, port.ID))
	check(t, f.DeleteRBACPolicy(ctx, policy.ID))
	must(guest.GetRule(ctx, rule.ID))(t)
	refused(t, "read it once unshared", noGroup(web.ID), errOf(guest.GetGroup(ctx, web.ID)))
}

func testSharedAddressGroups(t *testing.T, f fixture) {
	ctx, guest := t.Context(), newFixture(t, f.admin)
	office, own := must(f.CreateAddressGroup(ctx, raw.AddressGroup{Name: "office", Addresses: []string{"10.0.0.0/8"}}))(t), guest.group(t, "own")
	refused(t, "read it unshared", noAddressGroup(office.ID), errOf(guest.GetAddressGroup(ctx, office.ID)))
	refused(t, "use it unshared", noAddressGroup(office.ID), errOf(guest.CreateRule(ctx, fromAddresses(own, office))))

	policy := must(f.Share(ctx, raw.TypeAddressGroup, office.ID, guest.ProjectID))(t)
	same(t, "listed", []raw.AddressGroup{office}, must(guest.ListAddressGroups(ctx, url.Values{"project_id": {f.ProjectID}}))(t))
	refused(t, "add to it", notAllowed, guest.AddAddresses(ctx, office.ID, "192.0.2.1/32"))
	refused(t, "delete it", notAllowed, guest.DeleteAddressGroup(ctx, office.ID))
	rule := must(guest.CreateRule(ctx, fromAddresses(own, office)))(t)
	refused(t, "unshare from a rule", policyInUse, f.DeleteRBACPolicy(ctx, policy.ID))
	check(t, guest.DeleteRule(ctx, rule.ID))
	check(t, f.DeleteAddressGroup(ctx, office.ID))
	refused(t, "the policy of a deleted group", noPolicy, errOf(f.GetRBACPolicy(ctx, policy.ID)))
}
