package policy

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
)

// Only the provider revokes an expired entry, so what it leaves must be what the other flows say.
func TestWhatOutlastsAnExpiryIsThePolicyWithoutThatFlow(t *testing.T) {
	seen, end := tally{}, time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t, knownPeers)
		w.fix(t)
		for i, f := range w.Spec.Flows {
			if f.Action != v1alpha1.ActionDeny && pick(t, false, true) {
				w.Spec.Flows[i].ExpiresAt = &metav1.Time{Time: end}
			}
		}
		at := func(now time.Time) Result {
			return Compile("p", &w.Spec, Env{Now: now, Guardrails: FromInput(&v1alpha1.Guardrails{GuardrailsSpec: v1alpha1.GuardrailsSpec{Baseline: w.Baseline}})})
		}
		before := at(end.Add(-time.Hour))
		if before.Groups == nil {
			return // A Deny relies on a flow that expires.
		}
		if after := at(end); after.Groups == nil {
			t.Fatalf("the expiry made it invalid: %v\n%v", after.Findings, w)
		}
		for i := range before.Groups {
			g := &before.Groups[i]
			n := len(g.Entries)
			g.Entries = slices.DeleteFunc(g.Entries, func(e Entry) bool { return !e.ExpiresAt.IsZero() })
			seen.note("an entry that expires", len(g.Entries) < n)
		}
		w.Spec.Flows = slices.DeleteFunc(w.Spec.Flows, func(f v1alpha1.Flow) bool { return f.ExpiresAt != nil })
		without := at(end)
		if without.Groups == nil {
			t.Fatalf("removing the expired flows made it invalid: %v\n%v", without.Findings, w)
		}
		left, want := readGroups(before.Groups), readGroups(without.Groups)
		for _, peer := range w.machines() {
			for _, d := range directions {
				for _, tier := range tierNames {
					if got, want := left.allows(tier, d, peer), want.allows(tier, d, peer); got != want {
						t.Fatalf("%s of tier %s for %v: want %v, got %v\n%v", d, tier, peer, want, got, w)
					}
				}
			}
		}
	})
	seen.require(t, "an entry that expires")
}

func TestAVisit(t *testing.T) {
	const spec = `tiers: [{name: a}], tests: [{from: 192.0.2.0, to: a, service: ssh, expect: Allow}], flows: [
		{name: staff, from: [192.0.2.1], to: [a], services: [ssh]},
		{name: visit, from: [192.0.2.0], to: [a], services: [ssh], description: Ticket 7, expiresAt: "%s"}]`
	for end, rules := range map[string]int{"2031-01-01T01:00:00+01:00": 2, "2029-01-01T00:00:00Z": 1} {
		got := Compile("p", parse(t, fmt.Sprintf(spec, end)), under(t))
		if len(rulesOf(t, got)) != rules {
			t.Errorf("until %s: want %d rules, got %v", end, rules, rulesOf(t, got))
		}
		want, _ := time.Parse(time.RFC3339, end)
		if !slices.ContainsFunc(got.Groups[0].Parameters(objectOf).Rules, func(r neutron.NamedRule) bool {
			return r.ExpiresAt != nil && r.ExpiresAt.Time.Equal(want) && strings.Contains(r.Description, "Ticket 7")
		}) {
			t.Errorf("until %s: want an entry with that time and the description, got %+v", end, got.Groups[0].Entries)
		}
	}
	got := Compile("p", parse(t, `tiers: [{name: a}], flows: [{name: f, from: [192.0.2.0], to: [a], services: [ssh], action: Deny, expiresAt: "2031-01-01T00:00:00Z"}]`), under(t))
	if errs := got.Findings.Of(Error); len(errs) != 1 || errs[0].Path != "spec.flows[0].expiresAt" {
		t.Errorf("want a Deny that expires refused, got %v", errs)
	}
}
