package function

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/testing/protocmp"
	"google.golang.org/protobuf/types/known/structpb"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
)

func appliedOf(t *testing.T, rsp *fnv1.RunFunctionResponse) string {
	t.Helper()
	c := conditionOf(t, rsp, v1alpha1.TypePolicyApplied)
	return c.GetReason() + ": " + c.GetMessage()
}

func TestManagementPoliciesComeAndGo(t *testing.T) {
	last := call(t, claimed(t, complete))
	for _, step := range []struct {
		field    string
		policies []any
		applied  string
	}{
		{`managementPolicies: [Update, Observe, Create], `, []any{"Create", "Observe", "Update"}, "Applied: tiers db, web: managementPolicies lack Delete, so the group outlives its tier"},
		{``, []any{"*"}, "Applied: "},
	} {
		req := claimed(t, step.field+complete)
		rsp := call(t, settle(t, req, last, nil))
		for key, r := range rsp.GetDesired().GetResources() {
			got := r.GetResource().GetFields()["spec"].GetStructValue().GetFields()["managementPolicies"].GetListValue().AsSlice()
			if !slices.Equal(got, step.policies) || r.GetReady() != fnv1.Ready_READY_FALSE {
				t.Errorf("%s has policies %v and is %v, want %v and not ready until it has them", key, got, r.GetReady(), step.policies)
			}
		}
		last = call(t, settle(t, req, rsp, nil))
		if got := appliedOf(t, last); got != step.applied {
			t.Errorf("PolicyApplied is %q, want %q", got, step.applied)
		}
	}
}

func TestImport(t *testing.T) {
	req := claimed(t, `tiers: [{name: web, stateful: false, import: {name: old}}]`)
	got := groupIn(t, call(t, req).GetDesired(), "web").Spec.ForProvider
	if diff := cmp.Diff(neutron.SecurityGroupParameters{Name: "old", Stateful: new(false), Import: &neutron.Import{Name: "old"}}, got); diff != "" {
		t.Errorf("forProvider: -want, +got:\n%s", diff)
	}

	// The API server would refuse to add it, and there is nothing left to adopt.
	rsp := call(t, settle(t, claimed(t, `tiers: [{name: web, import: {name: shop-web}}]`), call(t, claimed(t, `tiers: [{name: web}]`)),
		onGroups(func(_ string, sg *neutron.SecurityGroup) { sg.Status.AtProvider.Name = "shop-web" })))
	if from := groupIn(t, rsp.GetDesired(), "web").Spec.ForProvider.Import; from != nil || appliedOf(t, rsp) != "Applied: " {
		t.Errorf("importing the tier's own group gives import %+v and %q, want no change", from, appliedOf(t, rsp))
	}
}

func TestLogOfAnObservedTier(t *testing.T) {
	req := claimed(t, `tiers: [{name: web, logging: Drop, import: {name: old}, managementPolicies: [Observe]}]`)
	got := appliedOf(t, call(t, settle(t, req, call(t, req), func(_ string, o object) {
		if _, ok := o.(*neutron.SecurityGroupLog); ok {
			mark(o, neutron.TypeSubResourcesReady, corev1.ConditionFalse, neutron.ReasonNotFound, "name the log to adopt")
		}
	})))
	if !strings.HasPrefix(got, "LogFailed: tier web: NotFound: ") || !strings.HasSuffix(got, "leave logging out") {
		t.Errorf("PolicyApplied is %q, want advice that a policy can follow", got)
	}
}

func TestCauseNamesFlows(t *testing.T) {
	// The two long flows merge into one entry, whose name has room for only the first.
	a, b := strings.Repeat("a", 60), strings.Repeat("b", 60)
	req := claimed(t, `tiers: [{name: web}], flows: [{name: fine, from: [anywhere], to: [web], services: [udp/53]},
		{name: `+a+`, from: [anywhere], to: [web], services: [tcp/80]}, {name: `+b+`, from: [anywhere], to: [web], services: [tcp/81]}]`)
	first := call(t, req)
	merged := groupIn(t, first.GetDesired(), "web").Spec.ForProvider.Rules[0].Name
	for name, status := range map[string]neutron.RuleStatus{
		"Rejected":          {State: neutron.RuleRejected, Reason: neutron.ReasonRejected},
		"QuotaExceeded":     {State: neutron.RuleRejected, Reason: neutron.ReasonQuotaExceeded},
		"RevocationBlocked": {State: neutron.RulePending, Reason: neutron.ReasonWaitingForReference, BlocksRevocation: true},
		"Drifted":           {State: neutron.RulePending, Reason: neutron.ReasonDrifted},
	} {
		t.Run(name, func(t *testing.T) {
			got := appliedOf(t, call(t, settle(t, req, first, onGroups(func(_ string, o *neutron.SecurityGroup) {
				o.Status.AtProvider.Rules = []neutron.NamedRuleStatus{{Name: merged, RuleStatus: status}}
				mark(o, neutron.TypeSubResourcesReady, corev1.ConditionFalse, xpv2.ConditionReason(name), "any words")
			}))))
			if want := "GroupFailed: tier web: " + name + " in flows " + a + ", " + b + ": any words"; got != want {
				t.Errorf("PolicyApplied is %q, want %q", got, want)
			}
		})
	}
}

func TestAppliedRevision(t *testing.T) {
	edited := strings.Replace(valid, "postgres", "mysql", 1)
	last := call(t, claimed(t, faulty))
	for i, step := range []struct{ spec, revision, want string }{
		{valid, "created", ""},
		{valid, "created", "created"},
		{valid, "no-op", "no-op"},
		{edited, "edited", ""},
		// The groups now have the edit, and the hash is still that of the first spec.
		{valid, "reverted", ""},
		{valid, "reverted", "reverted"},
		{faulty, "reverted", ""},
	} {
		req := settle(t, claimed(t, step.spec), last, nil)
		req.Observed.Composite.Resource.Fields["metadata"].GetStructValue().Fields["annotations"] = structpb.NewStructValue(
			structOf(t, `{"`+v1alpha1.AnnotationRevision+`": `+step.revision+`}`))
		last = call(t, req)
		if got := statusOf(t, last).AppliedRevision; got != step.want {
			t.Errorf("run %d: appliedRevision is %q, want %q", i, got, step.want)
		}
	}
}

// A resource that is composed late does not count towards the composite's readiness.
func TestAllIsComposedAtOnce(t *testing.T) {
	got := map[string]fnv1.Ready{}
	for key, r := range call(t, claimed(t, complete)).GetDesired().GetResources() {
		got[key] = r.GetReady()
	}
	const no = fnv1.Ready_READY_FALSE
	if diff := cmp.Diff(map[string]fnv1.Ready{"tier-web": no, "tier-db": no, "log-db": no, "port-attachment": no}, got); diff != "" {
		t.Errorf("the first run's resources: -want, +got:\n%s", diff)
	}
}

// Crossplane deletes a resource whose key changes.
func TestKeysSurviveARewrite(t *testing.T) {
	names := func(spec string) map[string]string {
		out := map[string]string{}
		for key, r := range call(t, claimed(t, spec)).GetDesired().GetResources() {
			out[key] = r.GetResource().GetFields()["metadata"].GetStructValue().GetFields()["name"].GetStringValue()
		}
		return out
	}
	before := names(complete)
	after := names(`tiers: [{name: a}, {name: db, groupName: data, logging: All}, {name: web, attachTo: {portTags: [other]}}]`)
	if delete(after, "tier-a"); !maps.Equal(before, after) {
		t.Errorf("keys and names went from %v to %v", before, after)
	}
}

// Each difference between two answers would be a write to the composite.
func TestSameRequestSameAnswer(t *testing.T) {
	good := call(t, claimed(t, complete))
	for _, spec := range []string{complete, faulty} {
		req := settle(t, claimed(t, spec), good, nil)
		first := call(t, req)
		for range 10 {
			if diff := cmp.Diff(first, call(t, req), protocmp.Transform()); diff != "" {
				t.Fatalf("-first, +later:\n%s", diff)
			}
		}
	}
}

func TestWhatMayLeakIsToldWhichObjectWasSeen(t *testing.T) {
	const spec = `tiers: [{name: kept, managementPolicies: [Observe, Create, Update]}, {name: owned},
		{name: watched, import: {name: old}, managementPolicies: [Observe]}]`
	first := namespaced(t, spec)
	second := settle(t, first, call(t, first), func(tier string, o object) {
		o.SetUID(types.UID("uid-of-" + tier))
		meta.RemoveAnnotations(o, meta.AnnotationKeyExternalName) // It has yet to create anything.
	})
	invalid := namespaced(t, faulty)
	invalid.Observed.Resources = second.GetObserved().GetResources()

	for name, tc := range map[string]struct {
		req  *fnv1.RunFunctionRequest
		want string
	}{"New": {first, "none"}, "Seen": {second, "uid-of-kept"}, "Invalid": {invalid, "uid-of-kept"}} {
		t.Run(name, func(t *testing.T) {
			desired, got := unsealed(call(t, tc.req)).GetDesired(), map[string]map[string]string{}
			for _, tier := range []string{"kept", "owned", "watched"} {
				got[tier] = groupIn(t, desired, tier).Annotations
			}
			want := map[string]map[string]string{"kept": {"policy.neutron.m.crossplane.io/seen-uid": tc.want}, "owned": nil, "watched": nil}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("annotations: -want, +got:\n%s", diff)
			}
		})
	}
}
