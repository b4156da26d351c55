package policy

import (
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/policy/policytest"
)

func TestMain(m *testing.M) {
	policytest.Seed()
	os.Exit(m.Run())
}

var (
	tierNames, serviceNames, prefixes   = policytest.Tiers, policytest.Services, policytest.Prefixes
	addressPeers, knownPeers, everyPeer = policytest.AddressPeers, policytest.KnownPeers, policytest.EveryPeer

	directions = []neutron.Direction{neutron.DirectionIngress, neutron.DirectionEgress}
)

func pick[T any](t *rapid.T, from ...T) T { return policytest.Pick(t, from...) }

func some[T, S ~string](t *rapid.T, from []S) []T { return policytest.Some[T](t, from) }

func drawWorld(t *rapid.T, peers []string) *world {
	return (*world)(policytest.Draw(t, peers, faults))
}

func faults(w *policytest.World) (out []policytest.Fault) {
	for _, f := range (*world)(w).compile().Findings.Of(Error) {
		out = append(out, policytest.Fault{Path: f.Path, Message: f.Message})
	}
	return out
}

func (w *world) compile() Result {
	return Compile("p", &w.Spec, Env{Guardrails: FromInput(&v1alpha1.Guardrails{GuardrailsSpec: v1alpha1.GuardrailsSpec{Baseline: w.Baseline}})})
}

func (w *world) String() string { return (*policytest.World)(w).String() }

func isNarrowed(r Result) bool {
	return slices.ContainsFunc(r.Restrictions, func(r v1alpha1.Restriction) bool { return r.Reason == v1alpha1.RestrictionNarrowed })
}

// fix takes flows out until the policy compiles to just what it says, and returns how many were refused.
func (w *world) fix(t *rapid.T) (Result, int) {
	refusals := (*policytest.World)(w).Mend(t, faults)
	for isNarrowed(w.compile()) {
		w.Baseline = w.Baseline[1:]
		refusals += (*policytest.World)(w).Mend(t, faults)
	}
	return w.compile(), refusals
}

// A tally shows that a generator reaches what a test is about.
type tally map[string]int

func (n tally) note(what string, seen bool) {
	if seen {
		n[what]++
	}
}

func (n tally) require(t *testing.T, kinds ...string) {
	t.Helper()
	t.Log(n)
	for _, what := range kinds {
		if n[what] < 5 && !t.Failed() {
			t.Errorf("only %d of the cases drawn have %s", n[what], what)
		}
	}
}
