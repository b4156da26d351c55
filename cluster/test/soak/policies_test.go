//go:build soak

package soak

import (
	"math/rand/v2"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/provider-neutron/provider-neutron/cluster/lab"
	"github.com/provider-neutron/provider-neutron/cluster/lab/node"
	"github.com/provider-neutron/provider-neutron/cluster/lab/scrape"
	"github.com/provider-neutron/provider-neutron/cluster/lab/tenant"
)

// teamStepInterval leaves Crossplane the time to compose most edits.
const teamStepInterval = time.Second

// TestSoakOfPolicies runs policies, an attachment and guardrails through a lab's Crossplane.
func TestSoakOfPolicies(t *testing.T) {
	cluster, err := tenant.Connect(t.Context(), "../../..")
	if err != nil {
		t.Fatalf("%v\nThis needs a lab with the packages installed: run `make soak`.", err)
	}
	tm := newTeam(t, cluster, rand.New(rand.NewPCG(*seed, 2)))
	l, err := lab.Current()
	tm.Must(err)
	// provider is the zero value just after a kill.
	provider := func() node.Record {
		pods, _ := l.Pods()
		if i := slices.IndexFunc(pods, func(p node.Record) bool { return p.Role == "provider" }); i >= 0 {
			return pods[i]
		}
		return node.Record{}
	}
	f := injectFaults(tm.proxies, &tm.tally, rand.New(rand.NewPCG(*seed, 1)), func() {
		if pid := provider().PID; pid != 0 {
			_ = syscall.Kill(pid, syscall.SIGKILL) // It may have ended already.
		}
	})

	var use usage
	killing := time.Duration(killShare * float64(*duration))
	for start := time.Now(); time.Since(start) < *duration; time.Sleep(teamStepInterval) {
		tm.step()
		f.killAtNextWrite.Store(time.Since(start) < killing && (tm.rng.IntN(killEvery) == 0 || f.killAtNextWrite.Load()))
		if time.Since(start) > killing+5*sampleInterval {
			m, err := scrape.Get(t.Context(), provider().Addresses["metrics"])
			tm.Must(err)
			use.add(m, provider().PID)
		}
		tm.neutron.Reset()
		tm.keystone.Reset()
	}

	stopped := time.Now()
	f.stop()
	tm.Eventually("the cloud to be exact", tm.exact)
	t.Logf("seed %d, %v: %v", *seed, *duration, &tm.tally)
	t.Logf("exact %v after the faults stopped: %d policies", time.Since(stopped).Round(time.Second/10), len(tm.policies))

	tm.neutron.Reset()
	time.Sleep(3 * pollInterval)
	if writes := tm.neutron.Writes(); len(writes) > 0 || len(tm.neutron.Requests()) == 0 {
		t.Errorf("want polls and no write at rest, got %d requests and the writes %v", len(tm.neutron.Requests()), writes)
	}
	tm.Must(tm.exact())
	use.checkFlat(t)

	tm.deleteAll()
	tm.Eventually("the cloud to be empty", tm.exact)
}
