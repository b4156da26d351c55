//go:build bench

package claims

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	guardrailsv1 "github.com/provider-neutron/provider-neutron/apis/guardrails/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/proxy"
	"github.com/provider-neutron/provider-neutron/cluster/lab/tenant"
)

// TestOverQuota leaves a policy of 200,000 rules alone in a project that may have 100.
func TestOverQuota(t *testing.T) {
	tm := newTeam(t)
	tm.Must(tm.admin.SetQuota(t.Context(), tm.Project.ProjectID, raw.Quota{Rules: new(100)}))
	policy, start := tm.product("huge", 20, 100, 100), time.Now()
	tm.Apply(policy)
	status := tm.Await(policy, "over its quota", func(s tenant.Status) bool {
		return strings.Contains(s.GetCondition(v1alpha1.TypePolicyApplied).Message, "QuotaExceeded")
	})
	fmt.Printf("After %.0f s it says: %s\n", time.Since(start).Seconds(), status.GetCondition(v1alpha1.TypePolicyApplied).Message)
	for minute := range 3 {
		tm.neutron.Reset()
		used := tm.usageFor(time.Minute)
		fmt.Printf("Minute %d: %s; %d requests to Neutron, of which %d writes\n", minute+1, used, len(tm.neutron.Requests()), len(tm.neutron.Writes()))
	}
	tm.checkMemory()
}

// TestLargestPolicy applies about as many rules as the compiler accepts, edits them all, and restarts the provider.
func TestLargestPolicy(t *testing.T) {
	tm := newTeam(t)
	j := tm.record(policyKind)
	for _, ports := range []int{100, 99} {
		start := time.Now()
		tm.makeLive(j, tm.product("largest", 21, 100, ports))
		fmt.Printf("%d rules are live after %.0f s\n", 21*100*ports, time.Since(start).Seconds())
	}
	tm.checkMemory()
	tm.Must(exec.CommandContext(t.Context(), "lab", "kill", "provider").Run())
	time.Sleep(40 * time.Second)
	fmt.Println("An idle minute after a restart:", tm.usageFor(time.Minute))
	tm.checkMemory()
}

// TestMostTiers applies as many tiers as a policy may have, and moves one port.
func TestMostTiers(t *testing.T) {
	tm := newTeam(t)
	j := tm.record(policyKind)
	for revision := 1; revision <= 2; revision++ {
		before, start := tm.usage(), time.Now()
		tm.makeLive(j, tm.chain("chain", 200, revision))
		fmt.Printf("Revision %d is live after %.0f s: %s\n", revision, time.Since(start).Seconds(), tm.usage().since(before, 1))
	}
	tm.checkMemory()
}

// TestBesideALargeEdit revokes rules alone, and then while another project adds 24,000.
func TestBesideALargeEdit(t *testing.T) {
	const times = 5
	small, large := newTeam(t), newTeam(t)
	j := small.record(policyKind)
	// Each policy is edited once: more would open its breaker, and time that.
	for i := range 2 * times {
		small.makeLive(j, small.product(fmt.Sprint("small", i), 1, 1, 2))
	}
	large.makeLive(large.record(policyKind), large.product("large", 24, 1, 1))
	revoke := func(first int) (took []float64) {
		for i := first; i < first+times; i++ {
			time.Sleep(5 * time.Second)
			seen, start := len(j.since(0)), time.Now()
			small.Apply(small.product(fmt.Sprint("small", i), 1, 1, 1))
			took = append(took, j.await(small, "a revocation", seen, func(w write) bool { return w.request.Method == http.MethodDelete }).at.Sub(start).Seconds())
		}
		return took
	}
	fmt.Printf("Alone: %.2f s\n", revoke(0))
	large.Apply(large.product("large", 24, 10, 100))
	took := revoke(times)
	fmt.Printf("Beside the edit: %.2f s\n", took)
	if large.Await(large.product("large", 1, 1, 1), "there", func(tenant.Status) bool { return true }).Ready() {
		t.Error("the large edit was over too soon to be in the way")
	}
	target("Seconds until a rule is gone, at most", slices.Max(took), 2)
}

// product returns a CloudNetworkPolicy that lets some addresses into each tier on some ports. None of those merge.
func (t *team) product(name string, tiers, addresses, ports int) *unstructured.Unstructured {
	t.Helper()
	list := func(n int, item func(int) string) string {
		items := make([]string, n)
		for i := range items {
			items[i] = item(i)
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	policy := t.namespaced(t.PolicyOf(fmt.Sprintf("{networks: [{name: net, cidrs: %s}], tiers: %s, flows: [{name: in, from: [net], to: %s, services: %s}]}",
		list(addresses, func(i int) string { return fmt.Sprintf("10.%d.0.1", 2*i) }),
		list(tiers, func(i int) string { return fmt.Sprintf("{name: t%d}", i) }),
		list(tiers, func(i int) string { return fmt.Sprint("t", i) }),
		list(ports, func(i int) string { return fmt.Sprint("tcp/", firstPort+2*i) }))))
	policy.SetName(name)
	policy.SetAnnotations(map[string]string{v1alpha1.AnnotationRevision: strconv.Itoa(addresses * ports)})
	return policy
}

// TestBlock blocks a network in many live shops, and then sends the same writes to groups that nobody manages.
func TestBlock(t *testing.T) {
	tm := newTeam(t)
	tm.rollOut(tm.record(claimKind), tm.shops(*crowd), func(w write) bool { return w.live("1") })
	groups, j := tm.Groups(), tm.record()
	tm.neutron.Reset()

	before, start := tm.usage(), time.Now()
	block := tm.Guard(tm.Example("guardrails/incident.yaml")[0])
	tm.AwaitGuardrails(block, string(guardrailsv1.ReasonEnforced), "")
	reported, writes := time.Since(start), tm.neutron.Writes()
	answered := slices.DeleteFunc(slices.Clone(j.since(0)), func(w write) bool { return !w.request.IsWrite() })
	took := answered[len(answered)-1].at.Sub(start)
	fmt.Printf("In force after %.1f s, and reported after %.1f s, with %d requests, of which %d writes\nFor each shop: %s\n",
		took.Seconds(), reported.Seconds(), len(tm.neutron.Requests()), len(writes), tm.usage().since(before, *crowd))

	time.Sleep(20 * time.Second) // Crossplane is still composing every policy again.
	floor := newTeam(t).replay(groups, writes)
	fmt.Printf("The writes alone: %.1f s\n", floor.Seconds())
	target("Time over the raw calls'", took.Seconds()/floor.Seconds(), 1.3)
}

// replay copies the groups that some writes changed, and returns how long those writes take, eight groups at a time.
func (t *team) replay(groups map[string]raw.Group, writes []proxy.Request) time.Duration {
	t.Helper()
	bulks, deleted := map[string][][]raw.Rule{}, map[string]bool{}
	for _, req := range writes {
		var body struct {
			Rules []raw.Rule `json:"security_group_rules"`
		}
		if req.Method == http.MethodDelete {
			deleted[path.Base(req.Path)] = true
		} else if t.Must(json.Unmarshal(req.Body, &body)); len(body.Rules) > 0 {
			bulks[body.Rules[0].GroupID] = append(bulks[body.Rules[0].GroupID], body.Rules)
		}
	}
	add := func(groupID string, rules []raw.Rule) ([]raw.Rule, error) {
		copies := slices.Clone(rules)
		for i := range copies {
			r := &copies[i]
			if r.ID, r.ProjectID, r.GroupID, r.NormalizedCIDR = "", "", groupID, nil; r.RemoteGroupID != nil {
				r.RemoteGroupID = &groupID
			}
		}
		return t.Project.CreateRules(t.Context(), copies...)
	}
	var edits []func() error
	for _, g := range groups {
		if bulks[g.ID] == nil {
			continue
		}
		twin, err := t.Project.CreateEmptyGroup(t.Context(), raw.Group{Name: g.Name})
		t.Must(err)
		rules, err := add(twin.ID, g.Rules)
		t.Must(err)
		edits = append(edits, func() (err error) {
			for i := 0; err == nil && i < len(bulks[g.ID]); i++ {
				_, err = add(twin.ID, bulks[g.ID][i])
			}
			for i := 0; err == nil && i < len(rules); i++ {
				if deleted[g.Rules[i].ID] {
					err = t.Project.DeleteRule(t.Context(), rules[i].ID)
				}
			}
			return err
		})
	}
	var running errgroup.Group
	running.SetLimit(8)
	start := time.Now()
	for _, edit := range edits {
		running.Go(edit)
	}
	t.Must(running.Wait())
	return time.Since(start)
}
