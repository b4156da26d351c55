package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/policy"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
)

// maxInline is the most addresses that are easy to read in a flow.
const maxInline = 4

// joinOrders are those in which the lists of flows can be joined.
var joinOrders = [][3]int{{from, to, services}, {to, from, services}, {services, from, to}, {services, to, from}, {from, services, to}, {to, services, from}}

// writeFlows gives the policy its families, its Open tiers and its flows: of several
// ways to say the same rules, the shortest.
func (d *draft) writeFlows() {
	var best []flow
	var chosen families
	least := -1
	for _, fs := range []families{v4, dual, v6} {
		strands := d.strands(fs)
		for _, order := range joinOrders {
			flows := join(join(join(strands, order[0]), order[1]), order[2])
			if n := length(flows, fs); least < 0 || n < least {
				best, chosen, least = flows, fs, n
			}
		}
	}
	if chosen != v4 {
		d.spec.IPFamilies = chosen.api()
	}
	for i, t := range d.tiers {
		if t.isOpen(chosen) {
			d.spec.Tiers[i].Egress = v1alpha1.EgressOpen
		}
	}

	d.sort(best)
	d.nameNetworks(best)
	names := namer{}
	for _, f := range best {
		f.lists[services] = policy.NameServices(f.lists[services])
		for _, part := range f.split() {
			out := part.api(names.take(part.names(chosen)...), chosen)
			d.spec.Flows = append(d.spec.Flows, out)
			d.remarks[out.Name] = slices.DeleteFunc(slices.Clone(f.descriptions), func(text string) bool {
				return text == "" || describedName(text) == string(out.Name)
			})
		}
	}
}

// api returns the flow as a policy of some families writes it.
func (f flow) api(name string, policy families) v1alpha1.Flow {
	out := v1alpha1.Flow{
		Name: v1alpha1.Name(name), Sides: f.sides, Services: convert[v1alpha1.ServiceReference](f.lists[services]),
		From: convert[v1alpha1.Endpoint](f.lists[from]), To: convert[v1alpha1.Endpoint](f.lists[to]),
	}
	if f.families != policy {
		out.IPFamilies = f.families.api()
	}
	return out
}

// join makes one flow of those that differ in one list only, so it adds no combination.
func join(flows []flow, list int) []flow {
	var out []flow
	index := map[string]int{}
	for _, f := range flows {
		rest := f.lists
		rest[list] = nil
		key := fmt.Sprint(rest, f.families, f.sides)
		i, ok := index[key]
		if !ok {
			i, index[key] = len(out), len(out)
			out = append(out, flow{lists: rest, families: f.families, sides: f.sides})
		}
		out[i].lists[list] = append(out[i].lists[list], f.lists[list]...)
		out[i].descriptions = append(out[i].descriptions, f.descriptions...)
	}
	for i := range out {
		out[i].lists[list], out[i].descriptions = distinct(out[i].lists[list]), distinct(out[i].descriptions)
	}
	return out
}

// length is about the number of words in some flows.
func length(flows []flow, policy families) int {
	const perFlow, perFamilies = 6, 3
	n := 0
	for _, f := range flows {
		if n += perFlow + len(f.lists[from]) + len(f.lists[to]) + len(f.lists[services]); f.families != policy {
			n += perFamilies
		}
	}
	return n
}

// sort puts first what comes from outside, then what passes between tiers, and last what leaves.
func (d *draft) sort(flows []flow) {
	isTier := map[string]bool{}
	for _, t := range d.tiers {
		isTier[t.name] = true
	}
	stage := func(f flow) int {
		for i, list := range []int{from, to} {
			if !slices.ContainsFunc(f.lists[list], func(name string) bool { return isTier[name] }) {
				return 2 * i
			}
		}
		return 1
	}
	for _, f := range flows {
		slices.SortFunc(f.lists[from], compareEndpoints)
		slices.SortFunc(f.lists[to], compareEndpoints)
	}
	slices.SortStableFunc(flows, func(a, b flow) int {
		return cmp.Or(cmp.Compare(stage(a), stage(b)), slices.Compare(a.lists[to], b.lists[to]), slices.Compare(a.lists[from], b.lists[from]))
	})
}

func isAddress(endpoint string) bool { return strings.ContainsAny(endpoint, ".:") }

// compareEndpoints puts names before addresses.
func compareEndpoints(a, b string) int {
	p, _ := rule.ParsePrefix(a) // A name gives the zero value, which is the least.
	q, _ := rule.ParsePrefix(b)
	return cmp.Or(p.Compare(q), cmp.Compare(a, b))
}

// nameNetworks makes a network of each list of addresses that is long or repeated.
func (d *draft) nameNetworks(flows []flow) {
	cut := func(list []string) (names, addresses []string) {
		if i := slices.IndexFunc(list, isAddress); i >= 0 {
			return list[:i:i], list[i:]
		}
		return list, nil
	}
	uses, networks := map[string]int{}, map[string]string{}
	for _, f := range flows {
		for _, list := range []int{from, to} {
			_, addresses := cut(f.lists[list])
			uses[fmt.Sprint(addresses)]++
		}
	}
	for i := range flows {
		for list, role := range []string{from: "clients", to: "targets"} {
			f := &flows[i]
			names, addresses := cut(f.lists[list])
			key := fmt.Sprint(addresses)
			worthy := len(addresses) > maxInline || len(addresses) > 1 && uses[key] > 1
			if networks[key] == "" && worthy && len(addresses) <= policy.MaxPrefixes && len(d.spec.Networks) < policy.MaxNamed {
				networks[key] = d.names.take(slug(policy.NameServices(f.lists[services])[0] + "-" + role))
				d.spec.Networks = append(d.spec.Networks, v1alpha1.Network{Name: v1alpha1.Name(networks[key]), CIDRs: convert[v1alpha1.CIDR](addresses)})
			}
			if networks[key] != "" {
				f.lists[list] = append(names, networks[key])
			}
		}
	}
}

// split returns the flow in as many parts as a policy's limits call for.
func (f flow) split() []flow {
	var parts []flow
	for sources := range slices.Chunk(f.lists[from], policy.MaxItems) {
		for targets := range slices.Chunk(f.lists[to], policy.MaxItems) {
			for some := range slices.Chunk(f.lists[services], policy.MaxItems) {
				part := f
				part.lists = [3][]string{sources, targets, some}
				parts = append(parts, part)
			}
		}
	}
	return parts
}

func convert[T, S ~string](list []S) []T {
	out := make([]T, len(list))
	for i, text := range list {
		out[i] = T(text)
	}
	return out
}
