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

func TestOneNamespacesLargeEditHoldsUpNoOthersRevocation(t *testing.T) {
	big := rig.New(t, rig.Stopped(), rig.Tune(func(s *reconciler.Settings) { s.ReconcilesPerCloud, s.RequestTimeout = 4, time.Hour }))
	small := big.Neighbour()
	small.SetSecret("openstack", map[string][]byte{"clouds.yaml": small.Project.CloudsYAML(big.Via())})
	big.Start()
	web := small.Group("web").Apply(rig.Rules(ssh)).Await(rig.Settled)
	big.Neutron.Reset()

	gate := make(chan struct{})
	big.Neutron.Before(func(req proxy.Request) proxy.Action {
		if createsGroup(req) {
			return proxy.Hold(gate)
		}
		return nil
	})
	waiting := make([]*rig.Object, 6)
	for i := range waiting {
		waiting[i] = big.Group(fmt.Sprint("t", i)).Apply()
	}
	awaitWrites(big, 3)
	web.Apply().AwaitRules()

	close(gate)
	for _, o := range waiting {
		o.Await(rig.Settled)
	}
}

func TestOneProjectsSlowPortsHoldUpNoOtherProject(t *testing.T) {
	slow := withPorts(t, rig.New(t, rig.Stopped(), rig.Tune(func(s *reconciler.Settings) { s.ReconcilesPerCloud, s.RequestTimeout = 2, time.Hour })))
	other := withPorts(t, slow.Neighbour())
	other.SetSecret("openstack", map[string][]byte{"clouds.yaml": other.Project.CloudsYAML(slow.Via())})
	slow.Start()
	attach := func(r portRig, name string) *rig.Object {
		return r.attachment(name).Apply(portTargets(idOnPorts(name, r.plainGroup(name), r.portWith())))
	}

	release := hold(slow.Rig, writesAPort)
	waiting := []*rig.Object{attach(slow, "a")}
	awaitWrites(slow.Rig, 1)
	waiting = append(waiting, attach(slow, "b"), attach(slow, "c"))
	attach(other, "d").Await(rig.Settled)

	release()
	for _, o := range waiting {
		o.Await(rig.Settled)
	}
}

func TestOneGroupsSlowRulesHoldUpNoOtherGroup(t *testing.T) {
	r := rig.New(t, rig.Tune(func(s *reconciler.Settings) { s.ReconcilesPerCloud, s.RequestTimeout, s.BatchWindow = 2, time.Hour, 0 }))
	r.Group("web").Apply().Await(rig.Settled)
	r.Group("db").Apply().Await(rig.Settled)
	r.Neutron.Reset()

	release := hold(r, rig.AddsRules)
	waiting := []*rig.Object{r.Rule("a").Apply(inWeb, fromLAN("80"))}
	awaitWrites(r, 1)
	waiting = append(waiting, r.Rule("b").Apply(inWeb, fromLAN("81")), r.Rule("c").Apply(inWeb, fromLAN("82")))
	r.Rule("d").Apply("securityGroupRef: {name: db}", fromLAN("5432")).Await(rig.Settled)

	release()
	for _, o := range waiting {
		o.Await(rig.Settled)
	}
}

func TestAnObjectsOwnPollIntervalDoesNotMakeItsPollsEdits(t *testing.T) {
	r := rig.New(t, rig.Tune(func(s *reconciler.Settings) { s.ReconcilesPerCloud, s.RequestTimeout = 1, time.Hour }))
	web := r.Group("web").Metadata("annotations: {crossplane.io/poll-interval: 1s}").Apply(rig.Rules(ssh)).Await(rig.Settled)
	r.Neutron.Reset()

	// This edit takes the only worker that the cloud has for edits.
	release := hold(r, createsGroup)
	defer release()
	r.Group("slow").Apply()
	awaitWrites(r, 1)

	r.HandRule(web.ID(), rig.RawTCP(23, lan))
	web.AwaitRules(rig.In(22, office))
}
