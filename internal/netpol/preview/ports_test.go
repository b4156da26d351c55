package preview_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/netpol/preview"
	"github.com/provider-neutron/provider-neutron/internal/plan/ruleplan"
	"github.com/provider-neutron/provider-neutron/internal/policy"
	"github.com/provider-neutron/provider-neutron/internal/reach"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// A project is a cloud whose groups have their names for ids.
type project struct {
	preview.Cloud

	t *testing.T
}

func newProject(t *testing.T) *project {
	t.Helper()
	p := &project{preview.Cloud{Cloud: secgroup.Cloud{ProjectID: "p", Groups: map[string]*secgroup.Group{}}}, t}
	p.group("default", rule.Fields{Direction: "egress"}, rule.Fields{Direction: "ingress", RemoteGroupID: "default"},
		rule.Fields{Direction: "egress", Ethertype: "IPv6"}, rule.Fields{Direction: "ingress", Ethertype: "IPv6", RemoteGroupID: "default"})
	return p
}

func (p *project) group(name string, rules ...rule.Fields) {
	g := &secgroup.Group{ID: name, Name: name, ProjectID: "p"}
	for _, f := range rules {
		r, err := f.Rule()
		if err != nil {
			p.t.Fatal(err)
		}
		g.Rules = append(g.Rules, secgroup.Rule{ID: fmt.Sprint(name, len(g.Rules)), Meaning: r})
	}
	p.Groups[name] = g
}

// port adds one at 10.0.3.N, which has a tag for each of the tiers that select it.
func (p *project) port(tags []string, groups ...string) {
	n := len(p.Ports)
	p.Ports = append(p.Ports, secgroup.Port{
		ID: fmt.Sprint("p", n), Tags: tags, Groups: sets.New(groups...),
		FixedIPs: []secgroup.FixedIP{{Address: netip.AddrFrom4([4]byte{10, 0, 3, byte(126 + n)})}},
	})
}

// apply gives each tier of a policy its group, and leaves the ports alone.
func (p *project) apply(applied *preview.Policy) {
	for _, g := range applied.Groups {
		made := &secgroup.Group{ID: g.Tier, Name: g.Name, Description: g.Description, ProjectID: "p", Stateless: g.Stateless}
		for _, e := range g.Entries {
			rules, err := e.Rules()
			if err != nil {
				p.t.Fatal(err)
			}
			for _, r := range rules {
				made.Rules = append(made.Rules, secgroup.Rule{ID: fmt.Sprint(g.Tier, len(made.Rules)), Meaning: r, Description: ruleplan.Marker(e.Name).Describe("")})
			}
		}
		p.Groups[g.Tier] = made
	}
}

func (p *project) plan(old, next *preview.Policy) preview.Report {
	p.apply(old)
	for _, g := range old.Groups {
		next.Status.Tiers = append(next.Status.Tiers, v1alpha1.TierStatus{Name: g.Tier, GroupID: g.Tier})
	}
	r, err := preview.Against(&p.Cloud, next)
	if err != nil {
		p.t.Fatal(err)
	}
	return r
}

func TestEveryGroupOfAPortCounts(t *testing.T) {
	const (
		tiers = "tiers: [{name: web, essentials: [], attachTo: {portTags: [web]}}, {name: base, essentials: [], attachTo: {portTags: [base]}}]"
		out   = "{name: out, from: [web], to: [anywhere], services: [any]}"
		ssh   = "{name: %s, from: [192.0.2.1], to: [%[1]s], services: [ssh]}"
	)
	web, base := fmt.Sprintf(ssh, "web"), fmt.Sprintf(ssh, "base")
	for name, c := range map[string]struct {
		ports     []string
		mode      string
		old, next string
		want      []string
	}{
		"AnotherTierKeepsIt":   {[]string{"web base"}, "Additive", web + "," + base, base, nil},
		"AForeignGroupKeepsIt": {[]string{"web admin"}, "Additive", web, "", nil},
		"AForeignGroupHasIt":   {[]string{"web admin"}, "Additive", "", web, nil},
		"OnlyItsTierListsIt":   {[]string{"web base"}, "Additive", "", web, []string{"+ 192.0.2.1 > web: ssh"}},
		"PortsAlikeAreOneLine": {[]string{"web base", "web"}, "Additive", web, "", []string{"- 192.0.2.1 > web: ssh"}},
		"SomePortsLoseIt":      {[]string{"web admin", "web"}, "Additive", web, "", []string{"- 192.0.2.1 > web (port p1): ssh"}},
		"DefaultStays":         {[]string{"web default"}, "Additive", web, web, nil},
		"DefaultGoes": {[]string{"web default"}, "Exclusive", web, web, []string{
			`- group "default" (default) > web: any [default]`, "- web > anywhere: any [default]", "- web > web: any [default]",
		}},
		"OthersNoLongerTakeItForAMember": {[]string{"web default", "default"}, "Exclusive", out, out, []string{
			`- group "default" (default) > web: any [default]`, `- web > group "default" (default): any [default]`, "- web > web: any [default]",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			p.group("admin", rule.Fields{Direction: "ingress", RemoteIPPrefix: "192.0.2.0/24"})
			for _, groups := range c.ports {
				p.port(strings.Fields(groups), strings.Fields(groups)...)
			}
			compile := func(flows string) *preview.Policy {
				return mustCompile(t, fmt.Sprintf("attachmentMode: %s, %s, flows: [%s]", c.mode, tiers, flows))
			}
			if diff := cmp.Diff(c.want, spell(p.plan(compile(c.old), compile(c.next)))); diff != "" {
				t.Error(diff)
			}
		})
	}
}

// drawPorts gives a project foreign groups, and ports with any mix of groups and tags.
func (p *project) drawPorts(r *rand.Rand) {
	some := func(from ...string) []string {
		return slices.DeleteFunc(from, func(string) bool { return r.IntN(5) > 1 })
	}
	for _, name := range []string{"x", "y"} {
		var rules []rule.Fields
		for range 3 {
			f := rule.Fields{Direction: []string{"ingress", "egress"}[r.IntN(2)], Protocol: "tcp", PortRangeMin: new(22), PortRangeMax: new(22 + r.IntN(2))}
			if r.IntN(2) == 0 {
				f.RemoteGroupID = []string{"a", "b", "x", "default"}[r.IntN(4)]
			} else {
				f.RemoteIPPrefix = []string{"10.0.3.0/25", "0.0.0.0/0", "192.0.2.7"}[r.IntN(3)]
			}
			rules = append(rules, f)
		}
		p.group(name, rules...)
	}
	for range 5 {
		p.port(some("a", "b"), some("a", "b", "x", "y", "default")...)
	}
}

// moved returns the cloud with the groups that a mode leaves on each port.
func (p *project) moved(mode string) secgroup.Cloud {
	after := p.Cloud.Cloud
	after.Ports = slices.Clone(p.Ports)
	for i, port := range after.Ports {
		groups := port.Groups.Clone().Insert(port.Tags...)
		switch {
		case len(port.Tags) == 0:
		case mode == "Exclusive":
			groups = sets.New(port.Tags...)
		case mode == "ReplaceDefault":
			groups.Delete("default")
		}
		after.Ports[i].Groups = groups
	}
	return after
}

// A machine is a port, or an address outside, before a change and after it.
type machine struct {
	id      string
	at      netip.Addr
	tiers   sets.Set[string]
	was, is reach.Host
}

func machines(before, after *secgroup.Cloud) []machine {
	var all []machine
	for _, text := range []string{"192.0.2.7/32", "203.0.113.1/32"} {
		h := reach.Host{Addresses: traffic.AddressesOf(netip.MustParsePrefix(text))}
		all = append(all, machine{at: h.Addresses.First(), was: h, is: h})
	}
	for i, port := range before.Ports {
		if tiers := port.Groups.Union(after.Ports[i].Groups).Intersection(sets.New("a", "b")); len(tiers) > 0 {
			all = append(all, machine{port.ID, port.FixedIPs[0].Address, tiers, reach.HostOf(before, port, port.Fixed()...), reach.HostOf(after, after.Ports[i], port.Fixed()...)})
		}
	}
	return all
}

func (m machine) in(e preview.End) bool {
	at := slices.ContainsFunc(e.CIDRs, func(cidr string) bool { return netip.MustParsePrefix(cidr).Contains(m.at) })
	if m.id == "" {
		return e.Tier == "" && at
	}
	return m.tiers.Has(e.Tier) && (e.CIDRs == nil || at) && (e.PortIDs == nil || slices.Contains(e.PortIDs, m.id))
}

func TestGainedAndLostAreWhatHappensToEachPort(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	const spec = `{attachmentMode: %s, networks: [{name: office, cidrs: [203.0.113.0/24]}], flows: [{name: f, %s}, {name: g, %s}, {name: h, %s}],
  tiers: [{name: a, attachTo: {portTags: [a]}}, {name: b, egress: Open, attachTo: {portTags: [b]}}, {name: c}]}`
	changes := map[bool]int{}
	for compared := 0; compared < 100; {
		mode, f, g := []string{"Additive", "Exclusive"}[r.IntN(2)], randomFlow(r), randomFlow(r)
		oldText, newText := fmt.Sprintf(spec, mode, f, g, randomFlow(r)), fmt.Sprintf(spec, mode, f, randomFlow(r), randomFlow(r))
		old, _ := tryCompile(t, oldText)
		next, _ := tryCompile(t, newText)
		if old.Groups == nil || next.Groups == nil {
			continue
		}
		compared++
		p := newProject(t)
		p.drawPorts(r)
		report := p.plan(old, next)
		before := p.Cloud.Cloud
		before.Groups = maps.Clone(p.Groups)
		p.apply(next)
		after := p.moved(mode)
		if err := compareEach(&before, &after, report, changes); err != nil {
			t.Fatalf("%v\nold: %s\nnew: %s\nports: %+v\n%s", err, oldText, newText, before.Ports, strings.Join(spell(report), "\n"))
		}
	}
	if changes[true] < 300 || changes[false] < 300 {
		t.Errorf("only %d packets were gained and %d lost", changes[true], changes[false])
	}
}

// compareEach holds a report against each packet between two machines, and counts those that change.
func compareEach(before, after *secgroup.Cloud, report preview.Report, changes map[bool]int) error {
	all, then, now := machines(before, after), reach.Narrowest(before), reach.Narrowest(after)
	for _, service := range []string{"tcp/22", "tcp/23", "tcp/80", "udp/53", "gre"} {
		span := policy.LiteralSpans([]string{service})[rule.IPv4][0]
		for i := range len(all) * len(all) {
			from, to := all[i/len(all)], all[i%len(all)]
			listed := func(list []preview.Connection) bool {
				return slices.ContainsFunc(list, func(c preview.Connection) bool {
					return from.in(c.From) && to.in(c.To) && traffic.Overlap(c.Spans[rule.IPv4], []traffic.ServiceRange{span})
				})
			}
			was, _ := then.Probe(from.was, to.was, rule.IPv4, span)
			is, _ := now.Probe(from.is, to.is, rule.IPv4, span)
			gained, lost := listed(report.Gained), listed(report.Lost)
			if gained != (is != nil && was == nil) || lost != (was != nil && is == nil) {
				return fmt.Errorf("%s from %s to %s passed: %t, passes: %t, but is gained: %t, lost: %t", service, from.at, to.at, was != nil, is != nil, gained, lost)
			}
			if gained || lost {
				changes[gained]++
			}
		}
	}
	return nil
}
