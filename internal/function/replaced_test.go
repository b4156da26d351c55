package function

import (
	"maps"
	"slices"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
)

const twoTiers = `tiers: [{name: web, attachTo: {portTags: [web]}}, {name: db}]`

var allKeys = []string{"port-attachment", "tier-db", "tier-web"}

func wantKeys(t *testing.T, rsp *fnv1.RunFunctionResponse, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, slices.Sorted(maps.Keys(rsp.GetDesired().GetResources()))); diff != "" {
		t.Errorf("composed resources: -want, +got:\n%s", diff)
	}
}

func supply(t *testing.T, req *fnv1.RunFunctionRequest, name string, objects ...string) {
	t.Helper()
	found := &fnv1.Resources{}
	for _, o := range objects {
		found.Items = append(found.Items, &fnv1.Resource{Resource: structOf(t, o)})
	}
	if req.RequiredResources == nil {
		req.RequiredResources = map[string]*fnv1.Resources{}
	}
	req.RequiredResources[v1alpha1.Group+"/"+name] = found
}

func TestEachObjectNamesItsPolicy(t *testing.T) {
	for want, req := range map[string]*fnv1.RunFunctionRequest{"CloudNetworkPolicy/shop": namespaced(t, complete), "CloudNetworkPolicyClaim/shop": claimed(t, complete)} {
		rsp := call(t, req)
		for key := range rsp.GetDesired().GetResources() {
			if got := desiredObject(t, rsp, key).GetAnnotations()[v1alpha1.AnnotationPolicy]; got != want {
				t.Errorf("%s: want %s, got %q", key, want, got)
			}
		}
	}
}

func TestAGroupInUseIsConfirmedOnceItsSubnetsAreKnown(t *testing.T) {
	req := namespaced(t, twoTiers)
	for want, reported := range map[string][]string{v1alpha1.NotSeen: nil, "uid": {"id-web"}} {
		rsp := call(t, settle(t, req, call(t, req), func(_ string, o object) {
			o.SetUID("uid")
			meta.AddAnnotations(o, map[string]string{v1alpha1.AnnotationSeenUID: "that-of-the-backup"})
			if a, ok := o.(*neutron.PortAttachment); ok {
				a.Status.AtProvider.Policy.UnconfirmedGroupIDs = reported
			}
		}))
		for key, want := range map[string]string{"port-attachment": "uid", "tier-web": want, "tier-db": v1alpha1.NotSeen} {
			if got := desiredObject(t, rsp, key).GetAnnotations()[v1alpha1.AnnotationSeenUID]; got != want {
				t.Errorf("%s, with %v reported: want %q, got %q", key, reported, want, got)
			}
		}
	}
}

func TestASupersededCompositeLetsGoOnlyOnceItsSuccessorIsApplied(t *testing.T) {
	const (
		boundElsewhere = `{spec: {resourceRef: {name: shop-new}}, status: {conditions: [{type: PolicyApplied, status: "True"}]}}`
		superseded     = `{conditions: [{type: PolicyApplied, status: "False", reason: Superseded}]}`
	)
	successor := func(applied string) []string {
		return []string{`{status: {conditions: [{type: PolicyApplied, status: "` + applied + `"}]}}`}
	}
	for name, tc := range map[string]struct {
		status           string
		claim, successor []string
		reason           string
		keys             []string
	}{
		"Bound":              {claim: []string{`{spec: {resourceRef: {name: shop-x7k2p}}}`}, reason: v1alpha1.ReasonApplied, keys: allKeys},
		"JustReplaced":       {claim: []string{`{spec: {}}`}, reason: v1alpha1.ReasonApplied, keys: allKeys},
		"ClaimNotYetBack":    {reason: v1alpha1.ReasonApplied, keys: allKeys},
		"NoSuccessorYet":     {claim: []string{boundElsewhere}, reason: v1alpha1.ReasonSuperseded, keys: allKeys},
		"SuccessorIsInvalid": {claim: []string{boundElsewhere}, successor: successor("False"), reason: v1alpha1.ReasonSuperseded, keys: allKeys},
		"SuccessorIsApplied": {claim: []string{boundElsewhere}, successor: successor("True"), reason: v1alpha1.ReasonSuperseded},
		"ReplacedAgain":      {status: superseded, claim: []string{`{spec: {}}`}, reason: v1alpha1.ReasonSuperseded, keys: allKeys},
		"ClaimDeleted":       {status: superseded, reason: v1alpha1.ReasonSuperseded},
	} {
		t.Run(name, func(t *testing.T) {
			req := claimed(t, twoTiers)
			req = settle(t, req, call(t, req), rulesApplied)
			if tc.status != "" {
				req.GetObserved().GetComposite().GetResource().GetFields()["status"].GetStructValue().Fields["conditions"] = structOf(t, tc.status).GetFields()["conditions"]
			}
			supply(t, req, "claim", tc.claim...)
			supply(t, req, "successor", tc.successor...)
			rsp := call(t, req)
			if wantKeys(t, rsp, tc.keys...); conditionOf(t, rsp, v1alpha1.TypePolicyApplied).GetReason() != tc.reason {
				t.Errorf("want %s, got %v", tc.reason, conditionOf(t, rsp, v1alpha1.TypePolicyApplied))
			}
		})
	}
}

func TestAReplacedPolicyFindsItsObjectsBeforeItEditsThem(t *testing.T) {
	req := namespaced(t, twoTiers)
	req = settle(t, req, call(t, req), func(tier string, o object) {
		key := "tier-" + tier
		if tier == "" {
			key = attachmentKind.key
		}
		meta.AddAnnotations(o, map[string]string{"crossplane.io/composition-resource-name": key})
		o.SetOwnerReferences([]metav1.OwnerReference{{Controller: new(true)}})
	})
	replaced := namespaced(t, `tiers: [{name: web}]`)
	replaced.Observed.Composite.Resource.Fields["status"] = req.GetObserved().GetComposite().GetResource().GetFields()["status"]
	for _, r := range req.GetObserved().GetResources() {
		kind := r.GetResource().GetFields()["kind"].GetStringValue()
		if replaced.GetRequiredResources()[v1alpha1.Group+"/"+kind] == nil {
			supply(t, replaced, kind)
		}
		found := replaced.GetRequiredResources()[v1alpha1.Group+"/"+kind]
		found.Items = append(found.Items, r)
	}
	wantKeys(t, call(t, replaced), allKeys...)
}

func TestAPolicyLeavesItsProjectOnlyIfNoGroupIsInUse(t *testing.T) {
	req := namespaced(t, twoTiers)
	for reason, want := range map[xpv2.ConditionReason][]string{
		neutron.ReasonMoving: nil, neutron.ReasonMoveBlocked: allKeys, neutron.ReasonUnreachable: allKeys, "": allKeys,
	} {
		wantKeys(t, call(t, settle(t, req, call(t, req), func(tier string, o object) {
			if mark(o, neutron.TypeSubResourcesReady, corev1.ConditionFalse, neutron.ReasonMoving, ""); tier == "web" {
				mark(o, neutron.TypeSubResourcesReady, corev1.ConditionFalse, reason, "")
			}
		})), want...)
	}
}

func TestAnImportedGroupKeepsItsName(t *testing.T) {
	req := namespaced(t, `tiers: [{name: web, import: {tags: [legacy]}}, {name: db, import: {tags: [old]}, groupName: chosen}]`)
	rsp := call(t, req)
	later := namespaced(t, `tiers: [{name: web}, {name: db, groupName: chosen}]`)
	later.Observed.Resources = settle(t, req, rsp, rulesApplied).GetObserved().GetResources()
	for _, state := range []*fnv1.State{rsp.GetDesired(), call(t, later).GetDesired()} {
		if web, db := groupIn(t, state, "web").Spec.ForProvider.Name, groupIn(t, state, "db").Spec.ForProvider.Name; web != "" || db != "chosen" {
			t.Errorf(`want the names "" and "chosen", got %q and %q`, web, db)
		}
	}
}
