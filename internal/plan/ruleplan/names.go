package ruleplan

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/fqdn"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/textfmt"
)

// Questions returns what must be looked up to expand the sources. It stops at
// fqdn.MaxNames, past which Expand refuses them.
func Questions(sources []Source) []fqdn.Question {
	var questions []fqdn.Question
	seen := nameSet{}
	for _, s := range sources {
		names := namesOf(s.Rule)
		if !seen.admit(names) {
			continue
		}
		for _, name := range names {
			for _, family := range families(s.Rule) {
				if q := (fqdn.Question{Name: name, Family: family}); !slices.Contains(questions, q) {
					questions = append(questions, q)
				}
			}
		}
	}
	return questions
}

type nameSet map[string]bool

// admit adds names, and reports whether they are within the limit.
func (s nameSet) admit(names []string) bool {
	for _, name := range names {
		s[name] = true
	}
	return len(names) == 0 || len(s) <= fqdn.MaxNames
}

func namesOf(r v1alpha1.Rule) []string {
	names := make([]string, len(r.Remote.FQDNs))
	for i, name := range r.Remote.FQDNs {
		names[i] = fqdn.Canonical(string(name))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// families returns those in which a rule's names are looked up.
func families(r v1alpha1.Rule) []rule.Family {
	switch protocol, _ := rule.ParseProtocol(r.Protocol.String()); {
	case r.Ethertype != "":
		return []rule.Family{rule.Family(r.Ethertype)}
	case protocol.IPv6Only():
		return []rule.Family{rule.IPv6}
	case r.ICMP != nil: // The same number is another message in ICMPv6.
		return []rule.Family{rule.IPv4}
	}
	return rule.Families()
}

// hosts returns the ends that a rule's names stand for, with at most so many addresses.
func (e *Entry) hosts(r v1alpha1.Rule, cache fqdn.Cache, most int) ([]end, error) {
	var all resolution
	e.names = namesOf(r)
	for _, name := range e.names {
		all.add(name, families(r), cache)
	}
	for i, text := range r.Remote.Except {
		p, err := rule.ParsePrefix(text)
		if err != nil {
			return nil, fmt.Errorf("remote.except[%d]: %w", i, err)
		}
		all.addresses = slices.DeleteFunc(all.addresses, p.Contains)
	}
	slices.SortFunc(all.addresses, netip.Addr.Compare)
	addresses := slices.Compact(all.addresses)
	if len(addresses) > most {
		all.refusals = append(all.refusals, fmt.Sprintf(
			"remote.fqdns: its %d addresses take the spec past the limit of %d Neutron rules, so only the lowest %d are allowed: merge ports into ranges, or use several groups",
			len(addresses), v1alpha1.MaxNeutronRules, most))
		addresses = addresses[:most]
	}
	e.Awaits, e.Refusal, e.Warning = textfmt.Summarize(all.awaits), textfmt.Summarize(all.refusals), textfmt.Summarize(all.warnings)

	ends := all.placeholders
	for _, a := range addresses {
		p := netip.PrefixFrom(a, a.BitLen())
		ends = append(ends, end{rule.FromPrefix(p), rule.FamilyOf(p)})
	}
	return ends, nil
}

// A resolution is what some names come to, and what there is to say about them.
type resolution struct {
	addresses                  []netip.Addr
	placeholders               []end
	awaits, refusals, warnings []string
}

func (s *resolution) add(name string, families []rule.Family, cache fqdn.Cache) {
	var resolved bool
	absent, before := true, len(s.addresses)
	for _, family := range families {
		r := cache[fqdn.Question{Name: name, Family: family}]
		s.addresses = append(s.addresses, r.Addresses()...)
		resolved, absent = resolved || r.Resolved, absent && r.Absent
	}
	for _, family := range families {
		q := fqdn.Question{Name: name, Family: family}
		r := cache[q]
		// A name that has lost its addresses needs none: it would hold them in place.
		if !resolved || !r.Answered {
			s.placeholders = append(s.placeholders, end{rule.Placeholder(name), family})
		}
		switch {
		case !r.Answered && r.Failure == "":
			s.awaits = append(s.awaits, fmt.Sprintf("waiting for the first look-up of %s (%s)", name, q.Type()))
		case !r.Answered:
			s.awaits = append(s.awaits, fmt.Sprintf("waiting for %s (%s) to resolve: %s", name, q.Type(), r.Failure))
		case r.Failure != "":
			s.warnings = append(s.warnings, fmt.Sprintf("cannot look up %s (%s), so its last addresses stay: %s", name, q.Type(), r.Failure))
		case r.Overflows:
			s.refusals = append(s.refusals, fmt.Sprintf(
				"remote.fqdns: only some addresses of %s (%s) are allowed, as the limits are %d for a name in each family and %d for an object: write cidrs instead",
				name, q.Type(), fqdn.MaxPerQuestion, fqdn.MaxPerBook))
		}
	}

	which := "address"
	if len(families) == 1 {
		which = string(families[0]) + " address"
	}
	switch {
	case absent && len(s.addresses) > before:
		s.warnings = append(s.warnings, fmt.Sprintf("DNS has no %s for %s any more, so its last ones go when the grace period ends", which, name))
	case absent:
		s.awaits = append(s.awaits, fmt.Sprintf("waiting for %s to resolve: DNS has no %s for it", name, which))
	}
}
