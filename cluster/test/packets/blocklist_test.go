//go:build e2e

package packets

import (
	"math/rand/v2"
	"net/netip"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
)

// TestABlocklistFitsTheQuota blocks 1,000 addresses. Neutron's time goes with the prefixes that
// lie between them, so only a full run scatters them over all of IPv4.
func TestABlocklistFitsTheQuota(t *testing.T) {
	parallelUnlessFull(t)
	tn := newTenant(t)
	if full {
		tn.ExtraPatience = 12 * time.Minute // About 19,000 prefixes, of which Neutron adds each more slowly than the last.
	}
	config := tn.Example("provider/providerconfig.yaml")[0]
	config.Object["spec"].(map[string]any)["addressGroupsEnforced"] = true
	tn.Apply(config)
	tn.Must(shared.Admin.SetQuota(t.Context(), tn.Project.ProjectID, raw.Quota{Rules: new(100)}))

	random, blocked := rand.New(rand.NewPCG(1, 0)), sets.New("198.18.0.1")
	for blocked.Len() < 1000 {
		a := [4]byte{198, 18, byte(1 + random.IntN(7)), byte(random.Uint32())}
		if full {
			a[0], a[1], a[2] = byte(11+random.IntN(110)), byte(random.Uint32()), byte(random.Uint32())
		}
		blocked.Insert(netip.AddrFrom4(a).String())
	}
	list := sets.List(blocked.Clone().Delete("198.18.0.1"))
	s := newSite(tn, "web 10.0.1.10", "outside "+list[0], "outside "+list[500], "outside "+list[998], "outside 198.18.0.1", "outside 198.18.0.2", "outside 203.0.113.1")
	m := newMatrix(s, []uint16{80, 443}, nil)
	var bad, good []cell
	for i, r := range s.residents[1:] {
		cells := []cell{overTCP(r, s.residents[0], 80), overTCP(r, s.residents[0], 443), overTCP(s.residents[0], r, 443)}
		if i < 4 {
			bad = append(bad, cells...)
		} else {
			good = append(good, cells...)
		}
	}
	claim := s.PolicyOf(`{tiers: [{name: web, egress: Open, attachTo: {portTags: [shop-web]}}], flows: [{name: public, from: [anywhere], to: [web], services: [http, https]}]}`)
	s.install(claim)
	before := len(s.Groups()["shop-web"].Rules)
	m.expect("before the block", answered, bad...)

	began := time.Now()
	g := s.Guard(s.GuardrailsOf("list", "block: [{name: feed, cidrs: ["+strings.Join(sets.List(blocked), ", ")+"]}]"))
	s.AwaitGuardrails(g, "Enforced", "")
	t.Logf("The block was Enforced after %s.", time.Since(began))
	s.RollOut(claim)
	if rules := s.Groups()["shop-web"].Rules; len(rules) != before {
		t.Errorf("want %d rules as before, got %v", before, rules)
	}
	m.expect("under the block", stopped, bad...)
	m.expect("under the block", answered, good...)

	s.Must(shared.Kube.Delete(t.Context(), g))
	awaitRule(tn, "shop-web", "address-group", false)
	m.expect("after the block", answered, bad...)
}
