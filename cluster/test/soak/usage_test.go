//go:build soak

package soak

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/provider-neutron/provider-neutron/cluster/lab/standalone"
)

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

func (s *usage) sample(provider *standalone.Replica) {
	if time.Since(s.last) < sampleInterval {
		return
	}
	if s.samples == nil {
		s.samples = map[string][]float64{}
	}
	s.last = time.Now()
	m := provider.Metrics()
	if s.taken++; s.taken%profileEvery == 0 {
		// These tell what grew, if something does.
		provider.SaveProfile(fmt.Sprintf("heap-%02d", s.taken/profileEvery), "heap?gc=1")
	}
	for _, g := range gauges {
		if m[g.metric] != nil {
			s.samples[g.metric] = append(s.samples[g.metric], m.Sum(g.metric)/g.unit)
		}
	}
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
