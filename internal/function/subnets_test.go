package function

import (
	"slices"
	"strings"
	"testing"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/testing/protocmp"
	corev1 "k8s.io/api/core/v1"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
)

const oneTier = `tiers: [{name: web, attachTo: {portTags: [web]}}]`

func subnet(id string, resolvers ...string) neutron.SubnetObservation {
	return neutron.SubnetObservation{ID: id, CIDR: "10.0.0.0/24", Tiers: []string{"web"}, Resolvers: resolvers, DHCPServers: []string{"10.0.0.1"}}
}

func reporting(subnets ...neutron.SubnetObservation) func(string, object) {
	return onAttachment(func(a *neutron.PortAttachment) { a.Status.AtProvider.Policy.Subnets = subnets })
}

// settledOn returns the answer once all is in place on some subnets.
func settledOn(t *testing.T, req *fnv1.RunFunctionRequest, subnets ...neutron.SubnetObservation) *fnv1.RunFunctionResponse {
	t.Helper()
	rsp := call(t, req)
	for range 3 {
		rsp = call(t, settle(t, req, rsp, reporting(subnets...)))
	}
	if !isReady(rsp) {
		t.Fatalf("the policy is not Ready: %v", rsp.GetConditions())
	}
	return rsp
}

// essentialsOf returns the resolvers that web may ask, and the subnets that are ready for it.
func essentialsOf(t *testing.T, rsp *fnv1.RunFunctionResponse) string {
	t.Helper()
	var parts []string
	for _, r := range groupIn(t, rsp.GetDesired(), "web").Spec.ForProvider.Rules {
		if strings.HasPrefix(r.Name, "Essential.DNS") {
			for _, cidr := range r.Remote.CIDRs {
				parts = append(parts, string(cidr))
			}
		}
	}
	slices.Sort(parts)
	return strings.Join(append(slices.Compact(parts), attachmentOf(t, rsp).Spec.ForProvider.Policy.Tiers[0].ReadySubnetIDs...), " ")
}

func TestASubnetIsReadyOnceTheGroupHasItsRules(t *testing.T) {
	a, b, moved := subnet("a", "192.0.2.1"), subnet("b", "192.0.2.9"), subnet("a", "192.0.2.5")
	req := claimed(t, oneTier)
	rsp := call(t, req)
	for i, step := range []struct {
		change func(string, object)
		want   string
		ready  bool
	}{
		{reporting(a), "192.0.2.1/32", false},
		// The group has the spec, and Neutron not yet the rules.
		{func(tier string, o object) {
			if tier == "" {
				reporting(a)(tier, o)
			} else {
				mark(o, neutron.TypeSubResourcesReady, corev1.ConditionFalse, neutron.ReasonApplying, "")
			}
		}, "192.0.2.1/32", false},
		{reporting(a), "192.0.2.1/32 a", false},
		{reporting(a), "192.0.2.1/32 a", true},
		{reporting(a, b), "192.0.2.1/32 192.0.2.9/32 a", false},
		{reporting(a, b), "192.0.2.1/32 192.0.2.9/32 a b", false},
		{reporting(moved), "192.0.2.5/32 a", false},
		{reporting(moved), "192.0.2.5/32 a", true},
	} {
		if rsp = call(t, settle(t, req, rsp, step.change)); essentialsOf(t, rsp) != step.want || isReady(rsp) != step.ready {
			t.Fatalf("run %d: got %q and Ready %t, want %q and %t", i, essentialsOf(t, rsp), isReady(rsp), step.want, step.ready)
		}
	}
}

func TestARestoreKeepsTheEssentials(t *testing.T) {
	req := claimed(t, oneTier)
	before := settledOn(t, req, subnet("a", "192.0.2.1"))
	after := call(t, settle(t, req, before, func(_ string, o object) {
		switch o := o.(type) {
		case *neutron.SecurityGroup:
			o.Status = neutron.SecurityGroupStatus{}
		case *neutron.PortAttachment:
			o.Status = neutron.PortAttachmentStatus{}
		}
	}))
	if diff := cmp.Diff(before.GetDesired().GetResources(), after.GetDesired().GetResources(), protocmp.Transform(), protocmp.IgnoreFields(&fnv1.Resource{}, "ready")); diff != "" {
		t.Errorf("-before, +with no status:\n%s", diff)
	}
}

func TestASubnetWithNoResolverIsNamed(t *testing.T) {
	got := conditionOf(t, settledOn(t, claimed(t, oneTier), subnet("a")), v1alpha1.TypePolicyValid).GetMessage()
	if !strings.Contains(got, "subnet a (10.0.0.0/24) names no resolver") {
		t.Errorf("PolicyValid says %q", got)
	}
}

func TestASubnetThatBreaksAGuardrailBlocksNoEdit(t *testing.T) {
	guarded := func(spec string) *fnv1.RunFunctionRequest {
		req := claimed(t, spec)
		req.Input = structOf(t, `{apiVersion: policy.neutron.fn.crossplane.io/v1alpha1, kind: Guardrails, maxRules: 7}`)
		return req
	}
	a, b := subnet("a", "192.0.2.1"), subnet("b", "192.0.2.9", "192.0.2.17")
	rsp := settledOn(t, guarded(oneTier+", flows: [{name: admin, from: [10.1.0.0/24], to: [web], services: [ssh]}]"), a)
	for range 2 {
		rsp = call(t, settle(t, guarded(oneTier), rsp, reporting(a, b)))
		if got := essentialsOf(t, rsp); got != "192.0.2.1/32 a" || strings.Contains(outline(rsp), "admin") {
			t.Errorf("want the flow revoked and the first subnet kept, got %q in %s", got, outline(rsp))
		}
		if got := appliedOf(t, rsp); !strings.HasPrefix(got, "GroupFailed: the essentials of new or changed subnets are left out: ") || isReady(rsp) {
			t.Errorf("PolicyApplied is %q, and Ready %t", got, isReady(rsp))
		}
	}
}

func TestAGroupIsImportedWithItsSubnetsRules(t *testing.T) {
	req := claimed(t, strings.Replace(oneTier, "name: web", "name: web, import: {name: old}", 1))
	first := call(t, req)
	if got := outline(first); got != "port-attachment: web" {
		t.Errorf("before the subnets are known, the policy composes %s", got)
	}
	if got := essentialsOf(t, call(t, settle(t, req, first, reporting(subnet("a", "192.0.2.1"))))); got != "192.0.2.1/32" {
		t.Errorf("the group is adopted with the resolvers %q", got)
	}
}
