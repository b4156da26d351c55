package controller_test

import (
	"testing"

	"github.com/provider-neutron/provider-neutron/cluster/lab/proxy"
	"github.com/provider-neutron/provider-neutron/cluster/lab/rig"
)

// Every count of requests rests on this.
func TestTheRigIsQuietOnlyOnceAChangeHasHadItsPass(t *testing.T) {
	r := rig.New(t)
	web := r.Group("web").Apply().Await(rig.Settled)
	for _, label := range []string{"a", "b", "c", "d"} {
		r.AwaitQuiet()
		release := hold(r, func(proxy.Request) bool { return true })
		r.Neutron.Reset()
		web.Patch("metadata: {labels: {step: " + label + "}}")
		r.Await(func() error {
			if r.Quiet() == nil {
				t.Fatal("quiet before the pass has ended")
			}
			return passes(r, 1)
		})
		release()
	}
}
