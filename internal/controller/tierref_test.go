package controller_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	policy "github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/rig"
)

// bastion marks an object as one for the tier "bastion" of the policy "ops".
func bastion(o *rig.Object) *rig.Object {
	return o.Metadata(fmt.Sprintf("labels: {%s: bastion}, annotations: {%s: CloudNetworkPolicy/ops}", policy.LabelTier, policy.AnnotationPolicy))
}

func fromBastion(namespace string) string {
	return rig.Rules("{name: ssh, ethertype: IPv4, " + rig.AllowTCP("22", "tierRef: {namespace: "+namespace+", policy: ops, tier: bastion}") + "}")
}

func TestATierRefFollowsItsGroupAndItsExport(t *testing.T) {
	ops := rig.New(t, rig.Stopped())
	shop := ops.Neighbour()
	shop.SetCloud(ops.Project.Cloud)
	ops.Start()
	web := shop.Group("web").Apply(fromBastion(ops.Namespace)).Await(rig.Settled)
	in := func() raw.Group { g, err := ops.Project.GetGroup(t.Context(), web.ID()); ops.Must(err); return g }
	allows := func(tier *rig.Object) {
		t.Helper()
		var want []string
		if tier != nil {
			want = []string{rig.In(22, "group:"+tier.Await(rig.Settled).ID())}
		}
		ops.Await(func() error {
			got := rig.Spell(in().Rules)
			return either(!slices.Equal(got, want), fmt.Errorf("want %v, got %v", want, got), nil)
		})
	}
	missing := web.AtProvider().Rules[0]
	if missing.Reason != v1alpha1.ReasonNotExported || !strings.Contains(missing.Message, "exportTo") {
		t.Errorf("want the entry to give the way out, got %+v", missing)
	}

	t.Log("a tier that is not exported looks like none")
	tier := bastion(ops.Group("first")).Apply("exportTo: [another]").Await(rig.Settled)
	ops.AwaitQuiet()
	allows(nil)
	if got := web.AtProvider().Rules[0]; got.Message != missing.Message {
		t.Errorf("want %q still, got %q", missing.Message, got.Message)
	}

	allows(tier.Apply("exportTo: [" + shop.Namespace + "]"))
	tier.Apply()
	allows(nil)
	allows(tier.Apply(`exportTo: ["*"]`))

	t.Log("the tier's group can go, and the reference finds the next")
	tier.Delete().AwaitGone()
	allows(nil)
	allows(bastion(ops.Group("second")).Apply(`exportTo: ["*"]`))
}

func TestATierRefNeedsNoExportInItsOwnNamespace(t *testing.T) {
	r := rig.New(t)
	tier := bastion(r.Group("bastion")).Apply().Await(rig.Settled)
	r.Group("web").Apply(fromBastion(r.Namespace)).Await(rig.Settled).Holds(rig.In(22, "group:"+tier.ID()))
}

func TestATierRefToAnotherProjectWaitsForItsShare(t *testing.T) {
	ops := rig.New(t, rig.Stopped())
	shop := ops.Neighbour()
	ops.Start()
	tier := bastion(ops.Group("bastion")).Apply(`exportTo: ["*"]`).Await(rig.Settled)
	web := shop.Group("web").Apply(fromBastion(ops.Namespace)).Await("SubResourcesReady=False/WaitingForReference", "to share its group")
	bastion(ops.Object(v1alpha1.RBACPolicyKind, "share")).Apply("securityGroupRef: {name: bastion}", "targetProjectID: "+shop.Project.ProjectID).Await(rig.Settled)
	web.AwaitRules(rig.In(22, "group:"+tier.ID())).Await(rig.Settled)
}
