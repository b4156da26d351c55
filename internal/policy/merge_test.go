package policy

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// A block is a grant and its cells: a row for each of 8 addresses, one for all
// others and one for each of 2 groups, with a bit for each of 8 ports and one for the rest.
type block [11]uint16

var mergePeers = []*peer{{Peer: Peer{Name: "a"}}, {Peer: Peer{Name: "b"}}}

func tcpSpan(first, last int) traffic.ServiceRange {
	return traffic.Service{Protocol: rule.TCP, Ports: rule.PortRange{First: uint16(first), Last: uint16(last)}}.ServiceRange()
}

func blockOf(grants ...grant) (b block) {
	for _, g := range grants {
		var row uint16
		for i := range 9 {
			if g.span.Contains(tcpSpan(i+1, i+1)) {
				row |= 1 << i
			}
		}
		for i := range b {
			if g.prefix.Bits() == 0 || i < 9 && g.prefix.Contains(netip.AddrFrom4([4]byte{10, 0, 0, byte(i)})) || i >= 9 && g.peer == mergePeers[i-9] {
				b[i] |= row
			}
		}
	}
	return b
}

func TestMerge(t *testing.T) {
	seen := tally{}
	rapid.Check(t, func(t *rapid.T) {
		var grants []grant
		// Wide grants would cover all the rest, so only some lists have them.
		widths, lengths := pick(t, []int{0}, []int{0, 0, 1, 2}), pick(t, []int{32}, []int{32, 31}, []int{32, 32, 32, 31, 31, 31, 30, 30, 29, 0})
		for i := range pick(t, 2, 5, 10, 20, 40) {
			first := pick(t, 1, 2, 3, 4, 5, 6)
			g := grant{span: tcpSpan(first, first+pick(t, widths...)), flows: []*flow{{name: fmt.Sprint(i)}}}
			if pick(t, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9) == 9 {
				g.span = traffic.Any()
			}
			if g.peer = pick(t, nil, nil, nil, nil, mergePeers[0], mergePeers[1]); g.peer == nil {
				g.prefix = netip.PrefixFrom(netip.AddrFrom4([4]byte{10, 0, 0, pick[byte](t, 0, 1, 2, 3, 4, 5, 6, 7)}), pick(t, lengths...)).Masked()
			}
			grants = append(grants, g)
		}
		rules := merge(grants, func(int) bool { return true })
		if blockOf(rules...) != blockOf(grants...) || len(rules) > len(grants) {
			t.Fatalf("merge(%v) = %v", grants, rules)
		}
		for i, g := range rules {
			var wider []grant
			for j, h := range rules {
				if i == j {
					continue
				}
				if h.prefix.Bits() == 0 || h.peer == g.peer && (g.peer != nil || h.prefix.Bits() <= g.prefix.Bits()) {
					wider = append(wider, h)
				}
				_, touch := g.span.Join(h.span)
				halves := g.peer == nil && g.prefix.Bits() == h.prefix.Bits() && netip.PrefixFrom(g.prefix.Addr(), g.prefix.Bits()-1).Contains(h.prefix.Addr())
				if touch && g.peer == h.peer && g.prefix == h.prefix || halves && g.span == h.span {
					t.Fatalf("%v and %v could be one rule", g, h)
				}
			}
			if blockOf(wider...) == blockOf(append(wider, g)...) {
				t.Fatalf("%v is covered by %v", g, wider)
			}
			seen.note("joined ports", !slices.ContainsFunc(grants, func(h grant) bool { return h.span == g.span }))
			seen.note("joined prefixes", !slices.ContainsFunc(grants, func(h grant) bool { return h.prefix == g.prefix }))
		}
	})
	seen.require(t, "joined ports", "joined prefixes")
}

func TestSmallEditChangesFewRules(t *testing.T) {
	rulesIn := func(t *rapid.T, r Result) map[string]bool {
		out := map[string]bool{}
		for _, g := range r.Groups {
			rules, err := g.Rules()
			if err != nil {
				t.Fatal(err)
			}
			for _, one := range rules {
				out[g.Tier+" "+one.String()] = true
			}
		}
		return out
	}
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t, knownPeers)
		result, _ := w.fix(t)
		w.Spec.Flows = append(w.Spec.Flows, v1alpha1.Flow{
			Name: "edit", From: []v1alpha1.Endpoint{pick[v1alpha1.Endpoint](t, "10.0.0.126", "10.0.0.127", "10.0.1.0")},
			To: []v1alpha1.Endpoint{"a"}, Services: []v1alpha1.ServiceReference{"ssh"},
		})
		edited := w.compile()
		if edited.Groups == nil {
			return
		}
		before, after := rulesIn(t, result), rulesIn(t, edited)
		var added, removed []string
		for one := range after {
			if !before[one] {
				added = append(added, one)
			}
		}
		for one := range before {
			if !after[one] {
				removed = append(removed, one)
			}
		}
		// The new rule may fill a gap, and take the place of the many around it.
		if len(added) > 2 || slices.ContainsFunc(append(added, removed...), func(one string) bool { return !strings.HasPrefix(one, "a ingress tcp") }) {
			t.Fatalf("one address and one port add %q and remove %q\n%v", added, removed, w)
		}
	})
}
