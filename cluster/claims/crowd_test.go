//go:build bench

package claims

import (
	"flag"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/provider-neutron/provider-neutron/internal/lab"
	"github.com/provider-neutron/provider-neutron/internal/lab/progress"
)

var crowd = flag.Int("claims.count", 200, "How many claims to apply at once.")

// TestCrowd applies many shops at once, to one project.
func TestCrowd(t *testing.T) {
	tn := newTenant(t)
	j := tn.record(claimKind)
	start := time.Now()
	for i := range *crowd {
		tn.apply(tn.shop(fmt.Sprint("shop", i), "1"))
	}
	fmt.Printf("%d claims applied in %.1f s\n", *crowd, time.Since(start).Seconds())

	live := map[string]bool{}
	// Also if the wait gives up.
	defer func() {
		fmt.Printf("After %.0f s: %d live, and %d requests to Neutron, of which %d writes\n",
			time.Since(start).Seconds(), len(live), len(tn.neutron.Requests()), len(tn.neutron.Writes()))
		tn.printUsage()
	}()
	j.await(tn, "all claims to be live", 0, func(w write) bool {
		if w.live("1") && !live[w.after.GetName()] {
			live[w.after.GetName()] = true
			if n := len(live); n == 1 || n == *crowd || n%max(*crowd/4, 1) == 0 {
				fmt.Printf("%d live after %.1f s\n", n, w.at.Sub(start).Seconds())
			}
		}
		return len(live) == *crowd
	})

	rules := tn.rules()
	for i := range *crowd {
		for _, tier := range []string{"web", "app", "db"} {
			name := fmt.Sprintf("shop%d-%s", i, tier)
			if got, want := len(rules[name]), len(rules["shop0-"+tier]); got == 0 || got != want {
				t.Errorf("group %s has %d rules, and that of the first shop %d", name, got, want)
			}
		}
	}
}

var peakMemory = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// printUsage prints the most memory that the provider and the function have held.
func (t *tenant) printUsage() {
	t.Helper()
	checkout, err := lab.FindCheckout(progress.New(io.Discard), os.Getenv("LAB_ROOT"))
	t.must(err)
	l, err := checkout.Lab(os.Getenv("LAB_NAME"))
	t.must(err)
	pods, err := l.Pods()
	t.must(err)
	for _, p := range pods {
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.PID))
		t.must(err)
		match := peakMemory.FindSubmatch(status)
		if match == nil {
			t.Fatalf("the kernel reports no peak memory for the %s", p.Role)
		}
		kib, err := strconv.Atoi(string(match[1]))
		t.must(err)
		fmt.Printf("%s: at most %d MB resident\n", p.Role, kib<<10/1e6)
	}
}
