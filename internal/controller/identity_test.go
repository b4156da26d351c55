package controller_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/rig"
)

func TestAllPortsAndAllICMPAreWrittenOnceAndNeverTouchAPort(t *testing.T) {
	r := rig.New(t)
	entries := []string{
		`{name: tcp, direction: ingress, protocol: tcp, ports: ["1-65535"], remote: {cidrs: [10.0.0.0/8]}}`,
		`{name: udp, direction: ingress, protocol: udp, ports: ["1-65535"], remote: {cidrs: [10.0.0.0/8]}}`,
		`{name: icmp, direction: ingress, protocol: icmp, remote: {cidrs: [10.0.0.0/8]}}`,
	}
	web := r.Group("web").Apply(rig.Rules(entries...)).Await(rig.Settled)
	web.Holds("ingress IPv4 tcp *-* "+lan, "ingress IPv4 udp *-* "+lan, "ingress IPv4 icmp *-* "+lan)
	port := r.HandPort("vm", web.ID())

	r.Neutron.Reset()
	for range entries {
		entries = append(entries[1:], entries[0])
		web.Apply(rig.Rules(entries...)).Await(rig.Settled).Reconcile()
	}
	r.NoWrites()

	web.Apply(rig.Rules(ssh)).Await(rig.Settled)
	for _, req := range r.Neutron.Requests() {
		if strings.Contains(req.Path, "/ports") {
			t.Errorf("a rule edit sent %v", req)
		}
	}
	if now, err := r.Project.GetPort(t.Context(), port.ID); err != nil || now.Revision != port.Revision {
		t.Errorf("want the port untouched at revision %d, got %+v, %v", port.Revision, now, err)
	}
}

func TestAFoundRuleIsNeverReplacedForItsSpelling(t *testing.T) {
	r := rig.New(t)
	in := func(protocol, prefix string) raw.Rule {
		rule := raw.Rule{Direction: "ingress", Protocol: &protocol}
		if prefix != "" {
			rule.RemoteIPPrefix = &prefix
		}
		return rule
	}
	v6 := func(rule raw.Rule) raw.Rule { rule.Ethertype = "IPv6"; return rule }
	described := rig.RawTCP(25, lan)
	described.Description = new("somebody else's words")
	cases := map[string]struct {
		found raw.Rule
		spec  string
	}{
		"host":        {rig.RawTCP(22, "192.0.2.7"), "protocol: TCP, ports: [22], remote: {cidrs: [192.0.2.7]}"},
		"host-bits":   {rig.RawTCP(23, "10.1.2.3/8"), "protocol: 6, ports: ['23-23'], remote: {cidrs: [10.9.9.9/255.0.0.0]}"},
		"description": {described, "description: ours, protocol: tcp, ports: [25], remote: {cidrs: [10.0.0.0/8]}"},
		"no-prefix":   {in("17", ""), "protocol: udp, ports: ['1-65535'], remote: {cidrs: [0.0.0.0/0]}"},
		"odd-any":     {in("vrrp", "10.0.0.5/0"), "protocol: '112', remote: {cidrs: [0.0.0.0/0]}"},
		"icmpv6":      {v6(in("58", "2001:DB8::1/32")), "protocol: icmp, remote: {cidrs: ['2001:db8:0::/32']}"},
		"any":         {v6(raw.Rule{Direction: "ingress"}), "protocol: ANY, remote: {cidrs: ['::/0']}"},
		"twin":        {rig.RawTCP(23, lan), "protocol: tcp, ports: [23, 23], remote: {cidrs: [10.0.0.0/8, 10.0.0.1/8]}"},
	}
	var found []raw.Rule
	var entries []string
	for name, c := range cases {
		found, entries = append(found, c.found), append(entries, "{name: "+name+", direction: ingress, "+c.spec+"}")
	}
	g := r.HandGroup("web", found...)

	r.Group("web").Adopting(g.ID).Apply(rig.Rules(entries...)).Await(rig.Settled).Reconcile().Holds(rig.Spell(g.Rules)...)
	r.NoWrites()
}

func TestValuesKeepTheirMeaningInNeutron(t *testing.T) {
	r := rig.New(t)
	entry := func(name, fields string) string { return "{name: " + name + ", direction: ingress, " + fields + "}" }
	here := "remote: {cidrs: [" + lan + "]}"
	entries := []string{
		entry("reply", "protocol: icmp, icmp: {type: 0}, "+here),
		entry("echo", "protocol: icmp, icmp: {type: 8, code: 0}, "+here),
		entry("v6", "protocol: tcp, ports: [443], remote: {cidrs: ['::/0']}"),
		entry("peers6", "protocol: icmp, ethertype: IPv6, icmp: {type: 128}, remote: {self: true}"),
		entry("any", "protocol: any, "+here),
		entry("unnamed", "protocol: 253, "+here),
	}
	web := r.Group("web").Apply(rig.Rules(entries...)).Await(rig.Settled)
	rest := []string{"ingress IPv6 tcp 443-443 ::/0", "ingress IPv6 ipv6-icmp 128-* group:" + web.ID(), "ingress IPv4 * *-* " + lan, "ingress IPv4 253 *-* " + lan}
	want := append([]string{"ingress IPv4 icmp 0-* " + lan, "ingress IPv4 icmp 8-0 " + lan}, rest...)
	web.Holds(want...)

	// Wider than type 0 and than code 0, so neither may pass for a wanted rule.
	r.HandRule(web.ID(), raw.Rule{Direction: "ingress", Protocol: new("icmp"), RemoteIPPrefix: new(lan)})
	r.HandRule(web.ID(), raw.Rule{Direction: "ingress", Protocol: new("icmp"), PortMin: new(8), RemoteIPPrefix: new(lan)})
	r.HandRule(web.ID(), raw.Rule{Direction: "ingress", Protocol: new("0"), RemoteIPPrefix: new(lan)})
	web.Reconcile().Holds(want...)
}

func TestEachNamedRuleMapsToItsIDsAndCarriesItsDescription(t *testing.T) {
	r := rig.New(t)
	described := func(text string) string {
		return "{name: admin, description: " + text + ", " + rig.AllowTCP("22, 3389", "cidrs: ["+office+", "+vpn+"]") + "}"
	}
	long := "{name: long, description: " + strings.Repeat("é", 254) + "🔥, " + rig.AllowTCP("80", "self: true") + "}"
	web := r.Group("web").Apply(rig.Rules(described("Remote admin"), long)).Await(rig.Settled)

	want := map[string][]string{}
	for _, rule := range web.InCloud().Rules {
		switch text := *rule.Description; {
		case text == "Remote admin [xp:admin]":
			want["admin"] = append(want["admin"], rule.ID)
		case strings.HasPrefix(text, "ééé") && strings.HasSuffix(text, "… [xp:long]"):
			want["long"] = append(want["long"], rule.ID)
		default:
			t.Errorf("unexpected description %q", text)
		}
	}
	for _, entry := range web.AtProvider().Rules {
		if diff := cmp.Diff(slices.Sorted(slices.Values(want[entry.Name])), slices.Sorted(slices.Values(entry.IDs))); diff != "" || entry.Message != "" || len(entry.IDs) == 0 {
			t.Errorf("entry %q, with message %q (-want +got):\n%s", entry.Name, entry.Message, diff)
		}
	}

	r.Neutron.Reset()
	web.Apply(rig.Rules(described("Reworded"), long)).Await(rig.Settled)
	r.NoWrites()
	if got := web.AtProvider().Rules[0].Message; !strings.Contains(got, `still has "Remote admin"`) {
		t.Errorf("want the status to give Neutron's old text, got %q", got)
	}
}

func TestNeutronsDefaultEgress(t *testing.T) {
	t.Parallel()
	const out6 = "{name: out, direction: egress, protocol: any, remote: {cidrs: ['::/0']}}"
	for _, unmanaged := range []string{"Delete", "Report"} {
		t.Run(unmanaged, func(t *testing.T) {
			r := rig.New(t)
			setting := "unmanagedRules: " + unmanaged
			r.Group("bare").Apply(setting).Await(rig.Settled).Holds()

			r.Neutron.Reset()
			web := r.Group("web").Apply(setting, rig.Rules(out6)).Await(rig.Settled).Holds("egress IPv6 * *-* *")
			if slices.ContainsFunc(r.Neutron.Writes(), rig.AddsRules) {
				t.Error("want the default rule adopted, but a rule was created")
			}

			// In use, so that replacing the group is no way out.
			id := web.ID()
			r.HandPort("vm", id)
			web.Apply(setting).Await(rig.Settled).Holds()
			web.Apply(setting, rig.Rules(out6)).Await(rig.Settled).Holds("egress IPv6 * *-* ::/0")
			if web.ID() != id {
				t.Error("the group was replaced")
			}
		})
	}
}
