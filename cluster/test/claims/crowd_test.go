//go:build bench

package claims

import (
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/provider-neutron/provider-neutron/cluster/lab"
	"github.com/provider-neutron/provider-neutron/cluster/lab/scrape"
)

var crowd = flag.Int("claims.count", 200, "How many claims to apply at once.")

// TestCrowd applies many shops at once, to one project.
func TestCrowd(t *testing.T) {
	tm := newTeam(t)
	j := tm.record(claimKind)
	start := time.Now()
	for i := range *crowd {
		tm.Apply(tm.shop(fmt.Sprint("shop", i), "1"))
	}
	fmt.Printf("%d claims applied in %.1f s\n", *crowd, time.Since(start).Seconds())

	live := map[string]bool{}
	// Also if the wait gives up.
	defer func() {
		fmt.Printf("After %.0f s: %d live, and %d requests to Neutron, of which %d writes\n",
			time.Since(start).Seconds(), len(live), len(tm.neutron.Requests()), len(tm.neutron.Writes()))
		tm.printUsage()
	}()
	j.await(tm, "all claims to be live", 0, func(w write) bool {
		if w.live("1") && !live[w.after.GetName()] {
			live[w.after.GetName()] = true
			if n := len(live); n == 1 || n == *crowd || n%max(*crowd/4, 1) == 0 {
				fmt.Printf("%d live after %.1f s\n", n, w.at.Sub(start).Seconds())
			}
		}
		return len(live) == *crowd
	})

	groups := tm.Groups()
	for i := range *crowd {
		for _, tier := range []string{"web", "app", "db"} {
			name := fmt.Sprintf("shop%d-%s", i, tier)
			if got, want := len(groups[name].Rules), len(groups["shop0-"+tier].Rules); got == 0 || got != want {
				t.Errorf("group %s has %d rules, and that of the first shop %d", name, got, want)
			}
		}
	}
}

// printUsage prints the most memory that the provider and the function have held.
func (t *team) printUsage() {
	t.Helper()
	l, err := lab.Current()
	t.Must(err)
	pods, err := l.Pods()
	t.Must(err)
	for _, p := range pods {
		memory, err := scrape.MemoryOf(p.PID)
		t.Must(err)
		fmt.Printf("%s: at most %.0f MB resident\n", p.Role, memory.PeakMB)
	}
}
