package policy

import (
	"flag"
	"fmt"
	"maps"
	"net/netip"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/intstr"
	"pgregory.net/rapid"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/rule"
)

func TestMain(m *testing.M) {
	// Defaults only: the command line is parsed later.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "300", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// A packet opens a connection with a peer: a host at an address, which may be in a
// tier, or in a network that is not made of cidrs.
type packet struct {
	peer     netip.Addr
	memberOf string
	protocol int
	// port is the ICMP type for ICMP.
	port, code int
}

func (p packet) family() v1alpha1.IPFamily {
	if p.peer.Is4() {
		return v1alpha1.IPv4
	}
	return v1alpha1.IPv6
}

func (p packet) isICMP() bool {
	return p.peer.Is4() && p.protocol == 1 || p.peer.Is6() && p.protocol == 58
}

// meanings says what each service matches, with no parser to get it wrong.
var meanings = map[string]func(packet) bool{
	"any":       func(packet) bool { return true },
	"tcp":       func(p packet) bool { return p.protocol == 6 },
	"ssh":       func(p packet) bool { return p.protocol == 6 && p.port == 22 },
	"tcp/23-53": func(p packet) bool { return p.protocol == 6 && p.port >= 23 && p.port <= 53 },
	"udp/22":    func(p packet) bool { return p.protocol == 17 && p.port == 22 },
	"dns":       func(p packet) bool { return (p.protocol == 6 || p.protocol == 17) && p.port == 53 },
	"icmp":      packet.isICMP,
	"ping": func(p packet) bool {
		return p.isICMP() && (p.peer.Is4() && p.port == 8 || p.peer.Is6() && p.port == 128)
	},
	"icmp/0":     func(p packet) bool { return p.isICMP() && p.peer.Is4() && p.port == 0 },
	"icmp/8:0":   func(p packet) bool { return p.isICMP() && p.peer.Is4() && p.port == 8 && p.code == 0 },
	"icmpv6/128": func(p packet) bool { return p.isICMP() && p.peer.Is6() && p.port == 128 },
	"proto/112":  func(p packet) bool { return p.protocol == 112 },
}

var (
	tierNames = []string{"a", "b", "c"}
	// remoteNames are those of remoteNetworks.
	remoteNames = []string{"dns", "ref", "id", "set"}
	prefixes    = []string{"10.0.0.0/24", "10.0.0.0/25", "10.0.0.128/25", "10.0.1.0/24", "10.0.0.127/32", "2001:db8::/64", "2001:db8::1/128"}
	// addresses lie on both sides of each edge of the prefixes.
	addresses = []string{
		"9.255.255.255", "10.0.0.0", "10.0.0.126", "10.0.0.127", "10.0.0.128", "10.0.0.255", "10.0.1.0", "10.0.2.0", "169.254.169.254",
		"2001:db8::", "2001:db8::1", "2001:db8:0:1::", "fe80::a9fe:a9fe",
	}
)

const otherID = "0b7a4c53-6f1c-4d9e-8a41-27c6b03e8f5d"

func remoteNetworks() []v1alpha1.Network {
	return []v1alpha1.Network{
		{Name: "dns", FQDNs: []neutron.FQDN{"a.example.org", "b.example.org"}},
		{Name: "ref", GroupRef: &neutron.Reference{Name: objectOf("ref")}},
		{Name: "id", GroupID: someID},
		{Name: "set", AddressGroupID: otherID},
	}
}

var packets = sync.OnceValue(func() []packet {
	var all []packet
	for _, address := range addresses {
		for _, tier := range slices.Concat([]string{""}, tierNames, remoteNames) {
			add := func(protocol, code int, ports ...int) {
				for _, port := range ports {
					all = append(all, packet{netip.MustParseAddr(address), tier, protocol, port, code})
				}
			}
			icmp := map[bool]int{true: 1, false: 58}[netip.MustParseAddr(address).Is4()]
			add(6, 0, 1, 22, 23, 53, 54, 65535)
			add(17, 0, 22, 23, 53)
			add(icmp, 0, 0, 8, 128)
			add(icmp, 1, 8)
			add(112, 0, 0)
			add(47, 0, 0)
		}
	}
	return all
})

func some[T ~string](t *rapid.T, label string, least int, from ...[]string) []T {
	var out []T
	for _, s := range rapid.SliceOfN(rapid.SampledFrom(slices.Concat(from...)), least, 3).Draw(t, label) {
		out = append(out, T(s))
	}
	return out
}

func drawPolicy(t *rapid.T) *v1alpha1.PolicySpec {
	families := rapid.SampledFrom([][]v1alpha1.IPFamily{nil, {v1alpha1.IPv4, v1alpha1.IPv6}, nil, {v1alpha1.IPv4}, {v1alpha1.IPv6}})
	services := slices.Sorted(maps.Keys(meanings))
	spec := &v1alpha1.PolicySpec{
		IPFamilies: families.Draw(t, "families"),
		Networks:   []v1alpha1.Network{{Name: "net", CIDRs: some[v1alpha1.CIDR](t, "cidrs", 1, prefixes), Except: some[v1alpha1.CIDR](t, "except", 0, prefixes)}},
		Services:   []v1alpha1.Service{{Name: "own", Ports: some[v1alpha1.ServiceLiteral](t, "ports", 1, []string{"tcp/23-53", "udp/22", "icmp/0", "proto/112"})}},
	}
	for _, name := range tierNames {
		egress := rapid.SampledFrom([]v1alpha1.Egress{"", v1alpha1.EgressRestricted, v1alpha1.EgressOpen}).Draw(t, "egress")
		spec.Tiers = append(spec.Tiers, v1alpha1.Tier{Name: v1alpha1.Name(name), Egress: egress})
	}
	if len(Compile("p", spec, nil).Findings.Of(Error)) > 0 { // Nothing is left of the network.
		spec.Networks[0].Except = nil
	}

	spec.Networks = append(spec.Networks, remoteNetworks()...)

	named := append([]string{"net", "anywhere", "metadata"}, remoteNames...)
	for i := range rapid.IntRange(1, 6).Draw(t, "flows") {
		f := v1alpha1.Flow{
			Name:       v1alpha1.Name(fmt.Sprint("f", i)),
			From:       some[v1alpha1.Endpoint](t, "from", 1, tierNames, named, prefixes),
			To:         some[v1alpha1.Endpoint](t, "to", 1, tierNames, named, prefixes),
			Services:   some[v1alpha1.ServiceReference](t, "services", 1, []string{"own"}, services),
			IPFamilies: families.Draw(t, "flow families"),
			Sides:      rapid.SampledFrom([]v1alpha1.Sides{"", v1alpha1.SidesBoth, v1alpha1.SidesIngress, v1alpha1.SidesEgress}).Draw(t, "sides"),
			Disabled:   rapid.IntRange(0, 9).Draw(t, "disabled") == 5,
		}
		// The compiler refuses a flow that matches nothing, and only such a flow.
		if matchesAnything(spec, f) {
			spec.Flows = append(spec.Flows, f)
		}
	}
	return spec
}

func matchesAnything(spec *v1alpha1.PolicySpec, f v1alpha1.Flow) bool {
	return slices.ContainsFunc(packets(), func(p packet) bool {
		return slices.ContainsFunc(tierNames, func(tier string) bool {
			return flowMatches(spec, f, tier, neutron.DirectionIngress, p) || flowMatches(spec, f, tier, neutron.DirectionEgress, p)
		})
	})
}

func holds[T ~string](prefixes []T, a netip.Addr) bool {
	return slices.ContainsFunc(prefixes, func(s T) bool { return netip.MustParsePrefix(string(s)).Contains(a) })
}

func inPolicyFamilies(spec *v1alpha1.PolicySpec, p packet) bool {
	return slices.Contains(spec.IPFamilies, p.family()) || spec.IPFamilies == nil && p.peer.Is4()
}

// flowMatches is the naive reading of one flow, for one side of one tier.
func flowMatches(spec *v1alpha1.PolicySpec, f v1alpha1.Flow, tier string, d neutron.Direction, p packet) bool {
	own, peers, otherSide := f.To, f.From, v1alpha1.SidesEgress
	if d == neutron.DirectionEgress {
		own, peers, otherSide = f.From, f.To, v1alpha1.SidesIngress
	}
	if f.Sides == otherSide || !slices.Contains(own, v1alpha1.Endpoint(tier)) || f.IPFamilies != nil && !slices.Contains(f.IPFamilies, p.family()) {
		return false
	}
	inFamilies := f.IPFamilies != nil || inPolicyFamilies(spec, p)
	isPeer := func(e v1alpha1.Endpoint) bool {
		switch e {
		case "a", "b", "c", "dns", "ref", "id", "set":
			return inFamilies && string(e) == p.memberOf
		case "anywhere":
			return inFamilies
		case "metadata":
			return inFamilies && holds([]string{"169.254.169.254/32", "fe80::a9fe:a9fe/128"}, p.peer)
		case "net":
			return holds(spec.Networks[0].CIDRs, p.peer) && !holds(spec.Networks[0].Except, p.peer)
		}
		return holds([]v1alpha1.Endpoint{e}, p.peer)
	}
	isService := func(s v1alpha1.ServiceReference) bool {
		if s == "own" {
			return slices.ContainsFunc(spec.Services[0].Ports, func(l v1alpha1.ServiceLiteral) bool { return meanings[string(l)](p) })
		}
		return meanings[string(s)](p)
	}
	return slices.ContainsFunc(f.Services, isService) && slices.ContainsFunc(peers, isPeer)
}

// ruleMatches reads a SecurityGroup's rule as Neutron would.
func ruleMatches(t *rapid.T, r neutron.Rule, tier string, d neutron.Direction, p packet) bool {
	bothFamilies := r.Ethertype == "" && r.Remote.FQDNs != nil && r.ICMP == nil
	if r.Direction != d || !bothFamilies && string(r.Ethertype) != string(p.family()) {
		return false
	}
	protocol, err := rule.ParseProtocol(r.Protocol.String())
	if err != nil || protocol.HasPorts() != (len(r.Ports) > 0) {
		t.Fatalf("a SecurityGroup would refuse %+v", r)
	}
	if protocol == rule.ICMPv4 && p.peer.Is6() {
		protocol = rule.ICMPv6 // Neutron rewrites it.
	}
	hasPort := func(text intstr.IntOrString) bool {
		ports, err := rule.ParsePorts(text.String())
		return err == nil && int(ports.First) <= p.port && p.port <= int(ports.Last)
	}
	switch {
	case protocol != rule.AnyProtocol && int(protocol) != p.protocol,
		r.Ports != nil && !slices.ContainsFunc(r.Ports, hasPort),
		r.ICMP != nil && (int(*r.ICMP.Type) != p.port || r.ICMP.Code != nil && int(*r.ICMP.Code) != p.code):
		return false
	case r.Remote.Self != nil:
		return p.memberOf == tier
	case r.Remote.GroupRef != nil:
		return r.Remote.GroupRef.Name == objectOf(p.memberOf)
	case r.Remote.FQDNs != nil:
		return p.memberOf == "dns" && slices.Equal(r.Remote.FQDNs, remoteNetworks()[0].FQDNs)
	case r.Remote.GroupID != "":
		return p.memberOf == "id" && r.Remote.GroupID == someID
	case r.Remote.AddressGroupID != "":
		return p.memberOf == "set" && r.Remote.AddressGroupID == otherID
	}
	return holds(r.Remote.CIDRs, p.peer)
}

func objectOf(tier string) string { return "object-" + tier }

func parameters(t *rapid.T, spec *v1alpha1.PolicySpec) []neutron.SecurityGroupParameters {
	result := Compile("p", spec, nil)
	if errs := result.Findings.Of(Error); len(errs) > 0 {
		t.Fatalf("Compile(%+v): %v", spec, errs)
	}
	var out []neutron.SecurityGroupParameters
	for _, g := range result.Groups {
		out = append(out, g.Parameters(objectOf))
	}
	return out
}

func TestGroupsAllowWhatFlowsSay(t *testing.T) {
	verdicts := map[bool]int{}
	rapid.Check(t, func(t *rapid.T) {
		spec := drawPolicy(t)
		for i, group := range parameters(t, spec) {
			tier, open := tierNames[i], spec.Tiers[i].Egress == v1alpha1.EgressOpen
			for _, d := range []neutron.Direction{neutron.DirectionIngress, neutron.DirectionEgress} {
				for _, p := range packets() {
					byFlow := slices.ContainsFunc(spec.Flows, func(f v1alpha1.Flow) bool { return !f.Disabled && flowMatches(spec, f, tier, d, p) })
					want := byFlow || d == neutron.DirectionEgress && open && inPolicyFamilies(spec, p)
					got := slices.ContainsFunc(group.Rules, func(r neutron.NamedRule) bool { return ruleMatches(t, r.Rule, tier, d, p) })
					if got != want {
						t.Fatalf("%s of tier %s, %+v: allowed is %t, want %t\npolicy: %+v", d, tier, p, got, want, spec)
					}
					verdicts[byFlow]++
				}
			}
		}
	})
	if verdicts[true] == 0 || verdicts[false] == 0 {
		t.Errorf("the policies drawn do not give both verdicts: %v", verdicts)
	}
}

func shuffle[T any](t *rapid.T, list *[]T) { *list = rapid.Permutation(*list).Draw(t, "order") }

func TestOrderHasNoMeaning(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		spec := drawPolicy(t)
		want := parameters(t, spec)

		shuffle(t, &spec.Tiers)
		shuffle(t, &spec.Flows)
		shuffle(t, &spec.Networks[0].CIDRs)
		shuffle(t, &spec.Networks[0].Except)
		shuffle(t, &spec.Networks[1].FQDNs)
		shuffle(t, &spec.Networks)
		shuffle(t, &spec.Services[0].Ports)
		for i := range spec.Flows {
			shuffle(t, &spec.Flows[i].From)
			shuffle(t, &spec.Flows[i].To)
			shuffle(t, &spec.Flows[i].Services)
		}
		if diff := cmp.Diff(want, parameters(t, spec)); diff != "" {
			t.Fatalf("Compile(...): -before, +after shuffling:\n%s", diff)
		}
		for _, g := range want {
			if len(slices.CompactFunc(slices.Clone(g.Rules), func(a, b neutron.NamedRule) bool { return a.Name == b.Name })) != len(g.Rules) {
				t.Fatalf("two rules share a name: %+v", g.Rules)
			}
		}
	})
}
