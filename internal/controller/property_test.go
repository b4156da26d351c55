package controller_test

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"sync"
	"testing"

	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/proxy"
	"github.com/provider-neutron/provider-neutron/cluster/lab/rig"
)

// A span lets one prefix in on a range of TCP ports.
type span struct {
	first, last int
	from        netip.Prefix
}

type packet struct {
	port int
	from netip.Addr
}

type spans []span

func (ss spans) allow(p packet) bool {
	for _, s := range ss {
		if s.first <= p.port && p.port <= s.last && s.from.Contains(p.from) {
			return true
		}
	}
	return false
}

func spansOf(rules []raw.Rule) spans {
	var ss spans
	for _, r := range rules {
		ss = append(ss, span{*r.PortMin, *r.PortMax, netip.MustParsePrefix(*r.RemoteIPPrefix)})
	}
	return ss
}

// Eight ports and eight addresses make overlaps common, and every packet cheap to try.
func packets(yield func(packet) bool) {
	for i := range 64 {
		if !yield(packet{1 + i%8, netip.AddrFrom4([4]byte{10, 0, 0, byte(i / 8)})}) {
			return
		}
	}
}

func randomSpan(rng *rand.Rand) span {
	first := 1 + rng.IntN(8)
	from := netip.PrefixFrom(netip.AddrFrom4([4]byte{10, 0, 0, byte(rng.IntN(8))}), 29+rng.IntN(4))
	return span{first, first + rng.IntN(9-first), from.Masked()}
}

// The planner's own property test goes much further. This one shows that the
// promises survive the controller and the cloud.
func TestRandomEditsKeepThePromisesAfterEveryRequest(t *testing.T) {
	t.Parallel()
	for seed := range either[uint64](rig.Sampled, 1, 2) {
		t.Run(fmt.Sprint("Seed", seed), func(t *testing.T) {
			r, rng := rig.New(t), rand.New(rand.NewPCG(seed, 1))
			web := r.Group("web").Apply().Await(rig.Settled)
			id := web.ID()
			r.Refuse("xp:refused")

			var mu sync.Mutex
			var before, wanted spans
			var checked int
			r.Neutron.After(func(req proxy.Request) {
				if !req.IsWrite() {
					return
				}
				g, err := r.Project.GetGroup(t.Context(), id)
				mu.Lock()
				defer mu.Unlock()
				checked++
				for p := range packets {
					if was, want := before.allow(p), wanted.allow(p); err != nil || was == want && spansOf(g.Rules).allow(p) != want {
						t.Errorf("after %v, want %v allowed=%t, as in both %v and %v; got %v, %v", req, p, want, before, wanted, rig.Spell(g.Rules), err)
						return
					}
				}
			})

			for step := range 12 {
				var next, refused spans
				var entries []string
				for i := range 1 + rng.IntN(4) {
					s, name := randomSpan(rng), fmt.Sprintf("entry-%d-%d", step, i)
					if len(wanted) > 0 && rng.IntN(3) == 0 {
						s = wanted[rng.IntN(len(wanted))]
					} else if rng.IntN(4) == 0 {
						name, refused = "refused-"+name, append(refused, s)
					}
					next, entries = append(next, s), append(entries, rig.TCP(name, fmt.Sprintf("'%d-%d'", s.first, s.last), s.from.String()))
				}
				found := spansOf(web.InCloud().Rules)
				mu.Lock()
				before, wanted = found, next
				mu.Unlock()

				web.Apply(rig.Rules(entries...)).Await("Progressing=False")
				checkOutcome(t, web, next, refused)
				r.Neutron.Reset()
				if len(refused) == 0 {
					web.Reconcile()
					r.NoWrites()
				}
			}
			if mu.Lock(); checked < 12 {
				t.Errorf("only %d writes were checked", checked)
			}
			mu.Unlock()
		})
	}
}

// checkOutcome checks that only refused rules are missing, that an unwanted rule
// stays only for one of them, and that the conditions say so.
func checkOutcome(t *testing.T, web *rig.Object, wanted, refused spans) {
	t.Helper()
	found := spansOf(web.InCloud().Rules)
	missing := slices.DeleteFunc(slices.Clone(wanted), func(s span) bool { return slices.Contains(found, s) })
	conditions := rig.Settled
	for _, s := range missing {
		conditions = "SubResourcesReady=False/Rejected Synced=False"
		if !slices.Contains(refused, s) {
			t.Fatalf("%v was not refused, and is missing from %v", s, found)
		}
	}
	for _, s := range slices.DeleteFunc(found, func(s span) bool { return slices.Contains(wanted, s) }) {
		conditions = "SubResourcesReady=False/RevocationBlocked Synced=False"
		if !slices.ContainsFunc(slices.Collect(packets), func(p packet) bool { return spans{s}.allow(p) && missing.allow(p) }) {
			t.Fatalf("%v stayed, though it shares no packet with the missing %v", s, missing)
		}
	}
	web.Await(conditions)
}
