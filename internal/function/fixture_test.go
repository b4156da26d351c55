package function

import (
	"strings"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/crossplane/function-sdk-go/logging"
	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
)

// The fields of a spec with two tiers, and the same with a fault.
const (
	valid  = `tiers: [{name: web, tags: [shop]}, {name: db}], flows: [{name: sql, from: [web], to: [db], services: [postgres]}]`
	faulty = `tiers: [{name: web}], flows: [{name: sql, from: [web], to: [bd], services: [postgress]}]`
)

// message reads a protobuf message from YAML.
func message[M proto.Message](t *testing.T, into M, text string) M {
	t.Helper()
	raw, err := yaml.YAMLToJSON([]byte(strings.ReplaceAll(text, "\t", " ")))
	if err == nil {
		err = protojson.Unmarshal(raw, into)
	}
	if err != nil {
		t.Fatal(err)
	}
	return into
}

func object(t *testing.T, text string) *structpb.Struct {
	t.Helper()
	return message(t, &structpb.Struct{}, text)
}

func requestFor(t *testing.T, xr string) *fnv1.RunFunctionRequest {
	t.Helper()
	return &fnv1.RunFunctionRequest{Observed: &fnv1.State{Composite: &fnv1.Resource{Resource: object(t, xr)}, Resources: map[string]*fnv1.Resource{}}}
}

// namespaced returns the first request for the policy shop/shop.
func namespaced(t *testing.T, spec string) *fnv1.RunFunctionRequest {
	t.Helper()
	return requestFor(t, `{kind: CloudNetworkPolicy, metadata: {name: shop, namespace: shop}, spec: {crossplane: {compositionRef: {name: c}}, `+spec+`}}`)
}

// claimed returns the first request for the claim shop/shop.
func claimed(t *testing.T, spec string) *fnv1.RunFunctionRequest {
	t.Helper()
	return requestFor(t, `{kind: XCloudNetworkPolicy, metadata: {name: shop-x7k2p},
		spec: {claimRef: {kind: CloudNetworkPolicyClaim, name: shop, namespace: shop}, compositionRef: {name: c}, resourceRefs: [], `+spec+`}}`)
}

func call(t *testing.T, req *fnv1.RunFunctionRequest) *fnv1.RunFunctionResponse {
	t.Helper()
	rsp, err := New(logging.NewNopLogger()).RunFunction(t.Context(), proto.CloneOf(req))
	if err != nil {
		t.Fatal(err)
	}
	if len(rsp.GetResults()) > 0 {
		t.Fatalf("each result is an event on every run: got %v", rsp.GetResults())
	}
	return rsp
}

func groupIn(t *testing.T, state *fnv1.State, tier string) *neutron.SecurityGroup {
	t.Helper()
	sg := &neutron.SecurityGroup{}
	if err := decode(state.GetResources()[keyOf(tier)].GetResource(), sg); err != nil {
		t.Fatal(err)
	}
	return sg
}

// generation is that of a settled group.
const generation = 2

func mark(sg *neutron.SecurityGroup, t xpv2.ConditionType, s corev1.ConditionStatus, r xpv2.ConditionReason, msg string) {
	sg.SetConditions(xpv2.Condition{Type: t, Status: s, Reason: r, Message: msg, ObservedGeneration: generation})
}

// settle does to req what Crossplane, the API server and the provider would do
// with rsp, and then lets change, which may be nil, edit each group.
func settle(t *testing.T, req *fnv1.RunFunctionRequest, rsp *fnv1.RunFunctionResponse, change func(tier string, sg *neutron.SecurityGroup)) *fnv1.RunFunctionRequest {
	t.Helper()
	req = proto.CloneOf(req)
	req.Observed.Resources = map[string]*fnv1.Resource{}
	req.Observed.Composite.Resource.Fields["status"] = rsp.GetDesired().GetComposite().GetResource().GetFields()["status"]
	for key := range rsp.GetDesired().GetResources() {
		tier := strings.TrimPrefix(key, keyPrefix)
		sg := groupIn(t, rsp.GetDesired(), tier)
		sg.Generation, sg.ResourceVersion, sg.Finalizers = generation, "7", []string{"finalizer.managedresource.crossplane.io"}
		sg.Annotations = map[string]string{"crossplane.io/external-name": "id-" + tier}
		sg.Spec.ManagementPolicies = xpv2.ManagementPolicies{xpv2.ManagementActionAll}
		sg.Status.AtProvider.ID = "id-" + tier
		for _, c := range []xpv2.ConditionType{xpv2.TypeReady, xpv2.TypeSynced, neutron.TypeSubResourcesReady} {
			mark(sg, c, corev1.ConditionTrue, "Fine", "")
		}
		if change != nil {
			change(tier, sg)
		}
		s, err := encode(sg)
		if err != nil {
			t.Fatal(err)
		}
		s.Fields["status"].GetStructValue().Fields["fromANewerProvider"] = structpb.NewBoolValue(true)
		req.Observed.Resources[key] = &fnv1.Resource{Resource: s}
	}
	return req
}

func statusOf(t *testing.T, rsp *fnv1.RunFunctionResponse) v1alpha1.PolicyStatus {
	t.Helper()
	var xr composite
	if err := decode(rsp.GetDesired().GetComposite().GetResource(), &xr); err != nil {
		t.Fatal(err)
	}
	return xr.Status.PolicyStatus
}

// conditionOf returns a condition, which must be meant for the claim too.
func conditionOf(t *testing.T, rsp *fnv1.RunFunctionResponse, typ string) *fnv1.Condition {
	t.Helper()
	for _, c := range rsp.GetConditions() {
		if c.GetType() == typ && c.GetTarget() == fnv1.Target_TARGET_COMPOSITE_AND_CLAIM {
			return c
		}
	}
	t.Fatalf("no %s condition for the claim among %v", typ, rsp.GetConditions())
	return nil
}
