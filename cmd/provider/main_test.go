package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"

	"github.com/provider-neutron/provider-neutron/cluster/lab/proc"
	"github.com/provider-neutron/provider-neutron/cluster/lab/rig"
	"github.com/provider-neutron/provider-neutron/cluster/lab/scrape"
)

// asProgram makes the test binary run main, which spares the tests a build.
const asProgram = "TEST_AS_PROGRAM"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		main()
		return
	}
	m.Run()
}

func TestLease(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	env, err := rig.StartAPIServer("KUBEBUILDER_ASSETS")
	must(err)
	defer func() { must(env.Stop()) }()
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	must(os.WriteFile(kubeconfig, env.KubeConfig, 0o600))
	procs := proc.NewGroup(t.TempDir())
	defer procs.Stop()
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()

	// start returns once a controller runs.
	start := func(variables ...string) *proc.Process {
		t.Helper()
		port, err := proc.FreePort()
		must(err)
		p, err := procs.Serve(ctx, proc.Command{
			Name: "provider", Path: os.Args[0], Grace: time.Minute, CleanEnv: true,
			Env: append(variables, asProgram+"=1", "KUBECONFIG="+kubeconfig, "METRICS_ADDRESS="+proc.Loopback(port), "HEALTH_ADDRESS=0"),
		}, func(ctx context.Context) error {
			if m, err := scrape.Get(ctx, proc.Loopback(port)); m.Sum("controller_runtime_reconcile_total") == 0 {
				return errors.Join(errors.New("nothing was reconciled"), err)
			}
			return nil
		})
		must(err)
		return p
	}
	holder := func() string {
		t.Helper()
		lease, err := coordinationv1.NewForConfigOrDie(env.Config).Leases(metav1.NamespaceDefault).Get(ctx, leaseName, metav1.GetOptions{})
		must(err)
		return *lease.Spec.HolderIdentity
	}
	stop := func(p *proc.Process) {
		t.Helper()
		p.Stop()
		must(p.Wait())
		if got := holder(); got != "" {
			t.Errorf("want the lease released on SIGTERM, got the holder %q", got)
		}
	}

	p := start()
	if holder() == "" {
		t.Error("want the lease taken by default")
	}
	stop(p)

	// A holder renews its own lease with no wait, so the name is all that a restart needs.
	start("POD_NAME=pod-a").Kill()
	if got := holder(); got != "pod-a" {
		t.Errorf("want the lease held in the pod's name, got %q", got)
	}
	stop(start("POD_NAME=pod-a"))

	p = start("LEADER_ELECTION=false")
	if got := holder(); got != "" {
		t.Errorf("want no lease taken with the election off, got the holder %q", got)
	}
	stop(p)
}
