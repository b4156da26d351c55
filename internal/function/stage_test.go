package function

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/crossplane/function-sdk-go/logging"
	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/testing/protocmp"
	"google.golang.org/protobuf/types/known/structpb"
	corev1 "k8s.io/api/core/v1"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
)

const beforeRename = `tiers: [{name: web, essentials: [], attachTo: {portTags: [w]}}, {name: app, essentials: [], attachTo: {portTags: [a]}}],
	flows: [{name: call, from: [web], to: [app], services: [http]}]`

var afterRename = strings.ReplaceAll(beforeRename, "app", "api")

// rulesApplied completes what settle says of a group.
func rulesApplied(_ string, o object) {
	if sg, ok := o.(*neutron.SecurityGroup); ok {
		for _, r := range sg.Spec.ForProvider.Rules {
			sg.Status.AtProvider.Rules = append(sg.Status.AtProvider.Rules, neutron.NamedRuleStatus{Name: r.Name, RuleStatus: neutron.RuleStatus{State: neutron.RuleApplied}})
		}
	}
}

// edited returns the first request after a policy that is in place gets another spec.
func edited(t *testing.T, before, after string) *fnv1.RunFunctionRequest {
	t.Helper()
	return settle(t, namespaced(t, after), call(t, namespaced(t, before)), rulesApplied)
}

// outline names the entries of each desired group, and the attachment's targets.
func outline(rsp *fnv1.RunFunctionResponse) string {
	var parts []string
	resources := rsp.GetDesired().GetResources()
	for _, key := range slices.Sorted(maps.Keys(resources)) {
		parts = append(parts, key+":")
		fields := resources[key].GetResource().GetFields()["spec"].GetStructValue().GetFields()["forProvider"].GetStructValue().GetFields()
		for _, item := range slices.Concat(fields["rules"].GetListValue().GetValues(), fields["targets"].GetListValue().GetValues()) {
			parts = append(parts, strings.TrimSuffix(item.GetStructValue().GetFields()["name"].GetStringValue(), ".tcp.v4"))
		}
	}
	return strings.Join(parts, " ")
}

func TestARenameTakesThreeSteps(t *testing.T) {
	req := edited(t, beforeRename, afterRename)
	for i, want := range []string{
		"port-attachment: app web tier-api: call.from-web tier-app: old_.call.from-web tier-web: call.to-api old_.call.to-app",
		"port-attachment: api web tier-api: call.from-web tier-app: old_.call.from-web tier-web: call.to-api old_.call.to-app",
		"port-attachment: api web tier-api: call.from-web tier-web: call.to-api",
	} {
		rsp := call(t, req)
		if diff := cmp.Diff(want, outline(rsp)); diff != "" {
			t.Fatalf("step %d: -want, +got:\n%s", i+1, diff)
		}
		c, tiers := conditionOf(t, rsp, v1alpha1.TypePolicyApplied), statusOf(t, rsp).Tiers
		if c.GetReason() != v1alpha1.ReasonApplying || c.GetMessage() == "" || strings.Contains(c.GetMessage(), "Blocked") || len(tiers) != 2 {
			t.Errorf("step %d is reported as %v, with the tiers %v", i+1, c, tiers)
		}
		req = settle(t, req, rsp, rulesApplied)
	}
	rsp := call(t, req)
	if c := conditionOf(t, rsp, v1alpha1.TypePolicyApplied); c.GetReason() != v1alpha1.ReasonApplied {
		t.Errorf("the end is reported as %v", c)
	}
	if diff := cmp.Diff(outline(call(t, namespaced(t, afterRename))), outline(rsp)); diff != "" {
		t.Errorf("-a new policy, +the renamed one:\n%s", diff)
	}
}

func TestAStalledRenameNamesBothRules(t *testing.T) {
	req := edited(t, beforeRename, afterRename)
	first := call(t, req)
	rsp := call(t, settle(t, req, first, func(tier string, o object) {
		if tier != "api" {
			rulesApplied(tier, o)
			return
		}
		mark(o, "Ready", corev1.ConditionFalse, "Creating", "")
		mark(o, neutron.TypeSubResourcesReady, corev1.ConditionFalse, neutron.ReasonQuotaExceeded, "no room")
	}))
	for key, r := range first.GetDesired().GetResources() {
		if diff := cmp.Diff(r.GetResource(), rsp.GetDesired().GetResources()[key].GetResource(), protocmp.Transform()); diff != "" {
			t.Errorf("waiting rewrites %s:\n%s", key, diff)
		}
	}
	c := conditionOf(t, rsp, v1alpha1.TypePolicyApplied)
	const want = "GroupFailed: tier api: QuotaExceeded: no room; " +
		`tier app: RevocationBlocked: rule "call.from-web.tcp.v4" stays in force until tier api has rule "call.from-web.tcp.v4" (and 2 more, in tiers app, web)`
	if diff := cmp.Diff(want, c.GetReason()+": "+c.GetMessage()); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
}

func TestATierMayImportARemovedTiersGroup(t *testing.T) {
	const id = "6f1c2d9e-0b7a-4c53-9a41-3e8f5d27c6b0"
	after := strings.Replace(afterRename, "name: api", "name: api, import: {id: "+id+"}", 1)
	req := settle(t, namespaced(t, after), call(t, namespaced(t, beforeRename)), func(tier string, o object) {
		rulesApplied(tier, o)
		if sg, ok := o.(*neutron.SecurityGroup); ok && tier == "app" {
			sg.Status.AtProvider.ID = id
		}
	})
	if got := outline(call(t, req)); strings.Contains(got, "tier-app") {
		t.Errorf("the old object stays, so the new one would be in Conflict for ever: %s", got)
	}
}

func TestASettledImportDoesNotEndAnotherTier(t *testing.T) {
	imports := strings.NewReplacer("name: web,", "name: web, import: {tags: [shop]},")
	req := settle(t, namespaced(t, imports.Replace(afterRename)), call(t, namespaced(t, imports.Replace(beforeRename))), func(tier string, o object) {
		rulesApplied(tier, o)
		if sg, ok := o.(*neutron.SecurityGroup); ok {
			sg.Status.AtProvider.Tags = []string{"shop"}
		}
	})
	if got := outline(call(t, req)); !strings.Contains(got, "tier-app") {
		t.Errorf("the old group goes at once: %s", got)
	}
}

func TestALongWaitNamesWhatIsStillOpen(t *testing.T) {
	for name, tc := range map[string]struct {
		ready string
		// The ages are those of Ready and of PolicyApplied.
		readyAge, appliedAge time.Duration
		blocked              bool
	}{
		"Brief": {"False", 30 * time.Second, 30 * time.Second, false},
		"Long":  {"False", 2 * time.Minute, 2 * time.Minute, true},
		// Saying so has renewed the time.
		"Said":      {"False", 2 * time.Minute, time.Second, true},
		"Moving":    {"False", time.Second, 2 * time.Minute, false},
		"JustBegun": {"True", time.Hour, 30 * time.Second, false},
	} {
		req := edited(t, beforeRename, afterRename)
		req.Observed.Composite.Resource.Fields["status"] = structpb.NewStructValue(structOf(t, fmt.Sprintf(
			`{conditions: [{type: Ready, status: %q, lastTransitionTime: %q}, {type: PolicyApplied, status: "False", reason: Applying, lastTransitionTime: %q}]}`,
			tc.ready, noon.Add(-tc.readyAge).Format(time.RFC3339), noon.Add(-tc.appliedAge).Format(time.RFC3339))))
		f := New(logging.NewNopLogger())
		f.now = func() time.Time { return noon }
		rsp, err := f.RunFunction(t.Context(), req)
		if err != nil {
			t.Fatal(err)
		}
		if got := conditionOf(t, rsp, v1alpha1.TypePolicyApplied).GetMessage(); strings.Contains(got, `; tier app: RevocationBlocked: `) != tc.blocked {
			t.Errorf("%s: the message is %q", name, got)
		}
	}
}

func TestAnInvalidPolicyNamesWhatAnEditLeftOpen(t *testing.T) {
	first := call(t, edited(t, beforeRename, afterRename))
	rsp := call(t, settle(t, namespaced(t, faulty), first, rulesApplied))
	if diff := cmp.Diff(outline(first), outline(rsp)); diff != "" {
		t.Errorf("-before, +while invalid:\n%s", diff)
	}
	const want = `nothing is changed until the spec is valid: spec.flows[0].to[0]: in flow "sql", "bd" is not a tier or a network: ` +
		"correct the name, or declare it in spec.tiers or spec.networks (and 1 more, in the PolicyValid condition); " +
		`tier app: RevocationBlocked: rule "call.from-web.tcp.v4" stays in force until the spec is valid (and 1 more, in tier web)`
	if diff := cmp.Diff(want, conditionOf(t, rsp, v1alpha1.TypePolicyApplied).GetMessage()); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
}

// Each spec is within the limits, and so is each edit once it is made.
func TestAnEditWithNoRoomForItsStepsIsHeld(t *testing.T) {
	attached := func(name string) string {
		return fmt.Sprintf("{name: %s, attachTo: {portTags: [t%s]}}", name, name[1:])
	}
	for name, tc := range map[string]struct {
		// spec names the tiers that are renamed with a prefix.
		spec func(prefix string) string
		want string
		// whole is set if nothing at all is held back.
		whole bool
	}{
		"Entries": {want: "the SecurityGroup of tier hub,", spec: func(prefix string) string {
			return fmt.Sprintf(`tiers: [{name: hub, attachTo: {portTags: [hub]}}, %s], flows: %s`, attached(prefix+"0"), list(260, func(i int) string {
				return fmt.Sprintf("{name: f%d, from: [%s0], to: [hub], services: [tcp/%d]}", i, prefix, 1000+2*i)
			}))
		}},
		"Targets": {want: "the PortAttachment,", spec: func(prefix string) string {
			return fmt.Sprintf(`tiers: %s, flows: %s`, list(130, func(i int) string { return attached(fmt.Sprint(prefix, i)) }), list(130, func(i int) string {
				return fmt.Sprintf("{name: f%d, from: [%s%[1]d], to: [%[2]s%[1]d], services: [tcp/%[3]d]}", i, prefix, 1000+i)
			}))
		}},
		"Bytes": {want: "the composed resources,", spec: func(prefix string) string {
			return fmt.Sprintf(`networks: [{name: net, cidrs: %s}], tiers: %s, flows: [{name: f, from: [net], to: %s, services: [ssh]}]`, addresses(0, 5000),
				list(7, func(i int) string { return attached(fmt.Sprint(prefix, i)) }), list(7, func(i int) string { return fmt.Sprint(prefix, i) }))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			req := edited(t, tc.spec("a"), tc.spec("b"))
			rsp := call(t, req)
			// The old targets are joined by the new ones only in the second step.
			if conditionOf(t, rsp, v1alpha1.TypePolicyApplied).GetReason() != v1alpha1.ReasonEditNotOrdered {
				req = settle(t, req, rsp, rulesApplied)
				rsp = call(t, req)
			}
			if c := conditionOf(t, rsp, v1alpha1.TypePolicyApplied); c.GetReason() != v1alpha1.ReasonEditNotOrdered || !strings.Contains(c.GetMessage(), tc.want) || isReady(rsp) {
				t.Fatalf("got %v, want the edit held for %s", c, tc.want)
			}
			if before := outline(&fnv1.RunFunctionResponse{Desired: req.GetObserved()}); outline(rsp) != before {
				t.Errorf("want the objects as they are:\n%.500s\ngot:\n%.500s", before, outline(rsp))
			}

			t.Log("The way out that the message names works.")
			accepting := structOf(t, "{"+strings.ReplaceAll(tc.spec("b"), "attachTo:", "updateStrategy: RevokeFirst, attachTo:")+"}")
			maps.Copy(req.GetObserved().GetComposite().GetResource().GetFields()["spec"].GetStructValue().GetFields(), accepting.GetFields())
			for range 4 {
				rsp = call(t, req)
				req = settle(t, req, rsp, rulesApplied)
			}
			if !isReady(rsp) {
				t.Errorf("want it Ready, got %v", conditionOf(t, rsp, v1alpha1.TypePolicyApplied))
			}
		})
	}
}
