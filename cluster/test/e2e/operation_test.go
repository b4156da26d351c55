//go:build e2e

package e2e

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"syscall"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/provider-neutron/provider-neutron/cluster/lab"
	"github.com/provider-neutron/provider-neutron/cluster/lab/node"
	"github.com/provider-neutron/provider-neutron/cluster/lab/proc"
	"github.com/provider-neutron/provider-neutron/cluster/lab/scrape"
	"github.com/provider-neutron/provider-neutron/cluster/lab/tenant"
)

const (
	requestsMetric = "provider_neutron_request_duration_seconds"
	driftMetric    = "provider_neutron_drift_mended_total"
	blockedMetric  = "provider_neutron_revocations_blocked"
	leaderMetric   = "leader_election_master_status"
)

// alone runs a test that disturbs the provider. Its parent is not parallel, so no
// other test runs meanwhile.
func alone(t *testing.T, test func(*user)) {
	t.Helper()
	t.Run("Alone", func(t *testing.T) {
		tn := newUser(t)
		tn.StoreLogin(tn.Project.Cloud)
		test(tn)
	})
}

func TestKillDuringCreate(t *testing.T) {
	alone(t, func(tn *user) {
		var cidrs []any
		var want []string
		for i := range 150 {
			cidr := fmt.Sprintf("10.0.%d.0/24", i)
			cidrs, want = append(cidrs, cidr), append(want, "ingress IPv4 tcp 22-22 "+cidr, "ingress IPv4 tcp 80-80 "+cidr)
		}
		web := tn.Example("provider/securitygroup.yaml")[0]
		entry := map[string]any{"name": "many", "direction": "ingress", "protocol": "tcp", "ports": []any{"22", "80"}, "remote": map[string]any{"cidrs": cidrs}}
		tn.Must(unstructured.SetNestedSlice(web.Object, []any{entry}, "spec", "forProvider", "rules"))
		victim := tn.pods("provider")[0]
		const bulk = "operation=POST security-group-rules"
		bulks := tn.metrics(victim).Sum(requestsMetric, bulk)

		// Neutron is slow to answer while it writes, so the metrics tell sooner.
		tn.Apply(web)
		tn.Eventually("the first bulk of rules", func() error {
			if tn.metrics(victim).Sum(requestsMetric, bulk) == bulks {
				return errors.New("none was answered")
			}
			return nil
		})
		if out, err := exec.CommandContext(tn.Context(), "lab", "kill", "provider").CombinedOutput(); err != nil {
			tn.Fatalf("cannot kill the provider: %v: %s", err, out)
		}
		if s := tn.Await(web, "read", func(tenant.Status) bool { return true }); s.Ready() {
			tn.Fatal("the group was Ready before the kill, so this shows nothing")
		}
		tn.Logf("Neutron had %d of %d rules after the kill", len(tn.Groups()["web"].Rules), len(want))

		tn.Await(web, "Ready", tenant.Status.Ready)
		tn.WantRules(tenant.Rules{"web": want})
		tn.Remove(web)
	})
}

func TestTwoReplicas(t *testing.T) {
	alone(t, func(tn *user) {
		leader, standby := tn.runTwoReplicas()
		resources := tn.resources()
		tn.create(resources...)
		if led, stood := tn.metrics(leader).Sum(requestsMetric), tn.metrics(standby).Sum(requestsMetric); led == 0 || stood != 0 {
			tn.Errorf("want calls from the leader alone, got %v from it and %v from the standby", led, stood)
		}
		// A rolling update would never end if a standby were not ready.
		tn.wantHealthy(standby)

		tn.Eventually("the standby to lead", func() error {
			// The lab restarts the leader, which might win again. This keeps it down.
			for _, p := range tn.pods("provider") {
				if p.Name == leader.Name {
					_ = syscall.Kill(p.PID, syscall.SIGKILL) // It may have just died.
				}
			}
			if tn.metrics(standby).Sum(leaderMetric) != 1 {
				return errors.New("it does not")
			}
			return nil
		})
		tn.mendDrift("db")
		tn.Remove(resources...)
		if tn.metrics(standby).Sum(driftMetric) == 0 {
			tn.Error("the drift was not corrected by the new leader")
		}
	})
}

// awaitElection waits for so many new replicas with one leader, which comes first.
func (t *user) awaitElection(ctx context.Context, replicas int, old []node.Record) []node.Record {
	var leaders, others []node.Record
	t.Eventually("an election", func() error {
		leaders, others = nil, nil
		for _, p := range t.pods("provider") {
			m, err := scrape.Get(ctx, p.Addresses["metrics"])
			switch {
			case err != nil:
				return err
			case slices.ContainsFunc(old, func(o node.Record) bool { return o.PID == p.PID }):
				return fmt.Errorf("%s has not been replaced", p.Name)
			case m.Sum(leaderMetric) == 1:
				leaders = append(leaders, p)
			default:
				others = append(others, p)
			}
		}
		if len(leaders) != 1 || len(others) != replicas-1 {
			return fmt.Errorf("the leaders are %v, and the others %v", leaders, others)
		}
		return nil
	})
	return append(leaders, others...)
}

// pods returns the running replicas of "provider" or "function".
func (t *user) pods(role string) []node.Record {
	t.Helper()
	l, err := lab.Current()
	t.Must(err)
	pods, err := l.Pods()
	t.Must(err)
	return slices.DeleteFunc(pods, func(p node.Record) bool { return p.Role != role })
}

func (t *user) metrics(p node.Record) scrape.Metrics {
	t.Helper()
	m, err := scrape.Get(t.Context(), p.Addresses["metrics"])
	t.Must(err)
	return m
}

func (t *user) wantHealthy(p node.Record) {
	t.Helper()
	for _, path := range []string{"/healthz", "/readyz"} {
		t.Must(proc.HTTP("http://" + p.Addresses["health"] + path)(t.Context()))
	}
}
