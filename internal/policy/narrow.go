package policy

import (
	"slices"
	"strings"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/apis/policy/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// A Deny that Neutron's rules cannot follow is refused. But a policy that a new baseline made
// invalid would keep its rules, and stay open. So where a baseline is the cause, the Allow gives way.

var (
	// openServices are few, since each costs every Open tier a rule.
	openServices = []string{"tcp", "udp", "icmp"}
	// anyServices add what clusters and gateways mean when they allow "any".
	anyServices = append([]string{"sctp", "ipip", "gre", "esp", "ah", "vrrp"}, openServices...)
	// icmpServices are ping, and the errors that a path needs.
	icmpServices = []string{"icmp/0", "icmp/3", "icmp/8", "icmp/11", "icmp/12", "icmpv6/1", "icmpv6/2", "icmpv6/3", "icmpv6/4", "icmpv6/128", "icmpv6/129"}
)

// isWhole reports whether a span is one that no rule can say part of.
func isWhole(s traffic.ServiceRange) bool { return !s.IsPorts() }

// narrow returns the services that stand in for "any" or "icmp", with those that the flow lists beside it.
func (a *allowance) narrow(span traffic.ServiceRange) []traffic.ServiceRange {
	f, literals := a.clause.flow, icmpServices
	if span == traffic.Any() {
		if literals = anyServices; f.name == OpenEgress {
			literals = openServices
		}
	}
	listed := LiteralSpans(literals)[a.side.family]
	for _, s := range f.services {
		if s.family == a.side.family {
			listed = append(listed, s.span)
		}
	}
	listed = traffic.Merge(slices.DeleteFunc(listed, func(s traffic.ServiceRange) bool { return s.Contains(span) || !span.Contains(s) }))

	who := f.String()
	if f.name == OpenEgress {
		who = "the Open egress of tier " + a.side.tier.group.Tier
	}
	a.c.restrict(v1alpha1.RestrictionNarrowed, "no rule can leave what %s denies out of %q, so there %s allows only [%s]: write a flow for any other that you need",
		a.narrowedBy, span, who, strings.Join(spellSpans(listed), ", "))
	return listed
}

// yields reports whether a conflict with a baseline is settled without an error. The provider
// keeps the denied addresses out of a DNS name's answers, and PolicyEnforced finds a group's member at one.
func (a *allowance) yields(k conflict) bool {
	switch {
	case !k.deny.baseline || k.denied != nil:
		return false
	case k.allowed.isGroup():
		return true
	case k.allowed == nil || k.allowed.fqdns() == nil:
		return false
	}
	withheld := a.side.withheld[k.allowed.Name].Union(k.leak)
	// Each family has half of an entry's room.
	if !a.c.spend(k.deny.at, stepsPerRange*withheld.Size()) || len(spellPrefixes(withheld.Addresses())) > neutron.MaxCIDRs/2 {
		return false
	}
	if a.side.withheld == nil {
		a.side.withheld = map[string]traffic.Set{}
	}
	a.side.withheld[k.allowed.Name] = withheld
	a.noteCut(k.deny)
	for _, span := range a.clause.spans {
		if cut := withheld.Within(span); isWhole(span) && !traffic.Product(cut.Addresses(), span).Subtract(cut).IsEmpty() {
			a.c.restrict(v1alpha1.RestrictionNarrowed, "no rule can leave what %s denies out of %q, so %s allows none of that with the denied addresses of network %s: list the services that you need",
				k.deny, span, a.clause.flow, k.allowed.Name)
		}
	}
	return true
}

// withExceptions gives each entry for DNS names the addresses that a baseline denies it. It splits one whose ports differ in that.
func (t *tier) withExceptions(entries []Entry) []Entry {
	if !slices.ContainsFunc(slices.Collect(t.eachSide()), func(s *side) bool { return s.withheld != nil }) {
		return entries
	}
	var out []Entry
	for _, e := range entries {
		var withheld traffic.Set
		for _, f := range e.families() {
			withheld = withheld.Union(t.side(e.Direction, f).withheld[e.Peer.Name])
		}
		if withheld.IsEmpty() {
			out = append(out, e)
			continue
		}
		out = append(out, e.less(withheld)...)
	}
	return out
}

func (e Entry) less(withheld traffic.Set) []Entry {
	with := func(except []string) Entry {
		part := e
		part.Peer.Remote = &neutron.Remote{FQDNs: e.Peer.fqdns(), Except: except}
		return part
	}
	if len(e.Ports) == 0 {
		except := withheld.Within(traffic.Service{Protocol: e.Protocol, ICMP: e.ICMP}.ServiceRange()).Addresses()
		if e.Family == "" && e.Protocol == rule.ICMPv4 {
			except = except.Union(withheld.Within(traffic.Service{Protocol: rule.ICMPv6}.ServiceRange()).Addresses())
		}
		return []Entry{with(spellPrefixes(except))}
	}
	var parts []Entry
	add := func(span traffic.ServiceRange, except []string) {
		i := slices.IndexFunc(parts, func(p Entry) bool { return slices.Equal(p.Peer.Remote.Except, except) })
		if i < 0 {
			i, parts = len(parts), append(parts, with(except))
			parts[i].Ports = nil
		}
		service, _ := span.Service() // It is ports.
		parts[i].Ports = append(parts[i].Ports, service.Ports)
	}
	all := traffic.Everywhere(rule.IPv4)
	for _, ports := range e.Ports {
		span := traffic.Service{Protocol: e.Protocol, Ports: ports}.ServiceRange()
		cut := withheld.Within(span)
		for _, whole := range traffic.Product(all, span).Subtract(traffic.Product(all, cut.Spans()...)).Spans() {
			add(whole, nil)
		}
		for part, addresses := range cut.All() {
			add(part, spellPrefixes(addresses))
		}
	}
	return parts
}
