package audit

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	"github.com/provider-neutron/provider-neutron/internal/policy"
	"github.com/provider-neutron/provider-neutron/internal/reach"
	"github.com/provider-neutron/provider-neutron/internal/secgroup"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// These are the longest prefixes that count as a wide address pair. A cluster's pods take less.
const widePairIPv4, widePairIPv6 = 15, 47

func (a *auditor) checkClass(cl *secgroup.Class) {
	// What is open depends on the families in which a port has an address.
	exposures := map[[2]bool]exposure{}
	for _, p := range cl.Ports {
		if cl.Unfiltered {
			a.ofPort(p, unfiltered(p))
			continue
		}
		key := [2]bool{hasFamily(p, rule.IPv4), hasFamily(p, rule.IPv6)}
		e, known := exposures[key]
		if !known {
			e = a.exposureOf(cl, p)
			exposures[key] = e
		}
		if e.Kind != "" {
			a.ofPort(p, e.at(p))
		}
		if len(cl.Groups) == 1 && cl.Groups[0].Name == secgroup.DefaultName {
			a.ofPort(p, Finding{
				Kind: DefaultGroupOnly, Severity: Medium, GroupID: cl.Groups[0].ID,
				Fault:  fmt.Sprintf("it has only group %s, which every port gets that is given no other", cl.Groups[0]),
				WayOut: "Give it a group for its job: netpol learn proposes them",
			})
		}
		a.checkPairs(cl, p)
	}
}

func hasFamily(p secgroup.Port, f rule.Family) bool {
	return slices.ContainsFunc(p.Fixed(), func(a netip.Prefix) bool { return rule.FamilyOf(a) == f })
}

// publicAddress returns a floating or public address of a port in some families, or the zero value.
func publicAddress(p secgroup.Port, families ...rule.Family) netip.Addr {
	for _, a := range p.Floating {
		if slices.Contains(families, rule.FamilyOf(netip.PrefixFrom(a, 0))) {
			return a
		}
	}
	for _, a := range p.Fixed() {
		if slices.Contains(families, rule.FamilyOf(a)) && traffic.Public.Contains(a.Addr()) {
			return a.Addr()
		}
	}
	return netip.Addr{}
}

func unfiltered(p secgroup.Port) Finding {
	f := Finding{Kind: NoPortSecurity, Severity: High, Fault: p.Unfiltered(), WayOut: "Turn port security on, and give it a group"}
	if !p.Unsecured {
		f.WayOut = "Filter on the host, unless the cloud's operator confirms that groups apply"
	}
	if publicAddress(p, rule.Families()...).IsValid() {
		f.Severity = Critical
	}
	return f
}

// An exposure is what a class of ports admits from the Internet. The zero value is nothing.
type exposure struct {
	Finding

	// open are the families in which it does, and sensitive those with remote login or a database.
	open, sensitive []rule.Family
}

func (a *auditor) exposureOf(cl *secgroup.Class, p secgroup.Port) exposure {
	var e exposure
	var all reach.Services
	var matches []reach.Match
	h := reach.Host{Filtered: true, Groups: cl.Groups}
	for _, f := range rule.Families() {
		open := a.certain.OpenToInternet(h, f)
		if open.IsEmpty() || !hasFamily(p, f) {
			continue
		}
		if e.open = append(e.open, f); len(policy.Sensitive(open.Spans())) > 0 {
			e.sensitive = append(e.sensitive, f)
		}
		all, matches = all.Union(open), slices.AppendSeq(matches, a.certain.Matches(h, rule.Ingress, traffic.Public, f, open))
	}
	if matches == nil {
		return e
	}
	matches = culprits(matches)
	services := policy.NameSpans(all.Spans())
	e.Finding = Finding{
		Kind: OpenToInternet, Services: services, GroupID: matches[0].Group.ID, RuleID: matches[0].Rule.ID,
		Fault: fmt.Sprintf("it admits %s from the Internet, by %s", describeOpen(all.Spans()),
			textfmt.Each(matches, func(m reach.Match) string { return fmt.Sprintf("%s of group %s", a.describe(m.Rule), m.Group) })),
		WayOut: change(matches[0].Group, "Unless that is meant, allow only the addresses that need it: netpol learn finds them in packet logs"),
	}
	return e
}

// describeOpen also names the remote login and the databases that a range hides.
func describeOpen(spans []traffic.ServiceRange) string {
	if spans[0] == traffic.Any() {
		return "every service"
	}
	names := policy.NameSpans(spans)
	if hidden := slices.DeleteFunc(policy.Sensitive(spans), func(name string) bool { return slices.Contains(names, name) }); len(hidden) > 0 {
		return fmt.Sprintf("%s (and so %s)", textfmt.List(names, 10), textfmt.List(hidden, 4))
	}
	return textfmt.List(names, 10)
}

// culprits leaves out rules for a few addresses beside one for all, and puts the worst first.
func culprits(matches []reach.Match) []reach.Match {
	matches = slices.DeleteFunc(matches, reach.Match.ByGroup)
	bits := func(m reach.Match) int {
		if p, ok := m.Rule.Meaning.Spec().Remote.Prefix(); ok {
			return p.Bits()
		}
		return 0
	}
	harmless := func(m reach.Match) int {
		return 1 - min(len(policy.Sensitive([]traffic.ServiceRange{traffic.SpanOf(m.Rule.Meaning)})), 1)
	}
	const slack = 8
	widest := bits(slices.MinFunc(matches, func(m, n reach.Match) int { return bits(m) - bits(n) }))
	matches = slices.DeleteFunc(matches, func(m reach.Match) bool { return bits(m) > widest+slack })
	slices.SortStableFunc(matches, func(m, n reach.Match) int { return cmp.Or(harmless(m)-harmless(n), bits(m)-bits(n)) })
	return matches
}

// at ranks the exposure for one port.
func (e exposure) at(p secgroup.Port) Finding {
	switch {
	case publicAddress(p, e.sensitive...).IsValid():
		e.Severity = Critical
	case e.sensitive != nil:
		e.Severity = High
	case publicAddress(p, e.open...).IsValid():
		e.Severity = Medium
	default:
		e.Severity = Low
	}
	return e.Finding
}

func (a *auditor) checkPairs(cl *secgroup.Class, p secgroup.Port) {
	for _, pair := range p.Pairs {
		if pair.Addr().Is4() && pair.Bits() > widePairIPv4 || pair.Bits() > widePairIPv6 {
			continue
		}
		f := Finding{
			Kind: WideAddressPair, Severity: Medium, WayOut: "Narrow the pair to the addresses that the host uses",
			Fault: fmt.Sprintf("its allowed address pair %s lets it send as any of those addresses", pair),
		}
		if i := slices.IndexFunc(cl.Groups, a.isRemote); i >= 0 {
			f.Severity, f.GroupID = High, cl.Groups[i].ID
			f.Fault += fmt.Sprintf(", and on Open vSwitch each rule that names group %s lets them all through", cl.Groups[i])
		}
		a.ofPort(p, f)
	}
}

// isRemote reports whether some rule names a group, be that its own.
func (a *auditor) isRemote(g *secgroup.Group) bool {
	return a.named.Has(g.ID) || slices.ContainsFunc(g.Rules, func(r secgroup.Rule) bool { return r.Meaning.Spec().Remote == rule.FromGroup(g.ID) })
}
