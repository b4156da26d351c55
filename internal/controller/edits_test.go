package controller_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/cluster/lab/proxy"
	"github.com/provider-neutron/provider-neutron/cluster/lab/rig"
)

func wantWrites(t *testing.T, r *rig.Rig, want ...string) {
	t.Helper()
	r.AwaitQuiet()
	var got []string
	for _, w := range r.Neutron.Writes() {
		got = append(got, w.Method)
	}
	if !slices.Equal(want, got) {
		t.Errorf("want the writes %v, got %v", want, r.Neutron.Writes())
	}
	r.Neutron.Reset()
}

// wantIdlePass checks that a reconcile over a settled object costs one read.
func wantIdlePass(t *testing.T, r *rig.Rig, o *rig.Object) {
	t.Helper()
	r.AwaitQuiet()
	r.Neutron.Reset()
	o.Reconcile()
	r.AwaitQuiet()
	if got := r.Neutron.Requests(); len(got) != 1 || got[0].IsWrite() {
		t.Errorf("want an idle pass to be one read, got %v", got)
	}
}

func TestOneEditThatAddsAndRemovesIsAppliedWhole(t *testing.T) {
	r := rig.New(t)
	web := r.Group("web").Apply("tags: [keep, old, Own]", rig.Rules(
		rig.TCP("cidrs", "22", office+", 192.0.2.1"), rig.TCP("ports", "80, 81", lan), rig.TCP("old", "5432", lan), rig.TCP("typo", "3360", lan),
	)).Await(rig.Settled)
	r.Neutron.Reset()

	web.Apply("tags: [own, new, keep, keep]", rig.Rules(
		rig.TCP("new", "6379", lan), rig.TCP("cidrs", "22", vpn+", "+office), rig.TCP("ports", "82, 80", lan), rig.TCP("typo", "3306", lan),
	)).Await(rig.Settled)
	web.Holds(rig.In(6379, lan), rig.In(22, vpn), rig.In(22, office), rig.In(80, lan), rig.In(82, lan), rig.In(3306, lan))
	if diff := cmp.Diff([]string{"keep", "new", "own"}, slices.Sorted(slices.Values(web.InCloud().Tags))); diff != "" {
		t.Errorf("tags (-want +got):\n%s", diff)
	}
	wantWrites(t, r, "POST", "DELETE", "DELETE", "DELETE", "DELETE", "PUT")
	web.AwaitEvent("Changed", "Added", "tcp/6379", "Revoked", "tcp/5432")
}

func TestInsertingOrRenamingAnEntryLeavesTheOthersAlone(t *testing.T) {
	r := rig.New(t)
	last := rig.TCP("db", "5432", lan)
	web := r.Group("web").Apply("unmanagedRules: Report", rig.Rules(ssh, last)).Await(rig.Settled)
	r.Neutron.Reset()

	web.Apply("unmanagedRules: Report", rig.Rules(ssh, rig.TCP("mysql", "3306", lan), last)).Await(rig.Settled)
	wantWrites(t, r, "POST")
	web.Apply("unmanagedRules: Report", rig.Rules(rig.TCP("renamed", "22, 22", office), rig.TCP("again", "22", office), last)).Await(rig.Settled)
	wantWrites(t, r, "DELETE")
	web.Holds(rig.In(22, office), rig.In(5432, lan))
}

func TestAFailedAdditionHoldsBackOnlyWhatItOverlaps(t *testing.T) {
	t.Parallel()
	for name, fail := range map[string]func(*rig.Rig){
		"Refused": func(r *rig.Rig) { r.Refuse("xp:wider") },
		"NoAnswer": func(r *rig.Rig) {
			r.Neutron.Before(func(req proxy.Request) proxy.Action {
				if rig.AddsRules(req) {
					return proxy.Drop()
				}
				return nil
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := rig.New(t)
			web := r.Group("web").Apply(rig.Rules(ssh, rig.TCP("telnet", "23", office))).Await(rig.Settled)
			fail(r)
			web.Apply(rig.Rules(rig.TCP("wider", "22", "203.0.0.0/16")))
			web.Await("SubResourcesReady=False/RevocationBlocked Synced=False", `"ssh"`, `"wider"`).Holds(rig.In(22, office))

			r.Neutron.Before(nil)
			web.Reconcile().Await(rig.Settled).Holds(rig.In(22, "203.0.0.0/16"))
		})
	}
}

func TestAFullQuotaKeepsOldRulesUnlessToldToRevokeFirst(t *testing.T) {
	r := rig.New(t)
	web := r.Group("web").Apply(rig.Rules(ssh, rig.TCP("http", "80", lan))).Await(rig.Settled)
	leaveRoom(t, r, 0)

	// The room that an unrelated revocation frees is used in the same reconcile.
	web.Apply(rig.Rules(ssh, rig.TCP("https", "443", lan))).Await(rig.Settled).Holds(rig.In(22, office), rig.In(443, lan))

	wider := rig.Rules(rig.TCP("ssh", "22", "203.0.0.0/16"), rig.TCP("https", "443", lan))
	web.Apply(wider).Await("Ready=True SubResourcesReady=False/RevocationBlocked Synced=False", "RevokeFirst")
	web.Holds(rig.In(22, office), rig.In(443, lan))

	r.Neutron.Reset()
	web.Apply("updateStrategy: RevokeFirst", wider).Await(rig.Settled).Holds(rig.In(22, "203.0.0.0/16"), rig.In(443, lan))
	wantWrites(t, r, "DELETE", "POST")
}

func TestARefusedRuleSparesItsBulkAndIsNotHammered(t *testing.T) {
	r := rig.New(t)
	r.Refuse("xp:bad")
	entries := rig.Rules(rig.TCP("before", "1, 2, 3", lan), rig.TCP("bad", "4", lan), rig.TCP("after", "5, 6", lan))
	web := r.Group("web").Apply(entries).Await("SubResourcesReady=False/Rejected Synced=False", `"bad"`)
	web.Holds(rig.In(1, lan), rig.In(2, lan), rig.In(3, lan), rig.In(5, lan), rig.In(6, lan))

	r.Neutron.Reset()
	r.Await(func() error { return passes(r, 2) })
	r.NoWrites()

	r.Neutron.Before(nil)
	web.Apply("description: any change of the spec", entries).Await(rig.Settled)
}

// passes reports whether the provider has read a group so often since the last Reset.
func passes(r *rig.Rig, want int) error {
	if got := len(r.Neutron.Requests()) - len(r.Neutron.Writes()); got < want {
		return fmt.Errorf("want %d reads, got %d", want, got)
	}
	return nil
}

func awaitWrites(r *rig.Rig, want int) {
	r.Await(func() error {
		if got := r.Neutron.Writes(); len(got) < want {
			return fmt.Errorf("want %d writes, got %v", want, got)
		}
		return nil
	})
}

func TestTheRuleThatAConflictPointsAtStays(t *testing.T) {
	r := rig.New(t)
	web := r.Group("web").Apply().Await(rig.Settled)
	id := web.ID()
	r.Neutron.Reset()
	release := hold(r, rig.AddsRules)
	web.Apply(rig.Rules(ssh, rig.TCP("http", "80", lan)))
	awaitWrites(r, 1)
	theirs := r.HandRule(id, rig.RawTCP(22, office))
	release()

	web.Await(rig.Settled).Holds(rig.In(22, office), rig.In(80, lan))
	if got := web.AtProvider().Rules[0].IDs; !slices.Equal(got, []string{theirs.ID}) {
		t.Errorf("want the rule %s adopted, got %v", theirs.ID, got)
	}
	wantWrites(t, r, "POST", "POST")
}

func TestManyRulesAreCreatedInChunks(t *testing.T) {
	r := rig.New(t)
	web := r.Group("web").Apply(rig.Rules(rig.TCP("many", numbers("%d", 11), numbers("10.0.0.%d", 10)))).Await(rig.Settled)
	r.AwaitQuiet()
	bulks := slices.DeleteFunc(r.Neutron.Writes(), func(w proxy.Request) bool { return !rig.AddsRules(w) })
	if got := len(web.InCloud().Rules); got != 110 || len(bulks) != 2 {
		t.Errorf("want 110 rules from 2 requests, got %d from %d", got, len(bulks))
	}
}

// numbers formats 1 to n as the inside of a list.
func numbers(format string, n int) string {
	items := make([]string, n)
	for i := range items {
		items[i] = fmt.Sprintf(format, i+1)
	}
	return strings.Join(items, ", ")
}

func TestWhatAdmissionCannotCheckIsRejectedBeforeAnyWrite(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ spec, words string }{
		"TooManyRules":    {rig.Rules(rig.TCP("huge", numbers("%d", 64), numbers("10.0.0.%d", 200))), "10000"},
		"BrokenNetmask":   {rig.Rules(rig.TCP("mask", "80", "10.0.0.0/255.0.255.0")), "remote.cidrs[0]"},
		"TagsThatCollide": {"tags: [cafe, café]", "differ only in case, accents"},
	} {
		t.Run(name, func(t *testing.T) {
			r := rig.New(t)
			web := r.Group("web").Apply(c.spec).Await("Ready=False Progressing=False SubResourcesReady=False/Rejected Synced=False", c.words)
			r.NoWrites()

			web.Apply(rig.Rules(ssh)).Await(rig.Settled)
			r.Neutron.Reset()
			web.Apply(c.spec).Await("Ready=True Progressing=False SubResourcesReady=False/Rejected Synced=False", c.words).Holds(rig.In(22, office))
			r.NoWrites()

			web.Delete().AwaitGone()
			wantWrites(t, r, http.MethodDelete)
		})
	}
}

func TestAnIdlePollWritesNothingAnywhere(t *testing.T) {
	r := rig.New(t, rig.Poll(300*time.Millisecond))
	web := r.Group("web").Apply("tags: [b, A]", rig.Rules(ssh)).Await(rig.Settled)
	r.Rule("http").Apply(inWeb, rig.AllowTCP("80", "self: true")).Await(rig.Settled)
	wantStates(t, web, v1alpha1.RuleApplied)
	wantIdlePolls(r, 6)
}

// wantIdlePolls checks that so many polls write nothing to Neutron or the API server.
func wantIdlePolls(r *rig.Rig, polls int) {
	r.AwaitQuiet()
	// Events and a group's new count of rules trail behind, so some stretch must be free of writes.
	r.Await(func() error {
		before := r.KubeWrites()
		r.Neutron.Reset()
		r.Await(func() error { return passes(r, polls) })
		r.NoWrites()
		if writes := r.KubeWrites() - before; writes > 0 {
			return fmt.Errorf("%d writes to the API server in %d idle passes", writes, polls)
		}
		return nil
	})
}
