package portplan_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"
	"pgregory.net/rapid"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/plan/portplan"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
)

func TestMain(m *testing.M) {
	// A flag on the command line still wins.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "500", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

var (
	portIDs  = []string{"p", "q"}
	groupIDs = []string{"a", "b", "default", "d"}
	modes    = []v1alpha1.AttachmentMode{v1alpha1.Additive, v1alpha1.ReplaceDefault, v1alpha1.Exclusive}
)

type pair struct{ port, group string }

// A model is a cloud and its attachments.
type model struct {
	t           *rapid.T
	ports       map[string]portplan.IDs
	mixed       bool
	attachments []portplan.Attachment
	// added has each pair that an attachment has set out to add for a target.
	added sets.Set[pair]
}

func subset(t *rapid.T, of []string, label string) []string {
	return rapid.SliceOfDistinct(rapid.SampledFrom(of), rapid.ID).Draw(t, label)
}

func (m *model) edit(i int) {
	a := &m.attachments[i]
	a.Mode, a.Targets = rapid.SampledFrom(modes).Draw(m.t, "mode"), nil
	for range rapid.IntRange(0, 2).Draw(m.t, "targets") {
		g := portplan.Group{ID: rapid.SampledFrom(groupIDs).Draw(m.t, "group"), Ready: rapid.IntRange(0, 4).Draw(m.t, "readiness") < 4}
		a.Targets = append(a.Targets, portplan.Target{Groups: []portplan.Group{g}, Selector: portplan.Selector{PortIDs: sets.New(subset(m.t, portIDs, "ports")...)}})
	}
}

// named returns an attachment's groups for a port, and whether all are ready.
func named(a portplan.Attachment, port string) (_ portplan.IDs, ready bool) {
	groups, ready := portplan.IDs{}, true
	for _, t := range a.Targets {
		if t.PortIDs.Has(port) {
			groups, ready = groups.Insert(t.Groups[0].ID), ready && t.Groups[0].Ready
		}
	}
	return groups, ready
}

func (m *model) plan(i int) portplan.Plan {
	w := portplan.World{Cloud: cloudOf(), Peers: slices.Delete(slices.Clone(m.attachments), i, i+1)}
	w.Groups["d"].Stateless = m.mixed
	for _, id := range portIDs {
		w.Ports = append(w.Ports, secgroup.Port{ID: id, Groups: m.ports[id]})
	}
	return m.attachments[i].Plan(w)
}

// pass runs an attachment as its controller does, but is killed after so many
// writes. It reports whether it changed a port or its record.
func (m *model) pass(i, writes int) bool {
	a := &m.attachments[i]
	text := func() string { return portplan.Record{PortRecords: a.PortRecords}.String() }
	before, plan := text(), m.plan(i)
	a.PortRecords = portplan.ParseRecord(portplan.Record{PortRecords: plan.PortRecordsAhead()}.String()).PortRecords
	steps := plan.Writes()
	for _, s := range steps {
		wanted, _ := named(*a, s.Port.ID)
		for g := range s.Add.Intersection(wanted) {
			m.added.Insert(pair{s.Port.ID, g})
		}
	}
	for n, s := range steps {
		if n == writes {
			return true
		}
		m.check(*a, s)
		m.ports[s.Port.ID] = s.Groups()
	}
	if len(steps) == writes {
		return true
	}
	a.PortRecords = m.plan(i).PortRecords()
	return len(steps) > 0 || text() != before
}

func takes(a portplan.Attachment, group string) bool {
	return a.Mode == v1alpha1.Exclusive || a.Mode == v1alpha1.ReplaceDefault && group == "default"
}

// check holds what must be true of every write.
func (m *model) check(a portplan.Attachment, s portplan.Step) {
	port, after := s.Port.ID, s.Groups()
	wanted, ready := named(a, port)
	if len(s.Remove) > 0 && (!ready || !after.IsSuperset(wanted)) {
		m.t.Fatalf("%s leaves a gap on %s: it removes %v, and wants %v", a.Name, port, s.Remove, wanted)
	}
	for g := range s.Remove {
		if (!takes(a, g) || len(wanted) == 0) && !m.added.Has(pair{port, g}) {
			m.t.Fatalf("%s removes %s from %s, which no attachment added", a.Name, g, port)
		}
		for _, other := range m.attachments {
			if theirs, _ := named(other, port); theirs.Has(g) {
				m.t.Fatalf("%s removes %s from %s, where %s wants it", a.Name, g, port, other.Name)
			}
		}
	}
	if m.mixed && after.Has("d") && len(after) > 1 {
		m.t.Fatalf("%s mixes stateful and stateless groups on %s: %v", a.Name, port, after)
	}
}

func (m *model) settle() {
	const rounds, whole = 6, -1
	for range rounds {
		changed := false
		for i := range m.attachments {
			changed = m.pass(i, whole) || changed
		}
		if !changed {
			return
		}
	}
	m.t.Fatalf("still changing after %d rounds", rounds)
}

// checkSettled holds once all groups are ready and of one kind.
func (m *model) checkSettled(port string, first portplan.IDs) {
	wanted, left := portplan.IDs{}, first.Clone()
	for _, a := range m.attachments {
		groups, _ := named(a, port)
		wanted = wanted.Union(groups)
		maps.DeleteFunc(left, func(g string, _ sets.Empty) bool { return len(groups) > 0 && takes(a, g) })
	}
	least, most := wanted.Clone(), wanted.Union(left)
	for g := range left {
		// One that was taken, and then added by another attachment, goes with that.
		if !m.added.Has(pair{port, g}) {
			least.Insert(g)
		}
	}
	if got := m.ports[port]; !got.IsSuperset(least) || !most.IsSuperset(got) {
		m.t.Fatalf("%s has %v: want at least %v, and at most %v", port, sets.List(got), sets.List(least), sets.List(most))
	}
}

func TestAttachmentsConvergeAndUndoOnlyTheirOwnWork(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		mixed := rapid.IntRange(0, 3).Draw(t, "kinds") == 3
		m := &model{t: t, ports: map[string]portplan.IDs{}, added: sets.Set[pair]{}, mixed: mixed}
		first := map[string]portplan.IDs{}
		for _, id := range portIDs {
			first[id] = sets.New(subset(t, groupIDs[:3], "first groups")...)
			m.ports[id] = first[id]
		}
		for i := range 3 {
			m.attachments = append(m.attachments, portplan.Attachment{Name: fmt.Sprint("attachment ", i)})
			m.edit(i)
		}
		for range rapid.IntRange(0, 24).Draw(t, "events") {
			i := rapid.IntRange(0, 2).Draw(t, "attachment")
			if rapid.IntRange(0, 2).Draw(t, "event") == 0 {
				m.edit(i)
				continue
			}
			m.pass(i, rapid.IntRange(-1, 2).Draw(t, "writes"))
		}
		m.settle()

		for _, a := range m.attachments {
			for _, target := range a.Targets {
				target.Groups[0].Ready = true
			}
		}
		for i := 0; i <= len(m.attachments); i++ {
			m.settle()
			for _, id := range portIDs {
				if !mixed {
					m.checkSettled(id, first[id])
				}
			}
			if i < len(m.attachments) {
				m.attachments[i].Targets = nil
			}
		}
		for _, id := range portIDs {
			if !first[id].IsSuperset(m.ports[id]) {
				t.Fatalf("%s is left with %v, and began with %v", id, m.ports[id], first[id])
			}
		}
	})
}
