//go:build !e2e || lint

package controller_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/provider-neutron/provider-neutron/cluster/lab/proxy"
	"github.com/provider-neutron/provider-neutron/cluster/lab/rig"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/reconciler"
)

func TestMoreHungCloudsThanAKindHasWorkersAtFirst(t *testing.T) {
	well := rig.New(t, rig.Stopped(), rig.Tune(func(s *reconciler.Settings) { s.ReconcilesPerCloud, s.RequestTimeout = 1, time.Hour }))
	gate := make(chan struct{})
	hung, stuck := make([]*rig.Rig, 5), make([]*rig.Object, 5)
	for i := range hung {
		hung[i] = well.Neighbour()
		hung[i].Neutron.Before(func(proxy.Request) proxy.Action { return proxy.Hold(gate) })
		stuck[i] = hung[i].Group("stuck").Apply()
	}
	well.Start()
	for i, r := range hung {
		r.Await(func() error {
			if len(r.Neutron.Requests()) == 0 {
				return fmt.Errorf("no request hangs yet at cloud %d", i)
			}
			return nil
		})
	}

	well.Group("web").Apply(rig.Rules(ssh)).Await(rig.Settled)
	close(gate)
	for _, group := range stuck {
		group.Await(rig.Settled)
	}
}
