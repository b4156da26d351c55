//go:build soak

package soak

import (
	"errors"
	"flag"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

var (
	duration = flag.Duration("soak.duration", 10*time.Minute, "How long the edits and faults last.")
	seed     = flag.Uint64("soak.seed", 1, "Seeds the edits and faults. Timing still varies between runs.")
)

const (
	stepInterval = 400 * time.Millisecond
	pollInterval = 5 * time.Second
	// killShare is the part of the run that has kills. One process lives through
	// the rest, so that a leak adds up.
	killShare = 0.3
	// killEvery is the mean number of steps between two kills.
	killEvery = 25
	// patience bounds each wait. It is spent only on failure.
	patience = 2 * time.Minute
)

// TestSoakOfGroups runs the provider alone.
func TestSoakOfGroups(t *testing.T) {
	if *duration < time.Minute {
		t.Fatal("-soak.duration must be at least 1m, or there is no trend to judge")
	}
	w := newWorld(t)
	f := injectFaults(w.proxies, &w.tally, rand.New(rand.NewPCG(*seed, 1)), func() { w.provider.Load().Kill() })
	u := &user{world: w, rng: rand.New(rand.NewPCG(*seed, 2)), groups: map[string]groupSpec{}, rules: map[string]ruleSpec{}}
	for range 3 * slots {
		u.editGroup()
	}

	var use usage
	killing := time.Duration(killShare * float64(*duration))
	for start := time.Now(); time.Since(start) < *duration; time.Sleep(stepInterval) {
		u.step()
		if w.restartIfKilled() {
			use = usage{}
		}
		f.killAtNextWrite.Store(time.Since(start) < killing && (u.rng.IntN(killEvery) == 0 || f.killAtNextWrite.Load()))
		// The last kill may still be under way as that part ends.
		if time.Since(start) > killing+sampleInterval {
			use.sampleReplica(w.provider.Load())
		}
		w.neutron.Reset()
		w.keystone.Reset()
	}

	stopped := time.Now()
	f.stop()
	u.createWhatIsNamed()
	w.await(u.exact)
	t.Logf("seed %d, %v: %v", *seed, *duration, &w.tally)
	t.Logf("exact %v after the faults stopped: %d groups, %d rule objects", time.Since(stopped).Round(time.Second/10), len(u.groups), len(u.rules))

	// Exact must be a resting state, not one that the provider passes through.
	w.neutron.Reset()
	w.await(func() error {
		if len(w.neutron.Requests()) < 3 {
			return errors.New("the provider does not poll")
		}
		return nil
	})
	time.Sleep(2 * pollInterval)
	if writes := w.neutron.Writes(); len(writes) > 0 {
		t.Errorf("want no write at rest, got %v", writes)
	}
	w.must(u.exact())
	use.checkFlat(t)

	u.deleteAll()
	w.await(u.exact)
}

// exact compares the cluster and the cloud with what the user has asked for.
func (u *user) exact() error {
	ids, err := u.settledObjects()
	if err != nil {
		return err
	}
	found, err := u.foundGroups()
	if err != nil {
		return err
	}
	if diff := cmp.Diff(expand(u.groups, u.rules, ids), found, cmpopts.EquateEmpty()); diff != "" {
		return errors.New("Neutron's groups, by id: -want, +got:\n" + diff)
	}
	return nil
}
