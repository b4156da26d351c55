package controller_test

import (
	"fmt"
	"testing"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/cluster/lab/rig"
)

func TestAddressGroupsAreRemotesOnlyWhereEnforced(t *testing.T) {
	r := rig.New(t)
	enforce := func(on bool) {
		r.Apply(fmt.Sprintf(`{kind: ProviderConfig, metadata: {name: default},
			spec: {addressGroupsEnforced: %t, credentials: {secretRef: {name: openstack, key: clouds.yaml}}}}`, on))
	}
	const (
		byRef    = "addressGroupRef: {name: staff}"
		rejected = "SubResourcesReady=False/Rejected Synced=False"
		wayOut   = "set spec.addressGroupsEnforced: true"
	)
	entry := func(name, ports, remote string) string {
		return fmt.Sprintf("{name: %s, %s}", name, rig.AllowTCP(ports, remote))
	}
	staff := r.Object(v1alpha1.AddressGroupKind, "staff")
	web := r.Group("web").Apply(rig.Rules(ssh, rig.TCP("old", "81", lan))).Await(rig.Settled)

	// Refused: the rule that it was to replace is held, and the rest of the edit goes on.
	wanted := rig.Rules(entry("staff", "22", byRef), rig.TCP("http", "80", lan))
	web.Apply(wanted).Await("SubResourcesReady=False/RevocationBlocked", `"ssh"`, "remote.addressGroupRef", wayOut)
	web.AwaitRules(rig.In(22, office), rig.In(80, lan))
	rule := r.Rule("more").Apply(inWeb, rig.AllowTCP("23", byRef)).Await("Ready=False "+rejected, "remote.addressGroupRef", wayOut)

	enforce(true)
	rule.Await("Ready=False SubResourcesReady=False/WaitingForReference Synced=True", `AddressGroup "staff"`)
	web.Await("SubResourcesReady=False/RevocationBlocked", `AddressGroup "staff"`).Holds(rig.In(22, office), rig.In(80, lan))

	inPlace := func() {
		t.Helper()
		remote := "address-group:" + staff.ID()
		web.AwaitRules(rig.In(22, remote), rig.In(23, remote), rig.In(80, lan)).Await(rig.Settled)
		rule.Await(rig.Settled)
	}
	staff.Spec("managementPolicies: [Observe, Create, Update]").Apply("addresses: [" + office + "]").Await(rig.Settled)
	inPlace()

	// The old address group is orphaned, and the reference follows the new one.
	staff.Delete().AwaitGone()
	staff.Apply("name: successor", "addresses: ["+office+"]").Await(rig.Settled)
	inPlace()

	// Rules that exist may be letting everyone in, so they go, and none is sent again.
	r.Neutron.Reset()
	enforce(false)
	web.AwaitRules(rig.In(80, lan)).Await(rejected, wayOut)
	rule.Await(rejected, wayOut).Delete().AwaitGone()
	web.Apply(rig.Rules(entry("staff", "22", "addressGroupID: "+staff.ID()))).AwaitRules().Await(rejected, "remote.addressGroupID", wayOut)
	if got := web.AtProvider().Rules[0]; got.State != v1alpha1.RuleRejected || len(got.IDs) > 0 {
		t.Errorf("want a rejected entry with no rule, got %+v", got)
	}
	wantWrites(t, r, "DELETE", "DELETE", "DELETE")

	enforce(true)
	web.Await(rig.Settled).Holds(rig.In(22, "address-group:"+staff.ID()))
	r.Neutron.Reset()

	// One answer accounts for all of the rules that name a missing address group.
	const missing = "6f1c0000-0000-4000-8000-00000000000a"
	web.Apply(rig.Rules(entry("gone", "1, 2, 3, 4, 5", "addressGroupID: "+missing), rig.TCP("http", "80", lan))).Await(rejected, `"gone"`, missing)
	web.Holds(rig.In(80, lan))
	wantWrites(t, r, "POST", "POST", "DELETE")
}
