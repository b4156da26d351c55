package function

import (
	"testing"
	"time"

	xrdv1 "github.com/crossplane/crossplane/apis/v2/apiextensions/v1"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/crossplane/function-sdk-go/logging"
	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/types/known/structpb"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
)

var noon = time.Date(2026, time.June, 1, 12, 0, 0, 0, time.UTC)

func responsive(s corev1.ConditionStatus, age time.Duration) *composite {
	xr := &composite{}
	xr.Status.SetConditions(xpv2.Condition{Type: xrdv1.TypeResponsive, Status: s, LastTransitionTime: metav1.NewTime(noon.Add(-age))})
	return xr
}

func TestPace(t *testing.T) {
	closed, open, cooled := responsive(corev1.ConditionTrue, 0), responsive(corev1.ConditionFalse, 5*time.Minute), responsive(corev1.ConditionFalse, time.Hour)
	cases := map[string]struct {
		xr       *composite
		applying bool
		// alone is the TTL of a small policy, and crowded that of a large one or of one among many.
		alone, crowded time.Duration
	}{
		"Idle":            {closed, false, time.Minute, time.Minute},
		"Applying":        {closed, true, 10 * time.Second, 30 * time.Second},
		"Open":            {open, false, politeTTL, politeTTL},
		"OpenAndApplying": {open, true, 500 * time.Millisecond, politeTTL},
		"CooledDown":      {cooled, false, time.Minute, time.Minute},
		"LongerCooldown":  {cooled, true, politeTTL, politeTTL},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			p := newTTLLimiter()
			got := []time.Duration{p.ttl(noon, tc.xr, "tag", 200, tc.applying), p.ttl(noon, tc.xr, "tag", 4, tc.applying)}
			for range 100 {
				p.ttl(noon, tc.xr, "tag", 4, tc.applying)
			}
			got = append(got, p.ttl(noon, tc.xr, "tag", 4, tc.applying), p.ttl(noon.Add(time.Second), tc.xr, "tag", 4, tc.applying))
			if diff := cmp.Diff([]time.Duration{tc.crowded, tc.alone, tc.crowded, tc.alone}, got); diff != "" {
				t.Errorf("large, small, in a crowd, after it: -want, +got:\n%s", diff)
			}
		})
	}
}

// An open breaker lets one event through every 30 seconds, so it needs no polling once so long has passed without any.
func TestAnOpenBreakerIsPolledOnlyAfterAChange(t *testing.T) {
	p, xr, other := newTTLLimiter(), responsive(corev1.ConditionFalse, 0), responsive(corev1.ConditionFalse, 0)
	other.UID = "other"
	for _, run := range []struct {
		at   time.Duration
		xr   *composite
		tag  string
		want time.Duration
	}{
		{0, xr, "a", politeTTL},
		{30 * time.Second, xr, "a", politeTTL},
		{35 * time.Second, xr, "a", slowTTL},
		{35 * time.Second, other, "a", politeTTL},
		{65 * time.Second, xr, "a", slowTTL},
		{70 * time.Second, xr, "b", politeTTL},
		{100 * time.Second, xr, "b", politeTTL},
		{105 * time.Second, xr, "b", slowTTL},
	} {
		if got := p.ttl(noon.Add(run.at), run.xr, run.tag, 4, false); got != run.want {
			t.Errorf("after %v, request %s has the TTL %v, want %v", run.at, run.tag, got, run.want)
		}
	}
}

func TestOnlyProgressIsKeptBack(t *testing.T) {
	const earlier = "an earlier message"
	// db is in place, and web has yet to hear from the provider.
	progress := func(tier string, o object) {
		if tier == "web" {
			o.SetGeneration(generation + 1)
		}
	}
	failure := func(_ string, o object) { mark(o, xpv2.TypeSynced, corev1.ConditionFalse, "Broken", "broken") }
	type tiers = []v1alpha1.TierStatus
	behind := tiers{{Name: "db", Rules: 1}, {Name: "web", Rules: 1}}
	cases := map[string]struct {
		age    time.Duration
		reason xpv2.ConditionReason
		tiers  tiers
		change func(string, object)
		kept   bool
	}{
		"Progress":      {time.Second, v1alpha1.ReasonApplying, behind, progress, true},
		"LongAgo":       {steadyFor, v1alpha1.ReasonApplying, behind, progress, false},
		"WrongClock":    {-time.Hour, v1alpha1.ReasonApplying, behind, progress, false},
		"Done":          {time.Second, v1alpha1.ReasonApplying, behind, nil, false},
		"Failed":        {time.Second, v1alpha1.ReasonApplying, behind, failure, false},
		"Mended":        {time.Second, v1alpha1.ReasonGroupFailed, behind, progress, false},
		"NoLongerReady": {time.Second, v1alpha1.ReasonApplying, tiers{behind[0], {Name: "web", Rules: 1, Ready: true}}, progress, false},
		"OtherGroup":    {time.Second, v1alpha1.ReasonApplying, tiers{behind[0], {Name: "web", Rules: 1, GroupID: "gone"}}, progress, false},
		"OtherRules":    {time.Second, v1alpha1.ReasonApplying, tiers{behind[0], {Name: "web", Rules: 2}}, progress, false},
		"NewTier":       {time.Second, v1alpha1.ReasonApplying, behind[:1], progress, false},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			req := claimed(t, valid)
			req = settle(t, req, call(t, req), tc.change)
			truth := call(t, req)
			wantMessage, wantTiers := conditionOf(t, truth, v1alpha1.TypePolicyApplied).GetMessage(), statusOf(t, truth).Tiers
			if tc.kept {
				wantMessage, wantTiers = earlier, tc.tiers
			}

			was := composite{}.Status
			was.Tiers = tc.tiers
			was.SetConditions(xpv2.Condition{
				Type: v1alpha1.TypePolicyApplied, Status: corev1.ConditionFalse, Reason: tc.reason, Message: earlier, LastTransitionTime: metav1.NewTime(noon.Add(-tc.age)),
			})
			status, err := encode(was)
			if err != nil {
				t.Fatal(err)
			}
			req.Observed.Composite.Resource.Fields["status"] = structpb.NewStructValue(status)
			fn := New(logging.NewNopLogger())
			fn.now = func() time.Time { return noon }
			rsp, err := fn.RunFunction(t.Context(), req)
			if err != nil {
				t.Fatal(err)
			}

			applied := conditionOf(t, rsp, v1alpha1.TypePolicyApplied)
			if diff := cmp.Diff(wantTiers, statusOf(t, rsp).Tiers); diff != "" || applied.GetMessage() != wantMessage {
				t.Errorf("the message is %q, want %q; tiers: -want, +got:\n%s", applied.GetMessage(), wantMessage, diff)
			}
			for _, tier := range wantTiers {
				if ready := rsp.GetDesired().GetResources()[resourceKey{kind: groupKind, tier: tier.Name}.key()].GetReady(); (ready == fnv1.Ready_READY_TRUE) != tier.Ready {
					t.Errorf("the group of %+v is %v", tier, ready)
				}
			}
		})
	}
}
