//go:build bench

package claims

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
)

// TestCostOfANewPolicy counts what the shop costs Kubernetes as a CloudNetworkPolicy, each time alone.
func TestCostOfANewPolicy(t *testing.T) {
	const times = 10
	tm := newTeam(t)
	j := tm.record(allKinds...)
	// The first also pays for the login and its finalizers.
	tm.makeLive(j, tm.namespaced(tm.shop("first", "0")))
	tm.awaitQuiet()

	before, seen := tm.usage(), len(j.since(0))
	for i := range times {
		tm.makeLive(j, tm.namespaced(tm.shop(fmt.Sprint("shop", i), strconv.Itoa(i+1))))
		tm.awaitQuiet()
	}
	used, writes := tm.usage().since(before, times), j.since(seen)
	printTrace(writes)
	fmt.Printf("Each: %s\nStored: %s\n", used, cost(writes, times))
	target("Write requests", used.writes, 90)
	toGroups := slices.DeleteFunc(slices.Clone(writes), func(w write) bool { return w.kind() != neutron.SecurityGroupKind })
	target("Stored writes to a group, with its creation", float64(len(toGroups))/(3*times), 4)
}

// TestCostInTokens creates ever larger policies, and claims of the floor with as many children.
func TestCostInTokens(t *testing.T) {
	tm := newTeam(t)
	tm.startFloor()
	j := tm.record(append(allKinds, treeKind, xTreeKind, leafKind)...)
	for _, tiers := range []int{3, 5, 8, 10, 15, 20} {
		for _, o := range []*unstructured.Unstructured{tm.tree(fmt.Sprint("tree", tiers), int64(tiers)+1), tm.chain(fmt.Sprint("chain", tiers), tiers, 1)} {
			seen, start := len(j.since(0)), time.Now()
			tm.Apply(o)
			took := j.await(tm, o.GetName(), seen, func(w write) bool { return w.kind() == o.GetKind() && w.ready() }).at.Sub(start)
			time.Sleep(time.Second)
			writes := j.since(seen)
			fmt.Printf("%d tiers, %s: Ready in %.1f s, breaker %s; %s\n", tiers, o.GetKind(), took.Seconds(), breaker(writes), cost(writes, 1))
			tm.removeAll(j, o)
		}
	}
}

// TestCostOfEditingOften edits a policy every five seconds, once it has earned the tokens of its creation back.
func TestCostOfEditingOften(t *testing.T) {
	const edits = 10
	tm := newTeam(t)
	j := tm.record(allKinds...)
	tm.makeLive(j, tm.chain("chain", 3, 1))
	time.Sleep(time.Duration(tokens(j.since(0))) * time.Second)

	seen := len(j.since(0))
	for n := range edits {
		next := time.Now().Add(5 * time.Second)
		tm.makeLive(j, tm.chain("chain", 3, n+2))
		time.Sleep(time.Until(next))
		fmt.Printf("After edit %d the breaker is %s\n", n+1, breaker(j.since(seen)))
	}
	printTrace(j.since(seen))
	fmt.Println("Each:", cost(j.since(seen), edits))
}

// TestCostOfAnOpenBreaker leaves two policies alone that have opened theirs, and now and then edits one.
func TestCostOfAnOpenBreaker(t *testing.T) {
	tm := newTeam(t)
	j, revision := tm.record(allKinds...), 0
	edit := func(name string) time.Duration {
		revision++
		seen, start := len(j.since(0)), time.Now()
		tm.makeLive(j, tm.chain(name, 3, revision))
		return j.await(tm, "a new rule", seen, func(w write) bool { return w.request.IsWrite() && w.after == nil }).at.Sub(start)
	}
	for _, name := range []string{"one", "two"} {
		for seen := len(j.since(0)); !slices.ContainsFunc(j.since(seen), func(w write) bool { return w.throttled() && w.after.GetName() == name }); {
			edit(name)
		}
	}
	time.Sleep(time.Second)
	used := tm.usageFor(30 * time.Second)
	fmt.Println("In the first 30 s:", used)
	target("Function runs", used.runs, 15)
	fmt.Println("In the next 30 s:", tm.usageFor(30*time.Second))

	var slowest time.Duration
	for _, pause := range []time.Duration{0, 1, 2, 3, 4, 10, 25, 29, 33} {
		time.Sleep(pause * time.Second) //nolint:durationcheck // The list is in seconds.
		slowest = max(slowest, edit("one"))
	}
	target("Seconds until an edit reaches Neutron, at most", slowest.Seconds(), 5)
}

// chain returns a CloudNetworkPolicy whose tiers each call the next. The first is open on a port that the revision moves.
func (t *team) chain(name string, tiers, revision int) *unstructured.Unstructured {
	t.Helper()
	list, flows := []string{"{name: t0}"}, []string{fmt.Sprintf("{name: in, from: [anywhere], to: [t0], services: [tcp/%d]}", firstPort+revision)}
	for i := 1; i < tiers; i++ {
		list = append(list, fmt.Sprintf("{name: t%d}", i))
		flows = append(flows, fmt.Sprintf("{name: f%d, from: [t%d], to: [t%[1]d], services: [https]}", i, i-1))
	}
	policy := t.namespaced(t.PolicyOf(fmt.Sprintf("{tiers: [%s], flows: [%s]}", strings.Join(list, ", "), strings.Join(flows, ", "))))
	policy.SetName(name)
	policy.SetAnnotations(map[string]string{v1alpha1.AnnotationRevision: strconv.Itoa(revision)})
	return policy
}

// namespaced turns a claim into a CloudNetworkPolicy.
func (*team) namespaced(claim *unstructured.Unstructured) *unstructured.Unstructured {
	claim.SetGroupVersionKind(policyKind)
	return claim
}

// makeLive applies a policy, and waits for its revision.
func (t *team) makeLive(j *journal, policy *unstructured.Unstructured) {
	t.Helper()
	seen, revision := len(j.since(0)), policy.GetAnnotations()[v1alpha1.AnnotationRevision]
	t.Apply(policy)
	j.await(t, policy.GetName(), seen, func(w write) bool { return w.live(revision) && w.after.GetName() == policy.GetName() })
}

func breaker(writes []write) string {
	if slices.ContainsFunc(writes, write.throttled) {
		return "open"
	}
	return "closed"
}

func printTrace(writes []write) {
	for _, w := range writes {
		if *trace {
			fmt.Printf("%7.3f %s\n", w.at.Sub(writes[0].at).Seconds(), w)
		}
	}
}
