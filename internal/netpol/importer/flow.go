package importer

import (
	"slices"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// families is a set of IP families.
type families uint8

const (
	v4 families = 1 << iota
	v6
	dual = v4 | v6
)

func only(f rule.Family) families {
	if f == rule.IPv4 {
		return v4
	}
	return v6
}

func (fs families) has(f rule.Family) bool { return fs&only(f) != 0 }

func (fs families) list() []rule.Family {
	return slices.DeleteFunc(rule.Families(), func(f rule.Family) bool { return !fs.has(f) })
}

func (fs families) api() []v1alpha1.IPFamily {
	var out []v1alpha1.IPFamily
	for _, f := range fs.list() {
		out = append(out, v1alpha1.IPFamily(f))
	}
	return out
}

// A flow allows every combination of its three lists.
type flow struct {
	lists    [3][]string
	families families
	// sides is empty for both.
	sides        v1alpha1.Sides
	descriptions []string
}

// The lists of a flow.
const (
	from = iota
	to
	services
)

// A strand is a flow with one item in each list, whatever its families.
type strand struct {
	items [3]string
	sides v1alpha1.Sides
}

// strands returns a flow for each rule that Open egress does not stand for, in a policy
// of those families. A rule shares it with its other side, and with its twin in the other family.
func (d *draft) strands(policy families) []flow {
	open := map[*tier]bool{}
	for _, t := range d.tiers {
		open[t] = t.isOpen(policy)
	}
	var out []flow
	index := map[strand]int{}
	for _, t := range d.tiers {
		for _, r := range t.sorted() {
			spec := r.Spec()
			meant := policy.has(spec.Family)
			if open[t] && meant && spec.Direction == rule.Egress {
				continue
			}
			peer, written := d.endpoint(spec.Remote, meant || spec.Direction == rule.Ingress)
			service, bound := serviceOf(spec)
			s, side := strand{items: [3]string{peer, t.name, service}}, v1alpha1.SidesIngress
			if spec.Direction == rule.Egress {
				s.items[from], s.items[to], side = t.name, peer, v1alpha1.SidesEgress
			}
			if other := d.tierOf(spec.Remote); t.oneSided(other, r, service) && (spec.Direction == rule.Egress || !open[other] || !meant) {
				s.sides = side
			}

			i, ok := index[s]
			if !ok {
				i, index[s] = len(out), len(out)
				out = append(out, flow{lists: [3][]string{{s.items[from]}, {s.items[to]}, {service}}, sides: s.sides})
			}
			// What exists in one family only needs no ipFamilies of its own.
			if out[i].families |= only(spec.Family); written || bound && meant {
				out[i].families = policy
			}
			out[i].descriptions = append(out[i].descriptions, t.rules[r])
		}
	}
	return out
}

// oneSided reports whether a rule for another tier, which may be nil, needs a flow for its side
// alone. One flow for both sides of VRRP within a tier would add a rule for its multicast.
func (t *tier) oneSided(other *tier, r rule.Rule, service string) bool {
	return other != nil && (!other.has(t.mirror(r)) || other == t && service == "vrrp")
}

// mirror returns the rule that the other side of a tier's rule would be.
func (t *tier) mirror(r rule.Rule) rule.Rule {
	s := r.Spec()
	s.Direction, s.Remote = s.Direction.Opposite(), rule.FromGroup(t.id)
	mirror, _ := rule.New(s) // No tier has the zero value, which is for a group with no id.
	return mirror
}

// endpoint spells a remote, and reports whether as an address. "::/0" reads better than
// a built-in network with ipFamilies for the egress that an IPv4 policy leaves over.
func (d *draft) endpoint(r rule.Remote, builtin bool) (text string, written bool) {
	p, ok := r.Prefix()
	switch {
	case d.tierOf(r) != nil:
		return d.tierOf(r).name, false
	case !ok:
		return d.outside[r], false
	case builtin && p.Bits() == 0:
		return anywhere, false
	case builtin && p.IsSingleIP() && traffic.Metadata.Contains(p.Addr()):
		return metadata, false
	}
	return textfmt.Prefix(p), true
}

// serviceOf spells a rule's service, and reports whether that has only one family.
func serviceOf(s rule.Spec) (text string, bound bool) {
	switch text = (traffic.Service{Protocol: s.Protocol, Ports: s.Ports, ICMP: s.ICMP}).String(); text {
	case "icmp", "icmpv6":
		return "icmp", false
	case "icmp/8", "icmpv6/128":
		return "ping", false
	}
	return text, s.Protocol.IsICMP() || s.Protocol.IPv6Only()
}
