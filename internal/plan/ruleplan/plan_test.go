package ruleplan

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

// service reads "80-81" as TCP from anywhere, "proto0" and "?" for unreadable.
func service(text string) rule.Rule {
	s := rule.Spec{Direction: rule.Ingress, Family: rule.IPv4, Remote: rule.FromPrefix(rule.IPv4.Everything())}
	var err error
	switch text {
	case "?":
		return rule.Rule{}
	case "proto0":
	default:
		s.Protocol = rule.TCP
		s.Ports, err = rule.ParsePorts(text)
	}
	r, errNew := rule.New(s)
	if err != nil || errNew != nil {
		panic(text)
	}
	return r
}

// has reads found rules, each "ID=SERVICE" or "ID=SERVICE@MARKER".
func has(text string) []Found {
	var out []Found
	for item := range strings.FieldsSeq(text) {
		id, rest, _ := strings.Cut(item, "=")
		what, marker, _ := strings.Cut(rest, "@")
		out = append(out, Found{ID: id, Rule: service(what), Marker: Marker(marker)})
	}
	return out
}

func wants(text string) []Entry {
	var out []Entry
	for item := range strings.FieldsSeq(text) {
		out = append(out, Entry{Marker: "e", Rules: []rule.Rule{service(item)}})
	}
	return out
}

func ids(text string) IDs {
	var out IDs
	for id := range strings.FieldsSeq(text) {
		out.Add(id)
	}
	return out
}

// digest gives each part of a plan that is not empty.
func digest(p Plan) string {
	var parts []string
	note := func(name string, items []string) {
		if len(items) > 0 {
			parts = append(parts, name+" "+strings.Join(items, ","))
		}
	}
	idsOf := func(found []Found) (out []string) {
		for _, f := range found {
			out = append(out, f.ID)
		}
		return out
	}
	var add, held []string
	for _, w := range p.Add {
		add = append(add, w.Rule.Spec().Ports.String())
	}
	for _, h := range p.Held {
		until := map[Event]string{Confirmed: " until confirmed", Stateful: " until stateful"}[h.Until]
		held = append(held, h.Found.ID+" for "+h.For.Rule.Spec().Ports.String()+until)
	}
	note("first revoke", idsOf(p.Before))
	note("add", add)
	note("revoke", idsOf(p.After))
	note("hold", held)
	note("unmanaged", idsOf(p.Unmanaged))
	note("stranded", idsOf(p.Orphaned))
	for i, set := range []IDs{p.Record.Adopted, p.Record.Shared, p.Record.Defaults} {
		text, _ := set.MarshalText()
		note([]string{"adopted", "lent", "defaults"}[i], strings.Fields(string(text)))
	}
	return strings.Join(parts, "; ")
}

func TestMake(t *testing.T) {
	group := func(text string) Owner { return Owner{Entries: wants(text)} }
	object := func(s Mode, text string) Owner { return Owner{Object: "ns/r", Mode: s, Entries: wants(text)} }
	with := func(o Owner, r Record) Owner { o.Record = r; return o }
	unconfirmed := func(o Owner) Owner { o.InFlight = true; return o }
	others := func(o ...Owner) []Owner { return o }
	deferred := map[rule.Rule]bool{service("80-81"): true}
	unknown := service("80-81").Spec()
	unknown.Remote = rule.Placeholder("db")
	placeholder, err := rule.New(unknown)
	if err != nil {
		t.Fatal(err)
	}
	awaiting := Owner{Entries: []Entry{{Rules: []rule.Rule{placeholder}}}}
	adopted, shared, defaults := Record{Adopted: ids("a")}, Record{Shared: ids("a")}, Record{Defaults: ids("a")}

	cases := map[string]struct {
		state State
		want  string
	}{
		"InPlaceUnderAnotherName": {State{Found: has("a=80@old"), Actor: group("80 80"), Prune: true}, ""},
		"AddedOnce":               {State{Actor: group("80 22 80")}, "add 80,22"},
		"OwnGoesUnderReport":      {State{Found: has("a=80@e b=22")}, "revoke a; unmanaged a,b"},
		"ForeignGoesUnderSweep":   {State{Found: has("a=22 b=? c=proto0"), Prune: true}, "revoke a,b,c; unmanaged a,b,c"},
		"PredecessorsMarkers":     {State{Found: has("a=80@e"), Actor: Owner{IgnoresMarkers: true}}, "unmanaged a"},
		"TwinsAllStay":            {State{Found: has("a=80 b=80@e c=80@ns/gone"), Actor: group("80"), Prune: true}, "adopted a,c"},
		"AdoptedGoesUnderReport":  {State{Found: has("a=80"), Actor: with(group(""), adopted)}, "revoke a; unmanaged a; adopted a"},
		"RecordForgetsWhatIsGone": {State{Actor: with(group(""), Record{Adopted: ids("a"), Shared: ids("b"), Defaults: ids("c")})}, ""},

		"ReplacementsComeFirst": {State{Found: has("a=80@e"), Actor: group("53 80-81")}, "add 80-81,53; revoke a; unmanaged a"},
		"OnlyOverlapIsHeld":     {State{Found: has("a=80@e b=22@e"), Actor: group("80-81"), Deferred: deferred}, "revoke b; hold a for 80-81; unmanaged a,b"},
		"HeldForAPeer":          {State{Found: has("a=80@e b=22@e"), Actor: awaiting}, "revoke b; hold a for 80-81; unmanaged a,b"},
		"DoubtIsHeld":           {State{Found: has("a=? b=proto0"), Actor: awaiting, Prune: true}, "hold a for 80-81,b for 80-81; unmanaged a,b"},
		"ProtocolZeroIsNotAny":  {State{Found: has("a=proto0"), Actor: group("1-65535")}, "add 1-65535; unmanaged a"},
		"RevokeFirst":           {State{Found: has("a=80@e"), Actor: group("80-81"), RevokeFirst: true}, "first revoke a; add 80-81; unmanaged a"},
		"RevokeFirstHoldsNone":  {State{Found: has("a=80@e"), Actor: awaiting, RevokeFirst: true}, "first revoke a; unmanaged a"},
		"PinnedByADuplicate": {
			State{Found: has("a=22"), Actor: group("80"), Prune: true, RevokeFirst: true, Duplicates: map[rule.Rule]string{service("80"): "a"}},
			"add 80; hold a for 80; unmanaged a",
		},
		"PinEndsOnceInPlace": {
			State{Found: has("a=22 b=80@e"), Actor: group("80"), Prune: true, Duplicates: map[rule.Rule]string{service("80"): "a"}},
			"revoke a; unmanaged a",
		},

		"UnconfirmedHoldsOnlyOverlap": {
			State{Found: has("a=80@e b=22@e c=80-81@e"), Actor: unconfirmed(group("80-81"))},
			"revoke b; hold a for 80-81 until confirmed; unmanaged a,b",
		},
		"AnothersUnconfirmedHolds": {
			State{Found: has("a=80@e b=80-81@ns/r"), Others: others(unconfirmed(object(Active, "80-81")))},
			"hold a for 80-81 until confirmed; unmanaged a",
		},
		"MissingOutranksUnconfirmed": {
			State{Found: has("a=80@e b=79-80@e"), Actor: unconfirmed(group("79-80 80-81")), Deferred: deferred},
			"hold a for 80-81; unmanaged a",
		},

		"DefaultGoesAtOnce":    {State{Found: has("a=80"), Actor: with(awaiting, defaults)}, "revoke a; unmanaged a; defaults a"},
		"ListedDefaultStays":   {State{Found: has("a=80"), Actor: with(group("80"), defaults)}, "adopted a"},
		"LentDefaultIsAdopted": {State{Found: has("a=80"), Actor: with(group(""), defaults), Others: others(object(Active, "80"))}, "adopted a; lent a"},
		"DefaultOnceWantedIsHeld": {
			State{Found: has("a=80"), Actor: with(group(""), defaults), Others: others(with(object(Active, "80-81"), adopted))},
			"hold a for 80-81; unmanaged a; adopted a",
		},

		"LentToAnother":        {State{Found: has("a=80@e b=22 c=53@ns/r"), Others: others(object(Active, "80 22 53")), Prune: true}, "lent a,b"},
		"LentGetsGrace":        {State{Found: has("a=80@e"), Actor: with(group(""), shared)}, "unmanaged a; stranded a; lent a"},
		"LentGoesAfterGrace":   {State{Found: has("a=80@e"), Actor: with(group(""), shared), GraceOver: ids("a")}, "revoke a; unmanaged a; stranded a; lent a"},
		"OrphanGetsGrace":      {State{Found: has("a=80@ns/gone"), Prune: true}, "unmanaged a; stranded a"},
		"OrphanSweptLater":     {State{Found: has("a=80@ns/gone"), Prune: true, GraceOver: ids("a")}, "revoke a; unmanaged a; stranded a"},
		"OrphanReportedLater":  {State{Found: has("a=80@ns/gone"), GraceOver: ids("a")}, "unmanaged a; stranded a"},
		"LeftToItsOwnObject":   {State{Found: has("a=80@ns/r"), Others: others(object(Active, "22")), Prune: true}, ""},
		"HeldForAnothersRule":  {State{Found: has("a=80@e"), Others: others(object(Active, "80-81"))}, "hold a for 80-81; unmanaged a"},
		"ObjectMindsItsOwn":    {State{Found: has("a=80@ns/r b=22 c=53@e d=54@ns/x"), Actor: object(Active, ""), Prune: true}, "revoke a; unmanaged a"},
		"LastOwnerRevokes":     {State{Found: has("a=80@e"), Actor: with(object(Active, ""), adopted), Others: others(group(""))}, "revoke a; unmanaged a; adopted a"},
		"FrozenProtectsWanted": {State{Found: has("a=80"), Others: others(object(ReadOnly, "80")), Prune: true}, "lent a"},
		"FrozenProtectsHeld":   {State{Found: has("a=80@e"), Others: others(with(object(ReadOnly, ""), adopted)), Prune: true}, ""},
		"FrozenIsNotAwaited":   {State{Found: has("a=80@e"), Others: others(object(ReadOnly, "80-81"))}, "revoke a; unmanaged a"},
		"FrozenActorSeesDrift": {State{Found: has("a=80@ns/r"), Actor: object(ReadOnly, "22")}, "add 22; revoke a; unmanaged a"},
		"LeavingRevokesAtOnce": {State{Found: has("a=80@ns/r"), Actor: with(object(Deleting, "80 22"), shared)}, "revoke a; unmanaged a"},
		"LeavingSparesShared":  {State{Found: has("a=80@ns/r"), Actor: object(Deleting, "80"), Others: others(group("80"))}, "lent a"},
		"LeavingWantsNothing":  {State{Found: has("a=80@e"), Others: others(object(Deleting, "80 80-81"))}, "revoke a; unmanaged a"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			p := Make(tc.state)
			if diff := cmp.Diff(tc.want, digest(p)); diff != "" {
				t.Errorf("-want, +got:\n%s", diff)
			}
			if want := !strings.Contains(tc.want, "add ") && !strings.Contains(tc.want, "revoke "); p.Empty() != want {
				t.Errorf("Empty: want %t", want)
			}
			tc.state.Actor.Record = p.Record
			if again := Make(tc.state); !cmp.Equal(p.Record, again.Record) {
				t.Errorf("the record flaps: %v, then %v", p.Record, again.Record)
			}
		})
	}
}

// BenchmarkMake replaces 10,000 rules by as many that overlap none of them,
// which is the worst case for a search.
func BenchmarkMake(b *testing.B) {
	shapes := map[string][2]Source{
		"NewPorts": {grid("e", 1, 10000, 0, 1), grid("e", 20000, 10000, 0, 1)},
		"NewHosts": {grid("e", 1, 1, 0, 10000), grid("e", 1, 1, 20000, 10000)},
		"NewGrid":  {grid("e", 1, 50, 0, 200), grid("e", 1, 50, 200, 200)},
	}
	for name, shape := range shapes {
		old, errOld := Expand(shape[:1], Peers{})
		entries, err := Expand(shape[1:], Peers{})
		if errOld != nil || err != nil {
			b.Fatal(errOld, err)
		}
		s, all := State{Actor: Owner{Entries: entries}}, map[rule.Rule]bool{}
		for i, r := range old[0].Rules {
			s.Found, all[entries[0].Rules[i]] = append(s.Found, Found{ID: fmt.Sprint(i), Rule: r, Marker: "e"}), true
		}
		for when, deferred := range map[string]map[rule.Rule]bool{"Due": nil, "Deferred": all} {
			b.Run(name+when, func(b *testing.B) {
				s.Deferred = deferred
				for b.Loop() {
					if p := Make(s); len(p.After) != len(s.Found) {
						b.Fatalf("revokes only %d", len(p.After))
					}
				}
			})
		}
	}
}

func TestATwinThatVanishesHasItsSurvivorsCreatedAgain(t *testing.T) {
	s := State{Found: has("a=22 b=22 c=22 d=80"), Actor: Owner{Entries: wants("22 80")}}
	next := func(found string) Plan {
		s.Found = has(found)
		p := Make(s)
		s.Actor.Record = p.Record
		return p
	}
	if p := next("a=22 b=22 c=22 d=80"); !p.Empty() {
		t.Fatalf("want twins left alone, got %+v", p)
	}
	// The second read is as after a crash between the two revocations.
	for _, step := range []struct{ found, revoked string }{{"a=22 b=22 d=80", "a=22 b=22"}, {"b=22 d=80", "b=22"}} {
		if p := next(step.found); !slices.Equal(p.Before, has(step.revoked)) || len(p.Add) != 1 || p.Add[0].Rule != service("22") {
			t.Fatalf("with %s: want %s revoked and tcp/22 added, got %+v", step.found, step.revoked, p)
		}
	}
	s.Deferred = map[rule.Rule]bool{service("22"): true}
	if p := next("b=22 d=80"); !p.Empty() {
		t.Fatalf("want a rule kept while it cannot be created, got %+v", p)
	}
	if p := next("d=80 e=22"); !p.Empty() || p.Record.Twins != nil {
		t.Fatalf("want nothing left to do or to remember, got %+v", p)
	}
}
