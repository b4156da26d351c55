package rollout

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

func TestEditsKeepTheResolverInReach(t *testing.T) {
	ownDNS := strings.Replace(fields("web=0 web>10.9.0.53:53"), "tcp/53", "dns", 1)
	for name, tc := range map[string]struct{ before, after string }{
		"Rename":           {booting(fields("web=0 app=2 web>app:80")), booting(fields("web=0 api=2 web>api:80"))},
		"RenameBoth":       {booting(fields("web=0 app=2 web>app:80")), booting(fields("www=0 api=2 www>api:80"))},
		"FlowGoes":         {ownDNS, booting(fields("web=0"))},
		"FlowGoesInRename": {ownDNS, booting(fields("www=0"))},
		"TurnAdditive":     {booting(fields("web=0 app=2")), mode("Additive") + booting(fields("web=0 app=2"))},
		"LeaveAttachTo":    {booting(fields("web=0 app=2")), booting(fields("web=0 app="))},
	} {
		for seed := range 20 {
			if _, cut := cuts(t, seeded(seed), ordered, tc.before, tc.after); len(cut) > 0 {
				t.Fatalf("%s, seed %d: cut %+v", name, seed, cut)
			}
		}
	}
}

func TestARemovedTierIsJudgedWhileItStays(t *testing.T) {
	w := newWorld(t).want(fields("web=0 app=1 web>app:80")).settle(seeded(0))
	w.want(fields("web=0 api=1 web>api:80")).compose()
	if got := w.step.Attachment.Policy.Tiers; !slices.ContainsFunc(got, func(t neutron.PolicyTier) bool { return t.Name == "app" && t.GroupRef.Name == "app" }) {
		t.Errorf("the old tier is not among %+v", got)
	}
	if got := w.settle(seeded(0)).attachment.Spec.ForProvider.Policy.Tiers; len(got) != 2 {
		t.Errorf("the edit ends with %+v", got)
	}
}

func TestReadySubnets(t *testing.T) {
	toLow := func(r rule.Rule) bool { prefix, _ := r.Spec().Remote.Prefix(); return prefix.Contains(resolver(0)) }
	own := func(to string) string {
		return "tiers: [{name: web, attachTo: {portTags: [even]}}], flows: [{name: own, from: [web], to: [" + to + "], services: [dns]}]"
	}
	for name, tc := range map[string]struct {
		spec   string
		refuse func(rule.Rule) bool
		want   []string
	}{
		"AllInPlace":       {own("192.0.2.1"), func(rule.Rule) bool { return false }, []string{"high", "low"}},
		"OtherRuleRefused": {own("192.0.2.1"), func(r rule.Rule) bool { return strings.Contains(r.String(), "192.0.2.1") }, []string{"high", "low"}},
		"MetadataRefused":  {own("192.0.2.1"), func(r rule.Rule) bool { return strings.Contains(r.String(), "169.254") }, nil},
		"CoverRefused":     {own("10.9.0.0/24"), toLow, []string{"high"}},
		"RepliesRefused": {
			strings.Replace(own("192.0.2.1"), "name: web", "name: web, stateful: false", 1),
			func(r rule.Rule) bool { return r.Spec().Direction == rule.Ingress && toLow(r) }, nil,
		},
	} {
		w := newWorld(t)
		w.refuse = func(_ string, r rule.Rule) bool { return tc.refuse(r) }
		got := policyTier(w.want(tc.spec).settle(seeded(0)).attachment, "web").ReadySubnetIDs
		if diff := cmp.Diff(tc.want, got); diff != "" {
			t.Errorf("%s: -want, +got:\n%s", name, diff)
		}
	}
}
