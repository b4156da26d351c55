package rollout

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

func mode(name string) string { return "attachmentMode: " + name + ", " }

// In each case host 0 calls host 1, and a host in no tier has foreign groups that allow it.
func TestHandoversWithForeignGroups(t *testing.T) {
	for name, tc := range map[string]struct{ before, after string }{
		"ClientTierRemoved": {"app=0 db=1 app>db:80", "db=1 10.0.0.0>db:80"},
		"ServerTierRemoved": {"app=t0 db=t1 app>db:80", "app=t0 app>10.0.0.1:80"},
		"ClientLeaves":      {"app=0,2 db=1 app>db:80", "app=2 db=1 10.0.0.0>db:80"},
		"ClientLeavesCIDRs": {"app=0,2 db=1 app>10.0.0.1:80 10.0.0.0>db:80", "app=2 db=1 10.0.0.0>db:80"},
		"ClientJoins":       {"app=2 db=1 10.0.0.0>db:80", "app=0,2 db=1 app>db:80"},
		"NothingRevoked":    {"app=2 db=1 10.0.0.0>db:80", "app=0,2 db=1 10.0.0.0>db:80 app>10.0.0.1:80"},
	} {
		t.Run(name, func(t *testing.T) {
			cut := func(next func(Edit) Step, seed int) (cut bool) {
				w := newWorld(t).want(fields(tc.before)).settle(seeded(seed))
				w.next, w.check = next, func() {
					for _, c := range []crossing{{0, 1, rule.Egress, 80}, {1, 0, rule.Ingress, 80}} {
						cut = cut || len(w.onPort[c.host]) > 0 && !w.allowed()[c]
					}
				}
				if w.want(fields(tc.after)).settle(seeded(seed)); len(w.step.Rules)+len(w.step.Holds) > 0 || w.step.Attachment != nil {
					t.Fatalf("seed %d: the edit never ends: %+v", seed, w.step)
				}
				return cut
			}
			needed := false
			for seed := range 30 {
				if needed = needed || cut(atOnce, seed); cut(ordered, seed) {
					t.Fatalf("seed %d: the call was cut", seed)
				}
			}
			if !needed {
				t.Error("this edit cuts nothing even in one step, so it proves nothing")
			}
		})
	}
}

func TestAReleaseHoldsNoOtherTraffic(t *testing.T) {
	w := newWorld(t).want(fields("app=0,2 db=1 app>db:80 10.0.0.0/24>db:22")).settle(seeded(0))
	if w.want(fields("app=2 db=1 10.0.0.0/24>db:22")).compose(); len(w.step.Holds) > 0 {
		t.Errorf("holds back %v", w.step.Holds)
	}
}

func TestAFailureKeepsNoPortOut(t *testing.T) {
	w := newWorld(t).want(fields("app=2 db=1")).settle(seeded(0))
	w.refuse = func(string, rule.Rule) bool { return true }
	if w.want(fields("app=0,2 db=1 app>db:80")).settle(seeded(0)); len(w.onPort[0]) == 0 {
		t.Error("the port keeps its foreign groups")
	}
}

// In each case host 0 calls host 1, at first through the default group.
func TestTakingDefaultOffCutsNothing(t *testing.T) {
	const call, keep = "app=0 db=1 app>db:80", "keepGroups: [{name: default}], "
	additive := mode("Additive")
	for name, tc := range map[string]struct{ before, after string }{
		"WithANewFlow":     {additive + fields("app=0 db=1"), fields(call)},
		"WithANewPeer":     {additive + fields("app=0 db=3 app>db:80"), fields("app=0 db=1,3 app>db:80")},
		"WithANewTier":     {additive + fields("app=0"), booting(fields(call))},
		"WithFirstTargets": {additive + fields("app= db= app>db:80"), mode("Exclusive") + fields(call)},
		"NoLongerKept":     {keep + fields("app=0 db=1"), fields(call)},
	} {
		t.Run(name, func(t *testing.T) {
			cut := func(next func(Edit) Step, seed int) (cut bool) {
				w := newWorld(t).want(tc.before).settle(seeded(seed))
				w.next, w.check = next, func() { cut = cut || !w.connects(0, 1, 80) }
				if w.want(tc.after).settle(seeded(seed)); !w.bare[0] || !w.bare[1] {
					t.Fatalf("seed %d: default stays: %+v", seed, w.step)
				}
				return cut
			}
			needed := false
			for seed := range 30 {
				if needed = needed || cut(atOnce, seed); cut(ordered, seed) {
					t.Fatalf("seed %d: the call was cut", seed)
				}
			}
			if !needed {
				t.Error("this edit cuts nothing even in one step, so it proves nothing")
			}
		})
	}
}

func TestAStricterModeWaitsForNewRules(t *testing.T) {
	for _, tc := range []struct{ before, after, meanwhile neutron.AttachmentMode }{
		{neutron.Additive, neutron.ReplaceDefault, neutron.Additive},
		{neutron.Additive, neutron.Exclusive, neutron.Additive},
		{neutron.ReplaceDefault, neutron.Exclusive, neutron.ReplaceDefault},
		{neutron.Exclusive, neutron.ReplaceDefault, neutron.ReplaceDefault},
		{neutron.ReplaceDefault, neutron.Additive, neutron.Additive},
	} {
		w := newWorld(t).want(mode(string(tc.before)) + fields("web=t0")).settle(seeded(0))
		w.refuse = func(string, rule.Rule) bool { return true }
		w.want(mode(string(tc.after)) + "keepGroups: [{tag: lb}], " + fields("web=t0 web>10.0.0.1:80")).settle(seeded(0))
		var holds []Hold
		if tc.meanwhile != tc.after {
			holds = []Hold{{"web", `its ports keep their other groups until tier web has rule "f1.out.tcp.v4"`}}
		}
		want := w.wanted.Attachment.Parameters(sameName)
		want.Mode = tc.meanwhile
		if diff := cmp.Diff(holds, w.step.Holds) + cmp.Diff(want, w.attachment.Spec.ForProvider); diff != "" {
			t.Errorf("%+v: -want, +got:\n%s", tc, diff)
		}
		w.refuse = func(string, rule.Rule) bool { return false }
		if got := w.settle(seeded(0)).attachment.Spec.ForProvider.Mode; got != tc.after {
			t.Errorf("%+v: the mode is still %s", tc, got)
		}
	}
}

func TestARefusedPortKeepsNoModeBack(t *testing.T) {
	w := newWorld(t).want(mode("Additive") + fields("web=0,9")).settle(seeded(0))
	if !w.want(fields("web=0,9")).settle(seeded(0)).bare[0] {
		t.Errorf("default stays: %v", w.step.Holds)
	}
}

func TestBothEndsOfAFlowAreAdmittedTogether(t *testing.T) {
	for seed := range 30 {
		w := newWorld(t).want(fields("app=2")).settle(seeded(seed))
		w.check = func() {
			if w.bare[0] && len(w.rules["db"]) == 0 || w.bare[1] && len(w.rules["app"]) == 0 {
				t.Fatalf("seed %d: a port has lost default before the other end's group has its rule", seed)
			}
		}
		if w.want(fields("app=0,2 db=1 app>db:80")).settle(seeded(seed)); !w.connects(0, 1, 80) || !w.bare[0] {
			t.Fatalf("seed %d: the edit never ends: %+v", seed, w.step)
		}
	}
}

func TestAPortWaitsForTheRuleOfAPeerWithNoAttachTo(t *testing.T) {
	for seed := range 30 {
		w := newWorld(t).want(fields("app=2 db=")).settle(seeded(seed))
		w.check = func() {
			if w.bare[0] && len(w.rules["db"]) == 0 {
				t.Fatalf("seed %d: the port has lost default, and nothing else lets it in", seed)
			}
		}
		w.want(fields("app=0,2 db= app>db:80")).settle(seeded(seed))
	}
}
