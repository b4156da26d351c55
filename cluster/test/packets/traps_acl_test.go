//go:build e2e

package packets

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/provider-neutron/provider-neutron/cluster/lab/contract/raw"
	"github.com/provider-neutron/provider-neutron/cluster/lab/tenant"
	"github.com/provider-neutron/provider-neutron/internal/plan/ruleplan"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

var addressGroupsEnforced = raw.Release() > 21

// TestTrapModel holds the planner's idea of an ACL against OVN's own database, for
// rules in random spellings: which share one, and what each lets through.
func TestTrapModel(t *testing.T) {
	parallelUnlessFull(t)
	tn, ctx := shared.NewTenant(t), t.Context()
	office, err := tn.Project.CreateAddressGroup(ctx, raw.AddressGroup{Name: "office"})
	tn.Must(err)
	seeds, rules, sharing := 1, 0, 0
	if full {
		seeds = 20
	}
	for seed := range uint64(seeds) {
		g, err := tn.Project.CreateGroup(ctx, raw.Group{Name: "drawn"})
		tn.Must(err)
		made, err := tn.Project.CreateRules(ctx, drawSpellings(tn, rand.New(rand.NewPCG(seed, 0)), g.ID, office.ID)...)
		tn.Must(err)
		stored := slices.Concat(g.Rules, made)
		want := map[ruleplan.ACL]string{}
		for _, r := range stored {
			f := asFound(tn, r)
			want[f.ACL(addressGroupsEnforced)] = "allow-related " + aclMatch(g.ID, f)
		}
		wantACLs(tn, g.ID, slices.Collect(maps.Values(want)))
		rules, sharing = rules+len(stored), sharing+len(stored)-len(want)
	}
	t.Logf("%d rules, of which %d share the ACL of another", rules, sharing)
	if sharing == 0 {
		t.Error("no rules share an ACL, so the test proves little")
	}
}

// Neutron makes each ACL anew when a group changes state.
func TestTrapOfAChangeOfState(t *testing.T) {
	t.Parallel()
	tn, ctx := shared.NewTenant(t), t.Context()
	g, err := tn.Project.CreateGroup(ctx, raw.Group{Name: "twins"})
	tn.Must(err)
	twin := func(protocol, prefix string) raw.Rule {
		return raw.Rule{GroupID: g.ID, Direction: "ingress", Protocol: &protocol, RemoteIPPrefix: &prefix}
	}
	twins, err := tn.Project.CreateRules(ctx, twin("tcp", "10.0.0.0/8"), twin("tcp", "10.0.0.1/8"), twin("6", "10.0.0.2/8"))
	tn.Must(err)
	_, err = tn.Project.UpdateGroup(ctx, g.ID, raw.GroupUpdate{Stateful: new(false)})
	tn.Must(err)
	var want []string
	for _, r := range slices.Concat(twins[:1], g.Rules) {
		want = append(want, "allow-stateless "+aclMatch(g.ID, asFound(tn, r)))
	}
	wantACLs(tn, g.ID, want)

	for _, r := range twins {
		tn.Must(tn.Project.DeleteRule(ctx, r.ID))
	}
	wantACLs(tn, g.ID, want[1:])
}

// drawSpellings returns rules that Neutron takes for distinct. Each kind of traffic
// comes with several remotes and ports, so that many are nearly the same.
func drawSpellings(t *tenant.Tenant, random *rand.Rand, group, addressGroup string) []raw.Rule {
	t.Helper()
	type duplicate struct {
		meaning rule.Rule
		prefix  string
	}
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	seen := map[duplicate]bool{}
	var out []raw.Rule
	for _, names := range [][]string{
		{"tcp", "6"},
		{"udp", "17"},
		{"sctp", "132"},
		{"dccp", "33"},
		{"udplite", "136"},
		{"icmp", "1"},
		{"vrrp", "112"},
		{"ipip", "4", "94"},
		{"0", "hopopt"},
		{""},
	} {
		direction, family := pick("ingress", "egress"), pick("IPv4", "IPv6")
		prefixes := []string{"0.0.0.0/0", "0.0.0.1/0", "10.0.0.0/24", "10.0.0.5/24", "10.0.0.5/32"}
		if family == "IPv6" {
			prefixes = []string{"::/0", "::1/0", "2001:db8::/64", "2001:db8::5/64", "::ffff:10.0.0.5/128"}
		}
		for range 6 {
			r := raw.Rule{GroupID: group, Direction: direction, Ethertype: family}
			if name := pick(names...); name != "" {
				r.Protocol = &name
			}
			r.PortMin, r.PortMax = drawRange(random, asFound(t, r).Rule.Spec().Protocol)
			var prefix string
			switch n := random.IntN(len(prefixes) + 3); n - len(prefixes) {
			case 0:
				r.RemoteGroupID = &group
			case 1:
				r.RemoteAddressGroupID = &addressGroup
			case 2:
				prefix = prefixes[0]
			default:
				prefix, r.RemoteIPPrefix = prefixes[n], &prefixes[n]
			}
			// The group has the rules for all egress already.
			isDefault := direction == "egress" && r.Protocol == nil && prefix == prefixes[0]
			if key := (duplicate{asFound(t, r).Rule, prefix}); !seen[key] && !isDefault {
				seen[key], out = true, append(out, r)
			}
		}
	}
	return out
}

func drawRange(random *rand.Rand, p rule.Protocol) (first, last *int) {
	ranges := [][2]*int{{}}
	switch {
	case p.HasPorts():
		ranges = [][2]*int{{}, {new(1), new(65535)}, {new(80), new(80)}, {new(80), new(81)}, {new(2), new(65535)}}
	case p.IsICMP():
		ranges = [][2]*int{{}, {new(0), nil}, {new(0), new(0)}, {new(8), nil}, {new(8), new(0)}, {new(3), new(3)}}
	}
	r := ranges[random.IntN(len(ranges))]
	return r[0], r[1]
}

func asFound(t *tenant.Tenant, r raw.Rule) ruleplan.Found {
	t.Helper()
	wire, err := json.Marshal(r)
	t.Must(err)
	var fields rule.Fields
	t.Must(json.Unmarshal(wire, &fields))
	meaning, err := fields.Rule()
	t.Must(err)
	return ruleplan.Found{Rule: meaning, Prefixed: r.RemoteIPPrefix != nil}
}

func portGroup(id string) string { return "pg_" + strings.ReplaceAll(id, "-", "_") }

// aclMatch says in OVN's language what the provider takes a rule to let through there.
func aclMatch(group string, f ruleplan.Found) string {
	s := f.Rule.Loosest(addressGroupsEnforced).Spec()
	port, end, version := "outport", "src", "4"
	if s.Direction == rule.Egress {
		port, end = "inport", "dst"
	}
	if s.Family == rule.IPv6 {
		version = "6"
	}
	match := fmt.Sprintf("%s == @%s && ip%s", port, portGroup(group), version)
	and := func(format string, args ...any) { match += " && " + fmt.Sprintf(format, args...) }
	if prefix, _ := s.Remote.Prefix(); f.Prefixed {
		and("ip%s.%s == %s", version, end, prefix)
	}
	if id, ok := s.Remote.Group(); ok {
		and("ip%s.%s == $%s_ip%[1]s", version, end, portGroup(id))
	}
	if id, ok := s.Remote.AddressGroup(); ok {
		and("ip%s.%s == $ag_%s_ip%[1]s", version, end, strings.ReplaceAll(id, "-", "_"))
	}
	switch {
	case s.Protocol.IsICMP():
		and("icmp%s", version)
	case s.Protocol == rule.TCP, s.Protocol == rule.UDP, s.Protocol == rule.SCTP:
		and("%s", s.Protocol)
	case s.Protocol != rule.AnyProtocol:
		and("ip.proto == %d", s.Protocol)
	}
	if n := s.ICMP.Type(); n != nil {
		and("icmp%s.type == %d", version, *n)
	}
	if n := s.ICMP.Code(); n != nil {
		and("icmp%s.code == %d", version, *n)
	}
	switch {
	case s.Ports.First == s.Ports.Last:
		and("%s.dst == %d", s.Protocol, s.Ports.First)
	case s.Ports != rule.AllPorts():
		and("%s.dst >= %d && %[1]s.dst <= %[3]d", s.Protocol, s.Ports.First, s.Ports.Last)
	}
	return match
}

// wantACLs checks all of a group's, each given as its action and its match.
func wantACLs(t *tenant.Tenant, group string, want []string) {
	t.Helper()
	out, err := ovn.Run(t.Context(), "ovn-nbctl", "--type=port-group", "acl-list", portGroup(group))
	t.Must(err)
	var got []string
	for line := range strings.Lines(out) {
		// to-lport  1002 (MATCH) ACTION
		_, rest, _ := strings.Cut(strings.TrimSpace(line), "(")
		match, action, _ := strings.Cut(rest, ") ")
		got = append(got, action+" "+match)
	}
	if diff := cmp.Diff(want, got, cmpopts.SortSlices(strings.Compare)); diff != "" {
		t.Errorf("ACLs: -want, +got:\n%s", diff)
	}
}
