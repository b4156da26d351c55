package policy

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
)

// drawHost returns a host as a test spells it, and the machines that it stands for.
func drawHost(t *rapid.T, w *world, tiers []string, v6 bool) (string, []machine) {
	text := pick(t, "10.0.0.0/24", "10.0.0.0/25", "10.0.0.127/32", "10.0.1.0/24", "0.0.0.0/1")
	if v6 {
		text = pick(t, "2001:db8::/64", "2001:db8::1/128")
	}
	var hosts []machine
	for _, p := range places {
		if h := (machine{addr: p.addr, tiers: tiers}); netip.MustParsePrefix(text).Contains(p.addr) {
			if slices.ContainsFunc(tiers, func(t string) bool { return w.hasSubnets(t, h) && !within(w.tier(t).Subnets, h.addr) }) {
				return "", nil
			}
			hosts = append(hosts, h)
		}
	}
	if tiers != nil {
		text = strings.Join(tiers, "+") + "@" + text
	}
	return text, hosts
}

func TestAnswersAgreeWithFlows(t *testing.T) {
	seen := tally{}
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t, knownPeers)
		result, _ := w.fix(t)
		flows := w.ranked()
		if warnedPairs(result, flows) != nil || slices.ContainsFunc(flows[:len(w.Baseline)], isDeny) {
			return
		}
		end := func(h machine, d neutron.Direction, peer machine) (m mask) {
			for _, tier := range h.tiers {
				m |= w.firstMatch(flows, tier, d, peer)
			}
			if h.tiers == nil {
				return everyPacket
			}
			return m
		}
		var failing []string
		for range 16 {
			kinds := [][]string{{"a"}, {"b"}, {"c"}, {"a", "b"}, nil, nil}
			v6, service := pick(t, false, false, true), pick(t, serviceNames...)
			from, sources := drawHost(t, w, pick(t, kinds...), v6)
			to, targets := drawHost(t, w, pick(t, kinds...), v6)
			if sources == nil || targets == nil || sources[0].tiers == nil && targets[0].tiers == nil || sources[0].of(meanings[service]) == 0 {
				continue
			}
			var passes, fails bool
			for _, s := range sources {
				for _, d := range targets {
					asked, m := s.of(meanings[service]), end(s, neutron.DirectionEgress, d)&end(d, neutron.DirectionIngress, s)
					passes, fails = passes || asked&m != 0, fails || asked&^m != 0
				}
			}
			answer, err := result.Model.Explain(Question{From: from, To: to, Service: string(service)})
			if err != nil || answer.All(true) == fails || answer.All(false) == passes {
				t.Fatalf("Explain(%s, %s, %s) = %+v, %v; some pass is %t, some fail is %t\n%v", from, to, service, answer, err, passes, fails, w)
			}
			for _, k := range answer.Cases {
				if !within([]string{from[strings.Index(from, "@")+1:]}, k.Example.From) || !within([]string{to[strings.Index(to, "@")+1:]}, k.Example.To) {
					t.Fatalf("Explain(%s, %s, %s) has the example %v", from, to, service, k.Example)
				}
			}
			seen.note("all allowed", !fails)
			seen.note("all denied", !passes)
			seen.note("both verdicts", passes && fails)

			expect := pick(t, v1alpha1.ActionAllow, v1alpha1.ActionDeny)
			if expect == v1alpha1.ActionAllow && fails || expect == v1alpha1.ActionDeny && passes {
				failing = append(failing, fmt.Sprintf("spec.tests[%d]", len(w.Spec.Tests)))
			}
			w.Spec.Tests = append(w.Spec.Tests, v1alpha1.Test{From: v1alpha1.Host(from), To: v1alpha1.Host(to), Service: service, Expect: expect})
		}
		tested := w.compile()
		if got := paths(tested.Findings.Of(Error)); !slices.Equal(failing, got) || (failing == nil) != (tested.Groups != nil) {
			t.Fatalf("tests %v fail, want %v\n%v", got, failing, w)
		}
	})
	seen.require(t, "all allowed", "all denied", "both verdicts")
}

const explained = `tiers: [{name: web, egress: Open}, {name: db, subnets: [10.0.3.0/24]}],
	networks: [{name: one, fqdns: [a.example.org]}, {name: two, fqdns: [a.example.org, b.example.org]}],
	flows: [{name: public, from: [anywhere], to: [web], services: [https]},
		{name: abuse, from: [198.51.100.0/24], to: [web], services: [https], action: Deny},
		{name: sql, from: [web], to: [db], services: [postgres]}, {name: api, from: [db], to: [one], services: [https]},
		{name: six, from: [anywhere], to: [db], services: [ssh], ipFamilies: [IPv6]}]`

func TestExplain(t *testing.T) {
	model := Compile("p", parse(t, explained), Env{}).Model
	for q, want := range map[[3]string][]string{
		{"web", "db", "postgres"}:        {`true; tier "web": flow "sql" allows it; tier "db": flow "sql" allows it`},
		{"web", "192.0.2.1", "ssh"}:      {`true; tier "web": egress: Open allows it; outside every tier`},
		{"198.51.100.7", "web", "https"}: {`false; outside every tier; tier "web": flow "abuse" denies it`},
		{"anywhere", "web", "https"}:     {`true; outside every tier; tier "web": flow "public" allows it`, `false; outside every tier; tier "web": flow "abuse" denies it`},
		// Only one of its names is allowed.
		{"db", "two", "https"}: {`true; tier "db": flow "api" allows it; outside every tier`, `false; tier "db": no flow allows it; outside every tier`},
		// A flow opens a family that the policy lacks.
		{"anywhere", "db", "ssh"}: {`false; outside every tier; tier "db": no flow allows it`, `true; outside every tier; tier "db": flow "six" allows it`},
	} {
		answer, err := model.Explain(Question{From: q[0], To: q[1], Service: q[2]})
		var got []string
		for _, k := range answer.Cases {
			got = append(got, fmt.Sprintf("%t; %s; %s", k.Allowed, k.Egress, k.Ingress))
		}
		if diff := cmp.Diff(want, got); diff != "" || err != nil {
			t.Errorf("Explain(%v): error %v, -want, +got:\n%s", q, err, diff)
		}
	}
}

func TestFailedTestNamesAConnection(t *testing.T) {
	got := Compile("p", parse(t, explained+`, tests: [{name: open, from: 198.51.0.0/16, to: web, service: https, expect: Allow}]`), Env{}).Findings.Of(Error)
	const want = `test "open" expects Allow, but tcp/443 from 198.51.0.0/16 (198.51.100.0) to web is denied in IPv4 (into tier "web": flow "abuse" denies it`
	if len(got) != 1 || !strings.HasPrefix(got[0].Message, want) {
		t.Errorf("got %v, want one error that starts with %s", got, want)
	}
}

func TestOneWayTrafficIsNeitherAllowedNorDenied(t *testing.T) {
	for expect, want := range map[string]string{"Allow": "tcp/22 passes only one way in IPv4, since its reply tcp/32768", "Deny": "is allowed"} {
		got := Compile("p", parse(t, `tiers: [{name: a, stateful: false, replyRules: false}], `+flowsOf("allow anywhere a ssh")+
			`, tests: [{from: anywhere, to: a, service: ssh, expect: `+expect+`}]`), Env{}).Findings.Of(Error)
		if len(got) != 1 || !strings.Contains(got[0].Message, want) {
			t.Errorf("expect: %s gives %v, want one error with %q", expect, got, want)
		}
	}
}
