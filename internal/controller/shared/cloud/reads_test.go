package cloud

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
)

// slowLists returns reads whose lists take a second, and the size of each list.
func slowLists() (*Reads, *[]int) {
	var mu sync.Mutex
	sizes := &[]int{}
	return newReads(func(_ context.Context, ids []string) (map[string]*neutron.Group, error) {
		mu.Lock()
		*sizes = append(*sizes, len(ids))
		mu.Unlock()
		time.Sleep(time.Second)
		groups := map[string]*neutron.Group{}
		for _, id := range ids {
			groups[id] = &neutron.Group{ID: id, Name: "listed"}
		}
		return groups, nil
	}), sizes
}

func polled(n, rules int) func() []PolledGroup {
	all := make([]PolledGroup, n)
	for i := range all {
		all[i] = PolledGroup{fmt.Sprint(i), rules}
	}
	return func() []PolledGroup { return all }
}

func TestListsArePagedByGroupsAndRules(t *testing.T) {
	for name, tc := range map[string]struct {
		groups, rules int
		want          []int
	}{
		"OnePage":     {100, 20, []int{100}},
		"ManyGroups":  {300, 1, []int{125, 125, 50}},
		"LargeGroups": {4, 2000, []int{2, 2}},
		"HugeGroups":  {3, 6000, []int{}},
		"OneGroup":    {1, 1, []int{}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r, sizes := slowLists()
				since, all := time.Now(), polled(tc.groups, tc.rules)
				var passes sync.WaitGroup
				for _, k := range all() {
					passes.Go(func() {
						if r.Prefetch(t.Context(), k.ID, since, all); (r.Group(k.ID, since) != nil) != (len(tc.want) > 0) {
							t.Errorf("group %s: got %v after the lists", k.ID, r.Group(k.ID, since))
						}
					})
					synctest.Wait()
				}
				passes.Wait()
				if diff := cmp.Diff(tc.want, *sizes); diff != "" {
					t.Errorf("groups in each list: -want, +got:\n%s", diff)
				}
			})
		})
	}
}

func TestGroupsAreFoundOnceForEachPollAndHoldUpNoRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, sizes := slowLists()
		walks, groups := 0, 300
		find := func() []PolledGroup {
			walks++
			if !r.mu.TryLock() {
				t.Fatal("the groups are found under the lock that every pass needs")
			}
			r.mu.Unlock()
			return polled(groups, 1)()
		}
		for poll := 1; poll <= 2; poll++ {
			since := time.Now()
			for _, k := range polled(groups, 1)() {
				r.Prefetch(t.Context(), k.ID, since, find)
			}
			if walks != poll {
				t.Errorf("want %d walks after as many polls, got %d", poll, walks)
			}
		}

		// Another config of the login comes to light in the middle of a poll.
		since := time.Now()
		for _, k := range polled(groups, 1)() {
			r.Prefetch(t.Context(), k.ID, since, find)
		}
		groups, *sizes = 310, nil
		r.Prefetch(t.Context(), "300", since, find)
		if diff := cmp.Diff([]int{10}, *sizes); diff != "" {
			t.Errorf("lists of the groups that came late: -want, +got:\n%s", diff)
		}
	})
}

func TestOnlyALaterReadIsShared(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, _ := slowLists()
		since := time.Now()
		go r.Prefetch(t.Context(), "0", since, polled(3, 1))
		time.Sleep(time.Second / 2)
		during := time.Now()
		r.Store("1", during, &neutron.Group{Name: "written"})
		r.Store("2", during, nil)
		time.Sleep(time.Second)

		if r.Group("0", since) == nil || r.Group("0", during) != nil {
			t.Error("want a list to serve only the passes that were called for before it began")
		}
		if g := r.Group("1", since); g == nil || g.Name != "written" || r.Group("2", since) != nil {
			t.Error("a list in flight overrode what a pass had learnt")
		}
		if time.Sleep(2 * keepReads); r.Group("0", since) != nil {
			t.Error("want old reads dropped")
		}
	})
}

func TestPollsKeepOneBeat(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, _ := slowLists()
		first := r.NextPoll(time.Minute)
		if wait := time.Until(first); wait < 30*time.Second || wait > time.Minute {
			t.Errorf("the first poll is in %s", wait)
		}
		time.Sleep(time.Until(first) + 7*time.Second)
		if got := r.NextPoll(time.Minute).Sub(first); got != time.Minute {
			t.Errorf("the second poll is %s after the first", got)
		}
	})
}
