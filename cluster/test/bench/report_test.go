//go:build bench

package bench

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
)

// A timing counts from a contender's first step.
type timing struct {
	exist, ready time.Duration
	cpu          map[string]time.Duration
}

// A cost counts requests to Neutron. Logins come on top.
type cost struct {
	requests, logins int
	byMethod         map[string]int
	kube             *kubeCost
}

type kubeCost struct{ writes, events int }

type edit struct {
	timing
	cost
}

type result struct {
	timing

	name   string
	write  cost
	peakMB float64
	idle   *cost
	edit   *edit
}

type results []result

// A goal is a measure and its limit.
type goal struct {
	what       string
	got, limit float64
	count      bool
}

func (g goal) met() bool { return g.got <= g.limit }

// best returns the quickest of the named results, or nil if none was run.
func (rs results) best(names ...string) *result {
	var best *result
	for i, r := range rs {
		if slices.Contains(names, r.name) && (best == nil || r.ready < best.ready) {
			best = &rs[i]
		}
	}
	return best
}

// goals returns those that the contenders which ran can be held to.
func (rs results) goals() []goal {
	var goals []goal
	count := func(r *result, what string, got, limit int) {
		goals = append(goals, goal{r.name + ": " + what, float64(got), float64(limit), true})
	}
	against := func(r, other *result, whose string, limit float64) {
		if other != nil {
			goals = append(goals, goal{what: r.name + ": time, over " + whose, got: r.ready.Seconds() / other.ready.Seconds(), limit: limit})
		}
	}
	floor := rs.best(floorSerial, floorParallel)
	if r := rs.best(inline); r != nil {
		count(r, "requests", r.write.requests, 85)
		count(r, "logins", r.write.logins, 1)
		against(r, floor, "the floor's", 1.15)
		against(r, rs.best(tofu), "OpenTofu's", 0.5)
		goals = append(goals, goal{what: r.name + ": peak MB", got: r.peakMB, limit: 60})
	}
	if r := rs.best(objects); r != nil {
		count(r, "requests", r.write.requests, 150)
		against(r, floor, "the floor's", 2)
	}
	for _, name := range []string{inline, objects, big} {
		if r := rs.best(name); r != nil {
			count(r, "requests of an idle poll", r.idle.requests+r.idle.logins, 1)
			count(r, "its writes to the API server", r.idle.kube.writes, 0)
			count(r, "its events", r.idle.kube.events, 0)
		}
	}
	return goals
}

func (rs results) print(out io.Writer) {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "\nOn %s\n\n", hardware())
	fmt.Fprintln(w, "\tRULES EXIST\tREADY\tREQUESTS\tLOGINS\tAPI WRITES\tEVENTS\tPEAK MB\tCPU OF SERVERS")
	for _, r := range rs {
		peak := "-"
		if r.peakMB > 0 {
			peak = fmt.Sprintf("%.0f", r.peakMB)
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\n", r.name, r.cells(), r.write.cells(), peak, listed(r.cpu))
		if r.edit != nil {
			fmt.Fprintf(w, "  one edit\t%s\t%s\t\t%s\n", r.edit.timing.cells(), r.edit.cost.cells(), listed(r.edit.cpu))
		}
		if r.idle != nil {
			fmt.Fprintf(w, "  one idle poll\t\t\t%s\t\t\n", r.idle.cells())
		}
	}
	fmt.Fprintln(w, "\nTARGET\tAT MOST\tMEASURED\t")
	for _, g := range rs.goals() {
		verdict := "met"
		if !g.met() {
			verdict = "MISSED"
		}
		fmt.Fprintf(w, "%s\t%v\t%.3g\t%s\n", g.what, g.limit, g.got, verdict)
	}
	fmt.Fprintln(w)
	w.Flush()
}

func (t timing) cells() string {
	return fmt.Sprintf("%.1f s\t%.1f s", t.exist.Seconds(), t.ready.Seconds())
}

func (c cost) cells() string {
	kube := "-\t-"
	if c.kube != nil {
		kube = fmt.Sprintf("%d\t%d", c.kube.writes, c.kube.events)
	}
	return fmt.Sprintf("%d (%s)\t%d\t%s", c.requests, listed(c.byMethod), c.logins, kube)
}

func listed[T int | time.Duration](values map[string]T) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		parts = append(parts, fmt.Sprint(name, " ", values[name]))
	}
	return strings.Join(parts, ", ")
}
