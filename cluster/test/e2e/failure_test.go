//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/tenant"
)

const allTiers = "tiers app, db, web: "

func TestBadCredentials(t *testing.T) {
	tn := newUser(t)
	claim := tn.Policy(shopClaim)
	tn.Apply(claim)
	awaitCause := func(cause string) string {
		got := tn.Await(claim, "failing for "+cause, func(s tenant.Status) bool {
			c := s.GetCondition(v1alpha1.TypePolicyApplied)
			return !s.Ready() && c.Reason == v1alpha1.ReasonGroupFailed && strings.HasPrefix(c.Message, allTiers) && strings.Count(c.Message, cause) == 1
		})
		tn.WantRules(nil)
		return got.GetCondition(v1alpha1.TypePolicyApplied).Message
	}
	awaitCause("Secret " + tn.Namespace + "/" + tenant.ConfigName)

	wrong := tn.Project.Cloud
	wrong.Auth.Password = "not-the-one-0451"
	tn.StoreLogin(wrong)
	if message := awaitCause("Keystone"); strings.Contains(message, wrong.Auth.Password) {
		t.Errorf("the message has the password: %s", message)
	}

	tn.StoreLogin(tn.Project.Cloud)
	tn.Await(claim, "Ready", tenant.Status.Ready)
	tn.WantRules(shopRules(5432))
	tn.Remove(claim)
}

func TestDenyStatelessAndQuota(t *testing.T) {
	tn := newUser(t)
	tn.StoreLogin(tn.Project.Cloud)
	policy := func(ports string) *unstructured.Unstructured {
		return tn.PolicyOf(`
tiers: [{name: web}, {name: edge, stateful: false}]
flows:
- {name: office, from: [203.0.113.0/24], to: [web], services: [` + ports + `]}
- {name: guests, from: [203.0.113.192/26], to: [web], services: [any], action: Deny}
- {name: no-telnet, from: [anywhere], to: [web], services: [tcp/23], action: Deny}
- {name: names, from: [198.51.100.0/24], to: [edge], services: [udp/53]}
- {name: time, from: [edge], to: [192.0.2.1], services: [udp/123]}`)
	}
	want := tenant.Rules{
		"shop-web": {
			"ingress IPv4 tcp 20-22 203.0.113.0/25", "ingress IPv4 tcp 20-22 203.0.113.128/26",
			"ingress IPv4 tcp 24-25 203.0.113.0/25", "ingress IPv4 tcp 24-25 203.0.113.128/26",
		},
		"shop-edge": {
			"ingress IPv4 udp 53-53 198.51.100.0/24", "egress IPv4 udp 1024-65535 198.51.100.0/24",
			"egress IPv4 udp 123-123 192.0.2.1/32", "ingress IPv4 udp 32768-65535 192.0.2.1/32",
		},
	}
	before := tn.RollOut(policy("tcp/20-25"))
	tn.WantRules(want)
	if stateful := tn.Groups()["shop-edge"].Stateful; stateful == nil || *stateful {
		t.Errorf("shop-edge is not stateless")
	}

	tn.Must(shared.Admin.SetQuota(t.Context(), tn.Project.ProjectID, raw.Quota{Rules: new(1)}))
	for _, step := range []struct{ ports, cause string }{
		{"tcp/20-25, udp/500", "QuotaExceeded"},
		{"tcp/21-25", "RevocationBlocked"},
	} {
		claim := policy(step.ports)
		tn.Apply(claim)
		tn.awaitFailure(claim, v1alpha1.TypePolicyApplied, v1alpha1.ReasonGroupFailed, "tier web: "+step.cause+" in flow office: ")
		if got := tn.Await(claim, "read", func(tenant.Status) bool { return true }); got.AppliedSpecHash != before.AppliedSpecHash || got.AppliedRevision != "" {
			t.Errorf("the edit is not live, but the hash is %q and the revision %q", got.AppliedSpecHash, got.AppliedRevision)
		}
		tn.WantRules(want)
	}
	tn.Remove(policy("any"))
}
