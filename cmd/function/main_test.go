package main

import (
	"os"
	"testing"
	"time"

	"github.com/provider-neutron/provider-neutron/cluster/lab/proc"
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

func TestSIGTERMExitsZero(t *testing.T) {
	var rpc, health int
	if err := proc.FreePorts(&rpc, &health); err != nil {
		t.Fatal(err)
	}
	procs := proc.NewGroup(t.TempDir())
	defer procs.Stop()
	p, err := procs.Serve(t.Context(), proc.Command{
		Name: "function", Path: os.Args[0], Args: []string{"--insecure"}, Grace: time.Minute, CleanEnv: true,
		Env: []string{asProgram + "=1", "GRPC_ADDRESS=" + proc.Loopback(rpc), "HEALTH_ADDRESS=" + proc.Loopback(health), "METRICS_ADDRESS=0"},
	}, proc.HTTP("http://"+proc.Loopback(health)+"/readyz"))
	if err != nil {
		t.Fatal(err)
	}
	p.Stop()
	if err := p.Wait(); err != nil {
		t.Error(err)
	}
}
