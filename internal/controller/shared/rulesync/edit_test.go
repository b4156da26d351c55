package rulesync

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/plan/ruleplan"
)

const poll = time.Minute

// A bench is a group object that wants TCP ports, each in an entry of that name.
type bench struct {
	*fakeCloud

	t       *testing.T
	backoff *backoff
	state   ruleplan.State
	phase   time.Duration
}

func entries(t *testing.T, ports string) []ruleplan.Entry {
	t.Helper()
	var sources []ruleplan.Source
	for p := range strings.FieldsSeq(ports) {
		sources = append(sources, ruleplan.Source{Marker: ruleplan.Marker(p), Rule: v1alpha1.Rule{
			Direction: "ingress", Protocol: intstr.FromString("tcp"), Ports: []intstr.IntOrString{intstr.Parse(p)},
			Remote: v1alpha1.Remote{GroupID: peerID},
		}})
	}
	out, err := ruleplan.Expand(sources, ruleplan.Peers{})
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func newBench(t *testing.T, has, wants string) *bench {
	t.Helper()
	b := &bench{fakeCloud: &fakeCloud{time: time.Unix(1, 0)}, t: t, backoff: newBackoff(), phase: time.Hour}
	for _, e := range entries(t, has) {
		b.put(neutron.Rule{Fields: e.Rules[0].Fields(), Description: e.Marker.Describe("")})
	}
	b.state = ruleplan.State{Actor: ruleplan.Owner{Entries: entries(t, wants)}, Prune: true}
	return b
}

// plannedEdit returns an edit that has read a group, and planned.
func plannedEdit(api rulesAPI, t timing, b *backoff, g *neutron.Group, input ruleplan.State) *Edit {
	e := newEdit(api, t, b)
	e.groupID, e.group, e.input = g.ID, g, input
	e.planFromRead()
	return e
}

func (b *bench) reconcile() (*Edit, error) {
	b.requests = nil
	w := plannedEdit(b.fakeCloud, timing{now: b.now, poll: poll, grace: 5 * poll, phase: b.phase}, b.backoff, b.group(), b.state)
	err := w.apply(b.t.Context())
	b.state.Actor.Record = w.plan.Record
	return w, err
}

// expect runs a reconcile and checks its requests.
func (b *bench) expect(why, requests string) {
	b.t.Helper()
	if _, err := b.reconcile(); err != nil || strings.Join(b.requests, " ") != requests {
		b.t.Fatalf("%s: want requests [%s], got %v, %v", why, requests, b.requests, err)
	}
}

// refuses answers err to requests that involve one of the ports, or to all if none is given.
func refuses(method string, err error, ports ...int) func(*bench) {
	return func(b *bench) {
		b.fail = func(m string, rules []neutron.Rule) error {
			if m == method && (len(ports) == 0 || slices.ContainsFunc(rules, func(r neutron.Rule) bool { return slices.Contains(ports, *r.PortRangeMin) })) {
				return err
			}
			return nil
		}
	}
}

func span(first, last int) string {
	var ports []string
	for p := first; p <= last; p++ {
		ports = append(ports, fmt.Sprint(p))
	}
	return strings.Join(ports, " ")
}

func TestApply(t *testing.T) {
	refused, internal := fault(neutron.ErrRefused), fault(neutron.ErrInternal)
	cases := map[string]struct {
		has, wants string
		setup      func(*bench)

		requests, ends string
		// reason is empty if the group was not read back.
		reason       xpv2.ConditionReason
		message, err string
	}{
		"NothingToDo":     {has: "22 80", wants: "80 22 22", ends: "22 80", reason: "Applied"},
		"MakeBeforeBreak": {has: "80", wants: "80-81", requests: "POST1 GET DELETE GET", ends: "80-81", reason: "Applied"},
		"Chunks":          {wants: span(1, 250), requests: "POST100 POST100 POST50 GET", ends: span(1, 250), reason: "Applied"},
		"CulpritByHalves": {
			wants: span(1, 100), setup: refuses("POST", refused, 100),
			requests: "POST100 POST50 POST50 POST25 POST25 POST12 POST13 POST6 POST7 POST3 POST4 POST2 POST2 POST1 POST1 GET",
			ends:     span(1, 99), reason: "Rejected", message: `rule "100" (ingress tcp/100 from group ` + peerID + ` (IPv4)): refused`,
		},
		"MissingPeerNeedsNoSearch": {
			wants: span(1, 150), setup: refuses("POST", fault(neutron.ErrNotFound, peerID)),
			requests: "POST100 GET", reason: "Rejected", message: "not found " + peerID,
		},
		"RefusalHoldsOnlyOverlap": {
			has: "22 81", wants: "80-81", setup: refuses("POST", refused),
			requests: "POST1 GET DELETE GET", ends: "81", reason: "RevocationBlocked", message: `stays in force until rule "80-81"`,
		},
		"RefusedDelete": {
			has: "22 23", setup: refuses("DELETE", refused, 22),
			requests: "DELETE DELETE GET", ends: "22", reason: "RevocationBlocked", message: "cannot be revoked",
		},
		"QuotaIsFilled": {
			wants: span(1, 8), setup: func(b *bench) { b.quota = 5 },
			requests: "POST8 POST4 POST4 POST2 POST1 POST1 GET", ends: span(1, 5), reason: "QuotaExceeded", message: "3 entries have no room",
		},
		"FreedQuotaIsUsedAtOnce": {
			has: "22", wants: "80", setup: func(b *bench) { b.quota = 1 },
			requests: "POST1 GET DELETE GET POST1 GET", ends: "80", reason: "Applied",
		},
		"FullQuotaBlocksAnOverlap": {
			has: "80", wants: "80-81", setup: func(b *bench) { b.quota = 1 },
			requests: "POST1 GET", ends: "80", reason: "RevocationBlocked", message: "RevokeFirst",
		},
		"RevokeFirstNeedsNoRoom": {
			has: "80", wants: "80-81", setup: func(b *bench) { b.quota, b.state.RevokeFirst = 1, true },
			requests: "DELETE POST1 GET", ends: "80-81", reason: "Applied",
		},
		"RivalAddsItFirst": {
			wants: "22 80", setup: func(b *bench) {
				b.fail = func(_ string, rules []neutron.Rule) error {
					b.put(neutron.Rule{Fields: rules[0].Fields})
					b.fail = nil
					return nil
				}
			},
			requests: "POST2 GET POST1 GET", ends: "22 80", reason: "Applied",
		},
		"DuplicateIsNeverDeleted": {
			has: "22", wants: "80", setup: func(b *bench) { refuses("POST", fault(neutron.ErrExists, b.rules[0].ID))(b) },
			requests: "POST1 GET POST1 GET", ends: "22", reason: "RevocationBlocked", message: "exists",
		},
		"TimeRunsOut": {
			has: "300-301", wants: span(1, 300), setup: func(b *bench) { b.phase = 2 * time.Second },
			requests: "POST100 POST100 GET DELETE GET", ends: span(1, 199) + " 300", reason: "Applying", message: `missing: rule "200"`,
		},
		"TimeRunsOutBeforeTheReplacement": {
			has: "1-101", wants: span(1, 101), setup: func(b *bench) { b.phase = time.Second },
			requests: "POST100 GET", ends: span(1, 100) + " 1-101", reason: "Applying", message: "Also unwanted",
		},
		"OneRuleMeetsA500": {
			wants: "22 80", setup: refuses("POST", internal, 22),
			requests: "POST2 POST1 POST1 GET", ends: "80", reason: "Applying", err: `cannot add rule "22"`,
		},
		"EveryRuleMeetsA500": {
			wants: span(1, 16), setup: refuses("POST", internal),
			requests: "POST16 POST8 POST4 POST2 POST1 POST1 POST2 POST1 GET", reason: "Applying", err: "internal error",
		},
		"OutageSparesAnUnrelatedRevocation": {
			has: "22", wants: span(80, 279), setup: refuses("POST", fault(neutron.ErrUnavailable)),
			requests: "POST100 GET DELETE GET", reason: "Applying", err: "unavailable",
		},
		"NoRevocationWithoutARead": {
			has: "80", wants: "80-81", setup: refuses("GET", fault(neutron.ErrUnanswered)),
			requests: "POST1 GET", ends: "80 80-81", err: "cannot read the group back",
		},
		"AnUnansweredBulkMayNotBeInForceYet": {
			has: "22 80", wants: "80-81", setup: func(b *bench) { b.lose = func() bool { return len(b.requests) == 1 } },
			requests: "POST1 GET DELETE GET", ends: "80 80-81", reason: "Applying", err: "unanswered",
		},
		"CloudRewritesARule": {
			has: "80", wants: "80-81", setup: func(b *bench) { b.rewrite = func(r *neutron.Rule) { r.RemoteGroupID = "" } },
			requests: "POST1 DELETE GET", ends: "80", reason: "RevocationBlocked", message: "stores it as ingress tcp/80-81 from 0.0.0.0/0",
		},
		"CloudIgnoresAnAddition": {
			has: "80", wants: "80-81", setup: func(b *bench) { b.deaf = true },
			requests: "POST1 GET", ends: "80", reason: "RevocationBlocked", err: "does not list it",
		},
		"CloudIgnoresARevocation": {
			has: "80", setup: func(b *bench) { b.deaf = true },
			requests: "DELETE GET", ends: "80", reason: "Applying", message: "unwanted", err: "still lists it",
		},
		"Left": {
			has: "80", wants: "80", setup: func(b *bench) { b.state.Actor.Mode = ruleplan.Deleting },
			requests: "DELETE GET", reason: "Applying", message: "nothing is left to revoke",
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, tc.has, tc.wants)
			if tc.setup != nil {
				tc.setup(b)
			}
			w, err := b.reconcile()
			if (err != nil) != (tc.err != "") || err != nil && !strings.Contains(err.Error(), tc.err) {
				t.Errorf("want error %q, got %v", tc.err, err)
			}
			if got := strings.Join(b.requests, " "); got != tc.requests {
				t.Errorf("want requests [%s], got [%s]", tc.requests, got)
			}
			ends := []string{}
			for _, r := range b.rules {
				ends = append(ends, r.Meaning().Spec().Ports.String())
			}
			if diff := cmp.Diff(slices.Sorted(strings.FieldsSeq(tc.ends)), slices.Sorted(slices.Values(ends))); diff != "" {
				t.Errorf("rules: -want, +got:\n%s", diff)
			}
			if o := w.outcome(w.survey()); w.unread != (tc.reason == "") || !w.unread && (o.Reason != tc.reason || !strings.Contains(o.Message, tc.message)) {
				t.Errorf("want %s with %q, got %s: %s (unread: %t)", tc.reason, tc.message, o.Reason, o.Message, w.unread)
			}
		})
	}
}

func TestRefusalsAreNotHammered(t *testing.T) {
	for method, tc := range map[string]struct{ has, wants, try string }{"POST": {"", "22", "POST1 GET"}, "DELETE": {"22", "", "DELETE GET"}} {
		t.Run(method, func(t *testing.T) {
			b := newBench(t, tc.has, tc.wants)
			refuses(method, fault(neutron.ErrRefused))(b)
			b.expect("the first try", tc.try)
			for _, wait := range []time.Duration{poll, 2 * poll, 4 * poll, 8 * poll, 10 * poll, 10 * poll} {
				b.time = b.time.Add(wait - 5*time.Second)
				b.expect("too soon", "")
				b.time = b.time.Add(5 * time.Second)
				b.expect("due", tc.try)
			}
			b.backoff.enter(b.backoff.epoch)
			b.expect("the same epoch", "")
			b.fail = nil
			b.backoff.enter("edited")
			b.expect("a new epoch", tc.try)
			if !b.backoff.empty() {
				t.Errorf("the refusal outlives its cause: %+v", b.backoff)
			}
		})
	}
}

func TestFullQuotaIsProbedWithOneRule(t *testing.T) {
	b := newBench(t, "1", span(1, 3))
	b.quota = 1
	b.expect("the search", "POST2 POST1 GET")
	b.expect("too soon", "")
	for range 3 {
		b.time = b.time.Add(poll)
		b.expect("each poll", "POST1 GET")
	}
	b.time, b.quota = b.time.Add(poll), 0
	b.expect("room at last", "POST1 POST1 GET")
}

func TestGraceRunsFromFirstSight(t *testing.T) {
	b := newBench(t, "22", "")
	b.rules[0].Description = ruleplan.ObjectMarker("ns", "gone").Describe("")
	for range 5 {
		b.expect("in grace", "")
		b.backoff.enter(b.time.String())
		b.time = b.time.Add(poll)
	}
	b.expect("grace is over", "DELETE GET")
}

func TestDescriptions(t *testing.T) {
	b := newBench(t, "", "22")
	for _, tc := range []struct{ text, message string }{{"Old 🔥", ""}, {"New", `Neutron cannot edit a description, and still has "Old ?"`}} {
		b.state.Actor.Entries[0].Description = tc.text
		w, err := b.reconcile()
		if err != nil || b.made != 1 || b.rules[0].Description != "Old ? [xp:22]" {
			t.Fatalf("want one rule with the first text, got %+v, %v", b.rules, err)
		}
		want := []v1alpha1.RuleStatus{{State: v1alpha1.RuleApplied, IDs: []string{b.rules[0].ID}, Message: tc.message}}
		if diff := cmp.Diff(want, w.survey().rules); diff != "" {
			t.Errorf("-want, +got:\n%s", diff)
		}
	}
}

func TestABulkWithNoAnswerIsInDoubtWhateverFailedBefore(t *testing.T) {
	b := newBench(t, "", "80 81")
	b.fail = func(method string, rules []neutron.Rule) error {
		switch {
		case method != "POST":
			return nil
		case *rules[0].PortRangeMin == 80:
			return fault(neutron.ErrInternal)
		}
		return fault(neutron.ErrUnanswered)
	}
	if w, err := b.reconcile(); err == nil || w.unanswered == nil {
		t.Errorf("want an error and a doubt after %v, got %v and %v", b.requests, err, w.unanswered)
	}
}
