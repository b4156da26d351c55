//go:build soak

package soak

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"github.com/provider-neutron/provider-neutron/cluster/lab/scrape"
	"github.com/provider-neutron/provider-neutron/cluster/lab/standalone"
)

// gauges are what must stay flat, each with the growth that is put down to noise.
var gauges = [...]struct {
	title string
	slack float64
}{{"goroutines", 15}, {"live heap, MiB", 2}, {"resident, MiB", 10}, {"open files", 10}}

const (
	mib            = 1 << 20
	sampleInterval = 2 * time.Second
	// profileEvery is the number of samples between two heap profiles.
	profileEvery = 30
)

// usage is samples of the gauges of one process.
type usage struct {
	last    time.Time
	samples [][len(gauges)]float64
}

func (s *usage) sampleReplica(provider *standalone.Replica) {
	if time.Since(s.last) < sampleInterval {
		return
	}
	if s.add(provider.Metrics(), provider.PID()); len(s.samples)%profileEvery == 0 {
		// These tell what grew, if something does.
		provider.SaveProfile(fmt.Sprintf("heap-%02d", len(s.samples)/profileEvery), "heap?gc=1")
	}
}

// add asks the kernel about the process, since a pod of a lab has no /proc of its own.
// It leaves out one that has just ended.
func (s *usage) add(m scrape.Metrics, pid int) {
	p, err := procfs.NewProc(pid)
	if err != nil {
		return
	}
	stat, errStat := p.Stat()
	if files, err := p.FileDescriptorsLen(); err == nil && errStat == nil {
		s.last = time.Now()
		s.samples = append(s.samples, [...]float64{m.Sum("go_goroutines"), m.Sum("go_gc_heap_live_bytes") / mib, float64(stat.ResidentMemory()) / mib, float64(files)})
	}
}

// checkFlat compares the medians of the second and the last quarter of the
// samples. In the first, caches are still filling.
func (s *usage) checkFlat(t *testing.T) {
	t.Helper()
	for n, g := range gauges {
		var samples []float64
		for _, sample := range s.samples {
			samples = append(samples, sample[n])
		}
		var medians [4]float64
		if len(samples) < len(medians) || slices.Max(samples) == 0 {
			t.Fatalf("the provider gave too few samples of %s: %v", g.title, samples)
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
