package controller_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/provider-neutron/provider-neutron/cluster/lab/dnstest"
	"github.com/provider-neutron/provider-neutron/cluster/lab/rig"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/reconciler"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/rulesync"
)

// The poll is an hour in these tests, so only a refresh explains their progress.

// A namesOwner is a group or a rule object that lets some DNS names in on port 443.
type namesOwner struct {
	*rig.Object

	group *rig.Object
}

func forEachNamesOwner(t *testing.T, grace time.Duration, test func(*testing.T, *rig.Rig, *dnstest.Server, namesOwner)) {
	t.Helper()
	t.Parallel()
	for _, kind := range []string{"SecurityGroup", "SecurityGroupRule"} {
		t.Run(kind, func(t *testing.T) {
			server := dnstest.Start(t)
			r := rig.New(t, rig.DNS(server), rig.Tune(func(s *reconciler.Settings) { s.DNS.Grace = grace }))
			o := namesOwner{Object: r.Object(kind, "web"), group: r.Group("web")}
			if kind != o.group.Kind {
				o.group.Apply().Await(rig.Settled)
			}
			test(t, r, server, o)
		})
	}
}

func (o namesOwner) allow(names string) *rig.Object {
	fields := rig.AllowTCP("443", "fqdns: ["+names+"]")
	if o.Kind == o.group.Kind {
		return o.Apply(rig.Rules("{name: api, " + fields + "}"))
	}
	return o.Apply(inWeb, fields)
}

func hostRules(hosts ...int) []string {
	rules := make([]string, len(hosts))
	for i, host := range hosts {
		rules[i] = rig.In(443, fmt.Sprintf("192.0.2.%d/32", host))
	}
	return rules
}

func awaitRefreshes(r *rig.Rig, server *dnstest.Server, name string, n int) {
	want := server.Queries(name, "A") + n
	r.Await(func() error {
		if got := server.Queries(name, "A"); got < want {
			return fmt.Errorf("want %d queries for %s, got %d", want, name, got)
		}
		return nil
	})
}

func TestRulesFollowTheirDNSNames(t *testing.T) {
	forEachNamesOwner(t, 300*time.Millisecond, func(t *testing.T, r *rig.Rig, server *dnstest.Server, o namesOwner) {
		t.Helper()
		const waiting = "SubResourcesReady=False/WaitingForReference Synced=True"
		o.allow("API.example.org.").Await("Ready=False "+waiting, "api.example.org", "DNS has no address")
		o.group.Holds()

		server.Set("edge.example.net", "192.0.2.1", "2001:db8::1")
		server.Set("api.example.org", "edge.example.net")
		o.group.AwaitRules(rig.In(443, "192.0.2.1/32"), "ingress IPv6 tcp 443-443 2001:db8::1/128")
		o.Await(rig.Settled)

		server.Set("edge.example.net", "192.0.2.2")
		o.group.AwaitRules(hostRules(2)...)
		o.Await(rig.Settled).AwaitEvent("Changed", "Revoked", "192.0.2.1/32")

		// A failure keeps the address past its grace, and past the process.
		server.Fail("api.example.org", dnstest.ServFail)
		o.Await(rig.Settled, "cannot look up api.example.org (A)", "SERVFAIL")
		r.Stop()
		r.Must(r.Project.DeleteRule(t.Context(), o.group.InCloud().Rules[0].ID))
		r.Start()
		o.group.AwaitRules(hostRules(2)...)
		o.Await(rig.Settled, "its last addresses stay")
		awaitRefreshes(r, server, "api.example.org", 10)
		o.group.Reconcile().Holds(hostRules(2)...)

		// The new name may be for the old address, which stays until that is known.
		o.allow("new.example.org").Await("Ready=True SubResourcesReady=False/RevocationBlocked", "192.0.2.2/32", "new.example.org")
		o.group.Holds(hostRules(2)...)
		server.Set("new.example.org", "192.0.2.3")
		o.Await(rig.Settled)
		o.group.Holds(hostRules(3)...)
		const want = `{"new.example.org/A":"192.0.2.3","new.example.org/AAAA":""}`
		if got := o.Get().GetAnnotations()[rulesync.AddressesAnnotation]; got != want {
			t.Errorf("want the annotation %s, got %s", want, got)
		}

		server.Rotate("new.example.org")
		o.group.AwaitRules()
		o.Await("Ready=True "+waiting, "DNS has no address")
		o.Delete().AwaitGone()
	})
}

func TestRotatingDNSAnswersCostNothing(t *testing.T) {
	forEachNamesOwner(t, time.Hour, func(t *testing.T, r *rig.Rig, server *dnstest.Server, o namesOwner) {
		t.Helper()
		const name = "api.example.org"
		server.Rotate(name, []string{"192.0.2.1"}, []string{"192.0.2.3", "192.0.2.2"}, []string{"192.0.2.2"})
		o.allow(name).Await(rig.Settled)
		o.group.AwaitRules(hostRules(1, 2, 3)...)
		o.Reconcile().Await(rig.Settled).AwaitEvent("Changed", "192.0.2.3/32")

		// Events trail behind, so some stretch must be free of writes.
		r.AwaitQuiet()
		version := o.Get().GetResourceVersion()
		writes := len(r.Neutron.Writes())
		r.Await(func() error {
			requests, saves := len(r.Neutron.Requests()), r.KubeWrites()
			awaitRefreshes(r, server, name, 7)
			if len(r.Neutron.Requests()) != requests || r.KubeWrites() != saves {
				return fmt.Errorf("refreshes cause requests: %v, and %d writes to the API server", r.Neutron.Requests()[requests:], r.KubeWrites()-saves)
			}
			return nil
		})
		if o.Get().GetResourceVersion() != version || len(r.Neutron.Writes()) != writes {
			t.Errorf("the object or its rules were rewritten: %v", r.Neutron.Writes()[writes:])
		}
		for _, e := range r.Events() {
			if e.Reason == "DriftMended" {
				t.Errorf("a change in DNS was taken for drift: %s", e.Message)
			}
		}

		// A restore brings a new object, with the annotations and no status.
		r.Stop()
		server.Fail(name, dnstest.ServFail)
		saved := o.Get()
		o.Vanish()
		saved.SetResourceVersion("")
		r.Must(r.Kube.Create(t.Context(), saved))
		r.Neutron.Reset()
		r.Start()
		o.Await(rig.Settled, "its last addresses stay")
		o.group.Reconcile().Holds(hostRules(1, 2, 3)...)
		r.NoWrites()
	})
}

func TestAnAddressThatAnotherOwnersNameWantsIsKept(t *testing.T) {
	server := dnstest.Start(t)
	server.Set("api.example.org", "192.0.2.1")
	r := rig.New(t, rig.DNS(server))
	web := r.Group("web").Apply(rig.Rules(rig.TCP("api", "443", "192.0.2.1, 192.0.2.2"))).Await(rig.Settled)
	rule := r.Rule("api").Apply(inWeb, rig.AllowTCP("443", "fqdns: [api.example.org]")).Await(rig.Settled)

	// After a restart, a paused object is known by its annotation alone.
	rule.Patch(`metadata: {annotations: {crossplane.io/paused: "true"}}`).Await("Synced=False/ReconcilePaused")
	server.Fail("api.example.org", dnstest.Silence)
	r.Start()
	web.Apply().Await(rig.Settled).Holds(hostRules(1)...)
}
