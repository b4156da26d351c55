package controller_test

import (
	"cmp"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/provider-neutron/provider-neutron/cluster/lab/proxy"
	"github.com/provider-neutron/provider-neutron/cluster/lab/rig"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/index"
	"github.com/provider-neutron/provider-neutron/internal/controller/shared/reconciler"
)

// A mishap is what befalls one request.
type mishap int

const (
	killedBefore mishap = iota
	killedAfter
	replyLost
)

// mishaps returns those to try. A sample has only the one that leaves most in
// doubt, and strikes only the first writes: there the cloud's state decides.
func mishaps() map[string]mishap {
	if rig.Sampled {
		return map[string]mishap{"KilledAfter": killedAfter}
	}
	return map[string]mishap{"KilledBefore": killedBefore, "KilledAfter": killedAfter, "ReplyLost": replyLost}
}

const sampledWrites = 2

// strike runs a phase with a mishap at its nth request, restarting the provider
// if need be, until done. It reports whether the phase had that many requests.
func strike(r *rig.Rig, m mishap, n int64, phase func(), done func() error) bool {
	var count atomic.Int64
	var struck, killed atomic.Bool
	kill := func() { r.Kill(); killed.Store(true) }
	r.Neutron.Before(func(req proxy.Request) proxy.Action {
		if rig.Sampled && !req.IsWrite() || count.Add(1) != n {
			return nil
		}
		struck.Store(true)
		switch m {
		case killedBefore:
			kill()
			return proxy.Drop()
		case killedAfter:
			r.Neutron.After(func(proxy.Request) { r.Neutron.After(nil); kill() })
		case replyLost:
		}
		return proxy.LoseReply()
	})
	phase()
	r.Await(func() error {
		if killed.Swap(false) {
			r.Start()
		}
		if err := done(); err != nil {
			return err
		}
		// The mishap may yet befall a reconcile that follows.
		return cmp.Or(r.Quiet(), done())
	})
	r.Neutron.Before(nil)
	r.Neutron.After(nil)
	return struck.Load()
}

// Each round is a whole life, with the mishap at the same request of each phase.
func TestAMishapAtEveryRequestHeals(t *testing.T) {
	t.Parallel()
	for name, m := range mishaps() {
		t.Run("Group"+name, func(t *testing.T) {
			r := rig.New(t)
			everyRequest(t, 8, func(n int64) bool { return groupLife(t, r, m, n) })
		})
		t.Run("RuleObject"+name, func(t *testing.T) {
			r := rig.New(t)
			web := r.Group("web").Apply("unmanagedRules: Report", rig.Rules(ssh)).Await(rig.Settled)
			r.AwaitQuiet()
			everyRequest(t, 5, func(n int64) bool { return ruleLife(r, web, m, n) })
		})
	}
}

func everyRequest(t *testing.T, atLeast int64, round func(n int64) bool) {
	t.Helper()
	last := int64(math.MaxInt64)
	if rig.Sampled {
		atLeast, last = 1, sampledWrites
	}
	n := int64(1)
	for n <= last && round(n) {
		n++
	}
	if n <= atLeast {
		t.Errorf("want at least %d requests struck, got %d", atLeast, n-1)
	}
}

func groupLife(t *testing.T, r *rig.Rig, m mishap, n int64) bool {
	t.Helper()
	// Under Report, only a sound record of ownership removes the default and old rules.
	const report = "unmanagedRules: Report"
	web := r.Group(fmt.Sprint("web-", n))
	settled := func() error { return web.Check(rig.Settled) }
	expect := func(tag string, rules ...string) {
		t.Helper()
		groups := r.Groups()
		if len(groups) != 1 || groups[0].Description != tag || strings.Join(groups[0].Tags, ",") != tag {
			t.Fatalf("request %d: want one group, described and tagged %q; got %+v", n, tag, groups)
		}
		web.Holds(rules...)
	}

	create := strike(r, m, n, func() { web.Apply(report, "description: a, tags: [a]", rig.Rules(ssh, rig.TCP("http", "80, 81", lan))) }, settled)
	expect("a", rig.In(22, office), rig.In(80, lan), rig.In(81, lan))

	update := strike(r, m, n, func() {
		web.Apply(report, "description: b, tags: [b]", rig.Rules(ssh, rig.TCP("http", "80", "10.0.0.0/16")))
	}, settled)
	expect("b", rig.In(22, office), rig.In(80, "10.0.0.0/16"))

	remove := strike(r, m, n, func() { web.Delete() }, web.Gone)
	if left := r.Groups(); len(left) != 0 {
		t.Fatalf("request %d: groups left after deletion: %+v", n, left)
	}
	return cmp.Or(create, update, remove)
}

func ruleLife(r *rig.Rig, web *rig.Object, m mishap, n int64) bool {
	rule := r.Rule(fmt.Sprint("http-", n))
	settled := func() error { return rule.Check(rig.Settled) }

	create := strike(r, m, n, func() { rule.Apply(inWeb, fromLAN("80, 81")) }, settled)
	web.Holds(rig.In(22, office), rig.In(80, lan), rig.In(81, lan))
	update := strike(r, m, n, func() { rule.Apply(inWeb, fromLAN("81, 82")) }, settled)
	web.Holds(rig.In(22, office), rig.In(81, lan), rig.In(82, lan))
	remove := strike(r, m, n, func() { rule.Delete() }, rule.Gone)
	web.Holds(rig.In(22, office))
	return cmp.Or(create, update, remove)
}

func createsGroup(req proxy.Request) bool {
	return req.Method == http.MethodPost && strings.HasSuffix(req.Path, "/security-groups")
}

func awaitGroups(r *rig.Rig, want int) {
	r.Await(func() error {
		if got := r.Groups(); len(got) != want {
			return fmt.Errorf("want %d groups, got %+v", want, got)
		}
		return nil
	})
}

func TestACreateThatLandsAfterItsRetryIsRemoved(t *testing.T) {
	r := rig.New(t)
	release := make(chan struct{})
	r.Neutron.Before(proxy.Once(createsGroup, proxy.DeliverLate(release)))
	web := r.Group("web").Apply(rig.Rules(ssh)).Await(rig.Settled)

	r.Stop() // What is in doubt must outlive the process.
	close(release)
	awaitGroups(r, 2)
	r.Start()
	awaitGroups(r, 1)
	web.Await(rig.Settled).Holds(rig.In(22, office))

	wantIdlePass(t, r, web.Reconcile()) // The search for strays has ended.
}

func TestDeletionWaitsForACreateThatMayYetLand(t *testing.T) {
	r := rig.New(t, rig.Tune(func(s *reconciler.Settings) { s.SettleTime = time.Hour }))
	release := make(chan struct{})
	r.Neutron.Before(func(req proxy.Request) proxy.Action {
		if createsGroup(req) {
			return proxy.DeliverLate(release)
		}
		return nil
	})
	// The slow retry keeps the number of creates in doubt small.
	web := r.Group("web").Spec("reconciliationPolicy: {exponentialFailureRateLimiter: {baseDelay: 2s, maxDelay: 60s}}").Apply().Await("Synced=False")
	web.Delete().Await("Ready=False/Deleting Synced=False", "may yet make one")

	close(release)
	web.AwaitGone()
	if left := r.Groups(); len(left) != 0 {
		t.Errorf("leaked %+v", left)
	}
}

func TestRulesAreNotSentAgainWhileABulkMayBeInFlight(t *testing.T) {
	t.Parallel()
	for name, crash := range map[string]bool{"ReplyLost": false, "Killed": true} {
		t.Run(name, func(t *testing.T) {
			r := rig.New(t, rig.Tune(func(s *reconciler.Settings) { s.SettleTime = 10 * time.Second }))
			web := r.Group("web").Apply().Await(rig.Settled)
			r.Neutron.Reset()
			release := make(chan struct{})
			r.Neutron.Before(proxy.Once(rig.AddsRules, proxy.DeliverLate(release)))
			// The bulk lands once a retry has read the group, and would now send the rule.
			land := sync.OnceFunc(func() { close(release) })
			afterRetry := func(proxy.Request) {
				if web.Check("Synced=False") == nil {
					r.Neutron.After(nil)
					land()
				}
			}
			if !crash {
				r.Neutron.After(afterRetry)
			}
			web.Apply(rig.Rules(ssh))
			if crash {
				web.Await("Synced=False")
				r.Stop()
				r.Neutron.After(afterRetry)
				r.Start()
			}
			web.Await(rig.Settled).Holds(rig.In(22, office))
			wantWrites(t, r, http.MethodPost)
		})
	}
}

// Such a group has no status to tell the next leader of its bulk.
func TestANewGroupsRulesAreNotSentAgainAfterACrash(t *testing.T) {
	r := rig.New(t, rig.Tune(func(s *reconciler.Settings) { s.SettleTime = 10 * time.Second }))
	release, sent := make(chan struct{}), &atomic.Bool{}
	r.Neutron.Before(proxy.Once(func(req proxy.Request) bool { return rig.AddsRules(req) && sent.CompareAndSwap(false, true) }, proxy.DeliverLate(release)))
	web := r.Group("web").Apply(rig.Rules(ssh))
	awaitFlag(r, sent, "a bulk of rules")
	r.Stop()
	r.Start()
	web.Await("SubResourcesReady=False")
	close(release)
	web.Await(rig.Settled).Holds(rig.In(22, office))
	if bulks := slices.DeleteFunc(r.Neutron.Requests(), func(req proxy.Request) bool { return !rig.AddsRules(req) }); len(bulks) != 1 {
		t.Errorf("want one bulk, got %v", bulks)
	}
}

func TestARefusedRuleNeverMultipliesItsGroup(t *testing.T) {
	r := rig.New(t)
	r.Refuse("xp:ssh")
	web := r.Group("web").Apply(rig.Rules(ssh)).Await("SubResourcesReady=False/Rejected")
	r.Start()
	web.Reconcile().Reconcile()
	if groups := r.Groups(); len(groups) != 1 {
		t.Errorf("want one group, got %+v", groups)
	}
}

func TestLosingTheAnnotationsLeaksNoGroup(t *testing.T) {
	r := rig.New(t)
	web := r.Group("web").Apply(rig.Rules(ssh)).Await(rig.Settled)
	id := web.ID()
	r.Neutron.Reset()
	web.Patch("metadata: {annotations: null, finalizers: null}").Reconcile().Await(rig.Settled)
	if r.NoWrites(); web.ID() != id {
		t.Errorf("want the external name %s back, got %q", id, web.ID())
	}
	web.Delete().AwaitGone()
	awaitGroups(r, 0)
}

func TestARestoreInAnyOrderWritesNothing(t *testing.T) {
	r := rig.New(t)
	db := r.Group("db").Apply(rig.Rules(fromGroup("web", 5432)))
	kept := []string{ssh, fromGroup("db", 80), "{name: out, direction: egress, protocol: any, remote: {cidrs: [0.0.0.0/0]}}"}
	web := r.Group("web").Apply(rig.Rules(append(kept, rig.TCP("handed-over", "90", lan))...)).Await(rig.Settled)
	marked := r.Rule("marked").Apply("securityGroupID: "+web.ID(), fromLAN("91, 92")).Await(rig.Settled)
	// It alone will want two rules that carry other owners' markers.
	nextOwner := r.Rule("heir").Apply(inWeb, fromLAN("90, 92")).Await(rig.Settled)
	web.Apply(rig.Rules(kept...)).Await(rig.Settled)
	marked.Apply("securityGroupID: "+web.ID(), fromLAN("91")).Await(rig.Settled)
	db.Await(rig.Settled)
	want := rig.Spell(web.InCloud().Rules)

	for _, order := range [][]*rig.Object{{web, db, marked, nextOwner}, {nextOwner, marked, db, web}, {marked, web, nextOwner, db}, {db, nextOwner, web, marked}} {
		r.Stop()
		var backup []index.Managed
		for _, o := range order {
			backup = append(backup, o.Get())
			o.Vanish()
		}
		r.Neutron.Reset()
		r.Start()
		for i, mg := range backup {
			mg.SetUID("")
			mg.SetResourceVersion("")
			r.Must(r.Kube.Create(t.Context(), mg))
			order[i].Reconcile().Reconcile()
		}
		for _, o := range order {
			o.Await(rig.Settled)
		}
		r.NoWrites()
	}

	// Ownership came back too.
	web.Holds(want...)
	nextOwner.Delete().AwaitGone()
	web.Patch("spec: {forProvider: {unmanagedRules: Report, rules: null}}").Await(rig.Settled).Holds(rig.In(91, lan))
}

func TestARuleIsNotReplacedWhileABulkMayBeInFlight(t *testing.T) {
	const settle = 3 * time.Second
	r := rig.New(t, rig.Tune(func(s *reconciler.Settings) { s.SettleTime = settle }))
	web := r.Group("web").Apply(rig.Rules(ssh)).Await(rig.Settled)
	var sent, revoked atomic.Int64
	lose := proxy.Once(rig.AddsRules, proxy.LoseReply())
	r.Neutron.Before(func(req proxy.Request) proxy.Action {
		if rig.AddsRules(req) {
			sent.Store(time.Now().UnixNano())
		} else if req.Method == http.MethodDelete {
			revoked.Store(time.Now().UnixNano())
		}
		return lose(req)
	})
	web.Apply(rig.Rules(strings.Replace(ssh, office, "0.0.0.0/0", 1))).Await(rig.Settled)
	// A slow machine only makes the wait longer.
	if waited := time.Duration(revoked.Load() - sent.Load()); waited < settle {
		t.Errorf("the old rule went %v after a bulk that got no answer, want at least %v", waited, settle)
	}
}

func TestRulesThatAreListedButGotNoAnswerAreNotYetApplied(t *testing.T) {
	r := rig.New(t, rig.Tune(func(s *reconciler.Settings) { s.SettleTime = time.Hour }))
	web := r.Group("web").Apply(rig.Rules(ssh, rig.TCP("http", "80", lan))).Await(rig.Settled)
	r.Neutron.Before(proxy.Once(rig.AddsRules, proxy.LoseReply()))
	web.Apply(rig.Rules(rig.TCP("ssh", "22", "0.0.0.0/0")))
	web.Await("Ready=True Progressing=True SubResourcesReady=False/Applying", "got no answer")
	// What the new rule replaces is still there, and what it does not is gone.
	web.Holds(rig.In(22, office), rig.In(22, "0.0.0.0/0"))
}

// A busy Neutron takes minutes to give OVN a bulk that it already lists.
func TestABulkIsInFlightForAsLongAsNeutronWorksOnIt(t *testing.T) {
	t.Parallel()
	const settle, anywhere = 100 * time.Millisecond, "0.0.0.0/0"
	for name, listed := range map[string]bool{"Listed": true, "NotYetListed": false} {
		t.Run(name, func(t *testing.T) {
			r := rig.New(t, rig.Tune(func(s *reconciler.Settings) { s.RequestTimeout, s.SettleTime = 4*time.Second, settle }))
			web := r.Group("web").Apply(rig.Rules(ssh, rig.TCP("http", "80", lan))).Await(rig.Settled)
			r.Neutron.Reset()
			gate, want := make(chan struct{}), []string{rig.In(22, office)}
			release := sync.OnceFunc(func() { close(gate) })
			defer release()
			if listed {
				want = append(want, rig.In(22, anywhere))
				r.Neutron.After(func(req proxy.Request) {
					if rig.AddsRules(req) {
						<-gate
					}
				})
			} else {
				r.Neutron.Before(proxy.Once(rig.AddsRules, proxy.Hold(gate)))
			}
			wider := rig.TCP("ssh", "22", anywhere)
			web.Apply(rig.Rules(wider, rig.TCP("http", "80", lan))).AwaitEvent("CannotUpdateExternalResource", "did not answer in time")
			time.Sleep(2 * settle)

			// Only what the bulk replaces has to wait for it.
			web.Apply(rig.Rules(wider)).AwaitRules(want...).Await("SubResourcesReady=False")
			release()
			web.Await(rig.Settled).Holds(rig.In(22, anywhere))
			wantWrites(t, r, http.MethodPost, http.MethodDelete, http.MethodDelete)
		})
	}
}
