package policy

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
)

func TestMain(m *testing.M) {
	// Defaults only: the command line is parsed later.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "300", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

var (
	tierNames    = []string{"a", "b", "c"}
	directions   = []neutron.Direction{neutron.DirectionIngress, neutron.DirectionEgress}
	serviceNames = slices.Sorted(maps.Keys(meanings))

	// What the far end of a flow is drawn from. A repeat makes a choice likelier.
	addressPeers = slices.Concat([]string{"anywhere", "anywhere", "anywhere", "net", "metadata"}, prefixes)
	knownPeers   = slices.Concat(tierNames, addressPeers, tierNames, tierNames)
	everyPeer    = slices.Concat(knownPeers, []string{"dns", "set", "ref", "id"})
)

// pick is even-handed, whereas rapid favours the start of a list.
func pick[T any](t *rapid.T, from ...T) T {
	n := rapid.Uint64().Draw(t, "pick")
	return from[(n*0x9e3779b97f4a7c15>>33)%uint64(len(from))]
}

func some[T, S ~string](t *rapid.T, from []S) []T {
	out := make([]T, pick(t, 1, 1, 2, 3))
	for i := range out {
		out[i] = T(pick(t, from...))
	}
	return out
}

func drawFamilies(t *rapid.T) []v1alpha1.IPFamily {
	return pick[[]v1alpha1.IPFamily](t, nil, nil, nil, []v1alpha1.IPFamily{"IPv4", "IPv6"}, []v1alpha1.IPFamily{"IPv6", "IPv4"}, []v1alpha1.IPFamily{"IPv6"})
}

func drawRank(t *rapid.T) (v1alpha1.Action, *int32) {
	return pick[v1alpha1.Action](t, "", "", "Deny"), pick(t, nil, nil, new(int32(0)), new(int32(1000)), new(int32(2000)))
}

// drawWorld returns a policy whose only errors are Denies that Neutron cannot follow.
func drawWorld(t *rapid.T, peers []string) *world {
	w := &world{Spec: v1alpha1.PolicySpec{IPFamilies: drawFamilies(t), Networks: []v1alpha1.Network{
		{Name: "net", CIDRs: append(some[v1alpha1.CIDR](t, prefixes), "10.0.1.0/24"), Except: some[v1alpha1.CIDR](t, []string{"10.0.0.0/25", "10.0.0.127/32", "2001:db8::1/128"})},
		{Name: "dns", FQDNs: []neutron.FQDN{"a.example.org", "b.example.org"}},
		{Name: "ref", GroupRef: &neutron.Reference{Name: objectOf("ref")}},
		{Name: "id", GroupID: someID},
		{Name: "set", AddressGroupID: otherID},
	}}}
	for _, name := range tierNames {
		tier := v1alpha1.Tier{Name: v1alpha1.Name(name), Egress: pick[v1alpha1.Egress](t, "", "", "Restricted", "Open")}
		if pick(t, false, true) {
			tier.Subnets = some[v1alpha1.CIDR](t, []string{"10.0.0.0/24", "10.0.0.0/25", "10.0.1.0/24", "2001:db8::/64"})
			tier.MatchBy = pick[v1alpha1.MatchBy](t, "", "Subnets")
		}
		tier.MergeRules = pick(t, nil, nil, new(false))
		w.Spec.Tiers = append(w.Spec.Tiers, tier)
	}
	for i := range pick(t, 0, 0, 1, 2) {
		f := v1alpha1.BaselineFlow{Name: v1alpha1.Name(fmt.Sprint("b", i)), Services: some[v1alpha1.ServiceReference](t, serviceNames)}
		f.Action, f.Priority = drawRank(t)
		if f.From = some[v1alpha1.Endpoint](t, append([]string{"anywhere", "metadata"}, prefixes...)); pick(t, false, true) {
			f.From, f.To = nil, f.From
		}
		w.Baseline = append(w.Baseline, f)
	}
	for i := range pick(t, 2, 4, 6, 9, 12) {
		f := v1alpha1.Flow{
			Name: v1alpha1.Name(fmt.Sprint("f", i)), From: some[v1alpha1.Endpoint](t, peers), To: some[v1alpha1.Endpoint](t, tierNames),
			Services: some[v1alpha1.ServiceReference](t, serviceNames), IPFamilies: drawFamilies(t),
			Sides: pick[v1alpha1.Sides](t, "", "", "Both", "Ingress", "Egress"), Disabled: pick(t, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11) == 11,
		}
		if f.Action, f.Priority = drawRank(t); pick(t, false, true) {
			f.From, f.To = f.To, f.From
		}
		w.Spec.Flows = append(w.Spec.Flows, f)
	}
	for _, f := range slices.Backward(w.compile().Findings.Of(Error)) {
		if i, ok := flowIndex(f); ok && (strings.Contains(f.Message, "matches nothing") || strings.Contains(f.Message, "no group to write to")) {
			w.Spec.Flows = slices.Delete(w.Spec.Flows, i, i+1)
		}
	}
	return w
}

func flowIndex(f Finding) (int, bool) {
	var i int
	_, err := fmt.Sscanf(f.Path, "spec.flows[%d]", &i)
	return i, err == nil
}

func (w *world) compile() Result {
	return Compile("p", &w.Spec, &v1alpha1.Guardrails{Baseline: w.Baseline})
}

func (w *world) String() string {
	text, _ := json.Marshal(w)
	return string(text)
}

// mend takes flows out until the policy compiles, and returns how many.
func (w *world) mend(t *rapid.T) (Result, int) {
	for refusals := 0; ; refusals++ {
		r := w.compile()
		errs := r.Findings.Of(Error)
		if len(errs) == 0 {
			return r, refusals
		}
		if !strings.Contains(errs[0].Message, "cannot override") {
			t.Fatalf("unexpected error %v in %v", errs[0], w)
		}
		if i, ok := flowIndex(errs[0]); ok {
			w.Spec.Flows = slices.Delete(w.Spec.Flows, i, i+1)
		} else {
			w.Baseline = w.Baseline[1:]
		}
	}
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
