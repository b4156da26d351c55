package change

import (
	"fmt"
	"slices"
	"strings"

	neutron "github.com/provider-neutron/provider-neutron/apis/neutron/v1alpha1"
	"github.com/provider-neutron/provider-neutron/internal/plan"
	"github.com/provider-neutron/provider-neutron/internal/policy"
	"github.com/provider-neutron/provider-neutron/internal/rule"
	"github.com/provider-neutron/provider-neutron/internal/traffic"
)

// expand returns a tier's entries as the provider has them. What only the provider
// can resolve, a DNS name or a groupRef, becomes a made-up group.
func (p *planner) expand(g policy.Group) ([]plan.Entry, error) {
	// No object's name has a colon, so a tier is never taken for a groupRef.
	spec := g.Parameters(func(tier string) string { return madeUpTier + tier })
	peers := plan.Peers{Self: p.ids[g.Tier], ByName: map[string]string{}, AddressGroupsEnforced: true}
	sources := make([]plan.Source, len(spec.Rules))
	for i, r := range spec.Rules {
		sources[i] = plan.Source{Marker: plan.Marker(r.Name), Rule: r.Rule}
		if ref := r.Remote.GroupRef; ref != nil {
			peers.ByName[ref.Name] = madeUpName + neutron.SecurityGroupKind + "/" + ref.Name
			if tier, ok := strings.CutPrefix(ref.Name, madeUpTier); ok {
				peers.ByName[ref.Name] = p.ids[tier]
			}
		}
	}
	entries, err := plan.Expand(sources, peers)
	for i := 0; err == nil && i < len(entries); i++ {
		err = makeUpNames(entries[i].Rules, sources[i].Rule.Remote.FQDNs)
	}
	if err != nil {
		return nil, fmt.Errorf("tier %q: %w", g.Tier, err)
	}
	return entries, nil
}

func makeUpNames(rules []rule.Rule, names []neutron.FQDN) (err error) {
	for _, name := range names {
		for i, r := range rules {
			if s := r.Spec(); s.Remote == rule.StandIn(string(name)) {
				s.Remote = rule.FromGroup(madeUpName + string(name))
				if rules[i], err = rule.New(s); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// unresolved returns the DNS name or groupRef that a rule names, if it does.
func unresolved(r rule.Rule) (string, bool) {
	id, _ := r.Spec().Remote.Group()
	return strings.CutPrefix(id, madeUpName)
}

// presume takes the rules that the provider has made for a DNS name or a groupRef
// to be still right, and says that they may not be.
func (p *planner) presume(tier string, e *plan.Entry, found []plan.Found) {
	var rules []rule.Rule
	for _, r := range e.Rules {
		name, ok := unresolved(r)
		if !ok {
			rules = append(rules, r)
			continue
		}
		say(&p.Unknown, "Only the provider can resolve %s, so it may add or revoke other rules for it in tier %s.", name, tier)
		before := len(rules)
		for _, f := range found {
			if f.Marker == e.Marker && mayStandFor(f.Rule, r, name) {
				rules = append(rules, f.Rule)
			}
		}
		if len(rules) == before {
			rules = append(rules, r)
		}
	}
	slices.SortFunc(rules, rule.Compare)
	e.Rules = slices.Compact(rules)
}

// mayStandFor lets the families of a DNS name differ, as it may have only one.
func mayStandFor(found, wanted rule.Rule, name string) bool {
	f, w := found.Spec(), wanted.Spec()
	if !found.IsValid() || f.Direction != w.Direction || traffic.SpanOf(found) != traffic.SpanOf(wanted) {
		return false
	}
	prefix, isPrefix := f.Remote.Prefix()
	if strings.HasPrefix(name, neutron.SecurityGroupKind+"/") {
		return !isPrefix && f.Family == w.Family
	}
	return isPrefix && prefix.IsSingleIP()
}
