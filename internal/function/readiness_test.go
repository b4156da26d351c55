package function

import (
	"slices"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/testing/protocmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
)

func TestReadiness(t *testing.T) {
	type edit func(*neutron.SecurityGroup)
	const (
		waitSpec     = "Applying: tier web: waiting for the SecurityGroup to take the new spec"
		waitProvider = "Applying: tier web: waiting for the provider to apply the spec"
	)
	wrongPassword := func(sg *neutron.SecurityGroup) {
		mark(sg, xpv2.TypeSynced, corev1.ConditionFalse, xpv2.ReasonReconcileError, "connect failed: wrong password")
		mark(sg, neutron.TypeSubResourcesReady, corev1.ConditionUnknown, neutron.ReasonUnreachable, "wrong password")
	}
	rejected := func(sg *neutron.SecurityGroup) {
		mark(sg, xpv2.TypeSynced, corev1.ConditionFalse, xpv2.ReasonReconcileError, "update failed: rule refused")
		mark(sg, neutron.TypeSubResourcesReady, corev1.ConditionFalse, neutron.ReasonRejected, "rule refused")
	}
	waiting := func(sg *neutron.SecurityGroup) {
		mark(sg, neutron.TypeSubResourcesReady, corev1.ConditionFalse, neutron.ReasonWaitingForReference, "db has no id")
	}

	cases := map[string]struct {
		reason  string
		web, db edit
		want    string
	}{
		"Settled": {
			reason: "Defaults and the order of rules are not differences.",
			web:    func(sg *neutron.SecurityGroup) { slices.Reverse(sg.Spec.ForProvider.Rules) },
			want:   "Applied: ",
		},
		"OldRules": {
			reason: "A group that is ready for another spec is not ready.",
			web:    func(sg *neutron.SecurityGroup) { sg.Spec.ForProvider.Rules[0].Ports = nil },
			want:   waitSpec,
		},
		"OldConfig": {
			reason: "The provider config is part of the spec.",
			web:    func(sg *neutron.SecurityGroup) { sg.Spec.ProviderConfigReference.Name = "old" },
			want:   waitSpec,
		},
		"OldGeneration": {
			reason: "Conditions count only for the current generation.",
			web:    func(sg *neutron.SecurityGroup) { sg.Generation++ },
			want:   waitProvider,
		},
		"OldFailure": {
			reason: "A failure of the spec before is not the user's problem any more.",
			web:    func(sg *neutron.SecurityGroup) { rejected(sg); sg.Generation++ },
			want:   waitProvider,
		},
		"NotReady": {
			reason: "Ready is needed as well as SubResourcesReady.",
			web: func(sg *neutron.SecurityGroup) {
				mark(sg, xpv2.TypeReady, corev1.ConditionFalse, xpv2.ReasonCreating, "")
			},
			want: waitProvider,
		},
		"RulesPending": {reason: "A group stays Ready through an edit.", web: waiting, want: waitProvider},
		"TagsPending": {
			reason: "Only Progressing shows that tags are being changed.",
			web: func(sg *neutron.SecurityGroup) {
				mark(sg, neutron.TypeProgressing, corev1.ConditionTrue, neutron.ReasonUpdating, "")
			},
			want: waitProvider,
		},
		"NotSynced": {
			reason: "Some failures leave the rules in place, and show only in Synced.",
			web: func(sg *neutron.SecurityGroup) {
				mark(sg, xpv2.TypeSynced, corev1.ConditionFalse, xpv2.ReasonReconcileError, "update failed: tag refused")
			},
			want: "GroupFailed: tier web: update failed: tag refused",
		},
		"Deleted": {
			reason: "A group on its way out is not ready.",
			web:    func(sg *neutron.SecurityGroup) { sg.DeletionTimestamp = new(metav1.Unix(1, 0)) },
			want:   "Applying: tier web: the SecurityGroup is being deleted, and will be created again",
		},
		"SharedCause": {reason: "One cause is given once.", web: wrongPassword, db: wrongPassword, want: "GroupFailed: tiers db, web: wrong password"},
		"TwoCauses":   {reason: "Each cause names its tier.", web: wrongPassword, db: rejected, want: "GroupFailed: tier db: rule refused; tier web: wrong password"},
		"Consequence": {reason: "A tier that waits for a failed one adds only noise.", web: waiting, db: rejected, want: "GroupFailed: tier db: rule refused"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			req := claimed(t, `ipFamilies: [IPv4, IPv6], `+valid)
			first := call(t, req)
			rsp := call(t, settle(t, req, first, func(tier string, sg *neutron.SecurityGroup) {
				if e := map[string]edit{"web": tc.web, "db": tc.db}[tier]; e != nil {
					e(sg)
				}
			}))

			c, ready := conditionOf(t, rsp, v1alpha1.TypePolicyApplied), tc.want == "Applied: "
			if got := c.GetReason() + ": " + c.GetMessage(); got != tc.want {
				t.Errorf("%s\nPolicyApplied is %q, want %q", tc.reason, got, tc.want)
			}
			got := []bool{
				c.GetStatus() == fnv1.Status_STATUS_CONDITION_TRUE,
				rsp.GetDesired().GetResources()["tier-web"].GetReady() == fnv1.Ready_READY_TRUE,
				statusOf(t, rsp).AppliedSpecHash != "",
			}
			if diff := cmp.Diff([]bool{ready, ready, ready}, got); diff != "" {
				t.Errorf("%s\napplied, web ready and hash set: -want, +got:\n%s", tc.reason, diff)
			}
			if diff := cmp.Diff(first.GetDesired().GetResources(), rsp.GetDesired().GetResources(), protocmp.Transform(), protocmp.IgnoreFields(&fnv1.Resource{}, "ready")); diff != "" {
				t.Errorf("the groups depend on what was observed: -first, +second:\n%s", diff)
			}
		})
	}
}
