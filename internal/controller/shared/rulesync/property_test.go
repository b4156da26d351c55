package rulesync

import (
	"flag"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/clients/neutron"
	"github.com/provider-neutron/provider-neutron/internal/plan/ruleplan"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/fqdn"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

func TestMain(m *testing.M) {
	// Defaults only: the command line is parsed later.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "600", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// A party is the group's object or a rule object.
type party struct {
	ruleplan.Owner

	rules   []v1alpha1.Rule
	backoff *backoff
	// ever has all the rules that it has wanted.
	ever map[traffic]bool
}

func (p *party) wanted() []traffic {
	var out []traffic
	for _, r := range p.rules {
		if p.Mode != ruleplan.Deleting {
			out = append(out, askedBy(r)...)
		}
	}
	return out
}

func (p *party) made(r neutron.Rule) bool {
	if p.Object == "" {
		return strings.HasPrefix(r.Description, "[xp:entry")
	}
	return r.Description == "[xp:"+string(p.Object)+"]"
}

// A world is a group, those who want rules in it, and what goes wrong there.
type world struct {
	*fakeCloud

	t                             *rapid.T
	parties                       []*party
	sweep, revokeFirst, peerKnown bool
	// unasked are the default rules that the group has not seen anybody want.
	unasked map[string]bool

	// flaky requests fail at random. Banned rules and stuck ids are always refused.
	flaky  bool
	banned map[traffic]bool
	stuck  map[string]bool

	// bereft are the rules that have lost a twin, and that OVN has closed with it.
	bereft   map[string]bool
	reopened map[traffic]bool

	actor *party
	// read is the rules that the actor has read or added.
	read []traffic
}

func TestEditsKeepThePromises(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		steps := []func(){w.edit, w.edit, w.edit, w.refuse, w.meddle, w.shift}
		for range 30 {
			pick(t, steps...)()
			if p := pick(t, w.parties...); p.Mode != ruleplan.ReadOnly {
				w.reconcile(p, pick(t, time.Hour, time.Hour, time.Hour, 2*time.Second))
			}
		}
		w.converge()
	})
}

func newWorld(t *rapid.T) *world {
	w := &world{
		fakeCloud: &fakeCloud{time: time.Unix(1, 0)}, t: t, unasked: map[string]bool{}, banned: map[traffic]bool{}, stuck: map[string]bool{},
		bereft: map[string]bool{}, reopened: map[traffic]bool{},
		sweep: pick(t, true, false), revokeFirst: pick(t, false, false, false, true),
	}
	for _, object := range []ruleplan.Marker{"", "ns/a", "ns/b"}[:pick(t, 3, 2, 1)] {
		w.parties = append(w.parties, &party{Owner: ruleplan.Owner{Object: object}, backoff: newBackoff(), ever: map[traffic]bool{}})
	}
	for _, family := range []string{"IPv4", "IPv6"} {
		id := w.put(neutron.Rule{Fields: rule.Fields{Direction: "egress", Ethertype: family}})
		w.parties[0].Record.Defaults.Add(id)
		w.unasked[id] = true
	}
	w.fail, w.changed = w.answer, w.checkWrite
	w.lose = func() bool { return w.flaky && pick(t, false, false, false, true) }
	return w
}

// edit adds, drops or replaces entries, at times with another party's.
func (w *world) edit() {
	p := pick(w.t, w.parties...)
	p.rules = slices.DeleteFunc(slices.Clone(p.rules), func(v1alpha1.Rule) bool { return p.Object != "" || pick(w.t, false, true) })
	for range pick(w.t, 1, 2, 0) {
		r := drawRule(w.t)
		if other := pick(w.t, w.parties...); len(other.rules) > 0 && pick(w.t, false, false, true) {
			r = pick(w.t, other.rules...)
		}
		p.rules = append(p.rules, r)
		for _, t := range askedBy(r) {
			p.ever[t] = true
			w.banned[t] = w.banned[t] || pick(w.t, false, false, false, false, true)
		}
	}
	p.backoff.enter(p.backoff.epoch + ".")
}

func (w *world) refuse() {
	w.flaky, w.quota = pick(w.t, true, false), pick(w.t, 0, len(w.rules), len(w.rules)+1, len(w.rules)+3)
	if len(w.rules) > 0 {
		w.stuck[pick(w.t, w.rules...).ID] = true
	}
	if pick(w.t, false, true) {
		clear(w.banned)
		clear(w.stuck)
	}
}

// meddle removes a rule by hand, or adds one in a spelling of its own.
func (w *world) meddle() {
	if len(w.rules) > 0 && pick(w.t, true, false) {
		w.noteGone(w.rules[0])
		w.rules = slices.Delete(w.rules, 0, 1)
		return
	}
	w.put(neutron.Rule{Fields: rule.Fields{
		Direction: "ingress", Ethertype: "IPv4", Protocol: "6", PortRangeMin: new(80), PortRangeMax: new(pick(w.t, 80, 81, 82)),
		RemoteIPPrefix: pick(w.t, "", "10.0.0.9/24"),
	}})
}

func (w *world) noteGone(gone neutron.Rule) {
	for _, r := range w.rules {
		w.bereft[r.ID] = w.bereft[r.ID] || found(r).ACL(false) == found(gone).ACL(false)
	}
}

// reopens reports whether a rule is, or was, one that has lost a twin.
func (w *world) reopens(r neutron.Rule) bool {
	return w.reopened[trafficOf(r)] || slices.ContainsFunc(w.rules, func(old neutron.Rule) bool { return w.bereft[old.ID] && trafficOf(old) == trafficOf(r) })
}

// shift changes what is around the specs: the peer, standings, time and the process.
func (w *world) shift() {
	p := pick(w.t, w.parties...)
	w.peerKnown, w.time = pick(w.t, true, false), w.time.Add(pick(w.t, poll, 20*poll))
	if p.Mode = pick(w.t, ruleplan.Active, ruleplan.ReadOnly, ruleplan.Deleting); p.Object == "" && p.Mode == ruleplan.Deleting {
		p.Mode, p.backoff = ruleplan.Active, newBackoff()
	}
}

func (w *world) answer(method string, rules []neutron.Rule) error {
	if method == "GET" {
		w.read = w.inPlace()
	}
	for _, r := range rules {
		w.checkRequest(method, r)
	}
	if slices.ContainsFunc(rules, func(r neutron.Rule) bool { return w.stuck[r.ID] || method == "POST" && w.banned[trafficOf(r)] }) {
		return fault(neutron.ErrRefused)
	}
	if !w.flaky {
		return nil
	}
	switch f := pick(w.t, "", "", "", "", neutron.ErrExists, neutron.ErrInternal, neutron.ErrUnanswered, neutron.ErrUnavailable); {
	case f == neutron.ErrExists && method == "POST":
		w.put(neutron.Rule{Fields: pick(w.t, rules...).Fields}) // Another writer is quicker.
	case f != "" && f != neutron.ErrExists:
		return fault(f)
	}
	return nil
}

func (w *world) inPlace() []traffic {
	out := make([]traffic, len(w.rules))
	for i, r := range w.rules {
		out[i] = trafficOf(r)
	}
	return out
}

func (w *world) wantedBy(modes ...ruleplan.Mode) []traffic {
	var out []traffic
	for _, p := range w.parties {
		if slices.Contains(modes, p.Mode) {
			out = append(out, p.wanted()...)
		}
	}
	return out
}

func (w *world) wanted() []traffic { return w.wantedBy(ruleplan.Active, ruleplan.ReadOnly) }

// exclusive reports whether nobody but p has ever wanted a rule.
func (w *world) exclusive(p *party, r neutron.Rule) bool {
	return !slices.ContainsFunc(w.parties, func(q *party) bool { return q != p && q.ever[trafficOf(r)] })
}

// checkRequest holds each rule of each request, refused or not, to the specs.
func (w *world) checkRequest(method string, r neutron.Rule) {
	t, theirs := trafficOf(r), r.Description == "" && !w.parties[0].Record.Defaults.Has(r.ID)
	switch {
	case method == "POST" && (!slices.Contains(w.actor.wanted(), t) || r.RemoteGroupID == peerID && !w.peerKnown):
		w.t.Fatalf("opens what was not asked for: %s", r.Meaning())
	case method == "POST" && slices.Contains(w.read, t) && !w.reopens(r):
		w.t.Fatalf("adds what is there: %s", r.Meaning())
	case method == "DELETE" && w.bereft[r.ID]:
		w.reopened[t] = true
	// A rule from a peer that has lost its id is no longer polled to be wanted.
	case method == "DELETE" && slices.Contains(w.wanted(), t) && (w.peerKnown || r.RemoteGroupID != peerID):
		w.t.Fatalf("revokes a wanted rule: %s", r.Meaning())
	case method == "DELETE" && theirs && (!w.sweep || w.actor.Object != "") && !w.actor.ever[t] && w.exclusive(nil, r):
		w.t.Fatalf("revokes another writer's rule: %s", r.Meaning())
	}
}

// checkWrite requires that no write cuts traffic that was allowed and is wanted.
func (w *world) checkWrite(added, removed []neutron.Rule) {
	for _, r := range added {
		w.read = append(w.read, trafficOf(r))
	}
	for _, r := range removed {
		kept := trafficOf(r).and(union(w.wantedBy(ruleplan.Active)...))
		if w.noteGone(r); !w.revokeFirst && !w.unasked[r.ID] && !w.bereft[r.ID] && !kept.within(union(w.inPlace()...)) {
			w.t.Fatalf("revoking %s cuts traffic that the edit keeps", r.Meaning())
		}
	}
}

func (w *world) ownerOf(p *party) ruleplan.Owner {
	peers := ruleplan.Peers{Self: selfID}
	if w.peerKnown {
		peers.ByName = map[string]string{"peer": peerID}
	}
	sources := make([]ruleplan.Source, len(p.rules))
	for i, r := range p.rules {
		if sources[i] = (ruleplan.Source{Marker: p.Object, Rule: r}); p.Object == "" {
			sources[i].Marker = ruleplan.Marker(fmt.Sprint("entry", i))
		}
	}
	peers.Names = fqdn.Cache{}
	for _, q := range ruleplan.Questions(sources) {
		var answer fqdn.Answer
		for _, a := range zone[v1alpha1.FQDN(q.Name)] {
			answer.Addresses = append(answer.Addresses, netip.MustParseAddr(a))
		}
		peers.Names.Learn(q, answer, w.time, 0)
		if w.flaky { // A failing look-up must change nothing but a message.
			peers.Names.Learn(q, fqdn.Answer{Failure: "no answer"}, w.time, 0)
		}
	}
	o := p.Owner
	var err error
	if o.Entries, err = ruleplan.Expand(sources, peers); err != nil {
		w.t.Fatal(err)
	}
	return o
}

func (w *world) reconcile(p *party, phase time.Duration) *Edit {
	s := ruleplan.State{Actor: w.ownerOf(p), Prune: w.sweep && p.Object == "", RevokeFirst: w.revokeFirst}
	for _, q := range w.parties {
		if q != p {
			s.Others = append(s.Others, w.ownerOf(q))
		}
	}
	for _, r := range w.rules {
		if p.Object == "" && slices.Contains(w.wanted(), trafficOf(r)) {
			delete(w.unasked, r.ID)
		}
	}
	w.actor, w.read, w.requests, w.unanswered = p, w.inPlace(), nil, false
	job := plannedEdit(w.fakeCloud, timing{now: w.now, poll: poll, grace: 5 * poll, phase: phase}, p.backoff, w.group(), s)
	err := job.apply(w.t.Context())
	p.Record = job.plan.Record
	w.t.Logf("pass of %q: %v, %v", p.Object, w.requests, err)
	if !job.unread {
		w.checkReport(job, err == nil && phase == time.Hour)
	} else if err == nil {
		w.t.Fatal("the group was not read back, with no error")
	}
	return job
}

// checkReport compares the status with the cloud. A finished pass had no
// failure but refusals, and time enough.
func (w *world) checkReport(job *Edit, finished bool) {
	p, s := w.actor, job.survey()
	whole := true
	for i, r := range p.rules {
		var ids []string
		asked, resolved := askedBy(r), w.peerKnown || r.Remote.GroupRef == nil
		for _, have := range w.rules {
			if resolved && slices.Contains(asked, trafficOf(have)) {
				ids = append(ids, have.ID)
			}
		}
		applied := resolved && len(w.lacking(asked)) == 0 && !w.unanswered
		if got := s.rules[i]; applied != (got.State == v1alpha1.RuleApplied) || !slices.Equal(slices.Sorted(slices.Values(ids)), slices.Sorted(slices.Values(got.IDs))) {
			w.t.Fatalf("entry %d: applied is %t with ids %v, and the status is %+v", i, applied, ids, got)
		}
		whole = whole && applied
	}

	awaited := union(w.lacking(w.wantedBy(ruleplan.Active))...)
	var overdue, unwanted bool
	for _, r := range w.rules {
		t, doubtful := trafficOf(r), !w.peerKnown && r.RemoteGroupID == peerID
		if slices.Contains(w.wanted(), t) {
			unwanted = unwanted || doubtful
			continue
		}
		unwanted = true
		if (p.made(r) || job.input.Prune && r.Description == "") && w.exclusive(p, r) {
			overdue = true
			if _, refused := p.backoff.stuck[r.ID]; finished && !refused && (w.revokeFirst || !t.meets(awaited)) {
				w.t.Fatalf("%s is still in force, and overlaps nothing that is missing", r.Meaning())
			}
		}
	}

	o := job.outcome(s)
	var truthful bool
	switch o.Reason {
	case v1alpha1.ReasonApplied:
		truthful = whole && !overdue
	case v1alpha1.ReasonRevocationBlocked:
		truthful = unwanted
	case v1alpha1.ReasonApplying:
		truthful = p.Mode == ruleplan.Deleting || !finished && (!whole || unwanted)
	default:
		truthful = !whole
	}
	if !truthful || finished && overdue && o.Reason != v1alpha1.ReasonRevocationBlocked {
		w.t.Fatalf("whole is %t and overdue %t, and the outcome is %s: %s", whole, overdue, o.Reason, o.Message)
	}
}

// lacking returns the rules that are not in place, or not polled to be.
func (w *world) lacking(rules []traffic) []traffic {
	return slices.DeleteFunc(slices.Clone(rules), func(t traffic) bool {
		return slices.ContainsFunc(w.rules, func(r neutron.Rule) bool {
			return trafficOf(r) == t && (w.peerKnown || r.RemoteGroupID != peerID)
		})
	})
}

// converge ends all refusals, and requires that the group then comes to rest as wanted.
func (w *world) converge() {
	w.flaky, w.quota, w.peerKnown, w.banned, w.stuck = false, 0, true, nil, nil
	for _, p := range w.parties {
		if p.Mode == ruleplan.ReadOnly {
			p.Mode = ruleplan.Active
		}
	}
	// One round each to add, to revoke and to end a grace, and one to be idle.
	for round := range 4 {
		w.time = w.time.Add(SlowestRetry * poll)
		for _, p := range w.parties {
			job := w.reconcile(p, time.Hour)
			if o := job.outcome(job.survey()); round == 3 && (len(w.requests) > 0 || p.Mode == ruleplan.Active && o.Reason != v1alpha1.ReasonApplied) {
				w.t.Fatalf("not at rest: %v, %s: %s", w.requests, o.Reason, o.Message)
			}
		}
	}
	for _, r := range w.rules {
		if !slices.Contains(w.wanted(), trafficOf(r)) && (w.sweep || r.Description != "" || w.unasked[r.ID]) {
			w.t.Fatalf("%s outlives its owners", r.Meaning())
		}
	}
}
