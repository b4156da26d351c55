package enforce_test

import (
	"flag"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"
	"pgregory.net/rapid"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

func TestMain(m *testing.M) {
	// A flag on the command line still wins.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "1000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// outsiders has one address in each part that the drawn rules cut the outside into.
var outsiders = []string{"10.0.0.200", "203.0.113.1", "198.51.100.1"}

// lets tries each rule of some groups on one TCP packet.
func (s *site) lets(groups sets.Set[string], d rule.Direction, far secgroup.Port, port uint16) bool {
	for id := range groups {
		for _, r := range s.Cloud.Groups[id].Rules {
			spec := r.Meaning.Spec()
			prefix, _ := spec.Remote.Prefix()
			group, _ := spec.Remote.Group()
			if spec.Direction == d && (prefix.Contains(far.FixedIPs[0].Address) || far.Groups.Has(group)) && rule.MayOverlap(r.Meaning, tcp(d, port, anywhere)) {
				return true
			}
		}
	}
	return false
}

// reasons sends every packet between every two hosts. Only the tiers' ports filter.
func (s *site) reasons(closes bool) sets.Set[v1alpha1.ViolationReason] {
	hosts, found := slices.Clone(s.Ports), sets.New[v1alpha1.ViolationReason]()
	for _, a := range outsiders {
		hosts = append(hosts, secgroup.Port{ID: a, FixedIPs: []secgroup.FixedIP{{Address: netip.MustParseAddr(a)}}})
	}
	note := func(r v1alpha1.ViolationReason, so bool) {
		if so {
			found.Insert(r)
		}
	}
	inTier := func(p secgroup.Port) bool { return p.Groups.HasAny("web", "db") }
	for _, from := range hosts {
		for _, to := range hosts {
			for _, port := range []uint16{22, 443, 5432, 9} {
				if from.ID == to.ID || inTier(from) && !s.lets(from.Groups, rule.Egress, to, port) || inTier(to) && !s.lets(to.Groups, rule.Ingress, from, port) {
					continue
				}
				exceeds := func(near, far secgroup.Port, d rule.Direction) bool {
					return closes && inTier(near) && !strings.HasPrefix(near.ID, "stray") &&
						!s.lets(near.Groups.Intersection(sets.New("web", "db", "lb-1", "sibling")), d, far, port)
				}
				note(v1alpha1.ViolationOpen, exceeds(from, to, rule.Egress) || exceeds(to, from, rule.Ingress))
				note(v1alpha1.ViolationTest, port == 22 && from.Groups.Has("web") && to.Groups.Has("db"))
				note(v1alpha1.ViolationDeny, port == 22 && from.ID == "203.0.113.1" && to.Groups.Has("db"))
			}
		}
	}
	return found
}

func TestVerdictsAgreeWithEveryPacket(t *testing.T) {
	others := []string{"debug", "lb-1", "sibling", "default"}
	remotes := append([]string{anywhere, "10.0.0.0/24", "10.0.0.1/32", "203.0.113.0/24", "web", "db"}, others...)
	seen := map[string]int{}
	rapid.Check(t, func(t *rapid.T) {
		mode := rapid.SampledFrom([]string{"ReplaceDefault", "Exclusive", "Additive"}).Draw(t, "mode")
		s := newSite(t, strings.ReplaceAll(banned, "attachTo", "essentials: [], attachTo")+noSSH+`keepGroups: [{name: "lb-*"}], attachmentMode: `+mode)
		for _, g := range others[:3] {
			s.allow(g)
			for range rapid.IntRange(0, 3).Draw(t, "rules") {
				s.allow(g, tcp(rapid.SampledFrom([]rule.Direction{rule.Ingress, rule.Egress}).Draw(t, "direction"),
					rapid.SampledFrom([]uint16{22, 443, 5432, 0}).Draw(t, "port"), rapid.SampledFrom(remotes).Draw(t, "remote")))
			}
		}
		for i := range rapid.IntRange(1, 5).Draw(t, "ports") {
			kind := rapid.SampledFrom([][]string{{"web", "web"}, {"db", "db"}, {"stray", "db"}, {"stray", "web", "db"}, {"stray"}}).Draw(t, "kind")
			s.add(fmt.Sprint(kind[0], "-", i), append(rapid.SliceOfN(rapid.SampledFrom(others), 0, 2).Draw(t, "groups"), kind[1:]...)...)
		}
		got, want := sets.New[v1alpha1.ViolationReason](), s.reasons(mode != "Additive")
		for _, v := range s.violations() {
			got.Insert(v.Reason)
		}
		if !got.Equal(want) {
			t.Fatalf("packets show %v, and the verdict is %v", sets.List(want), s.violations())
		}
		seen[fmt.Sprint(sets.List(want))]++
	})
	if len(seen) < 8 {
		t.Errorf("want every mix of the three reasons to be drawn, got %v", seen)
	}
}
