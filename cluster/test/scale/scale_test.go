//go:build scale

package scale

import (
	"cmp"
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/standalone"
)

var (
	sizes = flag.String("scale.groups", "1000,10000", "The numbers of groups to measure, each a multiple of 100, with commas between.")
	fresh = flag.Int("scale.new", 1000, "How many of them the provider creates, a multiple of 100. The others are first copied into etcd, which is quicker.")
)

const (
	projects      = 100
	rulesPerGroup = 20
	// poll is the provider's default.
	poll = time.Minute
	// patience bounds each wait. It is spent only on failure.
	patience = 30 * time.Minute
)

// The targets.
const (
	// mostGrowth is how much faster than the number of groups time and memory may grow.
	mostGrowth      = 1.2
	mostMegabytes   = 600
	smallMegabytes  = 60
	slowestEdit     = 2 * time.Second
	slowestRestart  = 2 * time.Minute
	slowestTakeover = 30 * time.Second

	// memoryNoise is how far over smallMegabytes a run may go before it fails. Most
	// of that memory is pages of a file, of which the kernel maps more or fewer.
	memoryNoise = 1.1
)

func TestSmall(t *testing.T) {
	w := newWorld(t, standalone.Build(t))
	small, leader := w.newTenant("small"), w.Start("leader")
	for i := range 10 {
		w.must(w.createGroup(small, groupName(i), object{"rules": rules(1000, 50)}))
	}
	w.awaitReady(small, 0, 10, 50)
	memory := leader.Memory()
	t.Logf("10 groups of 50 rules: peak %.1f MB, of which %.1f MB are pages of the program's file", memory.PeakMB, memory.FileMB)
	switch {
	case memory.PeakMB > smallMegabytes*memoryNoise:
		t.Errorf("want at most %d MB, and this is more than noise above that", smallMegabytes)
	case memory.PeakMB > smallMegabytes:
		t.Logf("MISSED: the target is %d MB", smallMegabytes)
	}
	leader.SaveProfile("heap", "heap?gc=1")
	w.crowdedProject(leader, 10)
}

// crowdedProject checks that a project's other groups are never listed. The leader
// already has so many groups elsewhere.
func (w *world) crowdedProject(leader *standalone.Replica, elsewhere int) {
	const others = 3000
	crowded := w.newTenant("crowded")
	for i := range others {
		_, err := crowded.project.CreateGroup(w.t.Context(), raw.Group{Name: fmt.Sprintf("other-%d", i)})
		w.must(err)
	}
	w.cloud.reset()
	own := []object{{}, {}, {"import": object{"name": "other-7"}}}
	for i, forProvider := range own {
		forProvider["rules"] = rules(1000, rulesPerGroup)
		w.must(w.createGroup(crowded, groupName(i), forProvider))
	}
	w.awaitReady(crowded, 0, len(own), rulesPerGroup)
	made := w.cloud.count()
	leader.Stop()
	w.cloud.reset()
	w.await(100*time.Millisecond, w.verified(w.Start("restarted"), elsewhere+len(own)))
	checked := w.cloud.count()
	w.t.Logf("3 groups among %d: %d requests to create two and import one, %d for both projects after a restart",
		others, made.reads+made.writes, checked.reads+checked.writes)
	// Any group takes well over 200 bytes.
	if whole, largest := made.wholeLists+checked.wholeLists, max(made.largest, checked.largest); whole > 0 || largest > others*200 {
		w.t.Errorf("want no list of the project, got %d, and an answer of %d bytes", whole, largest)
	}
}

// A cost is what one size came to.
type cost struct {
	groups, megabytes float64
	copied            bool
	// These are in seconds: the time and the processor time for each new group, and
	// the processor time of a whole poll.
	create, createCPU, pollCPU float64
}

func TestScale(t *testing.T) {
	if *fresh < projects || *fresh%projects != 0 {
		t.Fatalf("-scale.new is %d: want a multiple of %d", *fresh, projects)
	}
	program := standalone.Build(t)
	var costs []cost
	for size := range strings.SplitSeq(*sizes, ",") {
		groups, err := strconv.Atoi(size)
		if err != nil || groups < 2*projects || groups%projects != 0 {
			t.Fatalf("-scale.groups has %q: want multiples of %d from %d up", size, projects, 2*projects)
		}
		t.Run(size, func(t *testing.T) { costs = append(costs, measure(newWorld(t, program), groups)) })
	}
	slices.SortFunc(costs, func(a, b cost) int { return cmp.Compare(a.groups, b.groups) })
	for i := 1; i < len(costs); i++ {
		a, b := costs[i-1], costs[i]
		size, memory, poll := b.groups/a.groups, b.megabytes/a.megabytes, b.pollCPU/a.pollCPU
		create, createCPU := b.create/a.create, b.createCPU/a.createCPU
		if b.copied { // Only its last groups were timed, and its first would be as quick as the smaller size's.
			create = (1 + create) / 2
		}
		t.Logf("%.0f times the groups: %.1f times the memory, and %.1f times the processor time for a poll", size, memory, poll)
		t.Logf("at the rates measured, creating all takes %.1f times the time, and %.1f times the processor time beside polls", create*size, createCPU*size)
		if max(memory/size, poll/size, create, createCPU) > mostGrowth {
			t.Errorf("want no cost for each group to grow over %.1f times", mostGrowth)
		}
	}
}

// A run is one size, through all of its phases.
type run struct {
	*world

	groups  int
	tenants []tenant
	leader  *standalone.Replica
}

func measure(w *world, groups int) cost {
	r := &run{world: w, groups: groups}
	for i := range projects {
		r.tenants = append(r.tenants, w.newTenant(fmt.Sprintf("project-%d", i)))
	}
	r.leader = w.Start("first")
	restored := max(0, groups-*fresh) / projects
	if restored > 0 {
		r.restore(restored)
	}
	c := r.create(restored)
	c.copied, c.pollCPU = restored > 0, r.idle()
	c.createCPU -= c.pollCPU * c.create / poll.Seconds()
	c.megabytes = r.peak()
	r.restart()

	e := &editor{world: w, tenant: r.tenants[0], sg: w.group(r.tenants[0], groupName(0)), port: 2000}
	standby := w.Start("standby")
	r.drift(e)
	c.megabytes = max(c.megabytes, r.peak())
	r.takeOver(standby, e)
	if c.megabytes = max(c.megabytes, r.peak()); c.megabytes > mostMegabytes {
		w.t.Errorf("want at most %d MB", mostMegabytes)
	}
	return c
}

func (r *run) peak() float64 {
	peak := r.leader.Memory().PeakMB
	r.t.Logf("peak memory of replica %q: %.0f MB", r.leader.Name(), peak)
	return peak
}
