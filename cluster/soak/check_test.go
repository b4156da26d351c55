//go:build soak

package soak

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/controller/index"
	"github.com/provider-neutron/provider-neutron/internal/lab/rig"
	"github.com/provider-neutron/provider-neutron/internal/lab/scrape"
)

// settledObjects checks that just the user's objects exist, all of them settled,
// and returns the groups' ids by name.
func (u *user) settledObjects() (map[string]string, error) {
	var groups v1alpha1.SecurityGroupList
	var rules v1alpha1.SecurityGroupRuleList
	u.must(errors.Join(u.kube.List(u.t.Context(), &groups), u.kube.List(u.t.Context(), &rules)))

	var errs []error
	ids := map[string]string{}
	for _, g := range groups.Items {
		ids[g.Name] = meta.GetExternalName(&g)
		errs = append(errs, settled(&g))
	}
	for _, r := range rules.Items {
		errs = append(errs, settled(&r))
	}
	if distinct := slices.Compact(slices.Sorted(maps.Values(ids))); len(distinct) != len(u.groups) || len(rules.Items) != len(u.rules) {
		errs = append(errs, fmt.Errorf("want %d groups and %d rule objects, got %v and %d", len(u.groups), len(u.rules), ids, len(rules.Items)))
	}
	return ids, errors.Join(errs...)
}

func settled(mg index.Managed) error {
	if meta.WasDeleted(mg) {
		return fmt.Errorf("%s is still being deleted: %+v", mg.GetName(), mg.ManagedStatus().Conditions)
	}
	for kind, want := range map[xpv2.ConditionType]corev1.ConditionStatus{
		"Ready": corev1.ConditionTrue, "Synced": corev1.ConditionTrue, "SubResourcesReady": corev1.ConditionTrue, "Progressing": corev1.ConditionFalse,
	} {
		if c := mg.GetCondition(kind); c.Status != want || c.ObservedGeneration != mg.GetGeneration() {
			return fmt.Errorf("%s is not settled at generation %d: %+v", mg.GetName(), mg.GetGeneration(), mg.ManagedStatus().Conditions)
		}
	}
	return nil
}

// foundGroups returns what Neutron holds, by id.
func (u *user) foundGroups() (map[string]group, error) {
	groups, err := u.cloudGroups()
	found := map[string]group{}
	for _, g := range groups {
		found[g.ID] = group{Name: g.Name, Description: g.Description, Tags: slices.Sorted(slices.Values(g.Tags)), Rules: rig.Spell(g.Rules)}
	}
	return found, err
}

// gauges are what must stay flat, each with the growth that is put down to noise.
var gauges = []struct {
	metric, title string
	unit, slack   float64
}{
	{"go_goroutines", "goroutines", 1, 15},
	{"go_gc_heap_live_bytes", "live heap, MiB", 1 << 20, 2},
	{"process_resident_memory_bytes", "resident, MiB", 1 << 20, 10},
	{"process_open_fds", "open files", 1, 10},
}

const (
	sampleInterval = 2 * time.Second
	// profileEvery is the number of samples between two heap profiles.
	profileEvery = 30
)

// usage is samples of the gauges of one process.
type usage struct {
	last    time.Time
	taken   int
	samples map[string][]float64
}

func (s *usage) sample(w *world) {
	if time.Since(s.last) < sampleInterval {
		return
	}
	m, err := scrape.Get(w.t.Context(), w.metrics)
	if s.samples == nil {
		if err != nil {
			return // It is still starting.
		}
		s.samples = map[string][]float64{}
	}
	w.must(err)
	s.last = time.Now()
	if s.taken++; s.taken%profileEvery == 0 {
		w.saveHeap(fmt.Sprintf("heap-%02d.pprof", s.taken/profileEvery))
	}
	for _, g := range gauges {
		if m[g.metric] != nil {
			s.samples[g.metric] = append(s.samples[g.metric], m.Sum(g.metric)/g.unit)
		}
	}
}

// saveHeap keeps a profile, which tells what grew if something does.
func (w *world) saveHeap(name string) {
	req, err := http.NewRequestWithContext(w.t.Context(), http.MethodGet, "http://"+w.pprof+"/debug/pprof/heap?gc=1", http.NoBody)
	w.must(err)
	resp, err := http.DefaultClient.Do(req)
	w.must(err)
	defer resp.Body.Close()
	profile, err := io.ReadAll(resp.Body)
	w.must(errors.Join(err, os.WriteFile(filepath.Join(w.t.ArtifactDir(), name), profile, 0o600)))
}

// checkFlat compares the medians of the second and the last quarter of the
// samples. In the first, caches are still filling.
func (s *usage) checkFlat(t *testing.T) {
	t.Helper()
	for _, g := range gauges {
		samples := s.samples[g.metric]
		var medians [4]float64
		if len(samples) < len(medians) {
			t.Fatalf("the provider gave only %d samples of %s", len(samples), g.metric)
		}
		for i := range medians {
			quarter := slices.Sorted(slices.Values(samples[i*len(samples)/4 : (i+1)*len(samples)/4]))
			medians[i] = quarter[len(quarter)/2]
		}
		t.Logf("%s, by quarter: %.1f", g.title, medians)
		if growth := medians[3] - medians[1]; growth > g.slack {
			t.Errorf("%s grew by %.1f, want at most %v", g.title, growth, g.slack)
		}
	}
}
