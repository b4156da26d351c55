package audit

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/sets"
	"pgregory.net/rapid"

	"github.com/provider-neutron/provider-neutron/internal/guardrail"
	"github.com/provider-neutron/provider-neutron/internal/policy"
	"github.com/provider-neutron/provider-neutron/internal/policy/policytest"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

func TestMain(m *testing.M) {
	policytest.Seed()
	os.Exit(m.Run())
}

// A site is a project whose groups have their names as ids.
type site struct{ *secgroup.Cloud }

func newSite() site {
	return site{&secgroup.Cloud{ProjectID: "p", Groups: map[string]*secgroup.Group{}, AddressGroups: map[string][]netip.Prefix{}, Shared: sets.New[string]()}}
}

// group adds ingress rules, each "PROTOCOL PORTS REMOTE", where a remote is a prefix, a group or @ADDRESSGROUP.
func (s site) group(name string, rules ...string) site {
	g := &secgroup.Group{ID: name, Name: name, ProjectID: "p"}
	for i, text := range rules {
		w := strings.Fields(text)
		spec := rule.Spec{Direction: rule.Ingress, Family: rule.IPv4, Remote: rule.FromGroup(w[2])}
		spec.Protocol, _ = rule.ParseProtocol(w[0])
		spec.Ports, _ = rule.ParsePorts(w[1])
		if p, err := netip.ParsePrefix(w[2]); err == nil {
			spec.Family, spec.Remote = rule.FamilyOf(p), rule.FromPrefix(p)
		} else if id, ok := strings.CutPrefix(w[2], "@"); ok {
			spec.Remote = rule.FromAddressGroup(id)
		}
		meaning, _ := rule.New(spec) // The zero value stands for one that cannot be read.
		g.Rules = append(g.Rules, secgroup.Rule{ID: fmt.Sprint(name, i), Meaning: meaning})
	}
	s.Groups[name] = g
	return s
}

func (s site) port(id, address string, groups ...string) *secgroup.Port {
	s.Ports = append(s.Ports, secgroup.Port{ID: id, Groups: sets.New(groups...), FixedIPs: []secgroup.FixedIP{{Address: netip.MustParseAddr(address)}}})
	return &s.Ports[len(s.Ports)-1]
}

func (s site) audit(limits guardrail.Limits) (found []string) {
	for _, f := range Audit(s.Cloud, limits) {
		found = append(found, strings.Join(strings.Fields(fmt.Sprint(f.Severity, " ", f.Kind, " ", f.PortID, " ", map[bool]string{true: f.GroupID, false: f.RuleID}[f.RuleID == ""])), " "))
	}
	return found
}

func TestFindings(t *testing.T) {
	const inside, public = "10.0.0.1", "203.0.113.1"
	for name, tc := range map[string]struct {
		build func(site)
		want  []string
	}{
		"Closed": {func(s site) { s.group("a", "tcp 22 10.0.0.0/8", "tcp 80 128.0.0.0/1").port("x", public, "a") }, nil},
		"Ranked": {func(s site) {
			s.group("web", "tcp 443 0.0.0.0/0").group("db", "tcp 5000-6000 0.0.0.0/0")
			s.port("w", inside, "web")
			s.port("x", public, "web")
			s.port("y", inside, "db")
			s.port("z", inside, "db").Floating = []netip.Addr{netip.MustParseAddr(public)}
		}, []string{"critical OpenToInternet z db0", "high OpenToInternet y db0", "medium OpenToInternet x web0", "low OpenToInternet w web0"}},
		"QuartersInTwoGroups": {func(s site) {
			s.group("a", "tcp 22 64.0.0.0/2").group("b", "tcp 22 128.0.0.0/2")
			s.port("x", inside, "a")
			s.port("y", inside, "a", "b")
		}, []string{"high OpenToInternet y a0"}},
		"NoAddressInThatFamily": {func(s site) { s.group("a", "tcp 22 ::/0").port("x", public, "a") }, nil},
		"IPv6":                  {func(s site) { s.group("a", "tcp 22 ::/0").port("x", "2001:db8::1", "a") }, []string{"critical OpenToInternet x a0"}},
		"ByAddressGroup": {func(s site) {
			s.AddressGroups["all"], s.AddressGroupsEnforced = []netip.Prefix{rule.IPv4.Everything()}, true
			s.group("a", "tcp 22 @all").port("x", inside, "a")
		}, []string{"high OpenToInternet x a0"}},
		"Unfiltered": {func(s site) {
			s.port("x", inside).Unsecured = true
			s.port("y", public).VNICType = "direct"
			s.port("router", public).DeviceOwner = "network:router_gateway"
		}, []string{"critical NoPortSecurity y", "high NoPortSecurity x"}},
		"Default":       {func(s site) { s.group("default", "tcp 22 default").port("x", inside, "default") }, []string{"medium DefaultGroupOnly x default"}},
		"UnusedDefault": {func(s site) { s.group("default", "tcp 22 default") }, nil},
		"UnusedAndEmpty": {func(s site) {
			s.group("a", "tcp 22 named", "tcp 23 shared", "tcp 24 foreign").group("named").group("idle", "tcp 22 idle").group("shared").port("x", inside, "a")
			s.Shared.Insert("shared")
		}, []string{"low EmptyRemote a0", "low UnusedGroup idle"}},
		"Redundant": {func(s site) {
			s.group("a", "tcp 22 10.0.0.0/8", "tcp 22 10.0.0.0/9", "tcp 1-2 a", "tcp 1 a", "tcp 80-90 10.0.0.0/9", "tcp 80-85 10.0.0.0/8", "tcp 86-99 10.0.0.0/8", "tcp 22 a")
			s.port("x", inside, "a")
		}, []string{"low RedundantRule a3", "low RedundantRule a4", "low RedundantRule a1"}},
		"Twins": {func(s site) { s.group("a", "tcp 22 10.0.0.0/8", "tcp 22 10.0.0.0/8").port("x", inside, "a") }, []string{"low RedundantRule a0"}},
		"Pairs": {func(s site) {
			s.group("a", "tcp 22 a").group("b")
			s.port("x", inside, "a").Pairs = []netip.Prefix{rule.IPv4.Everything(), netip.MustParsePrefix("10.244.0.0/16")}
			s.port("y", inside, "b").Pairs = []netip.Prefix{netip.MustParsePrefix("10.0.0.0/8")}
		}, []string{"high WideAddressPair x a", "medium WideAddressPair y"}},
		"Traps": {
			func(s site) {
				s.group("a", "tcp 22 @staff", "dccp 80 10.0.0.0/8", "icmp 80 10.0.0.0/8").port("x", inside, "a")
			},
			[]string{"medium FailsOpen a0", "medium FailsOpen a1", "medium FailsOpen a2"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite()
			tc.build(s)
			if diff := cmp.Diff(tc.want, s.audit(guardrail.Limits{})); diff != "" {
				t.Errorf("-want, +got:\n%s", diff)
			}
		})
	}
}

func TestGuardrailsBindEveryGroupAndTheirSum(t *testing.T) {
	s := newSite().group("a", "tcp 22 10.0.0.0/24").group("b", "tcp 22 10.0.1.0/24").group("c", "tcp 80 192.0.2.0/24")
	s.port("x", "10.0.0.1", "a", "b")
	s.port("y", "10.0.0.2", "c")
	limits := guardrail.Limits{
		Blocks:    guardrail.Blocks{{Name: "b", Addresses: traffic.AddressesOf(netip.MustParsePrefix("192.0.2.7/32"))}},
		Exposures: []guardrail.Exposure{{Direction: rule.Ingress, Family: rule.IPv4, Spans: policy.LiteralSpans([]string{"tcp/22"})[rule.IPv4], Counted: traffic.Everywhere(rule.IPv4), Widest: new(int32(24))}},
	}
	if diff := cmp.Diff([]string{"high BreaksGuardrails c0", "high BreaksGuardrails x a0"}, s.audit(limits)); diff != "" {
		t.Errorf("-want, +got:\n%s", diff)
	}
}

// The naive model looks at one address of each /8 of the Internet, and at one port after another.
func TestAuditAgreesWithANaiveModel(t *testing.T) {
	names, seen := []string{"a", "b", "c", "d"}, map[Kind]int{}
	remotes := append([]string{"0.0.0.0/0", "0.0.0.0/1", "128.0.0.0/1", "0.0.0.0/2", "64.0.0.0/2", "128.0.0.0/2", "192.0.0.0/2", "10.0.0.0/8"}, names...)
	rapid.Check(t, func(t *rapid.T) {
		s := newSite()
		for _, name := range names {
			var rules []string
			for range policytest.Pick(t, 0, 1, 2, 3, 4, 5) {
				rules = append(rules, "tcp "+policytest.Pick(t, "21", "22", "23", "21-22", "22-23", "21-23")+" "+policytest.Pick(t, remotes...))
			}
			s.group(name, rules...)
		}
		for i := range policytest.Pick(t, 1, 2, 3) {
			s.port(fmt.Sprint("p", i), fmt.Sprint("10.0.0.", i+1), policytest.Some[string](t, names)...)
		}
		got, gone := map[Kind][]string{}, sets.New[string]()
		for _, f := range Audit(s.Cloud, guardrail.Limits{}) {
			seen[f.Kind]++
			got[f.Kind] = append(got[f.Kind], map[Kind]string{OpenToInternet: f.PortID, UnusedGroup: f.GroupID, EmptyRemote: f.RuleID}[f.Kind])
			if f.Kind == RedundantRule {
				gone.Insert(f.RuleID)
			}
		}
		for kind, want := range s.naive() {
			if !sets.New(want...).Equal(sets.New(got[kind]...)) {
				t.Fatalf("%s: want %v, got %v", kind, want, got[kind])
			}
		}
		for _, g := range s.Groups {
			left := slices.DeleteFunc(slices.Clone(g.Rules), func(r secgroup.Rule) bool { return gone.Has(r.ID) })
			if !allowed(left, names).Equal(allowed(g.Rules, names)) {
				t.Fatalf("deleting %v changes group %v", gone, g.Rules)
			}
			for i := range left {
				if allowed(slices.Delete(slices.Clone(left), i, i+1), names).Equal(allowed(left, names)) {
					t.Fatalf("%v is redundant too, in %v", left[i], left)
				}
			}
		}
	})
	if len(seen) != 4 {
		t.Errorf("want four kinds of finding, got %v", seen)
	}
}

// A knock is at a port, from the first address of a /8 or else from a member of a group.
type knock struct {
	port, block int
	group       string
}

func allowed(rules []secgroup.Rule, groups []string) sets.Set[knock] {
	passes := sets.New[knock]()
	for _, r := range rules {
		s := r.Meaning.Spec()
		prefix, _ := s.Remote.Prefix()
		for port := int(s.Ports.First); port <= int(s.Ports.Last); port++ {
			everyone := true
			for block := range 256 {
				if prefix.Contains(netip.AddrFrom4([4]byte{byte(block)})) {
					passes.Insert(knock{port: port, block: block})
				}
				everyone = everyone && passes.Has(knock{port: port, block: block})
			}
			for _, g := range groups {
				if s.Remote == rule.FromGroup(g) || everyone {
					passes.Insert(knock{port: port, group: g})
				}
			}
		}
	}
	return passes
}

func (s site) naive() map[Kind][]string {
	want, carried, named := map[Kind][]string{OpenToInternet: nil, UnusedGroup: nil, EmptyRemote: nil}, sets.New[string](), sets.New[string]()
	for _, p := range s.Ports {
		var rules []secgroup.Rule
		for id := range p.Groups {
			rules, carried = append(rules, s.Groups[id].Rules...), carried.Insert(id)
		}
		blocks := map[int]int{}
		for k := range allowed(rules, nil) {
			if k.block < 224 && !slices.Contains([]int{0, 10, 127}, k.block) {
				if blocks[k.port]++; blocks[k.port] > 221/2 {
					want[OpenToInternet] = append(want[OpenToInternet], p.ID)
				}
			}
		}
	}
	for _, g := range s.Groups {
		for _, r := range g.Rules {
			if id, ok := r.Meaning.Spec().Remote.Group(); ok && id != g.ID {
				if named.Insert(id); !carried.Has(id) {
					want[EmptyRemote] = append(want[EmptyRemote], r.ID)
				}
			}
		}
	}
	want[UnusedGroup] = sets.KeySet(s.Groups).Difference(carried).Difference(named).UnsortedList()
	return want
}

// Each group has twenty rules, and nearly every port a set of groups of its own.
func BenchmarkAudit(b *testing.B) {
	for _, ports := range []int{500, 5000} {
		s, random := newSite(), rand.New(rand.NewPCG(1, 0))
		group := func() string { return fmt.Sprint("g", random.IntN(ports/10)) }
		for g := range ports / 10 {
			var rules []string
			for range 20 {
				remote := []string{"0.0.0.0/0", group(), group(), fmt.Sprintf("10.%d.0.0/16", random.IntN(256)), fmt.Sprintf("%d.0.0.0/8", random.IntN(224))}[random.IntN(5)]
				rules = append(rules, fmt.Sprintf("tcp %d %s", 1+random.IntN(9000), remote))
			}
			s.group(fmt.Sprint("g", g), rules...)
		}
		for i := range ports {
			s.port(fmt.Sprint(i), fmt.Sprintf("10.0.%d.%d", i/250, 1+i%250), group(), group(), group())
		}
		b.Run(fmt.Sprint(ports, "Ports"), func(b *testing.B) {
			for b.Loop() {
				Audit(s.Cloud, guardrail.Limits{})
			}
		})
	}
}
