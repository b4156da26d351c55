package importer

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"net/netip"
	"slices"

	"github.com/provider-neutron/provider-neutron/internal/policy"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// mostExact is how many addresses, or ports of one protocol, are listed one by one. Each costs a rule.
const mostExact = 16

// A route is a pair of ends, of which an empty one is outside.
type route struct {
	from, to string
	family   rule.Family
}

// strands returns a flow for each source, target and service, with a description wherever it allows more than was seen.
func (l *learner) strands(uses []Use) []flow {
	routes := map[route]map[traffic.ServiceRange][]netip.Addr{}
	for _, u := range uses {
		r, far := route{u.FromTier, u.ToTier, u.Family()}, u.To
		if r.from == "" {
			far = u.From
		}
		if routes[r] == nil {
			routes[r] = map[traffic.ServiceRange][]netip.Addr{}
		}
		routes[r][u.Service] = append(routes[r][u.Service], far)
	}
	var strands []flow
	for _, r := range slices.SortedFunc(maps.Keys(routes), func(a, b route) int { return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)) }) {
		for _, s := range widenPorts(r, routes[r]) {
			strands = append(strands, l.strandsOf(r, s)...)
		}
	}
	return strands
}

// A service is some literals, with the far addresses that used them.
type service struct {
	span     traffic.ServiceRange
	literals []string
	far      []netip.Addr
	remark   string
}

// widenPorts makes a range of many ports that a tier connects to. What comes from outside may be a scan, and stays exact.
func widenPorts(r route, used map[traffic.ServiceRange][]netip.Addr) []service {
	var out []service
	high := map[rule.Protocol][]traffic.ServiceRange{}
	for _, span := range slices.SortedFunc(maps.Keys(used), traffic.ServiceRange.Compare) {
		if s, _ := span.Service(); r.from != "" && span.IsPorts() && s.Ports.First >= rule.UnprivilegedPorts().First && !isNamed(span) {
			high[s.Protocol] = append(high[s.Protocol], span)
		} else {
			out = append(out, exactly(span, used[span]))
		}
	}
	for _, protocol := range slices.Sorted(maps.Keys(high)) {
		for _, run := range runs(high[protocol]) {
			if len(run) <= mostExact {
				for _, span := range run {
					out = append(out, exactly(span, used[span]))
				}
				continue
			}
			whole := service{span: between(run[0], run[len(run)-1])}
			for _, span := range run {
				whole.far = append(whole.far, used[span]...)
			}
			whole.literals, whole.remark = []string{whole.span.String()}, fmt.Sprintf("Widened to the range %s: %d ports of it were seen.", whole.span, len(run))
			out = append(out, whole)
		}
	}
	return out
}

func isNamed(span traffic.ServiceRange) bool {
	return policy.NameSpans([]traffic.ServiceRange{span})[0] != span.String()
}

func between(first, last traffic.ServiceRange) traffic.ServiceRange {
	s, _ := first.Service()
	end, _ := last.Service()
	s.Ports.Last = end.Ports.Last
	return s.ServiceRange()
}

// runs splits ports that are in order wherever a range of them would take in remote login or a database.
func runs(ports []traffic.ServiceRange) (all [][]traffic.ServiceRange) {
	for i, port := range ports {
		if i == 0 || len(policy.Sensitive([]traffic.ServiceRange{between(ports[i-1], port)})) > 0 {
			all = append(all, nil)
		}
		all[len(all)-1] = append(all[len(all)-1], port)
	}
	return all
}

// exactly spells one service. An echo is "ping", and a query "dns", which falls back to TCP.
func exactly(span traffic.ServiceRange, far []netip.Addr) service {
	s := service{span: span, literals: []string{span.String()}, far: far}
	switch s.literals[0] {
	case "icmp/8:0", "icmpv6/128:0":
		s.literals = policy.Catalogue()["ping"]
	case "udp/53":
		s.literals = policy.Catalogue()["dns"]
	}
	return s
}

func (l *learner) strandsOf(r route, s service) []flow {
	f := flow{lists: [3][]string{{r.from}, {r.to}, s.literals}, families: l.families | only(r.family)}
	if s.remark != "" {
		f.descriptions = []string{s.remark}
	}
	var outside int
	switch {
	case r.from == "":
		outside = from
	case r.to == "":
		outside = to
	default:
		return []flow{f}
	}
	var strands []flow
	for name, remark := range l.widenAddresses(s, outside == from) {
		one := f
		if one.lists[outside] = []string{name}; isAddress(name) { // It has a family of its own.
			one.families = l.families
		}
		if remark != "" {
			one.descriptions = append(slices.Clone(f.descriptions), remark)
		}
		strands = append(strands, one)
	}
	return strands
}

// widenAddresses yields the names and prefixes for the far ends of a service, each with any remark.
func (l *learner) widenAddresses(s service, inbound bool) iter.Seq2[string, string] {
	slices.SortFunc(s.far, netip.Addr.Compare)
	found := map[string]string{}
	var public, private []netip.Addr
	for _, a := range slices.Compact(s.far) {
		switch i := slices.IndexFunc(l.known, func(p textfmt.Place) bool { return p.Addresses.Contains(a) }); {
		case i >= 0 && l.known[i].Addresses.In(rule.FamilyOf(netip.PrefixFrom(a, 0))).Count().BitLen() > 1:
			found[l.known[i].Name] = fmt.Sprintf("Widened to all of network %s, from the addresses in it that were seen.", l.known[i].Name)
		case i >= 0:
			found[l.known[i].Name] = ""
		case traffic.Public.Contains(a):
			public = append(public, a)
		default:
			private = append(private, a)
		}
	}
	what := policy.NameServices(s.literals)[0]
	enclose(found, private, what, false)
	// Whoever knocks on an open port for remote login is not thereby meant to come in.
	if inbound && len(public) > mostExact && len(policy.Sensitive([]traffic.ServiceRange{s.span})) > 0 {
		for _, a := range public {
			found[a.String()] = fmt.Sprintf("Check these: %d public addresses reached %s, and most may be scanners.", len(public), what)
		}
	} else {
		enclose(found, public, what, true)
	}
	return func(yield func(string, string) bool) {
		for _, name := range slices.Sorted(maps.Keys(found)) {
			if !yield(name, found[name]) {
				return
			}
		}
	}
}

// enclose adds the narrowest prefixes of which a few hold some addresses of one family, which are in order.
func enclose(found map[string]string, addresses []netip.Addr, what string, public bool) {
	if len(addresses) == 0 {
		return
	}
	lengths := []int{32, 24, 16, 8}
	if addresses[0].Is6() {
		lengths = []int{128, 64, 48, 8}
	}
	for i, bits := range lengths {
		prefixes := make([]netip.Prefix, len(addresses))
		for n, a := range addresses {
			prefixes[n] = netip.PrefixFrom(a, bits).Masked()
		}
		switch prefixes = slices.Compact(prefixes); {
		case public && i > 1:
			found[anywhere] = fmt.Sprintf("Widened to anywhere: %s was seen with %d scattered addresses.", what, len(addresses))
			return
		case len(prefixes) > mostExact && i < len(lengths)-1:
			continue
		}
		for _, p := range prefixes {
			if found[textfmt.Prefix(p)] = ""; i > 0 {
				found[p.String()] = fmt.Sprintf("Widened to /%d prefixes: %s was seen with %d addresses in them.", bits, what, len(addresses))
			}
		}
		return
	}
}
