//go:build scale

package scale

import (
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/provider-neutron/provider-neutron/cluster/lab/standalone"
)

// create has the provider make each project's groups, from one number on.
func (r *run) create(from int) cost {
	var profiling sync.WaitGroup
	profiling.Go(func() { r.leader.SaveProfile("create", "profile?seconds=20") })
	defer profiling.Wait()

	r.cloud.reset()
	before, cpu, start := r.kubeUsage(), cpuSeconds(r.leader), time.Now()
	to, made := r.groups/projects, r.groups-from*projects
	for _, t := range r.tenants {
		for i := from; i < to; i++ {
			r.must(r.createGroup(t, groupName(i), object{"rules": rules(1000, rulesPerGroup)}))
		}
	}
	for _, t := range r.tenants {
		r.awaitReady(t, from, to, rulesPerGroup)
	}
	seconds, cpu := time.Since(start).Seconds(), cpuSeconds(r.leader)-cpu
	kube, cloud := r.kubeUsage().since(before), r.cloud.count()
	r.t.Logf("%d new groups were Ready in %.1f s, with %.1f s of processor time in the provider and %.1f s in the API server", made, seconds, cpu, kube.cpu)
	r.t.Logf("that took %d reads and %d writes of Neutron, and %d writes and %d events in the API server", cloud.reads, cloud.writes, kube.writes, kube.events)
	if cloud.wholeLists > 0 || kube.writes < made || cloud.writes < made {
		r.t.Errorf("want each group counted and no list of a whole project, got %d such lists", cloud.wholeLists)
	}
	return cost{groups: float64(r.groups), create: seconds / float64(made), createCPU: cpu / float64(made)}
}

// idle watches for one poll interval, which holds one poll of each project. It returns
// the processor time that this took.
func (r *run) idle() float64 {
	// Events are sent one by one, so those of a flood of new groups lag behind it.
	sent := -1
	r.await(time.Second, func() error {
		was := sent
		if sent = r.kubeUsage().events; sent != was {
			return errors.New("events keep coming")
		}
		return nil
	})
	before, cpu := r.kubeUsage(), cpuSeconds(r.leader)
	r.cloud.reset()
	time.Sleep(poll)
	cloud, kube := r.cloud.count(), r.kubeUsage().since(before)
	cpu = cpuSeconds(r.leader) - cpu
	r.t.Logf("one idle poll: %d requests for %d groups, %.1f s of processor time", cloud.reads, cloud.groups, cpu)
	// A poll at the edge of the minute may fall on either side.
	const edge = 2
	if lists := projects * (1 + (r.groups/projects-1)/groupsPerList); cloud.reads > lists+edge || cloud.groups < r.groups-edge*r.groups/projects {
		r.t.Errorf("want all %d groups read in %d requests", r.groups, lists)
	}
	r.wroteNothing("an idle poll", cloud, kube)
	r.leader.SaveProfile("heap", "heap")
	return cpu
}

// groupsPerList is the provider's page.
const groupsPerList = 125

func (r *run) wroteNothing(what string, cloud tally, kube kubeUsage) {
	r.t.Helper()
	report := r.t.Logf
	if cloud.writes+kube.writes+kube.events > 0 {
		report = r.t.Errorf
	}
	report("%s made %d writes to Neutron, and %d writes and %d events in the API server", what, cloud.writes, kube.writes, kube.events)
}

func (r *run) restart() {
	r.leader.Stop()
	r.cloud.reset()
	before, start := r.kubeUsage(), time.Now()
	r.leader = r.Start("restarted")
	var profiling sync.WaitGroup
	profiling.Go(func() { r.leader.SaveProfile("restart", "profile?seconds=5") })
	r.await(250*time.Millisecond, r.verified(r.leader, r.groups))
	r.within("a restart verified all", time.Since(start), slowestRestart)
	cloud := r.cloud.count()
	r.t.Logf("that took %d requests and %.1f s of processor time", cloud.reads, cpuSeconds(r.leader))
	profiling.Wait()
	r.wroteNothing("a restart", r.cloud.count(), r.kubeUsage().since(before))
}

// drift takes a rule out of one group of each project, and edits until all are back.
func (r *run) drift(e *editor) {
	broken := map[string]tenant{}
	for _, t := range r.tenants {
		broken[r.group(t, groupName(r.groups/projects-1)).Status.AtProvider.ID] = t
	}
	for id, t := range broken {
		r.must(t.project.DeleteRule(r.t.Context(), r.inCloud(t, id)[0].ID))
	}
	start := time.Now()
	e.editUntil("during polls", func() error {
		maps.DeleteFunc(broken, func(id string, t tenant) bool { return len(r.inCloud(t, id)) == rulesPerGroup })
		if len(broken) > 0 {
			return fmt.Errorf("%d groups still lack a rule", len(broken))
		}
		return nil
	})
	// The poll that finds it has yet to correct it, as it would an edit.
	r.within("drift in every project was corrected", time.Since(start), poll+slowestEdit)
}

// takeOver kills the leader, which so keeps its lease to the end.
func (r *run) takeOver(standby *standalone.Replica, e *editor) {
	r.t.Logf("peak memory of the standby: %.0f MB", standby.Memory().PeakMB)
	// A leader that dies amid an edit adds a wait for its request, to that group alone.
	time.Sleep(slowestEdit)
	r.leader.Kill()
	r.cloud.reset()
	start := time.Now()
	r.leader = standby
	e.edit()
	r.within("from SIGKILL to the standby's first edit", time.Since(start), slowestTakeover)
	e.editUntil("while the new leader verifies", r.verified(standby, r.groups))
	r.within("from SIGKILL until it had verified all", time.Since(start), slowestRestart)
}
