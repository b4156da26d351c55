package function

import (
	"cmp"
	"strings"
	"testing"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/types/known/structpb"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
)

const shortest = `tiers: [{name: web, attachTo: {portTags: [web]}}, {name: db, attachTo: {portTags: [db]}}],
	flows: [{name: sql, from: [web], to: [db], services: [postgres]}]`

func enforcedOf(t *testing.T, rsp *fnv1.RunFunctionResponse) string {
	t.Helper()
	c := conditionOf(t, rsp, v1alpha1.TypePolicyEnforced)
	return strings.TrimPrefix(c.GetStatus().String(), "STATUS_CONDITION_") + " " + c.GetReason() + ": " + c.GetMessage()
}

// having gives the composite a revision, and conditions of some age.
func having(t *testing.T, req *fnv1.RunFunctionRequest, age time.Duration, conditions ...xpv2.Condition) *fnv1.RunFunctionRequest {
	t.Helper()
	for i := range conditions {
		conditions[i].LastTransitionTime = metav1.NewTime(time.Now().Add(-age))
	}
	status, err := encode(xpv2.ConditionedStatus{Conditions: conditions})
	if err != nil {
		t.Fatal(err)
	}
	xr := req.GetObserved().GetComposite().GetResource().GetFields()
	xr["status"] = structpb.NewStructValue(status)
	xr["metadata"].GetStructValue().Fields["annotations"] = structpb.NewStructValue(structOf(t, `{"`+v1alpha1.AnnotationRevision+`": r1}`))
	return req
}

func opened(a *neutron.PortAttachment) {
	a.Status.AtProvider.Policy.Enforcement.Violations = []neutron.Violation{
		{Reason: neutron.ViolationOpen, Message: "port p is open"}, {Reason: neutron.ViolationTest, Message: "a test fails"},
	}
}

func TestPolicyEnforced(t *testing.T) {
	const (
		holds     = "TRUE Enforced: "
		open      = "FALSE PortOpen: port p is open; a test fails"
		stillOpen = "FALSE PortOpen: as before"
		unchecked = "UNKNOWN NotChecked: the ports are checked once"
		unknown   = "UNKNOWN NotChecked: the ports cannot be checked: "
	)
	var (
		wasTrue  = xpv2.Condition{Type: v1alpha1.TypePolicyEnforced, Status: corev1.ConditionTrue, Reason: v1alpha1.ReasonEnforced}
		wasFalse = xpv2.Condition{Type: v1alpha1.TypePolicyEnforced, Status: corev1.ConditionFalse, Reason: "PortOpen", Message: "as before"}
		edit     = strings.Replace(shortest, "postgres", "mysql", 1)
	)
	ofEarlierSpec := func(a *neutron.PortAttachment) { a.Status.AtProvider.Policy.Enforcement.ObservedGeneration-- }
	ofEarlierRules := func(a *neutron.PortAttachment) {
		a.Status.AtProvider.Policy.Enforcement.GroupGenerations[a.Spec.ForProvider.Policy.Tiers[0].GroupRef.Name]--
	}
	portWaits := func(a *neutron.PortAttachment) {
		mark(a, neutron.TypeSubResourcesReady, corev1.ConditionFalse, neutron.ReasonWaitingForReference, "")
		a.Status.AtProvider.Targets[0].State, a.Status.AtProvider.Targets[0].Reason = neutron.RulePending, neutron.ReasonWaitingForReference
	}
	for name, tc := range map[string]struct {
		// spec is that of an edit, if there is one.
		spec   string
		change func(*neutron.PortAttachment)
		was    xpv2.Condition
		// waited is the reason that PolicyApplied has long had, if any.
		waited xpv2.ConditionReason
		want   string
		ready  bool
	}{
		"Holds":  {want: holds, ready: true},
		"Mended": {was: wasFalse, want: holds, ready: true},
		"Opened": {was: wasTrue, change: opened, want: open},
		"NoServersYet": {want: holds, ready: true, change: func(a *neutron.PortAttachment) {
			a.Status.AtProvider.Targets = []neutron.TargetStatus{{Name: "db", State: neutron.RuleApplied}, {Name: "web", State: neutron.RuleApplied}}
		}},

		"NeverJudged":         {change: func(a *neutron.PortAttachment) { a.Status.AtProvider.Policy = nil }, want: unchecked},
		"JudgedAnEarlierSpec": {change: ofEarlierSpec, want: unchecked},
		"JudgedEarlierRules":  {change: ofEarlierRules, want: unchecked},

		"Edit":               {spec: edit, was: wasTrue, want: holds},
		"EditOfTestsOnly":    {spec: shortest + ", tests: [{from: web, to: db, service: ssh, expect: Deny}]", was: wasTrue, want: holds},
		"EditWhileOpen":      {spec: edit, change: opened, was: wasFalse, want: stillOpen},
		"ViolationMidEdit":   {spec: edit, change: opened, was: wasTrue, want: holds},
		"EditAwaitsAVerdict": {change: ofEarlierRules, was: wasTrue, want: holds},
		"NewPort":            {change: portWaits, was: wasTrue, want: holds},
		"StalledEdit":        {spec: edit, was: wasTrue, waited: v1alpha1.ReasonApplying, want: unknown + "tiers db, web: waiting"},
		"StalledEditAndOpen": {spec: edit, change: opened, was: wasTrue, waited: v1alpha1.ReasonApplying, want: open},
		"StalledPort":        {change: portWaits, was: wasTrue, waited: v1alpha1.ReasonApplying, want: unknown},
		"VerdictNeverComes":  {change: ofEarlierSpec, was: wasTrue, waited: v1alpha1.ReasonApplied, want: unknown + "the provider has not judged"},
		"InvalidEdit":        {spec: faulty, was: wasTrue, want: holds + "what is in force"},
		"OpenedWhileInvalid": {spec: faulty, change: opened, was: wasTrue, want: open},
		"UnjudgedAndInvalid": {spec: faulty, change: ofEarlierSpec, was: wasTrue, want: unknown + "nothing is changed until"},
		"CloudCannotBeReached": {was: wasTrue, want: unknown + "tiers db, web: wrong password", change: func(a *neutron.PortAttachment) {
			mark(a, neutron.TypeSubResourcesReady, corev1.ConditionUnknown, neutron.ReasonUnreachable, "wrong password")
		}},
		"Paused": {was: wasTrue, want: unknown, change: func(a *neutron.PortAttachment) {
			mark(a, xpv2.TypeSynced, corev1.ConditionFalse, xpv2.ReasonReconcilePaused, "")
		}},
	} {
		t.Run(name, func(t *testing.T) {
			if tc.change == nil {
				tc.change = func(*neutron.PortAttachment) {}
			}
			conditions := []xpv2.Condition{tc.was}
			if tc.waited != "" {
				conditions = append(conditions, xpv2.Creating(), xpv2.Condition{Type: v1alpha1.TypePolicyApplied, Reason: tc.waited})
			}
			req := settle(t, claimed(t, cmp.Or(tc.spec, shortest)), call(t, claimed(t, shortest)), onAttachment(tc.change))
			rsp := call(t, having(t, req, time.Hour, conditions...))
			if got := enforcedOf(t, rsp); !strings.HasPrefix(got, tc.want) {
				t.Errorf("PolicyEnforced is %q, want %q", got, tc.want)
			}
			if revision := statusOf(t, rsp).AppliedRevision; isReady(rsp) != tc.ready || (revision != "") != tc.ready {
				t.Errorf("Ready is %t and appliedRevision %q, want ready: %t", isReady(rsp), revision, tc.ready)
			}
		})
	}
}

func TestAPolicyThatIsNotEnforcedTakesEdits(t *testing.T) {
	req := settle(t, claimed(t, strings.Replace(shortest, "postgres", "mysql", 1)), call(t, claimed(t, shortest)), onAttachment(opened))
	rsp := call(t, settle(t, req, call(t, req), onAttachment(opened)))
	if got := outline(rsp); appliedOf(t, rsp) != "Applied: " || isReady(rsp) || strings.Contains(got, "old_.") {
		t.Errorf("PolicyApplied is %q and Ready %t, with %s", appliedOf(t, rsp), isReady(rsp), got)
	}
	rules := groupIn(t, rsp.GetDesired(), "db").Spec.ForProvider.Rules
	if got := rules[len(rules)-1].Ports[0].IntValue(); got != 3306 {
		t.Errorf("db is open on %d, want 3306", got)
	}
}

func TestARenameWithATypoNamesThePorts(t *testing.T) {
	req := edited(t, beforeRename, strings.NewReplacer("web", "www", "app", "api", "[a]", "[typo]").Replace(beforeRename))
	var rsp *fnv1.RunFunctionResponse
	for range 5 {
		rsp = call(t, req)
		req = settle(t, req, rsp, onAttachment(func(a *neutron.PortAttachment) {
			for i, target := range a.Spec.ForProvider.Targets {
				s := &a.Status.AtProvider.Targets[i]
				if s.PortIDs = []string{"port-" + string(target.PortTags[0])}; target.PortTags[0] == "typo" {
					s.PortIDs, s.PortCount = nil, 0
				}
			}
		}))
	}
	const want = "AttachmentFailed: tier app: ReleaseHeld: the attachTo of tier api selects no port, so this tier's group stays on the ports port-a: " +
		"correct that attachTo, or remove it to release them on purpose"
	if got := appliedOf(t, rsp); !strings.HasPrefix(got, want) || isReady(rsp) || !strings.Contains(outline(rsp), " old_.app ") {
		t.Errorf("PolicyApplied is %q and Ready %t, with %s", got, isReady(rsp), outline(rsp))
	}
}

func TestWithoutDeleteGroupsOutliveTheLastAttachTo(t *testing.T) {
	const keep = "managementPolicies: [Observe, Create, Update], "
	req := edited(t, keep+shortest, keep+strings.NewReplacer(", attachTo: {portTags: [web]}", "", ", attachTo: {portTags: [db]}", "").Replace(shortest))
	rsp := call(t, req)
	if a := attachmentOf(t, rsp); a != nil || rsp.GetDesired().GetComposite().GetReady() != fnv1.Ready_READY_FALSE {
		t.Fatalf("want the attachment dropped, not emptied, and the policy not Ready: got %+v", a)
	}
	rsp = call(t, settle(t, req, rsp, rulesApplied))
	if rsp = call(t, settle(t, req, rsp, rulesApplied)); attachmentOf(t, rsp) == nil || !isReady(rsp) {
		t.Errorf("no new attachment judges the ports: %v", rsp.GetConditions())
	}
}
