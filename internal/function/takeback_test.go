package function

import (
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/plan"
)

func TestADeletedObjectGoesWithoutItsGroupOnlyIfThePolicyTakesThatBack(t *testing.T) {
	for name, tc := range map[string]struct {
		reason                       xpv2.ConditionReason
		group, attachment, takenBack bool
	}{
		"OnItsPorts":          {reason: neutron.ReasonDeletionBlocked, group: true, takenBack: true},
		"NotOffered":          {reason: neutron.ReasonApplied, group: true},
		"RestoredWithAStatus": {reason: neutron.ReasonDeletionBlocked},
		"AttachmentDeleted":   {reason: neutron.ReasonDeletionBlocked, group: true, attachment: true},
	} {
		t.Run(name, func(t *testing.T) {
			req := namespaced(t, twoTiers)
			desired := call(t, settle(t, req, call(t, req), func(tier string, o object) {
				_, deleted := o.(*neutron.PortAttachment)
				deleted = deleted && tc.attachment
				if _, isGroup := o.(*neutron.SecurityGroup); isGroup && tier == "web" {
					deleted = tc.group
					mark(o, neutron.TypeSubResourcesReady, corev1.ConditionFalse, tc.reason, "")
				}
				if deleted {
					o.SetDeletionTimestamp(new(metav1.Now()))
				}
			})).GetDesired()
			for tier, want := range map[string]bool{"web": !tc.takenBack, "db": true} {
				if got := groupIn(t, desired, tier).GetManagementPolicies(); plan.Allows(got, xpv2.ManagementActionDelete) != want {
					t.Errorf("want %s to allow Delete: %t, got %v", tier, want, got)
				}
			}
		})
	}
}
