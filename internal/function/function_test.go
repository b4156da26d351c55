package function

import (
	"context"
	"errors"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/crossplane/function-sdk-go/logging"
	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/testing/protocmp"
	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apimachinery/pkg/util/validation"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
)

// The keys and names here are in users' clusters: a change replaces their groups.
func TestFirstRun(t *testing.T) {
	got := call(t, namespaced(t, `providerConfigRef: {kind: ProviderConfig, name: mine},
		tiers: [{name: web, description: Web, tags: [b, a], unmanagedRules: Report, updateStrategy: RevokeFirst}, {name: db, groupName: data, egress: Open}],
		flows: [{name: sql, from: [web], to: [db], services: [postgres, tcp/6000-6001]}, {name: pong, from: [db, 10.0.0.1], to: [db], services: ["icmp/0:0"]}]`))
	conditionOf(t, got, v1alpha1.TypePolicyValid).Message = nil // The compiler's advice.

	want := message(t, &fnv1.RunFunctionResponse{}, `
meta: {ttl: 10s}
requirements:
  resources:
    policy.neutron.m.crossplane.io/guardrails: {apiVersion: neutron.m.crossplane.io/v1alpha1, kind: ClusterGuardrails, matchLabels: {}}
conditions:
- {type: PolicyValid, status: STATUS_CONDITION_TRUE, reason: Compiled, target: TARGET_COMPOSITE_AND_CLAIM}
- {type: PolicyApplied, status: STATUS_CONDITION_FALSE, reason: Applying, target: TARGET_COMPOSITE_AND_CLAIM,
   message: "tiers db, web: waiting for the SecurityGroup to be created"}
- {type: PolicyEnforced, status: STATUS_CONDITION_UNKNOWN, reason: NotChecked, target: TARGET_COMPOSITE_AND_CLAIM,
   message: the ports are checked once the policy is applied}
desired:
  composite:
    resource:
      status: {tiers: [{name: db, rules: 5, ready: false}, {name: web, rules: 2, ready: false}]}
  resources:
    port-attachment:
      ready: READY_FALSE
      resource:
        apiVersion: neutron.m.crossplane.io/v1alpha1
        kind: PortAttachment
        metadata: {name: shop-ports-23df971450, namespace: shop}
        spec:
          providerConfigRef: {kind: ProviderConfig, name: mine}
          managementPolicies: ["*"]
          forProvider:
            mode: ReplaceDefault
            policy: {tiers: [{name: db, groupRef: {name: shop-db-5be1f15b08}}, {name: web, groupRef: {name: shop-web-ba10545154}}]}
    tier-db:
      ready: READY_FALSE
      resource:
        apiVersion: neutron.m.crossplane.io/v1alpha1
        kind: SecurityGroup
        metadata: {name: shop-db-5be1f15b08, namespace: shop, labels: {policy.neutron.m.crossplane.io/tier: db}}
        spec:
          providerConfigRef: {kind: ProviderConfig, name: mine}
          managementPolicies: ["*"]
          forProvider:
            name: data
            stateful: true
            rules:
            - {name: open-egress.v4, description: Open egress, direction: egress, ethertype: IPv4, protocol: any, remote: {cidrs: [0.0.0.0/0]}}
            - {name: pong.from-db.icmp-0-0.v4, description: Flow pong, direction: ingress, ethertype: IPv4, protocol: icmp,
               icmp: {type: 0, code: 0}, remote: {self: true}}
            - {name: pong.in.icmp-0-0.v4, description: Flow pong, direction: ingress, ethertype: IPv4, protocol: icmp,
               icmp: {type: 0, code: 0}, remote: {cidrs: [10.0.0.1/32]}}
            - {name: sql.from-web.tcp.v4, description: Flow sql, direction: ingress, ethertype: IPv4, protocol: tcp,
               ports: [5432, 6000-6001], remote: {groupRef: {name: shop-web-ba10545154}}}
    tier-web:
      ready: READY_FALSE
      resource:
        apiVersion: neutron.m.crossplane.io/v1alpha1
        kind: SecurityGroup
        metadata: {name: shop-web-ba10545154, namespace: shop, labels: {policy.neutron.m.crossplane.io/tier: web}}
        spec:
          providerConfigRef: {kind: ProviderConfig, name: mine}
          managementPolicies: ["*"]
          forProvider:
            name: shop-web
            description: Web
            tags: [a, b]
            stateful: true
            unmanagedRules: Report
            updateStrategy: RevokeFirst
            rules:
            - {name: sql.to-db.tcp.v4, description: Flow sql, direction: egress, ethertype: IPv4, protocol: tcp,
               ports: [5432, 6000-6001], remote: {groupRef: {name: shop-db-5be1f15b08}}}
`)
	if diff := cmp.Diff(want, unsealed(got), protocmp.Transform()); diff != "" {
		t.Errorf("RunFunction(...): -want, +got:\n%s", diff)
	}
}

func TestAttachmentAndLog(t *testing.T) {
	const id = "6f1c2d9e-0b7a-4c53-9a41-3e8f5d27c6b0"
	req := namespaced(t, `providerConfigRef: {kind: ProviderConfig, name: mine}, keepGroups: [{name: lb-sg-*}], tiers: [{name: idle},
		{name: web, attachTo: {portTags: [web, prod, web]}}, {name: db, logging: Drop, attachTo: {portIDs: [`+strings.ToUpper(id)+`], serverIDs: [`+id+`]}}]`)
	first := call(t, req)
	want := message(t, &fnv1.State{}, `
resources:
  port-attachment:
    ready: READY_FALSE
    resource:
      apiVersion: neutron.m.crossplane.io/v1alpha1
      kind: PortAttachment
      metadata: {name: shop-ports-23df971450, namespace: shop}
      spec:
        providerConfigRef: {kind: ProviderConfig, name: mine}
        managementPolicies: ["*"]
        forProvider:
          mode: ReplaceDefault
          keepGroups: [{name: lb-sg-*}]
          policy:
            tiers:
            - {name: db, groupRef: {name: shop-db-5be1f15b08}, followsSubnets: true}
            - {name: idle, groupRef: {name: shop-idle-220488cb76}}
            - {name: web, groupRef: {name: shop-web-ba10545154}, followsSubnets: true}
          targets:
          - {name: db, groupRefs: [{name: shop-db-5be1f15b08}], portIDs: [`+id+`], serverIDs: [`+id+`]}
          - {name: web, groupRefs: [{name: shop-web-ba10545154}], portTags: [prod, web]}
  log-db:
    ready: READY_FALSE
    resource:
      apiVersion: neutron.m.crossplane.io/v1alpha1
      kind: SecurityGroupLog
      metadata: {name: shop-db-5be1f15b08, namespace: shop, labels: {policy.neutron.m.crossplane.io/tier: db}}
      spec:
        providerConfigRef: {kind: ProviderConfig, name: mine}
        managementPolicies: ["*"]
        forProvider: {name: shop-db, securityGroupRef: {name: shop-db-5be1f15b08}, event: Drop}
`).GetResources()
	withoutGroups := func(rsp *fnv1.RunFunctionResponse) map[string]*fnv1.Resource {
		resources := maps.Clone(rsp.GetDesired().GetResources())
		maps.DeleteFunc(resources, func(key string, _ *fnv1.Resource) bool { return strings.HasPrefix(key, "tier-") })
		return resources
	}
	if diff := cmp.Diff(want, withoutGroups(unsealed(first)), protocmp.Transform()); diff != "" {
		t.Errorf("RunFunction(...): -want, +got:\n%s", diff)
	}
	last := call(t, settle(t, namespaced(t, valid), first, nil))
	if left := withoutGroups(last); len(left) != 1 || attachmentOf(t, last).Spec.ForProvider.Targets != nil {
		t.Errorf("with no attachTo and no logging, want only an attachment with no targets, got %v", left)
	}
}

func TestOwnGroupByID(t *testing.T) {
	const id = "6f1c2d9e-0b7a-4c53-9a41-3e8f5d27c6b0"
	req := claimed(t, `tiers: [{name: web}], networks: [{name: net, groupID: `+id+`}]`)
	rsp := call(t, settle(t, req, call(t, req), onGroups(func(_ string, sg *neutron.SecurityGroup) { sg.Status.AtProvider.ID = id })))
	if c := conditionOf(t, rsp, v1alpha1.TypePolicyValid); c.GetStatus() != fnv1.Status_STATUS_CONDITION_TRUE || !strings.Contains(c.GetMessage(), "spec.networks[0].groupID: ") {
		t.Errorf("got %v, want True with a warning about the id", c)
	}
}

func TestClaim(t *testing.T) {
	sg := groupIn(t, call(t, claimed(t, valid)).GetDesired(), "web")
	got := []string{sg.Namespace, sg.Spec.ForProvider.Name, sg.Spec.ProviderConfigReference.Kind, sg.Spec.ProviderConfigReference.Name}
	if diff := cmp.Diff([]string{"shop", "shop-web", "ClusterProviderConfig", "default"}, got); diff != "" {
		t.Errorf("namespace, group name and config: -want, +got:\n%s", diff)
	}
}

func TestObjectNames(t *testing.T) {
	long := strings.Repeat("a", 51)
	seen := map[string]bool{}
	for _, c := range []struct{ kind, name, claim, tier string }{
		{v1alpha1.Kind, "a-b", "", "c"},
		{v1alpha1.Kind, "a", "", "b-c"},
		{v1alpha1.LegacyKind, "a", "a", "b-c"},
		{v1alpha1.LegacyKind, "a-x7k2p", "a", "b-c"},
		{v1alpha1.Kind, long, "", "b"},
		{v1alpha1.Kind, long, "", "c"},
		{v1alpha1.Kind, long + ".b", "", "c"},
	} {
		xr := &composite{}
		xr.Kind, xr.Name, xr.claim.Name = c.kind, c.name, c.claim
		name := objectName(xr, c.tier)
		if errs := validation.IsDNS1123Subdomain(name); seen[name] || len(name) > 63 || len(errs) > 0 {
			t.Errorf("objectName(%+v) = %q, which is taken or malformed %v", c, name, errs)
		}
		seen[name] = true
	}
}

func TestReferencesFollowExistingObjects(t *testing.T) {
	req := namespaced(t, valid)
	req = settle(t, req, call(t, req), func(tier string, o object) { o.SetName("restored-" + tier) })
	if got := groupIn(t, call(t, req).GetDesired(), "web").Spec.ForProvider.Rules[0].Remote.GroupRef.Name; got != "restored-db" {
		t.Errorf("web refers to %q, want restored-db", got)
	}
}

func TestAppliedSpecHash(t *testing.T) {
	first := claimed(t, valid)
	applied := call(t, settle(t, first, call(t, first), nil))
	before := statusOf(t, applied)
	want := []v1alpha1.TierStatus{{Name: "db", GroupID: "id-db", Rules: 1, Ready: true}, {Name: "web", GroupID: "id-web", Rules: 1, Ready: true}}
	if diff := cmp.Diff(want, before.Tiers); diff != "" || before.AppliedSpecHash == "" {
		t.Fatalf("hash %q; tiers: -want, +got:\n%s", before.AppliedSpecHash, diff)
	}

	edited := settle(t, claimed(t, strings.Replace(valid, "postgres", "mysql", 1)), applied, nil)
	pending := call(t, edited)
	if got := statusOf(t, pending); got.AppliedSpecHash != before.AppliedSpecHash || got.Tiers[0].Ready {
		t.Errorf("the groups are ready for the old spec only, but the status is %+v", got)
	}
	if got := statusOf(t, call(t, settle(t, edited, pending, nil))).AppliedSpecHash; got == before.AppliedSpecHash || got == "" {
		t.Errorf("the edit is live, but the hash went from %q to %q", before.AppliedSpecHash, got)
	}
}

func TestTTL(t *testing.T) {
	for responsive, want := range map[string]time.Duration{"True": time.Minute, "False": politeTTL} {
		for _, spec := range []string{valid, faulty} {
			req := namespaced(t, spec)
			req = settle(t, req, call(t, req), nil)
			req.Observed.Composite.Resource.Fields["status"] = structpb.NewStructValue(structOf(t, `{conditions: [{type: Responsive, status: "`+responsive+`"}]}`))
			if got := call(t, req).GetMeta().GetTtl().AsDuration(); got != want {
				t.Errorf("with Responsive=%s the TTL is %v, want %v", responsive, got, want)
			}
		}
	}
}

func TestACallStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if rsp, err := New(logging.NewNopLogger()).RunFunction(ctx, namespaced(t, valid)); !errors.Is(err, context.Canceled) || rsp != nil {
		t.Errorf("got %v and the error %v, want only that the call was cancelled", rsp, err)
	}
}

func TestWarningsReachTheClaim(t *testing.T) {
	c := conditionOf(t, call(t, claimed(t, strings.Replace(valid, "postgres", "postgres, icmpv6", 1))), v1alpha1.TypePolicyValid)
	if c.GetStatus() != fnv1.Status_STATUS_CONDITION_TRUE || !strings.HasPrefix(c.GetMessage(), "spec.flows[0].services[1]: ") {
		t.Errorf("got %v, want True with a warning about the second service", c)
	}
}

func TestBadInputChangesNothing(t *testing.T) {
	withInput := namespaced(t, valid)
	withInput.Input = structOf(t, `{guardrails: {}}`)

	cases := map[string]struct {
		reason string
		req    *fnv1.RunFunctionRequest
		causes []string
	}{
		"Faults": {
			reason: "All causes come at once, and the tier that the bad spec dropped stays.",
			req:    claimed(t, faulty),
			causes: []string{`spec.flows[0].to[0]: in flow "sql", "bd"`, "spec.flows[0].services[0]"},
		},
		"UnknownField": {
			reason: "A field from a newer XRD may narrow a flow.",
			req:    claimed(t, strings.Replace(valid, "name: sql", "name: sql, until: noon", 1)),
			causes: []string{"spec.flows[0].until: "},
		},
		"WrongType": {
			reason: "A spec that cannot be read is bad input, and not a fatal error.",
			req:    claimed(t, `tiers: web`),
			causes: []string{"tiers"},
		},
		"NoClaim": {
			reason: "A cluster-scoped composite has no namespace of its own.",
			req:    requestFor(t, `{kind: XCloudNetworkPolicy, metadata: {name: shop}, spec: {`+valid+`}}`),
			causes: []string{"spec.claimRef"},
		},
		"Input": {
			reason: "Limits in the step's input must not be passed over.",
			req:    withInput,
			causes: []string{"the Composition is at fault"},
		},
		"OtherImport": {
			reason: "The API server would refuse this one group, and Crossplane would apply the rest.",
			req:    claimed(t, strings.Replace(valid, "{name: db}", "{name: db, import: {name: legacy}}", 1)),
			causes: []string{`spec.tiers[1].import: tier "db" already has group id-db`},
		},
		"OwnGroup": {
			reason: "A flow with a tier's group as a network would get only one of its sides.",
			req:    claimed(t, strings.Replace(complete, "bastion", groupIn(t, call(t, claimed(t, valid)).GetDesired(), "web").Name, 1)),
			causes: []string{`spec.networks[0].groupRef: this is the group of the policy's own tier "web"`},
		},
		"Oversized": {
			reason: "Crossplane would drop the response and leave the claim Ready.",
			req:    claimed(t, wide(20, 5000, 1)),
			causes: []string{"split the policy"},
		},
	}

	// A bad edit that dropped these policies would let a deletion take the groups.
	first := claimed(t, `managementPolicies: [Observe, Create, Update], `+strings.Replace(complete, "{name: web,", "{name: web, stateful: false, import: {name: old},", 1))
	good := call(t, first)
	for range 2 {
		good = call(t, settle(t, first, good, nil))
	}
	wantStatus := statusOf(t, good)
	for i := range wantStatus.Tiers {
		wantStatus.Tiers[i].Ready = false
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			got := call(t, settle(t, tc.req, good, nil))
			if diff := cmp.Diff(good.GetDesired().GetResources(), got.GetDesired().GetResources(), protocmp.Transform()); diff != "" {
				t.Errorf("%s\nresources: -before, +after:\n%s", tc.reason, diff)
			}
			if diff := cmp.Diff(wantStatus, statusOf(t, got)); diff != "" {
				t.Errorf("%s\nstatus: -want, +got:\n%s", tc.reason, diff)
			}
			c := conditionOf(t, got, v1alpha1.TypePolicyValid)
			if c.GetStatus() != fnv1.Status_STATUS_CONDITION_FALSE || got.GetDesired().GetComposite().GetReady() != fnv1.Ready_READY_FALSE ||
				conditionOf(t, got, v1alpha1.TypePolicyApplied).GetStatus() != fnv1.Status_STATUS_CONDITION_FALSE {
				t.Errorf("%s\nwant neither valid, applied nor ready, got %v and %v", tc.reason, got.GetConditions(), got.GetDesired().GetComposite())
			}
			for _, cause := range tc.causes {
				if !strings.Contains(c.GetMessage(), cause) {
					t.Errorf("%s\nmessage %q lacks %q", tc.reason, c.GetMessage(), cause)
				}
			}
		})
	}
}

func TestOtherStepsAreUntouched(t *testing.T) {
	const earlier = `{resource: {apiVersion: neutron.m.crossplane.io/v1alpha1, kind: SecurityGroup, metadata: {name: extra}}, ready: READY_FALSE}`
	for name, spec := range map[string]string{"Valid": valid, "Invalid": faulty} {
		t.Run(name, func(t *testing.T) {
			req := namespaced(t, spec)
			req.Context = structOf(t, `{environment: prod}`)
			req.Desired = message(t, &fnv1.State{}, `{composite: {resource: {status: {theirs: 1}}}, resources: {tier-extra: `+earlier+`}}`)
			req.Observed.Resources["tier-extra"] = message(t, &fnv1.Resource{}, earlier)
			req.Observed.Resources["port-attachment-2"] = message(t, &fnv1.Resource{}, strings.Replace(earlier, "SecurityGroup", "PortAttachment", 1))
			req.Observed.Resources["later"] = message(t, &fnv1.Resource{}, earlier)
			req.Observed.Resources["tier-notes"] = message(t, &fnv1.Resource{}, `{resource: {apiVersion: v1, kind: ConfigMap}}`)

			rsp := call(t, req)
			resources := rsp.GetDesired().GetResources()
			if diff := cmp.Diff(req.GetDesired().GetResources()["tier-extra"], resources["tier-extra"], protocmp.Transform()); diff != "" {
				t.Errorf("an earlier step's resource: -want, +got:\n%s", diff)
			}
			if resources["later"] != nil || resources["port-attachment-2"] != nil || resources["tier-notes"] != nil {
				t.Errorf("a later step's resource was taken over: %v", resources)
			}
			if diff := cmp.Diff(req.GetContext(), rsp.GetContext(), protocmp.Transform()); diff != "" {
				t.Errorf("context: -want, +got:\n%s", diff)
			}
			if status := rsp.GetDesired().GetComposite().GetResource().GetFields()["status"].GetStructValue(); status.GetFields()["theirs"] == nil {
				t.Errorf("an earlier step's status is gone: %v", status)
			}
		})
	}
}

func TestKeyOfAnEarlierStep(t *testing.T) {
	req := namespaced(t, valid)
	req.Desired = message(t, &fnv1.State{}, `{resources: {tier-web: {resource: {apiVersion: v1, kind: ConfigMap}}}}`)
	rsp := call(t, req)
	if diff := cmp.Diff(req.GetDesired().GetResources(), rsp.GetDesired().GetResources(), protocmp.Transform()); diff != "" {
		t.Errorf("resources: -want, +got:\n%s", diff)
	}
	if c := conditionOf(t, rsp, v1alpha1.TypePolicyValid); !strings.Contains(c.GetMessage(), `"tier-web"`) {
		t.Errorf("got %v, want the key named", c)
	}
}

func TestNoCompositeIsFatal(t *testing.T) {
	rsp, err := New(logging.NewNopLogger()).RunFunction(t.Context(), &fnv1.RunFunctionRequest{})
	if err != nil || len(rsp.GetResults()) != 1 || rsp.GetResults()[0].GetSeverity() != fnv1.Severity_SEVERITY_FATAL {
		t.Errorf("RunFunction(...) = %v, %v; want one fatal result", rsp, err)
	}
}

func TestLongMessagesAreCut(t *testing.T) {
	part := strings.Repeat("x", maxMessage/3)
	if got, want := join([]string{part, part, part, part}), part+"; "+part+"; and 2 more"; got != want {
		t.Errorf("join(...) has %d bytes and ends in %q, want two parts and a count", len(got), got[len(got)-12:])
	}
}
