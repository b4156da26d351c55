package importer

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/policy"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// A Use is connections that a policy is to allow.
type Use struct {
	traffic.Packet

	// FromTier and ToTier are empty for an end that is to be named by its address.
	FromTier, ToTier string
}

// Learned is what a policy lacks, as the items of two YAML lists.
type Learned struct {
	Networks string
	flows    string
	// FlowCount counts the latter.
	FlowCount int
}

// Flows returns their list, under a comment.
func (l Learned) Flows(heading string) string {
	return strings.Replace(l.flows, "\n", "\n"+comment("  ", heading), 1)
}

// Learn returns the fewest flows for some uses. known are the networks that the policy can name.
func Learn(spec *v1alpha1.PolicySpec, known []v1alpha1.Network, uses []Use) (Learned, error) {
	l := newLearner(spec, known)
	strands := l.strands(uses)
	var best []flow
	for _, order := range joinOrders {
		if flows := join(join(join(strands, order[0]), order[1]), order[2]); best == nil || length(flows, l.families) < length(best, l.families) {
			best = flows
		}
	}
	l.sort(best)
	taken := namer{}
	for _, f := range spec.Flows {
		taken[string(f.Name)] = true
	}
	for _, f := range best {
		f.lists[services] = l.nameServices(f.lists[services])
		l.nameOutsiders(&f)
		remarks := f.descriptions
		f.descriptions = nil
		for _, part := range f.split() {
			out := part.api(taken.take(part.names(l.families)...), l.families)
			l.spec.Flows, l.remarks[out.Name] = append(l.spec.Flows, out), remarks
		}
	}
	networks, flows := &printer{}, &printer{}
	list(networks, 0, "networks", l.spec.Networks, nil)
	list(flows, 0, "flows", l.spec.Flows, func(f v1alpha1.Flow) []string { return l.remarks[f.Name] })
	return Learned{networks.String(), flows.String(), len(l.spec.Flows)}, cmp.Or(networks.err, flows.err)
}

// A learner's draft has only what is new.
type learner struct {
	*draft

	families families
	// known are the policy's networks that have addresses, the smallest first.
	known textfmt.Places
	// own are the policy's services, which take the place of built-in ones.
	own []v1alpha1.Service
	// networks has the name of each new one, by its addresses.
	networks map[string]string
}

func newLearner(spec *v1alpha1.PolicySpec, known []v1alpha1.Network) *learner {
	l := &learner{
		draft: &draft{names: namer{anywhere: true, "metadata": true, "broadcast": true}, remarks: map[v1alpha1.Name][]string{}},
		own:   spec.Services, networks: map[string]string{}, known: textfmt.Places{{Name: "metadata", Addresses: traffic.Metadata}},
	}
	for _, f := range spec.IPFamilies {
		l.families |= only(rule.Family(f))
	}
	l.families = cmp.Or(l.families, v4)
	for _, t := range spec.Tiers {
		l.names[string(t.Name)], l.tiers = true, append(l.tiers, &tier{name: string(t.Name)})
	}
	for _, n := range known {
		l.names[string(n.Name)] = true
		// One for most of the Internet is "anywhere" by another name.
		if a := textfmt.Network(n); !a.IsEmpty() && !slices.ContainsFunc(slices.Collect(a.Prefixes()), func(p netip.Prefix) bool { return p.Bits() < 8 }) {
			l.known = append(l.known, textfmt.Place{Name: string(n.Name), Addresses: a})
		}
	}
	l.known.Sort()
	slices.Reverse(l.known)
	return l
}

// nameServices uses a built-in name only where the policy has not given it another meaning.
func (l *learner) nameServices(literals []string) []string {
	var names, rest []string
	for _, s := range l.own {
		if ports := distinct(convert[string](s.Ports)); len(ports) > 0 && sets.New(literals...).HasAll(ports...) {
			names, literals = append(names, string(s.Name)), slices.DeleteFunc(slices.Clone(literals), func(text string) bool { return slices.Contains(ports, text) })
		}
	}
	catalogue := policy.Catalogue()
	for _, name := range policy.NameServices(literals) {
		if slices.ContainsFunc(l.own, func(s v1alpha1.Service) bool { return string(s.Name) == name }) {
			rest = append(rest, catalogue[name]...)
		} else {
			names = append(names, name)
		}
	}
	return append(names, rest...)
}

// nameOutsiders makes a network of each list of addresses.
func (l *learner) nameOutsiders(f *flow) {
	for list, role := range []string{from: "clients", to: "servers"} {
		i := slices.IndexFunc(f.lists[list], isAddress)
		if i < 0 {
			continue
		}
		names := slices.Clone(f.lists[list][:i])
		for addresses := range slices.Chunk(f.lists[list][i:], policy.MaxPrefixes) {
			key := strings.Join(addresses, " ")
			if l.networks[key] == "" {
				l.networks[key] = l.names.take(slug(f.lists[services][0] + "-" + role))
				l.spec.Networks = append(l.spec.Networks, v1alpha1.Network{Name: v1alpha1.Name(l.networks[key]), CIDRs: convert[v1alpha1.CIDR](addresses)})
			}
			names = append(names, l.networks[key])
		}
		f.lists[list] = names
	}
}
