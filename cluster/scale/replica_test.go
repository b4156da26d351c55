//go:build scale

package scale

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/provider-neutron/provider-neutron/internal/lab/proc"
	"github.com/provider-neutron/provider-neutron/internal/lab/scrape"
)

// A replica is one process of the provider, with its default settings.
type replica struct {
	*proc.Process

	w              *world
	metrics, pprof string
}

func (w *world) start(name string) *replica {
	var metrics, pprof int
	w.must(proc.FreePorts(&metrics, &pprof))
	r := &replica{w: w, metrics: proc.Loopback(metrics), pprof: proc.Loopback(pprof)}
	var err error
	r.Process, err = w.procs.Serve(w.t.Context(), proc.Command{Name: name, Path: w.program, CleanEnv: true, Env: []string{
		"KUBECONFIG=" + w.kubeconfig, "POD_NAME=" + name, "METRICS_ADDRESS=" + r.metrics, "PPROF_ADDRESS=" + r.pprof, "HEALTH_ADDRESS=0",
	}}, proc.Listening("tcp", r.metrics))
	w.must(err)
	return r
}

func (r *replica) scrape() scrape.Metrics {
	m, err := scrape.Get(r.w.t.Context(), r.metrics)
	r.w.must(err)
	return m
}

// cpu is in seconds since the start.
func (r *replica) cpu() float64 { return r.scrape().Sum("process_cpu_seconds_total") }

// passes counts those that have ended well, and so have set the time of a poll.
func (r *replica) passes() int {
	m, n := r.scrape(), 0.0
	for _, series := range m["controller_runtime_reconcile_total"].GetMetric() {
		if labels := series.GetLabel(); strings.HasPrefix(labels[0].GetValue(), "managed/securitygroup.") && labels[1].GetValue() == "requeue_after" {
			n += series.GetCounter().GetValue()
		}
	}
	return int(n)
}

// megabytes reads a line of Linux's status of the process, such as VmHWM for its
// peak resident size.
func (r *replica) megabytes(field string) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", r.PID()))
	r.w.must(err)
	_, rest, _ := strings.Cut(string(status), field+":")
	var kibibytes float64
	_, err = fmt.Sscan(rest, &kibibytes)
	r.w.must(err)
	return kibibytes * 1024 / 1e6
}

// profile saves one of Go's profiles among the test's artifacts.
func (r *replica) profile(file, query string) {
	save := func() error {
		req, err := http.NewRequestWithContext(r.w.t.Context(), http.MethodGet, "http://"+r.pprof+"/debug/pprof/"+query, http.NoBody)
		if err != nil {
			return err
		}
		resp, err := http.DefaultClient.Do(req)
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		data, err := io.ReadAll(resp.Body)
		if err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(r.w.t.ArtifactDir(), file+".pprof"), data, 0o600)
	}
	if err := save(); err != nil {
		r.w.t.Errorf("cannot save the profile %s: %v", file, err)
	}
}
