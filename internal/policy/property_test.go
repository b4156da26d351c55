package policy

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/policy/policytest"
)

var admission = regexp.MustCompile(`^flow "(.+?)" does not stop a member of \w+ "(\w+)" .* since flow "(.+?)" allows`)

// admitted returns what the warnings say may get past a Deny on one side: what the
// Deny matches by address, and the Allow by group.
func (w *world) admitted(warned [][2]v1alpha1.Flow, tier string, d neutron.Direction, peer machine) mask {
	var m mask
	for _, pair := range warned {
		for _, group := range peer.views() {
			if group != "" {
				m |= w.matches(pair[0], tier, d, peer, "") & w.matches(pair[1], tier, d, peer, group)
			}
		}
	}
	return m
}

func warnedPairs(r Result, flows []v1alpha1.Flow) (pairs [][2]v1alpha1.Flow) {
	named := func(name string) v1alpha1.Flow {
		return flows[slices.IndexFunc(flows, func(f v1alpha1.Flow) bool { return string(f.Name) == name })]
	}
	for _, f := range r.Findings {
		if m := admission.FindStringSubmatch(f.Message); m != nil {
			pairs = append(pairs, [2]v1alpha1.Flow{named(m[1]), named(m[3])})
		}
	}
	return pairs
}

func isDeny(f v1alpha1.Flow) bool { return f.Action == v1alpha1.ActionDeny }

// A verdict is what some sides do allow a peer, and the most that they may.
type verdict struct{ got, most mask }

func TestGroupsAllowWhatFlowsSay(t *testing.T) {
	seen := tally{}
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t, pick(t, knownPeers, everyPeer))
		result, refusals := w.fix(t)
		rules, flows, hosts := readGroups(result.Groups), w.ranked(), w.machines()
		warned := warnedPairs(result, flows)
		allows := slices.DeleteFunc(slices.Clone(flows), isDeny)
		// A baseline's Deny brings no warning. PolicyEnforced finds the member that gets past it.
		for _, f := range flows[:len(w.Baseline)] {
			for i := 0; isDeny(f) && i < len(allows); i++ {
				warned = append(warned, [2]v1alpha1.Flow{f, allows[i]})
			}
		}

		var cut, excused, admitted bool
		sides := make([][2][3]verdict, len(hosts))
		for i, peer := range hosts {
			for j, d := range directions {
				for k, tier := range tierNames {
					got, want := rules.allows(tier, d, peer), w.firstMatch(flows, tier, d, peer)
					most := want | w.admitted(warned, tier, d, peer)
					// Only a tier has rules of its own that can stop the rest.
					if want&^got != 0 || got&^most != 0 && len(peer.tiers) == 0 {
						t.Fatalf("%s of tier %s for %v lacks %v and has %v too many\n%v\n%v", d, tier, peer, want&^got, got&^most, w, result.Findings)
					}
					sides[i][j][k] = verdict{got, most}
					cut = cut || w.firstMatch(allows, tier, d, peer)&^got != 0
					excused, admitted = excused || got&^most != 0, admitted || got&most&^want != 0
				}
			}
		}

		end := func(h machine, byTier [3]verdict) (v verdict) {
			if len(h.tiers) == 0 {
				return verdict{everyPacket, everyPacket}
			}
			for _, tier := range h.tiers {
				v.got, v.most = v.got|byTier[tier[0]-'a'].got, v.most|byTier[tier[0]-'a'].most
			}
			if h.groups != nil { // An outside group's rules may allow anything.
				v.most = everyPacket
			}
			return v
		}
		for i, from := range hosts {
			for j, to := range hosts {
				out, in := end(from, sides[j][1]), end(to, sides[i][0])
				if extra := out.got & in.got &^ (out.most & in.most); extra != 0 && from.addr.Is4() == to.addr.Is4() {
					t.Fatalf("%v passes from %v to %v\n%v\n%v", extra, from, to, w, result.Findings)
				}
			}
		}

		seen.note("refusals", refusals > 0)
		seen.note("accepted Denies", cut)
		seen.note("excused conflicts", excused)
		seen.note("admitted leaks", admitted)
		seen.note("merges", slices.ContainsFunc(result.Groups, func(g Group) bool {
			return slices.ContainsFunc(g.Entries, func(e Entry) bool { return len(e.Flows) > 1 })
		}))
	})
	seen.require(t, "refusals", "accepted Denies", "excused conflicts", "admitted leaks", "merges")
}

// expressible reports whether rules can allow exactly a mask. Only "any" has gre,
// only "icmp" type 3, and only "ping" code 1.
func expressible(m mask) bool {
	hasAllOrLacks := func(whole, witness mask) bool { return m&witness == 0 || m&whole == whole }
	return hasAllOrLacks(everyPacket, all("gre")) && hasAllOrLacks(all("icmp"), ports("icmp", 3, 3)) &&
		hasAllOrLacks(ports("icmp", 8, 8), where(func(p packet) bool { return p.code == 1 }))
}

// eachSide calls f for each side of each tier, with an outsider at each place.
func eachSide(f func(tier string, d neutron.Direction, peer machine)) { eachSideAt(places, f) }

func eachSideAt(places []place, f func(tier string, d neutron.Direction, peer machine)) {
	for _, tier := range tierNames {
		for _, d := range directions {
			for _, p := range places {
				f(tier, d, machine{addr: p.addr})
			}
		}
	}
}

func TestNarrowingAddsNothingAndKeepsEveryPort(t *testing.T) {
	seen := tally{}
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t, addressPeers)
		(*policytest.World)(w).Mend(t, faults)
		result := w.compile()
		rules, flows := readGroups(result.Groups), w.ranked()
		eachSide(func(tier string, d neutron.Direction, peer machine) {
			got, want := rules.allows(tier, d, peer), w.firstMatch(flows, tier, d, peer)
			if got&^want != 0 || want&^got&(all("tcp")|all("udp")) != 0 {
				t.Fatalf("%s of tier %s for %v lacks %v and has %v too many\n%v", d, tier, peer, want&^got, got&^want, w)
			}
		})
		seen.note("narrowing", isNarrowed(result))
	})
	seen.require(t, "narrowing")
}

func TestAddressesAreRefusedOnlyIfNoRulesFit(t *testing.T) {
	seen := tally{}
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t, addressPeers)
		flows, fits := w.ranked(), true
		eachSide(func(tier string, d neutron.Direction, peer machine) {
			fits = fits && expressible(w.firstMatch(flows, tier, d, peer))
		})
		if r := w.compile(); fits != (r.Groups != nil && !isNarrowed(r)) {
			t.Fatalf("rules fit is %t, with %v and %v\n%v", fits, r.Findings.Of(Error), r.Restrictions, w)
		}
		seen.note("refusals", !fits)
		seen.note("successes", fits)
	})
	seen.require(t, "refusals", "successes")
}

func TestStatelessTiersPassRepliesAndNoMore(t *testing.T) {
	seen := tally{}
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t, addressPeers)
		for i := range w.Spec.Tiers {
			w.Spec.Tiers[i].Stateful = new(false)
		}
		result, _ := w.fix(t)
		rules, flows := readGroups(result.Groups), w.ranked()
		eachSide(func(tier string, d neutron.Direction, peer machine) {
			other, lowest := neutron.DirectionEgress, 32768
			if d == other {
				other, lowest = neutron.DirectionIngress, 1024
			}
			replyTo := func(opened mask) (m mask) {
				for request, reply := range map[mask]mask{
					all("tcp"): ports("tcp", lowest, 65535), all("udp"): ports("udp", lowest, 65535),
					peer.of(meanings["ping"]): peer.of([2]mask{ports("icmp", 0, 0), ports("icmp", 129, 129)}),
				} {
					if opened&request != 0 {
						m |= reply
					}
				}
				return m
			}
			// A reply has its flow's rank, so only the Denies before that flow stop it.
			// A Deny of the baseline stops it whatever its rank.
			var replies, stopped, denied, deniedThere mask
			for _, f := range flows[:len(w.Baseline)] {
				if f.Action == v1alpha1.ActionDeny {
					denied |= w.matches(f, tier, d, peer, "")
				}
			}
			for _, f := range flows {
				here, there := w.matches(f, tier, d, peer, ""), w.matches(f, tier, other, peer, "")
				if f.Action == v1alpha1.ActionDeny {
					denied, deniedThere = denied|here, deniedThere|there
					continue
				}
				opened := there &^ deniedThere
				m := replyTo(opened)
				if slices.Contains(f.Services, "proto/112") {
					m |= opened & all("vrrp")
				}
				replies, stopped = replies|m&^denied, stopped|m&denied
			}
			replies |= replyTo(w.firstMatch(nil, tier, other, peer)&^deniedThere) &^ denied
			forward := w.firstMatch(flows, tier, d, peer)
			if got, want := rules.allows(tier, d, peer), forward|replies; got != want {
				t.Fatalf("%s of tier %s for %v lacks %v and has %v too many\n%v", d, tier, peer, want&^got, got&^want, w)
			}
			seen.note("replies", replies&^forward != 0)
			seen.note("denied replies", stopped != 0)
		})
	})
	seen.require(t, "replies", "denied replies")
}

func shuffle[T any](t *rapid.T, list *[]T) {
	if len(*list) > 1 {
		*list = rapid.Permutation(*list).Draw(t, "order")
	}
}

func TestOrderHasNoMeaning(t *testing.T) {
	messages := func(r Result) (out []string) {
		for _, f := range r.Findings {
			out = append(out, string(f.Severity)+f.Message)
		}
		return distinct(out)
	}
	parameters := func(r Result) (out []neutron.SecurityGroupParameters) {
		for _, g := range r.Groups {
			out = append(out, g.Parameters(objectOf))
		}
		return out
	}
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t, everyPeer)
		if w.Spec.Tiers[0].Stateful = new(pick(t, true, false)); pick(t, true, false) {
			w.fix(t)
		}
		want := w.compile()
		if again := w.compile(); !slices.Equal(want.Findings, again.Findings) {
			t.Fatalf("one policy gave %v and then %v", want.Findings, again.Findings)
		}

		shuffle(t, &w.Baseline)
		shuffle(t, &w.Spec.Tiers)
		shuffle(t, &w.Spec.Flows)
		shuffle(t, &w.Spec.Networks[0].CIDRs)
		shuffle(t, &w.Spec.Networks[0].Except)
		shuffle(t, &w.Spec.Networks[1].FQDNs)
		shuffle(t, &w.Spec.Networks)
		for i := range w.Spec.Flows {
			shuffle(t, &w.Spec.Flows[i].From)
			shuffle(t, &w.Spec.Flows[i].To)
			shuffle(t, &w.Spec.Flows[i].Services)
		}
		got := w.compile()
		if a, b := messages(want), messages(got); !slices.Equal(a, b) {
			t.Fatalf("findings: -before, +after shuffling:\n%s", cmp.Diff(a, b))
		}
		if a, b := parameters(want), parameters(got); !reflect.DeepEqual(a, b) {
			t.Fatalf("groups: -before, +after shuffling:\n%s", cmp.Diff(a, b))
		}
	})
}

func TestEntriesNameTheirFlows(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t, everyPeer)
		result, _ := w.fix(t)
		flows, hosts := w.ranked(), w.machines()
		for tier, rules := range readGroups(result.Groups) {
			names := map[string]bool{}
			for _, r := range rules {
				if names[r.Name] || !validName.MatchString(r.Name) {
					t.Fatalf("tier %s has a repeated or malformed name %q\n%v", tier, r.Name, w)
				}
				names[r.Name] = true
				if len(r.cidrs) == 1 && r.cidrs[0].Addr().IsMulticast() {
					continue // TestOnlyVRRPWithinATierOpensMulticast has these.
				}
				words := strings.Fields(strings.ReplaceAll(r.Description, ",", ""))
				named := slices.DeleteFunc(slices.Clone(flows), func(f v1alpha1.Flow) bool { return !slices.Contains(words, string(f.Name)) })
				useful := map[v1alpha1.Name]bool{}
				for _, peer := range hosts {
					got := r.allows(tier, r.Direction, peer)
					rest := got
					for _, f := range named {
						for _, group := range peer.views() {
							if got != 0 && f.Action != v1alpha1.ActionDeny {
								m := w.matches(f, tier, r.Direction, peer, group)
								rest, useful[f.Name] = rest&^m, useful[f.Name] || got&m != 0
							}
						}
					}
					if rest != 0 && !slices.Contains(words, "Open") {
						t.Fatalf("%q (%s) allows %v for %v, and those flows do not\n%v", r.Name, r.Description, rest, peer, w)
					}
				}
				// Some groups have no member among the hosts.
				if i := slices.IndexFunc(named, func(f v1alpha1.Flow) bool { return !useful[f.Name] }); i >= 0 && r.cidrs != nil {
					t.Fatalf("%q has nothing of flow %s\n%v", r.Name, named[i].Name, w)
				}
			}
		}
	})
}

// A warning that says "remove it" must be safe to follow.
func TestNeedlessFlowsCanBeRemoved(t *testing.T) {
	needless := regexp.MustCompile(`is shadowed, since|writes no rule`)
	seen := tally{}
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t, everyPeer)
		result, _ := w.fix(t)
		found := slices.DeleteFunc(result.Findings, func(f Finding) bool { return !needless.MatchString(f.Message) })
		if len(found) == 0 {
			return
		}
		f := pick(t, found...)
		seen[needless.FindString(f.Message)]++
		i, _ := policytest.FlowIndex(f.Path)
		w.Spec.Flows[i].Disabled = true
		after := w.compile()
		if errs := after.Findings.Of(Error); len(errs) > 0 {
			t.Fatalf("after following %q: %v\n%v", f, errs, w)
		}
		was, is := readGroups(result.Groups), readGroups(after.Groups)
		for _, peer := range w.machines() {
			for _, tier := range tierNames {
				for _, d := range directions {
					if diff := was.allows(tier, d, peer) ^ is.allows(tier, d, peer); diff != 0 {
						t.Fatalf("following %q changes %v in the %s of %s for %v\n%v", f, diff, d, tier, peer, w)
					}
				}
			}
		}
	})
	seen.require(t, "is shadowed, since", "writes no rule")
}
