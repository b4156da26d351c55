package preview

import (
	"maps"
	"slices"
	"strings"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/policy"
	"github.com/provider-neutron/provider-neutron/internal/reach"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// symbols are what policies call addresses and services, and where their tiers are.
type symbols struct {
	networks textfmt.Places
	// unnamed are the addresses that no network has.
	unnamed  traffic.Addresses
	services []service
	subnets  map[string]traffic.Addresses
	// portCounts has the number of each tier's real ports.
	portCounts map[string]int
	// elsewhere is where the policies take the hosts of a tier with no subnets to be.
	elsewhere map[rule.Family]traffic.Addresses
	uses      map[rule.Family]bool
}

type service struct {
	name  string
	spans map[rule.Family][]traffic.ServiceRange
}

var (
	metadata  = textfmt.Place{Name: "metadata", Addresses: traffic.Metadata}
	broadcast = textfmt.Place{Name: "broadcast", Addresses: traffic.Broadcast}
)

// newSymbols gives each name the meaning that it has in the first policy to declare it.
func newSymbols(policies ...*Policy) *symbols {
	v := &symbols{subnets: map[string]traffic.Addresses{}, portCounts: map[string]int{}, elsewhere: map[rule.Family]traffic.Addresses{}, uses: map[rule.Family]bool{}}
	for _, f := range rule.Families() {
		v.elsewhere[f] = traffic.Everywhere(f)
	}
	taken, declared := map[v1alpha1.Name]bool{}, map[string]bool{}
	catalogue := policy.Catalogue()
	for i, p := range policies {
		spec := p.Spec
		for _, t := range spec.Tiers {
			if v.subnets[string(t.Name)].IsEmpty() {
				v.subnets[string(t.Name)] = textfmt.Addresses(t.Subnets)
			}
			taken[t.Name] = true
		}
		for _, n := range spec.Networks {
			if a := textfmt.Network(n); !taken[n.Name] && !a.IsEmpty() {
				v.networks = append(v.networks, textfmt.Place{Name: string(n.Name), Addresses: a})
			}
			taken[n.Name] = true
		}
		for _, s := range spec.Services {
			// Where the first spec does not replace a built-in service, it means that one.
			if i == 0 || catalogue[string(s.Name)] == nil {
				v.learn(declared, string(s.Name), sorted(s.Ports))
			}
		}
		v.noteFamilies(p)
	}
	for _, name := range slices.Sorted(maps.Keys(catalogue)) {
		v.learn(declared, name, catalogue[name])
	}
	v.networks = append(v.networks, metadata, broadcast)
	v.networks.Sort()
	named := make([]traffic.Addresses, len(v.networks))
	for i, n := range v.networks {
		named[i] = n.Addresses
	}
	v.unnamed = traffic.Everywhere(rule.IPv4).Union(traffic.Everywhere(rule.IPv6)).Subtract(traffic.UnionOf(named...))
	// As with networks, the largest that fits is tried first.
	slices.SortStableFunc(v.services, func(a, b service) int { return len(b.spans[rule.IPv4]) - len(a.spans[rule.IPv4]) })
	return v
}

func (v *symbols) learn(declared map[string]bool, name string, literals []string) {
	if declared[name] {
		return
	}
	declared[name] = true
	v.services = append(v.services, service{name, policy.LiteralSpans(literals)})
}

// noteFamilies learns the families that a policy uses, and where in each it puts a host with no subnets.
func (v *symbols) noteFamilies(p *Policy) {
	if p.Model == nil {
		return
	}
	v.uses[rule.IPv4] = v.uses[rule.IPv4] || len(p.Spec.IPFamilies) == 0
	for _, f := range p.Spec.IPFamilies {
		v.uses[rule.Family(f)] = true
	}
	for _, f := range rule.Families() {
		if both := v.elsewhere[f].Intersect(p.Model.Elsewhere(f)); !both.IsEmpty() {
			v.elsewhere[f] = both
		}
	}
}

// home returns the addresses of a tier's hosts, and whether a policy declares them.
func (v *symbols) home(tier string, f rule.Family) (traffic.Addresses, bool) {
	if subnets := v.subnets[tier].In(f); !subnets.IsEmpty() {
		return subnets, true
	}
	return v.elsewhere[f], false
}

// usesOtherThan reports whether a reader may have the other family in mind.
func (v *symbols) usesOtherThan(f rule.Family) bool {
	return slices.ContainsFunc(rule.Families(), func(other rule.Family) bool {
		return other != f && (v.uses[other] || slices.ContainsFunc(v.networks, func(n textfmt.Place) bool {
			return n.Name != metadata.Name && n.Name != broadcast.Name && !n.Addresses.In(other).IsEmpty()
		}))
	})
}

// addressWords names addresses, and reports whether a name has more in another family.
func (v *symbols) addressWords(a traffic.Addresses, in []rule.Family) (string, bool) {
	var everywhere traffic.Addresses
	for _, f := range in {
		everywhere = everywhere.Union(traffic.Everywhere(f))
	}
	direct, wide := v.cover(a, everywhere)
	others := everywhere.Subtract(a)
	if others.IsEmpty() {
		return "anywhere", true
	}
	// Spelling the others tries every name. Each of their ranges that has an address with no name takes a word at least.
	if fewest := others.Around(others.Intersect(v.unnamed)).Size(); fewest+1 < len(direct) {
		if rest, _ := v.cover(others, everywhere); len(rest)+1 < len(direct) {
			return "anywhere except (" + strings.Join(rest, ", ") + ")", true
		}
	}
	return strings.Join(direct, ", "), wide
}

// partWords follows a tier's name, to narrow it to a part of its subnets.
func (v *symbols) partWords(part, subnets traffic.Addresses) string {
	direct, _ := v.cover(part, subnets)
	if rest, _ := v.cover(subnets.Subtract(part), subnets); len(rest) < len(direct) {
		return " except (" + strings.Join(rest, ", ") + ")"
	}
	return " in (" + strings.Join(direct, ", ") + ")"
}

// cover lists networks in order of name, and then prefixes.
func (v *symbols) cover(a, within traffic.Addresses) (words []string, wide bool) {
	names, prefixes, wide := v.networks.Cover(a, within)
	return append(sorted(names), prefixes...), wide
}

const protocols = 256

// serviceWords names services. A name is used only for exactly its own ports.
func (v *symbols) serviceWords(s reach.Services, f rule.Family) []string {
	var spans []traffic.ServiceRange
	whole := 0
	for n := range rule.Protocol(protocols) {
		protocol := traffic.Service{Protocol: n}.ServiceRange()
		parts := s.Within(protocol).Spans()
		if spans = append(spans, parts...); slices.Contains(parts, protocol) {
			whole++
		}
	}
	switch {
	case whole == protocols:
		return []string{"any"}
	case whole > protocols/2:
		return []string{"any except (" + strings.Join(v.serviceWords(reach.ServicesOf(traffic.Any()).Subtract(s), f), ", ") + ")"}
	}

	var words []string
	for _, named := range v.services {
		if own := named.spans[f]; len(own) > 0 && !slices.ContainsFunc(own, func(span traffic.ServiceRange) bool { return !slices.Contains(spans, span) }) {
			words, spans = append(words, named.name), slices.DeleteFunc(spans, func(span traffic.ServiceRange) bool { return slices.Contains(own, span) })
		}
	}
	slices.Sort(words)
	for _, span := range spans {
		// In a policy, icmp stands for the ICMP of each family.
		if f == rule.IPv6 && span == (traffic.Service{Protocol: rule.ICMPv6}).ServiceRange() {
			words = append(words, "icmp")
		} else {
			words = append(words, span.String())
		}
	}
	return words
}
