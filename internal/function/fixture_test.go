package function

import (
	"strings"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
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
	"github.com/provider-neutron/provider-neutron/internal/seal"
)

// The fields of a spec with two tiers, and the same with a fault.
const (
	valid  = `tiers: [{name: web, tags: [shop]}, {name: db}], flows: [{name: sql, from: [web], to: [db], services: [postgres]}]`
	faulty = `tiers: [{name: web}], flows: [{name: sql, from: [web], to: [bd], services: [postgress]}]`
)

// complete is the fields of a spec that composes every kind.
const complete = `tiers: [{name: web, attachTo: {portTags: [web]}}, {name: db, attachTo: {portTags: [db]}, logging: Drop}],
	networks: [{name: ops, groupRef: {name: bastion}}, {name: api, fqdns: [api.example.org]}], flows: [{name: sql, from: [web, ops, api], to: [db], services: [postgres]}]`

// message reads a protobuf message from YAML.
func message[M proto.Message](tb testing.TB, into M, text string) M {
	tb.Helper()
	raw, err := yaml.YAMLToJSON([]byte(strings.ReplaceAll(text, "\t", " ")))
	if err == nil {
		err = protojson.Unmarshal(raw, into)
	}
	if err != nil {
		tb.Fatal(err)
	}
	return into
}

func structOf(tb testing.TB, text string) *structpb.Struct {
	tb.Helper()
	return message(tb, &structpb.Struct{}, text)
}

func requestFor(tb testing.TB, xr string) *fnv1.RunFunctionRequest {
	tb.Helper()
	return &fnv1.RunFunctionRequest{Observed: &fnv1.State{Composite: &fnv1.Resource{Resource: structOf(tb, xr)}, Resources: map[string]*fnv1.Resource{}}}
}

// namespaced returns the first request for the policy shop/shop.
func namespaced(tb testing.TB, spec string) *fnv1.RunFunctionRequest {
	tb.Helper()
	return requestFor(tb, `{kind: CloudNetworkPolicy, metadata: {name: shop, namespace: shop}, spec: {crossplane: {compositionRef: {name: c}}, `+spec+`}}`)
}

// claimed returns the first request for the claim shop/shop.
func claimed(tb testing.TB, spec string) *fnv1.RunFunctionRequest {
	tb.Helper()
	return requestFor(tb, `{kind: XCloudNetworkPolicy, metadata: {name: shop-x7k2p},
		spec: {claimRef: {kind: CloudNetworkPolicyClaim, name: shop, namespace: shop}, compositionRef: {name: c}, resourceRefs: [], `+spec+`}}`)
}

func call(tb testing.TB, req *fnv1.RunFunctionRequest) *fnv1.RunFunctionResponse {
	tb.Helper()
	rsp, err := New(logging.NewNopLogger()).RunFunction(tb.Context(), proto.CloneOf(req))
	if err != nil {
		tb.Fatal(err)
	}
	if len(rsp.GetResults()) > 0 {
		tb.Fatalf("each result is an event on every run: got %v", rsp.GetResults())
	}
	return rsp
}

// unsealed returns an answer less its seals and its policy's name, which have tests of their own.
func unsealed(rsp *fnv1.RunFunctionResponse) *fnv1.RunFunctionResponse {
	rsp = proto.CloneOf(rsp)
	for _, r := range rsp.GetDesired().GetResources() {
		metadata := r.GetResource().GetFields()["metadata"].GetStructValue().GetFields()
		annotations := metadata["annotations"].GetStructValue().GetFields()
		delete(annotations, v1alpha1.AnnotationPolicy)
		if delete(annotations, seal.Annotation); len(annotations) == 0 {
			delete(metadata, "annotations")
		}
	}
	return rsp
}

func groupIn(tb testing.TB, state *fnv1.State, tier string) *neutron.SecurityGroup {
	tb.Helper()
	sg := &neutron.SecurityGroup{}
	if err := decode(state.GetResources()[resourceKey{kind: groupKind, tier: tier}.key()].GetResource(), sg); err != nil {
		tb.Fatal(err)
	}
	return sg
}

// generation is that of a settled object.
const generation = 2

func mark(o object, t xpv2.ConditionType, s corev1.ConditionStatus, r xpv2.ConditionReason, msg string) {
	o.(resource.Conditioned).SetConditions(xpv2.Condition{Type: t, Status: s, Reason: r, Message: msg, ObservedGeneration: generation})
}

// settle does to req what Crossplane, the API server and the provider would do
// with rsp, and then lets change, which may be nil, edit each object.
func settle(tb testing.TB, req *fnv1.RunFunctionRequest, rsp *fnv1.RunFunctionResponse, change func(tier string, o object)) *fnv1.RunFunctionRequest {
	tb.Helper()
	req = proto.CloneOf(req)
	req.Observed.Resources = map[string]*fnv1.Resource{}
	req.Observed.Composite.Resource.Fields["status"] = rsp.GetDesired().GetComposite().GetResource().GetFields()["status"]
	for key, r := range rsp.GetDesired().GetResources() {
		at, _ := keyOf(key, r.GetResource())
		o := at.kind.empty()
		if err := decode(r.GetResource(), &o); err != nil {
			tb.Fatal(err)
		}
		o.SetGeneration(generation)
		o.SetResourceVersion("7")
		o.SetFinalizers([]string{"finalizer.managedresource.crossplane.io"})
		meta.SetExternalName(o, "id-"+at.tier)
		switch o := o.(type) {
		case *neutron.SecurityGroup:
			o.Status.AtProvider.ID = "id-" + at.tier
		case *neutron.PortAttachment:
			for _, target := range o.Spec.ForProvider.Targets {
				o.Status.AtProvider.Targets = append(o.Status.AtProvider.Targets, neutron.TargetStatus{Name: target.Name, State: neutron.RuleApplied, PortCount: 1, PortIDs: []string{"port"}})
			}
			verdict := &neutron.Enforcement{ObservedGeneration: generation, GroupGenerations: map[string]int64{}}
			for _, tier := range o.Spec.ForProvider.Policy.Tiers {
				verdict.GroupGenerations[tier.GroupRef.Name] = generation
			}
			o.Status.AtProvider.Policy = &neutron.PortPolicyObservation{Enforcement: verdict}
		}
		for _, c := range []xpv2.ConditionType{xpv2.TypeReady, xpv2.TypeSynced, neutron.TypeSubResourcesReady} {
			mark(o, c, corev1.ConditionTrue, "Fine", "")
		}
		if change != nil {
			change(at.tier, o)
		}
		s, err := encode(o)
		if err != nil {
			tb.Fatal(err)
		}
		if status := s.GetFields()["status"].GetStructValue(); status != nil {
			status.Fields["fromANewerProvider"] = structpb.NewBoolValue(true)
		}
		req.Observed.Resources[key] = &fnv1.Resource{Resource: s}
	}
	return req
}

// onGroups makes a change for settle that edits only groups.
func onGroups(change func(tier string, sg *neutron.SecurityGroup)) func(string, object) {
	return func(tier string, o object) {
		if sg, ok := o.(*neutron.SecurityGroup); ok {
			change(tier, sg)
		}
	}
}

// onAttachment makes a change for settle that edits the attachment, and has the groups' rules in place.
func onAttachment(change func(a *neutron.PortAttachment)) func(string, object) {
	return func(tier string, o object) {
		rulesApplied(tier, o)
		if a, ok := o.(*neutron.PortAttachment); ok {
			change(a)
		}
	}
}

// attachmentOf returns the desired attachment, or nil.
func attachmentOf(tb testing.TB, rsp *fnv1.RunFunctionResponse) (a *neutron.PortAttachment) {
	tb.Helper()
	if r := rsp.GetDesired().GetResources()[attachmentKind.key]; r != nil {
		if err := decode(r.GetResource(), &a); err != nil {
			tb.Fatal(err)
		}
	}
	return a
}

// isReady derives the composite's readiness as Crossplane does.
func isReady(rsp *fnv1.RunFunctionResponse) bool {
	for _, r := range rsp.GetDesired().GetResources() {
		if r.GetReady() != fnv1.Ready_READY_TRUE {
			return false
		}
	}
	return rsp.GetDesired().GetComposite().GetReady() != fnv1.Ready_READY_FALSE
}

func statusOf(tb testing.TB, rsp *fnv1.RunFunctionResponse) v1alpha1.PolicyStatus {
	tb.Helper()
	var xr composite
	if err := decode(rsp.GetDesired().GetComposite().GetResource(), &xr); err != nil {
		tb.Fatal(err)
	}
	return xr.Status.PolicyStatus
}

// conditionOf returns a condition, which must be meant for the claim too.
func conditionOf(tb testing.TB, rsp *fnv1.RunFunctionResponse, typ string) *fnv1.Condition {
	tb.Helper()
	for _, c := range rsp.GetConditions() {
		if c.GetType() == typ && c.GetTarget() == fnv1.Target_TARGET_COMPOSITE_AND_CLAIM {
			return c
		}
	}
	tb.Fatalf("no %s condition for the claim among %v", typ, rsp.GetConditions())
	return nil
}
