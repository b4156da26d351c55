//go:build !e2e || lint

package controller_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/cluster/lab/proxy"
	"github.com/provider-neutron/provider-neutron/cluster/lab/rig"
	"github.com/provider-neutron/provider-neutron/cluster/lab/sim"
)

func TestAMissingExtensionIsNamedAndBlocksNoDeletion(t *testing.T) {
	r := rig.New(t, rig.Simulated(sim.WithoutExtensions(sim.ExtensionAddressGroups, sim.ExtensionRBAC, sim.ExtensionLogging)))
	of := "securityGroupID: " + r.HandGroup("web").ID
	for extension, o := range map[string]*rig.Object{
		sim.ExtensionAddressGroups: r.Object(v1alpha1.AddressGroupKind, "x").Apply("import: {name: x}"),
		sim.ExtensionRBAC:          r.Object(v1alpha1.RBACPolicyKind, "x").Apply(of, "targetProjectID: "+partnerA),
		sim.ExtensionLogging:       r.Object(v1alpha1.SecurityGroupLogKind, "x").Apply(of),
	} {
		o.Await("Ready=False Progressing=False SubResourcesReady=False/Rejected", "lacks the "+extension+" extension").Delete().AwaitGone()
	}
	r.NoWrites()
}

func TestAnAddressStaysUntilWhatOverlapsItIsAdded(t *testing.T) {
	r := rig.New(t)
	k := addressGroupKind(t, r)
	o := r.Object(k.name, "a").Apply(k.versions[0].spec).Await(rig.Settled)
	r.Neutron.Before(func(req proxy.Request) proxy.Action {
		if strings.HasSuffix(req.Path, "/add_addresses") {
			return proxy.Respond(http.StatusBadRequest, nil, `{"NeutronError": {"type": "BadRequest", "message": "Not here"}}`)
		}
		return nil
	})
	o.Apply("addresses: [10.0.0.0/16]").Await("Ready=True SubResourcesReady=False/RevocationBlocked Synced=False", "10.0.0.0/24 stays", "Not here")
	wantHeld(t, k.held(), "a () 10.0.0.0/24")
	r.Neutron.Before(nil)

	var many []string
	for i := range 250 {
		many = append(many, fmt.Sprint("10.0.0.", i))
	}
	o.Apply("addresses: [" + strings.Join(many, ", ") + "]").Await(rig.Settled)
	if got := *o.Get().(*v1alpha1.AddressGroup).Status.AtProvider.AddressCount; got != len(many) {
		t.Errorf("want %d addresses, got %d", len(many), got)
	}
	o.Apply().Await(rig.Settled)
	wantHeld(t, k.held(), "a () ")
}
