//go:build e2e

package packets

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/cluster/lab/wire"
)

// TestNoCut edits claims while their hosts talk. TestControl shows that it can fail.
func TestNoCut(t *testing.T) {
	t.Parallel()
	// The courses take longest, so they do not queue behind the other tests as parallel ones would.
	var running sync.WaitGroup
	for _, c := range courses {
		running.Go(func() { t.Run(c.name, func(t *testing.T) { runCourse(t, c.families, c.edits) }) })
	}
	running.Wait()
}

func runCourse(t *testing.T, families []v1alpha1.IPFamily, course []edit) {
	t.Helper()
	e := newEditor(t, families, course[0])
	stranger := e.plug(wire.HostSpec{Name: "stranger", Outside: true}, 200)
	l := e.startLoad()
	l.intrude(stranger, e.server, probedPort)
	// Only a tier of both hosts lets the server call the client.
	if !slices.ContainsFunc(course, func(v edit) bool { return strings.Contains(v.tiers, "client,server") }) {
		l.intrude(e.server, e.client, probedPort)
	}

	var attempts, failed, barred int
	count := func(during string, got toll) {
		attempts, failed, barred = attempts+got.Attempts(), failed+len(got.Lost)+got.Refused, barred+got.barred
		if got.cut() {
			t.Errorf("%s: traffic was cut: %s", during, got)
		}
	}
	for _, next := range course[1:] {
		count(next.name, e.underLoad(l, next))
	}
	// A removed tier's group goes after the edit is live.
	e.Eventually("the old groups to go", func() error {
		if left, want := len(e.SecurityGroups()), len(e.status.Tiers); left != want {
			return fmt.Errorf("there are %d SecurityGroups for %d tiers", left, want)
		}
		return nil
	})
	count("after the last edit", e.underLoad(l, edit{name: "change nothing"}))
	t.Logf("%d edits: %d of %d attempts failed, and %d forbidden ones were dropped", len(course)-1, failed, attempts, barred)
}

// TestChangeOfState measures the one kind of rename that may cut traffic, since no port
// can have the old group and the new at once.
func TestChangeOfState(t *testing.T) {
	t.Parallel()
	course := stateChanges
	if !full {
		course = course[:2]
	}
	e := newEditor(t, onlyIPv4, course[0])
	l := e.startLoad()
	for _, next := range course[1:] {
		e.underLoad(l, next)
		// Each edit is to meet connections that began under the version before it.
		l.reconnect(l.streams)
		if got := l.take(); got.cut() {
			t.Errorf("%s: new connections are still cut once the edit is live: %s", next.name, got)
		}
	}
}
