package preview

import (
	"fmt"
	"slices"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/plan/ruleplan"
	"github.com/provider-neutron/provider-neutron/internal/policy"
	"github.com/provider-neutron/provider-neutron/internal/secgroup/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// expand returns a tier's entries as the provider has them. What only the provider
// can resolve, a DNS name or a groupRef, stays a remote of that sort.
func (p *planner) expand(g policy.Group) ([]ruleplan.Entry, error) {
	g.Expired = nil
	spec := g.Parameters(func(tier string) string { return tier })
	sources := make([]ruleplan.Source, len(spec.Rules))
	for i, r := range spec.Rules {
		sources[i] = ruleplan.Source{Marker: ruleplan.Marker(r.Name), Rule: r.Rule}
		// Any group does, since the rules are replaced below.
		if r.Remote.GroupRef != nil || r.Remote.TierRef != nil {
			sources[i].Rule.Remote = neutron.Remote{Self: new(true)}
		}
	}
	entries, err := ruleplan.Expand(sources, ruleplan.Peers{Self: p.ids[g.Tier], AddressGroupsEnforced: true})
	for i := 0; err == nil && i < len(entries); i++ {
		if e := g.Entries[i]; e.Peer.Name != "" {
			entries[i].Rules, err = p.peerRules(e)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("tier %q: %w", g.Tier, err)
	}
	return entries, nil
}

// peerRules returns the rules of an entry for a peer, with a tier's group by its id.
func (p *planner) peerRules(e policy.Entry) ([]rule.Rule, error) {
	rules, err := e.Rules()
	if e.Peer.Remote != nil && e.Peer.Remote.TierRef != nil {
		return p.resolveTier(*e.Peer.Remote.TierRef, rules), err
	}
	for i := 0; err == nil && e.Peer.Remote == nil && i < len(rules); i++ {
		s := rules[i].Spec()
		s.Remote = rule.FromGroup(p.ids[e.Peer.Name])
		rules[i], err = rule.New(s)
	}
	slices.SortFunc(rules, rule.Compare)
	return rules, err
}

// assumeRules takes the rules that the provider has made for a DNS name or a groupRef
// to be still right, and says that they may not be.
func (p *planner) assumeRules(tier string, e *ruleplan.Entry, found []ruleplan.Found) {
	var rules []rule.Rule
	for _, r := range e.Rules {
		name := r.Spec().Remote
		if !name.Unresolved() {
			rules = append(rules, r)
			continue
		}
		before := len(rules)
		for _, f := range found {
			if f.Marker == e.Marker && mayStandFor(f.Rule, r) {
				rules = append(rules, f.Rule)
			}
		}
		// Answers come and go with no edit, and that is no drift.
		if _, isName := name.FQDN(); isName && len(rules) > before {
			say(&p.Notes, "Only the provider can resolve %s, so the rules that tier %s has for it are taken to be right.", name, tier)
			continue
		}
		say(&p.Unknown, "Only the provider can resolve %s, so it may add or revoke other rules for it in tier %s.", name, tier)
		if len(rules) == before {
			rules = append(rules, r)
		}
	}
	slices.SortFunc(rules, rule.Compare)
	e.Rules = slices.Compact(rules)
}

// mayStandFor lets the families of a DNS name differ, as it may have only one.
func mayStandFor(found, wanted rule.Rule) bool {
	f, w := found.Spec(), wanted.Spec()
	if !found.IsValid() || f.Direction != w.Direction || traffic.SpanOf(found) != traffic.SpanOf(wanted) {
		return false
	}
	prefix, isPrefix := f.Remote.Prefix()
	if _, isName := w.Remote.FQDN(); !isName {
		return !isPrefix && f.Family == w.Family
	}
	return isPrefix && prefix.IsSingleIP()
}
