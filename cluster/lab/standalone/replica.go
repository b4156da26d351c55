package standalone

import (
	"path/filepath"
	"slices"

	"github.com/provider-neutron/provider-neutron/cluster/lab/proc"
	"github.com/provider-neutron/provider-neutron/cluster/lab/scrape"
)

// A Replica is one process of the provider.
type Replica struct {
	*proc.Process

	cluster        *Cluster
	metrics, pprof scrape.Server
}

// Start runs the provider with its defaults but for env, and waits until it serves
// metrics. A replica takes the lease of an earlier one of its name at once.
func (c *Cluster) Start(name string, env ...string) *Replica {
	c.t.Helper()
	var metrics, pprof int
	c.must(proc.FreePorts(&metrics, &pprof))
	r := &Replica{cluster: c}
	r.metrics.URL, r.pprof.URL = "http://"+proc.Loopback(metrics), "http://"+proc.Loopback(pprof)
	own := []string{
		"KUBECONFIG=" + c.kubeconfig, "POD_NAME=" + name,
		"METRICS_ADDRESS=" + proc.Loopback(metrics), "PPROF_ADDRESS=" + proc.Loopback(pprof), "HEALTH_ADDRESS=0",
	}
	command := proc.Command{Name: name, Path: c.program, CleanEnv: true, Env: slices.Concat(own, []string{"TENANT_HOSTS=127.0.0.0/8"}, env)}
	var err error
	r.Process, err = c.procs.Serve(c.t.Context(), command, proc.Listening("tcp", proc.Loopback(metrics)))
	c.must(err)
	return r
}

// Metrics scrapes the replica.
func (r *Replica) Metrics() scrape.Metrics {
	r.cluster.t.Helper()
	m, err := r.metrics.Metrics(r.cluster.t.Context())
	r.cluster.must(err)
	return m
}

// Memory reads the replica's memory.
func (r *Replica) Memory() scrape.Memory {
	r.cluster.t.Helper()
	m, err := scrape.MemoryOf(r.PID())
	r.cluster.must(err)
	return m
}

// SaveProfile keeps one of Go's profiles, such as "heap?gc=1", as NAME.pprof. Any
// goroutine may call it.
func (r *Replica) SaveProfile(name, profile string) { r.cluster.saveProfile(r.pprof, name, profile) }

// SaveProfile is like a Replica's, for the API server.
func (c *Cluster) SaveProfile(name, profile string) { c.saveProfile(c.APIServer, name, profile) }

func (c *Cluster) saveProfile(s scrape.Server, name, profile string) {
	if err := s.SaveProfile(c.t.Context(), profile, filepath.Join(c.t.ArtifactDir(), name+".pprof")); err != nil {
		c.t.Errorf("cannot save the profile %s: %v", name, err)
	}
}
