//go:build e2e

package e2e

import (
	"errors"
	"os/exec"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// Its parent is not parallel, so no other test runs during the upgrade.
func TestUpgradeWritesNothing(t *testing.T) {
	t.Run("Alone", func(t *testing.T) {
		f := newFleet(t, "web", "app", "db")
		claim := f.Policy(shopClaim)
		f.RollOut(claim)
		groups, ports := f.Groups(), f.readPorts()
		old := append(f.pods("provider"), f.pods("function")...)
		f.proxy.Reset()

		if out, err := exec.CommandContext(t.Context(), "lab", "install").CombinedOutput(); err != nil {
			t.Fatalf("cannot upgrade: %v: %s", err, out)
		}
		f.awaitElection(t.Context(), 1, old)
		for _, p := range old {
			if now := f.pods(p.Role); len(now) != 1 || now[0].Name == p.Name {
				t.Fatalf("want one %s of a new revision, got %v", p.Role, now)
			}
		}

		// A new revision annotation is live only once the new function has run.
		f.RollOut(claim)
		f.Eventually("the new provider to finish a pass over each resource", func() error {
			m := f.metrics(f.pods("provider")[0])
			for kind, objects := range map[string]float64{"securitygroup": 3, "portattachment": 1} {
				// Twice as many, since one object may have its second before another's first.
				if m.Sum("controller_runtime_reconcile_total", "controller=managed/"+kind+".neutron.m.crossplane.io", "result=requeue_after") < 2*objects {
					return errors.New("it has not for each " + kind)
				}
			}
			return nil
		})
		if writes := f.proxy.Writes(); len(writes) > 0 {
			t.Errorf("the upgrade wrote to Neutron: %v", writes)
		}
		if diff := cmp.Diff(groups, f.Groups()) + cmp.Diff(ports, f.readPorts()); diff != "" {
			t.Errorf("groups and ports: -before, +after:\n%s", diff)
		}
		f.Remove(claim)
	})
}
