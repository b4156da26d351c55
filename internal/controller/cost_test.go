package controller_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/proxy"
	"github.com/provider-neutron/provider-neutron/cluster/lab/rig"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/reconciler"
)

func methodsOf(requests []proxy.Request) string {
	methods := make([]string, len(requests))
	for i, req := range requests {
		methods[i] = req.Method
	}
	return strings.Join(methods, " ")
}

func listsByID(req proxy.Request) bool {
	return req.Method == http.MethodGet && strings.HasSuffix(req.Path, "/security-groups") && req.Query.Has("id")
}

// awaitLists waits for so many more polls to begin.
func awaitLists(r *rig.Rig, n int) {
	count := func() int {
		return len(slices.DeleteFunc(r.Neutron.Requests(), func(req proxy.Request) bool { return !listsByID(req) }))
	}
	want := count() + n
	r.Await(func() error {
		if got := count(); got < want {
			return fmt.Errorf("want %d lists, got %d", want, got)
		}
		return nil
	})
}

// awaitFlag waits for a proxy's hook to have run.
func awaitFlag(r *rig.Rig, flag *atomic.Bool, what string) {
	r.Await(func() error {
		if !flag.Load() {
			return errors.New("want " + what)
		}
		return nil
	})
}

func TestANewGroupCostsEightRequests(t *testing.T) {
	r := rig.New(t)
	r.AwaitQuiet() // A config that is seen late asks for one more reconcile.
	var ports []string
	for port := range 50 {
		ports = append(ports, fmt.Sprint(1000+port))
	}
	var saves atomic.Int32
	r.BeforeKubeWrite(func(req *http.Request) {
		if strings.Contains(req.URL.Path, "/securitygroups/") {
			saves.Add(1)
		}
	})
	start := time.Now()
	r.Group("web").Apply(rig.Rules(rig.TCP("many", strings.Join(ports, ", "), "192.0.2.0/24"))).Await(rig.Settled)
	r.AwaitQuiet()
	// Before the create, after it, its first Ready, and its status. Slow work adds a status.
	if got := saves.Load(); got != 4 && (got != 5 || time.Since(start) < 2*time.Second) {
		t.Errorf("the provider wrote to the object %d times, want 4", got)
	}
	if want, got := "GET POST GET POST DELETE DELETE GET PUT", methodsOf(r.Neutron.Requests()); got != want {
		t.Errorf("want %s, got %v", want, r.Neutron.Requests())
	}
	if logins := r.Keystone.Requests(); len(logins) != 1 {
		t.Errorf("want one login, got %v", logins)
	}
}

func TestAnIdlePollIsOneListOfOurOwnGroups(t *testing.T) {
	r := rig.New(t, rig.Poll(2*time.Second), rig.Stopped())
	other := r.Neighbour()
	r.Start()
	r.HandGroup("somebody else's")
	// A second config with the same credentials shares the list, and other credentials do not.
	r.Apply(`{kind: ProviderConfig, metadata: {name: twin}, spec: {credentials: {secretRef: {name: openstack, key: clouds.yaml}}}}`)
	objects := []*rig.Object{
		r.Group("a").Apply(rig.Rules(rig.TCP("ssh", "22", "192.0.2.0/24"))),
		r.Group("b").Spec("providerConfigRef: {kind: ProviderConfig, name: twin}").Apply(),
		r.Rule("in-a").Apply("securityGroupRef: {name: a}", rig.AllowTCP("80", "self: true")),
		r.Rule("in-bare").Apply("securityGroupID: "+r.HandGroup("bare").ID, rig.AllowTCP("80", "self: true")),
		other.Group("c").Apply(),
	}
	for _, o := range objects {
		o.Await(rig.Settled)
	}
	awaitLists(r, 2)
	r.AwaitQuiet()
	r.Neutron.Reset()

	// A late event may spoil one try. A poll that writes spoils them all.
	r.Await(func() error {
		before := r.KubeWrites()
		awaitLists(r, 2)
		if n := r.KubeWrites() - before; n > 0 {
			return fmt.Errorf("want no write to the API server, got %d", n)
		}
		return nil
	})
	for _, req := range r.Neutron.Requests() {
		if ids := req.Query["id"]; !listsByID(req) || len(ids) != 3 || slices.Contains(ids, objects[4].ID()) {
			t.Errorf("want only lists of the login's three groups, got %v", req)
		}
	}
}

func TestGroupsOverTheirQuotaOnlyPoll(t *testing.T) {
	r := rig.New(t, rig.Poll(2*time.Second))
	groups := []*rig.Object{r.Group("a").Apply().Await(rig.Settled), r.Group("b").Apply().Await(rig.Settled)}
	leaveRoom(t, r, 0)
	for _, g := range groups {
		g.Apply(rig.Rules(ssh)).Await("SubResourcesReady=False/QuotaExceeded Synced=False")
	}
	// A late event, or the rare try of a full quota, may spoil one look.
	r.Await(func() error {
		awaitLists(r, 1)
		r.Neutron.Reset()
		before := r.KubeWrites()
		awaitLists(r, 2)
		others := slices.DeleteFunc(r.Neutron.Requests(), func(req proxy.Request) bool { return listsByID(req) || strings.HasSuffix(req.Path, "/details") })
		if saves := r.KubeWrites() - before; len(others) > 0 || saves > 0 {
			return fmt.Errorf("two polls made %d writes to the API server, and the requests %v", saves, others)
		}
		return nil
	})
	r.Must(r.Admin.LiftQuota(t.Context(), r.Project.ProjectID))
	for _, g := range groups {
		g.Await(rig.Settled).Holds(rig.In(22, office))
	}
}

func TestAGroupThatHasNoRoomIsNotCreatedAgainAndAgain(t *testing.T) {
	t.Parallel()
	// The project's default group takes four rules, and a new group two.
	for name, quota := range map[string]raw.Quota{"Groups": {Groups: new(0)}, "Rules": {Rules: new(5)}, "DefaultGroup": {Rules: new(3)}} {
		t.Run(name, func(t *testing.T) {
			r := rig.New(t)
			r.Must(r.Admin.SetQuota(t.Context(), r.Project.ProjectID, quota))
			const refused = "Ready=False SubResourcesReady=False/QuotaExceeded Synced=False"
			web := r.Group("web").Apply(rig.Rules(ssh)).Await(refused).Reconcile()
			r.Neutron.Reset()
			web.Reconcile().Reconcile().Await(refused, "raise the project's quota")
			r.NoWrites()

			r.Must(r.Admin.LiftQuota(t.Context(), r.Project.ProjectID))
			web.Reconcile().Await(rig.Settled).Holds(rig.In(22, office))
		})
	}
}

func TestNothingIsWrittenFromAList(t *testing.T) {
	r := rig.New(t, rig.Poll(time.Second))
	a := r.Group("a").Apply(rig.Rules(rig.TCP("ssh", "22", "192.0.2.0/24"))).Await(rig.Settled)
	b := r.Group("b").Apply().Await(rig.Settled)
	r.AwaitQuiet()
	r.Neutron.Reset()

	// One group seems renamed, with a rule too few and one too many, and the other gone.
	stale := fmt.Sprintf(`{"security_groups": [{"id": %q, "name": "old", "project_id": %q, "security_group_rules": [{"id": %q, "direction": "egress", "ethertype": "IPv4"}]}]}`,
		a.ID(), r.Project.ProjectID, a.AtProvider().Rules[0].IDs[0])
	for _, answer := range []proxy.Action{proxy.Respond(http.StatusOK, nil, stale), proxy.Respond(http.StatusRequestURITooLong, nil, "")} {
		r.Neutron.Before(func(req proxy.Request) proxy.Action {
			if listsByID(req) {
				return answer
			}
			return nil
		})
		awaitLists(r, 3)
		r.NoWrites()
		r.Must(a.Check(rig.Settled))
		r.Must(b.Check(rig.Settled))
		if a.AtProvider().Name != "a" {
			t.Error("the status has the list's name")
		}
	}
}

func TestAnEditDoesNotWaitForPolls(t *testing.T) {
	r := rig.New(t, rig.Poll(time.Second), rig.Tune(func(s *reconciler.Settings) { s.ReconcilesPerCloud, s.RequestTimeout = 1, time.Hour }))
	for _, name := range []string{"a", "b", "c"} {
		r.Group(name).Apply().Await(rig.Settled)
	}
	hung := make(chan struct{})
	defer close(hung)
	var held atomic.Bool
	r.Neutron.Before(func(req proxy.Request) proxy.Action {
		if listsByID(req) && held.CompareAndSwap(false, true) {
			return proxy.Hold(hung)
		}
		return nil
	})
	awaitFlag(r, &held, "a poll that hangs")
	r.Group("new").Apply(rig.Rules(rig.TCP("ssh", "22", "192.0.2.0/24"))).Await(rig.Settled)
}

// batchOf applies rule objects for ports 1000 and up. They all fall into one batch,
// unless the machine stalls for a whole window.
func batchOf(t *testing.T, n int, prepare func(*rig.Rig), with ...rig.Option) (*rig.Rig, *rig.Object, []*rig.Object, []string) {
	t.Helper()
	r := rig.New(t, append([]rig.Option{rig.Tune(func(s *reconciler.Settings) { s.BatchWindow = 5 * time.Second })}, with...)...)
	g := r.Group("web").Apply().Await(rig.Settled)
	r.AwaitQuiet()
	r.Stop()
	var rules []*rig.Object
	var want []string
	for port := 1000; port < 1000+n; port++ {
		rules = append(rules, r.Rule(fmt.Sprint("p", port)).Apply("securityGroupRef: {name: web}", rig.AllowTCP(fmt.Sprint(port), "cidrs: [192.0.2.0/24]")))
		want = append(want, rig.In(port, "192.0.2.0/24"))
	}
	r.Neutron.Reset()
	prepare(r)
	r.Start()
	return r, g, rules, want
}

func TestNewRuleObjectsOfAGroupAreAddedTogether(t *testing.T) {
	r, g, rules, want := batchOf(t, 50, func(*rig.Rig) {}, rig.Tune(func(s *reconciler.Settings) { s.BatchWindow = 10 * time.Second }))
	start := time.Now()
	for _, o := range rules {
		o.Await(rig.Settled)
	}
	r.AwaitQuiet()
	g.Holds(want...)
	// The group's object reads too, and a slow machine outlasts a shared read's 15 seconds.
	most := 8 + int(time.Since(start)/(15*time.Second))
	if methodsOf(r.Neutron.Writes()) != "POST" || len(r.Neutron.Requests()) > most {
		t.Errorf("want one bulk and a few reads, got %v", r.Neutron.Requests())
	}
	// Each rule has its own object's marker.
	rules[7].Delete().AwaitGone()
	g.Holds(slices.Delete(want, 7, 8)...)
}

func TestABatchSurvivesMishaps(t *testing.T) {
	t.Parallel()
	for name, prepare := range map[string]func(*rig.Rig){
		"ReplyLost": func(r *rig.Rig) { r.Neutron.Before(proxy.Once(rig.AddsRules, proxy.LoseReply())) },
		"Dropped":   func(r *rig.Rig) { r.Neutron.Before(proxy.Once(rig.AddsRules, proxy.Drop())) },
	} {
		t.Run(name, func(t *testing.T) {
			_, g, rules, want := batchOf(t, 4, prepare)
			for _, o := range rules {
				o.Await(rig.Settled)
			}
			g.Holds(want...)
		})
	}
	t.Run("OneRefused", func(t *testing.T) {
		_, g, rules, want := batchOf(t, 4, func(r *rig.Rig) { r.Refuse(`"port_range_min":1003`) })
		rules[3].Await("Ready=False SubResourcesReady=False/Rejected", rig.Refusal)
		for _, o := range rules[:3] {
			o.Await(rig.Settled)
		}
		g.Holds(want[:3]...)
	})
	t.Run("KilledAndDeleted", func(t *testing.T) {
		var killed atomic.Bool
		r, g, rules, _ := batchOf(t, 4, func(r *rig.Rig) {
			r.Neutron.After(func(req proxy.Request) {
				if rig.AddsRules(req) {
					r.Kill()
					killed.Store(true)
				}
			})
		})
		awaitFlag(r, &killed, "a bulk of rules")
		r.Neutron.After(nil)
		for _, o := range rules {
			o.Delete()
		}
		r.Start()
		for _, o := range rules {
			o.AwaitGone()
		}
		g.Holds()
	})
}
