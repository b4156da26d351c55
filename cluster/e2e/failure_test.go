//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/lab/contract/raw"
)

const allTiers = "tiers app, db, web: "

func TestWrongPassword(t *testing.T) {
	tn := newTenant(t)
	wrong := tn.project.Cloud
	wrong.Auth.Password = "not-the-one-0451"
	tn.storeLogin(wrong)
	claim := tn.policy(shopClaim)
	tn.apply(claim)

	message := tn.awaitFailure(claim, v1alpha1.TypePolicyApplied, v1alpha1.ReasonGroupFailed, allTiers)
	tn.wantOnce(message, "Keystone")
	if strings.Contains(message, wrong.Auth.Password) {
		t.Errorf("the message has the password: %s", message)
	}
	tn.wantRules(nil)

	tn.storeLogin(tn.project.Cloud)
	tn.await(claim, "Ready", status.ready)
	tn.wantRules(shopRules(5432))
	tn.remove(claim)
}

func TestMissingSecret(t *testing.T) {
	tn := newTenant(t)
	claim := tn.policy(shopClaim)
	tn.apply(claim)

	message := tn.awaitFailure(claim, v1alpha1.TypePolicyApplied, v1alpha1.ReasonGroupFailed, allTiers)
	tn.wantOnce(message, "Secret "+tn.namespace+"/"+configName)
	tn.wantRules(nil)

	tn.storeLogin(tn.project.Cloud)
	tn.await(claim, "Ready", status.ready)
	tn.wantRules(shopRules(5432))
	tn.remove(claim)
}

func TestRefusedRule(t *testing.T) {
	tn := newTenant(t)
	tn.storeLogin(tn.project.Cloud)
	before := tn.rollOut(tn.policy(shopClaim), status{})
	if err := admin.SetQuota(t.Context(), tn.project.ProjectID, raw.Quota{Rules: new(1)}); err != nil {
		t.Fatal(err)
	}

	claim := tn.policy(shopClaim, "[https]", "[https, http]")
	tn.apply(claim)
	message := tn.awaitFailure(claim, v1alpha1.TypePolicyApplied, v1alpha1.ReasonGroupFailed, "tier web: ")
	if !strings.Contains(strings.ToLower(message), "quota") || !strings.Contains(message, "public.") {
		t.Errorf("the message does not name the quota and the flow: %s", message)
	}
	if got := tn.await(claim, "read", func(status) bool { return true }); got.AppliedSpecHash != before.AppliedSpecHash {
		t.Errorf("appliedSpecHash changed, though the edit is not live")
	}
	tn.wantRules(shopRules(5432))
	tn.remove(claim)
}

func TestBadEdit(t *testing.T) {
	t.Parallel()
	cases := map[string]struct {
		reason        string
		old, new      string
		path, mention string
	}{
		"UnknownTier": {
			reason: "The flow names a tier that is not declared.",
			old:    "from: [app], to: [db]", new: "from: [app], to: [database]",
			path: "spec.flows[2].to[0]: ", mention: `"database"`,
		},
		"Deny": {
			reason: "Pruned or ignored, the action would leave an Allow.",
			old:    "from: [office],", new: "action: Deny, from: [anywhere],",
			path: "spec.flows[3].action: ", mention: "not supported",
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			tn := newTenant(t)
			tn.storeLogin(tn.project.Cloud)
			good := tn.rollOut(tn.policy(shopClaim), status{})
			generations := func() map[string]int64 {
				out := map[string]int64{}
				for _, sg := range tn.securityGroups() {
					out[string(sg.UID)] = sg.Generation
				}
				return out
			}
			objects, cloud := generations(), tn.groups()

			// The sound half of a bad edit must not be applied either.
			claim := tn.policy(shopClaim, tc.old, tc.new, "[https]", "[http]")
			tn.apply(claim)
			tn.wantOnce(tn.awaitFailure(claim, v1alpha1.TypePolicyValid, v1alpha1.ReasonInvalid, tc.path), "spec.flows[", tc.mention)
			// Crossplane applies the groups before it writes the status, so with
			// their specs unchanged the provider has nothing to do later either.
			if diff := cmp.Diff(objects, generations()); diff != "" {
				t.Errorf("%s\nSecurityGroup generations: -before, +after:\n%s", tc.reason, diff)
			}
			if diff := cmp.Diff(cloud, tn.groups()); diff != "" {
				t.Errorf("%s\nNeutron: -before, +after:\n%s", tc.reason, diff)
			}

			tn.rollOut(tn.policy(shopClaim, "[postgres]", "[mysql]"), good)
			tn.wantRules(shopRules(3306))
			tn.remove(claim)
		})
	}
}
