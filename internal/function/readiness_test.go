package function

import (
	"slices"
	"strings"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"google.golang.org/protobuf/testing/protocmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
)

// Readiness must never change what is composed, since Crossplane deletes
// whatever is left out.
func TestReadiness(t *testing.T) {
	type edit func(*neutron.SecurityGroup)
	const (
		waitSpec     = "Applying: tier web: waiting for the SecurityGroup to take the new spec"
		waitProvider = "Applying: tier web: waiting for the provider to apply the SecurityGroup"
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
		"TwoCauses":   {reason: "Each cause names its tier.", web: wrongPassword, db: rejected, want: "GroupFailed: tier db: Rejected: rule refused; tier web: wrong password"},
		"Consequence": {reason: "A tier that waits for a failed one adds only noise.", web: waiting, db: rejected, want: "GroupFailed: tier db: Rejected: rule refused"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			req := claimed(t, `ipFamilies: [IPv4, IPv6], `+valid)
			first := call(t, req)
			rsp := call(t, settle(t, req, first, func(tier string, o object) {
				if e := map[string]edit{"web": tc.web, "db": tc.db}[tier]; e != nil {
					e(o.(*neutron.SecurityGroup))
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

// waitFor says that a group's entries wait for the named group, or with no name for DNS.
func waitFor(sg *neutron.SecurityGroup, name string, blocks bool) {
	for _, r := range sg.Spec.ForProvider.Rules {
		if ref := r.Remote.GroupRef; ref != nil && ref.Name == name || name == "" && r.Remote.FQDNs != nil {
			sg.Status.AtProvider.Rules = append(sg.Status.AtProvider.Rules, neutron.NamedRuleStatus{
				Name: r.Name, RuleStatus: neutron.RuleStatus{State: neutron.RulePending, Reason: neutron.ReasonWaitingForReference, BlocksRevocation: blocks},
			})
		}
	}
}

func TestReadinessOfEveryKind(t *testing.T) {
	type objects struct {
		web, db *neutron.SecurityGroup
		ports   *neutron.PortAttachment
		log     *neutron.SecurityGroupLog
	}
	report := func(o object, reason xpv2.ConditionReason, message string) {
		mark(o, neutron.TypeSubResourcesReady, corev1.ConditionFalse, reason, message)
	}
	rejectWeb := func(o objects) {
		report(o.ports, neutron.ReasonRejected, "target web: no port security")
		o.ports.Status.AtProvider.Targets[1] = neutron.TargetStatus{Name: "web", State: neutron.RuleRejected, Message: "no port security"}
	}

	cases := map[string]struct {
		reason string
		change func(objects)
		// want starts the reason and message of PolicyApplied.
		want    string
		unready []string
	}{
		"Settled": {
			reason: "The order of targets is not a difference.",
			change: func(o objects) { slices.Reverse(o.ports.Spec.ForProvider.Targets) },
			want:   "Applied: .",
		},
		"OldTargets": {
			reason:  "An attachment that is ready for other ports is not ready.",
			change:  func(o objects) { o.ports.Spec.ForProvider.Targets[0].PortTags = nil },
			want:    "Applying: tiers db, web: waiting for the PortAttachment to take the new spec.",
			unready: []string{"port-attachment"},
		},
		"OldEvent": {
			reason:  "Nor is a log of other packets.",
			change:  func(o objects) { o.log.Spec.ForProvider.Event = neutron.LogAll },
			want:    "Applying: tier db: waiting for the SecurityGroupLog to take the new spec.",
			unready: []string{"log-db"},
		},
		"MissingNetwork": {
			reason: "The group that is missing is named, and what merely waits behind it is left out.",
			change: func(o objects) {
				report(o.db, neutron.ReasonWaitingForReference, `waiting for "bastion"`)
				waitFor(o.db, "bastion", false)
				report(o.ports, neutron.ReasonWaitingForReference, `waiting for "db"`)
			},
			want:    `Applying: tier db: waiting for "bastion".`,
			unready: []string{"port-attachment", "tier-db"},
		},
		"MissingName": {
			reason: "A DNS name may never resolve, whatever words the provider has for that.",
			change: func(o objects) {
				report(o.db, neutron.ReasonWaitingForReference, "no answer")
				waitFor(o.db, "", false)
			},
			want:    "Applying: tier db: no answer.",
			unready: []string{"tier-db"},
		},
		"MissingTier": {
			reason: "A tier's group is sure to come, though the message may quote a network.",
			change: func(o objects) {
				report(o.db, neutron.ReasonWaitingForReference, `not "bastion"`)
				waitFor(o.db, o.web.Name, false)
			},
			want:    "Applying: tier db: waiting for the provider to apply the SecurityGroup.",
			unready: []string{"tier-db"},
		},
		"BlockedByANetwork": {
			reason: "A hand-over does not hide a revocation that waits for something else too.",
			change: func(o objects) {
				report(o.db, neutron.ReasonRevocationBlocked, `a rule stays: waiting for "`+o.web.Name+`"`)
				waitFor(o.db, o.web.Name, true)
				waitFor(o.db, "bastion", true)
			},
			want:    "GroupFailed: tier db: RevocationBlocked in flow sql: a rule stays",
			unready: []string{"tier-db"},
		},
		"StaleName": {
			reason: "Rules that no longer follow their name are in place, but not in silence.",
			change: func(o objects) {
				mark(o.db, neutron.TypeSubResourcesReady, corev1.ConditionTrue, neutron.ReasonApplied, "cannot look up api.example.org")
			},
			want: "Applied: tier db: cannot look up api.example.org.",
		},
		"HandingOver": {
			reason: "Nothing has failed while a rule or a port keeps the old tier until the new one is there.",
			change: func(o objects) {
				report(o.db, neutron.ReasonRevocationBlocked, "a rule stays")
				waitFor(o.db, o.web.Name, true)
				report(o.ports, neutron.ReasonRevocationBlocked, "a port keeps its group")
				o.ports.Status.AtProvider.Targets[0].State = neutron.RulePending
			},
			want:    "Applying: tier db: waiting for the provider to apply the SecurityGroup.",
			unready: []string{"port-attachment", "tier-db"},
		},
		"HandingOverToAFailedGroup": {
			reason: "An old rule that waits for a group that cannot be made stays open, which the claim must hear first.",
			change: func(o objects) {
				report(o.web, neutron.ReasonQuotaExceeded, "no room")
				report(o.db, neutron.ReasonRevocationBlocked, "a rule stays")
				waitFor(o.db, o.web.Name, true)
			},
			want:    "GroupFailed: tier db: RevocationBlocked in flow sql: a rule stays",
			unready: []string{"tier-db", "tier-web"},
		},
		"Stuck": {
			reason: "A port that cannot lose its old group is a failure.",
			change: func(o objects) {
				rejectWeb(o)
				report(o.ports, neutron.ReasonRevocationBlocked, "a port keeps its group")
			},
			want:    "AttachmentFailed: tiers db, web: RevocationBlocked: a port keeps its group.",
			unready: []string{"port-attachment"},
		},
		"FailedTarget": {
			reason:  "A target's failure is its tier's alone.",
			change:  rejectWeb,
			want:    "AttachmentFailed: tier web: Rejected: no port security.",
			unready: []string{"port-attachment"},
		},
		"Unreachable": {
			reason: "A cause that all share is given once, and hides what an earlier pass found.",
			change: func(o objects) {
				rejectWeb(o)
				for _, each := range []object{o.db, o.ports, o.log} {
					mark(each, neutron.TypeSubResourcesReady, corev1.ConditionUnknown, neutron.ReasonUnreachable, "wrong password")
				}
			},
			want:    "GroupFailed: tiers db, web: wrong password.",
			unready: []string{"log-db", "port-attachment", "tier-db"},
		},
		"FailedLog": {
			reason:  "A log's failure names its tier.",
			change:  func(o objects) { report(o.log, neutron.ReasonRejected, "only admins may") },
			want:    "LogFailed: tier db: Rejected: only admins may.",
			unready: []string{"log-db"},
		},
		"NoPorts": {
			reason: "A misspelt tag would otherwise protect nothing in silence.",
			change: func(o objects) { o.ports.Status.AtProvider.Targets[0].PortIDs = nil },
			want:   "Applied: tier db: attachTo selects no port yet.",
		},
		"Misspelt": {
			reason: "Ports that the provider holds are named, under the tier whose selector is at fault.",
			change: func(o objects) {
				report(o.ports, neutron.ReasonReleaseHeld, "target db: port p keeps its groups")
				o.ports.Status.AtProvider.Targets[0] = neutron.TargetStatus{Name: "db", State: neutron.RulePending, Reason: neutron.ReasonReleaseHeld, Message: "port p keeps its groups"}
			},
			want:    "AttachmentFailed: tier db: ReleaseHeld: port p keeps its groups.",
			unready: []string{"port-attachment"},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			req := claimed(t, complete)
			first := call(t, req)
			req = settle(t, req, first, nil)
			observed, err := readChildren(req)
			if err != nil {
				t.Fatal(err)
			}
			tc.change(objects{
				web:   observed[resourceKey{kind: groupKind, tier: "web"}].(*neutron.SecurityGroup),
				db:    observed[resourceKey{kind: groupKind, tier: "db"}].(*neutron.SecurityGroup),
				ports: observed[resourceKey{kind: attachmentKind, tier: ""}].(*neutron.PortAttachment),
				log:   observed[resourceKey{kind: logKind, tier: "db"}].(*neutron.SecurityGroupLog),
			})
			for s, o := range observed {
				if req.Observed.Resources[s.key()].Resource, err = encode(o); err != nil {
					t.Fatal(err)
				}
			}

			rsp := call(t, req)
			c := conditionOf(t, rsp, v1alpha1.TypePolicyApplied)
			if got := c.GetReason() + ": " + c.GetMessage() + "."; !strings.HasPrefix(got, tc.want) {
				t.Errorf("%s\nPolicyApplied is %q, want %q", tc.reason, got, tc.want)
			}
			var unready []string
			for key, r := range rsp.GetDesired().GetResources() {
				if r.GetReady() != fnv1.Ready_READY_TRUE {
					unready = append(unready, key)
				}
			}
			if diff := cmp.Diff(tc.unready, unready, cmpopts.SortSlices(strings.Compare)); diff != "" {
				t.Errorf("%s\nunready resources: -want, +got:\n%s", tc.reason, diff)
			}
			if hash := statusOf(t, rsp).AppliedSpecHash; (hash == "") != (tc.unready != nil) {
				t.Errorf("%s\nappliedSpecHash is %q while %v are unready", tc.reason, hash, tc.unready)
			}
			if diff := cmp.Diff(first.GetDesired().GetResources(), rsp.GetDesired().GetResources(), protocmp.Transform(), protocmp.IgnoreFields(&fnv1.Resource{}, "ready")); diff != "" {
				t.Errorf("the resources depend on what was observed: -first, +second:\n%s", diff)
			}
		})
	}
}
