package controller_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/rig"
)

const webOnTag = "targets: [{name: web, groupRefs: [{name: web}], portTags: [web]}]"

func webPolicy(fields string) string {
	return "policy: {tiers: [{name: web, groupRef: {name: web}, " + fields + "}]}"
}

func policyOf(o *rig.Object) *v1alpha1.PortPolicyObservation {
	return o.Get().(*v1alpha1.PortAttachment).Status.AtProvider.Policy
}

// awaitVerdict waits for one about the present generations, with violations that have just these ids.
func (r portRig) awaitVerdict(pa, group *rig.Object, ids ...string) {
	r.t.Helper()
	r.Await(func() error {
		p := policyOf(pa)
		if p == nil || p.Enforcement == nil || p.Enforcement.ObservedGeneration != pa.Get().GetGeneration() ||
			p.Enforcement.GroupGenerations[group.Name] != group.Get().GetGeneration() {
			return errors.New("no verdict on the present generations")
		}
		var got []string
		for _, v := range p.Enforcement.Violations {
			got = append(got, strings.Fields(fmt.Sprint(v.PortID, " ", v.GroupID, " ", v.RuleID))...)
		}
		return either(!slices.Equal(got, ids), fmt.Errorf("want violations with %v, got %v", ids, p.Enforcement.Violations), nil)
	})
}

// withSubnet gives the rig's ports addresses.
func (r portRig) withSubnet() raw.Subnet {
	r.t.Helper()
	s, err := r.Project.CreateSubnetWith(r.t.Context(), raw.Subnet{NetworkID: r.network, CIDR: "10.0.0.0/24", Resolvers: []string{"192.0.2.53"}})
	r.Must(err)
	return s
}

func TestAVerdictFollowsPortsAndRules(t *testing.T) {
	r := withPorts(t, rig.New(t, watching()))
	r.withSubnet()
	port := r.port(raw.Port{}, "web")
	web := r.Group("web").Apply(rig.Rules(ssh))
	pa := r.attachment("shop").Apply(replaceDefault, webOnTag, webPolicy("")).Await(rig.Settled)
	r.awaitVerdict(pa, web)
	r.carries(port, web.ID())

	t.Log("a group put on by hand is named, and stays")
	debug, err := r.Project.CreateEmptyGroup(t.Context(), raw.Group{Name: "debug"})
	r.Must(err)
	open := r.HandRule(debug.ID, rig.RawTCP(80, vpn))
	r.setGroups(port, web.ID(), debug.ID)
	r.awaitVerdict(pa, web, port, debug.ID, open.ID)
	pa.Await(rig.Settled)

	t.Log("an edit of the tier is judged once it is in place, and not before")
	release := hold(r.Rig, rig.AddsRules)
	web.Apply(rig.Rules(ssh, rig.TCP("http", "80", vpn))).Await("SubResourcesReady=False/Applying")
	if e := policyOf(pa.Reconcile()).Enforcement; e.GroupGenerations["web"] == web.Get().GetGeneration() {
		t.Errorf("the group was judged while it was being applied: %+v", e)
	}
	release()
	r.awaitVerdict(pa, web)
}

func TestAHiddenGroupIsNamedAndNeverLost(t *testing.T) {
	r := withPorts(t, rig.New(t))
	r.withSubnet()
	def, port := r.defaultGroup(), r.port(raw.Port{}, "web")
	web := r.Group("web").Apply()
	pa := r.attachment("shop").Apply(replaceDefault, webOnTag, webPolicy("")).Await(rig.Settled)
	secret, err := r.Admin.CreateGroup(t.Context(), raw.Group{Name: "secret-" + port})
	r.Must(err)
	_, err = r.Admin.SetPortGroups(t.Context(), port, web.ID(), secret.ID)
	r.Must(err)
	r.wrote(port)
	r.awaitVerdict(pa.Reconcile(), web, port, secret.ID)

	pa.Apply(exclusiveMode, webOnTag, webPolicy("")).Await("SubResourcesReady=False/Rejected", secret.ID, "cannot read")
	r.wroteSoFar()
	_, err = r.Admin.SetPortGroups(t.Context(), port, web.ID())
	r.Must(errors.Join(err, r.Admin.DeleteGroup(t.Context(), secret.ID)))
	pa.Delete().AwaitGone()
	r.carries(port, def)
}

func TestAPortKeepsDefaultUntilItsSubnetHasEssentials(t *testing.T) {
	r := withPorts(t, rig.New(t))
	subnet := r.withSubnet()
	def, port := r.defaultGroup(), r.port(raw.Port{}, "web")
	web := r.Group("web").Apply().Await(rig.Settled)
	pa := r.attachment("shop").Apply(replaceDefault, webOnTag, webPolicy("followsSubnets: true")).Await("SubResourcesReady=False/WaitingForReference", subnet.ID)
	r.carries(port, def)
	want := &v1alpha1.PortPolicyObservation{Subnets: []v1alpha1.SubnetObservation{
		{ID: subnet.ID, CIDR: subnet.CIDR, Tiers: []string{"web"}, Resolvers: subnet.Resolvers, DHCPServers: []string{"10.0.0.1"}},
	}}
	if diff := cmp.Diff(want, policyOf(pa)); diff != "" {
		t.Errorf("want the subnet and no verdict (-want +got):\n%s", diff)
	}

	pa.Apply(replaceDefault, webOnTag, webPolicy("followsSubnets: true, readySubnetIDs: ["+subnet.ID+"]")).Await(rig.Settled)
	r.awaitVerdict(pa, web)
	r.wrote(port)
	r.carries(port, web.ID())
}

func TestAMisspeltSelectorIsHeldThroughARestore(t *testing.T) {
	r := withPorts(t, rig.New(t))
	def, web, port := r.defaultGroup(), r.plainGroup("web"), r.port(raw.Port{}, "web")
	pa := r.attachment("shop").Apply(replaceDefault, idOnTag(web, "web")).Await(rig.Settled)
	const held = "SubResourcesReady=False/ReleaseHeld Synced=False"
	pa.Apply(replaceDefault, idOnTag(web, "wbe")).Await(held, port, `"wbe"`, "on purpose")

	r.Stop()
	backup := pa.Get()
	pa.Vanish()
	r.Start()
	backup.SetUID("")
	backup.SetResourceVersion("")
	r.Must(r.Kube.Create(t.Context(), backup))
	pa.Await(held, port)
	r.wroteSoFar(port)

	pa.Patch("spec: {forProvider: {targets: null}}").Await(rig.Settled)
	r.carries(port, def)
}
