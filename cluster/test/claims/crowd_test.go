//go:build bench

package claims

import (
	"flag"
	"fmt"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

var crowd = flag.Int("claims.count", 200, "How many claims to apply at once.")

// shopChildren are a shop's three groups and its attachment.
const shopChildren = 4

// TestCrowd applies many claims of the floor at once, and then as many shops to one project.
func TestCrowd(t *testing.T) {
	tm := newTeam(t)
	f, j := tm.startFloor(), tm.record(treeKind, claimKind)
	trees, shops := make([]*unstructured.Unstructured, *crowd), tm.shops(*crowd)
	for i := range trees {
		trees[i] = tm.tree(fmt.Sprint("tree", i), shopChildren)
	}

	before, runs := tm.usage(), f.runs.Load()
	floorTook := tm.rollOut(j, trees, write.ready)
	used := tm.usage()
	used.runs += float64(f.runs.Load() - runs)
	fmt.Println("Each claim of the floor:", used.since(before, *crowd))
	tm.removeAll(j, trees...)
	tm.awaitQuiet()

	before = tm.usage()
	took := tm.rollOut(j, shops, func(w write) bool { return w.live("1") })
	fmt.Println("Each shop:", tm.usage().since(before, *crowd))
	fmt.Printf("%d requests to Neutron, of which %d writes\n", len(tm.neutron.Requests()), len(tm.neutron.Writes()))
	tm.checkMemory()
	target("Time over the floor's", took.Seconds()/floorTook.Seconds(), 1.5)

	groups := tm.Groups()
	for _, shop := range shops {
		for _, tier := range []string{"web", "app", "db"} {
			name := shop.GetName() + "-" + tier
			if got, want := len(groups[name].Rules), len(groups["shop0-"+tier].Rules); got == 0 || got != want {
				t.Errorf("group %s has %d rules, and that of the first shop %d", name, got, want)
			}
		}
	}
}

// rollOut applies claims one after the other, and returns how long it took until all were done.
func (t *team) rollOut(j *journal, claims []*unstructured.Unstructured, done func(write) bool) time.Duration {
	t.Helper()
	seen, start := len(j.since(0)), time.Now()
	t.Apply(claims...)
	fmt.Printf("%d of %s applied in %.1f s\n", len(claims), claims[0].GetKind(), time.Since(start).Seconds())
	finished := map[string]bool{}
	return j.await(t, "all claims", seen, func(w write) bool {
		if done(w) && !finished[w.after.GetName()] {
			finished[w.after.GetName()] = true
			if n := len(finished); n == 1 || n == len(claims) || n%max(len(claims)/4, 1) == 0 {
				fmt.Printf("%d done after %.1f s\n", n, w.at.Sub(start).Seconds())
			}
		}
		return len(finished) == len(claims)
	}).at.Sub(start)
}
