//go:build e2e

package packets

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"testing"

	"pgregory.net/rapid"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/cluster/lab/wire"
	"github.com/provider-neutron/provider-neutron/internal/policy"
	"github.com/provider-neutron/provider-neutron/internal/policy/policytest"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

// tracedHosts stand on both sides of each edge of policytest's prefixes. Nothing is
// sent, so the host outside can be at many addresses.
var tracedHosts = []string{
	"a 10.0.0.126 10.0.1.0 2001:db8::1",
	"b 10.0.0.127 10.0.2.0 2001:db8::2",
	"c 10.0.0.128 10.0.1.255 2001:db8:0:1::",
	"a+b 10.0.0.255 2001:db8::ffff:ffff:ffff:ffff",
	"outside 9.255.255.255 10.0.0.1 10.0.0.125 10.0.0.129 10.0.1.1 10.0.2.1 126.255.255.255 128.0.0.0 2001:db8::3 2001:db8:0:1::1 2001:db7:ffff:ffff:ffff:ffff:ffff:ffff",
}

// Each policy is an edit of the last, so a rule that stays behind shows too.
func TestTraceOfRandomPolicies(t *testing.T) {
	policies, each := 3, 200
	if full {
		policies = 25
	}
	s := newSite(newTenant(t), tracedHosts...)
	packets, random := s.packets(), rand.New(rand.NewPCG(1, 2))
	totals := map[bool]int{}
	for seed := 0; policies > 0; seed++ {
		spec := rapid.Custom(drawSpec).Example(seed)
		compiled := policy.Compile("shop", spec, policy.Env{})
		if !worthTracing(spec, compiled) {
			continue
		}
		chosen := choose(t, compiled.Model, packets, random, each)
		if len(chosen) < 2*each {
			continue
		}
		policies--
		text, err := json.Marshal(spec)
		s.Must(err)
		file := s.force(s.PolicyOf(string(text)))

		var plain []wire.Packet
		for _, p := range chosen {
			plain = append(plain, p.Packet)
		}
		delivered, err := ovn.Trace(t.Context(), plain...)
		s.Must(err)
		for i, p := range chosen {
			if said, _ := s.explain(file, p.from, p.to, p.service); delivered[i] == (said == stopped) {
				t.Errorf("seed %d: netpol says that %s from %s to %s is %s, and that ovn-trace delivers it is %t", seed, p.service, p.from, p.to, said, delivered[i])
			}
			totals[delivered[i]]++
		}
		if t.Failed() {
			t.Fatalf("the policy is %s", text)
		}
		t.Logf("Seed %d: %d flows, %d rules.", seed, len(spec.Flows), ruleCount(compiled))
	}
	t.Logf("ovn-trace delivered %d packets and dropped %d, all as netpol said.", totals[true], totals[false])
	if totals[true] < 500 || totals[false] < 500 {
		t.Error("want at least 500 of each")
	}
}

// drawSpec leaves out the baseline, and the networks that name things in a cloud.
func drawSpec(t *rapid.T) *v1alpha1.PolicySpec {
	compile := func(w *policytest.World) (faults []policytest.Fault) {
		for _, f := range policy.Compile("shop", &w.Spec, policy.Env{}).Findings.Of(policy.Error) {
			faults = append(faults, policytest.Fault{Path: f.Path, Message: f.Message})
		}
		return faults
	}
	w := policytest.Draw(t, policytest.KnownPeers, compile)
	w.Spec.Networks = w.Spec.Networks[:1]
	for i := range w.Spec.Tiers {
		tier := &w.Spec.Tiers[i]
		tier.AttachTo = &neutron.PortSelector{PortTags: []neutron.Tag{neutron.Tag("shop-" + tier.Name)}}
		tier.Stateful = new(tier.Name != "c")
	}
	w.Mend(t, compile)
	return &w.Spec
}

// worthTracing wants a Deny, and no more rules than Neutron writes in a few seconds.
func worthTracing(spec *v1alpha1.PolicySpec, r policy.Result) bool {
	n := ruleCount(r)
	return 15 <= n && n <= 30 && slices.ContainsFunc(spec.Flows, func(f v1alpha1.Flow) bool { return f.Action == v1alpha1.ActionDeny && !f.Disabled })
}

func ruleCount(r policy.Result) (n int) {
	for _, g := range r.Groups {
		n += g.Size()
	}
	return n
}

// A question is a packet, and how netpol spells it.
type question struct {
	wire.Packet

	from, to, service string
}

// packets returns those between each two addresses, on both sides of each edge of
// policytest's services and of the rules for replies.
func (s *site) packets() []question {
	var out []question
	for _, from := range s.residents {
		for _, to := range s.residents {
			for _, a := range from.Addresses {
				for _, b := range to.Addresses {
					if from != to && a.Is6() == b.Is6() {
						out = append(out, questions(from, to, a, b)...)
					}
				}
			}
		}
	}
	return out
}

func questions(from, to *resident, a, b netip.Addr) (out []question) {
	add := func(p wire.Packet, format string, args ...any) {
		p.From, p.To, p.Source, p.Target = from.Host, to.Host, a, b
		out = append(out, question{p, from.at(a), to.at(b), fmt.Sprintf(format, args...)})
	}
	for _, port := range []uint16{1, 21, 22, 23, 53, 54, 1023, 1024, 32767, 32768, 65535} {
		add(wire.Packet{Protocol: rule.TCP, Port: port}, "tcp/%d", port)
	}
	for _, port := range []uint16{21, 22, 23, 53, 1023, 1024, 32767, 32768} {
		add(wire.Packet{Protocol: rule.UDP, Port: port}, "udp/%d", port)
	}
	icmp, name, kinds := rule.ICMPv4, "icmp", [][2]uint8{{0, 0}, {8, 0}, {8, 1}, {13, 0}}
	if a.Is6() {
		icmp, name, kinds = rule.ICMPv6, "icmpv6", [][2]uint8{{129, 0}, {128, 0}, {128, 1}, {139, 0}}
	}
	for _, k := range kinds {
		add(wire.Packet{Protocol: icmp, Type: k[0], Code: k[1]}, "%s/%d:%d", name, k[0], k[1])
	}
	for _, protocol := range []rule.Protocol{112, 113} {
		add(wire.Packet{Protocol: protocol}, "proto/%d", protocol)
	}
	return out
}

// choose returns up to n packets that pass and n that do not. It takes them in turn
// from each rule, flow and side that decides, so that a wide rule does not crowd out
// a narrow one. A denied packet must be one field away from an allowed one.
func choose(t *testing.T, m *policy.Model, all []question, random *rand.Rand, n int) []question {
	t.Helper()
	nearby := func(q question) [][3]string {
		return [][3]string{{"", q.to, q.service}, {q.from, "", q.service}, {q.from, q.to, q.Protocol.String()}}
	}
	cases, open := make([]policy.Case, len(all)), map[[3]string]bool{}
	for i, q := range all {
		answer, err := m.Explain(policy.Question{From: q.from, To: q.to, Service: q.service})
		if err != nil {
			t.Fatal(err)
		}
		if cases[i] = answer.Cases[0]; cases[i].Allowed {
			for _, key := range nearby(q) {
				open[key] = true
			}
		}
	}

	turns, taken := map[bool][][]question{}, map[string]int{}
	for _, i := range random.Perm(len(all)) {
		q, c := all[i], cases[i]
		if !slices.ContainsFunc(nearby(q), func(key [3]string) bool { return open[key] }) {
			continue
		}
		reason := fmt.Sprint(c.Egress, c.Egress.Rule, c.Ingress, c.Ingress.Rule)
		turn := taken[reason]
		if taken[reason]++; turn == len(turns[c.Allowed]) {
			turns[c.Allowed] = append(turns[c.Allowed], nil)
		}
		turns[c.Allowed][turn] = append(turns[c.Allowed][turn], q)
	}
	allowed, denied := slices.Concat(turns[true]...), slices.Concat(turns[false]...)
	return slices.Concat(allowed[:min(n, len(allowed))], denied[:min(n, len(denied))])
}
