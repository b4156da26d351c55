package rule

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"testing"
)

func TestIndexMatchesAScan(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	draw := func() Rule {
		s := Spec{Direction: []Direction{Ingress, Egress}[random.IntN(2)], Protocol: []Protocol{6, 6, 6, 17, 17, 1, 255, 0, -1}[random.IntN(9)]}
		if first := uint16(1 + random.IntN(20)); s.Protocol.HasPorts() {
			s.Ports = PortRange{First: first, Last: first + uint16(random.IntN(3))}
		}
		p := netip.MustParsePrefix(fmt.Sprintf([]string{"%d.0.0.0/%d", "%d00::/%d"}[random.IntN(2)], random.IntN(32), 4+random.IntN(5)))
		if s.Family, s.Remote = FamilyOf(p), FromPrefix(p); random.IntN(8) == 0 {
			s.Remote = FromGroup("g")
		}
		if random.IntN(200) == 0 {
			return Rule{}
		}
		r, err := New(s)
		if err != nil {
			t.Fatal(err)
		}
		return r
	}
	for size := range 100 {
		rules := make([]Rule, size)
		for i := range rules {
			rules[i] = draw()
		}
		tree := NewIndex(slices.Values(rules))
		slices.SortFunc(rules, Compare)
		for range 100 {
			r := draw()
			i := slices.IndexFunc(rules, func(q Rule) bool { return MayOverlap(q, r) })
			if got, ok := tree.Find(r); ok != (i >= 0) || ok && got != rules[i] {
				t.Fatalf("%s: want index %d, got %s, %t, of %v", r, i, got, ok, rules)
			}
		}
	}
}
