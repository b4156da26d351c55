package preview_test

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/provider-neutron/provider-neutron/internal/netpol/preview"
	"github.com/provider-neutron/provider-neutron/internal/policy"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// The probes lie on both sides of every edge that a random policy can have.
var (
	flowEnds     = []string{"a", "b", "c", "a", "b", "c", "anywhere", "office", "10.0.3.0/25", "192.0.2.7", "2001:db8::/32"}
	flowServices = []string{"ssh", "tcp/20-23", "tcp/23-80", "dns", "ping", "icmp", "tcp", "vrrp", "any"}

	probeHosts = []string{
		"a", "b", "c@10.0.3.0", "c@10.0.3.127", "c@10.0.3.128", "c@2001:db8::1",
		"10.0.3.127", "10.0.3.128", "192.0.2.7", "192.0.2.8", "203.0.113.127", "203.0.113.128", "2001:db8::5", "2001:db9::",
	}
	probeServices = []string{"tcp/19", "tcp/20", "tcp/22", "tcp/23", "tcp/53", "tcp/80", "tcp/81", "udp/53", "udp/54", "icmp/8:0", "icmp/0:0", "icmpv6/128:0", "vrrp", "gre"}
)

func randomFlow(r *rand.Rand) string {
	pick := func(from ...string) string { return from[r.IntN(len(from))] }
	return fmt.Sprintf("from: [%q], to: [%q], services: [%s], sides: %s, action: %s, priority: %d",
		pick(flowEnds...), pick(flowEnds...), pick(flowServices...), pick("Both", "Both", "Ingress", "Egress"), pick("Allow", "Allow", "Allow", "Deny"), 1+r.IntN(3))
}

func randomSpec(r *rand.Rand, flows []string) string {
	pick := func(from ...string) string { return from[r.IntN(len(from))] }
	var named []string
	for i, f := range flows {
		named = append(named, fmt.Sprintf("{name: f%d, %s}", i, f))
	}
	return fmt.Sprintf(`{ipFamilies: %s, networks: [{name: office, cidrs: [203.0.113.0/%s]}], flows: [%s],
  tiers: [{name: a, egress: %s}, {name: b, stateful: %s}, {name: c, subnets: [10.0.3.0/24, "2001:db8::/64"], matchBy: %s}]}`,
		pick("[IPv4]", "[IPv4, IPv6]"), pick("24", "25"), strings.Join(named, ", "), pick("Open", "Restricted"), pick("true", "true", "false"), pick("Group", "Subnets"))
}

func holds(e preview.End, host string) bool {
	tier, address, _ := strings.Cut(host, "@")
	if _, err := netip.ParseAddr(host); err == nil {
		tier, address = "", host
	}
	return e.Tier == tier && (tier != "" && e.CIDRs == nil || slices.ContainsFunc(e.CIDRs, func(cidr string) bool {
		return netip.MustParsePrefix(cidr).Contains(netip.MustParseAddr(address))
	}))
}

func lists(connections []preview.Connection, q policy.Question, span traffic.ServiceRange) bool {
	return slices.ContainsFunc(connections, func(c preview.Connection) bool {
		return holds(c.From, q.From) && holds(c.To, q.To) && slices.ContainsFunc(c.Spans[q.Families[0]], func(s traffic.ServiceRange) bool { return s.Contains(span) })
	})
}

func probes(yield func(policy.Question, traffic.ServiceRange) bool) {
	for _, service := range probeServices {
		spans := policy.LiteralSpans([]string{service})
		for _, f := range []rule.Family{rule.IPv4, rule.IPv6} {
			hosts := slices.DeleteFunc(slices.Clone(probeHosts), func(h string) bool {
				return len(spans[f]) == 0 || len(h) > 1 && strings.Contains(h, ":") != (f == rule.IPv6)
			})
			for _, from := range hosts {
				for _, to := range hosts {
					if strings.ContainsAny(from[:1]+to[:1], "abc") && !yield(policy.Question{From: from, To: to, Service: service, Families: []rule.Family{f}}, spans[f][0]) {
						return
					}
				}
			}
		}
	}
}

func TestGainedAndLostAreWhatExplainSaysOfEachPacket(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	var gains, losses int
	for compared := 0; compared < 30; {
		flows := []string{randomFlow(r), randomFlow(r), randomFlow(r), randomFlow(r), randomFlow(r)}
		oldText, newText := randomSpec(r, flows[:4]), randomSpec(r, flows[1:])
		old, before := tryCompile(t, oldText)
		next, after := tryCompile(t, newText)
		if old.Groups == nil || next.Groups == nil {
			continue
		}
		compared++
		report, err := preview.Between(old, next)
		if err != nil {
			t.Fatal(err)
		}
		for q, span := range probes {
			passes := func(m *policy.Model) bool {
				a, err := m.Explain(q)
				if err != nil || len(a.Cases) != 1 {
					t.Fatalf("%+v: %+v, %v", q, a, err)
				}
				return a.All(true)
			}
			was, is := passes(before.Model), passes(after.Model)
			gained, lost := lists(report.Gained, q, span), lists(report.Lost, q, span)
			if gained != (is && !was) || lost != (was && !is) {
				t.Fatalf("%+v passed: %t, passes: %t, but is gained: %t, lost: %t\nold: %s\nnew: %s", q, was, is, gained, lost, oldText, newText)
			}
			if gained {
				gains++
			} else if lost {
				losses++
			}
		}
	}
	if gains < 500 || losses < 500 {
		t.Errorf("only %d packets were gained and %d lost", gains, losses)
	}
}
