package rollout

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestARenameWithATypoReleasesNothing(t *testing.T) {
	const before, typo = "web=t0 app=t1 web>app:80", "www=t0 api=tI www>api:80"
	for name, tc := range map[string]struct {
		next string
		want []string
	}{
		"Corrected": {"www=t0 api=t1 www>api:80", []string{"api"}},
		"Released":  {"www=t0 api= www>api:80", nil},
	} {
		for seed := range 20 {
			w := newWorld(t).want(fields(before)).settle(seeded(seed))
			w.check = func() {
				if !w.bare[1] || !w.connects(0, 1, 80) {
					t.Fatalf("%s, seed %d: the port has %v, and default: %t", name, seed, w.onPort[1], !w.bare[1])
				}
			}
			w.want(fields(typo)).settle(seeded(seed))
			want := []Hold{{"app", "the attachTo of tier api selects no port, so this tier's group stays on the ports " + id(1) +
				": correct that attachTo, or remove it to release them on purpose"}}
			if diff := cmp.Diff(want, w.step.Unreleased); diff != "" {
				t.Fatalf("%s, seed %d: -want, +got:\n%s", name, seed, diff)
			}
			if tc.want == nil {
				w.check = func() {}
			}
			w.want(fields(tc.next)).settle(seeded(seed))
			if len(subtract(w.onPort[1], tc.want))+len(subtract(tc.want, w.onPort[1])) > 0 || w.step.Attachment != nil {
				t.Fatalf("%s, seed %d: the port has %v, want %v: %+v", name, seed, w.onPort[1], tc.want, w.step)
			}
		}
	}
}

func TestPortsThatTheProviderHoldsKeepTheirTraffic(t *testing.T) {
	for name, tc := range map[string]struct{ typo, corrected string }{
		"Tag":          {"web=t0 app=tI web>app:80", "web=t0 app=t1 web>app:80"},
		"RenameServer": {"web=t0 api=tI web>api:80", "web=t0 api=t1 web>api:80"},
		"RenameClient": {"www=tI app=t1 www>app:80", "www=t0 app=t1 www>app:80"},
	} {
		for seed := range 20 {
			w := newWorld(t).want(booting(fields("web=t0 app=t1 web>app:80"))).settle(seeded(seed))
			w.misspelt, w.check = "tI", func() {
				if !w.bare[0] || !w.bare[1] || !w.connects(0, 1, 80) || !w.resolves(0) || !w.resolves(1) {
					t.Fatalf("%s, seed %d: the ports have %v, with the rules %v", name, seed, w.onPort, w.rules)
				}
			}
			w.want(booting(fields(tc.typo))).settle(seeded(seed))
			if w.want(booting(fields(tc.corrected))).settle(seeded(seed)); len(w.rules) != 2 || len(w.step.Holds) > 0 {
				t.Fatalf("%s, seed %d: the edit never ends: %+v", name, seed, w.step)
			}
		}
	}
}

func TestAVacantTierHoldsNoRename(t *testing.T) {
	for name, tc := range map[string]struct{ before, after string }{
		"NewAndNothingReleased": {"web=0 app=1 web>app:80", "www=t0 api=t1 cache=none www>api:80"},
		"OldAndAPortReleased":   {"web=0 app=1,2 cache=none web>app:80", "www=0 api=1 cache=none www>api:80"},
	} {
		for seed := range 20 {
			if w, cut := cuts(t, seeded(seed), ordered, fields(tc.before), fields(tc.after)); len(cut)+len(w.step.Holds) > 0 {
				t.Fatalf("%s, seed %d: cut %v, and holds %v", name, seed, cut, w.step.Holds)
			}
		}
	}
}
