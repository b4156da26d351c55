//go:build e2e

package packets

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/cluster/lab/tenant"
)

// TestEnforcedAgreesWithPackets puts random groups beside those of random policies.
// Packets alone decide whether each policy still holds.
func TestEnforcedAgreesWithPackets(t *testing.T) {
	t.Parallel()
	rounds := 5
	if full {
		rounds = 30
	}
	for name, c := range map[string]struct {
		seed uint64
		spec v1alpha1.PolicySpec
	}{
		"ReplaceDefault": {seed: 1},
		"KeepGroups":     {2, v1alpha1.PolicySpec{AttachmentMode: neutron.Exclusive, KeepGroups: []neutron.GroupSelector{{Name: "foreign-*"}}}},
		"Additive":       {3, v1alpha1.PolicySpec{AttachmentMode: neutron.Additive}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			x := newMix(t, c.spec, rand.New(rand.NewPCG(c.seed, 0)))
			seen := map[bool]int{}
			for round := range rounds {
				seen[x.round(round)]++
			}
			if t.Logf("The policy held %d times, and %d times it did not.", seen[true], seen[false]); len(seen) < 2 {
				t.Error("want both verdicts")
			}
		})
	}
}

// A stance is what a policy says of a connection.
type stance int

const (
	allowed stance = iota
	// forbidden is by a test or by a Deny.
	forbidden
	unmentioned
	stances
)

// markerPort is forbidden to the stranger by the policy's first test, and is not probed.
const markerPort = 999

// A mix is a site with a policy, and with groups that the policy does not know.
type mix struct {
	*matrix

	random *rand.Rand
	// strict is true if the policy lets no other group allow more.
	strict bool
	claim  *unstructured.Unstructured
	file   string
	cells  map[stance][]cell
	// own has the id of each tier's group, and foreign the other groups of each host.
	own     map[string]string
	foreign map[*resident][]string
}

func newMix(t *testing.T, spec v1alpha1.PolicySpec, random *rand.Rand) *mix {
	t.Helper()
	// No flow names the last host, the stranger, so it shows any rule for all addresses.
	s := newSite(newTenant(t), "web 10.0.1.10", "app 10.0.2.10", "db 10.0.3.10", "outside 203.0.113.1", "outside 198.51.100.1")
	x := &mix{matrix: newMatrix(s, []uint16{1001, 1003}, nil), random: random, strict: spec.AttachmentMode == "", cells: map[stance][]cell{}, own: map[string]string{}}
	x.draw(&spec)
	text, err := json.Marshal(spec)
	x.Must(err)
	t.Logf("The policy is %s", text)
	x.claim = x.PolicyOf(string(text))
	x.file = x.install(x.claim)
	for name, g := range x.Groups() {
		x.own[strings.TrimPrefix(name, "shop-")] = g.ID
	}
	return x
}

// round replaces the foreign groups, and returns whether the policy holds.
//
// A verdict that stays the same does not show that the ports were read again. So a marker
// breaks the policy first, and goes last: a verdict that no longer names it is a new one.
func (x *mix) round(n int) bool {
	x.Helper()
	name, db := fmt.Sprintf("foreign-marker%d", n), x.residents[2]
	marker := x.foreignGroup(name, opening("ingress", markerPort))
	x.foreign = map[*resident][]string{db: {marker}}
	x.writePorts()
	x.AwaitViolation(x.claim, name)
	var openings []string
	for i := range 1 + x.random.IntN(2) {
		openings = append(openings, x.open(fmt.Sprintf("foreign-%d-%d", n, i)))
	}
	x.writePorts()
	x.foreign[db] = x.foreign[db][1:]
	x.writePorts()

	breaches := x.breaches()
	holds := len(breaches) == 0
	said := x.Await(x.claim, "judged anew", func(s tenant.Status) bool {
		return !strings.Contains(s.Enforced().Message, name) && s.Enforced().Reason != v1alpha1.ReasonNotChecked
	}).Enforced()
	x.Logf("Round %d opens %q. Against the policy pass %v. PolicyEnforced is %s, %s: %s", n, openings, breaches, said.Status, said.Reason, said.Message)
	if (said.Status == corev1.ConditionTrue) != holds {
		x.Errorf("round %d: PolicyEnforced does not agree with the packets", n)
	}
	if code, stdout, stderr := x.netpol("test", x.file, "--cloud", tenant.ConfigName); code != map[bool]int{true: 0, false: 1}[holds] {
		x.Errorf("round %d: netpol test does not agree with the packets, and exits with %d:\n%s%s", n, code, stdout, stderr)
	}
	return holds
}

// breaches returns the connections that pass against the policy.
func (x *mix) breaches() []cell {
	x.Helper()
	x.expect("beside foreign groups", answered, x.cells[allowed]...)
	if x.strict {
		return x.passing(slices.Concat(x.cells[forbidden], x.cells[unmentioned]))
	}
	return x.passing(x.cells[forbidden])
}

// writePorts gives each port its tier's group and its foreign ones.
func (x *mix) writePorts() {
	x.Helper()
	for _, r := range x.residents[:len(x.own)] {
		_, err := x.Project.SetPortGroups(x.Context(), r.PortID, append([]string{x.own[r.tiers]}, x.foreign[r]...)...)
		x.Must(err)
	}
}
