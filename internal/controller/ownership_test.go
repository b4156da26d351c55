package controller_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/provider-neutron/provider-neutron/cluster/lab/proxy"
	"github.com/provider-neutron/provider-neutron/cluster/lab/rig"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/reconciler"
)

const conflict = "Ready=False SubResourcesReady=False/Conflict Synced=False"

// sharingAProject returns two namespaces that have the same login.
func sharingAProject(t *testing.T, grace time.Duration) (first, second *rig.Rig) {
	t.Helper()
	first = rig.New(t, rig.Stopped(), rig.Tune(func(s *reconciler.Settings) { s.OwnerGracePeriod = grace }))
	second = first.Neighbour()
	second.SetSecret("openstack", map[string][]byte{"clouds.yaml": first.Project.CloudsYAML(first.Via())})
	first.Start()
	return first, second
}

func breakLogin(r *rig.Rig) {
	r.SetSecret("openstack", map[string][]byte{"clouds.yaml": []byte("expired")})
}

// unverifiable has the ways in which a namespace's ownership can fail to be checked.
var unverifiable = map[string]func(*rig.Rig){
	"LoginBroken": breakLogin,
	"QuotaUnavailable": func(r *rig.Rig) {
		r.Neutron.Before(func(req proxy.Request) proxy.Action {
			if strings.Contains(req.Path, "/quotas/") {
				return proxy.Respond(http.StatusServiceUnavailable, nil, "")
			}
			return nil
		})
	},
}

func TestAnOwnerThatWasVerifiedOnceKeepsItsGroup(t *testing.T) {
	t.Parallel()
	for name, fail := range unverifiable {
		t.Run(name, func(t *testing.T) {
			r, other := sharingAProject(t, time.Nanosecond)
			web := r.Group("web").Apply(rig.Rules(ssh)).Await(rig.Settled)
			copied := other.Group("copy").Adopting(web.ID()).Apply(rig.Rules(rig.TCP("http", "80", lan))).Await(conflict, r.Namespace+"/web")
			rule := other.Rule("http").Apply("securityGroupID: "+web.ID(), fromLAN("81")).Await(conflict, r.Namespace+"/web")

			fail(r)
			r.Start()
			r.Neutron.Reset()
			for _, o := range []*rig.Object{rule, copied} {
				o.Reconcile().Reconcile().Await(conflict, r.Namespace+"/web").Delete().AwaitGone()
			}
			r.NoWrites()
			web.Holds(rig.In(22, office))
		})
	}
}

func TestNothingIsWrittenWhileAnOwnerCannotBeVerified(t *testing.T) {
	t.Parallel()
	for name, fail := range unverifiable {
		t.Run(name, func(t *testing.T) {
			r, other := sharingAProject(t, time.Hour)
			web := r.Group("web").Apply(rig.Rules(ssh)).Await(rig.Settled)

			fail(r)
			r.Neutron.Reset()
			other.Rule("http").Apply("securityGroupID: "+web.ID(), fromLAN("81")).Await(conflict, "cannot be checked").Delete().AwaitGone()
			other.Group("copy").Adopting(web.ID()).Apply(rig.Rules(rig.TCP("http", "80", lan))).Await(conflict, "cannot be checked").Delete().AwaitGone()
			r.NoWrites()
			web.Holds(rig.In(22, office))
		})
	}
}

// forge makes an object that says it has long managed a group, and has no working login.
func forge(r *rig.Rig, o *rig.Object, id string) {
	breakLogin(r)
	o.Metadata(fmt.Sprintf(`annotations: {crossplane.io/external-name: %q, neutron.m.crossplane.io/state: '{"id": %[1]q, "claimed": true}'}`, id))
	o.Apply().Await("Synced=False")
}

func TestAForgedOwnerDelaysAnAdoptionOnlyForTheGracePeriod(t *testing.T) {
	r, forger := sharingAProject(t, time.Second)
	g := r.HandGroup("web")
	forge(forger, forger.Group("forged"), g.ID)

	r.Group("web").Adopting(g.ID).Apply(rig.Rules(ssh)).Await(rig.Settled).Holds(rig.In(22, office))
}

func TestAForgedOwnerNeverDelaysARevocation(t *testing.T) {
	r, forger := sharingAProject(t, time.Hour)
	forged := forger.Group("forged").Spec(observeOnly).Apply()
	time.Sleep(time.Second) // The older object wins a tie.
	web := r.Group("web").Apply(rig.Rules(ssh)).Await(rig.Settled)
	forge(forger, forged.Spec(), web.ID())

	web.Apply().Await(rig.Settled).Holds()
}
